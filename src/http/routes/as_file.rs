//! Routes that name the answer's format in their path, for callers that cannot send `Accept`.
//!
//! A generated client is one of them: it reads each operation's answer in one format only.

use axum::extract::Request;
use axum::http::HeaderValue;
use axum::http::header::ACCEPT;
use axum::middleware::map_request;
use utoipa::openapi::RefOr;

use super::common::Route;

/// A POST `route` again, with `.extension` after its path, and answering in that `media_type`.
pub fn as_file(route: Route, extension: &str, media_type: &'static str) -> Route {
    let (schemas, mut paths, handler) = route;
    for (path, mut item) in std::mem::take(&mut paths.paths) {
        let operation = item.post.as_mut().expect("the route is a POST");
        operation.operation_id.get_or_insert_default().push_str(&format!("_as_{extension}"));
        operation.summary.get_or_insert_default().push_str(&format!(", as .{extension}"));
        operation.description = Some(format!("`POST {path}` with `Accept: {media_type}`."));
        if let Some(RefOr::T(answer)) = operation.responses.responses.get_mut("200") {
            answer.content.retain(|offered, _| offered == media_type);
        }
        paths.paths.insert(format!("{path}.{extension}"), item);
    }
    let accept = move |mut request: Request| async move {
        request.headers_mut().insert(ACCEPT, HeaderValue::from_static(media_type));
        request
    };
    (schemas, paths, handler.layer(map_request(accept)))
}
