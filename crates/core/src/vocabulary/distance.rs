//! How rows are prepared and compared, and which rows each way accepts.

use crate::choice::choice;
use crate::descriptors::{
    Descriptors, DescriptorsView, MAX_COLUMNS, Shape, to_rootsift, to_unit_length,
};
use crate::error::{OptionError, RowsError};
use crate::index::Metric;
use crate::linkage::Criterion;

choice! {
    /// What is done to every row and every later query.
    Normalize {
        /// Nothing.
        #[default]
        None,
        /// Scale to unit length.
        L2,
        /// Divide by the sum, then take square roots.
        Rootsift,
    }
}

choice! {
    /// The distance between clusters.
    Linkage {
        /// The root-mean-square distance over their pairs.
        #[default]
        Average,
        /// Ward's minimum-variance criterion.
        Ward,
    }
}

/// A metric, with the options that it allows.
///
/// ```
/// use visword_core::vocabulary::{Distance, Linkage, Normalize};
/// use visword_core::{DescriptorsView, Vocabulary};
///
/// let rootsift = Distance::Euclidean { normalize: Normalize::Rootsift, linkage: Linkage::Average };
/// let built = Vocabulary::builder().distance(rootsift).build(DescriptorsView::from_bytes(2, &[9, 16])?)?;
/// assert_eq!(built.vocabulary.words().to_floats(), [0.6, 0.8]);
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Distance {
    /// Euclidean distance. This is the default, without normalising and with average linkage.
    Euclidean {
        /// Applied to the rows and to every later query.
        normalize: Normalize,
        /// The distance between clusters.
        linkage: Linkage,
    },
    /// 1 − cos, with average linkage.
    Cosine {
        /// Applied to the rows and to every later query.
        normalize: Normalize,
    },
    /// The differing bits of packed bytes, with average linkage.
    Hamming,
}

impl Default for Distance {
    fn default() -> Self {
        Self::Euclidean { normalize: Normalize::None, linkage: Linkage::Average }
    }
}

impl Distance {
    /// Joins the three options, if they go together.
    pub(super) fn new(
        metric: Metric,
        normalize: Normalize,
        linkage: Linkage,
    ) -> Result<Self, OptionError> {
        match (metric, normalize, linkage) {
            (Metric::L2, ..) => Ok(Self::Euclidean { normalize, linkage }),
            (Metric::Cosine, _, Linkage::Average) => Ok(Self::Cosine { normalize }),
            (Metric::Hamming, Normalize::None, Linkage::Average) => Ok(Self::Hamming),
            (Metric::Cosine, ..) => Err(OptionError::conflict(
                "metric=cosine",
                "linkage=ward",
                "use linkage=average, or normalize=l2 for Ward's tree of the unit rows",
            )),
            (Metric::Hamming, _, Linkage::Ward) => {
                Err(OptionError::conflict("metric=hamming", "linkage=ward", "use linkage=average"))
            }
            (Metric::Hamming, ..) => {
                Err(OptionError::conflict("metric=hamming", "normalize", "bits are not normalised"))
            }
        }
    }

    /// The inverse of [`Self::new`].
    pub(super) fn parts(self) -> (Metric, Normalize, Linkage) {
        match self {
            Self::Euclidean { normalize, linkage } => (Metric::L2, normalize, linkage),
            Self::Cosine { normalize } => (Metric::Cosine, normalize, Linkage::Average),
            Self::Hamming => (Metric::Hamming, Normalize::None, Linkage::Average),
        }
    }

    pub(super) fn metric(self) -> Metric {
        self.parts().0
    }

    pub(super) fn criterion(self) -> Criterion {
        match self {
            Self::Euclidean { linkage: Linkage::Average, .. } => Criterion::Average,
            Self::Euclidean { linkage: Linkage::Ward, .. } => Criterion::Ward,
            Self::Cosine { .. } => Criterion::AverageCosine,
            Self::Hamming => Criterion::AverageBits,
        }
    }

