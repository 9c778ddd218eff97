//! A checked matrix that owns its values.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::feature_type::FeatureType;
use super::keypoint::Keypoint;
use super::photo::Thumbnail;
use super::rounding::Rounding;
use super::row::Row;
use super::shape::{DescriptorError, Image, Shape};
use super::values::Values;
use super::view::DescriptorsView;

/// A matrix of finite values, one descriptor a row. [`DescriptorsView`] is its borrowed form.
///
/// ```
/// let rows = visword_core::Descriptors::from_floats(2, vec![0.5, 1.0, 3.0, 4.0])?;
/// assert_eq!((rows.rows(), rows.dim()), (2, 2));
/// assert_eq!(rows.select([1, 1].into_iter()).to_floats(), [3.0, 4.0, 3.0, 4.0]);
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Descriptors {
    dim: usize,
    values: Values,
    images: Option<Vec<Image>>,
    /// One for each row, or what is wrong with those that came with the rows.
    keypoints: Option<Result<Vec<Keypoint>, String>>,
    /// For each image in turn. Those past its end have none.
    thumbnails: Vec<Option<Thumbnail>>,
    feature_type: Option<FeatureType>,
    rounding: Rounding,
    /// That of `rounding`, kept so that making a view costs nothing.
    displacement: f64,
}

/// Matrices are equal if their values and images are, whatever types they were read from.
impl PartialEq for Descriptors {
    fn eq(&self, other: &Self) -> bool {
        (self.dim, &self.values, &self.images) == (other.dim, &other.values, &other.images)
    }
}

impl Descriptors {
    /// Checks row-major `values`. Only an empty matrix may leave its width unknown, as 0.
    pub fn new(dim: usize, values: Values) -> Result<Self, DescriptorError> {
        let matrix = Self::unchecked(dim, values);
        matrix.view().checked()?;
        Ok(matrix)
    }

    /// Checks row-major bytes, `dim` to a row.
    pub fn from_bytes(dim: usize, values: Vec<u8>) -> Result<Self, DescriptorError> {
        Self::new(dim, Values::Bytes(values))
    }

    /// Checks row-major floats, `dim` to a row.
    pub fn from_floats(dim: usize, values: Vec<f32>) -> Result<Self, DescriptorError> {
        Self::new(dim, Values::Floats(values))
    }

    /// For rows computed from checked rows, and so known to be finite and within the limits.
    pub(crate) fn unchecked(dim: usize, values: Values) -> Self {
        let rounding = Rounding::default();
        Self {
            dim,
            values: values.narrowed(),
            images: None,
            keypoints: None,
            thumbnails: Vec::new(),
            feature_type: None,
            rounding,
            displacement: 0.0,
        }
    }

    /// For means of checked rows.
    pub(crate) fn from_means(dim: usize, means: Vec<f32>) -> Self {
        Self::unchecked(dim, Values::Floats(means))
    }

