//! Changes to single rows, computed in float64 and rounded once.

use rayon::prelude::*;

use super::owned::Descriptors;
use super::values::Values;
use super::view::DescriptorsView;

/// Up to this many rows are changed on the caller's own thread.
pub(crate) const MIN_ROWS_PER_TASK: usize = 256;

impl DescriptorsView<'_> {
    /// A copy of the rows, each passed through `change`, which must leave it finite.
    pub(crate) fn map_rows(self, change: impl Fn(&mut [f32]) + Sync) -> Descriptors {
        let mut values = vec![0.0; self.rows() * self.dim];
        let outputs = values.par_chunks_mut(self.dim.max(1)).enumerate();
        outputs.with_min_len(MIN_ROWS_PER_TASK).for_each(|(row, out)| {
            self.row(row).copy_to(out);
            change(out);
        });
        Descriptors::unchecked(self.dim, Values::Floats(values))
    }
}

/// The Euclidean length of a row.
pub(crate) fn length(row: &[f32]) -> f64 {
    sum(row, |value| value * value).sqrt()
}

/// Scales a row to unit length. A zero row stays zero.
pub(crate) fn to_unit_length(row: &mut [f32]) {
    let length = length(row);
    if length > 0.0 {
        for value in row {
            *value = (f64::from(*value) / length) as f32;
        }
    }
}

/// Divides a row without negative values by its sum, and takes roots. A zero row stays zero.
pub(crate) fn to_rootsift(row: &mut [f32]) {
    let total = sum(row, |value| value);
    if total > 0.0 {
        for value in row {
            *value = (f64::from(*value) / total).sqrt() as f32;
        }
    }
}

/// Sums in a fixed order that vectorises.
fn sum(row: &[f32], term: impl Fn(f64) -> f64) -> f64 {
    let mut sums = [0.0; 8];
    for block in row.chunks(8) {
        for (sum, &value) in sums.iter_mut().zip(block) {
            *sum += term(value.into());
        }
    }
    sums.iter().sum()
}
