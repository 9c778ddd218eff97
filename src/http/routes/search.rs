//! Searching a collection, and pairing its images.

use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::common::{CollectionPath, File, JSON, Routes};
use crate::formats::ReadOptions;
use crate::http::App;
use crate::http::body::Incoming;
use crate::http::conditional::VOCAB_ID;
use crate::http::negotiate::negotiate;
use crate::http::params::{InPath, Name, Options};
use crate::http::streaming::{ChunkWriter, stream_blocking};
use crate::retrieval::{PairsFormat, PairsOptions, QueryMatches, SearchOptions};
use crate::service::{Cost, Decoded, Error, Permit, Searcher};

const PAIRS_FORMATS: [(&str, PairsFormat); 2] =
    [("text/plain", PairsFormat::Text), (JSON, PairsFormat::Json)];

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(search_for_images, search_for_stored_image))
        .routes(routes!(get_pairs))
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "describes JSON that is written piece by piece")]
struct SearchAnswer {
    queries: Vec<QueryMatches>,
    /// Present if some images could not be searched, because their stored files are damaged.
    notes: Option<Vec<String>>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "describes JSON that is written piece by piece")]
struct Pairs {
    /// Two names each.
    pairs: Vec<Vec<String>>,
}

/// Streams what `write` finds, and says under which vocabulary.
async fn answer(
    searcher: Searcher,
    permit: Permit,
    media_type: &'static str,
    write: impl FnOnce(&Searcher, &mut ChunkWriter) -> Result<(), Error> + Send + 'static,
) -> Result<Response, Error> {
    let vocab_id = searcher.vocab_id().map(|id| [(VOCAB_ID, id.to_owned())]);
    let body = stream_blocking(permit, move |out| write(&searcher, out)).await?;
    Ok(([(CONTENT_TYPE, media_type)], vocab_id, body).into_response())
}

/// Find the best images for each image of a file
#[utoipa::path(post, path = "/collections/{id}/search", tag = "collections",
    params(CollectionPath, SearchOptions, ReadOptions),
    request_body(content = File, content_type = "application/octet-stream",
        description = "Photos, or the queries' rows and keypoints"),
    responses((status = 200, description = "The matches", body = SearchAnswer)))]
async fn search_for_images(
    service: App,
    InPath(path): InPath<CollectionPath>,
    Options(options, read, ..): Options<SearchOptions, ReadOptions>,
    body: Incoming,
) -> Result<Response, Error> {
    options.validate()?;
    read.validate()?;
    let read = read.or_extractor(service.collection(&path.id).await?.extractor);
    let body_options = body.options();
    let decoded = service.decode_for(body.receive_queries().await?, read, Cost::answer(0)).await;
    let Decoded { rows, input, permit, .. } =
        decoded.map_err(|error| body_options.explain_error(error))?;
    let resolve = |options: SearchOptions| {
        Some((options.k(), options.verify(), options.points.unwrap_or(false)))
    };
    body_options.compare(&input).accept(resolve).finish()?;
    let searcher = service.searcher(&path.id, options).await?;
    service.readmit(&permit, searcher.cost(&rows)).await?;
    answer(searcher, permit, JSON, move |searcher, out| {
        searcher.write_matches(&rows, None, &out.control.clone(), out)
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct StoredQuery {
    /// The name of one of the collection's images.
    #[param(value_type = String)]
    image: Name,
}

/// Find the best images for a stored one
///
/// It is left out of its own matches.
#[utoipa::path(get, path = "/collections/{id}/search", tag = "collections",
    params(CollectionPath, StoredQuery, SearchOptions),
    responses((status = 200, description = "The matches", body = SearchAnswer)))]
async fn search_for_stored_image(
    service: App,
    InPath(path): InPath<CollectionPath>,
    Options(query, options, ..): Options<StoredQuery, SearchOptions>,
) -> Result<Response, Error> {
    options.validate()?;
    let (rows, permit) = service.image_rows(&path.id, &query.image).await?;
    let searcher = service.searcher(&path.id, options).await?;
    service.readmit(&permit, searcher.cost(&rows)).await?;
    let write = move |searcher: &Searcher, out: &mut ChunkWriter| {
        searcher.write_matches(&rows, Some(&query.image), &out.control.clone(), out)
    };
    answer(searcher, permit, JSON, write).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PairsFormatOption {
    /// Default: text, unless `Accept` prefers JSON.
    #[param(inline)]
    format: Option<PairsFormat>,
}

/// Pair each image with its best matches
///
/// The text has a line `name1 name2` for each pair, as COLMAP and hloc read them. No pair comes twice.
#[utoipa::path(get, path = "/collections/{id}/pairs", tag = "collections",
    params(CollectionPath, PairsOptions, PairsFormatOption),
    responses((status = 200, description = "The pairs",
        content((String = "text/plain"), (Pairs = "application/json")))))]
async fn get_pairs(
    service: App,
    InPath(path): InPath<CollectionPath>,
    Options(options, wanted, ..): Options<PairsOptions, PairsFormatOption>,
    headers: HeaderMap,
) -> Result<Response, Error> {
    let options = SearchOptions::from(options);
    options.validate()?;
    let format = wanted.format.unwrap_or_else(|| negotiate(&headers, &PAIRS_FORMATS).1);
    let media_type = if format == PairsFormat::Json { JSON } else { "text/plain; charset=utf-8" };
    let searcher = service.searcher(&path.id, options).await?;
    let permit = service.admit(searcher.cost_of_pairs()).await?;
    answer(searcher, permit, media_type, move |searcher, out| {
        searcher.write_pairs(format, &out.control.clone(), out)
    })
    .await
}
