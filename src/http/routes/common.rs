//! What several routes share.

use std::sync::Arc;

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};

use crate::http::conditional::{VOCAB_ID, etag};
use crate::http::params::Name;
use crate::service::Service;

pub type Routes = OpenApiRouter<Arc<Service>>;
/// The handlers of one path, with their OpenAPI operations.
pub type Route = UtoipaMethodRouter<Arc<Service>>;

pub const JSON: &str = "application/json";
pub const NPY: &str = "application/x-npy";

/// A file, as it is.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct File(());

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct VocabularyPath {
    /// A vocabulary's id, or an alias.
    #[param(value_type = String)]
    pub id: Name,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct CollectionPath {
    /// A collection's id.
    #[param(value_type = String)]
    pub id: Name,
}

/// An answer that says which vocabulary it came from, since an alias does not.
pub fn answer_from(id: &str, media_type: &'static str, body: impl IntoResponse) -> Response {
    ([(CONTENT_TYPE, media_type), (VOCAB_ID, id)], [etag(id)], body).into_response()
}
