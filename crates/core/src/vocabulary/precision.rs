//! Refuses rows that lost too much when they were narrowed to `f32`.

use super::distance::{Distance, Normalize};
use crate::descriptors::{DescriptorsView, Shape};
use crate::error::RowsError;
use crate::index::Metric;

/// Rounding may move a row by this share of the rows' spread, and by this share of a threshold.
const MAX_SHARE_OF_SPREAD: f64 = 1e-3;
const MAX_SHARE_OF_THRESHOLD: f64 = 1e-2;

pub fn check_precision(
    rows: DescriptorsView<'_>,
    distance: Distance,
    threshold: Option<f64>,
) -> Result<(), RowsError> {
    let mut check = PrecisionCheck::new(rows.shape(), rows.displacement);
    check.add(rows);
    check.finish(distance, threshold)
}

/// Compares how far rounding has moved some rows with their spread: their root-mean-square distance
/// from their mean.
pub struct PrecisionCheck {
    moved: f64,
    /// Welford's sum of squares, which only grows. So ordinary descriptors reach `enough` after a
    /// few rows.
    squares: f64,
    enough: f64,
    means: Vec<f64>,
    seen: usize,
}

impl PrecisionCheck {
    /// For rows of this shape, which rounding has `moved` by up to this much.
    pub fn new(shape: Shape, moved: f64) -> Self {
        let needed = moved / MAX_SHARE_OF_SPREAD;
        let enough = needed * needed * shape.rows as f64;
        Self { moved, squares: 0.0, enough, means: vec![0.0; shape.dim], seen: 0 }
    }

    /// Whether further rows could change the verdict.
    pub fn wants_rows(&self) -> bool {
        self.squares < self.enough
    }

    pub fn add(&mut self, rows: DescriptorsView<'_>) {
        let mut row = vec![0.0; rows.dim()];
        for index in 0..rows.rows() {
            if !self.wants_rows() {
                return;
            }
            rows.row(index).copy_to(&mut row);
            self.seen += 1;
            for (&value, mean) in row.iter().zip(&mut self.means) {
                let gap = f64::from(value) - *mean;
                *mean += gap / self.seen as f64;
                self.squares += gap * (f64::from(value) - *mean);
            }
        }
    }

    /// The verdict, once all the rows that it [wants](Self::wants_rows) have been added.
    pub fn finish(self, distance: Distance, threshold: Option<f64>) -> Result<(), RowsError> {
        let moved = self.moved;
        if moved == 0.0 {
            return Ok(());
        }
        if self.wants_rows() {
            let spread = (self.squares / self.seen as f64).sqrt();
            return Err(RowsError::RoundedPastSpread { moved, spread });
        }
        // A threshold of 0 asks for identical rows, and rounding keeps those identical.
        let Some(threshold) = threshold.filter(|&threshold| threshold > 0.0) else { return Ok(()) };
        // Normalised rows have unit length, so their rounding is the relative one of `f32`.
        let is_normalized = distance.normalization() != Normalize::None;
        let moved = if is_normalized { f64::from(f32::EPSILON) / 2.0 } else { moved };
        let length =
            if distance.metric() == Metric::Cosine { (2.0 * threshold).sqrt() } else { threshold };
        if moved > MAX_SHARE_OF_THRESHOLD * length {
            return Err(RowsError::RoundedPastThreshold { moved, threshold });
        }
        Ok(())
    }
}
