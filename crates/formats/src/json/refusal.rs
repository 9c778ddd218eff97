//! Errors on their way through serde_json.

use std::io;

use serde::de;
use serde_json::error::Category;

use crate::{Error, Result};

/// Our own error, kept while the parser unwinds with one of its own.
#[derive(Default)]
pub(crate) struct Refusal(Option<Error>);

impl Refusal {
    #[inline]
    pub fn pass<T, E: de::Error>(&mut self, result: Result<T>) -> Result<T, E> {
        result.map_err(|error| {
            self.0 = Some(error);
            E::custom("refused")
        })
    }

    pub fn take(self) -> Option<Error> {
        self.0
    }
}

pub(crate) fn unreadable(error: serde_json::Error) -> Error {
    match error.classify() {
        Category::Io => io::Error::from(error).into(),
        Category::Eof => Error::Invalid(format!("the JSON is truncated: {error}")),
        _ => Error::Invalid(format!("invalid JSON: {error}")),
    }
}
