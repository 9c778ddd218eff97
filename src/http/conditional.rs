//! Conditional requests. The entity tag of a vocabulary or an alias is the vocabulary's id.

use std::convert::Infallible;

use axum::extract::{FromRequestParts, Request};
use axum::http::header::{ETAG, IF_MATCH};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName};
use axum::middleware::Next;
use axum::response::Response;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::service::{Error, Precondition};

pub const VOCAB_ID: HeaderName = HeaderName::from_static("visword-vocab-id");

pub fn etag(id: &str) -> (HeaderName, String) {
    (ETAG, ["\"", id, "\""].concat())
}

/// The `If-Match` header.
#[derive(IntoParams)]
#[into_params(names("If-Match"), parameter_in = Header)]
pub struct IfMatch(
    /// An earlier answer's `ETag`, which is a vocabulary's id in quotes. The answer is 412 if the
    /// name stands for another vocabulary.
    #[param(value_type = Option<String>, nullable = false)]
    pub Precondition,
);

impl IfMatch {
    /// Takes an id without its quotes too. A weak tag matches nothing, as RFC 9110 demands.
    fn parse(headers: &HeaderMap) -> Self {
        let lines = headers.get_all(IF_MATCH).iter();
        let tags: Vec<&str> =
            lines.flat_map(|line| line.to_str().unwrap_or_default().split(',')).collect();
        let unquote = |tag: &&str| tag.trim().trim_matches('"').to_owned();
        Self(match tags[..] {
            [] => Precondition::None,
            ["*"] => Precondition::Exists,
            _ => Precondition::OneOf(tags.iter().map(unquote).collect()),
        })
    }
}

impl<S: Sync> FromRequestParts<S> for IfMatch {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::parse(&parts.headers))
    }
}

/// `If-Match` as a query parameter, for callers that cannot set headers.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RequiredId {
    /// The id of the vocabulary that must answer. The answer is 412 if the name stands for another.
    pub vocab_id: Option<String>,
}

/// Both ways to require a vocabulary. A request that uses both must meet both.
pub struct Required([Precondition; 2]);

impl Required {
    pub fn new(header: IfMatch, query: RequiredId) -> Self {
        let query = query.vocab_id.map_or(Precondition::None, |id| Precondition::OneOf(vec![id]));
        Self([header.0, query])
    }

    pub fn check(&self, id: &str) -> Result<(), Error> {
        self.0.iter().try_for_each(|precondition| precondition.check(Some(id)))
    }
}

/// Applies `If-Match` to routes that only read, by the vocabulary that their answer came from.
pub async fn check_answer(
    IfMatch(precondition): IfMatch,
    request: Request,
    next: Next,
) -> Result<Response, Error> {
    let response = next.run(request).await;
    if let Some(id) = response.headers().get(VOCAB_ID) {
        precondition.check(id.to_str().ok())?;
    }
    Ok(response)
}
