//! The exact tree of float64 rows, with nothing lost to `f32`.

use rayon::prelude::*;

use super::method::Method;
use super::run::{Clustering, cluster, cluster_on};
use crate::control::Control;
use crate::descriptors::{Descriptors, DescriptorsView, Row};
use crate::error::{Error, RowsError};
use crate::linkage::Criterion;
use crate::simd::Backend;

/// As [`cluster`] with [`Method::Rounds`], for row-major float64 `values`, `dim` to a row.
///
/// ```
/// use visword_core::cluster::{Criterion, cluster_doubles};
///
/// let times = [1.7e9, 1.7e9 + 0.25, 1.7e9 + 3.0];
/// let tree = cluster_doubles(1, &times, Criterion::Ward, &Default::default())?.tree;
/// assert_eq!(tree.merges()[0].height, 0.25);
/// # Ok::<(), visword_core::Error>(())
/// ```
pub fn cluster_doubles(
    dim: usize,
    values: &[f64],
    criterion: Criterion,
    control: &Control,
) -> Result<Clustering, Error> {
    let rows = DescriptorsView::from_doubles(dim, values)?;
    let fits_f32 = values.iter().all(|&value| f64::from(value as f32) == value);
    if fits_f32 || criterion == Criterion::AverageBits {
        let narrowed = Descriptors::from_floats(dim, rows.to_floats())?;
        return cluster(&narrowed, criterion, Method::Rounds, control);
    }
    // Only float64 decides a merge, but the filters that spare most distances see the rows as `f32`.
    // So the rows are moved to where that has range and precision.
    let mut moved = values.to_vec();
    let unit = if criterion == Criterion::AverageCosine {
        rows.find_zero_row().map_or(Ok(()), |row| Err(RowsError::Zero { row }))?;
        moved.par_chunks_mut(dim).for_each(|row| _ = rescale(row));
        1.0
    } else {
        let before_centring = rescale(&mut moved);
        centre(dim, &mut moved);
        before_centring * rescale(&mut moved)
    };
    let moved = DescriptorsView::unchecked(dim, Row::Doubles(&moved));
    let found = cluster_on(Backend::active(), moved, criterion, Method::Rounds, control)?;
    Ok(Clustering { tree: found.tree.with_heights_times(unit), ..found })
}

/// Divides by the power of two that brings the largest value near 1, and returns it. That is exact.
fn rescale(values: &mut [f64]) -> f64 {
    let largest = values.iter().fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    let unit = libm::scalbn(1.0, libm::ilogb(largest));
    values.iter_mut().for_each(|value| *value /= unit);
    unit
}

/// Moves each column whose values are all within a factor of two of each other to start at 0. By
/// Sterbenz's lemma that is exact, and any other column lies no farther from 0 than it is wide.
fn centre(dim: usize, values: &mut [f64]) {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); dim];
    for row in values.chunks(dim) {
        for ((low, high), &value) in ranges.iter_mut().zip(row) {
            (*low, *high) = (low.min(value), high.max(value));
        }
    }
    let offset = |(low, high): (f64, f64)| {
        if high <= 2.0 * low || low >= 2.0 * high { low } else { 0.0 }
    };
    let offsets: Vec<f64> = ranges.into_iter().map(offset).collect();
    for row in values.chunks_mut(dim) {
        row.iter_mut().zip(&offsets).for_each(|(value, offset)| *value -= offset);
    }
}
