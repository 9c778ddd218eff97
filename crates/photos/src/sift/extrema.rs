//! Finds the extrema of the difference of Gaussians, and fits their positions (sections 3 and 4).

use std::ops::Range;

use visword_core::kernel::{Floats, Isa, Kernel, LANES, Vector, set_bits};

use super::octave::LEVELS;
use super::ring::{Lines, Ring, shifted};
use super::selection::Selection;
use super::{Feature, INTERVALS, sigma_at};

/// A fit reads no further than this many rows from where it started.
pub const REACH: usize = 3;
/// Pixels at each edge where the reflection would make false extrema.
pub const BORDER: usize = 5;
/// The largest ratio of principal curvatures. Beyond it, the extremum lies on an edge.
const MAX_CURVATURE_RATIO: f32 = 10.0;
/// A fit moves on if its offset is larger. With 0.5, one near a midpoint would swing to and fro.
const MAX_OFFSET: f32 = 0.6;
const MAX_FITS: usize = 5;

/// A fitted extremum, in the pixels and levels of its octave.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Extremum {
    /// The absolute difference of Gaussians, in grey levels.
    pub response: f32,
    pub octave: usize,
    /// x, y and the level.
    pub place: [f32; 3],
}

impl Extremum {
    pub(super) fn feature(&self) -> Feature {
        let [x, y, level] = self.place;
        let nearest = ((level + 0.5) as usize).clamp(1, INTERVALS);
        Feature { octave: self.octave, level: nearest, x, y, sigma: sigma_at(level), angle: 0.0 }
    }
}

/// Offers the extrema of some rows to `selection`.
pub struct Search<'a> {
    pub octave: usize,
    pub size: [usize; 2],
    pub rows: Range<usize>,
    pub levels: &'a [Ring; LEVELS],
    pub lines: &'a mut Lines,
    pub selection: &'a mut Selection,
}

impl Kernel for Search<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        let Self { octave, size: size @ [width, height], rows, levels, lines, selection } = self;
        let stride = width.div_ceil(LANES);
        let mut lines = lines.split(stride);
        for y in rows.start.max(BORDER)..rows.end.min(height - BORDER) {
            column_extremes(isa, levels, y, stride, &mut lines);
            // A fit seldom adds much to a sample, so one below half the floor has no chance.
            let floor = isa.splat(0.5 * selection.get_min_response());
            for level in 1..=INTERVALS {
                let highs = lines[2 * level - 2].array_windows::<3>();
                let lows = lines[2 * level - 1].array_windows::<3>();
                let samples = levels[level].row(y).iter().zip(levels[level + 1].row(y));
                for (at, ((below, above), (highs, lows))) in
                    samples.zip(highs.zip(lows)).enumerate()
                {
                    let value = isa.load(above) - isa.load(below);
                    let (mut high, mut low) = (floor, isa.splat(0.0) - floor);
                    for offset in -1..2 {
                        high = high.max(isa.load(&shifted(highs, offset)));
                        low = low.min(isa.load(&shifted(lows, offset)));
                    }
                    for lane in set_bits(isa.at_most((high - value).min(value - low), 0.0)) {
                        if let Some(found) =
                            fit(levels, octave, size, [at * LANES + lane, y, level])
                        {
                            selection.offer(found);
                        }
                    }
                }
            }
        }
    }
}

/// For each interval, writes a line of the highest and a line of the lowest differences among the
/// three rows and three levels around each pixel.
#[inline(always)]
fn column_extremes<I: Isa>(
    isa: I,
    levels: &[Ring; LEVELS],
    y: usize,
    stride: usize,
    lines: &mut [&mut [Floats]; 2 * INTERVALS],
) {
    let mut rows: [[&[Floats]; 3]; LEVELS] = Default::default();
    for (rows, level) in rows.iter_mut().zip(levels) {
        *rows = [&level.row(y - 1)[..stride], &level.row(y)[..stride], &level.row(y + 1)[..stride]];
    }
    for x in 0..stride {
        let (mut highs, mut lows) = ([isa.splat(0.0); LEVELS - 1], [isa.splat(0.0); LEVELS - 1]);
        for level in 0..LEVELS - 1 {
            let (below, above) = (&rows[level], &rows[level + 1]);
            let up = isa.load(&above[0][x]) - isa.load(&below[0][x]);
            let here = isa.load(&above[1][x]) - isa.load(&below[1][x]);
            let down = isa.load(&above[2][x]) - isa.load(&below[2][x]);
            (highs[level], lows[level]) = (up.max(here).max(down), up.min(here).min(down));
        }
        for at in 0..INTERVALS {
            lines[2 * at][x + 1] = highs[at].max(highs[at + 1]).max(highs[at + 2]).store();
            lines[2 * at + 1][x + 1] = lows[at].min(lows[at + 1]).min(lows[at + 2]).store();
        }
    }
}

