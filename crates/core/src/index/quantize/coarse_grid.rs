//! The one grid of the coarse filter: which coordinates it sees, and how a limit on keys becomes a
//! floor under integer products.
//!
//! Let p and q be the codes of a point and a query, e the sum of their errors, and r the largest
//! distance at which their key is within the limit, all in steps. The pair must pass if
//! ‖p − q‖² ≤ (r + e)², that is if
//!
//! ```text
//! p·q − ‖p‖² / 2  ≥  (‖q‖² − (r + e)²) / 2
//! ```
//!
//! The second term is the point's *bias*, and the right side the query's *floor*. The part of r²
//! that depends on the point's weight moves to the left: into the bias under the additive rule, and
//! into an *allowance* that is proportional to the weight under Ward's.

use bytemuck::{cast_slice, cast_slice_mut};

use super::axes::quantile;
use super::projected::{Coordinates, PointCoordinates};
use crate::bounds::{
    COARSE_HALF, COARSE_MAX_RADIUS, COARSE_MAX_TERM, COARSE_RADIUS_FACTOR, COARSE_TRUNCATION,
    UNDERFLOW_ERROR, half_radius,
};
use crate::key_rule::KeyRule;
use crate::simd::{Backend, CoarseQuery, CodeFormat, Floats, Grid, LANES, MAX_QUADS};
use crate::tuning::{
    COARSE_BALL_QUANTILE, COARSE_CUBE_SHARE, COARSE_MAX_BLUR, COARSE_MIN_COLUMNS,
    COARSE_MIN_VARIANCE, COARSE_TAIL, coarse_allowed_error,
};

/// A bias that no floor exceeds, and one that reaches no floor.
const ALWAYS_PASSES: i32 = 1 << 30;
pub const NEVER_PASSES: i32 = -(3 << 29);

/// A point on the coarse grid. Sums and errors run up to and include each level.
#[derive(Debug, Clone, Default)]
pub struct CoarseCodes {
    pub query: CoarseQuery,
    sums_of_squares: [i32; 2],
    errors: [f32; 2],
}

#[derive(Debug, Clone)]
pub struct CoarseGrid {
    /// One for each level.
    grids: Vec<Grid>,
    /// Whether it sees the leading coordinates, and not the centred ones.
    on_leading: bool,
    /// Quads in each level.
    pub quads: usize,
}

