//! Float32 bounds on the distances from a few queries to each of a few words, as
//! ‖q‖² + ‖w‖² − 2 q·w less its rounding error.

use bytemuck::{cast_slice, cast_slice_mut};

use super::isa::{Floats, Isa, LANES, Vector, unrolled};
use crate::bounds::{FLAT_MAX_SQUARED_NORM, UNDERFLOW_ERROR, flat_norm_factor};
use crate::descriptors::Row;

/// The queries that pass over the words together. Their sums fill AVX2's registers.
pub const FLAT_GROUP: usize = 6;
/// The bound of a lane that has no word, or whose word has been taken.
pub const NO_WORD: f32 = f32::MAX;
/// While the least bound is sought, this many of its low bits hold its panel's position.
const TAG_BITS: u32 = 4;
pub const MAX_FLAT_PANELS: usize = 1 << TAG_BITS;

/// Words, less an `origin` and times a `scale`, in panels.
pub struct FlatPanels {
    pub dim: usize,
    pub origin: Vec<Floats>,
    /// A power of two.
    pub scale: f32,
    /// For each panel, a line for each column: −2 times its words' coordinates.
    pub lines: Vec<Floats>,
    /// Each word's squared norm, times [`flat_norm_factor`].
    pub norms: Vec<Floats>,
}

/// Fills a block of `out` for each query and panel. There is one query, or a whole group, and `centred`
/// has room for as many, with zeros past their columns.
#[inline(always)]
pub fn flat_bounds<I: Isa>(
    isa: I,
    words: &FlatPanels,
    queries: &[Row<'_>],
    centred: &mut [Floats],
    out: &mut [Floats],
) {
    match queries.len() {
        1 => bound_group::<I, 1, 4>(isa, words, queries, centred, out),
        _ if I::HAS_32_REGISTERS => {
            bound_group::<I, FLAT_GROUP, 2>(isa, words, queries, centred, out)
        }
        _ => bound_group::<I, FLAT_GROUP, 1>(isa, words, queries, centred, out),
    }
}

/// Takes `R` queries over `P` panels at a time.
#[inline(always)]
fn bound_group<I: Isa, const R: usize, const P: usize>(
    isa: I,
    words: &FlatPanels,
    queries: &[Row<'_>],
    centred: &mut [Floats],
    out: &mut [Floats],
) {
    let blocks = words.origin.len();
    let norms =
        unrolled!(0.0; R, |r| centre(isa, words, queries[r], &mut centred[r * blocks..][..blocks]));
    let rows = unrolled!(&[][..]; R, |r| &cast_slice(&centred[r * blocks..])[..words.dim]);
    let whole = words.norms.len() / P * P;
    for first in (0..whole).step_by(P) {
        bound_panels::<I, R, P>(isa, words, first, rows, norms, out);
    }
    for first in whole..words.norms.len() {
        bound_panels::<I, R, 1>(isa, words, first, rows, norms, out);
    }
}

/// Brings a query into the words' frame, and returns its own term of every bound.
#[inline(always)]
fn centre<I: Isa>(isa: I, words: &FlatPanels, query: Row<'_>, out: &mut [Floats]) -> f32 {
    query.copy_to(cast_slice_mut(out));
    let mut squares = isa.splat(0.0);
    for (block, origin) in out.iter_mut().zip(&words.origin) {
        let values = (isa.load(block) - isa.load(origin)) * isa.splat(words.scale);
        (*block, squares) = (values.store(), values.mul_add(values, squares));
    }
    let squared_norm = squares.sum();
    if squared_norm < FLAT_MAX_SQUARED_NORM {
        return squared_norm * flat_norm_factor(words.dim) - UNDERFLOW_ERROR;
    }
    // Its products could overflow, so every bound is made 0.
    out.fill(Floats::default());
    -FLAT_MAX_SQUARED_NORM
}

#[inline(always)]
fn bound_panels<I: Isa, const R: usize, const P: usize>(
    isa: I,
    words: &FlatPanels,
    first: usize,
    rows: [&[f32]; R],
    norms: [f32; R],
    out: &mut [Floats],
) {
    let dim = words.dim;
    let rows = unrolled!(rows[0]; R, |r| &rows[r][..dim]);
    let lines = unrolled!(&words.lines[..]; P, |p| &words.lines[(first + p) * dim..][..dim]);
    let mut sums = [[isa.splat(0.0); P]; R];
    for column in 0..dim {
        let line = unrolled!(isa.splat(0.0); P, |p| isa.load(&lines[p][column]));
        for r in 0..R {
            let value = isa.splat(rows[r][column]);
            for p in 0..P {
                sums[r][p] = line[p].mul_add(value, sums[r][p]);
            }
        }
    }
    for (r, sums) in sums.into_iter().enumerate() {
        for (panel, sum) in (first..).zip(sums) {
            let bound = sum + (isa.load(&words.norms[panel]) + isa.splat(norms[r]));
            out[r * words.norms.len() + panel] = bound.max(isa.splat(0.0)).store();
        }
    }
}

/// A value that none of the `bounds` is below, and the position of one that is about that low.
#[inline(always)]
pub fn least_bound<I: Isa>(isa: I, bounds: &[Floats]) -> (f32, usize) {
    const TAG: u32 = (1 << TAG_BITS) - 1;
    let mut tagged = isa.splat(NO_WORD);
    for (panel, block) in (0..).zip(bounds) {
        tagged = tagged.min(isa.load(block).tagged(!TAG as i32, panel));
    }
    let least = tagged.least();
    let (bits, lane) = (least.to_bits(), isa.at_most(tagged, least).trailing_zeros());
    (f32::from_bits(bits & !TAG), (bits & TAG) as usize * LANES + lane as usize)
}
