//! Making the codes that [`Isa::narrow_dot`] multiplies: for the coarse filter, and for brute force.

use bytemuck::cast_slice_mut;

use super::fine::{Grid, round};
use super::isa::{CodeFormat, Floats, Isa, LANES, Vector, unrolled};
use crate::bounds::{self, BALL_CLAMP_ERROR};
use crate::descriptors::Row;

/// Rows are asked for this many before their turn.
const PREFETCH_AHEAD: usize = 8;

/// The offset of the fine filter's stored codes, and the format of narrow ones.
#[inline(always)]
pub fn code_formats<I: Isa>(_: I) -> (u8, CodeFormat) {
    (I::CODE_OFFSET, I::NARROW)
}

/// What a product with a point needs besides its codes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Terms {
    pub sum_of_squares: i32,
    /// See [`Isa::narrow_start`].
    pub start: i32,
}

/// Sums the lanes of each half, in one order on every back end.
#[inline(always)]
fn half_sums(Floats(v): Floats) -> [f32; 2] {
    let quad = unrolled!(0.0; 4, |i| (v[i] + v[i + 8]) + (v[i + 4] + v[i + 12]));
    [quad[0] + quad[1], quad[2] + quad[3]]
}

/// Sums codes and their squares, which floats hold exactly for narrow codes.
struct CodeSums<I: Isa> {
    codes: I::Vector,
    squares: I::Vector,
}

impl<I: Isa> CodeSums<I> {
    #[inline(always)]
    fn new(isa: I) -> Self {
        Self { codes: isa.splat(0.0), squares: isa.splat(0.0) }
    }

    #[inline(always)]
    fn add(&mut self, whole: I::Vector) {
        (self.codes, self.squares) = (self.codes + whole, whole.mul_add(whole, self.squares));
    }

    #[inline(always)]
    fn terms(self, isa: I) -> Terms {
        let [first, second] = half_sums(self.codes.store());
        Terms {
            sum_of_squares: self.squares.sum() as i32,
            start: isa.narrow_start([first as i32, second as i32]),
        }
    }
}

/// Puts a point of at most 256 axes on the coarse `grid`. It is clamped to the cube, and then each
/// half to its ball. Returns its terms, and in steps the error of its codes.
#[inline(always)]
pub fn quantise_coarsely<I: Isa>(
    isa: I,
    point: &[Floats],
    grid: &Grid,
    codes: &mut [[i8; LANES]],
) -> (Terms, f32) {
    #[inline(always)]
    fn in_cube<I: Isa>(isa: I, values: &Floats, centre: &Floats, grid: &Grid) -> I::Vector {
        let steps = (isa.load(values) - isa.load(centre)) * isa.splat(grid.steps_per_unit);
        steps.max(isa.splat(-I::NARROW.max_code)).min(isa.splat(I::NARROW.max_code))
    }
    let mut factors = isa.splat(1.0);
    if I::NARROW.max_half_norm.is_finite() {
        let mut squares = isa.splat(0.0);
        for (values, centre) in point.iter().zip(&grid.centre) {
            let steps = in_cube(isa, values, centre, grid);
            squares = steps.mul_add(steps, squares);
        }
        let radius = bounds::half_radius(I::NARROW.max_half_norm, point.len() * LANES);
        let squares = half_sums(squares.store());
        let halves = unrolled!(0.0; 2, |half| radius / squares[half].sqrt().max(radius));
        factors = isa.load(&Floats(unrolled!(0.0; LANES, |lane| halves[lane / 2 % 2])));
    }
    let (mut sums, mut error) = (CodeSums::new(isa), isa.splat(0.0));
    for ((values, centre), codes) in point.iter().zip(&grid.centre).zip(codes) {
        let steps = in_cube(isa, values, centre, grid) * factors;
        let whole = round(isa, steps, codes);
        sums.add(whole);
        error = (steps - whole).mul_add(steps - whole, error);
    }
    // The first roundings were relative to the coordinates in the cube, before any scaling.
    let squared_norm = (point.len() * LANES) as f32 * I::NARROW.max_code * I::NARROW.max_code;
    (sums.terms(isa), bounds::code_error(error.sum(), squared_norm) + BALL_CLAMP_ERROR)
}

/// The largest squared norm of a half of any row less `centre`, and the largest squared coordinate.
/// Nothing is fused, so that every back end chooses the same grid. `row` is room for one.
#[inline(always)]
pub fn measure_rows<I: Isa>(
    isa: I,
    rows: &[Row<'_>],
    centre: &[Floats],
    row: &mut [Floats],
) -> (f32, f32) {
    let (mut half_norm, mut largest) = (0.0_f32, isa.splat(0.0));
    for (at, source) in rows.iter().enumerate() {
        if let Some(later) = rows.get(at + PREFETCH_AHEAD) {
            later.prefetch();
        }
        source.copy_to(cast_slice_mut(row));
        let mut squares = isa.splat(0.0);
        for (values, centre) in row.iter().zip(centre) {
            let gap = isa.load(values) - isa.load(centre);
            (squares, largest) = (squares + gap * gap, largest.max(gap * gap));
        }
        let [first, second] = half_sums(squares.store());
        half_norm = half_norm.max(first).max(second);
    }
    (half_norm, largest.store().0.into_iter().fold(0.0, f32::max))
}

/// Writes the codes and terms of rows that [`CodeFormat::NARROW`] holds on `grid`.
#[inline(always)]
pub fn quantise_rows<I: Isa>(
    isa: I,
    rows: &[Row<'_>],
    grid: &Grid,
    row: &mut [Floats],
    quads: &mut [i32],
    terms: &mut [Terms],
) {
    let codes: &mut [[i8; LANES]] = cast_slice_mut(quads);
    for ((source, codes), terms) in rows.iter().zip(codes.chunks_exact_mut(row.len())).zip(terms) {
        source.copy_to(cast_slice_mut(row));
        let mut sums = CodeSums::new(isa);
        for ((values, centre), codes) in row.iter().zip(&grid.centre).zip(codes) {
            sums.add(round(
                isa,
                (isa.load(values) - isa.load(centre)) * isa.splat(grid.steps_per_unit),
                codes,
            ));
        }
        *terms = sums.terms(isa);
    }
}
