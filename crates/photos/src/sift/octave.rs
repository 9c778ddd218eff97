//! Streams one octave of the scale space from top to bottom.

use std::ops::Range;

use visword_core::kernel::{Isa, Kernel, Runner};

use super::blur::{BAND, Band, Gaussian};
use super::extrema::{REACH, Search};
use super::ring::{Lines, Ring};
use super::selection::Selection;
use super::{BASE_SIGMA, INTERVALS, Input, sigma_at};

/// Each of the intervals needs a difference of Gaussians above it and one below.
pub const LEVELS: usize = INTERVALS + 3;

/// What an octave's first level is made from.
pub enum Source<'a> {
    Photo(Input<'a>),
    /// Every other pixel of the level with twice the first one's blur, in the octave before.
    Halved(Vec<f32>),
}

/// What is kept of an octave: levels 1 to [`INTERVALS`] in a row, in 1/256 of a grey level.
pub struct Octave {
    pub size: [usize; 2],
    pub pixels: Vec<u16>,
}

impl Octave {
    /// Offers the octave's extrema to `selection`. Also gives the next octave's first level.
    pub fn search(
        runner: Runner,
        index: usize,
        source: &Source<'_>,
        size @ [width, height]: [usize; 2],
        selection: &mut Selection,
    ) -> (Self, Vec<f32>) {
        let gaussians = gaussians(source);
        // Ring 0 holds the photo, and ring i + 1 level i. Each runs ahead of the last ring by the
        // radii of the blurs between them, and keeps what the next blur and the search still need.
        let lead = |ring: usize| gaussians[ring..].iter().map(|it| it.radius).sum::<usize>();
        let mut rings: [Ring; LEVELS + 1] = std::array::from_fn(|ring| {
            let blurred = gaussians.get(ring).map_or(0, |next| 2 * next.radius);
            let searched = if ring == 0 { 0 } else { lead(ring) + 2 * REACH };
            Ring::new(width, BAND + blurred.max(searched))
        });
        let first = usize::from(matches!(source, Source::Halved(_)));
        let mut lines = Lines::new(width);
        let mut octave = Self { size, pixels: vec![0; INTERVALS * width * height] };
        let mut halved = Vec::with_capacity(width.div_ceil(2) * height.div_ceil(2));

        for front in (-(lead(first) as isize)..height as isize).step_by(BAND) {
            let rows = band(front + lead(first) as isize, height);
            runner.run(Load { source, width, rows, to: &mut rings[first] });
            for (level, gaussian) in gaussians.iter().enumerate().skip(first) {
                let top = front + lead(level + 1) as isize;
                let rows = band(top, height);
                if rows.is_empty() {
                    continue;
                }
                let (done, rest) = rings.split_at_mut(level + 1);
                let (from, to) = (&done[level], &mut rest[0]);
                Band { gaussian, size, top, from, to, lines: &mut lines }.blur(runner);
                if (1..=INTERVALS).contains(&level) {
                    let (octave, halved) = (&mut octave, &mut halved);
                    runner.run(Keep { level, rows, from: to, octave, halved });
                }
            }
            let [_, levels @ ..] = &rings;
            let rows = band(front - REACH as isize, height);
            runner.run(Search { octave: index, size, rows, levels, lines: &mut lines, selection });
        }
        (octave, halved)
    }
}

/// The blur that leads to each level from the one before, or from the photo.
fn gaussians(source: &Source<'_>) -> [Gaussian; LEVELS] {
    let mut before = match source {
        Source::Photo(input) => input.blur,
        Source::Halved(_) => BASE_SIGMA / 2.0,
    };
    std::array::from_fn(|level| {
        let sigma = sigma_at(level as f32);
        let step = (sigma * sigma - before * before).sqrt();
        before = sigma;
        Gaussian::new(step)
    })
}

/// Those rows of the band at `top` that are in the image.
fn band(top: isize, height: usize) -> Range<usize> {
    let clamp = |y: isize| y.clamp(0, height as isize) as usize;
    clamp(top)..clamp(top + BAND as isize)
}

/// Copies rows of the source into a ring.
struct Load<'a> {
    source: &'a Source<'a>,
    width: usize,
    rows: Range<usize>,
    to: &'a mut Ring,
}

impl Kernel for Load<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, _: I) {
        let Self { source, width, rows, to } = self;
        for y in rows {
            let row = &mut to.pixels_mut(y)[..width];
            match source {
                Source::Photo(input) => {
                    for (out, &pixel) in row.iter_mut().zip(&input.pixels[y * width..]) {
                        *out = f32::from(pixel);
                    }
                }
                Source::Halved(pixels) => row.copy_from_slice(&pixels[y * width..][..width]),
            }
        }
    }
}

/// Saves new rows of a level before its ring forgets them.
struct Keep<'a> {
    level: usize,
    rows: Range<usize>,
    from: &'a Ring,
    octave: &'a mut Octave,
    halved: &'a mut Vec<f32>,
}

impl Kernel for Keep<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, _: I) {
        let Self { level, rows, from, octave, halved } = self;
        let [width, height] = octave.size;
        for y in rows {
            let row = from.pixels(y);
            let kept = &mut octave.pixels[((level - 1) * height + y) * width..][..width];
            for (out, pixel) in kept.iter_mut().zip(row) {
                // The last bit of 2^15 is worth 1/256, so the sum's low bits are the rounded pixel.
                *out = (pixel + 32768.0).to_bits() as u16;
            }
            if level == INTERVALS && y % 2 == 0 {
                let pairs = &row.as_chunks::<2>().0[..width.div_ceil(2)];
                halved.extend(pairs.iter().map(|pair| pair[0]));
            }
        }
    }
}
