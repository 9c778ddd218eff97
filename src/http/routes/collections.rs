//! `/collections`, and their images.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::common::{CollectionPath, File, Routes};
use super::jobs::{WaitOption, accepted};
use super::name_in_query::move_name_to_query;
use crate::formats::ReadOptions;
use crate::http::App;
use crate::http::body::Incoming;
use crate::http::idempotency_key::IdempotencyKey;
use crate::http::params::{InPath, Name, NameOption, NamePaging, Options, Paging};
use crate::http::resource_name::ResourceName;
use crate::retrieval::OnCollision;
use crate::service::{
    AddedImages, Collection, CollectionOptions, Error, Job, List, RowSource, StoredImage,
    Submission,
};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_collection, list_collections))
        .routes(routes!(get_collection, delete_collection))
        .routes(routes!(add_images, list_images))
        .routes(routes!(put_image, get_image, delete_image))
        .routes(move_name_to_query(
            routes!(put_image, get_image, delete_image),
            "/collections/{id}/image",
        ))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct VocabularyOption {
    /// Use this vocabulary, by id or alias, which cannot be deleted meanwhile. Default: train words.
    #[param(value_type = Option<String>)]
    vocab: Option<Name>,
}

/// Start a collection
#[utoipa::path(post, path = "/collections", tag = "collections",
    params(NameOption, VocabularyOption, CollectionOptions, IdempotencyKey),
    responses((status = 201, description = "The empty collection", body = Collection,
        headers(("Location" = String)))))]
async fn create_collection(
    service: App,
    Options(name, words, options, ..): Options<NameOption, VocabularyOption, CollectionOptions>,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    body: Incoming,
) -> Result<impl IntoResponse, Error> {
    body.require_empty("a collection starts empty, and its images are added afterwards").await?;
    let collection = service
        .create_collection(
            name.into_text().as_deref(),
            words.vocab.as_deref(),
            options,
            idempotency_key,
        )
        .await?;
    Ok((
        StatusCode::CREATED,
        [(LOCATION, format!("/collections/{}", collection.id))],
        Json(collection),
    ))
}

/// List collections
#[utoipa::path(get, path = "/collections", tag = "collections", params(Paging),
    responses((status = 200, description = "Collections, newest first", body = List<Collection>)))]
async fn list_collections(
    service: App,
    Options(paging, ..): Options<Paging>,
) -> Result<Json<List<Collection>>, Error> {
    service.collections(&paging.page()?).await.map(Json)
}

/// Get a collection
#[utoipa::path(get, path = "/collections/{id}", tag = "collections", params(CollectionPath),
    responses((status = 200, description = "The collection", body = Collection)))]
async fn get_collection(
    service: App,
    InPath(path): InPath<CollectionPath>,
    _: Options,
) -> Result<Json<Collection>, Error> {
    service.collection(&path.id).await.map(Json)
}

/// Delete a collection
///
/// Its jobs are cancelled, and any words that it trained unasked go with it.
#[utoipa::path(delete, path = "/collections/{id}", tag = "collections", params(CollectionPath),
    responses((status = 204, description = "Deleted")))]
async fn delete_collection(
    service: App,
    InPath(path): InPath<CollectionPath>,
    _: Options,
) -> Result<StatusCode, Error> {
    service.delete_collection(&path.id).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct DatasetOption {
    /// Instead of a body: have a job add this dataset, as it stands now.
    #[param(value_type = Option<String>)]
    dataset: Option<Name>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ReplaceOption {
    /// With false, a name that holds other content gets 409 `name_collision`, and no image is added. Default: true.
    replace: Option<bool>,
}

impl ReplaceOption {
    fn get_policy(&self) -> OnCollision {
        OnCollision::from_replace(self.replace.unwrap_or(true))
    }
}

#[derive(Serialize, ToSchema)]
struct Added {
    #[serde(flatten)]
    #[schema(inline)]
    counts: AddedImages,
    /// The rows of all the request's images.
    rows: usize,
    /// Anything that was skipped or assumed.
    notes: Vec<String>,
}

/// Add or replace many images
///
/// All are added, or none. On a 200 they are durable, and searches find them. `Idempotency-Key`
/// applies to the job of `dataset`.
#[utoipa::path(post, path = "/collections/{id}/images", tag = "collections",
    params(CollectionPath, ReadOptions, DatasetOption, WaitOption, ReplaceOption, IdempotencyKey),
    request_body(content = Option<File>, content_type = "application/octet-stream",
        description = "A file that names its images, or a form of files"),
    responses((status = 200, description = "Added", body = Added),
        (status = 202, description = "With `dataset`: the job", body = Job, headers(("Location" = String)))))]
