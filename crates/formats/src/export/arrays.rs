//! What a build gives besides its words, as NumPy arrays.

use std::io::{self, Write};

use visword_core::cluster::Dendrogram;
use visword_core::{Error, Vocabulary};

use crate::npy;

/// Writes each row's word as int32.
pub fn write_labels(labels: &[i32], mut out: impl Write) -> Result<(), Error> {
    begin_labels(labels.len(), &mut out)?;
    Ok(append_labels(labels, out)?)
}

/// Begins what [`write_labels`] writes for so many `rows`.
pub fn begin_labels(rows: usize, out: impl Write) -> io::Result<()> {
    npy::write::<i32>(&[rows], &[], out)
}

/// Writes the next of the labels that [`begin_labels`] has announced.
pub fn append_labels(labels: &[i32], mut out: impl Write) -> io::Result<()> {
    out.write_all(bytemuck::cast_slice(labels))
}

/// Writes the merges as float64, in the layout of SciPy's `linkage`.
pub fn write_tree(tree: &Dendrogram, out: impl Write) -> Result<(), Error> {
    Ok(npy::write(&[tree.merges().len(), 4], &tree.to_scipy(), out)?)
}

/// Writes each word's inverse document frequency as float32, or fails with [`Error::NoImages`].
pub fn write_idf(vocabulary: &Vocabulary, out: impl Write) -> Result<(), Error> {
    let idf = vocabulary.idf().ok_or(Error::NoImages)?;
    Ok(npy::write(&[idf.len()], idf, out)?)
}
