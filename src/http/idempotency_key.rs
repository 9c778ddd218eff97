//! The `Idempotency-Key` header.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use utoipa::IntoParams;

use crate::service::Error;

const MAX_KEY_BYTES: usize = 255;

#[derive(IntoParams)]
#[into_params(names("Idempotency-Key"), parameter_in = Header)]
pub struct IdempotencyKey(
    /// A repeated request with this key returns what the first one created, for as long as that exists.
    /// A different request with it gets 422.
    #[param(nullable = false)]
    pub Option<String>,
);

impl<S: Sync> FromRequestParts<S> for IdempotencyKey {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        let Some(key) = parts.headers.get("idempotency-key") else { return Ok(Self(None)) };
        match key.to_str() {
            Ok(key) if (1..=MAX_KEY_BYTES).contains(&key.len()) => Ok(Self(Some(key.to_owned()))),
            _ => Err(Error::invalid_parameter(format!(
                "Idempotency-Key must have 1 to {MAX_KEY_BYTES} ASCII characters"
            ))),
        }
    }
}