    /// Borrows the matrix.
    #[inline]
    pub fn view(&self) -> DescriptorsView<'_> {
        let values = match &self.values {
            Values::Bytes(bytes) => Row::Bytes(bytes),
            Values::Floats(floats) => Row::Floats(floats),
        };
        DescriptorsView {
            dim: self.dim,
            values,
            images: self.images(),
            feature_type: self.feature_type,
            displacement: self.displacement,
        }
    }

    /// Divides the rows among `images`, in order.
    pub fn with_images(self, images: Vec<Image>) -> Result<Self, DescriptorError> {
        self.view().with_images(&images)?;
        Ok(Self { images: Some(images), ..self })
    }

    /// Forgets the image boundaries, and the keypoints with them.
    pub fn without_images(self) -> Self {
        Self { images: None, ..self.without_keypoints() }
    }

    /// Declares the kind of descriptor that the rows hold. Vocabularies and collections record it,
    /// and reject rows that declare another kind.
    pub fn with_feature_type(self, feature_type: Option<FeatureType>) -> Self {
        Self { feature_type, ..self }
    }

    /// The kind of descriptor that the rows hold, if it is known.
    pub fn feature_type(&self) -> Option<FeatureType> {
        self.feature_type
    }

    /// Gives each row its keypoint.
    pub fn with_keypoints(self, keypoints: Vec<Keypoint>) -> Result<Self, DescriptorError> {
        Keypoint::check_all(&keypoints, self.rows())?;
        Ok(Self { keypoints: Some(Ok(keypoints)), ..self })
    }

    /// Records why the keypoints that came with the rows are unusable. That only matters to a
    /// caller of [`Self::keypoints`], so the rows can still be clustered and looked up.
    pub fn with_bad_keypoints(self, cause: String) -> Self {
        Self { keypoints: Some(Err(cause)), ..self }
    }

    /// Frees the keypoints, and the thumbnails that they lie on.
    pub fn without_keypoints(self) -> Self {
        Self { keypoints: None, thumbnails: Vec::new(), ..self }
    }

    /// Gives each image in turn its thumbnail, if it has one.
    pub fn with_thumbnails(self, thumbnails: Vec<Option<Thumbnail>>) -> Self {
        Self { thumbnails, ..self }
    }

    /// Those of the first images, or of all. The rest have none.
    pub fn thumbnails(&self) -> &[Option<Thumbnail>] {
        &self.thumbnails
    }

    /// Each row's keypoint, if there are any.
    pub fn keypoints(&self) -> Result<Option<&[Keypoint]>, DescriptorError> {
        match &self.keypoints {
            Some(Ok(keypoints)) => Ok(Some(keypoints)),
            Some(Err(cause)) => Err(DescriptorError::Keypoints(cause.clone())),
            None => Ok(None),
        }
    }

    /// Records what narrowing to `f32` did to the values, so that a build can refuse rows that
    /// it has spoilt. Whoever joins matrices carries this over with [`Rounding::joined`].
    pub fn with_rounding(self, rounding: Rounding) -> Self {
        Self { displacement: rounding.displacement(), rounding, ..self }
    }

    /// What narrowing to `f32` did to the values.
    pub fn rounding(&self) -> &Rounding {
        &self.rounding
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.view().rows()
    }

    /// The number of columns.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The rows, the columns and the type of the values.
    pub fn shape(&self) -> Shape {
        self.view().shape()
    }

    /// The values, row after row.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The image boundaries, if there are any.
    #[inline]
    pub fn images(&self) -> Option<&[Image]> {
        self.images.as_deref()
    }

    /// The rows of each image; a matrix without boundaries is one image.
    pub fn image_ranges(&self) -> Vec<Range<usize>> {
        self.view().image_ranges()
    }

    /// Gives up the values and the image boundaries.
    pub fn into_parts(self) -> (Values, Option<Vec<Image>>) {
        (self.values, self.images)
    }

    /// Writes one row to `out`, which holds `dim` values.
    ///
    /// # Panics
    ///
    /// As indexing a slice does, if there is no such row.
    #[inline]
    pub fn copy_row(&self, row: usize, out: &mut [f32]) {
        self.view().copy_row(row, out);
    }

    /// The given rows, in the given order, without image boundaries.
    ///
    /// # Panics
    ///
    /// As indexing a slice does, if there is no such row.
    pub fn select(&self, rows: impl ExactSizeIterator<Item = usize>) -> Self {
        self.view().select(rows)
    }

    /// Each row as float32, with no copy of them all.
    pub fn float_rows(&self) -> impl Iterator<Item = Cow<'_, [f32]>> {
        (0..self.rows()).map(|row| {
            let columns = row * self.dim()..(row + 1) * self.dim();
            match self.values() {
                Values::Floats(floats) => Cow::Borrowed(&floats[columns]),
                Values::Bytes(bytes) => bytes[columns].iter().copied().map(f32::from).collect(),
            }
        })
    }

    /// Every value as `f32`, row after row.
    pub fn to_floats(&self) -> Vec<f32> {
        self.view().to_floats()
    }
}

impl DescriptorsView<'_> {
    /// A copy of the given rows, in the given order. It panics if there is no such row.
    pub fn select(self, rows: impl ExactSizeIterator<Item = usize>) -> Descriptors {
        fn gather<T: Copy>(
            values: &[T],
            dim: usize,
            rows: impl ExactSizeIterator<Item = usize>,
        ) -> Vec<T> {
            let mut gathered = Vec::with_capacity(rows.len() * dim);
            for row in rows {
                gathered.extend_from_slice(&values[row * dim..][..dim]);
            }
            gathered
        }
        let values = match self.values {
            Row::Bytes(bytes) => Values::Bytes(gather(bytes, self.dim, rows)),
            Row::Floats(floats) => Values::Floats(gather(floats, self.dim, rows)),
            Row::Doubles(_) => unreachable!("a matrix holds bytes or floats"),
        };
        Descriptors::unchecked(self.dim, values).with_feature_type(self.feature_type)
    }
}

impl Descriptors {
    /// The rows of all `parts`, one after another. Those that have rows must have the same width,
    /// and compatible feature types.
    pub fn concat(parts: &[DescriptorsView<'_>]) -> Result<Self, DescriptorError> {
        let filled = || parts.iter().filter(|part| part.rows() > 0);
        let dim = filled().next().map_or(0, |part| part.dim);
        if let Some(other) = filled().find(|part| part.dim != dim) {
            return Err(DescriptorError::Widths { found: other.dim, expected: dim });
        }
        let feature_type =
            filled().map(|part| part.feature_type).try_fold(None, FeatureType::unify)?;
        let count = filled().map(|part| part.values.len()).sum();
        if filled().all(|part| part.shape().bytes) {
            let mut bytes = Vec::with_capacity(count);
            filled().for_each(|part| bytes.extend_from_slice(part.values.as_bytes()));
            return Ok(Self::from_bytes(dim, bytes)?.with_feature_type(feature_type));
        }
        let mut floats = Vec::with_capacity(count);
        filled().for_each(|part| floats.extend(part.to_floats()));
        Ok(Self::from_floats(dim, floats)?.with_feature_type(feature_type))
    }
}

impl<'a> From<&'a Descriptors> for DescriptorsView<'a> {
    fn from(rows: &'a Descriptors) -> Self {
        rows.view()
    }
}

impl<'a> From<&'a Arc<Descriptors>> for DescriptorsView<'a> {
    fn from(rows: &'a Arc<Descriptors>) -> Self {
        rows.view()
    }
}
