//! Sums one image's rows by word, and weighs the sums.

use crate::descriptors::Row;
use crate::index::Match;
use crate::vocabulary::lookups::Vocabulary;

/// One image's vector, without the words that weigh nothing; see [`Vocabulary::encode`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Encoding {
    /// In ascending order.
    pub words: Vec<u32>,
    /// One for each of `words`; under VLAD, one for each column of each.
    pub weights: Vec<f32>,
}

impl Encoding {
    /// Writes the weights to their places in a `vector` of zeros, which has `width` for each word.
    pub fn scatter(&self, width: usize, vector: &mut [f32]) {
        for (&word, weights) in self.words.iter().zip(self.weights.chunks(width)) {
            vector[word as usize * width..][..width].copy_from_slice(weights);
        }
    }
}

/// An encoding, with what it needs besides the matches.
#[derive(Debug, Clone, Copy)]
pub enum Weighting<'a> {
    Counts,
    Tfidf { idf: &'a [f32] },
    Soft { sigma: f64 },
    Vlad,
}

/// One image's sums, kept only for the words that it holds.
pub(super) struct ImageSums<'a> {
    vocabulary: &'a Vocabulary,
    weighting: Weighting<'a>,
    /// For each word of the vocabulary, its place in `words` plus 1, or 0.
    places: Vec<u32>,
    words: Vec<u32>,
    totals: Vec<f64>,
    /// Under VLAD, the sum of each word's rows.
    row_sums: Vec<f64>,
    row: Vec<f32>,
    shares: Vec<f64>,
}

impl<'a> ImageSums<'a> {
    pub fn new(
        vocabulary: &'a Vocabulary,
        weighting: Weighting<'a>,
        weights_per_word: usize,
    ) -> Self {
        Self {
            vocabulary,
            weighting,
            places: vec![0; vocabulary.len()],
            words: Vec::new(),
            totals: Vec::new(),
            row_sums: Vec::new(),
            row: vec![0.0; weights_per_word],
            shares: Vec::new(),
        }
    }

    pub fn add(&mut self, row: Row<'_>, matches: &[Match]) {
        match self.weighting {
            Weighting::Counts | Weighting::Tfidf { .. } => drop(self.credit(matches[0].word, 1.0)),
            Weighting::Soft { sigma } => self.share_out(matches, sigma),
            Weighting::Vlad => {
                let (place, dim) = (self.credit(matches[0].word, 1.0), self.row.len());
                row.copy_to(&mut self.row);
                self.vocabulary.distance.normalize_row(&mut self.row);
                self.row_sums.resize(self.words.len() * dim, 0.0);
                for (sum, &value) in self.row_sums[place * dim..].iter_mut().zip(&self.row) {
                    *sum += f64::from(value);
                }
            }
        }
    }

    /// Adds `amount` to a word's total, and returns the word's place.
    fn credit(&mut self, word: u32, amount: f64) -> usize {
        let place = &mut self.places[word as usize];
        if *place == 0 {
            self.words.push(word);
            self.totals.push(0.0);
            *place = self.words.len() as u32;
        }
        self.totals[*place as usize - 1] += amount;
        *place as usize - 1
    }

    fn share_out(&mut self, matches: &[Match], sigma: f64) {
        // Relative to the nearest word, so that the shares of a far row do not all underflow.
        let nearest = matches[0].distance;
        let share = |found: &Match| match (found.distance - nearest) * (found.distance + nearest) {
            0.0 => 1.0,
            excess => (-excess / (2.0 * sigma * sigma)).exp(),
        };
        self.shares.clear();
        self.shares.extend(matches.iter().map(share));
        let total: f64 = self.shares.iter().sum();
        for (at, found) in matches.iter().enumerate() {
            self.credit(found.word, self.shares[at] / total);
        }
    }

    /// The image's vector. This is then ready for the next image.
    pub fn take(&mut self) -> Encoding {
        let mut words = std::mem::take(&mut self.words);
        words.sort_unstable();
        let mut weights = Vec::with_capacity(words.len() * self.row.len());
        words.retain(|&word| {
            let place = std::mem::take(&mut self.places[word as usize]) as usize - 1;
            self.push_weights(word as usize, place, &mut weights)
        });
        let length = match self.weighting {
            Weighting::Tfidf { .. } => {
                weights.iter().map(|&weight| f64::from(weight).powi(2)).sum()
            }
            Weighting::Vlad => words.len() as f64,
            Weighting::Counts | Weighting::Soft { .. } => 1.0,
        };
        let scale = length.sqrt().recip() as f32;
        weights.iter_mut().for_each(|weight| *weight *= scale);
        self.totals.clear();
        self.row_sums.clear();
        Encoding { words, weights }
    }

    /// Appends a word's weights, unless they are all zero; tells whether it did.
    fn push_weights(&mut self, word: usize, place: usize, weights: &mut Vec<f32>) -> bool {
        let total = self.totals[place];
        let weight = match self.weighting {
            Weighting::Counts | Weighting::Soft { .. } => total as f32,
            Weighting::Tfidf { idf } => (total * f64::from(idf[word])) as f32,
            Weighting::Vlad => {
                self.vocabulary.words().copy_row(word, &mut self.row);
                let residual = &mut self.row_sums[place * self.row.len()..][..self.row.len()];
                for (sum, &centre) in residual.iter_mut().zip(&self.row) {
                    *sum -= total * f64::from(centre);
                }
                return push_signed_roots(residual, weights);
            }
        };
        weights.extend((weight != 0.0).then_some(weight));
        weight != 0.0
    }
}

/// Appends the signed square roots of `residual` at unit length, unless it is zero.
fn push_signed_roots(residual: &[f64], weights: &mut Vec<f32>) -> bool {
    // The roots' squared length is the sum of the magnitudes.
    let squared_length: f64 = residual.iter().map(|value| value.abs()).sum();
    if squared_length > 0.0 {
        let scale = squared_length.recip();
        let root = |share: f32| share.abs().sqrt().copysign(share);
        weights.extend(residual.iter().map(|value| root((value * scale) as f32)));
    }
    squared_length > 0.0
}
