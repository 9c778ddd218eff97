//! Selects one-to-one correspondences from a candidate's hits, and counts the ambiguous ones.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::scoring::{Candidate, Query};
use crate::spot::{OUT_OF_RANGE, Spot};
use crate::tuning::{AMBIGUITY_MARGIN_BITS, MAX_REPEAT_BITS, VERIFIED_BITS, inlier_weight, kernel};

/// The weight of a correspondence of identical rows in a word of the query's mean idf.
pub const UNIT_WEIGHT: f32 = 256.0;

/// A query keypoint and an image keypoint whose signatures are similar.
#[derive(Debug, Clone, Copy)]
pub struct Correspondence {
    pub query_keypoint: Spot,
    pub image_keypoint: Spot,
    /// At least 1. Integer sums vectorize, and do not depend on the order of their terms.
    pub weight: i32,
    /// The Hamming distance between the signatures.
    pub distance: u32,
}

impl Correspondence {
    /// Returns the quantized positions in the query and in the image.
    fn get_positions(&self) -> [[u16; 2]; 2] {
        [self.query_keypoint.position, self.image_keypoint.position]
    }

    /// Returns the same positions as hash keys.
    fn get_keys(&self) -> [u32; 2] {
        self.get_positions().map(bytemuck::cast)
    }

    /// Whether `alternative`, which shares one keypoint, is about as good a match for it.
    fn is_tied_with(&self, alternative: &Self) -> bool {
        let max_distance = (self.distance + AMBIGUITY_MARGIN_BITS).min(MAX_REPEAT_BITS);
        alternative.distance <= max_distance || alternative.distance == self.distance
    }
}

/// Converts the hits of one query to weighted pairs of keypoints.
pub struct HitResolver<'a> {
    query: &'a Query<'a>,
    /// Indexed by Hamming distance.
    weights: Vec<f32>,
}

impl<'a> HitResolver<'a> {
    pub fn new(query: &'a Query<'a>) -> Self {
        let weights = (0..=VERIFIED_BITS).map(|bits| UNIT_WEIGHT * inlier_weight(bits)).collect();
        Self { query, weights }
    }

    /// Returns the `candidate`'s best hits, in order of increasing distance.
    pub fn resolve_hits(&self, mut candidate: Candidate<'_>) -> Vec<Correspondence> {
        candidate.keep_best_hits();
        let sketch = self.query.sketch;
        let words_per_row = sketch.words_per_row() as u32;
        // The cache misses on the segment's keypoints overlap only if this loop does nothing else.
        let hits = candidate.hits.iter().map(|hit| {
            let weight =
                self.weights[usize::from(hit.bits)] * self.query.weights[hit.probe as usize];
            Correspondence {
                query_keypoint: sketch.spots[(hit.probe / words_per_row) as usize],
                image_keypoint: candidate.live.segment.spots[hit.posting as usize],
                weight: 1 + weight as i32,
                distance: hit.bits.into(),
            }
        });
        hits.collect()
    }
}

/// Returns the `hits` that share no position with an earlier selected one. A detector gives one
/// position several rows, and a repeated pattern gives one row several partners.
pub fn select_one_to_one(hits: &[Correspondence]) -> Vec<Correspondence> {
    let [mut query_keys, mut image_keys] =
        [(); 2].map(|()| FxHashSet::with_capacity_and_hasher(hits.len(), FxBuildHasher));
    let mut selected = hits.to_vec();
    selected.retain(|hit| {
        let [query_key, image_key] = hit.get_keys();
        !hit.get_positions().contains(&OUT_OF_RANGE)
            && !query_keys.contains(&query_key)
            && image_keys.insert(image_key)
            && query_keys.insert(query_key)
    });
    selected
}

/// Counts the `inliers` for which no other of the `hits` gives either keypoint an equally good
/// partner. `min_separations` are the distances, in quantization steps of the query and of the
/// image, below which two partners are detections of the same point.
pub fn count_unambiguous(
    inliers: &[Correspondence],
    hits: &[Correspondence],
    min_separations: [u16; 2],
) -> usize {
    let mut is_unambiguous = vec![true; inliers.len()];
    for (side, other_side) in [(0, 1), (1, 0)] {
        let indices_by_key: FxHashMap<_, _> =
            inliers.iter().map(|inlier| inlier.get_keys()[side]).zip(0_usize..).collect();
        for hit in hits {
            let Some(&index) = indices_by_key.get(&hit.get_keys()[side]) else { continue };
            let [x, y] = inliers[index].get_positions()[other_side];
            let [u, v] = hit.get_positions()[other_side];
            let is_other_point = x.abs_diff(u).max(y.abs_diff(v)) > min_separations[other_side];
            if is_other_point && inliers[index].is_tied_with(hit) {
                is_unambiguous[index] = false;
            }
        }
    }
    is_unambiguous.into_iter().filter(|&is_unambiguous| is_unambiguous).count()
}

/// Returns a value roughly proportional to what `correspondences` add to the first-stage score.
pub fn sum_kernels(correspondences: &[Correspondence]) -> f32 {
    correspondences.iter().map(|pair| kernel(pair.distance) * pair.weight as f32).sum()
}
