//! The passes themselves, for every metric.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use rayon::prelude::*;

use super::regions::{Neighbourhoods, Region};
use super::relocate::Relocation;
use super::soft::{Ballot, Election};
use crate::batches::spread;
use crate::cluster::groups::Groups;
use crate::control::{Cancelled, Control};
use crate::dense::MAX_POINTS;
use crate::descriptors::{
    Descriptors, DescriptorsView, Row, length, pack_majorities, to_unit_length, unpack_bits,
};
use crate::index::{Metric, WordIndex};
use crate::linkage::Labels;
use crate::simd::{Backend, SHORTLIST};
use crate::tuning::{
    FEW_ROWS_PER_WORD, MAX_MENDING_PRODUCTS, MAX_WORDS_TRIED_WHOLE, MIN_MENDING_GAIN,
    MIN_STRAY_GAIN, STRAY_SAMPLE, min_pass_gain,
};

/// How rows find their words, and when the passes end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Passes {
    /// Each row finds its exact nearest word, until no row moves.
    Exact,
    /// Each row tries the words around it, until no row moves.
    Local,
    /// As `Local`, until a pass gains little. Words are relocated between passes, and the last is soft.
    LocalThenSoft,
}

/// Words under refinement, with the rows of each.
pub struct Lloyd<'a> {
    /// The rows as lookups see them, and as their means are taken. The two differ only for bits,
    /// which are packed in the first and have a column each in the second.
    rows: DescriptorsView<'a>,
    columns: DescriptorsView<'a>,
    metric: Metric,
    backend: Backend,
    means: Vec<f32>,
    labels: Vec<i32>,
    groups: Groups,
    pub passes_made: usize,
}

/// What one search of every region found.
struct Searched {
    labels: Vec<i32>,
    /// For each word, the sum of its rows' squared distances from it.
    errors: Vec<f64>,
    /// One for each region, if the search was soft.
    ballots: Vec<Ballot>,
}

impl<'a> Lloyd<'a> {
    pub fn new(
        rows: DescriptorsView<'a>,
        columns: DescriptorsView<'a>,
        labels: &Labels,
        metric: Metric,
        backend: Backend,
    ) -> Self {
        let groups = Groups::new(&labels.words, labels.count);
        let mut means = vec![0.0; labels.count * columns.dim()];
        groups.write_means(&columns, &mut means, backend);
        let labels = labels.words.clone();
        Self { rows, columns, metric, backend, means, labels, groups, passes_made: 0 }
    }

    /// The words, and the number of rows that were last assigned to each.
    pub fn finish(mut self) -> (Descriptors, Vec<usize>) {
        let means = std::mem::take(&mut self.means);
        (self.words_from(means), self.groups.iter().map(<[u32]>::len).collect())
    }

    fn words_from(&self, mut means: Vec<f32>) -> Descriptors {
        let dim = self.columns.dim();
        match self.metric {
            Metric::L2 => {}
            Metric::Hamming => return pack_majorities(&means, dim),
            Metric::Cosine => means.par_chunks_exact_mut(dim).with_min_len(256).for_each(|word| {
                // Opposite rows cancel out, and every direction is then equally far from them.
                if length(word) == 0.0 {
                    word[0] = 1.0;
                }
                to_unit_length(word);
            }),
        }
        Descriptors::from_means(dim, means)
    }

    fn words(&self) -> Descriptors {
        self.words_from(self.means.par_iter().with_min_len(1 << 16).copied().collect())
    }

    /// The words with a column for each bit.
    fn word_columns(&self) -> Descriptors {
        if self.metric == Metric::Hamming { unpack_bits(self.words().view()) } else { self.words() }
    }

    /// Moves each row to about its nearest word, and leaves the words where they are.
    pub fn assign(&mut self, control: &Control) -> Result<(), Cancelled> {
        let means = self.means.clone();
        self.run(1, Passes::Local, control)?;
        self.means = means;
        Ok(())
    }

