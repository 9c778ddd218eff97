//! The kind of descriptor that rows hold. Rows of different kinds cannot be compared, even if they
//! have the same width.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::shape::DescriptorError;
use super::view::DescriptorsView;
use crate::batches::spread;

/// The bytes in a row of ORB or BRIEF, of AKAZE, and of BRISK or FREAK.
const BINARY_WIDTHS: [usize; 3] = [32, 61, 64];
/// The number of rows that [`DescriptorsView::resembles_packed_bits`] examines.
const SAMPLE_ROW_COUNT: usize = 256;

/// The detector and descriptor that produced some rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FeatureType {
    /// SIFT in OpenCV's layout and scale, as visword extracts it from photos.
    Sift,
    /// COLMAP's SIFT, which is RootSIFT already.
    ColmapSift,
    /// ALIKED, with the model n16rot.
    AlikedN16rot,
    /// ALIKED, with the model n32.
    AlikedN32,
    /// LoMa-B.
    LomaB,
    /// LoMa-B128.
    LomaB128,
}

impl FeatureType {
    /// Returns the type of `expected` and `received` rows together, or an error if they have
    /// different types. `None` is an unknown type, which is compatible with every type.
    pub fn unify(
        expected: Option<Self>,
        received: Option<Self>,
    ) -> Result<Option<Self>, DescriptorError> {
        match (expected, received) {
            (Some(expected), Some(received)) if expected != received => {
                Err(DescriptorError::FeatureTypes { expected, received })
            }
            _ => Ok(expected.or(received)),
        }
    }

    /// Whether rows of this type are 128 bytes with a Euclidean length of about 512.
    pub fn is_sift(self) -> bool {
        matches!(self, Self::Sift | Self::ColmapSift)
    }
}

impl fmt::Display for FeatureType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(&mut *formatter)?;
        match self {
            Self::Sift => formatter.write_str(" (from photos)"),
            Self::ColmapSift => formatter.write_str(" (COLMAP's RootSIFT)"),
            _ => Ok(()),
        }
    }
}

impl DescriptorsView<'_> {
    /// Whether the rows are bytes with the width of a binary descriptor.
    pub(crate) fn has_binary_shape(self) -> bool {
        self.shape().bytes && BINARY_WIDTHS.contains(&self.dim())
    }

    /// Whether the rows have the width of a binary descriptor, and are uint8 or int8 values of which
    /// at least a sixteenth lie in each outer quarter of that range. Packed bits fill the range, while
    /// quantised numbers concentrate at one end of it or in its middle.
    pub(crate) fn resembles_packed_bits(self) -> bool {
        if self.rows() == 0 || !BINARY_WIDTHS.contains(&self.dim()) {
            return false;
        }
        let sample_count = self.rows().min(SAMPLE_ROW_COUNT);
        let row_indices = (0..sample_count).map(|index| spread(index, sample_count, self.rows()));
        let values = self.select(row_indices).to_floats();
        let offset = if values.iter().any(|&value| value < 0.0) { 128.0 } else { 0.0 };
        let mut quarter_counts = [0; 4];
        for value in values.iter().map(|value| value + offset) {
            if !super::is_byte(value) {
                return false;
            }
            quarter_counts[value as usize / 64] += 1;
        }
        16 * quarter_counts[0].min(quarter_counts[3]) >= values.len()
    }
}
