//! The OpenAPI document, made from the routes themselves.

use std::sync::LazyLock;

use axum::http::Method;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, ObjectBuilder, Paths, Ref, RefOr};
use utoipa::{OpenApi, PartialSchema, ToSchema};
use utoipa_axum::routes;

use super::problem::Problem;
use super::route_errors::add_error_responses;
use super::routes::{self, File, JSON, Routes};

/// The media types of files, as the routes name them.
const DOWNLOADS: [&str; 4] =
    ["application/x-npy", "application/x-npz", "application/yaml", "image/jpeg"];

#[derive(OpenApi)]
#[openapi(
    info(
        title = "visword",
        description = "Builds visual vocabularies, answers exact nearest-word lookups, and finds images. A request \
            body is a photo or a descriptor file, detected by its content, or a form of several files. \
            Options are query parameters. Distances follow the vocabulary's `metric`: Euclidean (never \
            squared), cosine or Hamming. Rows and words count from 0."
    ),
    tags(
        (name = "jobs", description = "Building vocabularies"),
        (name = "datasets", description = "Large uploads, part by part"),
        (name = "vocabularies", description = "Listing, importing, exporting and deleting"),
        (name = "lookups", description = "Nearest words and image vectors"),
        (name = "collections", description = "Image search"),
        (name = "aliases", description = "Names that switch between vocabularies"),
        (name = "operations", description = "Probes and metrics"),
    ),
    components(schemas(Problem, JsonRows))
)]
struct Frame;

/// Rows as JSON. Options such as `words` and `k` go in the query, and get a 400 here.
#[derive(ToSchema)]
#[expect(dead_code, reason = "describes JSON that is read as a stream")]
struct JsonRows {
    /// One list of numbers for each row, all of the same length.
    descriptors: Vec<Vec<f32>>,
    /// For each row, `[x, y]` or `[x, y, scale, orientation]`. A collection verifies matches with them.
    #[schema(nullable = false)]
    keypoints: Option<Vec<Vec<f32>>>,
}

/// The routes that need no key: the probes, and this document.
pub fn public_routes() -> Routes {
    routes::probes().routes(routes!(get_openapi)).routes(routes!(get_openapi_json))
}

/// Get this description of the API
#[utoipa::path(get, path = "/openapi.yaml", tag = "operations",
    responses((status = 200, description = "An OpenAPI document",
        content_type = "application/yaml")))]
async fn get_openapi() -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/yaml")], openapi_yaml())
}

/// Get this description of the API as JSON
#[utoipa::path(get, path = "/openapi.json", tag = "operations",
    responses((status = 200, description = "An OpenAPI document", content_type = "application/json")))]
async fn get_openapi_json() -> impl IntoResponse {
    ([(CONTENT_TYPE, JSON)], openapi_json())
}

/// The description of every route, as YAML.
pub fn openapi_yaml() -> &'static str {
    static YAML: LazyLock<String> =
        LazyLock::new(|| document().to_yaml().expect("the document is plain data"));
    &YAML
}

/// The same, as JSON.
pub fn openapi_json() -> &'static str {
    static TEXT: LazyLock<String> =
        LazyLock::new(|| document().to_json().expect("the document is plain data"));
    &TEXT
}

fn document() -> utoipa::openapi::OpenApi {
    let mut keyed = routes::api().merge(routes::monitoring()).into_openapi();
    // The empty requirement stands for a service that has no key.
    let key = vec![SecurityRequirement::new("key", [""; 0]), SecurityRequirement::default()];
    iter_operations(&mut keyed.paths).for_each(|operation| operation.security = Some(key.clone()));

    let mut document =
        Frame::openapi().merge_from(keyed).merge_from(public_routes().into_openapi());
    let scheme = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("key", scheme);
    iter_operations(&mut document.paths).for_each(describe_downloads);
    iter_operations(&mut document.paths).for_each(add_body_formats);
    for (method, path, operation) in iter_routes(&mut document.paths) {
        add_error_responses(&method, path, operation);
    }
    // OpenAPI has no mark for a parameter that may hold slashes.
    let paths = std::mem::take(&mut document.paths.paths);
    document.paths.paths =
        paths.into_iter().map(|(path, item)| (path.replace("{*", "{"), item)).collect();
    document
}

pub fn iter_operations(paths: &mut Paths) -> impl Iterator<Item = &mut Operation> {
    iter_routes(paths).map(|(_, _, operation)| operation)
}

/// Yields each operation with its method and path.
fn iter_routes(paths: &mut Paths) -> impl Iterator<Item = (Method, &str, &mut Operation)> {
    paths.paths.iter_mut().flat_map(|(path, item)| {
        let operations = [
            (Method::GET, &mut item.get),
            (Method::POST, &mut item.post),
            (Method::PUT, &mut item.put),
            (Method::DELETE, &mut item.delete),
        ];
        operations.into_iter().filter_map(move |(method, operation)| {
            Some((method, path.as_str(), operation.as_mut()?))
        })
    })
}

/// Client generators read an answer as the first media type that they know, and know a file only as
/// `application/octet-stream`. So that comes first wherever a file may come unasked.
fn describe_downloads(operation: &mut Operation) {
    let Some(RefOr::T(answer)) = operation.responses.responses.get_mut("200") else { return };
    let is_file = |media_type: &String| DOWNLOADS.contains(&media_type.as_str());
    // `*/*` stands for a format that a parameter chooses. Other choices are made by `Accept`.
    if answer.content.contains_key("*/*") || answer.content.keys().all(is_file) {
        let file = Content::new(Some(Ref::from_schema_name(File::name())));
        answer.content.shift_insert(0, "application/octet-stream".into(), file.into());
    }
}

/// Any route that takes a file takes a form of them too, and JSON is one of the file formats.
fn add_body_formats(operation: &mut Operation) {
    let Some(RefOr::T(body)) = &mut operation.request_body else { return };
    let mut json = Content::new(Some(Ref::from_schema_name(JsonRows::name())));
    json.example = Some(serde_json::json!({"descriptors": [[0, 1], [0, 2], [8, 9], [9, 9.5]]}));
    body.content.insert(JSON.into(), json.into());
    let form = ObjectBuilder::new().property("file", utoipa::openapi::Array::new(File::schema()));
    body.content.insert("multipart/form-data".into(), Content::new(Some(form)).into());
}
