//! The rows that a caller gives: arrays, which are borrowed where they can be, or files.

use std::path::PathBuf;

use numpy::{
    Element, PyArray2, PyArrayDyn, PyArrayMethods, PyReadonlyArray2, PyReadonlyArrayDyn,
    PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};
use visword_core::descriptors::{Extractor, Image, Values};
use visword_core::{Descriptors, DescriptorsView};
use visword_formats::{read_doubles, read_keypoints};
use visword_local::{Failure, InputFile, InputFiles, SkippedFiles};

use crate::input_options::InputOptions;
use crate::outputs::matrix;
use crate::running::{Task, run};

/// What `_sources.py` makes of an argument.
pub enum Given<'py> {
    Arrays {
        values: Array<'py>,
        images: Option<Vec<Image>>,
        keypoints: Option<PyReadonlyArray2<'py, f32>>,
    },
    Files(Files),
}

pub enum Array<'py> {
    Bytes(PyReadonlyArrayDyn<'py, u8>),
    Floats(PyReadonlyArrayDyn<'py, f32>),
    Doubles(PyReadonlyArrayDyn<'py, f64>),
}

pub enum Files {
    Paths(Vec<PathBuf>),
    Named(Vec<(String, PathOrContent)>),
    Content(Vec<u8>),
}

#[derive(FromPyObject)]
pub enum PathOrContent {
    Content(PyBackedBytes),
    Path(PathBuf),
}

/// The same, for use without the GIL.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Arrays {
        values: Slice<'a>,
        dim: usize,
        images: Option<&'a [Image]>,
        /// Their width, and their values.
        keypoints: Option<(usize, &'a [f32])>,
    },
    Files(&'a Files),
}

#[derive(Clone, Copy)]
pub enum Slice<'a> {
    Bytes(&'a [u8]),
    Floats(&'a [f32]),
    Doubles(&'a [f64]),
}

impl<'py> FromPyObject<'_, 'py> for Array<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Self::borrow(&array)
            .ok_or_else(|| PyValueError::new_err("the rows are not a C-ordered matrix"))
    }
}

impl<'py> Array<'py> {
    /// Takes a plain, aligned and C-ordered matrix of one of the three types. One axis is one row.
    pub fn borrow(array: &Bound<'py, PyAny>) -> Option<Self> {
        fn typed<'py, T: Element>(array: &Bound<'py, PyAny>) -> Option<PyReadonlyArrayDyn<'py, T>> {
            array.cast::<PyArrayDyn<T>>().ok()?.try_readonly().ok()
        }
        let plain = array.cast_exact::<PyUntypedArray>().ok()?;
        let is_matrix = matches!(plain.shape(), [(1..)] | [_, (1..)] | [0, 0]);
        (is_matrix && plain.is_c_contiguous() && plain.is_aligned()).then_some(())?;
        (typed(array).map(Self::Floats))
            .or_else(|| typed(array).map(Self::Bytes))
            .or_else(|| typed(array).map(Self::Doubles))
    }

    /// Its values, and its width.
    pub fn slice(&self) -> PyResult<(Slice<'_>, usize)> {
        let (values, shape) = match self {
            Self::Bytes(array) => (Slice::Bytes(array.as_slice()?), array.shape()),
            Self::Floats(array) => (Slice::Floats(array.as_slice()?), array.shape()),
            Self::Doubles(array) => (Slice::Doubles(array.as_slice()?), array.shape()),
        };
        Ok((values, shape[shape.len() - 1]))
    }
}

impl<'py> FromPyObject<'_, 'py> for Files {
    type Error = PyErr;

    fn extract(files: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match (files.cast::<PyBytes>(), files.cast::<PyDict>()) {
            (Ok(content), _) => Self::Content(content.as_bytes().to_vec()),
            (_, Ok(named)) => Self::Named(named.items().extract()?),
            _ => Self::Paths(files.cast::<PyList>()?.extract()?),
        })
    }
}

impl<'py> FromPyObject<'_, 'py> for Given<'py> {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if !given.is_instance_of::<PyTuple>() {
            return given.extract().map(Self::Files);
        }
        let (values, images, keypoints): (_, Option<Vec<(String, usize)>>, _) = given.extract()?;
        let images =
            images.map(|all| all.into_iter().map(|(name, rows)| Image { name, rows }).collect());
        Ok(Self::Arrays { values, images, keypoints })
    }
}

impl Given<'_> {
    pub fn source(&self) -> PyResult<Source<'_>> {
        match self {
            Self::Files(files) => Ok(Source::Files(files)),
            Self::Arrays { values, images, keypoints } => {
                let (values, dim) = values.slice()?;
                let keypoints = match keypoints {
                    Some(array) => Some((array.shape()[1], array.as_slice()?)),
                    None => None,
                };
                Ok(Source::Arrays { values, dim, images: images.as_deref(), keypoints })
            }
        }
    }
}

impl Files {
    pub fn find(&self, options: &InputOptions, memory_limit: u64) -> Result<InputFiles, Failure> {
        match self {
            Self::Paths(paths) => {
                Ok(InputFiles::find(paths, memory_limit)?.with_strict(options.is_strict))
            }
            Self::Named(images) => Self::open_named(images, memory_limit),
            Self::Content(content) => {
                Ok(InputFiles::lone(InputFile::holding("0", content.clone())))
            }
        }
    }

