//! Fits a scaling and a translation that hold to about a pixel.

use super::{Affine, Correspondences, Fit, Hypothesis, transform_point};
use crate::tuning::{
    ALIGNMENT_SEEDS, ALIGNMENT_TESTS, ALIGNMENT_TOLERANCE, EQUAL_WIDTH_TOLERANCE, FLAT_TOLERANCE,
    MAX_SEED_ROTATION, MIN_INLIERS_TO_ALIGN, STRICT_ALIGNMENT_TEST, UNIT_SCALE_TOLERANCE,
};

/// The transform between two renderings of the same pixels: a copy, a crop or an overlay.
pub struct PixelAlignment {
    /// It has no rotation and no shear.
    pub transform: Affine,
    /// The ascending indices of the correspondences within [`FLAT_TOLERANCE`] of `transform`.
    pub inliers: Vec<usize>,
    /// False if it could also be a facade that a camera approaches head-on.
    pub is_certain: bool,
    pub has_unit_scale: bool,
}

impl Correspondences {
    /// Returns the alignment that a substantial part of the `fit`'s inliers have, if there is one.
    /// The fit's own transform is no guide: a few chance inliers shear it around a line of text.
    pub fn fit_pixel_alignment(&self, fit: &Fit) -> Option<PixelAlignment> {
        if fit.inliers.len() < MIN_INLIERS_TO_ALIGN {
            return None;
        }
        let mut hypothesis = self.propose_alignment(&fit.inliers)?;
        for tolerance in [2.0 * ALIGNMENT_TOLERANCE, ALIGNMENT_TOLERANCE] {
            let inliers = self.inliers(&hypothesis, tolerance);
            hypothesis.map = self.fit_scaling(&hypothesis.map, &inliers);
        }
        let passes_test = |(tolerance, min_count, min_fraction): (f32, usize, f32)| {
            let count = self.votes(&hypothesis, tolerance).filter(|&vote| vote > 0).count();
            count >= min_count && count as f32 >= min_fraction * fit.inliers.len() as f32
        };
        // An overlay has one size in images of one width, whereas a facade grows as a camera nears it.
        let is_equally_wide = (self.width_ratio - 1.0).abs() <= EQUAL_WIDTH_TOLERANCE;
        let has_unit_scale = (hypothesis.map[0][0] - 1.0).abs() <= UNIT_SCALE_TOLERANCE;
        let is_certain = has_unit_scale || passes_test(STRICT_ALIGNMENT_TEST);
        let is_precise = ALIGNMENT_TESTS.into_iter().any(passes_test);
        (is_precise && (is_certain || !is_equally_wide)).then(|| PixelAlignment {
            transform: hypothesis.map,
            inliers: self.inliers(&hypothesis, FLAT_TOLERANCE),
            is_certain,
            has_unit_scale,
        })
    }

    /// Returns the scaling through two of the best unrotated `inliers` that fits the most of them.
    fn propose_alignment(&self, inliers: &[usize]) -> Option<Hypothesis> {
        let is_unrotated =
            |&index: &usize| (self.turns[index] as i8).unsigned_abs() <= MAX_SEED_ROTATION;
        let seeds: Vec<_> =
            inliers.iter().copied().filter(is_unrotated).take(ALIGNMENT_SEEDS).collect();
        let mut best_proposal = None;
        // A proposal's own two seeds are no support for it.
        let mut best_count = 2;
        for (seed_index, &first) in seeds.iter().enumerate() {
            for &second in &seeds[..seed_index] {
                let Some(similarity) = self.through_two(first, second) else { continue };
                let proposal = self.similarity(first, similarity.map[0][0], 0.0);
                let radius = self.compute_radius(&proposal.map, ALIGNMENT_TOLERANCE);
                let is_aligned = |index: usize| {
                    let [source, [u, v]] = self.ends(index);
                    let [x, y] = transform_point(&proposal.map, source);
                    (x - u) * (x - u) + (y - v) * (y - v) <= radius * radius
                };
                if !is_aligned(second) || !self.is_plausible(&proposal.map) {
                    continue;
                }
                let count = inliers.iter().filter(|&&index| is_aligned(index)).count();
                // Refinement converges from any proposal that fits the majority.
                if 2 * count > inliers.len() {
                    return Some(proposal);
                }
                if count > best_count {
                    best_proposal = Some(proposal);
                    best_count = count;
                }
            }
        }
        best_proposal
    }

    /// Fits each axis's scale and translation to the `inliers` by least squares. Regularization
    /// toward the `prior` determines a scale that they leave open, as a line of text does.
    fn fit_scaling(&self, prior: &Affine, inliers: &[usize]) -> Affine {
        let regularization = 0.01 * self.diagonals[0] * self.diagonals[0];
        let inlier_count = inliers.len() as f32;
        let mut transform = *prior;
        for (axis, coefficients) in transform.iter_mut().enumerate() {
            let sources = inliers.iter().map(|&index| self.from[axis][index]);
            let targets = inliers.iter().map(|&index| self.to[axis][index]);
            let source_mean = sources.clone().sum::<f32>() / inlier_count;
            let target_mean = targets.clone().sum::<f32>() / inlier_count;
            let mut variance = regularization;
            let mut covariance = regularization * coefficients[axis];
            for (source, target) in sources.zip(targets) {
                variance += (source - source_mean) * (source - source_mean);
                covariance += (source - source_mean) * (target - target_mean);
            }
            coefficients[axis] = covariance / variance;
            coefficients[2] = target_mean - coefficients[axis] * source_mean;
        }
        transform
    }
}
