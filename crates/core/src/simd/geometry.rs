//! Float32 kernels: transforming points, and bounding distances to the children of a node.

use bytemuck::cast_slice_mut;

use super::fine::KeyBounder;
use super::isa::{Floats, Isa, LANES, Vector, unrolled};
use crate::bounds::MAX_COORDINATE;
use crate::descriptors::{Row, with_values};
use crate::tuning::BOX_WEIGHT;

/// Writes `(row - origin) * scale` as `f32`. Returns its norm, and whether that rounded it.
#[inline(always)]
pub fn centre<I: Isa>(
    isa: I,
    row: Row<'_>,
    origin: &[f64],
    scale: f64,
    out: &mut [Floats],
) -> (f32, bool) {
    #[inline(always)]
    fn run<T: Copy + Into<f64>>(row: &[T], origin: &[f64], scale: f64, out: &mut [f32]) -> bool {
        let mut rounded = false;
        for ((out, &value), origin) in out.iter_mut().zip(row).zip(origin) {
            let moved = ((value.into() - origin) * scale).clamp(-MAX_COORDINATE, MAX_COORDINATE);
            *out = moved as f32;
            rounded |= f64::from(*out) != moved;
        }
        rounded
    }
    let rounded = with_values!(row, |row| run(row, origin, scale, cast_slice_mut(out)));
    let mut squares = isa.splat(0.0);
    for block in &*out {
        squares = isa.load(block).mul_add(isa.load(block), squares);
    }
    (squares.sum().sqrt(), rounded)
}

/// Multiplies `row` by a matrix, of which `basis` holds `out.len()` blocks for each column.
#[inline(always)]
pub fn rotate<I: Isa>(isa: I, row: &[f32], basis: &[Floats], out: &mut [Floats]) {
    /// `PARTS` partial sums hide the latency of the additions.
    #[inline(always)]
    fn run<I: Isa, const BLOCKS: usize, const PARTS: usize>(
        isa: I,
        row: &[f32],
        basis: &[Floats],
        out: &mut [Floats],
    ) {
        let columns = basis.as_chunks::<BLOCKS>().0;
        let mut sums = [[isa.splat(0.0); BLOCKS]; PARTS];
        for (values, columns) in
            row.as_chunks::<PARTS>().0.iter().zip(columns.as_chunks::<PARTS>().0)
        {
            for part in 0..PARTS {
                for (sum, block) in sums[part].iter_mut().zip(&columns[part]) {
                    *sum = isa.load(block).mul_add(isa.splat(values[part]), *sum);
                }
            }
        }
        for (block, out) in out[..BLOCKS].iter_mut().enumerate() {
            let mut total = sums[0][block];
            for part in &sums[1..] {
                total = total + part[block];
            }
            *out = total.store();
        }
    }
    match out.len() {
        1 => run::<I, 1, 4>(isa, row, basis, out),
        2 => run::<I, 2, 4>(isa, row, basis, out),
        4 if I::HAS_32_REGISTERS => run::<I, 4, 2>(isa, row, basis, out),
        4 => run::<I, 4, 1>(isa, row, basis, out),
        _ => run::<I, 8, 1>(isa, row, basis, out),
    }
}

/// The sixteen children of a node, side by side. Each lies within a ball and a bounding box.
pub struct Children {
    /// Minus infinity in an unused lane.
    pub radii: Floats,
    /// The weight in each child that gives the smallest key.
    pub weights: Floats,
    /// A block for each coordinate; an even number of them.
    pub means: Vec<Floats>,
    /// The lower and upper side of the boxes on each of the first axes; an even number of them.
    pub boxes: Vec<[Floats; 2]>,
}

/// How far a query is from each of sixteen children.
#[derive(Debug, Clone, Copy, Default)]
pub struct ChildBounds {
    /// No point in the child has a smaller key.
    pub bounds: Floats,
    /// Least for the child that most likely holds the nearest point.
    pub descent_scores: Floats,
    /// A bit for each child whose bound is within the limit.
    pub open: u16,
}

/// Bounds the keys in each child by ‖mean − point‖ − radius, or by the distance to its box.
#[inline(always)]
pub fn bound_children<I: Isa>(
    isa: I,
    children: &Children,
    point: &[f32],
    bounder: &KeyBounder,
    limit: f32,
    out: &mut ChildBounds,
) {
    let zero = isa.splat(0.0);
    let (point, mut to_means, mut to_boxes) = (point.as_chunks::<2>().0, [zero; 2], [zero; 2]);
    for (means, values) in children.means.as_chunks::<2>().0.iter().zip(point) {
        for i in 0..2 {
            let gap = isa.load(&means[i]) - isa.splat(values[i]);
            to_means[i] = gap.mul_add(gap, to_means[i]);
        }
    }
    for (sides, values) in children.boxes.as_chunks::<2>().0.iter().zip(point) {
        for i in 0..2 {
            let value = isa.splat(values[i]);
            let gap = value - value.max(isa.load(&sides[i][0])).min(isa.load(&sides[i][1]));
            to_boxes[i] = gap.mul_add(gap, to_boxes[i]);
        }
    }
    let (to_means, to_boxes) =
        ((to_means[0] + to_means[1]).sqrt(), (to_boxes[0] + to_boxes[1]).sqrt());
    let to_balls = to_means * isa.splat(bounder.rel_error_factor) - isa.load(&children.radii);
    let bounds = bounder.bound(isa, to_balls.max(to_boxes), zero, &children.weights);
    (out.bounds, out.open) = (bounds.store(), isa.at_most(bounds, limit));
    out.descent_scores = to_boxes.mul_add(isa.splat(BOX_WEIGHT), to_means).store();
}

/// The child of the least descent score, and the least bound of the others.
#[inline(always)]
pub fn best_child<I: Isa>(isa: I, bounds: &ChildBounds) -> (usize, f32) {
    let descent_scores = isa.load(&bounds.descent_scores);
    let lane =
        isa.at_most(descent_scores, descent_scores.least()).trailing_zeros() as usize % LANES;
    let others = Floats(
        unrolled!(0.0; LANES, |i| if i == lane { f32::INFINITY } else { bounds.bounds.0[i] }),
    );
    (lane, isa.load(&others).least())
}
