//! Lookups among a fixed set of words, one at a time or in batches.

use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::collector::{Collector, Work};
use super::flat::FlatScan;
use super::hamming::HammingScan;
use super::lbtree::{Layout, LbTree, Query};
use super::matches::{Limits, Match, Matches};
use super::quantize::{Projection, Transform};
use super::top_matches::TopMatches;
use crate::batches::{batch_len, batches, even_batch_len};
use crate::choice::choice;
use crate::control::{Cancelled, Control};
use crate::descriptors::{Descriptors, DescriptorsView, Row, Shape};
use crate::key_rule::KeyRule;
use crate::simd::Backend;
use crate::tuning::{
    self, BATCH_TIME, FIRST_BATCH_VALUES, MIN_PARALLEL_VALUES, QUERIES_PER_TASK,
    QUERY_VALUES_PER_TASK, VALUES_PER_MATCH,
};

choice! {
    /// How rows are compared.
    Metric {
        /// Euclidean distance.
        #[default]
        L2,
        /// Differing bits, with each byte read as 8 bits.
        Hamming,
        /// 1 − cos of the angle between two rows. Words have unit length.
        Cosine,
    }
}

enum Structure {
    Tree(LbTree),
    Flat(FlatScan),
    Bits(HammingScan),
    /// Every word gets its exact distance.
    None,
}

/// Words, of which there is at least one, and what finds the nearest of them exactly.
///
/// Queries must be as wide as the words. Under [`Metric::Hamming`] both are bytes, and under
/// [`Metric::Cosine`] both have unit length.
pub struct WordIndex {
    words: Descriptors,
    metric: Metric,
    backend: Backend,
    structure: Structure,
}

impl WordIndex {
    /// Neither the `transform`, the `layout` nor the `backend` changes an answer.
    pub fn new(
        words: Descriptors,
        metric: Metric,
        transform: Transform,
        layout: Layout,
        backend: Backend,
        control: &Control,
    ) -> Result<Self, Cancelled> {
        if metric == Metric::Hamming {
            return Ok(Self::plain(words, metric, backend));
        }
        let (points, count) = (words.view(), words.rows());
        let structure = if FlatScan::suits(words.shape()) {
            Structure::Flat(FlatScan::new(points, backend))
        } else {
            let projection = Arc::new(Projection::fit(&points, count, transform, backend));
            let ids: Vec<u32> = (0..count as u32).collect();
            Structure::Tree(LbTree::build(
                projection,
                KeyRule::Additive,
                &points,
                &ids,
                layout,
                control,
            )?)
        };
        Ok(Self { words, metric, backend, structure })
    }

    /// Takes next to no time to make, since it only scans.
    pub fn plain(words: Descriptors, metric: Metric, backend: Backend) -> Self {
        let structure = match metric {
            Metric::Hamming => {
                let rows = (0..words.rows()).map(|row| words.view().row(row).as_bytes());
                Structure::Bits(HammingScan::new(rows, words.dim(), backend))
            }
            _ => Structure::None,
        };
        Self { words, metric, backend, structure }
    }

    /// Gives a [plain](Self::plain) one its index.
    pub fn indexed(self, transform: Transform, control: &Control) -> Result<Self, Cancelled> {
        let Self { words, metric, backend, structure: Structure::None } = self else {
            return Ok(self);
        };
        Self::new(words, metric, transform, Layout::Agglomerated, backend, control)
    }

    /// An index that is used once, and so should be quick to build.
    pub fn temporary(
        words: Descriptors,
        metric: Metric,
        backend: Backend,
        control: &Control,
    ) -> Result<Self, Cancelled> {
        Self::new(words, metric, Transform::default(), Layout::Split, backend, control)
    }

