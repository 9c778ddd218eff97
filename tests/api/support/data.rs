//! Rows to send, arrays that come back, and the plain scan that lookups must equal.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use reqwest::blocking::multipart::{Form, Part};
use visword::formats::npy;

#[derive(Debug, Clone, PartialEq)]
pub struct Rows {
    pub dim: usize,
    pub values: Vec<f32>,
}

impl Rows {
    /// Values from 0 to 256, with fractions.
    pub fn random(rows: usize, dim: usize, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        Self {
            dim,
            values: (0..rows * dim).map(|_| (random.next_u32() >> 8) as f32 / 65_536.0).collect(),
        }
    }

    pub fn bytes(rows: usize, dim: usize, seed: u64) -> Self {
        Self {
            dim,
            values: Self::random(rows, dim, seed).values.into_iter().map(f32::floor).collect(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks(self.dim)
    }

    pub fn npy(&self) -> Vec<u8> {
        let mut file = Vec::new();
        npy::write(&[self.values.len() / self.dim, self.dim], &self.values, &mut file).unwrap();
        file
    }

    /// One row as the `vector` parameter.
    pub fn vector(&self, row: usize) -> String {
        self.iter().nth(row).unwrap().iter().map(f32::to_string).collect::<Vec<_>>().join(",")
    }

    /// Every row with its float64 distance from `query`, nearest first.
    pub fn scan(&self, query: &[f32]) -> Vec<(usize, f64)> {
        let distance = |row: &[f32]| {
            row.iter()
                .zip(query)
                .map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2))
                .sum::<f64>()
                .sqrt()
        };
        let mut all: Vec<_> = self.iter().map(distance).enumerate().collect();
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all
    }
}

pub fn form<'a>(files: impl IntoIterator<Item = (&'a str, Vec<u8>)>) -> Form {
    let add = |form: Form, (name, bytes): (&str, _)| {
        form.part("file", Part::bytes(bytes).file_name(name.to_owned()))
    };
    files.into_iter().fold(Form::new(), add)
}

/// An `.npy` file, read without the product's reader.
#[derive(Debug, PartialEq)]
pub struct Array {
    pub header: String,
    pub shape: Vec<usize>,
    data: Vec<u8>,
}

impl Array {
    pub fn parse(file: &[u8]) -> Self {
        assert_eq!(&file[..8], b"\x93NUMPY\x01\x00");
        let (header, data) = file[10..].split_at(u16::from_le_bytes([file[8], file[9]]).into());
        let header = String::from_utf8(header.to_vec()).unwrap();
        let shape = header.split_once("'shape': (").unwrap().1.split_once(')').unwrap().0;
        let shape = shape.split(',').filter_map(|length| length.trim().parse().ok()).collect();
        Self { header, shape, data: data.to_vec() }
    }

    /// The values, which must have the NumPy type `descr`.
    #[track_caller]
    pub fn values<T: bytemuck::Pod>(&self, descr: &str) -> Vec<T> {
        assert!(self.header.contains(&format!("'{descr}'")), "{}", self.header);
        bytemuck::pod_collect_to_vec(&self.data)
    }

    #[track_caller]
    pub fn rows(&self) -> Rows {
        Rows { dim: self.shape[1], values: self.values("<f4") }
    }
}
