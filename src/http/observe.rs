//! A span, a log line and metrics for every request.

use std::time::Instant;

use axum::body::HttpBody;
use axum::extract::{MatchedPath, Request};
use axum::http::HeaderValue;
use axum::http::header::CONNECTION;
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;

use super::App;

/// Any other method is counted under one label, so that callers cannot make labels up.
const METHODS: [&str; 5] = ["GET", "POST", "PUT", "DELETE", "HEAD"];

/// Nothing that could hold a secret is recorded: no query, and no header but the request's id.
pub async fn observe(service: App, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let method = METHODS.into_iter().find(|known| request.method() == known).unwrap_or("other");
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let route = matched.as_ref().map_or("other", MatchedPath::as_str);
    let id = request.headers().get("x-request-id").and_then(|id| id.to_str().ok());
    let span = tracing::info_span!("request", id, method, route);
    let has_body = !request.body().is_end_stream();

    let mut response = next.run(request).instrument(span.clone()).await;

    let (status, elapsed) = (response.status().as_u16(), started.elapsed());
    tracing::debug!(parent: &span, status, seconds = elapsed.as_secs_f64(), "answered");
    service.metrics().record_request(method, route, status, elapsed);
    // A refused body may be partly unread, and then the connection cannot be used again.
    if has_body && status >= 400 {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}