    /// The most memory that indexing words of this shape takes, the words included.
    pub fn peak_memory(words: Shape, metric: Metric) -> u64 {
        /// A word's share of the nodes, of its panel's header and of the lists that order the words.
        const BYTES_PER_WORD: u64 = 150;
        let dim = words.dim as u64;
        let per_word = match metric {
            Metric::Hamming => 2 * dim.next_multiple_of(4),
            // Floats, both filters' codes and, during the build, the leading coordinates.
            _ => {
                BYTES_PER_WORD
                    + 6 * dim
                    + 4 * tuning::leading_axes(words.dim).min(words.dim / 2) as u64
            }
        };
        let working = match metric {
            Metric::Hamming => 0,
            _ if FlatScan::suits(words) => FlatScan::memory(words),
            _ => LbTree::working_memory(words.rows, words.dim),
        };
        words.rows as u64 * per_word + working
    }

    /// The most memory that a search for `k` matches of each of `count` queries takes on its caller's
    /// own thread, the matches included.
    pub fn search_memory(&self, count: usize, k: usize) -> u64 {
        /// A query's bounders, coarse codes and collector, and the headers of its vectors.
        const BYTES_PER_QUERY: u64 = 1024;
        let (k, size) = (k.min(self.words.rows()) as u64, size_of::<Match>() as u64);
        let prepared = count.min(self.most_on_one_thread(k as usize)) as u64;
        // A query's heap may have room for twice its matches, and so may the list of them all.
        prepared * (BYTES_PER_QUERY + 9 * self.words.dim() as u64 + 2 * k * size)
            + count as u64 * (2 * k * size + 16)
    }

    pub fn words(&self) -> &Descriptors {
        &self.words
    }

    pub fn size_in_bytes(&self) -> usize {
        self.words.shape().size_in_bytes() as usize
            + match &self.structure {
                Structure::Tree(tree) => tree.size_in_bytes(),
                Structure::Flat(_) => FlatScan::memory(self.words.shape()) as usize,
                Structure::Bits(scan) => scan.size_in_bytes(),
                Structure::None => 0,
            }
    }

    /// The matches of each query, and what they cost. Large batches use the current rayon pool.
    pub fn search(&self, queries: DescriptorsView<'_>, limits: Limits) -> (Matches, Work) {
        let count = queries.rows();
        if count <= self.most_on_one_thread(limits.k) {
            return self.search_on_this_thread(queries, limits);
        }
        let tasks: Vec<_> =
            batches(0..count, even_batch_len(count, self.queries_per_task())).collect();
        let results = tasks
            .into_par_iter()
            .map(|task| self.search_on_this_thread(queries.slice(task), limits));
        let (mut all_matches, mut all_work) = (Matches::default(), Work::default());
        for (matches, work) in results.collect::<Vec<_>>() {
            all_matches.append(matches);
            all_work += work;
        }
        (all_matches, all_work)
    }

