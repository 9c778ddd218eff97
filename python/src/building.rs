//! Building a vocabulary, and labelling its rows when that is asked for.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use visword_core::vocabulary::{Assignment, BuildOptions, Settings};
use visword_local::{BuildRows, Failure, Request};

use crate::digest::{hash_file_metadata, hash_values};
use crate::error::raise;
use crate::input_options::InputOptions;
use crate::json::{Json, to_json};
use crate::linkage;
use crate::running::{Progress, Task, run};
use crate::source::{Given, Source};
use crate::vocabulary::Vocabulary;

#[derive(IntoPyObject)]
pub struct Built<'py> {
    vocabulary: Vocabulary,
    /// An array, or [`PendingLabels`].
    labels: Bound<'py, PyAny>,
    tree: Option<Bound<'py, PyArray2<f64>>>,
    stats: String,
    notes: Vec<String>,
}

#[pyfunction]
pub fn build<'py>(
    py: Python<'py>,
    rows: Given<'py>,
    options: Json<BuildOptions>,
    read: InputOptions,
    parent: Option<(PyRef<'py, Vocabulary>, Option<PyReadonlyArray2<'py, f64>>)>,
    progress: Progress,
) -> PyResult<Built<'py>> {
    options.validate().map_err(raise)?;
    let (parent, tree) = parent.unzip();
    let parent = parent.as_ref().map(|parent| parent.inner().settings());
    let tree = tree.flatten().as_ref().map(linkage::from_array).transpose()?;
    let (source, read) = (rows.source()?, read.or_extractor(parent.and_then(Settings::extractor)));
    let (built, summary, digest) = run(py, progress, |task| {
        let (reading, building) = source.share(task);
        with_rows(source, &read, &reading, |mut rows, digest| {
            let request =
                Request { options: &options, parent, wants_tree: false, wants_labels: false };
            let plan = rows.plan(&request, task.memory_limit)?;
            let built = rows.build(&plan, tree, &building.control)?;
            let digest = (!built.labels.is_complete()).then_some(digest);
            task.add_notes(&rows.summary.notes);
            Ok((built, rows.summary, digest))
        })
    })?;
    let labels = match digest {
        Some(digest) => {
            Bound::new(py, PendingLabels { known: built.labels, digest, read })?.into_any()
        }
        None => built.labels.into_labels().unwrap_or_default().into_pyarray(py).into_any(),
    };
    Ok(Built {
        labels,
        tree: built.tree.map(|tree| linkage::to_array(py, &tree)).transpose()?,
        stats: to_json(&built.stats)?,
        notes: summary.notes,
        vocabulary: Vocabulary(Arc::new(built.vocabulary).into()),
    })
}

/// What a build knew of its rows' labels. Looking up the rest can take longer than the build did.
#[pyclass(frozen, module = "visword._native")]
pub struct PendingLabels {
    known: Assignment,
    digest: u64,
    read: InputOptions,
}

#[pymethods]
impl PendingLabels {
    fn look_up<'py>(
        &self,
        py: Python<'py>,
        vocabulary: &Vocabulary,
        rows: Given<'py>,
    ) -> PyResult<Bound<'py, PyArray1<i32>>> {
        let source = rows.source()?;
        let labels = run(py, None, |task| {
            with_rows(source, &self.read, task, |rows, digest| match digest == self.digest {
                true => rows.labels(&self.known, vocabulary.inner(), &task.control),
                false => Err(Failure::input(
                    "the rows have changed since the build; read labels before you change them, or call nearest",
                )),
            })
        })?;
        Ok(labels.into_pyarray(py))
    }
}

/// Calls `work` with the rows of `source`, and a digest that changes if they do.
fn with_rows<T>(
    source: Source<'_>,
    options: &InputOptions,
    task: &Task,
    work: impl FnOnce(BuildRows<'_>, u64) -> Result<T, Failure>,
) -> Result<T, Failure> {
    match source {
        Source::Arrays { values, .. } => {
            work(BuildRows::borrow(source.rows(options, task)?.view()), hash_values(values))
        }
        Source::Files(files) => {
            let mut inputs = files.find(options, task.memory_limit)?;
            inputs.select_files(&options.read, task.memory_limit, &task.control)?;
            let digest = hash_file_metadata(&inputs);
            work(BuildRows::read(inputs, &options.read, task.memory_limit, &task.control)?, digest)
        }
    }
}