async fn add_images(
    service: App,
    InPath(path): InPath<CollectionPath>,
    Options(read, stored, wait, replace, ..): Options<
        ReadOptions,
        DatasetOption,
        WaitOption,
        ReplaceOption,
    >,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    body: Incoming,
) -> Result<Response, Error> {
    read.validate()?;
    let (timeout, collection) = (wait.timeout()?, service.collection(&path.id).await?);
    if let Some(dataset) = stored.dataset {
        body.refuse_with("dataset", &read).await?;
        if replace.get_policy() == OnCollision::Reject {
            let detail = "replace=false conflicts with dataset, whose images always replace those of \
                          their names; leave replace out";
            return Err(Error::invalid_parameter(detail));
        }
        let submission =
            Submission { name: collection.name, idempotency_key, ..Default::default() };
        let job = service
            .submit(submission, RowSource::Images { dataset: dataset.0, collection: collection.id })
            .await?;
        return Ok(accepted(&service, job, timeout).await.into_response());
    }
    let read = read.or_extractor(collection.extractor);
    let (upload, body_options) = body.decode_upload(read).await?;
    body_options
        .compare(&upload.input)
        .accept(|wait: WaitOption| wait.timeout().ok())
        .accept(|option: ReplaceOption| Some(option.get_policy()))
        .finish()?;
    let input = upload.input.clone();
    let counts = service.add_images(&path.id, upload, replace.get_policy()).await?;
    Ok(Json(Added { counts, rows: input.rows, notes: input.notes }).into_response())
}

/// List a collection's images
#[utoipa::path(get, path = "/collections/{id}/images", tag = "collections", params(CollectionPath, NamePaging),
    responses((status = 200, description = "Images, in the order of their names", body = List<StoredImage>)))]
async fn list_images(
    service: App,
    InPath(path): InPath<CollectionPath>,
    Options(paging, ..): Options<NamePaging>,
) -> Result<Json<List<StoredImage>>, Error> {
    service.images(&path.id, &paging.page()?).await.map(Json)
}

/// Whether the name was new, held other content, or held the same content already.
#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum AddOutcome {
    Added,
    Replaced,
    Skipped,
}

#[derive(Serialize, ToSchema)]
struct AddedImage {
    #[serde(flatten)]
    #[schema(inline)]
    image: StoredImage,
    outcome: AddOutcome,
    /// Anything that was skipped or assumed.
    notes: Vec<String>,
}

/// Add or replace an image
///
/// On the answer it is durable, and searches find it.
#[utoipa::path(put, path = "/collections/{id}/images/{*name}", tag = "collections", params(CollectionPath, ResourceName, ReadOptions, ReplaceOption),
    request_body(content = File, content_type = "application/octet-stream",
        description = "A photo, or an image's rows and keypoints"),
    responses((status = 201, description = "Added", body = AddedImage),
        (status = 200, description = "Replaced, or skipped", body = AddedImage)))]
async fn put_image(
    service: App,
    InPath(path): InPath<CollectionPath>,
    Options(read, replace, ..): Options<ReadOptions, ReplaceOption>,
    ResourceName { name }: ResourceName,
    body: Incoming,
) -> Result<(StatusCode, Json<AddedImage>), Error> {
    read.validate()?;
    let read = read.or_extractor(service.collection(&path.id).await?.extractor);
    let (upload, body_options) = body.of_image(&name).decode_upload(read).await?;
    body_options
        .compare(&upload.input)
        .accept(|option: ReplaceOption| Some(option.get_policy()))
        .finish()?;
    let notes = upload.input.notes.clone();
    let (image, counts) = service.put_image(&path.id, &name, upload, replace.get_policy()).await?;
    let (status, outcome) = match counts {
        AddedImages { skipped: 1.., .. } => (StatusCode::OK, AddOutcome::Skipped),
        AddedImages { replaced: 1.., .. } => (StatusCode::OK, AddOutcome::Replaced),
        _ => (StatusCode::CREATED, AddOutcome::Added),
    };
    Ok((status, Json(AddedImage { image, outcome, notes })))
}

/// Get an image's description
#[utoipa::path(get, path = "/collections/{id}/images/{*name}", tag = "collections", params(CollectionPath, ResourceName),
    responses((status = 200, description = "The image", body = StoredImage)))]
async fn get_image(
    service: App,
    InPath(path): InPath<CollectionPath>,
    _: Options,
    ResourceName { name }: ResourceName,
) -> Result<Json<StoredImage>, Error> {
    service.image(&path.id, &name).await.map(Json)
}

/// Remove an image
#[utoipa::path(delete, path = "/collections/{id}/images/{*name}", tag = "collections", params(CollectionPath, ResourceName),
    responses((status = 204, description = "Removed")))]
async fn delete_image(
    service: App,
    InPath(path): InPath<CollectionPath>,
    _: Options,
    ResourceName { name }: ResourceName,
) -> Result<StatusCode, Error> {
    service.delete_image(&path.id, &name).await.map(|()| StatusCode::NO_CONTENT)
}
