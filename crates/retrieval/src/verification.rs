//! The second stage of a search: what geometry says about a candidate.

use std::borrow::Cow;

use crate::correspondence::{
    Correspondence, HitResolver, UNIT_WEIGHT, count_unambiguous, select_one_to_one, sum_kernels,
};
use crate::geometry::{Affine, Correspondences, Fit, ImageGeometry};
use crate::layout::KeypointLayout;
use crate::overlay::Coverage;
use crate::scoring::{Candidate, Query};
use crate::spot::{Canvas, OUT_OF_RANGE};
use crate::tuning::{
    CELL, CHANCE_CONSISTENT_FRACTION, EVIDENCE_PER_CONSISTENT_OUTLIER, GEOMETRY_WEIGHT,
    MAX_EXTRA_UNAMBIGUOUS_INLIERS, MAX_FITS, MIN_PARTNER_SEPARATION, MIN_SCORE_FACTOR,
    MIN_UNAMBIGUOUS_INLIERS, ROWS_EXPONENT, VERIFIED, VERIFIED_ALONE,
};

/// The result of verifying one candidate.
pub struct Verification {
    pub is_verified: bool,
    /// The fraction of the first-stage score that is not due to overlays.
    pub score_factor: f32,
    /// The inliers' contribution to the final score.
    pub geometry_score: f32,
    /// From the query's pixels to the image's. `None` if there are no inliers.
    pub transform: Option<Affine>,
    /// Each inlier's x and y in the query, then in the image.
    pub points: Vec<[f32; 4]>,
}

/// The best fit that is not an overlay's.
struct SceneFit {
    correspondences: Correspondences,
    fit: Fit,
    relation: Relation,
}

/// A copy is pixel-aligned throughout the region that the two images share.
#[derive(Clone, Copy)]
enum Relation {
    Copy,
    ScaledCopy,
    OtherView,
}

/// The effect of a candidate's overlays on its score.
#[derive(Default)]
struct Overlays {
    /// The correspondences of certain overlays, which are subtracted from the score.
    pairs: Vec<Correspondence>,
    /// The greatest weighted evidence of a fit that may be either an overlay's or the scene's. It
    /// counts toward the score, but not toward `verified`.
    uncertain_evidence: f32,
}

/// The inlier count, discounted for inliers that lie close together.
struct Evidence {
    /// Each inlier counts by its idf and its signatures' similarity.
    weighted: f32,
    unweighted: f32,
}

/// Verifies the candidates of one query.
pub struct Verifier<'a> {
    resolver: HitResolver<'a>,
    row_count: usize,
    canvas: Canvas,
    layout: KeypointLayout,
    /// The offsets of the query's keypoints from the origin of `canvas`.
    offsets: Vec<[f32; 2]>,
}

impl<'a> Verifier<'a> {
    /// Returns `None` if the `query` has no keypoints.
    pub fn new(query: &'a Query<'a>) -> Option<Self> {
        let sketch = query.sketch;
        let canvas = sketch.canvas?;
        let keypoints = sketch.spots.iter().filter(|keypoint| keypoint.position != OUT_OF_RANGE);
        Some(Self {
            resolver: HitResolver::new(query),
            row_count: sketch.rows,
            canvas,
            layout: sketch.compute_layout()?,
            offsets: keypoints.map(|&keypoint| canvas.offset(keypoint)).collect(),
        })
    }

