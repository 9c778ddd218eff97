//! The fine filter: int8 bounds from all columns, on a grid fitted to each leaf.

use bytemuck::{Pod, cast, cast_slice};

use super::hits::Hits;
use super::isa::{Codes, Floats, Ints, Isa, LANES, Vector, plain_data, unrolled};
use crate::bounds::{self, MAX_STEPS};
use crate::key_rule::KeyRule;

/// The largest magnitude of a code.
const MAX_CODE: f32 = 127.0;

/// A cube of 255 points a side.
#[derive(Debug, Clone, Default)]
pub struct Grid {
    pub centre: Vec<Floats>,
    pub steps_per_unit: f32,
}

/// What putting a point on a grid did to it, in steps of the grid.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Quantised {
    /// The squared distance from the point to the cube.
    pub outside_squared: f32,
    /// At least the distance from the nearest point of the cube to the codes.
    pub error: f32,
    /// The factor, at most 1, by which the point was scaled toward the grid's centre.
    pub rescale: f32,
    /// Its largest coordinate, if it lies outside.
    pub largest: f32,
    /// Its squared norm, if it was scaled.
    pub norm_squared: f32,
    pub sum_of_codes: i32,
    pub sum_of_squares: i32,
}

/// Rounds values from -127 to 127 to `codes`, and returns those.
#[inline(always)]
pub(super) fn round<I: Isa>(isa: I, values: I::Vector, codes: &mut [i8; LANES]) -> I::Vector {
    /// Adding 1.5 × 2²³ rounds to a whole number, and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let shifted = values + isa.splat(ROUNDER);
    let stored = shifted.store();
    *codes = unrolled!(0; LANES, |i| stored.0[i].to_bits() as i8);
    shifted - isa.splat(ROUNDER)
}

/// Puts `point` on `grid`, after moving it toward the centre by the factor `rescale`.
#[inline(always)]
pub fn quantise<I: Isa>(
    isa: I,
    point: &[Floats],
    grid: &Grid,
    rescale: f32,
    codes: &mut [[i8; LANES]],
) -> Quantised {
    let (mut outside, mut error) = (isa.splat(0.0), isa.splat(0.0));
    let (mut largest, mut norm) = (isa.splat(0.0), isa.splat(0.0));
    let (mut sums, mut squares) =
        (isa.load_sums(&Ints::default()), isa.load_sums(&Ints::default()));
    for ((values, centre), codes) in point.iter().zip(&grid.centre).zip(&mut *codes) {
        let steps =
            (isa.load(values) - isa.load(centre)) * isa.splat(grid.steps_per_unit * rescale);
        let steps = steps.max(isa.splat(-MAX_STEPS)).min(isa.splat(MAX_STEPS));
        let inside = steps.max(isa.splat(-MAX_CODE)).min(isa.splat(MAX_CODE));
        let whole = round(isa, inside, codes);
        let (beyond, off) = (steps - inside, inside - whole);
        sums = isa.add_sums(sums, isa.truncate(whole));
        squares = isa.add_sums(squares, isa.truncate(whole * whole));
        (largest, norm) = (largest.max(steps * steps), steps.mul_add(steps, norm));
        outside = beyond.mul_add(beyond, outside);
        error = off.mul_add(off, error);
    }
    let sum_of_codes = isa.store_sums(sums).0.iter().sum();
    let sum_of_squares = isa.store_sums(squares).0.iter().sum();
    let outside_squared = outside.sum();
    Quantised {
        outside_squared,
        error: bounds::code_error(error.sum(), outside_squared + sum_of_squares as f32),
        rescale,
        largest: if outside_squared > 0.0 {
            largest.store().0.into_iter().fold(0.0, f32::max).sqrt()
        } else {
            MAX_CODE
        },
        norm_squared: if rescale < 1.0 { norm.sum() } else { 0.0 },
        sum_of_codes,
        sum_of_squares,
    }
}

/// What a panel knows of each of its points besides the codes.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct PanelHeader {
    pub sums_of_squares: Ints,
    /// At least the distance from the point to its codes; minus infinity in an unused lane.
    pub errors: Floats,
    pub weights: Floats,
    pub ids: [u32; LANES],
}

plain_data!(PanelHeader);

/// The panels of a leaf.
pub struct FinePanels {
    pub headers: Vec<PanelHeader>,
    /// The same number of quads for each panel.
    pub codes: Vec<Codes>,
    pub step: f32,
}

