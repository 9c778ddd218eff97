//! A vocabulary, and lookups in it.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::distance::{Distance, Normalize};
use super::settings::Settings;
use crate::batches::{batch_len, spread};
use crate::control::{Cancelled, Control};
use crate::descriptors::{
    Descriptors, DescriptorsView, Extractor, FeatureType, MIN_ROWS_PER_TASK, length, unpack_bits,
};
use crate::error::{Error, RowsError};
use crate::index::{Layout, Limits, Match, Matches, Progressive, WordIndex, Work, principal_plane};
use crate::simd::Backend;
use crate::tuning::MAX_UNINDEXED_QUERIES;

/// The most values that are copied at once, as normalised queries or for a map.
const VALUES_PER_BATCH: u64 = 1 << 21;
/// The most matches that an answer holds while it is written.
const MATCHES_PER_BATCH: u64 = 1 << 17;

/// Words and their index. A vocabulary never changes, and threads can share it.
///
/// ```
/// use visword_core::{DescriptorsView, Limits, Vocabulary};
///
/// let rows = DescriptorsView::from_floats(1, &[0.0, 1.0, 8.0, 9.0])?;
/// let vocabulary = Vocabulary::builder().words(2).build(rows)?.vocabulary;
/// assert_eq!((vocabulary.len(), vocabulary.dim()), (2, 1));
/// assert_eq!(vocabulary.words().to_floats(), [0.5, 8.5]);
/// assert_eq!(vocabulary.nearest(&[7.0], Limits::nearest(1))?[0].word, 1);
/// assert!(vocabulary.idf().is_none() && vocabulary.sigma() > 0.0);
/// # Ok::<(), visword_core::Error>(())
/// ```
pub struct Vocabulary {
    pub(super) index: WordIndex,
    pub(super) distance: Distance,
    pub(super) idf: Option<Vec<f32>>,
    pub(super) settings: Settings,
    pub(super) sigma: f64,
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Vocabulary");
        fields
            .field("words", &self.len())
            .field("dim", &self.dim())
            .field("settings", &self.settings);
        fields.finish_non_exhaustive()
    }
}

impl Vocabulary {
    /// Indexes words that suit the `distance`. Sigma comes from their spacing.
    pub(super) fn new(
        words: Descriptors,
        distance: Distance,
        settings: Settings,
        backend: Backend,
        control: &Control,
    ) -> Result<Self, Cancelled> {
        let index = WordIndex::new(
            words.with_feature_type(None),
            distance.metric(),
            settings.transform,
            Layout::Agglomerated,
            backend,
            control,
        )?;
        Ok(Self { sigma: default_sigma(&index), index, distance, settings, idf: None })
    }

    /// Builds the index of words that were [read without one](super::file::StoredWords::without_index),
    /// unless so many `queries` are answered sooner without it.
    pub fn indexed_for(self, queries: usize) -> Self {
        if queries <= MAX_UNINDEXED_QUERIES {
            return self;
        }
        let index = self.index.indexed(self.settings.transform, &Control::new());
        Self { index: index.expect("no one can cancel it"), ..self }
    }

    /// The words, one a row. Under Hamming distance they are packed bytes.
    pub fn words(&self) -> &Descriptors {
        self.index.words()
    }

    /// The number of words.
    #[expect(clippy::len_without_is_empty, reason = "there is always a word")]
    pub fn len(&self) -> usize {
        self.words().rows()
    }

    /// The width of a word and of a query; in bytes under Hamming distance.
    pub fn dim(&self) -> usize {
        self.words().dim()
    }

    /// How it was made.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Records how the photos that it was trained on were read, in its settings and its file.
    pub fn with_extractor(self, extractor: Option<Extractor>) -> Self {
        Self { settings: self.settings.with_extractor(extractor), ..self }
    }

    /// Each word's inverse document frequency, if it was trained on images.
    pub fn idf(&self) -> Option<&[f32]> {
        self.idf.as_deref()
    }

    /// The default width of soft assignment.
    pub fn sigma(&self) -> f64 {
        self.sigma
    }

    /// The memory that it holds.
    pub fn size_in_bytes(&self) -> usize {
        self.index.size_in_bytes() + self.idf().map_or(0, size_of_val)
    }

    /// The words nearest to `query`, nearest first; equal distances go to the lower word.
    pub fn nearest(&self, query: &[f32], limits: Limits) -> Result<Vec<Match>, Error> {
        let (matches, _) = self.index.search(self.prepare_one(query)?.view(), limits.validate()?);
        Ok(matches.into_flat())
    }

