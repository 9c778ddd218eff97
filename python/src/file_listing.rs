//! What the Python side needs to know about files before it converts or uploads them.

use std::path::PathBuf;

use pyo3::prelude::*;
use visword_formats::{Origin, ReadOptions, photo};
use visword_local::InputFile;

use crate::input_options::InputOptions;
use crate::running::run;
use crate::source::Files;

/// A vector that is longer than this and has a photo's signature is a damaged photo, and not a row.
const MAX_AMBIGUOUS_ROW_BYTES: usize = 4096;

#[derive(IntoPyObject)]
pub struct FileListing {
    /// The image name and the path of each file to upload.
    files: Vec<(String, PathBuf)>,
    /// False for a lone file that is not an image.
    are_images: bool,
    unreadable_count: usize,
    other_file_count: usize,
    notes: Vec<String>,
}

/// Lists the files that a local read would not skip. With `as_images`, even a lone file is an image.
#[pyfunction]
pub fn list_files(
    py: Python<'_>,
    files: Files,
    read: InputOptions,
    as_images: bool,
) -> PyResult<FileListing> {
    run(py, None, |task| {
        let inputs = files.find(&read, task.memory_limit)?;
        let are_images = as_images || inputs.are_images();
        let mut inputs = inputs.into_images();
        let skipped = inputs.retain_readable_files(&read.read, task.memory_limit, &task.control)?;
        let name_file =
            |file: &InputFile| (inputs.image_name(file).into_owned(), file.path.clone());
        Ok(FileListing {
            files: inputs.files.iter().map(name_file).collect(),
            are_images,
            unreadable_count: skipped.unreadable.len(),
            other_file_count: skipped.other_file_count,
            notes: skipped.format_notes(),
        })
    })
}

/// Whether a vector of bytes is an encoded photo. A row may start with a signature by chance, so a
/// short vector must have a valid header too.
#[pyfunction]
pub fn is_encoded_photo(content: &[u8]) -> bool {
    match photo::needs(Origin::Memory(content), &ReadOptions::default(), content.len() as u64) {
        Ok(needs) => needs.is_some(),
        Err(_) => content.len() > MAX_AMBIGUOUS_ROW_BYTES,
    }
}