    fn open_named(
        images: &[(String, PathOrContent)],
        memory_limit: u64,
    ) -> Result<InputFiles, Failure> {
        let mut inputs = InputFiles::named(&[], memory_limit)?;
        for (name, file) in images {
            match file {
                PathOrContent::Content(content) => {
                    inputs.files.push(InputFile::holding(name, content.to_vec()));
                }
                PathOrContent::Path(path) => {
                    let image = (name.clone(), path.clone());
                    inputs.files.extend(InputFiles::named(&[image], memory_limit)?.files);
                }
            }
        }
        Ok(inputs)
    }

    /// The file of a vocabulary or a collection.
    pub fn open(self, memory_limit: u64) -> Result<InputFile, Failure> {
        match self {
            Self::Content(content) => Ok(InputFile::holding("the given bytes", content)),
            Self::Paths(paths) if paths.len() == 1 => InputFile::open(&paths[0], memory_limit),
            _ => Err(Failure::usage("give one path, or a file's bytes")),
        }
    }
}

pub enum Rows<'a> {
    Borrowed(DescriptorsView<'a>),
    Read(Box<Read>),
}

pub struct Read {
    pub rows: Descriptors,
    /// How they were extracted, if they come from photos.
    pub photos: Option<Extractor>,
    pub skipped: SkippedFiles,
}

impl Rows<'_> {
    pub fn view(&self) -> DescriptorsView<'_> {
        match self {
            Self::Borrowed(rows) => *rows,
            Self::Read(read) => read.rows.view(),
        }
    }
}

impl<'a> Source<'a> {
    /// The number of rows, if it is known without reading a file.
    pub fn row_count(self) -> Option<usize> {
        let Self::Arrays { values, dim, .. } = self else { return None };
        let count = match values {
            Slice::Bytes(values) => values.len(),
            Slice::Floats(values) => values.len(),
            Slice::Doubles(values) => values.len(),
        };
        Some(count / dim.max(1))
    }

    /// The checked rows. Only files and float64 are copied.
    pub fn rows(self, options: &InputOptions, task: &Task) -> Result<Rows<'a>, Failure> {
        let (view, images) = match self {
            Self::Arrays { values: Slice::Bytes(values), dim, images, .. } => {
                (DescriptorsView::from_bytes(dim, values)?, images)
            }
            Self::Arrays { values: Slice::Floats(values), dim, images, .. } => {
                (DescriptorsView::from_floats(dim, values)?, images)
            }
            _ => return Ok(Rows::Read(self.read(options, task)?.into())),
        };
        Ok(Rows::Borrowed(images.map_or(Ok(view), |images| view.with_images(images))?))
    }

    /// A checked copy of the rows, with their keypoints. Even a lone file is an image.
    pub fn read(self, options: &InputOptions, task: &Task) -> Result<Read, Failure> {
        let (values, dim, images, keypoints) = match self {
            Self::Arrays { values, dim, images, keypoints } => (values, dim, images, keypoints),
            Self::Files(files) => {
                let mut inputs = files.find(options, task.memory_limit)?.into_images();
                if options.stores_names {
                    inputs = inputs.with_utf8_names_required(true);
                }
                let (rows, summary, skipped) =
                    inputs.read_with_skipped(&options.read, task.memory_limit, &task.control)?;
                task.add_notes(&summary.notes);
                return Ok(Read { rows, photos: summary.extractor, skipped });
            }
        };
        let mut rows = match values {
            Slice::Bytes(values) => Descriptors::from_bytes(dim, values.to_vec())?,
            Slice::Floats(values) => Descriptors::from_floats(dim, values.to_vec())?,
            Slice::Doubles(values) => read_doubles(dim, values)?,
        };
        if let Some(images) = images {
            rows = rows.with_images(images.to_vec())?;
        }
        if let Some((width, values)) = keypoints {
            rows = rows.with_keypoints(read_keypoints(width, values)?)?;
        }
        Ok(Read { rows, photos: None, skipped: SkippedFiles::default() })
    }

    /// Parts the progress of a `task` between reading these rows and the work that follows.
    pub fn share(self, task: &Task) -> (Task, Task) {
        let reading = if matches!(self, Self::Files(_)) { 0.5 } else { 0.0 };
        (task.part(0.0..reading), task.part(reading..1.0))
    }
}

type Keypoints<'py> = Option<Bound<'py, PyArray2<f32>>>;

/// The rows of some files, and any keypoints.
#[pyfunction]
pub fn features<'py>(
    py: Python<'py>,
    files: Files,
    read: InputOptions,
) -> PyResult<(Bound<'py, PyAny>, Keypoints<'py>)> {
    let (rows, keypoints) = run(py, None, |task| {
        let rows = Source::Files(&files).read(&read, task)?.rows;
        let keypoints =
            rows.keypoints()?.map(|all| all.iter().flat_map(|&it| <[f32; 4]>::from(it)).collect());
        Ok((rows, keypoints))
    })?;
    let shape = [rows.rows(), rows.dim()];
    let values = match rows.into_parts().0 {
        Values::Bytes(bytes) => matrix(py, bytes, shape)?.into_any(),
        Values::Floats(floats) => matrix(py, floats, shape)?.into_any(),
    };
    Ok((values, keypoints.map(|all| matrix(py, all, [shape[0], 4])).transpose()?))
}