    /// Makes up to `most` passes.
    pub fn run(&mut self, most: usize, passes: Passes, control: &Control) -> Result<(), Cancelled> {
        let control_of =
            |pass: usize| control.part(pass as f64 / most as f64..(pass + 1) as f64 / most as f64);
        if passes == Passes::LocalThenSoft {
            return self.run_then_soften(most, control);
        }
        let mut neighbourhoods = None;
        for pass in 0..most {
            self.passes_made += 1;
            let labels = if passes == Passes::Exact {
                let index = WordIndex::temporary(self.words(), self.metric, self.backend, control)?;
                index.nearest_each(self.rows, |found| found.word as i32, &control_of(pass))?
            } else {
                let words = self.word_columns();
                let neighbourhoods = match &neighbourhoods {
                    Some(known) => known,
                    None => neighbourhoods.insert(self.neighbourhoods(words.view(), control)?),
                };
                self.search(&neighbourhoods.regions(), words.view(), false, &control_of(pass))?
                    .labels
            };
            if !self.move_rows(labels) {
                break;
            }
        }
        Ok(())
    }

    fn run_then_soften(&mut self, most: usize, control: &Control) -> Result<(), Cancelled> {
        let rows_per_word = self.labels.len() as f64 / self.groups.len() as f64;
        let mut min_gain = min_pass_gain(rows_per_word, self.columns.dim());
        let mut known = None;
        let (mut is_settled, mut may_relocate) = (false, true);
        for pass in 0..most {
            self.passes_made += 1;
            // Passes often end early, so each takes half of the progress that is left.
            let control =
                control.part(1.0 - 0.5_f64.powi(pass as i32)..1.0 - 0.5_f64.powi(pass as i32 + 1));
            let words = self.word_columns();
            let neighbourhoods = match known.take() {
                Some(known) => known,
                None => self.neighbourhoods(words.view(), &control)?,
            };
            let regions = neighbourhoods.regions();
            // With few rows to a word the first pass is usually the last, so it is ready to be soft.
            let is_last = is_settled || pass + 1 == most;
            let is_soft = is_last || (pass == 0 && rows_per_word < FEW_ROWS_PER_WORD as f64);
            let Searched { labels, errors, ballots } =
                self.search(&regions, words.view(), is_soft, &control)?;
            self.move_rows(labels);
            let (scatters, gain) = self.scatters(words.view(), &errors);
            is_settled = gain <= min_gain * errors.iter().sum::<f64>();
            if pass == 0 && most > 1 && self.can_try_all_words() && self.has_strays(words.view()) {
                known = Some(Neighbourhoods::whole(self.labels.len(), self.groups.len()));
                (min_gain, is_settled) = (min_gain.min(MIN_MENDING_GAIN), false);
                continue;
            }
            may_relocate =
                may_relocate && pass + 1 < most && self.relocate(&scatters, &neighbourhoods);
            if may_relocate {
                // A relocated word has left its neighbourhood, unless there is only one.
                (known, is_settled) = (neighbourhoods.is_whole().then_some(neighbourhoods), false);
                continue;
            }
            if is_soft && (is_last || is_settled) {
                let election = Election {
                    rows: self.columns,
                    scatters: &scatters,
                    regions: &regions,
                    ballots: &ballots,
                    groups: &self.groups,
                    backend: self.backend,
                };
                election.shift(&mut self.means, &neighbourhoods.of_word);
                break;
            }
            known = Some(neighbourhoods);
        }
        Ok(())
    }

    /// Returns whether any word was worth relocating.
    fn relocate(&mut self, scatters: &[f64], neighbourhoods: &Neighbourhoods) -> bool {
        let (rows, groups, backend) = (self.columns, &self.groups, self.backend);
        let means = DescriptorsView::unchecked(rows.dim(), Row::Floats(&self.means));
        let labels = Relocation { rows, means, groups, scatters, backend }
            .labels(&self.labels, &neighbourhoods.regions_of_words());
        labels.map(|labels| self.move_rows(labels)).is_some()
    }

    /// Whether rows try only some of the words, though a pass over all of them would be cheap.
    fn can_try_all_words(&self) -> bool {
        let (rows, words) = (self.labels.len(), self.groups.len());
        let products = (rows as u64 * words as u64).saturating_mul(self.columns.dim() as u64);
        (MAX_WORDS_TRIED_WHOLE + 1..=MAX_POINTS).contains(&words)
            && rows < FEW_ROWS_PER_WORD * words
            && products <= MAX_MENDING_PRODUCTS
    }

