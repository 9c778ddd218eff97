//! The streamed and gridded SIFT against a slow one that follows the paper pixel by pixel.

use std::f64::consts::TAU;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use visword_core::kernel::{Floats, Isa, Kernel, Vector};

use super::extrema::{BORDER, fit};
use super::ring::Ring;
use super::strongest::MIN_RESPONSE;
use super::*;

/// A whole level in double precision.
struct Plane {
    values: Vec<f64>,
    size: [usize; 2],
}

impl Plane {
    fn new(size: [usize; 2], mut value: impl FnMut(isize, isize) -> f64) -> Self {
        let pixel = |at: usize| value((at % size[0]) as isize, (at / size[0]) as isize);
        Self { values: (0..size[0] * size[1]).map(pixel).collect(), size }
    }

    fn at(&self, x: isize, y: isize) -> f64 {
        let reflect =
            |at: isize, side: usize| at.unsigned_abs().min(2 * (side - 1) - at.unsigned_abs());
        self.values[reflect(y, self.size[1]) * self.size[0] + reflect(x, self.size[0])]
    }

    fn blurred(&self, sigma: f32) -> Self {
        let radius = blur::Gaussian::new(sigma).radius as isize;
        let weight = |offset: isize| (-0.5 * (offset as f64 / f64::from(sigma)).powi(2)).exp();
        let sum = |value: &dyn Fn(isize) -> f64| {
            (-radius..=radius).map(|offset| weight(offset) * value(offset)).sum::<f64>()
        };
        let total = sum(&|_| 1.0);
        let across = Self::new(self.size, |x, y| sum(&|offset| self.at(x + offset, y)) / total);
        Self::new(self.size, |x, y| sum(&|offset| across.at(x, y + offset)) / total)
    }

    /// Each inner pixel's place and gradient's direction in the feature's frame, and its magnitude.
    fn gradients(&self, feature: &Feature) -> impl Iterator<Item = [f64; 4]> {
        let [centre_x, centre_y, sigma, angle] =
            [feature.x, feature.y, feature.sigma, feature.angle].map(f64::from);
        let ([width, height], (sin, cos)) = (self.size.map(|side| side as isize), angle.sin_cos());
        (1..height - 1).flat_map(move |y| (1..width - 1).map(move |x| (x, y))).map(move |(x, y)| {
            let (dx, dy) =
                (self.at(x + 1, y) - self.at(x - 1, y), self.at(x, y + 1) - self.at(x, y - 1));
            let (x, y) = ((x as f64 - centre_x) / sigma, (y as f64 - centre_y) / sigma);
            [x * cos + y * sin, y * cos - x * sin, (dy.atan2(dx) - angle) / TAU, dx.hypot(dy)]
        })
    }
}

fn noise(size: [usize; 2]) -> Vec<u8> {
    let mut rng = ChaCha8Rng::seed_from_u64(size[0] as u64);
    let white = Plane::new(size, |_, _| f64::from(rng.next_u32() % 1001) - 500.0);
    let (fine, coarse) = (white.blurred(1.5), white.blurred(3.2));
    fine.values
        .iter()
        .zip(coarse.values)
        .map(|(fine, coarse)| (128.0 + 0.4 * fine + coarse) as u8)
        .collect()
}

fn input(pixels: &[u8], size: [usize; 2]) -> Input<'_> {
    Input { pixels, size, blur: 0.5, section_count: 1 }
}

fn scale_space(input: Input<'_>) -> Vec<Vec<Plane>> {
    let photo =
        Plane { values: input.pixels.iter().map(|&it| f64::from(it)).collect(), size: input.size };
    let mut first = photo.blurred((BASE_SIGMA.powi(2) - input.blur.powi(2)).sqrt());
    let mut octaves = Vec::new();
    while first.size.iter().all(|&side| side >= MIN_SIDE) {
        let mut levels = vec![first];
        for level in 0..octave::LEVELS - 1 {
            let step = sigma_at(level as f32 + 1.0).powi(2) - sigma_at(level as f32).powi(2);
            levels.push(levels[level].blurred(step.sqrt()));
        }
        let doubled = &levels[INTERVALS];
        first =
            Plane::new(doubled.size.map(|side| side.div_ceil(2)), |x, y| doubled.at(2 * x, 2 * y));
        octaves.push(levels);
    }
    octaves
}

