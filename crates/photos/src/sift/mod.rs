//! SIFT, after Lowe, "Distinctive image features from scale-invariant keypoints" (2004).
//!
//! It departs from the usual implementation in two ways, both for speed:
//!
//! - The scale space is streamed. Each level keeps a few dozen rows, which stay in the cache, and
//!   only the levels that descriptors are taken from are stored whole, in 16 bits.
//! - Gradients come from a grid that is scaled and turned with the keypoint, not from every pixel.
//!   All keypoints then cost the same, and sixteen are described at once, one in each lane.
//!
//! Every back end gives the same bytes, since nothing is fused or summed across lanes, and the
//! elementary functions come from the `libm` crate, not from the platform.

mod blur;
mod descriptor;
mod extrema;
mod grid;
mod octave;
mod orientation;
mod ring;
mod selection;
mod strongest;
#[cfg(test)]
mod tests;

use visword_core::descriptors::Keypoint;
use visword_core::kernel::{LANES, Runner};

use self::descriptor::Describe;
use self::extrema::Extremum;
use self::octave::{Octave, Source};
use self::orientation::Orient;
use self::selection::Selection;

/// Bytes in a descriptor: 4 × 4 cells of 8 directions.
pub const DIM: usize = 128;
/// Levels from one doubling of the blur to the next.
const INTERVALS: usize = 3;
/// The blur of an octave's first level, in its own pixels.
const BASE_SIGMA: f32 = 1.6;
/// No octave is narrower. The widest blur can then be reflected at an edge.
const MIN_SIDE: usize = 16;

/// A grey image to search.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub pixels: &'a [u8],
    pub size: [usize; 2],
    /// The standard deviation of the blur that it already has, in pixels.
    pub blur: f32,
    /// The features are divided evenly among this many sections of the longest side.
    pub section_count: usize,
}

/// At most `max_features` features, with keypoints in the pixels of `input`. Those of each section
/// are in order of decreasing strength.
pub fn extract(runner: Runner, input: Input<'_>, max_features: usize) -> (Vec<Keypoint>, Vec<u8>) {
    let (octaves, extrema) = detect(runner, input, max_features);
    let features = orient(runner, &octaves, &extrema, max_features);
    let mut rows = vec![[0; DIM]; features.len()];
    for_each_batch(&features, |ranks, batch| {
        let described = runner.run(Describe { octave: &octaves[batch[0].octave], batch });
        ranks.iter().zip(described).for_each(|(&rank, row)| rows[rank] = row);
    });
    (features.iter().map(Feature::keypoint).collect(), rows.into_flattened())
}

/// An upper bound on the bytes that [`extract`] allocates.
pub fn peak_memory([width, height]: [usize; 2], max_features: usize) -> u64 {
    let padded = (width + 2 * LANES) as u64;
    // For each pixel: three levels of 2 bytes, 4/3 times over, and 4 bytes for 1/4 + 1/16 of them.
    let levels = 10 * padded * height as u64;
    let rings = 4 * 256 * padded;
    levels + rings + 512 * max_features as u64 + (64 << 10)
}

/// A keypoint in the pixels of its octave.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Feature {
    octave: usize,
    /// The level whose blur is nearest to `sigma`, from 1 to [`INTERVALS`].
    level: usize,
    x: f32,
    y: f32,
    sigma: f32,
    angle: f32,
}

impl Feature {
    fn keypoint(&self) -> Keypoint {
        let step = (1 << self.octave) as f32;
        let Self { x, y, sigma, angle, .. } = *self;
        Keypoint { x: x * step, y: y * step, scale: 2.0 * sigma * step, angle }
    }
}

/// The blur of a level, in the pixels of its octave.
fn sigma_at(level: f32) -> f32 {
    BASE_SIGMA * libm::exp2f(level / INTERVALS as f32)
}

/// Builds the scale space, and finds its strongest extrema.
fn detect(runner: Runner, input: Input<'_>, count: usize) -> (Vec<Octave>, Vec<Extremum>) {
    let mut octaves = Vec::new();
    let mut selection = Selection::new(input, count);
    let (mut source, mut size) = (Source::Photo(input), input.size);
    while size[0].min(size[1]) >= MIN_SIDE {
        let (octave, halved) = Octave::search(runner, octaves.len(), &source, size, &mut selection);
        octaves.push(octave);
        (source, size) = (Source::Halved(halved), size.map(|side| side.div_ceil(2)));
    }
    (octaves, selection.into_sorted())
}

/// Makes a feature for each dominant direction of each extremum, in order, until there are `count`.
fn orient(runner: Runner, octaves: &[Octave], extrema: &[Extremum], count: usize) -> Vec<Feature> {
    let upright: Vec<_> = extrema.iter().map(Extremum::feature).collect();
    let mut peaks = vec![orientation::Peaks::default(); upright.len()];
    for_each_batch(&upright, |ranks, batch| {
        let histograms = runner.run(Orient { octave: &octaves[batch[0].octave], batch });
        for (&rank, histogram) in ranks.iter().zip(&histograms) {
            peaks[rank] = orientation::peaks(histogram);
        }
    });
    let turned = upright.iter().zip(&peaks).flat_map(|(&feature, peaks)| {
        peaks.angles().iter().map(move |&angle| Feature { angle, ..feature })
    });
    turned.take(count).collect()
}

/// Passes on features of one octave at a time, in the order of memory, with their positions in
/// `features`. A short batch is filled up with copies.
fn for_each_batch(features: &[Feature], mut visit: impl FnMut(&[usize], &[Feature; LANES])) {
    let mut order: Vec<usize> = (0..features.len()).collect();
    order.sort_unstable_by_key(|&rank| {
        let Feature { octave, level, y, .. } = features[rank];
        (octave * (INTERVALS + 1) + level, y.to_bits())
    });
    for octave in order.chunk_by(|&a, &b| features[a].octave == features[b].octave) {
        for ranks in octave.chunks(LANES) {
            visit(ranks, &std::array::from_fn(|lane| features[ranks[lane.min(ranks.len() - 1)]]));
        }
    }
}
