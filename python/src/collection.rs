//! A collection, which threads can search while one changes it.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use pyo3::prelude::*;
use visword_core::vocabulary::BuildOptions;
use visword_formats::ReadOptions;
use visword_local::{Failure, Words, find_stored_name};
use visword_retrieval::parts::Pairing;
use visword_retrieval::{
    self as retrieval, Features, OnCollision, PairsOptions, Search, SearchOptions,
};

use crate::error::raise;
use crate::input_options::InputOptions;
use crate::json::{Json, to_json};
use crate::outputs::save;
use crate::running::{Progress, Task, run};
use crate::source::{Files, Given, Read, Source};
use crate::vocabulary::Vocabulary;

/// The lock is taken only without the GIL, since a change may hold it for minutes.
#[pyclass(frozen, module = "visword._native")]
pub struct Collection {
    inner: RwLock<retrieval::Collection>,
    /// The words that it was given.
    given: Option<Words>,
}

impl Collection {
    fn read(&self) -> RwLockReadGuard<'_, retrieval::Collection> {
        self.inner.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, task: &Task, change: impl FnOnce(&mut retrieval::Collection) -> T) -> T {
        let mut collection = self.inner.write().unwrap_or_else(PoisonError::into_inner);
        collection.set_control(task.control.clone());
        change(&mut collection)
    }

    /// Reads photos as its own were read. Returns the images, with the task of what follows.
    fn images(
        &self,
        source: Source<'_>,
        options: &InputOptions,
        task: &Task,
    ) -> Result<(Read, Task), Failure> {
        let ((reading, rest), extractor) = (source.share(task), self.read().extractor());
        let read = source.read(&options.or_extractor(extractor), &reading)?;
        self.given.iter().try_for_each(|words| words.check_scale(read.rows.view()))?;
        Ok((read, rest))
    }

    /// The answers to some `queries`.
    fn answers(
        collection: &retrieval::Collection,
        queries: &[Features<'_>],
        options: SearchOptions,
        leaves_out_own: bool,
        task: &Task,
    ) -> Result<Vec<retrieval::QueryMatches>, Failure> {
        let (control, mut answers) = (&task.control.muted(), Vec::new());
        Search { control, leaves_out_own, ..collection.searches(options)? }.each(
            queries,
            |answer| {
                answers.push(answer);
                Ok::<_, Failure>(task.control.report(answers.len() as f64 / queries.len() as f64)?)
            },
        )?;
        Ok(answers)
    }
}

/// The fields of Python's `AddResult`.
#[derive(IntoPyObject)]
pub struct AddResult {
    added: usize,
    replaced: usize,
    skipped: usize,
    unreadable: usize,
    other_files: usize,
}

fn explain_add_error(error: retrieval::Error) -> Failure {
    match error {
        retrieval::Error::NameCollisions(_) => {
            Failure::input(format_args!("{error}; give other names, or replace=True"))
        }
        other => other.into(),
    }
}

/// The images of `read`: the only one under this `name`, or all under their own.
fn features<'a>(name: Option<&'a str>, read: &'a Read) -> Result<Vec<Features<'a>>, Failure> {
    Ok(match name {
        Some(name) => vec![Features::one(name, &read.rows)?],
        None => Features::all("0", &read.rows)?,
    })
}

#[pymethods]
impl Collection {
    #[new]
    fn new(
        vocabulary: Option<&Vocabulary>,
        options: Json<BuildOptions>,
        read: Json<ReadOptions>,
    ) -> PyResult<Self> {
        let given = vocabulary.map(|vocabulary| vocabulary.0.clone());
        let mut collection = match &given {
            Some(words) => retrieval::Collection::with_vocabulary(Arc::clone(&words.vocabulary)),
            None => retrieval::Collection::new(options.clone()).map_err(raise)?,
        };
        read.validate().map_err(raise)?;
        let extractor = read.or_extractor(collection.extractor()).extractor();
        if *read != ReadOptions::default() && collection.extractor().is_none() {
            collection.set_extractor(extractor);
        }
        let other_photos = collection.extractor().is_some_and(|own| own != extractor);
        if other_photos || (given.is_some() && *options != BuildOptions::default()) {
            return Err(raise(Failure::usage(
                "the vocabulary brings its own options; leave them out",
            )));
        }
        Ok(Self { inner: collection.into(), given })
    }