/// Compares each sample with its 26 neighbours, and fits those that win on whole levels.
fn slow_extrema(octave: usize, levels: &[Plane]) -> Vec<Extremum> {
    let size @ [width, height] = levels[0].size;
    let rings = std::array::from_fn(|level| {
        let mut ring = Ring::new(width, height);
        for (at, &value) in levels[level].values.iter().enumerate() {
            ring.pixels_mut(at / width)[at % width] = value as f32;
        }
        ring
    });
    let difference = |x: usize, y: usize, level: usize| {
        levels[level + 1].values[y * width + x] - levels[level].values[y * width + x]
    };
    let mut found = Vec::new();
    for level in 1..=INTERVALS {
        for (x, y) in
            (BORDER..width - BORDER).flat_map(|x| (BORDER..height - BORDER).map(move |y| (x, y)))
        {
            let value = difference(x, y, level);
            let mut around = (0..27)
                .map(|at| difference(x + at % 3 - 1, y + at / 3 % 3 - 1, level + at / 9 - 1));
            if around.all(|other| other * value.signum() <= value.abs()) {
                found.extend(fit(&rings, octave, size, [x, y, level]));
            }
        }
    }
    found.retain(|it| it.response >= MIN_RESPONSE);
    found
}

fn slow_descriptor(level: &Plane, feature: &Feature) -> Vec<f64> {
    let tent = |distance: f64| (1.0 - distance.abs()).max(0.0);
    let mut values = vec![0.0; DIM];
    for [x, y, direction, magnitude] in
        level.gradients(feature).filter(|it| it[0].hypot(it[1]) < 11.0)
    {
        let weight = magnitude * (-(x * x + y * y) / 72.0).exp();
        for (at, value) in values.iter_mut().enumerate() {
            let [row, column, bin] = [at / 32, at / 8 % 4, at % 8].map(|it| it as f64);
            let turn = (-8.0 * direction - bin + 4.0).rem_euclid(8.0) - 4.0;
            *value +=
                weight * tent(x / 3.0 + 1.5 - column) * tent(y / 3.0 + 1.5 - row) * tent(turn);
        }
    }
    let norm = |values: &[f64]| values.iter().map(|it| it * it).sum::<f64>().sqrt();
    let limit = 0.2 * norm(&values);
    let clipped: Vec<f64> = values.iter().map(|it| it.min(limit)).collect();
    clipped.iter().map(|it| 512.0 * it / norm(&clipped)).collect()
}

const SIZES: [[usize; 2]; 5] = [[16, 16], [33, 150], [128, 17], [97, 66], [160, 131]];

#[test]
fn streaming_gives_the_levels_and_extrema_of_whole_planes() {
    let mut compared = 0;
    for size in SIZES {
        let pixels = noise(size);
        let (octaves, extrema) = detect(Runner::active(), input(&pixels, size), 100_000);
        let slow = scale_space(input(&pixels, size));
        assert_eq!(octaves.len(), slow.len());
        let mut expected = Vec::new();
        for (index, (octave, levels)) in octaves.iter().zip(&slow).enumerate() {
            let values = levels[1..=INTERVALS].iter().flat_map(|level| &level.values);
            for (&kept, value) in octave.pixels.iter().zip(values) {
                assert!((f64::from(kept) - 256.0 * value).abs() < 0.6, "{size:?}, octave {index}");
            }
            expected.extend(slow_extrema(index, levels));
        }
        let same = |a: &Extremum, b: &Extremum| {
            a.octave == b.octave && a.place.iter().zip(b.place).all(|(a, b)| (a - b).abs() < 0.02)
        };
        assert!(expected.iter().all(|a| extrema.iter().any(|b| same(a, b))), "{size:?}");
        assert!(extrema.iter().all(|a| expected.iter().any(|b| same(a, b))), "{size:?}");
        assert!(extrema.is_sorted_by(|a, b| a.response >= b.response));
        compared += extrema.len();
    }
    assert!(compared > 200);
}

