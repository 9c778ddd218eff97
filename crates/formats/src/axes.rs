//! What the axes of a stored array mean.

use crate::error::{Result, refuse};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Axes {
    /// The length of a first axis that counts images.
    pub images: Option<u64>,
    /// The rows of each image.
    pub rows: u64,
    pub dim: u64,
    /// Whether the last two axes are columns by rows, as hloc stores them.
    pub columns_first: bool,
    /// Whether the first axis varies fastest, as in Fortran.
    pub column_major: bool,
}

impl Axes {
    /// One axis is one row. Of three, the first counts images.
    pub fn new(part: &str, shape: &[u64], columns_first: bool) -> Result<Self> {
        let columns_first = columns_first && shape.len() > 1;
        let (images, rows, dim) = match *shape {
            [dim] => (None, dim.min(1), dim),
            [rows, dim] => (None, rows, dim),
            [images, rows, dim] => (Some(images), rows, dim),
            _ => refuse!("{part} has shape {shape:?}; reshape it to rows by columns"),
        };
        let (rows, dim) = if columns_first { (dim, rows) } else { (rows, dim) };
        Ok(Self { images, rows, dim, columns_first, column_major: false })
    }

    pub fn total_rows(self) -> u64 {
        self.rows.saturating_mul(self.images.unwrap_or(1))
    }

    /// How many stored values in a row belong to the same column.
    pub fn run(self) -> u64 {
        let images = if self.column_major { self.images.unwrap_or(1) } else { 1 };
        images * if self.column_major != self.columns_first { self.rows } else { 1 }
    }
}