    /// What is done to every row. The cosine needs unit length, which RootSIFT has already.
    pub(super) fn normalization(self) -> Normalize {
        match self {
            Self::Cosine { normalize: Normalize::None } => Normalize::L2,
            _ => self.parts().1,
        }
    }

    /// Normalises one row. A zero row stays zero.
    pub(super) fn normalize_row(self, row: &mut [f32]) {
        match self.normalization() {
            // Bits packed as int8 are the same bits as uint8.
            Normalize::None if self == Self::Hamming => {
                for value in row {
                    *value += if *value < 0.0 { 256.0 } else { 0.0 };
                }
            }
            Normalize::None => {}
            Normalize::L2 => to_unit_length(row),
            Normalize::Rootsift => to_rootsift(row),
        }
    }

    /// A copy of checked rows as they are compared, or `None` if they are so already. Under
    /// Hamming distance that is as bytes.
    pub(super) fn prepare(self, rows: DescriptorsView<'_>) -> Option<Descriptors> {
        self.copies(rows.shape()).then(|| rows.map_rows(|row| self.normalize_row(row)))
    }

    /// Whether [`Self::prepare`] copies rows of this shape.
    pub(super) fn copies(self, shape: Shape) -> bool {
        self.normalization() != Normalize::None || (self == Self::Hamming && !shape.bytes)
    }

    /// Refuses a matrix that cannot be trained on, or be words.
    pub(super) fn check_shape(self, shape: Shape) -> Result<(), RowsError> {
        match shape {
            Shape { rows: 0, .. } | Shape { dim: 0, .. } => Err(RowsError::Empty),
            Shape { dim, .. } if self == Self::Hamming && dim > MAX_COLUMNS / 8 => {
                Err(RowsError::TooManyBits { bytes: dim })
            }
            _ => Ok(()),
        }
    }

    /// Refuses rows that have no distance. The first of them is called `first_row`.
    pub(super) fn check_values(
        self,
        rows: DescriptorsView<'_>,
        first_row: usize,
    ) -> Result<(), RowsError> {
        let has_floats = !rows.shape().bytes;
        if has_floats && self == Self::Hamming {
            check_packed_bits(rows, first_row)?;
        }
        if has_floats
            && self.normalization() == Normalize::Rootsift
            && let Some((row, column, value)) = rows.find(|value| value < 0.0)
        {
            return Err(RowsError::Negative { row: first_row + row, column, value: value as f32 });
        }
        if self.metric() == Metric::Cosine
            && let Some(row) = rows.find_zero_row()
        {
            return Err(RowsError::Zero { row: first_row + row });
        }
        Ok(())
    }
}

/// Refuses floats that are not bits packed as uint8 or int8.
fn check_packed_bits(rows: DescriptorsView<'_>, first_row: usize) -> Result<(), RowsError> {
    let is_packed = |value: f64| (-128.0..=255.0).contains(&value) && value.fract() == 0.0;
    if let Some((row, column, value)) = rows.find(|value| !is_packed(value)) {
        return Err(RowsError::NotAByte { row: first_row + row, column, value: value as f32 });
    }
    // Codes of -1 and 1 have one bit in each value, and only look like int8.
    if rows.find(|value| value.abs() != 1.0).is_none()
        && rows.find(|value| value > 0.0).is_some()
        && let Some((row, column, _)) = rows.find(|value| value < 0.0)
    {
        return Err(RowsError::SignCodes { row: first_row + row, column });
    }
    Ok(())
}

/// Rejects rows that look like packed bits unless the caller chose a metric. Euclidean distances
/// between packed bits are meaningless, but the results would look plausible.
pub(super) fn check_metric_is_clear(
    rows: DescriptorsView<'_>,
    has_explicit_metric: bool,
) -> Result<(), RowsError> {
    if !has_explicit_metric && rows.resembles_packed_bits() {
        return Err(RowsError::AmbiguousMetric { dim: rows.dim() });
    }
    Ok(())
}