impl CoarseGrid {
    /// The cheapest filter that pays on a `sample` of rows of `dim` columns, given the share of the
    /// variance in the first half of the leading axes and in all of them.
    pub fn fit(
        sample: &[PointCoordinates<'_>],
        dim: usize,
        [half, all]: [f32; 2],
        format: CodeFormat,
    ) -> Option<Self> {
        let leading_axes = sample[0].leading.blocks.len() * LANES;
        let (on_leading, levels) = match dim {
            ..COARSE_MIN_COLUMNS => return None,
            _ if half >= COARSE_MIN_VARIANCE && dim > leading_axes => (true, 2),
            _ if all >= COARSE_MIN_VARIANCE && 2 * dim >= 3 * leading_axes => (true, 1),
            _ if dim <= 4 * MAX_QUADS => (false, 1),
            _ => return None,
        };
        let quads = if on_leading { leading_axes / levels / 4 } else { dim.div_ceil(4) };
        let mut coarse = Self { grids: Vec::new(), on_leading, quads };
        let points: Vec<&[f32]> =
            sample.iter().map(|&point| cast_slice(coarse.seen(point).blocks)).collect();
        let mut centre = vec![Floats::default(); points[0].len() / LANES];
        let mut half_width = UNDERFLOW_ERROR;
        for (axis, centre) in cast_slice_mut::<_, f32>(&mut centre).iter_mut().enumerate() {
            let mut values: Vec<f64> = points.iter().map(|point| point[axis].into()).collect();
            let [low, high] =
                [COARSE_TAIL, 1.0 - COARSE_TAIL].map(|share| quantile(&mut values, share));
            *centre = low.midpoint(high) as f32;
            half_width = half_width.max((high - low) as f32 / 2.0);
        }
        let in_cube =
            format.max_code / half_width / if on_leading { COARSE_CUBE_SHARE } else { 1.0 };
        // The first level has the most variance, and each of its halves about half of that.
        let level_centre: &[f32] = cast_slice(&centre[..centre.len() / levels]);
        let half_norm = |point: &&[f32]| {
            let squares = point
                .iter()
                .zip(level_centre)
                .map(|(value, centre)| f64::from(value - centre).powi(2));
            (squares.sum::<f64>() / 2.0).sqrt()
        };
        let half_norm =
            quantile(&mut points.iter().map(half_norm).collect::<Vec<_>>(), COARSE_BALL_QUANTILE);
        let steps_per_unit =
            in_cube.min(half_radius(format.max_half_norm, level_centre.len()) / half_norm as f32);
        let grid = |centre: &[Floats]| Grid { centre: centre.to_vec(), steps_per_unit };
        coarse.grids = centre.chunks(centre.len() / levels).map(grid).collect();
        Some(coarse)
    }

    fn seen<'a>(&self, point: PointCoordinates<'a>) -> Coordinates<'a> {
        if self.on_leading { point.leading } else { point.centred }
    }

    pub fn levels(&self) -> usize {
        self.grids.len()
    }

    /// Whether points that fit on `grid` lie too close together for this one to tell apart.
    pub fn blurs(&self, grid: &Grid) -> bool {
        grid.steps_per_unit > COARSE_MAX_BLUR * self.grids[0].steps_per_unit
    }

    /// Points and queries alike are clamped to convex sets, which moves no two further apart.
    pub fn encode(&self, backend: Backend, point: PointCoordinates<'_>, codes: &mut CoarseCodes) {
        let Coordinates { blocks, abs_error } = self.seen(point);
        let levels = self.grids.iter().zip(blocks.chunks(blocks.len() / self.levels()));
        let (mut squares, mut squared_error) = (0, 0.0);
        for (level, (grid, blocks)) in levels.enumerate() {
            let quads = &mut codes.query.quads[level * self.quads..];
            let (terms, error) = backend.quantise_coarsely(blocks, grid, cast_slice_mut(quads));
            squares += terms.sum_of_squares;
            squared_error += error * error;
            codes.query.starts[level] = terms.start;
            codes.sums_of_squares[level] = squares;
            codes.errors[level] = squared_error.sqrt() + abs_error * grid.steps_per_unit;
        }
    }

    /// The error, in steps, that every query allows a stored point.
    fn allowed_error(&self, level: usize) -> f32 {
        coarse_allowed_error((level + 1) * self.quads * 4)
    }

    /// A squared distance in steps of the grid.
    fn in_steps(&self, squared: f32) -> f32 {
        squared * self.grids[0].steps_per_unit * self.grids[0].steps_per_unit
    }

    /// What a stored point adds to its sum at each level.
    pub fn biases(&self, codes: &CoarseCodes, rule: KeyRule, weight: f32) -> [i32; 2] {
        if (0..self.levels()).any(|level| codes.errors[level] > self.allowed_error(level)) {
            return [ALWAYS_PASSES, 0];
        }
        // With R² = limit − the query's weight, r² = R² − weight, and so (r + e)² ≤ (R + e)² − weight.
        let weight = match rule {
            KeyRule::Additive => self.in_steps(weight).min(COARSE_MAX_TERM) as i32,
            KeyRule::Ward => 0,
        };
        let [first, both] = codes.sums_of_squares.map(|squares| -((squares + weight) / 2));
        [first, both - first]
    }

    /// Sets the floors of a query of the given `weight`, for keys of at most `limit`.
    pub fn set_floors(&self, codes: &mut CoarseCodes, rule: KeyRule, weight: f32, limit: f32) {
        for level in 0..self.levels() {
            let error = codes.errors[level] + self.allowed_error(level);
            let squared_radius = match rule {
                KeyRule::Additive => {
                    (self.in_steps((limit - weight).max(0.0)).sqrt() + error).powi(2)
                }
                KeyRule::Ward => {
                    // r² = limit × both weights, and (r + e)² ≤ (1 + α) r² + (1 + 1/α) e² for any
                    // α > 0. That is tight at α = e / r, with r taken for a point of equal weight.
                    let limit = self.in_steps(limit).min(1e20);
                    let alpha = (error / (2.0 * weight * limit + 1.0).sqrt()).clamp(1e-3, 1.0);
                    codes.query.allowance_per_weight[level] = (1.0 + alpha) * limit * COARSE_HALF;
                    (1.0 + alpha) * limit * weight + (1.0 + alpha.recip()) * error * error
                }
            };
            let squared_radius = (squared_radius * COARSE_RADIUS_FACTOR).min(COARSE_MAX_RADIUS)
                as i32
                + COARSE_TRUNCATION;
            codes.query.floors[level] =
                (codes.sums_of_squares[level] - squared_radius).div_euclid(2);
        }
    }
}
