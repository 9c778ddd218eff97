//! Histograms of gradients in 4 × 4 cells (section 6), in OpenCV's order and scale.

use std::sync::LazyLock;

use visword_core::kernel::{Isa, Kernel, LANES, Vector};

use super::grid::{self, Gradient, Grid, abs};
use super::octave::Octave;
use super::{DIM, Feature};

const CELLS: usize = 4;
const DIRECTIONS: usize = 8;
/// A cell's width, in units of the feature's σ.
const CELL_WIDTH: f32 = 3.0;
/// Gradients along a side of a cell.
const STEPS: usize = 4;
/// A gradient counts for the cells whose centres are within a cell's width, so the grid reaches
/// half a cell beyond the outer ones.
const SIDE: usize = (CELLS + 1) * STEPS;
/// No value keeps more than this share of the norm, so that a few strong edges cannot decide a match.
const CLIP: f32 = 0.2;
const NORM: f32 = 512.0;

/// Along one axis, what each gradient gives to the cell before it and the cell after it: a linear
/// share, under a Gaussian window whose σ is half the descriptor's width.
static SHARES: LazyLock<[[f32; 2]; SIDE]> = LazyLock::new(|| {
    let window = grid::window::<SIDE>((CELLS * STEPS) as f32 / 2.0);
    std::array::from_fn(|at| {
        let after = ((at % STEPS) as f32 + 0.5) / STEPS as f32;
        [window[at] * (1.0 - after), window[at] * after]
    })
});

/// Gives each feature's descriptor: by row, then column, then direction counter-clockwise.
pub struct Describe<'a> {
    pub octave: &'a Octave,
    pub(super) batch: &'a [Feature; LANES],
}

impl Kernel for Describe<'_> {
    type Output = [[u8; DIM]; LANES];

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> Self::Output {
        let (shares, zero) = (&*SHARES, isa.splat(0.0));
        let spacing = CELL_WIDTH / STEPS as f32;
        let mut grid = Grid::<I, { SIDE + 1 }>::new(isa, self.octave, self.batch, spacing);
        let mut gradients = [Gradient { magnitude: zero, direction: zero }; SIDE];
        let mut values = [zero; DIM];
        // The cells of one row of gradients, numbered from 1, with a spare one at each end.
        let mut cells = [[zero; DIRECTIONS]; CELLS + 2];
        for row in 0..SIDE {
            grid.gradients(row, &mut gradients);
            for (before, gradients) in gradients.as_chunks::<STEPS>().0.iter().enumerate() {
                let mut votes = [[zero; 3]; STEPS];
                for (at, (vote, gradient)) in votes.iter_mut().zip(gradients).enumerate() {
                    let [to_left, to_right] = shares[before * STEPS + at];
                    // The bins run against the image's angles, since they count with y upwards.
                    let place = gradient.direction * isa.splat(-(DIRECTIONS as f32));
                    let whole = gradient.magnitude;
                    *vote = [place, whole * isa.splat(to_left), whole * isa.splat(to_right)];
                }
                let (done, rest) = cells.split_at_mut(before + 1);
                for (bin, (left, right)) in done[before].iter_mut().zip(&mut rest[0]).enumerate() {
                    *right = zero;
                    for &[place, to_left, to_right] in &votes {
                        let part = nearness(isa, place, bin);
                        (*left, *right) = (*left + part * to_left, *right + part * to_right);
                    }
                }
            }
            for (cell_row, &share) in (row / STEPS..).zip(&shares[row]) {
                if (1..=CELLS).contains(&cell_row) {
                    let values = &mut values[(cell_row - 1) * CELLS * DIRECTIONS..];
                    for (value, &part) in values.iter_mut().zip(cells[1..=CELLS].as_flattened()) {
                        *value = *value + part * isa.splat(share);
                    }
                }
            }
        }
        to_bytes(isa, &mut values)
    }
}

/// The linear share of `bin` in a direction that is `place` bins from bin 0, from -4 to 4.
#[inline(always)]
fn nearness<I: Isa>(isa: I, place: I::Vector, bin: usize) -> I::Vector {
    let unclipped = match bin {
        0..4 => isa.splat(1.0) - abs(place - isa.splat(bin as f32)),
        4 => abs(place) - isa.splat(3.0),
        _ => isa.splat(1.0) - abs(place - isa.splat(bin as f32 - DIRECTIONS as f32)),
    };
    unclipped.max(isa.splat(0.0))
}

#[inline(always)]
fn to_bytes<I: Isa>(isa: I, values: &mut [I::Vector; DIM]) -> [[u8; DIM]; LANES] {
    let limit = norm(isa, values) * isa.splat(CLIP);
    for value in values.iter_mut() {
        *value = value.min(limit);
    }
    let scale = isa.splat(NORM) / norm(isa, values).max(isa.splat(f32::EPSILON));
    let mut rows = [[0; DIM]; LANES];
    for (at, &value) in values.iter().enumerate() {
        let rounded = isa.truncate((value * scale + isa.splat(0.5)).min(isa.splat(255.0)));
        for (row, byte) in rows.iter_mut().zip(isa.store_sums(rounded).0) {
            row[at] = byte as u8;
        }
    }
    rows
}

#[inline(always)]
fn norm<I: Isa>(isa: I, values: &[I::Vector; DIM]) -> I::Vector {
    let mut sum = isa.splat(0.0);
    for &value in values {
        sum = sum + value * value;
    }
    sum.sqrt()
}
