//! A vocabulary: its lookups, its encodings and its files.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use visword_core::Limits;
use visword_core::descriptors::Values;
use visword_core::vocabulary::{
    EncodeOptions, Encoder, Encoding, ImportOptions, LookupOptions, Metric, file,
};
use visword_formats::export::{WordsFormat, WordsOptions, fingerprint, write_words};
use visword_local::{Failure, Words};

use crate::error::raise;
use crate::input_options::InputOptions;
use crate::json::{Json, to_json};
use crate::outputs::{matrix, save, zeros};
use crate::running::{Progress, Task, run};
use crate::source::{Array, Files, Given, Rows, Source};

type Nearest<'py> = (Bound<'py, PyArray2<i32>>, Bound<'py, PyArray2<f32>>);

/// The weights, the columns and the starts of the rows of a CSR matrix, and its shape.
type Sparse<'py> =
    (Bound<'py, PyArray1<f32>>, Bound<'py, PyArray1<i32>>, Bound<'py, PyArray1<i64>>, [usize; 2]);

#[pyclass(frozen, module = "visword._native")]
pub struct Vocabulary(pub Words);

impl Vocabulary {
    pub fn inner(&self) -> &visword_core::Vocabulary {
        &self.0.vocabulary
    }

    /// Reads rows that are to be looked up. Returns them, with the task of the lookups.
    fn queries<'a>(
        &self,
        source: Source<'a>,
        read: &InputOptions,
        task: &Task,
    ) -> Result<(Rows<'a>, Task), Failure> {
        let (reading, rest) = source.share(task);
        let rows =
            source.rows(&read.or_extractor(self.inner().settings().extractor()), &reading)?;
        self.0.check_scale(rows.view()).map(|()| (rows, rest))
    }

    /// The rows, and `limits.k` words and distances for each.
    fn look_up(
        &self,
        source: Source<'_>,
        read: &InputOptions,
        limits: Limits,
        task: &Task,
    ) -> Result<(usize, Vec<i32>, Vec<f32>), Failure> {
        let (queries, task) = self.queries(source, read, task)?;
        let (rows, k) = (queries.view().rows(), limits.k);
        let half = task.memory_limit / 2;
        let (mut words, mut distances) = (zeros([rows, k], half)?, zeros([rows, k], half)?);
        let mut places = words.chunks_mut(k).zip(distances.chunks_mut(k));
        let (batch, share) = (self.inner().rows_per_batch(k), |row| row as f64 / rows as f64);
        for start in (0..rows).step_by(batch) {
            let range = start..rows.min(start + batch);
            let control = task.control.part(share(range.start)..share(range.end));
            let matches =
                self.inner().nearest_batch_with(queries.view(), range, limits, &control)?;
            for (found, (words, distances)) in matches.iter().zip(&mut places) {
                for (rank, place) in words.iter_mut().zip(distances).enumerate() {
                    (*place.0, *place.1) = found
                        .get(rank)
                        .map_or((-1, f32::INFINITY), |it| (it.word as i32, it.distance as f32));
                }
            }
        }
        Ok((rows, words, distances))
    }
}

#[pymethods]
impl Vocabulary {
    #[new]
    fn new(py: Python<'_>, words: Given<'_>, options: Json<ImportOptions>) -> PyResult<Self> {
        let source = words.source()?;
        run(py, None, |task| Words::import(source.read(&Default::default(), task)?.rows, &options))
            .map(Self)
    }

    #[staticmethod]
    fn load(
        py: Python<'_>,
        file: Files,
        options: Json<ImportOptions>,
        read: InputOptions,
    ) -> PyResult<Self> {
        run(py, None, |task| {
            let file = file.open(task.memory_limit)?;
            let words =
                Words::load(&file, &options, || Ok(file.try_read(&read.read, task.memory_limit)?))?;
            Ok(Self(words.indexed_for(usize::MAX)))
        })
    }

    fn save(&self, py: Python<'_>, path: PathBuf, options: Json<WordsOptions>) -> PyResult<()> {
        let format = options.format.or_else(|| WordsFormat::from_path(&path));
        let options = WordsOptions { format: format.or(Some(WordsFormat::Visword)), ..*options };
        run(py, None, |_| save(&path, |out| write_words(self.inner(), &options, out)))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let mut bytes = Vec::new();
        py.detach(|| file::write_vocabulary(self.inner(), &mut bytes))?;
        Ok(bytes)
    }

    fn shape(&self) -> (usize, usize) {
        (self.inner().len(), self.inner().dim())
    }

