//! Errors as RFC 9457 problem details.

use std::any::Any;

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::service::{Code, Error};

pub const MEDIA_TYPE: &str = "application/problem+json";

/// Why a request failed.
#[derive(Serialize, ToSchema)]
pub struct Problem {
    r#type: String,
    title: &'static str,
    status: u16,
    code: Code,
    /// The cause and the cure, for people.
    detail: String,
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let Self { code, detail } = self;
        let status =
            StatusCode::from_u16(code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let r#type = format!("urn:visword:error:{}", code.name());
        let problem = Problem { r#type, title: code.title(), status: code.status(), code, detail };
        let mut response = (status, [(CONTENT_TYPE, MEDIA_TYPE)], Json(problem)).into_response();
        let advice = match status {
            StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, HeaderValue::from_static("1"))),
            StatusCode::UNAUTHORIZED => {
                Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            _ => None,
        };
        response.headers_mut().extend(advice);
        response
    }
}

pub fn for_panic(_: Box<dyn Any + Send>) -> Response {
    Error::internal("a request's handler panicked").into_response()
}
