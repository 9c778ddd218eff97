//! Finds the affine map that most of two images' correspondences agree with.
//!
//! After Philbin and others, "Object retrieval with large vocabularies and fast spatial matching"
//! (CVPR 2007): the best correspondences propose similarities, and the best of those is refined.
//! Nothing is random, so an answer is always the same.

mod alignment;

use std::f32::consts::TAU;

pub use self::alignment::PixelAlignment;
use crate::correspondence::Correspondence;
use crate::layout::KeypointLayout;
use crate::spot::{Canvas, STEPS_PER_OCTAVE, STEPS_PER_TURN, Spot};
use crate::tuning::*;

/// x' = a x + b y + c and y' = d x + e y + f, as `[[a, b, c], [d, e, f]]`.
pub type Affine = [[f32; 3]; 2];

/// Applies `transform` to a point.
pub fn transform_point(transform: &Affine, [x, y]: [f32; 2]) -> [f32; 2] {
    transform.map(|[a, b, c]| a * x + b * y + c)
}

/// The coordinate system and the keypoint distribution of a query or an indexed image.
#[derive(Clone, Copy)]
pub struct ImageGeometry<'a> {
    pub canvas: &'a Canvas,
    pub layout: &'a KeypointLayout,
}

/// Pairs of keypoints whose rows are alike, column by column and the best first. No position is in two.
pub struct Correspondences {
    /// Offsets on the query's canvas and on the image's.
    from: [Vec<f32>; 2],
    to: [Vec<f32>; 2],
    /// The changes of angle and of scale, in steps. They are 0 unless both images are oriented.
    turns: Vec<u8>,
    zooms: Vec<u8>,
    /// Whole numbers, whose sums vectorise and are the same in any order.
    pub weights: Vec<i32>,
    diagonals: [f32; 2],
    /// The image's width divided by the query's.
    width_ratio: f32,
    pub is_oriented: bool,
}

/// A map, with the changes of angle and scale that its inliers must be near.
#[derive(Clone, Copy)]
struct Hypothesis {
    map: Affine,
    turn: u8,
    zoom: u8,
}

/// A refined hypothesis, and the ascending indices of its inliers.
pub struct Fit {
    hypothesis: Hypothesis,
    pub inliers: Vec<usize>,
}

impl Fit {
    /// The transform from offsets in the query to offsets in the image.
    pub fn transform(&self) -> Affine {
        self.hypothesis.map
    }
}

impl Correspondences {
    pub fn new(all: &[Correspondence], query: ImageGeometry<'_>, image: ImageGeometry<'_>) -> Self {
        let is_oriented = query.canvas.is_oriented && image.canvas.is_oriented;
        let compute_deltas = |get_value: fn(Spot) -> u8| {
            let compute_delta = |pair: &Correspondence| {
                get_value(pair.image_keypoint).wrapping_sub(get_value(pair.query_keypoint))
            };
            all.iter().map(|pair| if is_oriented { compute_delta(pair) } else { 0 }).collect()
        };
        Self {
            from: [0, 1].map(|axis| {
                all.iter().map(|pair| query.canvas.offset(pair.query_keypoint)[axis]).collect()
            }),
            to: [0, 1].map(|axis| {
                all.iter().map(|pair| image.canvas.offset(pair.image_keypoint)[axis]).collect()
            }),
            turns: compute_deltas(|keypoint| keypoint.angle),
            zooms: compute_deltas(|keypoint| keypoint.scale),
            weights: all.iter().map(|pair| pair.weight).collect(),
            diagonals: [query.layout.diagonal, image.layout.diagonal],
            width_ratio: image.layout.width / query.layout.width,
            is_oriented,
        }
    }

    /// The offsets of the correspondence `at`, in the query and in the image.
    pub fn ends(&self, at: usize) -> [[f32; 2]; 2] {
        [&self.from, &self.to].map(|[x, y]| [x[at], y[at]])
    }

    /// Returns the best fit, or `None` if no proposal is plausible.
    pub fn fit(&self) -> Option<Fit> {
        let (singles, paired) =
            if self.is_oriented { (SINGLE_SEEDS, PAIRED_SEEDS) } else { (0, PAIRED_SEEDS_ALONE) };
        let [singles, paired] = [singles, paired].map(|seeds| seeds.min(self.weights.len()));
        let pairs = (0..paired).flat_map(|b| (0..b).filter_map(move |a| self.through_two(a, b)));
        let proposals = (0..singles).map(|at| self.through_one(at)).chain(pairs);
        let plausible = proposals.filter(|proposal| self.is_plausible(&proposal.map));
        let best =
            plausible.min_by_key(|proposal| -self.votes(proposal, LOOSE_TOLERANCE).sum::<i32>())?;
        Some(self.refine(best))
    }