    /// Returns `None` if the `candidate` has no keypoints.
    pub fn verify(&self, candidate: Candidate<'_>) -> Option<Verification> {
        let indexed = candidate.image;
        let image =
            ImageGeometry { canvas: indexed.canvas.as_ref()?, layout: indexed.layout.as_ref()? };
        let hits = self.resolver.resolve_hits(candidate);
        let mut pairs = select_one_to_one(&hits);
        let pair_count = pairs.len();
        let mut overlays = Overlays::default();
        let scene = self.fit_scene(&mut pairs, &mut overlays, image);
        let row_count = self.row_count as f32;
        let size_penalty = libm::powf(indexed.rows.max(1) as f32 / row_count, ROWS_EXPONENT);
        let compute_score = |evidence: f32| GEOMETRY_WEIGHT * evidence / (row_count * size_penalty);
        let mut result = Verification {
            is_verified: false,
            score_factor: compute_score_factor(&pairs, &overlays.pairs),
            geometry_score: compute_score(overlays.uncertain_evidence),
            transform: None,
            points: Vec::new(),
        };
        let Some(SceneFit { correspondences, fit, relation }) = scene else { return Some(result) };

        let evidence = compute_evidence(&correspondences, &fit.inliers, self.layout.diagonal);
        result.geometry_score = result.geometry_score.max(compute_score(evidence.weighted));
        let thresholds = if correspondences.is_oriented { VERIFIED } else { VERIFIED_ALONE };
        let reaches_threshold =
            |value: f32, (base, fraction): (f32, f32)| value >= base + fraction * pair_count as f32;
        let is_ambiguous = || self.has_ambiguous_inliers(&fit, &pairs, &hits, image);
        let is_repeated_pattern = || match relation {
            Relation::Copy => false,
            // A checkerboard is a scaled copy of any other.
            Relation::ScaledCopy => is_ambiguous(),
            Relation::OtherView => {
                has_consistent_outliers(&correspondences, &fit, &evidence) || is_ambiguous()
            }
        };
        result.is_verified = reaches_threshold(fit.inliers.len() as f32, thresholds.inliers)
            && reaches_threshold(evidence.weighted, thresholds.evidence)
            && !is_repeated_pattern();

        let fit = correspondences.sharpen(&fit).unwrap_or(fit);
        let [query_left, query_top] = self.canvas.origin();
        let [image_left, image_top] = image.canvas.origin();
        result.points.extend(fit.inliers.iter().map(|&index| {
            let [[x, y], [u, v]] = correspondences.ends(index);
            [x + query_left, y + query_top, u + image_left, v + image_top]
        }));
        if !fit.inliers.is_empty() {
            result.transform = Some(in_pixels(fit.transform(), &self.canvas, image.canvas));
        }
        Some(result)
    }

    /// Fits a transform to `pairs`. While it is an overlay's, removes that overlay's pairs, records
    /// it in `overlays` and fits again. Returns `None` if there is no other fit.
    fn fit_scene(
        &self,
        pairs: &mut Vec<Correspondence>,
        overlays: &mut Overlays,
        image: ImageGeometry<'_>,
    ) -> Option<SceneFit> {
        // The keypoints outside the overlays found so far. A copy need only agree on these.
        let mut query_offsets = Cow::Borrowed(&self.offsets[..]);
        let mut image_layout = Cow::Borrowed(image.layout);
        for _ in 0..MAX_FITS {
            let correspondences = Correspondences::new(pairs, self.get_geometry(), image);
            let fit = correspondences.fit()?;
            let Some(alignment) = correspondences.fit_pixel_alignment(&fit) else {
                return Some(SceneFit { correspondences, fit, relation: Relation::OtherView });
            };
            let coverage =
                Coverage::new(&alignment, &correspondences, &query_offsets, &image_layout);
            if coverage.is_complete() {
                let relation =
                    if alignment.has_unit_scale { Relation::Copy } else { Relation::ScaledCopy };
                return Some(SceneFit { correspondences, fit, relation });
            }
            for (index, pair) in std::mem::take(pairs).into_iter().enumerate() {
                if !coverage.contains(index) {
                    pairs.push(pair);
                } else if alignment.is_certain {
                    overlays.pairs.push(pair);
                }
            }
            if !alignment.is_certain {
                let evidence =
                    compute_evidence(&correspondences, &fit.inliers, self.layout.diagonal);
                overlays.uncertain_evidence = overlays.uncertain_evidence.max(evidence.weighted);
            }
            let (remaining_offsets, remaining_layout) = coverage.subtract_from(&query_offsets);
            query_offsets = Cow::Owned(remaining_offsets);
            image_layout = Cow::Owned(remaining_layout);
        }
        None
    }