    /// As [`Vocabulary::nearest`], but searching only as far as the iterator is read.
    ///
    /// ```
    /// # use visword_core::{descriptors::Descriptors, vocabulary::*};
    /// let words = Descriptors::from_bytes(1, vec![10, 20, 30, 40])?;
    /// let vocabulary = Vocabulary::import(words, &ImportOptions::default())?;
    /// let mut matches = vocabulary.search(&[22.0], Limits::nearest(usize::MAX))?;
    /// assert_eq!(matches.find(|found| found.word % 2 == 0).unwrap().word, 2);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn search(&self, query: &[f32], limits: Limits) -> Result<Progressive<'_>, Error> {
        Ok(Progressive::new(&self.index, self.prepare_one(query)?, limits.validate()?))
    }

    /// The matches of the given `rows` of `queries`; see [`Matches`] for an example. Thousands at a
    /// time are fastest.
    pub fn nearest_batch<'a>(
        &self,
        queries: impl Into<DescriptorsView<'a>>,
        rows: Range<usize>,
        limits: Limits,
    ) -> Result<Matches, Error> {
        self.nearest_batch_with(queries, rows, limits, &Control::new())
    }

    /// As [`Self::nearest_batch`], under a `control` that can cancel it.
    pub fn nearest_batch_with<'a>(
        &self,
        queries: impl Into<DescriptorsView<'a>>,
        rows: Range<usize>,
        limits: Limits,
        control: &Control,
    ) -> Result<Matches, Error> {
        self.search_batch(queries.into(), rows, limits, control).map(|(matches, _)| matches)
    }

    /// What looking up all of `queries` costs, for benchmarks.
    #[doc(hidden)]
    pub fn work(&self, queries: &Descriptors, limits: Limits) -> Result<Work, Error> {
        self.search_batch(queries.view(), 0..queries.rows(), limits, &Control::new())
            .map(|(_, work)| work)
    }

    /// How many rows to give [`Self::nearest_batch`] at once for `k` words each: enough for speed,
    /// with bounded memory.
    ///
    /// ```
    /// # use visword_core::*;
    /// let vocabulary = Vocabulary::import(Descriptors::from_bytes(128, vec![0; 128])?, &Default::default())?;
    /// assert_eq!(vocabulary.rows_per_batch(1), 65_536);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn rows_per_batch(&self, k: usize) -> usize {
        batch_len(MATCHES_PER_BATCH, k.min(self.len()) as u64, 1..=1 << 16)
    }

    /// Up to this many queries for `k` words each are looked up on the caller's own thread, with
    /// nothing handed to a pool.
    pub fn rows_on_one_thread(&self, k: usize) -> usize {
        self.index.most_on_one_thread(k).min(MIN_ROWS_PER_TASK)
    }

    /// The most memory that finding `k` words for each of `rows` queries takes, in batches of
    /// [`Self::rows_per_batch`]. A batch on several threads takes 16 MiB more while it runs, and
    /// about 1 MiB for each thread.
    pub fn lookup_memory(&self, rows: usize, k: usize) -> u64 {
        self.index.search_memory(rows.min(self.rows_per_batch(k)), k)
    }

    /// Refuses queries that a lookup would refuse, without looking anything up.
    ///
    /// ```
    /// # use visword_core::*;
    /// let vocabulary = Vocabulary::import(Descriptors::from_bytes(1, vec![7])?, &Default::default())?;
    /// assert!(vocabulary.check_queries(DescriptorsView::from_bytes(2, &[1, 2])?).is_err());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn check_queries<'a>(&self, queries: impl Into<DescriptorsView<'a>>) -> Result<(), Error> {
        Ok(self.check(queries.into(), 0)?)
    }

    /// The `k` other words nearest to one of them, if there is such a `word`.
    pub fn neighbours(&self, word: usize, k: usize) -> Option<Vec<Match>> {
        let query = (word < self.len()).then(|| self.words().view().slice(word..word + 1))?;
        let found = self.index.search(query, Limits::nearest(k.saturating_add(1))).0.into_flat();
        Some(found.into_iter().filter(|other| other.word as usize != word).take(k).collect())
    }

    /// Does to a [checked](Self::check_queries) row what a lookup does before comparing it with words.
    pub fn normalize(&self, row: &mut [f32]) {
        self.distance.normalize_row(row);
    }

    /// Up to `most` evenly spaced words, each with its place on their two principal axes.
    ///
    /// ```
    /// # use visword_core::*;
    /// let words = Descriptors::from_bytes(3, vec![0, 0, 0, 3, 0, 4])?;
    /// let map = Vocabulary::import(words, &Default::default())?.map(100);
    /// assert!(((map[0].1[0] - map[1].1[0]).abs() - 5.0).abs() < 1e-6);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn map(&self, most: usize) -> Vec<(usize, [f64; 2])> {
        if most == 0 {
            return Vec::new();
        }
        let (is_binary, (count, _)) = (self.distance == Distance::Hamming, self.map_shape(most));
        let words = (0..count).map(|at| at * self.len() / count);
        let chosen = self.words().select(words.clone());
        let chosen = if is_binary { unpack_bits(chosen.view()) } else { chosen };
        words.zip(principal_plane(chosen.view())).collect()
    }

    /// The most memory that [`Self::map`] takes.
    pub fn map_memory(&self, most: usize) -> u64 {
        // The words twice as float64 and three times as float32, and ten axes in three stages.
        let (count, columns) = self.map_shape(most);
        columns * (28 * count as u64 + 240)
    }

    /// The words on a map of at most `most`, and their columns.
    fn map_shape(&self, most: usize) -> (usize, u64) {
        let columns = self.dim() as u64 * if self.distance == Distance::Hamming { 8 } else { 1 };
        (batch_len(VALUES_PER_BATCH / 2, columns, 1..=most.clamp(1, self.len())), columns)
    }

    fn check(&self, queries: DescriptorsView<'_>, first_row: usize) -> Result<(), RowsError> {
        if queries.rows() > 0 && queries.dim() != self.dim() {
            return Err(RowsError::Width { found: queries.dim(), expected: self.dim() });
        }
        if let Some(feature_type) = queries.feature_type().filter(|_| queries.rows() > 0) {
            self.check_feature_type(feature_type)?;
        }
        self.distance.check_values(queries, first_row)
    }

    /// Rejects a `feature_type` whose lookups would give plausible but wrong results: another type
    /// than the words have, or raw SIFT where the words have unit length and no `normalize`.
    fn check_feature_type(&self, feature_type: FeatureType) -> Result<(), RowsError> {
        FeatureType::unify(self.settings.feature_type(), Some(feature_type))
            .map_err(RowsError::Malformed)?;
        let is_unit_length = |word: Cow<'_, [f32]>| length(&word) < 1.01;
        if feature_type.is_sift()
            && self.distance.normalization() == Normalize::None
            && !self.words().shape().bytes
            && self.words().float_rows().all(is_unit_length)
        {
            return Err(RowsError::PhotosUnscaled);
        }
        Ok(())
    }

    fn prepare_one(&self, query: &[f32]) -> Result<Descriptors, Error> {
        if query.len() != self.dim() {
            return Err(RowsError::Width { found: query.len(), expected: self.dim() }.into());
        }
        let query = Descriptors::from_floats(query.len(), query.to_vec())?;
        self.check(query.view(), 0)?;
        Ok(self.distance.prepare(query.view()).unwrap_or(query))
    }

    fn search_batch(
        &self,
        queries: DescriptorsView<'_>,
        range: Range<usize>,
        limits: Limits,
        control: &Control,
    ) -> Result<(Matches, Work), Error> {
        if range.start > range.end || range.end > queries.rows() {
            return Err(RowsError::OutOfBounds { range, rows: queries.rows() }.into());
        }
        let limits = limits.validate()?;
        self.check(queries.slice(range.clone()), range.start)?;
        let (mut all_matches, mut all_work) = (Matches::default(), Work::default());
        self.search_in_batches(queries.slice(range), limits, control, |matches, work| {
            all_matches.append(matches);
            all_work += work;
        })?;
        Ok((all_matches, all_work))
    }

    /// Each checked row's nearest word.
    pub(super) fn nearest_each(
        &self,
        rows: DescriptorsView<'_>,
        control: &Control,
    ) -> Result<Vec<Match>, Cancelled> {
        let mut nearest = Vec::with_capacity(rows.rows());
        let take = |matches: Matches, _| nearest.extend(matches.into_flat());
        self.search_in_batches(rows, Limits::nearest(1), control, take)?;
        Ok(nearest)
    }

    /// Queries are normalised a batch at a time, since they may be too many to copy.
    fn search_in_batches(
        &self,
        queries: DescriptorsView<'_>,
        limits: Limits,
        control: &Control,
        take: impl FnMut(Matches, Work),
    ) -> Result<(), Cancelled> {
        let most = batch_len(VALUES_PER_BATCH, self.dim() as u64, 1..=1 << 16);
        let prepare = |batch: DescriptorsView<'_>| self.distance.prepare(batch);
        self.index.search_in_batches(queries, limits, most, prepare, control, take)
    }
}

/// A share of the median distance between neighbouring words. At that width a row's second and
/// third nearest words get weights that matter, yet less than the first's.
fn default_sigma(index: &WordIndex) -> f64 {
    const SHARE: f64 = 0.4;
    const SAMPLE: usize = 255;
    let count = index.words().rows();
    let taken = count.min(SAMPLE);
    let sample = index.words().select((0..taken).map(|at| spread(at, taken, count)));
    let (matches, _) = index.search(sample.view(), Limits::nearest(2));
    let mut gaps: Vec<f64> =
        matches.into_flat().iter().map(|found| found.distance).filter(|&gap| gap > 0.0).collect();
    gaps.sort_by(f64::total_cmp);
    gaps.get(gaps.len() / 2).map_or(1.0, |gap| SHARE * gap)
}
