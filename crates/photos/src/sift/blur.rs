//! A separable Gaussian blur from one ring to the next, reflected about the edge pixels.

use visword_core::kernel::{Floats, Isa, Kernel, LANES, Runner, Vector};

use super::ring::{Lines, Ring, shifted};

/// Rows blurred together. They share the loads of the vertical pass.
pub const BAND: usize = 4;
const MAX_RADIUS: usize = 10;

/// Half of a symmetric filter, from its centre outwards.
#[derive(Clone, Copy)]
pub struct Gaussian {
    pub radius: usize,
    taps: [f32; MAX_RADIUS + 1],
}

impl Gaussian {
    /// Cut off past 3σ, at the first radius that [`Band::blur`] has a kernel for.
    pub fn new(sigma: f32) -> Self {
        let fits = |&radius: &usize| radius as f32 >= 3.0 * sigma;
        let radius = [4, 5, 6, 8].into_iter().find(fits).unwrap_or(MAX_RADIUS);
        let mut taps = [0.0; MAX_RADIUS + 1];
        for (offset, tap) in taps[..=radius].iter_mut().enumerate() {
            *tap = libm::expf(-((offset * offset) as f32) / (2.0 * sigma * sigma));
        }
        let sum = 2.0 * taps.iter().sum::<f32>() - taps[0];
        Self { radius, taps: taps.map(|tap| tap / sum) }
    }
}

/// The rows from `top` to `top + BAND`, or those of them that are in the image.
pub struct Band<'a> {
    pub gaussian: &'a Gaussian,
    pub size: [usize; 2],
    pub top: isize,
    pub from: &'a Ring,
    pub to: &'a mut Ring,
    pub lines: &'a mut Lines,
}

impl Band<'_> {
    pub fn blur(self, runner: Runner) {
        match self.gaussian.radius {
            4 => runner.run(Blur::<4, { 8 + BAND }>(self)),
            5 => runner.run(Blur::<5, { 10 + BAND }>(self)),
            6 => runner.run(Blur::<6, { 12 + BAND }>(self)),
            8 => runner.run(Blur::<8, { 16 + BAND }>(self)),
            _ => runner.run(Blur::<MAX_RADIUS, { 2 * MAX_RADIUS + BAND }>(self)),
        }
    }
}

/// A radius that is known when compiling unrolls the taps. The band reads `ROWS` rows.
struct Blur<'a, const RADIUS: usize, const ROWS: usize>(Band<'a>);

impl<const RADIUS: usize, const ROWS: usize> Kernel for Blur<'_, RADIUS, ROWS> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        let Band { gaussian, size: [width, height], top, from, to, lines } = self.0;
        let (stride, taps) = (width.div_ceil(LANES), gaussian.taps);
        let mut rows: [&[Floats]; ROWS] = [&[]; ROWS];
        for (row, y) in rows.iter_mut().zip(top - RADIUS as isize..) {
            *row = &from.row(reflect(y, height))[..stride];
        }

        let mut lines = lines.split(stride);
        for x in 0..stride {
            let mut column = [isa.splat(0.0); ROWS];
            for (value, row) in column.iter_mut().zip(&rows) {
                *value = isa.load(&row[x]);
            }
            let mut sums = [isa.splat(0.0); BAND];
            for (y, sum) in sums.iter_mut().enumerate() {
                *sum = column[y + RADIUS] * isa.splat(taps[0]);
            }
            for (offset, &tap) in taps[..=RADIUS].iter().enumerate().skip(1) {
                for (y, sum) in sums.iter_mut().enumerate() {
                    let pair = column[y + RADIUS - offset] + column[y + RADIUS + offset];
                    *sum = *sum + pair * isa.splat(tap);
                }
            }
            for (line, sum) in lines.iter_mut().zip(sums) {
                line[x + 1] = sum.store();
            }
        }

        for line in &mut lines[..BAND] {
            let pixels: &mut [f32] = bytemuck::cast_slice_mut(line);
            let (first, last) = (LANES, LANES + width - 1);
            for offset in 1..=RADIUS {
                pixels[first - offset] = pixels[first + offset];
                pixels[last + offset] = pixels[last - offset];
            }
        }
        for (line, y) in lines[..BAND].iter().zip(top..) {
            if !(0..height as isize).contains(&y) {
                continue;
            }
            for (out, window) in to.row_mut(y as usize).iter_mut().zip(line.array_windows()) {
                let mut sum = isa.load(&window[1]) * isa.splat(taps[0]);
                for offset in 1..RADIUS as isize + 1 {
                    let left = isa.load(&shifted(window, -offset));
                    let right = isa.load(&shifted(window, offset));
                    sum = sum + (left + right) * isa.splat(taps[offset as usize]);
                }
                *out = sum.store();
            }
        }
    }
}

/// The row that stands for `y`.
#[inline(always)]
fn reflect(y: isize, height: usize) -> usize {
    (height - 1).abs_diff((height - 1).abs_diff(y.unsigned_abs()))
}