    /// Whether nearly all inliers have other, equally good partners, as on a checkerboard.
    fn has_ambiguous_inliers(
        &self,
        fit: &Fit,
        pairs: &[Correspondence],
        hits: &[Correspondence],
        image: ImageGeometry<'_>,
    ) -> bool {
        let inliers: Vec<_> = fit.inliers.iter().map(|&index| pairs[index]).collect();
        let min_separations = [self.get_geometry(), image].map(|geometry| {
            (MIN_PARTNER_SEPARATION * geometry.layout.diagonal / geometry.canvas.step()) as u16
        });
        // Where most pairs are ambiguous, more of the others fit some transform by chance.
        let ambiguous_count = pairs.len() - count_unambiguous(pairs, hits, min_separations);
        let excess_count = ambiguous_count.saturating_sub(pairs.len() / 2);
        let required_count =
            MIN_UNAMBIGUOUS_INLIERS + excess_count.min(MAX_EXTRA_UNAMBIGUOUS_INLIERS);
        count_unambiguous(&inliers, hits, min_separations) < required_count
    }

    fn get_geometry(&self) -> ImageGeometry<'_> {
        ImageGeometry { canvas: &self.canvas, layout: &self.layout }
    }
}

/// Whether the `evidence` is weak beside the outliers with the `fit`'s changes of angle and scale.
/// Two pages in one font have many such outliers, and some of them line up by chance.
fn has_consistent_outliers(
    correspondences: &Correspondences,
    fit: &Fit,
    evidence: &Evidence,
) -> bool {
    let inlier_count = fit.inliers.len() as f32;
    let outlier_count = correspondences.weights.len() as f32 - inlier_count;
    let consistent_count = correspondences.count_consistent(fit) as f32 - inlier_count;
    let excess_count = consistent_count - CHANCE_CONSISTENT_FRACTION * outlier_count;
    correspondences.is_oriented
        && evidence.unweighted < EVIDENCE_PER_CONSISTENT_OUTLIER * excess_count
}

/// Estimates the fraction of the first-stage score that is due to `scene_pairs`.
fn compute_score_factor(scene_pairs: &[Correspondence], overlay_pairs: &[Correspondence]) -> f32 {
    let overlay_sum = sum_kernels(overlay_pairs);
    if overlay_sum == 0.0 {
        return 1.0;
    }
    let scene_sum = sum_kernels(scene_pairs);
    (scene_sum / (scene_sum + overlay_sum)).max(MIN_SCORE_FACTOR)
}

/// Sums the weights of the `inliers`, with n of them in one cell of the query counting as √n. A logo
/// or a line of text is weaker evidence than as many inliers throughout the view.
fn compute_evidence(
    correspondences: &Correspondences,
    inliers: &[usize],
    query_diagonal: f32,
) -> Evidence {
    let get_cell = |index: usize| {
        correspondences.ends(index)[0].map(|offset| (offset / (CELL * query_diagonal)) as u16)
    };
    let mut cells_and_weights: Vec<_> =
        inliers.iter().map(|&index| (get_cell(index), correspondences.weights[index])).collect();
    cells_and_weights.sort_unstable();
    let mut evidence = Evidence { weighted: 0.0, unweighted: 0.0 };
    for cell in cells_and_weights.chunk_by(|a, b| a.0 == b.0) {
        let effective_count = (cell.len() as f32).sqrt();
        let weight_sum: i32 = cell.iter().map(|&(_, weight)| weight).sum();
        evidence.weighted += weight_sum as f32 / effective_count / UNIT_WEIGHT;
        evidence.unweighted += effective_count;
    }
    evidence
}

/// A map between offsets on two canvases, as one between their pixels.
fn in_pixels(map: Affine, from: &Canvas, to: &Canvas) -> Affine {
    let [left, top] = from.origin();
    std::array::from_fn(|axis| {
        let [a, b, c] = map[axis];
        [a, b, c + to.origin()[axis] - a * left - b * top]
    })
}