    /// The similarity that multiplies by `cos` + i `sin`, and fits the correspondence `at`.
    fn similarity(&self, at: usize, cos: f32, sin: f32) -> Hypothesis {
        let [[x, y], [u, v]] = self.ends(at);
        let map = [[cos, -sin, u - cos * x + sin * y], [sin, cos, v - sin * x - cos * y]];
        Hypothesis { map, turn: self.turns[at], zoom: self.zooms[at] }
    }

    fn through_one(&self, at: usize) -> Hypothesis {
        let scale = libm::exp2f(f32::from(self.zooms[at] as i8) / STEPS_PER_OCTAVE);
        let (sin, cos) = libm::sincosf(f32::from(self.turns[at]) * (TAU / STEPS_PER_TURN));
        self.similarity(at, scale * cos, scale * sin)
    }

    fn through_two(&self, a: usize, b: usize) -> Option<Hypothesis> {
        let ([from, to], [other_from, other_to]) = (self.ends(a), self.ends(b));
        let ([x, y], [u, v]) =
            ([0, 1].map(|i| other_from[i] - from[i]), [0, 1].map(|i| other_to[i] - to[i]));
        let square = x * x + y * y;
        let similarity = self.similarity(a, (u * x + v * y) / square, (v * x - u * y) / square);
        similarity.allows(self.turns[b], self.zooms[b]).then_some(similarity)
    }

    /// Whether a change of view could give a map: it neither mirrors nor flattens the image.
    fn is_plausible(&self, [[a, b, _], [d, e, _]]: &Affine) -> bool {
        // With singular values s and t, squares / area is s / t + t / s.
        let (squares, area) = (a * a + b * b + d * d + e * e, a * e - b * d);
        let zoom = area.sqrt() * self.diagonals[0] / self.diagonals[1];
        squares < (MAX_SQUEEZE + MAX_SQUEEZE.recip()) * area
            && (MAX_ZOOM.recip()..MAX_ZOOM).contains(&zoom)
    }

    /// Each correspondence's weight if it lies within a `share` of the smaller view's diagonal, or 0.
    #[inline]
    fn votes(&self, hypothesis: &Hypothesis, share: f32) -> impl Iterator<Item = i32> {
        let (hypothesis, [[a, b, c], [d, e, f]]) = (*hypothesis, hypothesis.map);
        let reach = self.compute_radius(&hypothesis.map, share);
        let (from, to) =
            (self.from[0].iter().zip(&self.from[1]), self.to[0].iter().zip(&self.to[1]));
        let changes = self.turns.iter().zip(&self.zooms);
        from.zip(to).zip(changes).zip(&self.weights).map(
            move |((((x, y), (u, v)), (&turn, &zoom)), &weight)| {
                let (across, down) = (a * x + b * y + c - u, d * x + e * y + f - v);
                let is_near = across * across + down * down <= reach * reach;
                if is_near & hypothesis.allows(turn, zoom) { weight } else { 0 }
            },
        )
    }

    fn inliers(&self, hypothesis: &Hypothesis, share: f32) -> Vec<usize> {
        let votes: Vec<_> = self.votes(hypothesis, share).collect();
        (0..votes.len()).filter(|&at| votes[at] > 0).collect()
    }

    /// Fits a map to the inliers and finds them again: under a tolerance that shrinks, and then for as
    /// long as they grow, as they do when the view is oblique.
    fn refine(&self, mut hypothesis: Hypothesis) -> Fit {
        const MAX_ROUNDS: usize = 8;
        let mut inliers = self.inliers(&hypothesis, LOOSE_TOLERANCE);
        for round in 0..MAX_ROUNDS {
            hypothesis = self.refit(&hypothesis, &inliers).unwrap_or(hypothesis);
            let share = if round == 0 { (LOOSE_TOLERANCE * TOLERANCE).sqrt() } else { TOLERANCE };
            let before = std::mem::replace(&mut inliers, self.inliers(&hypothesis, share));
            if round >= 2 && inliers.len() <= before.len() {
                break;
            }
        }
        Fit { hypothesis, inliers }
    }

