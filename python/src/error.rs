//! Failures as Python's exceptions.

use std::io;

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use visword_local::{Failure, Fault};

pub fn raise(failure: impl Into<Failure>) -> PyErr {
    let failure: Failure = failure.into();
    let message = failure.message(&as_keywords);
    match failure.fault {
        Fault::Usage | Fault::Input => PyValueError::new_err(message),
        Fault::Unreadable(kind) => io::Error::new(kind, message).into(),
        Fault::Memory => PyMemoryError::new_err(message),
        Fault::System => PyOSError::new_err(message),
    }
}

fn as_keywords(options: &[(&str, String)]) -> String {
    let keyword = |(name, value): &(&str, String)| match value {
        _ if value.is_empty() => (*name).to_owned(),
        _ if value.parse::<u64>().is_ok() => format!("{name}={value}"),
        _ => format!("{name}={value:?}"),
    };
    options.iter().map(keyword).collect::<Vec<_>>().join(", ")
}