    /// Whether a sample of the rows finds much nearer `words` outside its regions. That happens where
    /// the cells of a partitioned tree have parted small clusters.
    fn has_strays(&self, words: DescriptorsView<'_>) -> bool {
        let (count, taken) = (self.labels.len(), self.labels.len().min(STRAY_SAMPLE));
        let rows: Vec<u32> = (0..taken).map(|at| spread(at, taken, count) as u32).collect();
        let candidates = Vec::from_iter(0..words.rows() as u32);
        let region = Region { rows: &rows, candidates: &candidates };
        let nearest = region.search(self.columns, words, 1, self.backend);
        let error = |word_of: &dyn Fn(usize) -> usize| -> f64 {
            let of_row = |(at, &row): (usize, &u32)| {
                self.backend
                    .squared_distance(self.columns.row(row as usize), words.row(word_of(at)))
            };
            rows.iter().enumerate().map(of_row).sum()
        };
        let local = error(&|at| self.labels[rows[at] as usize] as usize);
        error(&|at| nearest.get(at, 0).0) < (1.0 - MIN_STRAY_GAIN) * local
    }

    fn neighbourhoods(
        &self,
        words: DescriptorsView<'_>,
        control: &Control,
    ) -> Result<Neighbourhoods, Cancelled> {
        Neighbourhoods::new(self.columns, words, &self.labels, self.backend, &control.muted())
    }

    fn search(
        &self,
        regions: &[Region<'_>],
        words: DescriptorsView<'_>,
        is_soft: bool,
        control: &Control,
    ) -> Result<Searched, Cancelled> {
        let rows_per_word = self.labels.len() as f64 / words.rows() as f64;
        let counter = control.counter(self.labels.len());
        let labels: Vec<AtomicI32> = (0..self.labels.len())
            .into_par_iter()
            .with_min_len(1 << 16)
            .map(|_| AtomicI32::new(0))
            .collect();
        let search = |region: &Region<'_>| {
            counter.add(region.rows.len())?;
            let shortlists = region.search(
                self.columns,
                words,
                if is_soft { SHORTLIST } else { 1 },
                self.backend,
            );
            let mut errors = vec![0.0; region.candidates.len()];
            for (at, &row) in region.rows.iter().enumerate() {
                let (candidate, distance) = shortlists.get(at, 0);
                labels[row as usize].store(region.candidates[candidate] as i32, Relaxed);
                errors[candidate] += f64::from(distance) * shortlists.squared_unit;
            }
            Ok((errors, is_soft.then(|| Ballot::new(region, &shortlists, rows_per_word))))
        };
        let found: Vec<_> =
            regions.par_iter().with_max_len(1).map(search).collect::<Result<_, _>>()?;
        let labels = labels.into_iter().map(AtomicI32::into_inner).collect();
        let mut searched =
            Searched { labels, errors: vec![0.0; words.rows()], ballots: Vec::new() };
        for (region, (errors, ballot)) in regions.iter().zip(found) {
            for (&word, error) in region.candidates.iter().zip(errors) {
                searched.errors[word as usize] += error;
            }
            searched.ballots.extend(ballot);
        }
        Ok(searched)
    }

    /// Gives the rows new labels, and the words new means. Returns whether any row has moved.
    fn move_rows(&mut self, labels: Vec<i32>) -> bool {
        if labels == self.labels {
            return false;
        }
        self.groups = Groups::new(&labels, self.groups.len());
        self.labels = labels;
        self.groups.write_means(&self.columns, &mut self.means, self.backend);
        true
    }

    /// From each word's `errors` about where it was, its rows' scatter about their mean; and how much
    /// lower the whole error is about the words that those means give.
    fn scatters(&self, old_words: DescriptorsView<'_>, errors: &[f64]) -> (Vec<f64>, f64) {
        // Under Euclidean distance a word is its mean.
        let new_words = (self.metric != Metric::L2).then(|| self.word_columns());
        let of_word = |(word, mean): (usize, &[f32])| {
            // The error of n rows about a word is their scatter, plus n ‖word − mean‖².
            let excess = |words: DescriptorsView<'_>| {
                self.groups.get(word).len() as f64
                    * self.backend.squared_distance(words.row(word), Row::Floats(mean))
            };
            let (old, new) =
                (excess(old_words), new_words.as_ref().map_or(0.0, |words| excess(words.view())));
            ((errors[word] - old).max(0.0), old - new)
        };
        let (scatters, gains): (_, Vec<f64>) = self
            .means
            .par_chunks_exact(old_words.dim())
            .enumerate()
            .with_min_len(1024)
            .map(of_word)
            .unzip();
        (scatters, gains.iter().sum())
    }
}
