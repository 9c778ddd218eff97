//! Path and query parameters.

use std::borrow::Cow;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_aux::serde_introspection::serde_introspect as fields;
use url::form_urlencoded;
use utoipa::IntoParams;

use crate::formats::MAX_NAME_BYTES;
use crate::service::Error;
use crate::store::{Page, is_id};

const DEFAULT_PAGE: u32 = 100;
const MAX_PAGE: u32 = 1000;

/// Text that a caller chose and that any database can keep.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.len() <= MAX_NAME_BYTES && !text.contains('\0') {
            true => Ok(Self(text)),
            false => Err(format!("a name has at most {MAX_NAME_BYTES} bytes, and no NUL")),
        }
    }
}

impl std::ops::Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// The parameters in a route's path.
pub struct InPath<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for InPath<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0))
            .map_err(|rejection| Error::invalid_parameter(rejection.body_text()))
    }
}

/// A request extension: the route takes its `ResourceName` from the query parameter `name`.
#[derive(Clone, Copy)]
pub struct NameInQuery;

/// A request extension that [`Options`] sets for routes with a body: the names of their parameters.
#[derive(Clone, Default)]
pub struct OptionNames(pub Vec<&'static str>);

/// The query, divided among up to five structs. A parameter that none of them has is refused.
pub struct Options<A = Unused, B = Unused, C = Unused, D = Unused, E = Unused>(
    pub A,
    pub B,
    pub C,
    pub D,
    pub E,
);

/// A struct that takes no parameter.
#[derive(Deserialize)]
pub struct Unused {}

impl<S: Sync, A, B, C, D, E> FromRequestParts<S> for Options<A, B, C, D, E>
where
    A: DeserializeOwned,
    B: DeserializeOwned,
    C: DeserializeOwned,
    D: DeserializeOwned,
    E: DeserializeOwned,
{
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        let name: &[&str] =
            if parts.extensions.get::<NameInQuery>().is_some() { &["name"] } else { &[] };
        let groups =
            [name, fields::<A>(), fields::<B>(), fields::<C>(), fields::<D>(), fields::<E>()];
        let [_, a, b, c, d, e] = split_query(parts.uri.query().unwrap_or_default(), groups)?;
        if !parts.method.is_safe() {
            parts.extensions.insert(OptionNames(groups.concat()));
        }
        Ok(Self(parse(&a)?, parse(&b)?, parse(&c)?, parse(&d)?, parse(&e)?))
    }
}

/// Splits a query into one for each group of names.
fn split_query<const N: usize>(query: &str, groups: [&[&str]; N]) -> Result<[String; N], Error> {
    let mut queries = [const { String::new() }; N];
    for (name, pair) in split_pairs(query) {
        let owner = groups.iter().position(|names| names.contains(&&*name));
        queries[owner.ok_or_else(|| unknown_parameter(&name, &groups.concat()))?]
            .extend([pair, "&"]);
    }
    Ok(queries)
}

/// Yields each parameter's decoded name, with its `name=value` pair as it was sent.
pub fn split_pairs(query: &str) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
    query.split('&').filter(|pair| !pair.is_empty()).map(|pair| {
        let key = pair.split_once('=').map_or(pair, |(key, _)| key);
        (form_urlencoded::parse(key.as_bytes()).next().unwrap_or_default().0, pair)
    })
}

fn unknown_parameter(name: &str, known: &[&str]) -> Error {
    let known = if known.is_empty() { "none".into() } else { known.join(", ") };
    Error::invalid_parameter(format!("unknown parameter `{name}`; this route takes {known}"))
}

pub fn parse<T: DeserializeOwned>(query: &str) -> Result<T, Error> {
    let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
    serde_path_to_error::deserialize(pairs).map_err(|error| {
        Error::invalid_parameter(match error.path().iter().next() {
            Some(name) => format!("bad value for `{name}`: {}", error.inner()),
            None => error.inner().to_string().replace("field", "parameter"),
        })
    })
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct NameOption {
    /// A label, for people.
    #[param(value_type = Option<String>)]
    name: Option<Name>,
}

impl NameOption {
    pub fn into_text(self) -> Option<String> {
        self.name.map(|name| name.0)
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The most items to return. Default: 100.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<u32>,
    /// The `next` of the page before.
    #[param(format = "uuid")]
    after: Option<String>,
}

impl Paging {
    pub fn page(self) -> Result<Page, Error> {
        if !self.after.as_deref().is_none_or(is_id) {
            return Err(Error::invalid_parameter("after must be the `next` of an earlier page"));
        }
        page(self.limit, self.after)
    }
}

/// [`Paging`] for a list in the order of names.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct NamePaging {
    /// The most items to return. Default: 100.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<u32>,
    /// The `next` of the page before, or any name after which to start.
    #[param(value_type = Option<String>)]
    after: Option<Name>,
}

impl NamePaging {
    pub fn page(self) -> Result<Page, Error> {
        page(self.limit, self.after.map(|name| name.0))
    }
}

fn page(limit: Option<u32>, after: Option<String>) -> Result<Page, Error> {
    match limit.unwrap_or(DEFAULT_PAGE) {
        limit @ 1..=MAX_PAGE => Ok(Page { after, limit }),
        _ => Err(Error::invalid_parameter(format!("limit must be from 1 to {MAX_PAGE}"))),
    }
}
