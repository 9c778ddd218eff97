//! A checked matrix that borrows its values.

use std::ops::Range;

use super::feature_type::FeatureType;
use super::row::{Points, Row};
use super::shape::{DescriptorError, Image, MAX_COLUMNS, MAX_IMAGES, MAX_ROWS, Shape};
use super::values::all;

/// A borrowed matrix of finite values, one descriptor a row. Every call that takes rows takes one
/// of these, or a reference to [`Descriptors`](super::Descriptors).
///
/// ```
/// use visword_core::DescriptorsView;
///
/// let values = [0.5, 1.0, 3.0, 4.0, 5.0, 6.0];
/// let rows = DescriptorsView::from_floats(2, &values)?;
/// assert_eq!((rows.rows(), rows.dim()), (3, 2));
/// assert_eq!(rows.to_floats(), values);
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct DescriptorsView<'a> {
    pub(super) dim: usize,
    /// All rows, one after another.
    pub(super) values: Row<'a>,
    pub(super) images: Option<&'a [Image]>,
    pub(super) feature_type: Option<FeatureType>,
    /// See [`Rounding::displacement`](super::Rounding::displacement).
    pub(crate) displacement: f64,
}

impl<'a> DescriptorsView<'a> {
    /// Checks row-major bytes, `dim` to a row.
    pub fn from_bytes(dim: usize, values: &'a [u8]) -> Result<Self, DescriptorError> {
        Self::unchecked(dim, Row::Bytes(values)).checked()
    }

    /// Checks row-major floats, `dim` to a row.
    pub fn from_floats(dim: usize, values: &'a [f32]) -> Result<Self, DescriptorError> {
        Self::unchecked(dim, Row::Floats(values)).checked()
    }

    /// Only the exact clustering takes such a view.
    pub(crate) fn from_doubles(dim: usize, values: &'a [f64]) -> Result<Self, DescriptorError> {
        Self::unchecked(dim, Row::Doubles(values)).checked()
    }

    pub(crate) fn unchecked(dim: usize, values: Row<'a>) -> Self {
        Self { dim, values, images: None, feature_type: None, displacement: 0.0 }
    }

    /// Only an empty matrix may leave its width unknown, as 0.
    pub(super) fn checked(self) -> Result<Self, DescriptorError> {
        let (dim, count) = (self.dim, self.values.len());
        if dim > MAX_COLUMNS || (dim == 0 && count > 0) {
            return Err(DescriptorError::Columns(dim));
        }
        if !count.is_multiple_of(dim) {
            return Err(DescriptorError::PartialRow { values: count, dim });
        }
        if self.rows() > MAX_ROWS {
            return Err(DescriptorError::TooManyRows(self.rows()));
        }
        let is_finite = match self.values {
            Row::Bytes(_) => true,
            Row::Floats(floats) => all(floats, f32::is_finite),
            Row::Doubles(doubles) => doubles.iter().all(|value| value.is_finite()),
        };
        if !is_finite && let Some((row, column, value)) = self.find(|value| !value.is_finite()) {
            return Err(match value.is_nan() {
                true => DescriptorError::NotANumber { row, column },
                false => DescriptorError::Infinite { row, column },
            });
        }
        Ok(self)
    }

    /// Divides the rows among `images`, in order.
    pub fn with_images(self, images: &'a [Image]) -> Result<Self, DescriptorError> {
        if images.len() > MAX_IMAGES {
            return Err(DescriptorError::TooManyImages(images.len()));
        }
        let listed = images.iter().fold(0_usize, |sum, image| sum.saturating_add(image.rows));
        if listed != self.rows() {
            return Err(DescriptorError::ImageRows { listed, rows: self.rows() });
        }
        Ok(Self { images: Some(images), ..self })
    }

    /// The number of rows.
    #[inline]
    pub fn rows(self) -> usize {
        self.values.len() / self.dim.max(1)
    }

    /// The number of columns.
    #[inline]
    pub fn dim(self) -> usize {
        self.dim
    }

    /// The rows, the columns and the type of the values.
    pub fn shape(self) -> Shape {
        Shape { rows: self.rows(), dim: self.dim, bytes: matches!(self.values, Row::Bytes(_)) }
    }

    /// The image boundaries, if there are any.
    pub fn images(self) -> Option<&'a [Image]> {
        self.images
    }

    /// The kind of descriptor that the rows hold, if it is known.
    pub fn feature_type(self) -> Option<FeatureType> {
        self.feature_type
    }

    /// The rows of each image; a matrix without boundaries is one image.
    pub fn image_ranges(self) -> Vec<Range<usize>> {
        let Some(images) = self.images else {
            return std::iter::once(0..self.rows()).collect();
        };
        let mut end = 0;
        let advance = |image: &Image| {
            end += image.rows;
            end - image.rows..end
        };
        images.iter().map(advance).collect()
    }

    /// Every value as `f32`, row after row.
    pub fn to_floats(self) -> Vec<f32> {
        let mut floats = vec![0.0; self.values.len()];
        self.values.copy_to(&mut floats);
        floats
    }

    #[inline]
    pub(crate) fn row(self, row: usize) -> Row<'a> {
        self.values.slice(row * self.dim..(row + 1) * self.dim)
    }

    /// All rows, one after another.
    pub(crate) fn values(self) -> Row<'a> {
        self.values
    }

    /// Writes one row to `out`, which holds `dim` values. It panics if there is no such row.
    #[inline]
    pub fn copy_row(self, row: usize, out: &mut [f32]) {
        self.row(row).copy_to(out);
    }

    /// Some consecutive rows, without image boundaries. It panics if there are no such rows.
    pub fn slice(self, rows: Range<usize>) -> Self {
        let values = self.values.slice(rows.start * self.dim..rows.end * self.dim);
        Self { feature_type: self.feature_type, ..Self::unchecked(self.dim, values) }
    }

    /// The row, column and value of the first value that passes `test`.
    pub(crate) fn find(self, test: impl Fn(f64) -> bool) -> Option<(usize, usize, f64)> {
        self.values.position(test).map(|at| (at / self.dim, at % self.dim, self.values.get(at)))
    }

    /// The first row that is all zeros.
    pub(crate) fn find_zero_row(self) -> Option<usize> {
        (0..self.rows()).find(|&row| self.row(row).position(|value| value != 0.0).is_none())
    }
}

impl Points for DescriptorsView<'_> {
    fn dim(&self) -> usize {
        self.dim
    }

    #[inline]
    fn point(&self, id: u32) -> Row<'_> {
        self.row(id as usize)
    }
}
