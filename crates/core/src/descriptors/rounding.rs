//! What narrowing to `f32` did to values that came in a wider type.

use serde::{Deserialize, Serialize};

/// For each column, the least and the greatest of `narrowed − exact` over its values.
///
/// The signs are kept because an error that all rows share changes no distance between them.
/// The default, with no columns, says that every value is exact.
///
/// ```
/// use visword_core::descriptors::Rounding;
///
/// let rounding = Rounding::from_ranges([[-3.0, 3.0], [10.0, 18.0]]);
/// assert_eq!(rounding.displacement(), 5.0);
/// assert!(!rounding.joined(&Rounding::default()).is_exact());
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Rounding(Vec<[f32; 2]>);

impl Rounding {
    /// Takes each column's least and greatest error, `f64::from(exact as f32) - exact`.
    pub fn from_ranges(ranges: impl IntoIterator<Item = [f64; 2]>) -> Self {
        let narrow = |range: [f64; 2]| match range.map(|error| error as f32) {
            [low, high] if low.is_finite() && high.is_finite() => [low, high],
            // A column without values has no range, and no error.
            _ => [0.0; 2],
        };
        let ranges: Vec<[f32; 2]> = ranges.into_iter().map(narrow).collect();
        if ranges.iter().all(|&range| range == [0.0; 2]) { Self::default() } else { Self(ranges) }
    }

    /// Whether no value was changed.
    pub fn is_exact(&self) -> bool {
        self.0.is_empty()
    }

    /// The rounding of two matrices of one width, each with at least one row, joined row-wise.
    pub fn joined(&self, other: &Self) -> Self {
        let range = |rounding: &Self, column| rounding.0.get(column).copied().unwrap_or([0.0; 2]);
        Self::from_ranges((0..self.0.len().max(other.0.len())).map(|column| {
            let (a, b): ([f32; 2], [f32; 2]) = (range(self, column), range(other, column));
            [a[0].min(b[0]).into(), a[1].max(b[1]).into()]
        }))
    }

    /// How far a row can lie from its exact position, once a shift common to all is taken out.
    pub fn displacement(&self) -> f64 {
        let half_width = |&[low, high]: &[f32; 2]| (f64::from(high) - f64::from(low)) / 2.0;
        self.0.iter().map(|range| half_width(range).powi(2)).sum::<f64>().sqrt()
    }
}
