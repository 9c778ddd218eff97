//! Looks up the rows of images, many small images at once, and passes on their vectors.

use std::ops::Range;

use rayon::prelude::*;

use super::image_sums::{Encoding, ImageSums, Weighting};
use super::options::{EncodeOptions, EncodingKind};
use crate::batches::batches;
use crate::control::Control;
use crate::descriptors::DescriptorsView;
use crate::error::{Error, OptionError};
use crate::index::{Limits, Matches, Metric};
use crate::vocabulary::lookups::Vocabulary;

const DEFAULT_SOFT_K: usize = 3;
/// Fewer rows than this are not worth handing to another thread.
const ROWS_PER_TASK: usize = 1024;

/// A checked request to encode some images. Made by [`Vocabulary::encoder`].
///
/// ```
/// # use visword_core::*;
/// let vocabulary = Vocabulary::import(Descriptors::from_bytes(1, vec![0, 50, 100])?, &Default::default())?;
/// let encoder = vocabulary.encoder(DescriptorsView::from_bytes(1, &[90, 120])?, &Default::default())?;
/// assert_eq!((encoder.length(), encoder.weights_per_word(), encoder.most_words(2)), (3, 1, 2));
/// encoder.for_each(|image| Ok(assert_eq!(image.words, [2])))?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Encoder<'a> {
    vocabulary: &'a Vocabulary,
    rows: DescriptorsView<'a>,
    weighting: Weighting<'a>,
    /// The words looked up for each row.
    k: usize,
    control: Control,
}

impl Vocabulary {
    /// The vector of each image in `rows`; rows without image boundaries are one image.
    ///
    /// ```
    /// use visword_core::descriptors::Descriptors;
    /// use visword_core::vocabulary::{EncodeOptions, ImportOptions, Vocabulary};
    ///
    /// let words = Descriptors::from_bytes(1, vec![0, 50, 100])?;
    /// let vocabulary = Vocabulary::import(words, &ImportOptions::default())?;
    /// let image = Descriptors::from_bytes(1, vec![90, 3, 120])?;
    /// let counts = &vocabulary.encode(&image, &EncodeOptions::default())?[0];
    /// assert_eq!(counts.words, [0, 2]);
    /// assert_eq!(counts.weights, [1.0, 2.0]);
    /// # Ok::<(), visword_core::Error>(())
    /// ```
    pub fn encode<'a>(
        &'a self,
        rows: impl Into<DescriptorsView<'a>>,
        options: &EncodeOptions,
    ) -> Result<Vec<Encoding>, Error> {
        let mut encodings = Vec::new();
        self.encoder(rows, options)?.for_each(|encoding| {
            encodings.push(encoding);
            Ok(())
        })?;
        Ok(encodings)
    }

    /// Checks all that [`Self::encode`] would, for a caller that takes the vectors one by one.
    pub fn encoder<'a>(
        &'a self,
        rows: impl Into<DescriptorsView<'a>>,
        options: &EncodeOptions,
    ) -> Result<Encoder<'a>, Error> {
        let rows = rows.into();
        options.validate()?;
        let (weighting, k) = match options.kind.unwrap_or_default() {
            EncodingKind::Counts => (Weighting::Counts, 1),
            EncodingKind::Tfidf => {
                (Weighting::Tfidf { idf: self.idf().ok_or(Error::NoImages)? }, 1)
            }
            EncodingKind::Soft => {
                let sigma = options.sigma.unwrap_or(self.sigma());
                (Weighting::Soft { sigma }, options.k.unwrap_or(DEFAULT_SOFT_K).min(self.len()))
            }
            EncodingKind::Vlad if self.settings().metric == Metric::Hamming => {
                return Err(OptionError::conflict(
                    "kind=vlad",
                    "metric=hamming",
                    "use counts, tfidf or soft",
                )
                .into());
            }
            EncodingKind::Vlad => (Weighting::Vlad, 1),
        };
        self.check_queries(rows)?;
        Ok(Encoder { vocabulary: self, rows, weighting, k, control: Control::new() })
    }
}

