//! Why the search is exact: every safety margin, with the inequality that it keeps.
//!
//! Nothing here may be tuned. What may is in `tuning.rs`, and changes only the time taken.
//!
//! A search returns what a float64 scan would if it offers its collector every point whose key is
//! within the limit. So it suffices that no bound exceeds the key that it stands for. Both key
//! rules grow with the distance, so it suffices to bound distances from below.
//!
//! Write u = 2⁻²⁴ for float32's relative rounding error, and n ≤ 65,536 for the columns.
//!
//! 1. **Maps.** Subtracting an origin, clamping to a convex set and projecting onto orthonormal
//!    axes move no two points apart, and scaling by s multiplies every distance by s. So for any
//!    composition φ of these, s ‖x − y‖ ≥ ‖φx − φy‖.
//! 2. **Stored points.** What is stored is x̃, with a known absolute error eₓ ≥ ‖x̃ − φx‖. By the
//!    triangle inequality, s ‖x − y‖ ≥ ‖x̃ − ỹ‖ − eₓ − e_y. The errors come from
//!    [`centred_error`], [`leading_error`] and [`code_error`].
//! 3. **Nodes.** A child's ball and bounding box hold every point below it together with its
//!    error, so the distance to either bounds the distance to all of them. See [`RADIUS_FACTOR`].
//! 4. **Computed distances.** ‖x̃ − ỹ‖ is exact for codes, and otherwise a float32 sum that is
//!    multiplied by [`rel_error_factor`].
//! 5. **The comparison.** Turning a distance into a key rounds a few more times, which
//!    [`LIMIT_FACTOR`] covers. The coarse filter compares integers instead, with the `COARSE`
//!    margins.
//!
//! `index/lbtree/tests.rs` checks each bound directly against exact keys.

/// float32's relative rounding error.
const U: f32 = f32::EPSILON / 2.0;

/// Centred coordinates are clamped to this (step 1), so that n of their squares, each at most 2⁷⁸,
/// sum without overflow.
pub const MAX_COORDINATE: f64 = (1_u64 << 38) as f64;

/// Grid coordinates are clamped to this for the same reason, since a step may be tiny.
pub const MAX_STEPS: f32 = (1_u64 << 40) as f32;

/// Added to every absolute error. Underflow changes each of n squares by less than 2⁻¹⁴⁹, and so a
/// distance by less than √(n 2⁻¹⁴⁹) < 2⁻⁶⁰.
pub const UNDERFLOW_ERROR: f32 = 1.0 / (1_u64 << 60) as f32;

/// At least ‖x̃ − φx‖ for centred coordinates of the computed `norm`.
///
/// Each is rounded once in float64, and once more if float32 cannot hold it, so the error is at most
/// 2⁻⁵³ ‖φx‖ or (u + 2⁻⁵³) ‖φx‖. The factor 1.01 covers the norm's own error, under (n / 16 + 5) u.
#[inline]
pub fn centred_error(norm: f32, was_rounded: bool) -> f32 {
    let relative = if was_rounded { U } else { f64::EPSILON as f32 };
    norm * relative * 1.01 + UNDERFLOW_ERROR
}

/// Axes are used only if QᵀQ is this close to the identity in every entry, so that
/// ‖Q‖₂² ≤ 1 + 128 × 10⁻⁹ for up to 128 axes.
pub const ORTHONORMAL_TOLERANCE: f64 = 1e-9;

/// Axes are multiplied by this before they are rounded to float32, so that they stretch nothing:
/// ‖B‖₂ ≤ (1 − 2 × 10⁻⁶)(1 + 10⁻⁷) + √128 u < 1.
pub const AXIS_FACTOR: f64 = 1.0 - 2e-6;

/// At least ‖x̃ − φx‖ for leading coordinates, given the error and norm of the centred ones.
///
/// Each of `axes` coordinates is a sum of n rounded products with a unit vector, and so is within
/// 1.02 n u ‖x‖ of its value. Four more roundings are allowed for the sides of a bounding box.
#[inline]
pub fn leading_error(centred_error: f32, norm: f32, columns: usize, axes: usize) -> f32 {
    centred_error + norm * ((columns + 4) as f32 * (axes as f32).sqrt() * U * 1.02)
}

/// Rounds up the root of a float32 sum of n squares, taken in 16 lanes: its relative error is under
/// (n / 16 + 5) u < 3 × 10⁻⁴.
pub const ROOT_FACTOR: f32 = 1.001;

/// In steps, at least the distance from a point's codes to its exact position clamped to the grid.
///
/// `squared_remainders` is what rounding to whole steps removed. The coordinates in steps, whose
/// squared norm is `squared_norm`, took three roundings before that: 3u ‖x‖ ≤ 8u ‖x‖.
#[inline]
pub fn code_error(squared_remainders: f32, squared_norm: f32) -> f32 {
    squared_remainders.sqrt() * ROOT_FACTOR + 8.0 * U * squared_norm.sqrt()
}