/// A query on a leaf's grid.
pub struct FineQuery<'a> {
    pub codes: &'a [i32],
    pub quantised: &'a Quantised,
    pub bounder: &'a KeyBounder,
    pub limit: f32,
    /// What its hits are marked with.
    pub owner: u32,
}

/// What turns a query's computed distances into bounds on keys.
#[derive(Debug, Clone, Copy, Default)]
pub struct KeyBounder {
    pub rule: KeyRule,
    pub weight: f32,
    /// At least the distance from the query's coordinates to where they should be.
    pub abs_error: f32,
    /// See [`bounds::rel_error_factor`].
    pub rel_error_factor: f32,
}

impl KeyBounder {
    /// The least key of points that lie within `errors` of positions `distances` away.
    #[inline(always)]
    pub(super) fn bound<I: Isa>(
        &self,
        isa: I,
        distances: I::Vector,
        errors: I::Vector,
        weights: &Floats,
    ) -> I::Vector {
        let gaps =
            distances * isa.splat(self.rel_error_factor) - (errors + isa.splat(self.abs_error));
        let gaps = gaps.max(isa.splat(0.0));
        let weights = isa.load(weights) + isa.splat(self.weight);
        match self.rule {
            KeyRule::Additive => gaps.mul_add(gaps, weights),
            KeyRule::Ward => gaps * gaps / weights,
        }
    }
}

/// Adds to `hits` each point of the `chosen` halves of panels whose key may be within the limit.
/// Returns the number of points that it looked at.
#[inline(always)]
pub fn fine_filter<I: Isa>(
    isa: I,
    panels: &FinePanels,
    mut chosen: u64,
    query: &FineQuery<'_>,
    hits: &mut Hits,
) -> u64 {
    if I::HAS_32_REGISTERS {
        // A whole panel is one register, so either half brings the other.
        const FIRST_HALVES: u64 = u64::MAX / 3;
        chosen = ((chosen | chosen >> 1) & FIRST_HALVES) * 3;
    }
    let points = chosen.count_ones() as usize * LANES / 2;
    hits.reserve(points + LANES);
    if I::HAS_32_REGISTERS {
        while chosen.count_ones() >= 8 {
            block::<I, 4, 2>(isa, panels, &mut chosen, query, hits);
        }
    } else {
        while chosen.count_ones() >= 3 {
            block::<I, 2, 1>(isa, panels, &mut chosen, query, hits);
        }
    }
    while chosen != 0 {
        block::<I, 1, 4>(isa, panels, &mut chosen, query, hits);
    }
    points as u64
}

/// Two halves of panels, which are filtered as one panel.
#[derive(Clone, Copy)]
struct Halves {
    /// Each is twice its panel's position, plus 1 for the second half.
    halves: [usize; 2],
    /// Only the first eight if there was no second half to take.
    lanes: u16,
}

impl Halves {
    /// Takes the first two of the `remaining` halves.
    #[inline(always)]
    fn take<I: Isa>(remaining: &mut u64) -> Self {
        let (first, rest) = (remaining.trailing_zeros() as usize, *remaining & (*remaining - 1));
        *remaining = rest & rest.wrapping_sub(1);
        match rest {
            _ if I::HAS_32_REGISTERS => Self { halves: [first & !1, first | 1], lanes: u16::MAX },
            0 => Self { halves: [first; 2], lanes: 0xff },
            _ => Self { halves: [first, rest.trailing_zeros() as usize], lanes: u16::MAX },
        }
    }

    /// The lines of each half, from an array with `count` lines for each panel, at even positions.
    #[inline(always)]
    fn lines<T: Pod>(self, panels: &[T], count: usize) -> [&[HalfLine]; 2] {
        let all: &[HalfLine] = cast_slice(panels);
        unrolled!(all; 2, |at| &all[self.halves[at] / 2 * 2 * count + self.halves[at] % 2..][..2 * count - 1])
    }
}

type HalfLine = [i32; LANES / 2];

/// Joins the halves of a line.
///
/// # Safety
///
/// `halves` come from [`Halves::lines`] for more than `line` lines.
#[inline(always)]
unsafe fn line_of<T: Pod>(halves: [&[HalfLine]; 2], line: usize) -> T {
    // SAFETY: both slices hold position `2 * line`.
    cast(unsafe { [*halves[0].get_unchecked(2 * line), *halves[1].get_unchecked(2 * line)] })
}