/// The 27 differences around a sample, by level, row and column.
fn neighbourhood(levels: &[Ring; LEVELS], [x, y, level]: [usize; 3]) -> [[[f32; 3]; 3]; 3] {
    let mut cube = [[[0.0; 3]; 3]; 3];
    for row in 0..3 {
        let mut below = &levels[level - 1].pixels(y + row - 1)[x - 1..][..3];
        for (plane, ring) in cube.iter_mut().zip(&levels[level..]) {
            let above = &ring.pixels(y + row - 1)[x - 1..][..3];
            plane[row] = std::array::from_fn(|column| above[column] - below[column]);
            below = above;
        }
    }
    cube
}

/// Fits a quadratic around a sample, and follows its extremum until that is close by.
#[inline(never)]
pub fn fit(
    levels: &[Ring; LEVELS],
    octave: usize,
    [width, height]: [usize; 2],
    start: [usize; 3],
) -> Option<Extremum> {
    let mut sample = start;
    for _ in 0..MAX_FITS {
        let [x, y, level] = sample;
        let inside = (BORDER..width - BORDER).contains(&x)
            && (BORDER..height - BORDER).contains(&y)
            && (1..=INTERVALS).contains(&level);
        if !inside || y.abs_diff(start[1]) >= REACH {
            return None;
        }
        let [below, here, above] = neighbourhood(levels, sample);
        let value = here[1][1];
        // Symmetric drawings have equal neighbours, of which only the first may count.
        if here[0].contains(&value) || here[1][0] == value {
            return None;
        }
        let gradient =
            [here[1][2] - here[1][0], here[2][1] - here[0][1], above[1][1] - below[1][1]]
                .map(|difference| 0.5 * difference);
        let xx = here[1][2] + here[1][0] - 2.0 * value;
        let yy = here[2][1] + here[0][1] - 2.0 * value;
        let ss = above[1][1] + below[1][1] - 2.0 * value;
        let xy = 0.25 * ((here[2][2] - here[2][0]) - (here[0][2] - here[0][0]));
        let xs = 0.25 * ((above[1][2] - above[1][0]) - (below[1][2] - below[1][0]));
        let ys = 0.25 * ((above[2][1] - above[0][1]) - (below[2][1] - below[0][1]));

        // offset = -H⁻¹ g, by the adjugate of the symmetric Hessian H.
        let (minor, a, b, c) =
            (xx * yy - xy * xy, xs * ys - xy * ss, xy * ys - xs * yy, xy * xs - xx * ys);
        let adjugate = [[yy * ss - ys * ys, a, b], [a, xx * ss - xs * xs, c], [b, c, minor]];
        let determinant = dot(adjugate[0], [xx, xy, xs]);
        let offset = adjugate.map(|row| -dot(row, gradient) / determinant);
        if offset.iter().all(|part| part.abs() <= MAX_OFFSET) {
            let (trace, ratio) = (xx + yy, MAX_CURVATURE_RATIO);
            return (trace * trace * ratio < (ratio + 1.0) * (ratio + 1.0) * minor).then(|| {
                Extremum {
                    response: (value + 0.5 * dot(gradient, offset)).abs(),
                    octave,
                    place: std::array::from_fn(|axis| sample[axis] as f32 + offset[axis]),
                }
            });
        }
        for (index, offset) in sample.iter_mut().zip(offset) {
            *index = *index + usize::from(offset > MAX_OFFSET) - usize::from(offset < -MAX_OFFSET);
        }
    }
    None
}

fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
