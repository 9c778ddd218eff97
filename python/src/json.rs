//! Options and small results, as JSON.

use std::ops::Deref;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// An argument that is given as the JSON of `T`.
pub struct Json<T>(pub T);

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: DeserializeOwned> FromPyObject<'_, '_> for Json<T> {
    type Error = PyErr;

    fn extract(text: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        // A parsed value's errors name no line and column, which the caller never saw.
        from_value(serde_json::from_str(text.extract()?).map_err(invalid)?).map(Self)
    }
}

pub fn from_value<T: DeserializeOwned>(value: serde_json::Value) -> PyResult<T> {
    serde_path_to_error::deserialize(value).map_err(invalid)
}

pub fn to_json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(invalid)
}

fn invalid(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}