    #[staticmethod]
    fn load(py: Python<'_>, file: Files) -> PyResult<Self> {
        run(py, None, |task| {
            let inner =
                file.open(task.memory_limit)?.read_collection(retrieval::Collection::read)?;
            Ok(Self { inner: inner.into(), given: None })
        })
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        run(py, None, |_| save(&path, |out| Ok(self.read().write(out)?)))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let mut bytes = Vec::new();
        run(py, None, |_| self.read().write(&mut bytes).map_err(Failure::system))?;
        Ok(bytes)
    }

    fn count(&self, py: Python<'_>) -> usize {
        py.detach(|| self.read().names().len())
    }

    fn has(&self, py: Python<'_>, name: &str) -> bool {
        py.detach(|| self.read().get(name).is_some())
    }

    fn has_photos(&self, py: Python<'_>) -> bool {
        py.detach(|| self.read().extractor().is_some())
    }

    fn names(&self, py: Python<'_>) -> Vec<String> {
        py.detach(|| self.read().names().map(String::from).collect())
    }

    fn vocabulary(&self, py: Python<'_>) -> Option<Vocabulary> {
        py.detach(|| self.read().vocabulary().map(|words| Vocabulary(Arc::clone(words).into())))
    }

    fn add(
        &self,
        py: Python<'_>,
        name: Option<&str>,
        images: Given<'_>,
        replace: bool,
        read: InputOptions,
        progress: Progress,
    ) -> PyResult<AddResult> {
        let source = images.source()?;
        let read = InputOptions { stores_names: name.is_none(), ..read };
        run(py, progress, |task| {
            let (read, task) = self.images(source, &read, task)?;
            let images = features(name, &read)?;
            let on_collision = OnCollision::from_replace(replace);
            let counts = self
                .change(&task, |collection| {
                    collection.add_images(&images, read.photos, on_collision)
                })
                .map_err(explain_add_error)?;
            Ok(AddResult {
                added: counts.added,
                replaced: counts.replaced,
                skipped: counts.skipped,
                unreadable: read.skipped.unreadable.len(),
                other_files: read.skipped.other_file_count,
            })
        })
    }

    fn remove(&self, py: Python<'_>, name: &str) -> PyResult<()> {
        run(py, None, |task| {
            self.change(task, |collection| {
                let stored_name = find_stored_name(collection, name)?;
                collection.remove(&stored_name);
                Ok(())
            })
        })
    }

    fn retrain(
        &self,
        py: Python<'_>,
        options: Json<BuildOptions>,
        progress: Progress,
    ) -> PyResult<()> {
        run(py, progress, |task| Ok(self.change(task, |collection| collection.retrain(&options))?))
    }

    fn search(
        &self,
        py: Python<'_>,
        name: Option<&str>,
        images: Given<'_>,
        options: Json<SearchOptions>,
        read: InputOptions,
        progress: Progress,
    ) -> PyResult<String> {
        let source = images.source()?;
        to_json(&run(py, progress, |task| {
            let ((read, task), collection) = (self.images(source, &read, task)?, self.read());
            Self::answers(&collection, &features(name, &read)?, *options, false, &task)
        })?)
    }

    fn search_stored(
        &self,
        py: Python<'_>,
        name: &str,
        options: Json<SearchOptions>,
    ) -> PyResult<String> {
        to_json(&run(py, None, |task| {
            let collection = self.read();
            let rows =
                collection.get(name).ok_or_else(|| retrieval::Error::NoSuchImage(name.into()))?;
            Self::answers(&collection, &[Features::one(name, rows)?], *options, true, task)
        })?)
    }

    fn pairs(
        &self,
        py: Python<'_>,
        options: Json<PairsOptions>,
        progress: Progress,
    ) -> PyResult<Vec<(String, String)>> {
        run(py, progress, |task| {
            // A snapshot lets changes go on meanwhile.
            let mut snapshot = self.read().clone();
            snapshot.set_control(task.control.muted());
            let (mut pairing, mut pairs, mut done) = (Pairing::default(), Vec::new(), 0.0);
            snapshot.match_all(*options, |answer| {
                pairs.extend(pairing.add(&answer).into_iter().map(|[a, b]| (a.into(), b.into())));
                done += 1.0;
                Ok::<_, Failure>(task.control.report(done / snapshot.names().len() as f64)?)
            })?;
            Ok(pairs)
        })
    }
}