    /// As [`Self::search`], in batches short enough to cancel, whose results go to `take` in order.
    /// A batch has at most `most` queries, and `prepare` may replace them.
    pub fn search_in_batches(
        &self,
        queries: DescriptorsView<'_>,
        limits: Limits,
        most: usize,
        prepare: impl Fn(DescriptorsView<'_>) -> Option<Descriptors>,
        control: &Control,
        mut take: impl FnMut(Matches, Work),
    ) -> Result<(), Cancelled> {
        // Preparing a query costs as much as scanning about 4,096 words of at least 32 columns.
        let cost = self.scanned_values(limits.k) + 4096 * self.words.dim().max(32) as u64;
        let budget = FIRST_BATCH_VALUES * rayon::current_num_threads() as u64;
        let (mut len, mut done) = (batch_len(budget, cost, 1..=most), 0);
        while done < queries.rows() {
            let batch = queries.slice(done..queries.rows().min(done + len));
            let search = || {
                let (started, prepared) = (Instant::now(), prepare(batch));
                let found = self.search(prepared.as_ref().map_or(batch, Descriptors::view), limits);
                (found, started.elapsed())
            };
            let is_parallel = batch.rows() > self.most_on_one_thread(limits.k);
            let ((matches, work), time) =
                if is_parallel { control.run_batch(search)? } else { search() };
            take(matches, work);
            done += batch.rows();
            control.report(done as f64 / queries.rows() as f64)?;
            // Smaller batches would leave threads idle, and so take no less time.
            let fewest = (QUERIES_PER_TASK.start() * rayon::current_num_threads()).min(most);
            let growth = BATCH_TIME.div_duration_f64(time).min(4.0);
            len = ((len as f64 * growth) as usize).clamp(fewest, most);
        }
        Ok(())
    }

    /// Each query's nearest word, passed through `keep`.
    pub fn nearest_each<T>(
        &self,
        queries: DescriptorsView<'_>,
        keep: impl Fn(Match) -> T,
        control: &Control,
    ) -> Result<Vec<T>, Cancelled> {
        let mut nearest = Vec::with_capacity(queries.rows());
        let take = |matches: Matches, _| nearest.extend(matches.into_flat().into_iter().map(&keep));
        self.search_in_batches(queries, Limits::nearest(1), 1 << 18, |_| None, control, take)?;
        Ok(nearest)
    }

    /// What a plain scan for `k` matches would cost, in values compared.
    fn scanned_values(&self, k: usize) -> u64 {
        let words = self.words.rows();
        words as u64 * self.words.dim() as u64 + k.min(words) as u64 * VALUES_PER_MATCH
    }

    fn queries_per_task(&self) -> usize {
        batch_len(QUERY_VALUES_PER_TASK, self.words.dim() as u64, QUERIES_PER_TASK)
    }

    /// More queries than this are worth handing to other threads.
    pub fn most_on_one_thread(&self, k: usize) -> usize {
        let allowed = *QUERIES_PER_TASK.start()..=self.queries_per_task();
        batch_len(MIN_PARALLEL_VALUES, self.scanned_values(k), allowed)
    }

    fn search_on_this_thread(
        &self,
        queries: DescriptorsView<'_>,
        limits: Limits,
    ) -> (Matches, Work) {
        let collector = |row| NearestWords {
            words: self.words.view(),
            metric: self.metric,
            backend: self.backend,
            query: queries.row(row),
            top: TopMatches::new(limits),
        };
        let mut collectors: Vec<_> = (0..queries.rows()).map(collector).collect();
        let distances = queries.rows() as u64 * self.words.rows() as u64;
        let all_distances = Work { distances, ..Work::default() };
        let work = match &self.structure {
            Structure::Tree(tree) => {
                tree.search(|row| Query { row: queries.row(row), weight: 0.0 }, &mut collectors)
            }
            Structure::Flat(scan) => scan.search(|row| queries.row(row), &mut collectors),
            Structure::Bits(scan) => {
                scan.search(|row| queries.row(row).as_bytes(), &mut collectors);
                all_distances
            }
            Structure::None => {
                for word in 0..self.words.rows() as u32 {
                    collectors.iter_mut().for_each(|collector| collector.offer(word));
                }
                all_distances
            }
        };
        let mut matches = Matches::with_capacity(collectors.len());
        for collector in collectors {
            matches.push_row(collector.top.into_sorted());
        }
        (matches, work)
    }
}

/// Collects the matches of one query. Its keys are squared distances, or differing bits.
struct NearestWords<'a> {
    words: DescriptorsView<'a>,
    metric: Metric,
    backend: Backend,
    query: Row<'a>,
    top: TopMatches,
}

impl Collector for NearestWords<'_> {
    #[inline]
    fn limit(&self) -> f64 {
        let distance = self.top.max_distance;
        match self.metric {
            Metric::L2 => distance * distance,
            Metric::Cosine => distance * 2.0,
            Metric::Hamming => distance,
        }
    }

    #[inline]
    fn capacity(&self) -> usize {
        self.top.capacity()
    }

    #[inline]
    fn prefetch(&self, ids: &[u32]) {
        // A lone word is read at once, so asking for it first gains nothing.
        if ids.len() > 1 {
            for &id in ids {
                self.words.row(id as usize).prefetch();
            }
        }
    }

    #[inline]
    fn key(&self, id: u32) -> f64 {
        self.backend.squared_distance(self.query, self.words.row(id as usize))
    }

    #[inline]
    fn collect(&mut self, id: u32, key: f64) {
        let distance = match self.metric {
            Metric::L2 => key.sqrt(),
            // Between unit vectors, ‖a − b‖² = 2 (1 − cos).
            Metric::Cosine => key / 2.0,
            Metric::Hamming => key,
        };
        self.top.insert(id, distance);
    }
}