    fn words<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (words, shape) = (self.inner().words(), self.shape().into());
        Ok(match (words.values(), self.inner().settings().metric) {
            (Values::Bytes(bits), Metric::Hamming) => matrix(py, bits.clone(), shape)?.into_any(),
            _ => matrix(py, words.to_floats(), shape)?.into_any(),
        })
    }

    fn idf<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<f32>>> {
        self.inner().idf().map(|idf| PyArray1::from_slice(py, idf))
    }

    fn options(&self) -> PyResult<String> {
        to_json(self.inner().settings())
    }

    fn fingerprint(&self, py: Python<'_>) -> String {
        py.detach(|| fingerprint(self.inner()))
    }

    /// The limits come as numbers, since reading JSON would take as long as a lookup.
    fn nearest<'py>(
        &self,
        py: Python<'py>,
        queries: Given<'py>,
        limits: (usize, Option<f64>, Option<f64>),
        read: Option<InputOptions>,
        progress: Progress,
    ) -> PyResult<Nearest<'py>> {
        let (k, max_distance, within) = limits;
        let k = k.min(self.inner().len());
        let limits = LookupOptions { k: Some(k), max_distance, within }.limits(k).map_err(raise)?;
        let (source, read) = (queries.source()?, read.unwrap_or_default());
        let look_up = |task: &Task| self.look_up(source, &read, limits, task);
        let (rows, words, distances) = match source.row_count() {
            // Waking another thread would take longer than these do.
            Some(rows) if rows <= self.inner().rows_on_one_thread(k) => {
                let task = Task::new(u64::MAX);
                py.detach(|| look_up(&task)).map_err(raise)?
            }
            _ => run(py, progress, look_up)?,
        };
        Ok((matrix(py, words, [rows, k])?, matrix(py, distances, [rows, k])?))
    }

    /// The same, if the arguments can be taken as they are. Finding that out in Python would take as
    /// long as a lookup.
    fn nearest_as_given<'py>(
        &self,
        queries: &Bound<'py, PyAny>,
        k: &Bound<'py, PyAny>,
    ) -> PyResult<Option<Nearest<'py>>> {
        let (Some(values), Ok(k)) = (Array::borrow(queries), k.extract()) else { return Ok(None) };
        // A vector of another width may be an encoded photo.
        if values.slice()?.1 != self.inner().dim() {
            return Ok(None);
        }
        let given = Given::Arrays { values, images: None, keypoints: None };
        self.nearest(queries.py(), given, (k, None, None), None, None).map(Some)
    }

    fn encode_dense<'py>(
        &self,
        py: Python<'py>,
        images: Given<'py>,
        options: Json<EncodeOptions>,
        read: InputOptions,
        progress: Progress,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let source = images.source()?;
        let (vectors, shape) = run(py, progress, |task| {
            let (rows, task) = self.queries(source, &read, task)?;
            let encoder = self.inner().encoder(rows.view(), &options)?;
            let (width, shape) =
                (encoder.weights_per_word(), [image_count(&rows), encoder.length()]);
            let mut vectors = zeros(shape, task.memory_limit)?;
            each_encoding(encoder, shape[0], &task, |image, encoding| {
                encoding.scatter(width, &mut vectors[image * shape[1]..]);
            })?;
            Ok((vectors, shape))
        })?;
        matrix(py, vectors, shape)
    }

    fn encode_sparse<'py>(
        &self,
        py: Python<'py>,
        images: Given<'py>,
        options: Json<EncodeOptions>,
        read: InputOptions,
        progress: Progress,
    ) -> PyResult<Sparse<'py>> {
        let source = images.source()?;
        let (mut weights, mut words, mut starts) = (Vec::new(), Vec::new(), vec![0]);
        run(py, progress, |task| {
            let (rows, task) = self.queries(source, &read, task)?;
            let encoder = self.inner().encoder(rows.view(), &options)?;
            each_encoding(encoder, image_count(&rows), &task, |_, encoding| {
                words.extend(encoding.words.iter().map(|&word| word as i32));
                weights.extend(encoding.weights);
                starts.push(words.len() as i64);
            })
        })?;
        let shape = [starts.len() - 1, self.inner().len()];
        Ok((weights.into_pyarray(py), words.into_pyarray(py), starts.into_pyarray(py), shape))
    }

    fn evaluate(
        &self,
        py: Python<'_>,
        rows: Given<'_>,
        read: InputOptions,
        progress: Progress,
    ) -> PyResult<String> {
        let source = rows.source()?;
        to_json(&run(py, progress, |task| {
            let (rows, task) = self.queries(source, &read, task)?;
            Ok(self.inner().evaluate(rows.view(), &task.control)?)
        })?)
    }
}

fn image_count(rows: &Rows<'_>) -> usize {
    rows.view().images().map_or(1, <[_]>::len)
}

/// Hands `take` each image's number and vector.
fn each_encoding(
    mut encoder: Encoder<'_>,
    images: usize,
    task: &Task,
    mut take: impl FnMut(usize, Encoding),
) -> Result<(), Failure> {
    encoder.set_control(task.control.muted());
    let mut done = 0;
    Ok(encoder.for_each(|encoding| {
        take(done, encoding);
        done += 1;
        Ok(task.control.report(done as f64 / images as f64)?)
    })?)
}
