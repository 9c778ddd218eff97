//! An image under one vocabulary: its rows' words, their signatures, and their spots.

use rayon::prelude::*;
use visword_core::descriptors::Shape;
use visword_core::{Control, Descriptors, Limits, Matches, Vocabulary};

use crate::Error;
use crate::features::{Features, runs};
use crate::layout::KeypointLayout;
use crate::signature::Signer;
use crate::spot::{Canvas, Spot};
use crate::tuning::{BATCH_VALUES, QUERY_WORDS};

/// What is needed of an image to index it, and perhaps to search for it.
#[derive(Debug, Clone)]
pub struct Sketch {
    pub(crate) name: String,
    pub(crate) rows: usize,
    /// The nearest words of each row in turn, nearest first, and the row's signature under each.
    pub(crate) words: Vec<u32>,
    pub(crate) signatures: Vec<u128>,
    pub(crate) canvas: Option<Canvas>,
    /// One for each row if there is a canvas.
    pub(crate) spots: Vec<Spot>,
}

/// What a [`Sketch`] is made for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Each row gets its nearest word.
    Indexing,
    /// Each row gets a few, since its partner may have fallen in a neighbouring word. Such a sketch
    /// can be indexed too.
    Searching,
}

impl Purpose {
    fn words_per_row(self) -> usize {
        if self == Self::Indexing { 1 } else { QUERY_WORDS }
    }

    /// The memory that sketches of so many rows take.
    pub fn sketch_memory(self, rows: usize) -> u64 {
        let each =
            self.words_per_row() * (size_of::<u32>() + size_of::<u128>()) + size_of::<Spot>();
        rows as u64 * each as u64
    }

    /// The most memory that making them from rows of this `shape` takes besides.
    pub fn lookup_memory(self, shape: Shape) -> u64 {
        /// A match in the lists that it passes through, and a row's share of the search's own state.
        const MATCH_BYTES: usize = 64;
        let batch = Shape { rows: shape.rows.min(batch_rows(shape.dim)), ..shape };
        // The rows are joined, and then normalised.
        let copies = batch.size_in_bytes() + Shape { bytes: false, ..batch }.size_in_bytes() / 2;
        copies + (batch.rows * MATCH_BYTES * (1 + self.words_per_row())) as u64
    }
}

/// Rows are looked up this many at a time, since nearby ones share their work.
pub fn batch_rows(dim: usize) -> usize {
    (BATCH_VALUES / dim.max(128)).max(1)
}

impl Sketch {
    /// Looks up the rows of all the `images`.
    pub fn of_all(
        vocabulary: &Vocabulary,
        images: &[Features<'_>],
        purpose: Purpose,
        control: &Control,
    ) -> Result<Vec<Self>, Error> {
        images.iter().try_for_each(|image| image.check(vocabulary))?;
        let (signer, limits) = (Signer::new(vocabulary), Limits::nearest(purpose.words_per_row()));
        let mut sketches = Vec::with_capacity(images.len());
        for batch in runs(images, batch_rows(vocabulary.dim()), |image| image.rows.rows().max(1)) {
            let joined = Descriptors::concat(&batch.iter().map(|it| it.rows).collect::<Vec<_>>())?;
            let found =
                vocabulary.nearest_batch_with(&joined, 0..joined.rows(), limits, control)?;
            let advance = |next: &mut usize, image: &Features<'_>| {
                Some(std::mem::replace(next, *next + image.rows.rows()))
            };
            let starts: Vec<_> = batch.iter().scan(0, advance).collect();
            let sketch = |(image, &first)| Self::new(vocabulary, &signer, image, &found, first);
            control.run_batch(|| sketches.par_extend(batch.par_iter().zip(&starts).map(sketch)))?;
        }
        Ok(sketches)
    }

    /// The words of the image's rows begin at `first` among those that were `found`.
    fn new(
        vocabulary: &Vocabulary,
        signer: &Signer<'_>,
        image: &Features<'_>,
        found: &Matches,
        first: usize,
    ) -> Self {
        let rows = image.rows.rows();
        let count = if rows == 0 { 0 } else { rows * found.row(first).len() };
        let (mut words, mut signatures) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (mut values, mut scratch) = (vec![0.0; vocabulary.dim()], signer.scratch());
        for row in 0..rows {
            image.rows.copy_row(row, &mut values);
            vocabulary.normalize(&mut values);
            for nearest in found.row(first + row) {
                words.push(nearest.word);
                signatures.push(signer.sign(&values, nearest.word, &mut scratch));
            }
        }
        let canvas = image.keypoints.map(Canvas::around);
        let spots = canvas.zip(image.keypoints).map_or_else(Vec::new, |(canvas, keypoints)| {
            keypoints.iter().map(|keypoint| canvas.spot(keypoint)).collect()
        });
        let name = image.name.to_owned();
        Self { name, rows, words, signatures, canvas, spots }
    }

    /// The sketch of an image without rows, which needs no vocabulary.
    pub fn blank(name: &str) -> Self {
        let (words, signatures, spots) = Default::default();
        Self { name: name.into(), rows: 0, words, signatures, canvas: None, spots }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Returns `None` if the image has no keypoints.
    pub(crate) fn compute_layout(&self) -> Option<KeypointLayout> {
        let positions = self.spots.iter().map(|keypoint| keypoint.position);
        Some(KeypointLayout::new(&self.canvas?, positions))
    }

    pub(crate) fn words_per_row(&self) -> usize {
        (self.words.len() / self.rows.max(1)).max(1)
    }

    /// The words that are nearest to some row, in order.
    pub(crate) fn distinct_words(&self) -> Vec<u32> {
        let mut words: Vec<_> = self.words.iter().copied().step_by(self.words_per_row()).collect();
        words.sort_unstable();
        words.dedup();
        words
    }
}
