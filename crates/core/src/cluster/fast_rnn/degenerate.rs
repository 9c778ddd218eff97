//! Inputs on which bounds cannot prune, and one of the paper's chains is faster.
//!
//! These tests use exact distances only, so that every back end makes the same choice.

use crate::batches::spread;
use crate::bounds::LINKAGE_MARGIN;
use crate::cluster::clusters::Clusters;
use crate::descriptors::{Points, Row};
use crate::tuning::{DEGENERATE_SAMPLE, MAX_MAGNITUDE_RANGE, MAX_TIED_SHARE};

fn sample<'a>(clusters: &'a Clusters<'_>, most: usize) -> impl Iterator<Item = u32> + 'a {
    let taken = clusters.slots().min(most);
    (0..taken).map(move |at| spread(at, taken, clusters.slots()) as u32)
}

/// Whether the rows' magnitudes range too widely for `f32` to square them all.
pub fn spans_many_decades(clusters: &Clusters<'_>) -> bool {
    let origin = vec![0.0; clusters.dim()];
    let squared_norm =
        |slot| clusters.backend.squared_distance(clusters.point(slot), Row::Doubles(&origin));
    let mut norms: Vec<f64> =
        sample(clusters, 100).map(squared_norm).filter(|&norm| norm > 0.0).collect();
    norms.sort_by(f64::total_cmp);
    let tail = norms.len() / 10;
    !norms.is_empty() && norms[norms.len() - 1 - tail] > norms[tail] * MAX_MAGNITUDE_RANGE.powi(2)
}

/// Whether a typical row has many nearest rows at one distance, as one-hot rows do. No list could
/// tell its nearest, and no bound could discard any of them.
pub fn is_equidistant(clusters: &Clusters<'_>) -> bool {
    let has_many_ties = |own: u32| {
        let others = sample(clusters, DEGENERATE_SAMPLE).filter(|&other| other != own);
        let distances: Vec<f64> = others.map(|other| clusters.distance(own, other)).collect();
        let least = distances.iter().copied().fold(f64::INFINITY, f64::min);
        let ties = distances
            .iter()
            .filter(|&&distance| distance <= least * (1.0 + LINKAGE_MARGIN))
            .count();
        ties > 8 && ties as f64 > MAX_TIED_SHARE * distances.len() as f64
    };
    sample(clusters, 5).filter(|&own| has_many_ties(own)).count() >= 3
}
