//! The error codes that each route can return, and their responses in the OpenAPI document.
//!
//! The API tests check every error that they receive against that document.

use axum::http::Method;
use utoipa::ToSchema;
use utoipa::openapi::path::Operation;
use utoipa::openapi::{Content, Ref, RefOr, ResponseBuilder};

use super::access::is_read_only;
use super::problem::{self, Problem};
use crate::service::Code;

/// Adds a response for each error status of the route, which lists its codes and their titles.
pub fn add_error_responses(method: &Method, path: &str, operation: &mut Operation) {
    let route_codes = list_error_codes(method, path, operation);
    let mut codes = Code::ALL.to_vec();
    codes.retain(|code| route_codes.contains(code));
    codes.sort_by_key(|code| code.status());
    for group in codes.chunk_by(|first, second| first.status() == second.status()) {
        let lines: Vec<_> =
            group.iter().map(|code| format!("- `{}`: {}", code.name(), code.title())).collect();
        let content = Content::new(Some(Ref::from_schema_name(Problem::name())));
        let response = ResponseBuilder::new()
            .description(lines.join("\n"))
            .content(problem::MEDIA_TYPE, content);
        operation.responses.responses.insert(group[0].status().to_string(), response.into());
    }
}

fn list_error_codes(method: &Method, path: &str, operation: &Operation) -> Vec<Code> {
    use Code::*;

    let operation_id = operation.operation_id.as_deref().unwrap_or_default();
    // The variants of a route add a suffix to the name of its handler.
    let handler = operation_id.trim_end_matches("_by_query").split("_as_").next();
    let is_one_of = |handlers: &[&str]| handler.is_some_and(|handler| handlers.contains(&handler));
    let has_parameter = |name: &str| {
        let mut parameters = operation.parameters.iter().flatten();
        parameters.any(|parameter| matches!(parameter, RefOr::T(inline) if inline.name == name))
    };
    let needs_key = operation.security.is_some();
    let is_api = needs_key && path != "/metrics";
    let reads_files = operation.request_body.is_some();
    let reads_body = reads_files || is_one_of(&["create_collection", "create_dataset"]);
    let in_vocabulary = path.starts_with("/vocab/");
    let in_collection = path.starts_with("/collections/");
    let loads_vocabulary =
        in_vocabulary && !is_one_of(&["get_vocabulary", "delete_vocabulary", "drop_rows"]);
    let loads_images = is_one_of(&[
        "add_images",
        "put_image",
        "delete_image",
        "get_thumbnail",
        "get_word",
        "search_for_images",
        "search_for_stored_image",
        "get_pairs",
    ]);
    let loads_files = loads_vocabulary || loads_images;

    let rules: &[(bool, &[Code])] = &[
        (true, &[ForeignOrigin, Internal]),
        (!is_one_of(&["check_health", "check_readiness", "get_metrics"]), &[Busy]),
        (is_one_of(&["check_readiness"]), &[Unavailable]),
        (needs_key, &[Unauthorized]),
        (is_api, &[InvalidParameter, Unavailable]),
        (!is_read_only(method, path), &[ReadOnlyKey, DiskFull]),
        // A path parameter is empty.
        (path.contains('{'), &[RouteNotFound]),
        (has_parameter("If-Match"), &[VocabularyMismatch]),
        (has_parameter("Idempotency-Key"), &[IdempotencyMismatch]),
        (reads_body, &[MalformedRequest, RequestTimeout, TooLarge]),
        (
            reads_files,
            &[UnrecognisedFormat, InvalidFile, UnsuitableRows, OverMemoryLimit, DiskFull],
        ),
        (loads_files, &[OverMemoryLimit, StoredFileDamaged, StoredFileTooNew]),
        (
            is_one_of(&["create_job", "create_collection", "list_collections", "get_collection"]),
            &[StoredFileTooNew],
        ),
        (path.starts_with("/jobs/"), &[JobNotFound]),
        (is_one_of(&["cancel_job"]), &[JobEnded]),
        (is_one_of(&["delete_job"]), &[JobNotEnded]),
        (
            in_vocabulary || has_parameter("vocab") || has_parameter("from"),
            &[VocabularyNotFound, VocabularyNotReady],
        ),
        (is_one_of(&["delete_vocabulary"]), &[VocabularyInUse]),
        (is_one_of(&["create_job", "get_tree"]), &[NoTree]),
        (is_one_of(&["create_job", "get_labels"]), &[NoRows]),
        (is_one_of(&["get_labels"]), &[NoLabels]),
        (is_one_of(&["get_idf", "encode_images"]), &[NoImages]),
        (is_one_of(&["find_nearest", "get_words", "search_for_stored_image"]), &[UnsuitableRows]),
        (is_one_of(&["find_nearest_for_rows", "encode_images"]), &[AnswerTooLarge]),
        (is_one_of(&["get_alias", "delete_alias"]), &[AliasNotFound]),
        (path.starts_with("/datasets/") || has_parameter("dataset"), &[DatasetNotFound]),
        (is_one_of(&["get_part", "delete_part"]), &[PartNotFound]),
        (in_collection || has_parameter("collection"), &[CollectionNotFound]),
        (
            is_one_of(&["get_image", "delete_image", "get_thumbnail", "search_for_stored_image"]),
            &[ImageNotFound],
        ),
        (is_one_of(&["get_thumbnail"]), &[NoThumbnail]),
        (is_one_of(&["add_images", "put_image"]), &[NameCollision]),
        (is_one_of(&["add_images", "put_image", "get_pairs"]), &[UnsuitableName]),
    ];
    rules.iter().filter(|(applies, _)| *applies).flat_map(|(_, codes)| *codes).copied().collect()
}