#[test]
fn grids_give_nearly_the_angles_and_descriptors_of_every_pixel() {
    let (runner, size) = (Runner::active(), [160, 131]);
    let pixels = noise(size);
    let (octaves, extrema) = detect(runner, input(&pixels, size), 200);
    let (features, slow) =
        (orient(runner, &octaves, &extrema, 200), scale_space(input(&pixels, size)));
    let rows = extract(runner, input(&pixels, size), 200).1;
    let (mut distances, mut aligned) = (Vec::new(), 0);
    for (feature, row) in features.iter().zip(rows.chunks(DIM)) {
        let level = &slow[feature.octave][feature.level];
        let expected = slow_descriptor(level, feature);
        let squares =
            row.iter().zip(expected).map(|(&byte, value)| (f64::from(byte) - value).powi(2));
        distances.push(squares.sum::<f64>().sqrt());

        let mut histogram = [0.0; orientation::BINS];
        for [x, y, direction, magnitude] in level.gradients(feature) {
            let bin = (direction * 36.0).round().rem_euclid(36.0) as usize;
            histogram[bin] += (magnitude * (-(x * x + y * y) / 4.5).exp()) as f32;
        }
        // These directions are relative to the feature's, so one should be near 0.
        aligned +=
            usize::from(orientation::peaks(&histogram).angles().iter().any(|it| it.cos() > 0.99));
    }
    distances.sort_by(f64::total_cmp);
    assert_eq!(distances.len(), 200);
    assert!(distances[100] < 25.0 && distances[199] < 70.0, "{distances:?}");
    assert!(aligned > 180, "{aligned}");
}

#[test]
fn every_back_end_gives_the_same_bytes() {
    for size in SIZES {
        // Black and white squares have ties and zero gradients, which noise lacks.
        let squares = (0..size[0] * size[1])
            .map(|at| 255 * (at % size[0] % 19 < 7 && at / size[0] % 16 < 6) as u8);
        for pixels in [noise(size), squares.collect()] {
            let expected = extract(Runner::active(), input(&pixels, size), 300);
            for runner in Runner::available() {
                assert!(extract(runner, input(&pixels, size), 300) == expected, "{runner:?}");
            }
        }
    }
}

#[test]
fn a_symmetric_blob_between_pixels_is_found_once() {
    let size = [40, 40];
    let blob = Plane::new(size, |x, y| {
        200.0 * (-(x as f64 - 19.5).hypot(y as f64 - 19.5).powi(2) / 16.0).exp()
    });
    let pixels: Vec<u8> = blob.values.iter().map(|&it| it as u8).collect();
    let mut extrema = detect(Runner::active(), input(&pixels, size), 100).1;
    extrema.retain(|it| it.response > 10.0);
    assert_eq!(extrema.len(), 1, "{extrema:?}");
}

#[test]
fn directions_are_those_of_atan2() {
    struct Direction(f32, f32);
    impl Kernel for Direction {
        type Output = Floats;

        #[inline(always)]
        fn run<I: Isa>(self, isa: I) -> Floats {
            grid::direction(isa, isa.splat(self.0), isa.splat(self.1)).store()
        }
    }
    for tenths in -1799..1800 {
        let degrees = tenths as f32 / 10.0;
        let (sin, cos) = degrees.to_radians().sin_cos();
        let turns = Runner::active().run(Direction(3.0 * cos, 3.0 * sin)).0[0];
        assert!((360.0 * turns - degrees).abs() < 0.05, "{turns} turns for {degrees}°");
    }
}
