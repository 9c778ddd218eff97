//! The size of a matrix, its limits, and its division into images.

use serde::{Deserialize, Serialize};

use super::feature_type::FeatureType;

/// The widest row accepted.
pub const MAX_COLUMNS: usize = 65_536;
/// The most rows accepted; labels and word ids are `int32`.
pub const MAX_ROWS: usize = i32::MAX as usize;
/// The most images accepted.
pub const MAX_IMAGES: usize = 10_000_000;
/// The longest name of an image, in bytes.
pub const MAX_NAME_BYTES: usize = 1024;

/// Why values do not form a matrix of descriptors. Rows and columns count from 0.
///
/// ```
/// use visword_core::descriptors::{DescriptorError, DescriptorsView};
///
/// let error = DescriptorsView::from_floats(2, &[1.0, f32::NAN]).unwrap_err();
/// assert_eq!(error, DescriptorError::NotANumber { row: 0, column: 1 });
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message says what it is")]
pub enum DescriptorError {
    #[error("NaN at row {row}, column {column}; remove that row or give it a value")]
    NotANumber { row: usize, column: usize },
    #[error("infinite value at row {row}, column {column}; remove that row or give it a value")]
    Infinite { row: usize, column: usize },
    #[error("rows have {0} columns; from 1 to {MAX_COLUMNS} are accepted")]
    Columns(usize),
    #[error("rows have {found} columns, {expected} expected; rows must be equally wide")]
    Widths { found: usize, expected: usize },
    #[error(
        "the descriptors have feature type {received}, but {expected} is expected; descriptors of \
         different types cannot be compared, so extract all of them with one program"
    )]
    FeatureTypes { expected: FeatureType, received: FeatureType },
    #[error("{values} values do not fill rows of {dim} columns")]
    PartialRow { values: usize, dim: usize },
    #[error("{0} rows; at most {MAX_ROWS} are accepted")]
    TooManyRows(usize),
    #[error("{0} images; at most {MAX_IMAGES} are accepted")]
    TooManyImages(usize),
    #[error("the images hold {listed} rows, but the matrix has {rows}")]
    ImageRows { listed: usize, rows: usize },
    #[error(
        "bad keypoints: {0}; give each row x and y in pixels, and optionally scale and angle in radians"
    )]
    Keypoints(String),
}

/// A named run of consecutive rows.
///
/// ```
/// use visword_core::descriptors::{DescriptorsView, Image};
///
/// let images = [Image { name: "a.jpg".into(), rows: 2 }, Image { name: "b.jpg".into(), rows: 1 }];
/// let rows = DescriptorsView::from_bytes(1, &[4, 5, 6])?.with_images(&images)?;
/// assert_eq!(rows.image_ranges(), [0..2, 2..3]);
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// Any text, such as a file's name.
    pub name: String,
    /// How many rows it has, which may be none.
    pub rows: usize,
}

/// The size of a matrix: enough to plan a build without loading it.
///
/// ```
/// let sift = visword_core::descriptors::Shape { rows: 1000, dim: 128, bytes: true };
/// assert_eq!(sift.size_in_bytes(), 128_000);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub dim: usize,
    /// Whether the values are held as bytes, and not as `f32`.
    pub bytes: bool,
}

impl Shape {
    /// The memory that the values take.
    pub fn size_in_bytes(self) -> u64 {
        let value_bytes = if self.bytes { 1 } else { 4 };
        (self.rows as u64).saturating_mul(self.dim as u64).saturating_mul(value_bytes)
    }
}
