//! The arithmetic that decides results. Its order of operations is fixed and nothing is
//! fused, so every back end rounds alike.

use super::isa::{Isa, unrolled};
use crate::descriptors::{DescriptorsView, Row, with_values};

/// The squared Euclidean distance.
#[inline(always)]
pub fn squared_distance(_: impl Isa, a: Row<'_>, b: Row<'_>) -> f64 {
    match (a, b) {
        (Row::Bytes(a), Row::Bytes(b)) => between_bytes(a, b),
        _ => with_values!(a, |a| with_values!(b, |b| between(a, b))),
    }
}

/// Equal to [`between`], since neither rounds. 65,536 × 255² fits in a `u32`.
#[inline(always)]
fn between_bytes(a: &[u8], b: &[u8]) -> f64 {
    #[inline(always)]
    fn sum(a: &[u8], b: &[u8]) -> i32 {
        let gaps = a.iter().zip(b).map(|(&a, &b)| i32::from(i16::from(a) - i16::from(b)));
        gaps.fold(0, |sum, gap| sum.wrapping_add(gap * gap))
    }
    f64::from(sum(a, b) as u32)
}

#[inline(always)]
fn between<A: Copy + Into<f64>, B: Copy + Into<f64>>(a: &[A], b: &[B]) -> f64 {
    const WIDTH: usize = 16;
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<WIDTH>(), b.as_chunks::<WIDTH>());
    let mut sums = [0.0; WIDTH];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        sums = unrolled!(0.0; WIDTH, |i| sums[i] + squared_gap(a[i], b[i]));
    }
    // Without this barrier the compiler vectorises the loop above only two lanes wide, to match
    // the final additions.
    let halves = std::hint::black_box(unrolled!(0.0; 8, |i| sums[i] + sums[i + 8]));
    let quarters = unrolled!(0.0; 4, |i| halves[i] + halves[i + 4]);
    let rest = a_rest.iter().zip(b_rest).fold(0.0, |sum, (&a, &b)| sum + squared_gap(a, b));
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]) + rest
}

#[inline(always)]
fn squared_gap(a: impl Into<f64>, b: impl Into<f64>) -> f64 {
    let gap = a.into() - b.into();
    gap * gap
}

/// The point that lies `share` of the way from `a` to `b`.
#[inline(always)]
pub fn blend(_: impl Isa, a: Row<'_>, b: Row<'_>, share: f64, out: &mut [f64]) {
    #[inline(always)]
    fn run<A: Copy + Into<f64>, B: Copy + Into<f64>>(
        a: &[A],
        b: &[B],
        share: f64,
        out: &mut [f64],
    ) {
        for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
            *out = a.into() + (b.into() - a.into()) * share;
        }
    }
    with_values!(a, |a| with_values!(b, |b| run(a, b, share, out)));
}

/// Adds `weight` times `row` to `sums`.
#[inline(always)]
pub fn accumulate(_: impl Isa, row: Row<'_>, weight: f64, sums: &mut [f64]) {
    #[inline(always)]
    fn run<T: Copy + Into<f64>>(values: &[T], weight: f64, sums: &mut [f64]) {
        for (sum, &value) in sums.iter_mut().zip(values) {
            *sum += weight * value.into();
        }
    }
    with_values!(row, |values| run(values, weight, sums));
}

/// A row's weight toward a word.
#[derive(Debug, Clone, Copy, Default)]
pub struct Vote {
    pub row: u32,
    pub weight: f32,
}

/// Adds to `sums` each voting row's offset from `centre`, times its weight.
#[inline(always)]
pub fn add_votes(
    _: impl Isa,
    rows: DescriptorsView<'_>,
    votes: &[Vote],
    centre: &[f32],
    sums: &mut [f32],
) {
    #[inline(always)]
    fn run<T: Copy + Into<f64>>(values: &[T], weight: f32, centre: &[f32], sums: &mut [f32]) {
        for ((sum, &value), centre) in sums.iter_mut().zip(values).zip(centre) {
            *sum += weight * (value.into() as f32 - centre);
        }
    }
    for vote in votes {
        with_values!(rows.row(vote.row as usize), |values| run(values, vote.weight, centre, sums));
    }
}
