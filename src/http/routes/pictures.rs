//! What shows a collection to people: its thumbnails, and the patches of its words.

use axum::Json;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::common::{CollectionPath, File, Routes};
use super::name_in_query::move_name_to_query;
use crate::http::App;
use crate::http::params::{InPath, Name, Options};
use crate::http::resource_name::ResourceName;
use crate::http::streaming::stream_blocking;
use crate::service::{Code, Error, Word};

const DEFAULT_PATCHES: usize = 24;
const MAX_PATCHES: usize = 1000;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_thumbnail))
        .routes(move_name_to_query(routes!(get_thumbnail), "/collections/{id}/thumbnail"))
        .routes(routes!(get_word))
}

/// Get a photo's thumbnail
///
/// It is upright, has no metadata, and its longest side is at most 480 pixels.
#[utoipa::path(get, path = "/collections/{id}/thumbnails/{*name}", tag = "collections", params(CollectionPath, ResourceName),
    responses((status = 200, description = "The thumbnail", content((File = "image/jpeg")))))]
async fn get_thumbnail(
    service: App,
    InPath(path): InPath<CollectionPath>,
    _: Options,
    ResourceName { name }: ResourceName,
) -> Result<impl IntoResponse, Error> {
    let (image, permit) = service.image_rows(&path.id, &name).await?;
    let body = stream_blocking(permit, move |out| match image.thumbnails() {
        [Some(thumbnail)] => Ok(std::io::Write::write_all(out, &thumbnail.jpeg)?),
        _ => Err(Error::new(
            Code::NoThumbnail,
            "that image was added as descriptors; only a photo has a thumbnail",
        )),
    });
    // No cache may outlast the image, or show it to someone without the key.
    Ok(([(CONTENT_TYPE, "image/jpeg"), (CACHE_CONTROL, "no-store")], body.await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct WordPath {
    /// A collection's id.
    #[param(value_type = String)]
    id: Name,
    /// A word of its vocabulary.
    word: usize,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PatchesOption {
    /// The most patches to return. Default: 24.
    #[param(maximum = 1000)]
    limit: Option<usize>,
}

/// See what a word stands for
#[utoipa::path(get, path = "/collections/{id}/words/{word}", tag = "collections", params(WordPath, PatchesOption),
    responses((status = 200, description = "Its patches and its neighbours", body = Word)))]
async fn get_word(
    service: App,
    InPath(path): InPath<WordPath>,
    Options(patches, ..): Options<PatchesOption>,
) -> Result<Json<Word>, Error> {
    match patches.limit.unwrap_or(DEFAULT_PATCHES) {
        limit @ ..=MAX_PATCHES => service.word(&path.id, path.word, limit).await.map(Json),
        _ => Err(Error::invalid_parameter(format!("limit must be at most {MAX_PATCHES}"))),
    }
}