/// Filters the first `2 * P` of the halves, each pair in `PARTS` partial sums that hide the latency
/// of the products.
#[inline(always)]
fn block<I: Isa, const P: usize, const PARTS: usize>(
    isa: I,
    panels: &FinePanels,
    remaining: &mut u64,
    &FineQuery { codes, quantised, bounder, limit, owner }: &FineQuery<'_>,
    hits: &mut Hits,
) {
    let chosen =
        unrolled!(Halves { halves: [0; 2], lanes: 0 }; P, |_p| Halves::take::<I>(remaining));
    let quads = codes.len();
    let lines = unrolled!([&[][..]; 2]; P, |p| chosen[p].lines(&panels.codes, quads));
    let mut sums = [[isa.splat_sums(0); PARTS]; P];
    let whole = quads / PARTS * PARTS;
    for start in (0..whole).step_by(PARTS) {
        for p in 0..P {
            for (part, sum) in sums[p].iter_mut().enumerate() {
                // SAFETY: `start + part` is below `whole`, and there are `quads` lines and codes.
                let (line, quad) = unsafe {
                    (line_of(lines[p], start + part), *codes.get_unchecked(start + part))
                };
                *sum = isa.dot(*sum, &line, quad);
            }
        }
    }
    for (at, &quad) in codes.iter().enumerate().skip(whole) {
        for p in 0..P {
            // SAFETY: `at` is below `quads`.
            sums[p][0] = isa.dot(sums[p][0], &unsafe { line_of(lines[p], at) }, quad);
        }
    }
    for p in 0..P {
        let fields = chosen[p].lines(&panels.headers, 4);
        // SAFETY: a header is four lines.
        let header = unsafe { unrolled!(Ints::default(); 4, |field| line_of(fields, field)) };
        let header: &PanelHeader = &cast(header);
        let mut dots = sums[p][0];
        for &part in &sums[p][1..] {
            dots = isa.add_sums(dots, part);
        }
        // Taking out the stored codes' offset may wrap, but the true product fits in an `i32`.
        let offset = i32::from(I::CODE_OFFSET).wrapping_mul(quantised.sum_of_codes);
        let dots = isa.store_sums(isa.sub_sums(dots, isa.splat_sums(offset)));
        let (squared_steps, own_error) = if quantised.rescale < 1.0 {
            (from_rescaled(isa, &dots, header, quantised, bounder.rel_error_factor), 0.0)
        } else {
            (between_codes(isa, &dots, header, quantised), quantised.error)
        };
        let distances = squared_steps.sqrt() * isa.splat(panels.step);
        let errors = isa.load(&header.errors) + isa.splat(own_error * panels.step);
        let bounds = bounder.bound(isa, distances, errors, &header.weights);
        hits.push(
            isa,
            isa.at_most(bounds, limit) & chosen[p].lanes,
            bounds.store(),
            header.ids,
            owner,
        );
    }
}

/// With q′ the query q clamped to the cube, ‖q − p‖² ≥ ‖q′ − p‖² + ‖q − q′‖² for every p in it.
#[inline(always)]
fn between_codes<I: Isa>(
    isa: I,
    dots: &Ints,
    header: &PanelHeader,
    quantised: &Quantised,
) -> I::Vector {
    // ‖p‖² + ‖q‖² − 2 p·q may need all 32 bits, but only signed integers convert to floats in one
    // instruction. So it is halved, which rounds down, and doubled as a float.
    let halves = Floats(unrolled!(0.0; LANES, |i| {
        let squares = header.sums_of_squares.0[i].wrapping_add(quantised.sum_of_squares);
        (squares.wrapping_sub(dots.0[i].wrapping_mul(2)) as u32 >> 1) as i32 as f32
    }));
    isa.load(&halves).mul_add(isa.splat(2.0), isa.splat(quantised.outside_squared))
}

/// For a query q that was scaled by z < 1 to codes c with an error e, bounds ‖q − p‖² by
/// ‖q‖² + ‖p‖² − 2 (c·p + e ‖p‖) / z.
#[inline(always)]
fn from_rescaled<I: Isa>(
    isa: I,
    dots: &Ints,
    header: &PanelHeader,
    quantised: &Quantised,
    rel_error_factor: f32,
) -> I::Vector {
    let dots = isa.load(&Floats(unrolled!(0.0; LANES, |i| dots.0[i] as f32)));
    let squares = isa.load(&Floats(unrolled!(0.0; LANES, |i| header.sums_of_squares.0[i] as f32)));
    let own = isa.splat(quantised.norm_squared / quantised.rescale / quantised.rescale);
    let most_dots = squares.sqrt().mul_add(isa.splat(quantised.error), dots);
    let squared = (own + squares) * isa.splat(rel_error_factor)
        - most_dots * isa.splat(2.0 / quantised.rescale);
    squared.max(isa.splat(0.0))
}
