//! Gradients on a square grid around each of sixteen features, scaled and turned with it.

use visword_core::kernel::{Floats, Ints, Isa, LANES, Vector};

use super::Feature;
use super::octave::Octave;

/// A gradient in the frame of its grid.
#[derive(Clone, Copy)]
pub struct Gradient<V> {
    /// It fades to 0 within a pixel outside the image.
    pub magnitude: V,
    /// In turns from the grid's x axis towards its y axis, from -1/2 to 1/2.
    pub direction: V,
}

/// Interpolated pixels along a row of the grid, and how far each is inside the image, from 0 to 1.
#[derive(Clone, Copy)]
struct Samples<V, const POINTS: usize> {
    values: [V; POINTS],
    inside: [V; POINTS],
}

/// `POINTS` × `POINTS` samples, with a gradient in the middle of every four.
pub struct Grid<'a, I: Isa, const POINTS: usize> {
    isa: I,
    octave: &'a Octave,
    centre: [I::Vector; 2],
    /// From one sample to the next along a row.
    step: [I::Vector; 2],
    /// Where each feature's level starts in the octave's pixels.
    starts: Ints,
    /// The latest two rows of samples, each at its number modulo 2.
    samples: [Samples<I::Vector, POINTS>; 2],
    /// For each sample of a row: the index of the pixel at its top left, its x and y from there,
    /// and the pairs of pixels above and below it. They are kept here to be cleared only once.
    corners: [Ints; POINTS],
    fractions: [[I::Vector; 2]; POINTS],
    pairs: [[Ints; 2]; POINTS],
}

impl<'a, I: Isa, const POINTS: usize> Grid<'a, I, POINTS> {
    /// Samples are `spacing` times each feature's σ apart.
    #[inline(always)]
    pub(super) fn new(isa: I, octave: &'a Octave, batch: &[Feature; LANES], spacing: f32) -> Self {
        let [mut x, mut y, mut step_x, mut step_y] = [Floats::default(); 4];
        let mut starts = Ints::default();
        for (lane, feature) in batch.iter().enumerate() {
            let (sin, cos) = libm::sincosf(feature.angle);
            let length = spacing * feature.sigma;
            (x.0[lane], y.0[lane]) = (feature.x, feature.y);
            (step_x.0[lane], step_y.0[lane]) = (cos * length, sin * length);
            starts.0[lane] = ((feature.level - 1) * octave.size[0] * octave.size[1]) as i32;
        }
        let (centre, step) = ([isa.load(&x), isa.load(&y)], [isa.load(&step_x), isa.load(&step_y)]);
        let zeros = [isa.splat(0.0); POINTS];
        let samples = [Samples { values: zeros, inside: zeros }; 2];
        let (corners, pairs) = ([Ints::default(); POINTS], [[Ints::default(); 2]; POINTS]);
        let fractions = [[isa.splat(0.0); 2]; POINTS];
        Self { isa, octave, centre, step, starts, samples, corners, fractions, pairs }
    }

    /// Writes the `POINTS - 1` gradients of `row`. Rows must be asked for in order.
    #[inline(always)]
    pub fn gradients(&mut self, row: usize, out: &mut [Gradient<I::Vector>]) {
        for new in if row == 0 { 0..2 } else { row + 1..row + 2 } {
            self.sample(new);
        }
        let (upper, lower) = (&self.samples[row % 2], &self.samples[(row + 1) % 2]);
        for (at, out) in out[..POINTS - 1].iter_mut().enumerate() {
            let falling = lower.values[at + 1] - upper.values[at];
            let rising = upper.values[at + 1] - lower.values[at];
            let (x, y) = (falling + rising, falling - rising);
            let left = upper.inside[at].min(lower.inside[at]);
            let inside = left.min(upper.inside[at + 1].min(lower.inside[at + 1]));
            let magnitude = (x * x + y * y).sqrt() * inside;
            *out = Gradient { magnitude, direction: direction(self.isa, x, y) };
        }
    }

