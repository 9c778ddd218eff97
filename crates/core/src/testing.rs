//! Seeded inputs for tests, in the shapes that break clustering and search.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::descriptors::Descriptors;

/// Properties run with a fixed seed, unless `VISWORD_TEST_SEED` gives another.
pub fn seeded(cases: u32) -> ProptestConfig {
    let seed = std::env::var("VISWORD_TEST_SEED").map_or(7, |seed| seed.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 16,
        ..Default::default()
    }
}

pub struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.0.next_u64() % end as u64) as usize
    }

    pub fn uniform(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Close to a standard normal.
    pub fn normal(&mut self) -> f64 {
        (0..3).map(|_| 2.0 * self.uniform() - 1.0).sum()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cloud {
    Isotropic,
    /// Most variance in a few directions, as descriptors have.
    Decaying,
    /// Closed curves, as poses make.
    Curves,
    Offset,
    TwoTightBlobs,
    HugeOutlier,
    Tiny,
    Huge,
    /// Magnitudes over the whole range of `f32`.
    Geometric,
    HubInSphere,
    /// Radii over several orders of magnitude, so that the middle absorbs one row at a time.
    DenseCore,
    Bytes,
    /// Few different values, so that distances tie and rows repeat.
    Lattice,
    Bits,
    EvenLine,
    OneHot,
}

impl Cloud {
    /// Those whose distances differ, short of an accident.
    pub const TIE_FREE: [Self; 7] = [
        Self::Isotropic,
        Self::Decaying,
        Self::Curves,
        Self::Tiny,
        Self::Huge,
        Self::HubInSphere,
        Self::DenseCore,
    ];
    pub const TYING: [Self; 9] = [
        Self::Offset,
        Self::TwoTightBlobs,
        Self::HugeOutlier,
        Self::Geometric,
        Self::Bytes,
        Self::Lattice,
        Self::Bits,
        Self::EvenLine,
        Self::OneHot,
    ];

    pub fn all() -> Vec<Self> {
        [&Self::TIE_FREE[..], &Self::TYING].concat()
    }

    pub fn any() -> impl Strategy<Value = Self> {
        prop::sample::select(Self::all())
    }

    pub fn rows(self, rows: usize, dim: usize, seed: u64) -> Descriptors {
        let mut random = Random::new(seed);
        let mut values = Vec::with_capacity(rows * dim);
        for row in 0..rows {
            let along = random.uniform();
            let mut point: Vec<f64> =
                (0..dim).map(|column| self.value(row, column, dim, along, &mut random)).collect();
            if self == Self::HubInSphere && row > 0 && dim > 1 {
                let norm = point.iter().map(|value| value * value).sum::<f64>().sqrt()
                    / (1.0 + along / 100.0);
                point.iter_mut().for_each(|value| *value /= norm);
            }
            values.extend(point.into_iter().map(|value| value as f32));
        }
        Descriptors::from_floats(dim, values).unwrap()
    }

    fn value(self, row: usize, column: usize, dim: usize, along: f64, random: &mut Random) -> f64 {
        let noise = random.normal();
        match self {
            Self::Isotropic => noise,
            Self::Decaying => noise / (1.0 + (column * 7 % dim) as f64).powf(0.7) + along * 0.1,
            Self::Curves => {
                let phase = (row % 5 * (column + 1)) as f64;
                (along * std::f64::consts::TAU * (1 + column % 3) as f64 + phase).sin()
                    + noise * 1e-3
            }
            Self::Offset => 1e6 + noise,
            Self::TwoTightBlobs => {
                if row.is_multiple_of(2) {
                    500.0 + noise / 100.0
                } else {
                    noise / 100.0
                }
            }
            Self::HugeOutlier => {
                if row == 1 {
                    3e38
                } else {
                    noise
                }
            }
            Self::DenseCore => noise * (along * 6.0).exp(),
            Self::Tiny => noise * 1e-30,
            Self::Huge => noise * 1e38,
            Self::Geometric => (2.0 + noise / 4.0) * 10_f64.powf(along * 80.0 - 43.0),
            Self::HubInSphere => {
                if row == 0 {
                    0.0
                } else {
                    noise
                }
            }
            Self::Bytes => (noise.abs() * 85.0).floor(),
            Self::Lattice => (noise * 0.8).round(),
            Self::Bits => f64::from(noise > 0.0),
            Self::EvenLine => row as f64,
            Self::OneHot => f64::from(row % dim == column),
        }
    }
}

/// Rows with unit variance around `count` centres, which have the deviation `spacing` in each column.
pub fn blobs(rows: usize, dim: usize, count: usize, spacing: f32, seed: u64) -> Descriptors {
    let (centres, mut random) =
        (Cloud::Isotropic.rows(count, dim, !seed).to_floats(), Random::new(seed + 1));
    let mut values = Cloud::Isotropic.rows(rows, dim, seed).to_floats();
    for row in values.chunks_mut(dim) {
        for (value, centre) in row.iter_mut().zip(&centres[random.below(count) * dim..]) {
            *value += spacing * centre;
        }
    }
    Descriptors::from_floats(dim, values).unwrap()
}

/// The squared distance, summed in the obvious way.
pub fn plain_squared_distance(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2)).sum()
}

/// Real SIFT rows: those of the sample that ships with visword.
pub fn sift() -> Descriptors {
    let file =
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/sift.npy")).unwrap();
    let header = 10 + usize::from(u16::from_le_bytes([file[8], file[9]]));
    Descriptors::from_bytes(128, file[header..].to_vec()).unwrap()
}
