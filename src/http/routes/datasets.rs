//! `/datasets`

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, LOCATION};
use axum::response::IntoResponse;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::common::{File, JSON, Routes};
use super::name_in_query::move_name_to_query;
use crate::formats::ReadOptions;
use crate::http::App;
use crate::http::body::Incoming;
use crate::http::dataset_body::dataset_body;
use crate::http::idempotency_key::IdempotencyKey;
use crate::http::params::{InPath, Name, NameOption, NamePaging, Options, Paging};
use crate::http::resource_name::ResourceName;
use crate::service::{Dataset, DatasetContents, Error, List, Part};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_dataset, list_datasets))
        .routes(routes!(get_dataset, delete_dataset))
        .routes(routes!(list_parts))
        .routes(routes!(put_part, get_part, delete_part))
        .routes(move_name_to_query(routes!(put_part, get_part, delete_part), "/datasets/{id}/part"))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct DatasetPath {
    /// A dataset's id.
    #[param(value_type = String)]
    id: Name,
}

/// Start a dataset
#[utoipa::path(post, path = "/datasets", tag = "datasets", params(NameOption, IdempotencyKey),
    responses((status = 201, description = "The empty dataset", body = Dataset,
        headers(("Location" = String)))))]
async fn create_dataset(
    service: App,
    Options(name, ..): Options<NameOption>,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    body: Incoming,
) -> Result<impl IntoResponse, Error> {
    body.require_empty("a dataset starts empty, and its parts are added with PUT").await?;
    let dataset = service.create_dataset(name.into_text().as_deref(), idempotency_key).await?;
    Ok((StatusCode::CREATED, [(LOCATION, format!("/datasets/{}", dataset.id))], Json(dataset)))
}

/// List datasets
#[utoipa::path(get, path = "/datasets", tag = "datasets", params(Paging),
    responses((status = 200, description = "Datasets, newest first", body = List<Dataset>)))]
async fn list_datasets(
    service: App,
    Options(paging, ..): Options<Paging>,
) -> Result<Json<List<Dataset>>, Error> {
    service.datasets(&paging.page()?).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PartsOption {
    /// With false, `parts` is left empty. Default: true.
    parts: Option<bool>,
}

/// Get a dataset with its totals and all its parts
#[utoipa::path(get, path = "/datasets/{id}", tag = "datasets", params(DatasetPath, PartsOption),
    responses((status = 200, description = "The dataset", body = DatasetContents)))]
async fn get_dataset(
    service: App,
    InPath(path): InPath<DatasetPath>,
    Options(option, ..): Options<PartsOption>,
) -> Result<impl IntoResponse, Error> {
    let body = dataset_body(&service, &path.id, option.parts.unwrap_or(true)).await?;
    Ok(([(CONTENT_TYPE, JSON)], body))
}

/// List a dataset's parts
#[utoipa::path(get, path = "/datasets/{id}/parts", tag = "datasets", params(DatasetPath, NamePaging),
    responses((status = 200, description = "Parts, in the order of their names", body = List<Part>)))]
async fn list_parts(
    service: App,
    InPath(path): InPath<DatasetPath>,
    Options(paging, ..): Options<NamePaging>,
) -> Result<Json<List<Part>>, Error> {
    service.parts(&path.id, &paging.page()?).await.map(Json)
}

/// Delete a dataset
///
/// Jobs and vocabularies that were made from it keep their rows.
#[utoipa::path(delete, path = "/datasets/{id}", tag = "datasets", params(DatasetPath),
    responses((status = 204, description = "Deleted")))]
async fn delete_dataset(
    service: App,
    InPath(path): InPath<DatasetPath>,
    _: Options,
) -> Result<StatusCode, Error> {
    service.delete_dataset(&path.id).await.map(|()| StatusCode::NO_CONTENT)
}

/// Add or replace a part
///
/// The part is one image with its name, unless the file names images of its own.
#[utoipa::path(put, path = "/datasets/{id}/parts/{*name}", tag = "datasets",
    params(DatasetPath, ResourceName, ReadOptions),
    request_body(content = File, content_type = "application/octet-stream",
        description = "The part's rows"),
    responses((status = 201, description = "Added", body = Part),
        (status = 200, description = "Replaced", body = Part)))]
async fn put_part(
    service: App,
    InPath(path): InPath<DatasetPath>,
    Options(read, ..): Options<ReadOptions>,
    ResourceName { name }: ResourceName,
    body: Incoming,
) -> Result<(StatusCode, Json<Part>), Error> {
    read.validate()?;
    service.dataset(&path.id).await?;
    let (upload, body_options) = body.of_image(&name).decode_upload(read).await?;
    body_options.compare(&upload.input).finish()?;
    let (part, is_new) = service.put_part(&path.id, &name, upload).await?;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(part)))
}

/// Get how a part was read
#[utoipa::path(get, path = "/datasets/{id}/parts/{*name}", tag = "datasets", params(DatasetPath, ResourceName),
    responses((status = 200, description = "The part", body = Part)))]
async fn get_part(
    service: App,
    InPath(path): InPath<DatasetPath>,
    _: Options,
    ResourceName { name }: ResourceName,
) -> Result<Json<Part>, Error> {
    service.part(&path.id, &name).await.map(Json)
}

/// Delete a part
#[utoipa::path(delete, path = "/datasets/{id}/parts/{*name}", tag = "datasets", params(DatasetPath, ResourceName),
    responses((status = 204, description = "Deleted")))]
async fn delete_part(
    service: App,
    InPath(path): InPath<DatasetPath>,
    _: Options,
    ResourceName { name }: ResourceName,
) -> Result<StatusCode, Error> {
    service.delete_part(&path.id, &name).await.map(|()| StatusCode::NO_CONTENT)
}
