//! The dominant directions of the gradients around a feature (section 5).

use std::f32::consts::TAU;
use std::sync::LazyLock;

use visword_core::kernel::{Floats, Ints, Isa, Kernel, LANES, Vector};

use super::Feature;
use super::grid::{self, Gradient, Grid};
use super::octave::Octave;

pub const BINS: usize = 36;
/// Gradients along a side of the grid.
const SIDE: usize = 14;
/// The grid's step and the Gaussian window, in units of the feature's σ.
const SPACING: f32 = 0.55;
const WINDOW_SIGMA: f32 = 1.5;
/// A peak of at least this share of the highest makes a feature.
const MIN_PEAK: f32 = 0.8;
/// A place with more peaks is round, and none of its directions would be found again.
const MAX_PEAKS: usize = 4;

static WINDOW: LazyLock<[f32; SIDE]> = LazyLock::new(|| grid::window(WINDOW_SIGMA / SPACING));

/// Gives each feature's histogram. Bin `i` is centred on `i / BINS` of a turn.
pub struct Orient<'a> {
    pub octave: &'a Octave,
    pub(super) batch: &'a [Feature; LANES],
}

impl Kernel for Orient<'_> {
    type Output = [[f32; BINS]; LANES];

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> Self::Output {
        let window = &*WINDOW;
        let mut grid = Grid::<I, { SIDE + 1 }>::new(isa, self.octave, self.batch, SPACING);
        let mut gradients =
            [Gradient { magnitude: isa.splat(0.0), direction: isa.splat(0.0) }; SIDE];
        // From half a turn to one and a half: what a gradient gives to a bin and to the next one.
        let mut sums = [[[0.0_f32; 2]; 64]; LANES];
        for row in 0..SIDE {
            grid.gradients(row, &mut gradients);
            let mut votes = [(Ints::default(), Floats::default(), Floats::default()); SIDE];
            for ((vote, gradient), weight) in votes.iter_mut().zip(&gradients).zip(window) {
                let place = (gradient.direction + isa.splat(1.0)) * isa.splat(BINS as f32);
                let bin = isa.truncate(place);
                let whole = gradient.magnitude * isa.splat(weight * window[row]);
                let next = whole * (place - isa.convert(bin));
                *vote = (isa.store_sums(bin), (whole - next).store(), next.store());
            }
            for (bins, own, next) in &votes {
                for (lane, sums) in sums.iter_mut().enumerate() {
                    let sum = &mut sums[bins.0[lane] as usize % 64];
                    *sum = [sum[0] + own.0[lane], sum[1] + next.0[lane]];
                }
            }
        }
        let mut histograms = [[0.0; BINS]; LANES];
        for (histogram, sums) in histograms.iter_mut().zip(&sums) {
            for bin in BINS / 2 - 1..BINS * 3 / 2 + 2 {
                histogram[bin % BINS] += sums[bin][0] + sums[bin - 1][1];
            }
        }
        histograms
    }
}

/// The directions of a histogram's peaks.
#[derive(Clone, Copy, Default)]
pub struct Peaks {
    angles: [f32; MAX_PEAKS],
    count: usize,
}

impl Peaks {
    /// In radians, from 0 up to 2π.
    pub fn angles(&self) -> &[f32] {
        &self.angles[..self.count]
    }
}

/// Smooths a histogram, and fits a parabola to each of its high peaks.
pub fn peaks(histogram: &[f32; BINS]) -> Peaks {
    let wrapped: [f32; BINS + 6] = std::array::from_fn(|at| histogram[(at + BINS - 3) % BINS]);
    let smooth: [f32; BINS + 2] = std::array::from_fn(|at| {
        let near = &wrapped[at..at + 5];
        (near[0] + near[4]) + 4.0 * (near[1] + near[3]) + 6.0 * near[2]
    });
    let floor = MIN_PEAK * smooth.iter().copied().fold(0.0, f32::max);
    let mut peaks = Peaks::default();
    for (bin, &[before, here, after]) in smooth.array_windows().enumerate() {
        if here >= floor && here > before && here >= after && peaks.count < MAX_PEAKS {
            let offset = 0.5 * (after - before) / ((here - before) + (here - after));
            let angle = (bin as f32 + offset) * (TAU / BINS as f32);
            let angle = if angle < 0.0 { angle + TAU } else { angle };
            peaks.angles[peaks.count] = if angle < TAU { angle } else { 0.0 };
            peaks.count += 1;
        }
    }
    peaks
}
