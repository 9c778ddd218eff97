//! Several files as one matrix.

use visword_core::descriptors::Descriptors;

use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::read::Upload;
use crate::summary::Summary;

/// Joins files in the order given. Each is one image, unless it names its own.
///
/// ```
/// use visword_formats::{Collection, Format, read_bytes};
///
/// let mut files = Collection::with_limit(1 << 20);
/// for (name, content) in [("a.csv", "1,2\n3,4\n"), ("b.csv", "5,6\n")] {
///     files.add_file(name, read_bytes(content.as_bytes(), &Default::default(), files.room())?)?;
/// }
/// assert_eq!(files.summary().format, Some(Format::Text));
/// assert_eq!(files.finish()?.image_ranges(), [0..2, 2..3]);
/// # Ok::<(), visword_formats::Error>(())
/// ```
#[derive(Debug)]
pub struct Collection {
    matrix: Matrix,
    summary: Summary,
    limit: u64,
}

impl Default for Collection {
    fn default() -> Self {
        Self::with_limit(u64::MAX)
    }
}

impl Collection {
    /// An empty collection without a limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty collection whose rows may take `limit` bytes in all.
    pub fn with_limit(limit: u64) -> Self {
        Self { matrix: Matrix::new(u64::MAX), summary: Summary::default(), limit }
    }

    /// Adds the file called `name`, with its format and notes. One without rows may have any width.
    pub fn add_file(&mut self, name: &str, file: Upload) -> Result<()> {
        self.append(name, &Summary::of(&file), file.descriptors)
    }

    /// As [`Self::add_file`], for bare rows.
    pub fn add(&mut self, name: &str, rows: Descriptors) -> Result<()> {
        self.append(name, &Summary::of_rows(&rows), rows)
    }

    /// The bytes that further rows may take.
    pub fn room(&self) -> u64 {
        self.limit.saturating_sub(self.summary.shape.size_in_bytes() + self.matrix.keypoint_bytes())
    }

    /// Describes the files so far.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The rows of all the files.
    pub fn finish(self) -> Result<Descriptors> {
        Ok(self.matrix.finish()?.0)
    }

    fn append(&mut self, name: &str, summary: &Summary, rows: Descriptors) -> Result<()> {
        // The width is checked first, since a size that is reckoned from a wrong one would mislead.
        self.matrix.declare(name, rows.rows() as u64, rows.dim() as u64)?;
        let mut joined = self.summary.clone();
        joined.add(summary);
        // One file of floats widens the bytes of all the others, so the whole is measured.
        if joined.shape.size_in_bytes() + self.matrix.keypoint_bytes() > self.limit {
            return Err(Error::TooLarge(format!(
                "the files decode to more than the limit of {} bytes; give fewer at once",
                self.limit
            )));
        }
        self.summary = joined;
        match self.matrix.append_rows(name, rows)? {
            Some(images) => images
                .into_iter()
                .try_for_each(|image| self.matrix.add_image(image.name, image.rows)),
            None => self.matrix.add_image(name.to_owned(), summary.shape.rows),
        }
    }
}
