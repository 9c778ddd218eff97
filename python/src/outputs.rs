//! Results as NumPy arrays and as files.

use std::io::{self, Write};
use std::path::Path;

use bytemuck::Zeroable;
use numpy::ndarray::Array2;
use numpy::{Element, IntoPyArray, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use visword_core::Error;
use visword_core::vocabulary::envelope;
use visword_local::{Failure, check_memory};

/// Hands row-major `values` to NumPy, without a copy.
pub fn matrix<T: Element>(
    py: Python<'_>,
    values: Vec<T>,
    shape: [usize; 2],
) -> PyResult<Bound<'_, PyArray2<T>>> {
    let array = Array2::from_shape_vec(shape, values);
    Ok(array.map_err(|error| PyValueError::new_err(error.to_string()))?.into_pyarray(py))
}

/// Room for a result, unless that would pass the `memory_limit`.
pub fn zeros<T: Zeroable>(
    [rows, columns]: [usize; 2],
    memory_limit: u64,
) -> Result<Vec<T>, Failure> {
    let count = rows.saturating_mul(columns);
    check_memory(count.saturating_mul(size_of::<T>()) as u64, memory_limit)?;
    bytemuck::try_zeroed_vec(count)
        .map_err(|()| Failure::memory("the result does not fit in memory"))
}

/// Replaces the file at `path` once its `content` is whole.
pub fn save(
    path: &Path,
    content: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Result<(), Failure> {
    let saved = envelope::save(path, |mut out| {
        content(&mut out).map_err(io::Error::other).and_then(|()| out.flush())
    });
    saved.map_err(|error| match error.downcast::<Error>() {
        Ok(Error::Io(error)) | Err(error) => Failure::reading(error).at(path),
        Ok(refusal) => refusal.into(),
    })
}