    /// Interpolates a row in three passes, since a vector that is loaded just after its lanes were
    /// stored one by one has to wait for them.
    #[inline(always)]
    fn sample(&mut self, row: usize) {
        let Self { isa, octave, centre, step, starts, .. } = *self;
        let Samples { values, inside } = &mut self.samples[row % 2];
        let [width, height] = octave.size;
        let (zero, one, middle) = (isa.splat(0.0), isa.splat(1.0), (POINTS - 1) as f32 / 2.0);
        let down = isa.splat(row as f32 - middle);
        let origin = [centre[0] - step[1] * down, centre[1] + step[0] * down];
        // Just short of the last pixel, so that each sample has a pixel to its right and below.
        let last = [isa.splat(width as f32 - 1.01), isa.splat(height as f32 - 1.01)];

        let Self { corners, fractions, pairs, .. } = self;
        for at in 0..POINTS {
            let along = isa.splat(at as f32 - middle);
            let (free_x, free_y) = (origin[0] + step[0] * along, origin[1] + step[1] * along);
            let (x, y) = (free_x.max(zero).min(last[0]), free_y.max(zero).min(last[1]));
            inside[at] = (one - abs(free_x - x) - abs(free_y - y)).max(zero);
            let (left, top) = (isa.truncate(x), isa.truncate(y));
            fractions[at] = [x - isa.convert(left), y - isa.convert(top)];
            let (left, top) = (isa.store_sums(left), isa.store_sums(top));
            for lane in 0..LANES {
                corners[at].0[lane] = starts.0[lane] + top.0[lane] * width as i32 + left.0[lane];
            }
        }

        // With equal lengths, one bounds check serves all four pixels.
        let lowers = &octave.pixels[width..];
        let uppers = &octave.pixels[..lowers.len()];
        for (corners, [upper, lower]) in corners.iter().zip(pairs.iter_mut()) {
            for lane in 0..LANES {
                let at = corners.0[lane] as u32 as usize;
                upper.0[lane] =
                    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&uppers[at..at + 2]));
                lower.0[lane] =
                    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&lowers[at..at + 2]));
            }
        }

        for ((value, [upper, lower]), &[x, y]) in values.iter_mut().zip(&*pairs).zip(&*fractions) {
            let (upper, lower) = (interpolate(isa, upper, x), interpolate(isa, lower, x));
            *value = upper + (lower - upper) * y;
        }
    }
}

/// The value at `fraction` of the way between the two pixels that each lane holds.
#[inline(always)]
fn interpolate<I: Isa>(isa: I, pairs: &Ints, fraction: I::Vector) -> I::Vector {
    let (mut low, mut high) = (Ints::default(), Ints::default());
    for lane in 0..LANES {
        low.0[lane] = pairs.0[lane] & 0xffff;
        high.0[lane] = (pairs.0[lane] as u32 >> 16) as i32;
    }
    let (low, high) = (isa.convert(isa.load_sums(&low)), isa.convert(isa.load_sums(&high)));
    let (left, right) = if cfg!(target_endian = "little") { (low, high) } else { (high, low) };
    left + (right - left) * fraction
}

#[inline(always)]
pub fn abs<V: Vector>(values: V) -> V {
    values.tagged(i32::MAX, 0)
}

/// ±1, by the sign bit.
#[inline(always)]
fn sign<V: Vector>(values: V) -> V {
    values.tagged(i32::MIN, 1.0_f32.to_bits() as i32)
}

/// atan2(y, x) / 2π, to within 0.05°.
#[inline(always)]
pub fn direction<I: Isa>(isa: I, x: I::Vector, y: I::Vector) -> I::Vector {
    // In the first quadrant the angle is π/4 + atan t, with t = (y - x) / (y + x) from -1 to 1.
    let t = (abs(y) - abs(x)) / (abs(y) + abs(x)).max(isa.splat(f32::MIN_POSITIVE));
    let square = t * t;
    let series = isa.splat(0.158_321_9)
        + square * (isa.splat(-0.045_428_3) + square * isa.splat(0.012_106_4));
    sign(y) * (isa.splat(0.25) + sign(x) * (t * series - isa.splat(0.125)))
}

/// A Gaussian window at the `SIDE` gradients of a row. `sigma` is in steps of the grid.
pub fn window<const SIDE: usize>(sigma: f32) -> [f32; SIDE] {
    std::array::from_fn(|at| {
        let offset = (at as f32 - (SIDE - 1) as f32 / 2.0) / sigma;
        libm::expf(-0.5 * offset * offset)
    })
}