impl Encoder<'_> {
    /// Lets `control` cancel the encoding.
    pub fn set_control(&mut self, control: Control) {
        self.control = control;
    }

    /// The most memory that [`Self::for_each`] holds, as for [`Vocabulary::lookup_memory`].
    pub fn peak_memory(&self) -> u64 {
        let images = self.rows.image_ranges();
        let largest = images.iter().map(Range::len).max().unwrap_or(0);
        let together = self.rows.rows().min(self.rows_per_batch());
        // A word's id, total and float64 sums, in vectors that may be half empty.
        let per_word = 32 + 20 * self.weights_per_word();
        let sums = 4 * self.vocabulary.len() + self.most_words(largest) * per_word;
        let encodings = together * self.k * 4 * (2 + self.weights_per_word());
        let lists = images.len() * (size_of::<Range<usize>>() + size_of::<Encoding>());
        // Images are summed side by side only if they are small enough to share a batch.
        let threads = if images.len() > 1 { rayon::current_num_threads() } else { 1 };
        let side_by_side = threads.min(together.div_ceil(ROWS_PER_TASK)).max(1);
        self.vocabulary.lookup_memory(together, self.k)
            + (side_by_side * sums + encodings + lists) as u64
    }

    /// The weights of one word: 1, or under VLAD the words' width.
    pub fn weights_per_word(&self) -> usize {
        if matches!(self.weighting, Weighting::Vlad) { self.vocabulary.dim() } else { 1 }
    }

    /// The length of a whole vector, zeros included.
    pub fn length(&self) -> usize {
        self.vocabulary.len() * self.weights_per_word()
    }

    /// The most words that an image of `rows` rows can hold.
    pub fn most_words(&self, rows: usize) -> usize {
        rows.saturating_mul(self.k).min(self.vocabulary.len())
    }

    /// Passes on each image's vector in order, looking up many small images at once.
    pub fn for_each(
        &self,
        mut take: impl FnMut(Encoding) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let batch = self.rows_per_batch();
        let mut images = &self.rows.image_ranges()[..];
        while let Some(first) = images.first() {
            let fitting =
                images.partition_point(|image| image.end - first.start <= batch).min(batch);
            let (group, later) = images.split_at(fitting.max(1));
            match group {
                [image] => take(self.encode_alone(image.clone(), batch)?)?,
                _ => self.encode_together(group)?.into_iter().try_for_each(&mut take)?,
            }
            images = later;
        }
        Ok(())
    }

    /// Under VLAD a row may add a word's width of weights, so a batch is held to 4 MiB of those.
    fn rows_per_batch(&self) -> usize {
        let by_weights = self.vocabulary.rows_per_batch(1) * 16 / self.weights_per_word();
        self.vocabulary.rows_per_batch(self.k).min(by_weights)
    }

    fn encode_alone(&self, image: Range<usize>, batch: usize) -> Result<Encoding, Error> {
        let mut sums = self.sums();
        for rows in batches(image, batch) {
            for (row, matches) in rows.clone().zip(self.look_up(rows)?.iter()) {
                sums.add(self.rows.row(row), matches);
            }
        }
        Ok(sums.take())
    }

    fn encode_together(&self, images: &[Range<usize>]) -> Result<Vec<Encoding>, Error> {
        let rows = images[0].start..images[images.len() - 1].end;
        let matches = self.look_up(rows.clone())?;
        let encode = |sums: &mut ImageSums, image: &Range<usize>| {
            for row in image.clone() {
                sums.add(self.rows.row(row), matches.row(row - rows.start));
            }
            sums.take()
        };
        let images_per_task = (ROWS_PER_TASK * images.len()).div_ceil(rows.len().max(1));
        let images = images.par_iter().with_min_len(images_per_task);
        Ok(images.map_init(|| self.sums(), encode).collect())
    }

    fn sums(&self) -> ImageSums<'_> {
        ImageSums::new(self.vocabulary, self.weighting, self.weights_per_word())
    }

    fn look_up(&self, rows: Range<usize>) -> Result<Matches, Error> {
        self.vocabulary.nearest_batch_with(self.rows, rows, Limits::nearest(self.k), &self.control)
    }
}
