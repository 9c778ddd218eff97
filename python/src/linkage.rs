//! The exact tree alone, in SciPy's layout.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use visword_core::DescriptorsView;
use visword_core::cluster::{Criterion, Dendrogram, Method, cluster, cluster_doubles};

use crate::outputs::matrix;
use crate::running::{Progress, run};
use crate::source::{Array, Slice};

#[pyfunction]
pub fn linkage<'py>(
    py: Python<'py>,
    rows: Array<'py>,
    criterion: &str,
    progress: Progress,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let criterion = match criterion {
        "ward" => Criterion::Ward,
        "average" => Criterion::Average,
        "cosine" => Criterion::AverageCosine,
        "bits" => Criterion::AverageBits,
        other => return Err(PyValueError::new_err(format!("{other} is no criterion"))),
    };
    let (values, dim) = rows.slice()?;
    let found = run(py, progress, |task| {
        let exactly = |rows| cluster(rows, criterion, Method::Rounds, &task.control);
        Ok(match values {
            Slice::Bytes(values) => exactly(DescriptorsView::from_bytes(dim, values)?),
            Slice::Floats(values) => exactly(DescriptorsView::from_floats(dim, values)?),
            Slice::Doubles(values) => cluster_doubles(dim, values, criterion, &task.control),
        }?)
    })?;
    to_array(py, &found.tree)
}

/// Each row's cluster after the first `merges` of a `tree`.
#[pyfunction]
pub fn cut<'py>(
    tree: PyReadonlyArray2<'py, f64>,
    merges: usize,
) -> PyResult<Bound<'py, PyArray1<i32>>> {
    Ok(from_array(&tree)?.cut_after(merges, 1).words.into_pyarray(tree.py()))
}

pub fn to_array<'py>(py: Python<'py>, tree: &Dendrogram) -> PyResult<Bound<'py, PyArray2<f64>>> {
    matrix(py, tree.to_scipy(), [tree.merges().len(), 4])
}

pub fn from_array(tree: &PyReadonlyArray2<'_, f64>) -> PyResult<Dendrogram> {
    Dendrogram::from_scipy(tree.as_slice()?.as_chunks().0)
        .ok_or_else(|| PyValueError::new_err("the merges do not form a tree"))
}
