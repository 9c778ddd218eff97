//! Options that a request has in its body. Only the query is applied, so each of them must agree with
//! its effective value, or else the request is rejected.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_aux::serde_introspection::serde_introspect;
use url::form_urlencoded::Serializer;

use super::params::{parse, split_pairs};
use crate::formats::ReadOptions;
use crate::service::{BodyValues, Code, Error, Input};

/// A request's query, and the options in its body, which are complete once that has been decoded.
#[derive(Clone)]
pub struct BodyOptions {
    pub query: String,
    pub values: Arc<BodyValues>,
}

impl BodyOptions {
    /// Starts to check a body that was decoded as `input`, and accepts its [`ReadOptions`].
    pub fn compare(&self, input: &Input) -> OptionCheck<'_> {
        self.compare_with_query().accept(|read: ReadOptions| {
            let format = read.format.map_or(input.format.clone(), |format| format.to_string());
            let dim = read.dim.filter(|&dim| input.rows > 0 && dim != input.dim);
            let extractor = input.extractor.map(|used| read.or_extractor(Some(used)).extractor());
            Some((format, dim, read.array, extractor))
        })
    }

    /// Adds the body's options to the `error` of reading it, which they may have caused.
    pub fn explain_error(&self, error: Error) -> Error {
        use Code::{InvalidFile, MalformedRequest, UnrecognisedFormat, UnsuitableRows};
        if ![InvalidFile, MalformedRequest, UnrecognisedFormat, UnsuitableRows]
            .contains(&error.code)
        {
            return error;
        }
        let mut check = self.compare_with_query();
        // These two describe a file. Without its rows, there is nothing to compare them with.
        check
            .pending
            .retain(|(name, value)| *name != "dim" && (*name, &**value) != ("format", "json"));
        match check.finish() {
            Ok(()) => error,
            Err(rejection) => {
                Error::invalid_parameter(format!("{rejection}. As it was sent: {error}"))
            }
        }
    }

    /// Accepts the options that the query repeats literally.
    fn compare_with_query(&self) -> OptionCheck<'_> {
        let mut pending = self.values.to_vec();
        pending.retain(|(name, value)| {
            let mut pairs = url::form_urlencoded::parse(self.query.as_bytes());
            !pairs.any(|(query_name, query_value)| query_name == *name && query_value == **value)
        });
        OptionCheck { query: &self.query, pending }
    }
}

/// The options in a body that are not yet known to agree with their effective values.
#[must_use]
pub struct OptionCheck<'a> {
    query: &'a str,
    pending: Vec<(&'static str, String)>,
}

impl OptionCheck<'_> {
    /// Accepts each field of `T` that would change nothing if it were in the query. `resolve` fills in
    /// the defaults, and returns `None` for invalid options.
    pub fn accept<T: DeserializeOwned, V: PartialEq>(
        mut self,
        resolve: impl Fn(T) -> Option<V>,
    ) -> Self {
        let fields = serde_introspect::<T>();
        let resolve_with = |body_option: Option<(&str, &str)>| {
            let is_overridden = |key: &str| body_option.is_some_and(|(name, _)| name == key);
            let pairs = split_pairs(self.query)
                .filter(|(key, _)| fields.contains(&&**key) && !is_overridden(key));
            let query = pairs.map(|(_, pair)| pair).collect::<Vec<_>>().join("&");
            let query = Serializer::for_suffix(query, 0).extend_pairs(body_option).finish();
            resolve(parse(&query).ok()?)
        };
        self.pending.retain(|(name, value)| {
            let agrees = fields.contains(name)
                && resolve_with(Some((name, value)))
                    .is_some_and(|resolved| Some(resolved) == resolve_with(None));
            !agrees
        });
        self
    }

    /// Rejects the options that were not accepted.
    pub fn finish(self) -> Result<(), Error> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let names: Vec<_> = self.pending.iter().map(|(name, _)| format!("`{name}`")).collect();
        let query = Serializer::new(String::new()).extend_pairs(&self.pending).finish();
        Err(Error::invalid_parameter(format!(
            "the body has {}, but options are read only from the URL's query; put {query} in the \
             query, or remove it from the body",
            names.join(", ")
        )))
    }
}