/// Rounds up a node's radius, the root of a sum of 32 squares in four chains: its relative error is
/// under 14u < 10⁻⁵.
pub const RADIUS_FACTOR: f32 = 1.0 + 1e-5;

/// Rounds down a distance computed in float32. Over all columns its relative error is under
/// (n / 16 + 8) u, and in a node under 20u; both are below (n + 256) u / 4.
#[inline]
pub fn rel_error_factor(columns: usize) -> f32 {
    1.0 - (columns + 256) as f32 * U / 4.0
}

/// Rounds up a limit. A bound's subtraction, its square, both weights, their sum and the key's last
/// operation each round once, and so does the limit itself: 10u < 4 × 10⁻⁶. The float64 key's own
/// error, under (n / 16 + 8) 2⁻⁵³, fits in what is left.
pub const LIMIT_FACTOR: f64 = 1.0 + 4e-6;

/// An additive weight is capped at this, so that sums stay finite. Lowering it only lowers bounds.
pub const MAX_WEIGHT: f64 = 1e30;

/// Rounds up the coarse filter's squared radius, which takes under 20 float32 operations:
/// 20u < 10⁻⁵.
pub const COARSE_RADIUS_FACTOR: f32 = 1.0 + 1e-5;

/// Added to that radius as an integer. Truncating it loses under 1, and truncating Ward's allowance,
/// which is halved, under 2.
pub const COARSE_TRUNCATION: i32 = 4;

/// The ½ in Ward's allowance, rounded up for its under 10 float32 operations: 10u < 2 × 10⁻⁴.
pub const COARSE_HALF: f32 = 0.5001;

/// Caps on the coarse filter's terms, in squared steps, which keep its sums within `i32`. Codes on
/// 256 axes are under 2²⁴ apart, so a capped allowance or radius still passes every point:
/// 2²⁴ < 2²⁸ and 2²⁴ + 2²⁸ < 2³⁰. A capped weight only passes more.
pub const COARSE_MAX_TERM: f32 = (1 << 28) as f32;
pub const COARSE_MAX_RADIUS: f32 = (1 << 30) as f32;

/// Without a dot-product instruction, products are summed in 16 bits, two codes at a time. One
/// operand is stored unsigned, plus this, and such a pair must not saturate: 2 × 180 × 90 < 2¹⁵.
pub const NARROW_MAX_CODE: u8 = 90;

/// The 16-bit sums may wrap on the way, but must end in range. Each is the product of one half of
/// two points' codes, so by Cauchy and Schwarz 181² < 2¹⁵ suffices.
pub const NARROW_MAX_HALF_NORM: f32 = 181.0;

/// The radius that one half of a point on `axes` axes may have before it is rounded. Rounding moves
/// each of its coordinates by at most ½, and 0.01 covers the radius's own rounding.
pub fn half_radius(max_half_norm: f32, axes: usize) -> f32 {
    max_half_norm - 0.5 * (axes.div_ceil(4) as f32 * 2.0).sqrt() - 0.01
}

/// In steps, the error of scaling both halves into their balls. Each factor is within 30u of its
/// value, for up to 256 axes: 30u × 181 √2 < 10⁻³.
pub const BALL_CLAMP_ERROR: f32 = 1e-3;

/// The flat scan scales its words' coordinates to under twice this.
pub const FLAT_MAX_COORDINATE: f64 = (1_u64 << 38) as f64;

/// It bounds only queries of a smaller squared norm. A word's is under 2⁷⁸ n ≤ 2⁹⁴, so every sum
/// stays under 2¹⁰², and any larger value marks a lane without a word.
pub const FLAT_MAX_SQUARED_NORM: f32 = (1_u128 << 100) as f32;
pub const FLAT_MAX_BOUND: f32 = 4.0 * FLAT_MAX_SQUARED_NORM;

/// Lowers both squared norms in ‖q‖² + ‖w‖² − 2 q·w by the whole error of that sum.
///
/// With S = ‖q‖² + ‖w‖² ≥ 2 |q·w|, the product is within (n + 1) u S, the norms within (n / 16 + 8) u S,
/// and the two additions within 3u S. Rounding the coordinates moves the sum by under 5u S.
/// [`UNDERFLOW_ERROR`] covers what underflows.
#[inline]
pub fn flat_norm_factor(columns: usize) -> f32 {
    1.0 - (2 * columns + 32) as f32 * U
}

/// Rounds down a bound that is derived from float64 linkage distances, and up a slice's width.
///
/// It covers a relative error of 10⁻¹² in those distances. Means are not centred, so on rows whose
/// offset is over 10⁴ times their spacing the error can be larger. Merges can then swap, but only
/// those whose heights are equal to within that error.
pub const LINKAGE_MARGIN: f64 = 1e-12;
