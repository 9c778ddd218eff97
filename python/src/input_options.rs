//! The keyword arguments that say how input files are read.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::{Map, Value};
use visword_core::descriptors::Extractor;
use visword_formats::ReadOptions;

use crate::json::{Json, from_value};

#[derive(Default)]
pub struct InputOptions {
    pub read: ReadOptions,
    /// Whether an unreadable photo in a directory is an error.
    pub is_strict: bool,
    /// Whether names that come from paths will be stored, so that even a lone path must be UTF-8.
    pub stores_names: bool,
}

impl InputOptions {
    /// Fills in the photo options that were not given from `extractor`.
    pub fn or_extractor(&self, extractor: Option<Extractor>) -> Self {
        Self { read: self.read.or_extractor(extractor), ..*self }
    }
}

/// Takes the JSON of [`ReadOptions`], with an optional `strict` field.
impl FromPyObject<'_, '_> for InputOptions {
    type Error = PyErr;

    fn extract(text: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let Json::<Map<String, Value>>(mut fields) = text.extract()?;
        let strict = fields.remove("strict").unwrap_or(Value::Bool(false));
        let is_strict = strict.as_bool().ok_or_else(|| {
            PyValueError::new_err(format!("strict must be True or False, not {strict}"))
        })?;
        Ok(Self { read: from_value(fields.into())?, is_strict, stores_names: false })
    }
}
