//! The 128 bits that tell apart the rows of one word.
//!
//! Stored segments hold these bits, so nothing here may change without a new format version.

use std::sync::LazyLock;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use visword_core::Vocabulary;
use visword_core::kernel::{Floats, Isa, Kernel, LANES, Runner, Vector};
use visword_core::vocabulary::Metric;

pub const BITS: usize = u128::BITS as usize;
/// The seed of the rotation.
const SEED: u64 = 0x7669_7377_6f72_6431;
/// After one round, columns that move together still give bits that do.
const ROUNDS: usize = 2;
/// A binary word is the majority of its rows, so as ±1 their mean lies only part of the way to it.
const BINARY_MEAN: f32 = 0.8;

/// Makes signatures under one vocabulary.
pub struct Signer<'a> {
    vocabulary: &'a Vocabulary,
    /// For each round, ±1 for every padded column.
    signs: Vec<Floats>,
    /// A power of two, at least the width and at least [`BITS`].
    padded: usize,
    /// Whether each byte is read as eight columns of ±1.
    is_binary: bool,
    runner: Runner,
}

/// Room for [`Signer::sign`].
pub struct Scratch {
    word: Vec<f32>,
    residual: Vec<Floats>,
    spare: Vec<Floats>,
}

impl<'a> Signer<'a> {
    pub fn new(vocabulary: &'a Vocabulary) -> Self {
        let is_binary = vocabulary.settings().metric == Metric::Hamming;
        let padded =
            (vocabulary.dim() * if is_binary { 8 } else { 1 }).next_power_of_two().max(BITS);
        let mut random = ChaCha8Rng::seed_from_u64(SEED);
        let mut sign = |_| if random.next_u32() & 1 == 0 { 1.0 } else { -1.0 };
        let signs =
            (0..ROUNDS * padded / LANES).map(|_| Floats(std::array::from_fn(&mut sign))).collect();
        Self { vocabulary, signs, padded, is_binary, runner: Runner::active() }
    }

    pub fn scratch(&self) -> Scratch {
        let padded = || vec![Floats::default(); self.padded / LANES];
        Scratch { word: vec![0.0; self.vocabulary.dim()], residual: padded(), spare: padded() }
    }

    /// The signs of a normalised row's residual from `word`, after a fixed random rotation.
    pub fn sign(&self, row: &[f32], word: u32, scratch: &mut Scratch) -> u128 {
        self.vocabulary.words().copy_row(word as usize, &mut scratch.word);
        self.runner.run(Sign { signer: self, row, scratch })
    }
}

/// The arguments of [`Signer::sign`], with the word in the scratch.
struct Sign<'a> {
    signer: &'a Signer<'a>,
    row: &'a [f32],
    scratch: &'a mut Scratch,
}

impl Kernel for Sign<'_> {
    type Output = u128;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> u128 {
        let Self { signer, row, scratch: Scratch { word, residual, spare } } = self;
        let values: &mut [f32] = bytemuck::cast_slice_mut(residual);
        values[row.len()..].fill(0.0);
        if signer.is_binary {
            for ((out, &byte), &centre) in
                values.as_chunks_mut::<8>().0.iter_mut().zip(row).zip(&*word)
            {
                let [own, usual] =
                    [byte, centre].map(|byte| &SIGNS_OF_BYTES[usize::from(byte as u8)]);
                *out = std::array::from_fn(|bit| own[bit] - BINARY_MEAN * usual[bit]);
            }
        } else {
            for ((out, value), centre) in values.iter_mut().zip(row).zip(&*word) {
                *out = value - centre;
            }
        }
        for signs in signer.signs.chunks(residual.len()) {
            for (block, signs) in residual.iter_mut().zip(signs) {
                *block = (isa.load(block) * isa.load(signs)).store();
            }
            for _ in 0..signer.padded.ilog2() {
                butterflies(isa, residual, spare);
                std::mem::swap(residual, spare);
            }
        }
        let mut bits = 0;
        for (at, block) in residual[..BITS / LANES].iter().enumerate() {
            bits |= u128::from(!isa.at_most(isa.load(block), 0.0)) << (LANES * at);
        }
        bits
    }
}

/// One stage of the Walsh-Hadamard transform in Pease's form, where every stage is the same loop. It
/// only adds and subtracts, so every CPU gives the same bits.
#[inline(always)]
fn butterflies<I: Isa>(isa: I, values: &[Floats], out: &mut [Floats]) {
    let (low, high) = values.split_at(values.len() / 2);
    for ((out, a), b) in out.as_chunks_mut::<2>().0.iter_mut().zip(low).zip(high) {
        let (sums, gaps) =
            ((isa.load(a) + isa.load(b)).store().0, (isa.load(a) - isa.load(b)).store().0);
        let mut pairs = [[0.0; 2]; LANES];
        for lane in 0..LANES {
            pairs[lane] = [sums[lane], gaps[lane]];
        }
        *out = bytemuck::cast(pairs);
    }
}

/// Each byte's bits as ±1, lowest first.
static SIGNS_OF_BYTES: LazyLock<[[f32; 8]; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        std::array::from_fn(|bit| if byte >> bit & 1 == 1 { 1.0 } else { -1.0 })
    })
});

#[cfg(test)]
mod tests {
    use visword_core::Descriptors;

    use super::*;

    /// Small whole numbers keep every sum exact, so a product with the matrix gives the same signs.
    #[test]
    fn every_back_end_gives_the_signs_of_the_plain_product() {
        for dim in [3, 128, 200] {
            let words =
                Descriptors::from_bytes(dim, (0..dim).map(|at| (at % 5) as u8).collect()).unwrap();
            let vocabulary = Vocabulary::import(words, &Default::default()).unwrap();
            let (mut signer, row) = (
                Signer::new(&vocabulary),
                Vec::from_iter((0..dim).map(|at| (at * at % 11) as f32)),
            );
            let mut values: Vec<_> = (0..signer.padded)
                .map(|at| row.get(at).map_or(0.0, |it| it - (at % 5) as f32))
                .collect();
            for signs in bytemuck::cast_slice::<_, f32>(&signer.signs).chunks(signer.padded) {
                let entry = |i: usize, j: usize| {
                    if (i & j).count_ones().is_multiple_of(2) { signs[j] } else { -signs[j] }
                };
                values = (0..values.len())
                    .map(|i| values.iter().enumerate().map(|(j, it)| entry(i, j) * it).sum())
                    .collect();
            }
            let expected = (0..BITS).fold(0, |bits, at| bits | u128::from(values[at] > 0.0) << at);
            for runner in Runner::available() {
                signer.runner = runner;
                assert_eq!(signer.sign(&row, 0, &mut signer.scratch()), expected);
            }
        }
    }
}