    /// In a flat scene the right inliers lie far nearer than the tolerance, and the few others only
    /// spoil the `fit`. If so, this is the fit without those.
    pub fn sharpen(&self, fit: &Fit) -> Option<Fit> {
        /// Fewer can fit a map closely by chance.
        const LEAST_INLIERS: usize = 18;
        if fit.inliers.len() < LEAST_INLIERS {
            return None;
        }
        let mut hypothesis = self.refit(&fit.hypothesis, &fit.inliers)?;
        for share in [2.0 * FLAT_TOLERANCE, FLAT_TOLERANCE] {
            hypothesis = self.refit(&hypothesis, &self.inliers(&hypothesis, share))?;
        }
        let near = self.inliers(&hypothesis, FLAT_TOLERANCE);
        (3 * near.len() >= 2 * fit.inliers.len()).then_some(Fit { hypothesis, inliers: near })
    }

    /// Converts a `fraction` of the smaller view's diagonal to pixels of the image.
    fn compute_radius(&self, [[a, b, _], [d, e, _]]: &Affine, fraction: f32) -> f32 {
        fraction * self.diagonals[1].min(self.diagonals[0] * (a * e - b * d).sqrt())
    }

    /// Counts the correspondences whose changes of angle and scale suit the `fit`, at any position.
    pub fn count_consistent(&self, fit: &Fit) -> usize {
        let deltas = self.turns.iter().zip(&self.zooms);
        deltas.filter(|&(&rotation, &log_scale)| fit.hypothesis.allows(rotation, log_scale)).count()
    }

    /// Weighted least squares. A weak pull towards the `earlier` map settles what the inliers leave
    /// open, as when they lie on a line.
    fn refit(&self, earlier: &Hypothesis, inliers: &[usize]) -> Option<Hypothesis> {
        let values = |&at: &usize| {
            let [[x, y], [u, v]] = self.ends(at);
            let gap = |own: u8, usual: u8| f32::from(own.wrapping_sub(usual) as i8);
            let values =
                [x, y, u, v, gap(self.turns[at], earlier.turn), gap(self.zooms[at], earlier.zoom)];
            (f64::from(self.weights[at]), values.map(f64::from))
        };
        let (mut total, mut sums) = (0.0, [0.0; 6]);
        for (weight, values) in inliers.iter().map(values) {
            total += weight;
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        }
        let means = sums.map(|sum| sum / total);
        // As strong as one inlier that is the tolerance away from their mean.
        let pull = f64::from(TOLERANCE * self.diagonals[0]).powi(2) * total / inliers.len() as f64;
        let (mut xx, mut xy, mut yy) = (pull, 0.0, pull);
        let mut cross = earlier.map.map(|[a, b, _]| [pull * f64::from(a), pull * f64::from(b)]);
        for (weight, values) in inliers.iter().map(values) {
            let [x, y, u, v] = std::array::from_fn(|i| values[i] - means[i]);
            (xx, xy, yy) = (xx + weight * x * x, xy + weight * x * y, yy + weight * y * y);
            for ([by_x, by_y], target) in cross.iter_mut().zip([u, v]) {
                (*by_x, *by_y) = (*by_x + weight * x * target, *by_y + weight * y * target);
            }
        }
        let ([mean_x, mean_y, mean_u, mean_v, turn, zoom], determinant) =
            (means, xx * yy - xy * xy);
        let solve = |[by_x, by_y]: [f64; 2], mean: f64| {
            let (a, b) =
                ((by_x * yy - by_y * xy) / determinant, (by_y * xx - by_x * xy) / determinant);
            [a, b, mean - a * mean_x - b * mean_y].map(|value| value as f32)
        };
        let map = [solve(cross[0], mean_u), solve(cross[1], mean_v)];
        let shifted = |steps: u8, by: f64| steps.wrapping_add_signed(by.round() as i8);
        let (turn, zoom) = (shifted(earlier.turn, turn), shifted(earlier.zoom, zoom));
        self.is_plausible(&map).then_some(Hypothesis { map, turn, zoom })
    }
}

impl Hypothesis {
    #[inline]
    fn allows(&self, turn: u8, zoom: u8) -> bool {
        let is_within = |a: u8, b: u8, gap: u8| a.wrapping_sub(b).wrapping_add(gap) <= 2 * gap;
        is_within(turn, self.turn, MAX_TURN_GAP) & is_within(zoom, self.zoom, MAX_ZOOM_GAP)
    }
}
