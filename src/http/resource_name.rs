//! The name of an image, a part or an alias, from a request's path or from its query.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use utoipa::IntoParams;

use super::params::{InPath, Name, NameInQuery, parse, split_pairs};
use crate::service::Error;

/// The parameter `name`. It is in the query on routes with [`NameInQuery`], and otherwise in the path.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct ResourceName {
    /// The name, percent-encoded: 1 to 1,024 bytes of UTF-8 without NUL. It may contain slashes.
    #[param(value_type = String)]
    pub name: Name,
}

impl ResourceName {
    /// Rejects the names that a path cannot carry either: empty ones, and invalid UTF-8.
    fn parse_query(query: &str) -> Result<Self, Error> {
        let pairs = split_pairs(query).filter(|(key, _)| key == "name");
        let query = pairs.map(|(_, pair)| pair).collect::<Vec<_>>().join("&");
        // `parse` would replace invalid bytes, so that different names would select one resource.
        percent_decode_str(&query).decode_utf8().map_err(|error| {
            Error::invalid_parameter(format!("`name` is not percent-encoded UTF-8: {error}"))
        })?;
        let resource: Self = parse(&query)?;
        if resource.name.is_empty() {
            return Err(Error::invalid_parameter("`name` must not be empty"));
        }
        Ok(resource)
    }
}

impl<S: Send + Sync> FromRequestParts<S> for ResourceName {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        match parts.extensions.get::<NameInQuery>() {
            Some(_) => Self::parse_query(parts.uri.query().unwrap_or_default()),
            None => Ok(InPath::from_request_parts(parts, state).await?.0),
        }
    }
}
