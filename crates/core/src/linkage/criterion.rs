//! The distance between two clusters.

use crate::key_rule::KeyRule;

/// The distance between two clusters, and how it becomes a height in the tree.
///
/// ```
/// use visword_core::cluster::{Criterion, Method, cluster};
///
/// let rows = visword_core::DescriptorsView::from_bytes(2, &[3, 0, 0, 4])?;
/// let height = |criterion| {
///     let clustering = cluster(rows, criterion, Method::Rounds, &Default::default());
///     clustering.unwrap().tree.merges()[0].height
/// };
/// assert_eq!((height(Criterion::Average), height(Criterion::AverageCosine)), (5.0, 1.0));
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Criterion {
    /// The mean squared distance over their pairs; the height is its root.
    Average,
    /// Ward's; the height is its root.
    Ward,
    /// For columns of 0 and 1: the mean number of differing bits, which is also the height.
    AverageBits,
    /// The mean of 1 − cos over their pairs, which is also the height. No row may be zero.
    AverageCosine,
}

impl Criterion {
    pub(crate) fn key_rule(self) -> KeyRule {
        if self == Self::Ward { KeyRule::Ward } else { KeyRule::Additive }
    }

    /// The height of a merge at a linkage distance, which is in squared units.
    pub(crate) fn height(self, distance: f64) -> f64 {
        match self {
            Self::Average | Self::Ward => distance.sqrt(),
            Self::AverageBits => distance,
            // Between unit vectors, ‖a − b‖² = 2 (1 − cos).
            Self::AverageCosine => distance / 2.0,
        }
    }

    /// The inverse of [`Self::height`].
    pub(crate) fn distance(self, height: f64) -> f64 {
        match self {
            Self::Average | Self::Ward => height * height,
            Self::AverageBits => height,
            Self::AverageCosine => height * 2.0,
        }
    }
}
