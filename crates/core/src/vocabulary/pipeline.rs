//! A build from end to end: prepare, cluster, cut, refine, index.

use std::ops::RangeInclusive;
use std::time::Instant;

use super::distance::{Distance, Normalize};
use super::labels::{Assignment, PENDING};
use super::lookups::Vocabulary;
use super::plan::{Plan, Words};
use super::schedule::Schedule;
use super::settings::Cut;
use super::stats::{self, Sizes, Stats};
use super::stream::{RowStream, batch_rows, for_each_batch};
use super::survey::{Findings, Questions, Survey};
use super::training::Training;
use crate::batches::{batch_len, batches, spread};
use crate::cluster::{Clustering, Dendrogram, Labels, Lloyd, Merge, Method, Passes, cluster_on};
use crate::control::{Cancelled, Control, Phase};
use crate::descriptors::DescriptorsView;
use crate::error::{Error, RowsError};
use crate::index::Metric;

/// An input of no more rows than this is looked up whole.
const MAX_ROWS_LOOKED_UP: usize = 20_000;
/// Of a larger one, the error is measured on about this many values, within these numbers of rows.
/// On SIFT, 4,096 rows give it to about 0.6%, and wider rows vary less.
const VALUES_FOR_ERROR: u64 = 1 << 19;
const ROWS_FOR_ERROR: RangeInclusive<usize> = 1024..=20_000;

/// A vocabulary, and what its build knows about the rows. See [`Builder`](super::Builder).
#[derive(Debug)]
pub struct Built<L = Vec<i32>> {
    /// The words.
    pub vocabulary: Vocabulary,
    /// Each row's nearest word. After an unrefined cut by threshold or height, a training row has
    /// its cluster instead, or -1 if `min_size` dropped that.
    pub labels: L,
    /// The tree over the training rows, unless it was given or a chain stopped at a threshold.
    pub tree: Option<Dendrogram>,
    /// What the build measured.
    pub stats: Stats,
}

impl Built<Assignment> {
    /// For a build that has labelled every row.
    fn with_all_labels(self) -> Built {
        let Self { vocabulary, labels, tree, stats } = self;
        Built { vocabulary, labels: labels.labels, tree, stats }
    }
}

/// Takes the input's rows, a batch at a time.
type Visit<'a> = &'a mut dyn FnMut(DescriptorsView<'_>) -> Result<(), Error>;

/// What a caller gives a build, besides its rows.
struct Request<'a> {
    parent_tree: Option<&'a Dendrogram>,
    labels_all: bool,
    control: &'a Control,
    started: Instant,
}

impl<'a> Request<'a> {
    fn new(parent_tree: Option<&'a Dendrogram>, labels_all: bool, control: &'a Control) -> Self {
        Self { parent_tree, labels_all, control, started: Instant::now() }
    }
}

/// The words, before they are measured.
struct Trained {
    vocabulary: Vocabulary,
    clustering: Option<Clustering>,
    /// One for each row of the input if the training rows keep their clusters, and otherwise none.
    known_labels: Vec<i32>,
    /// The training rows that were last assigned to each word.
    sizes: Vec<usize>,
    passes: usize,
    /// For the progress of the rest of the build.
    control: Control,
}

impl Plan {
    /// Builds the vocabulary, from the parent's `tree` if the plan [reuses it](Self::reuses_tree).
    /// Labels that this does not come by are left to be looked up.
    pub fn build<'a>(
        &self,
        rows: impl Into<DescriptorsView<'a>>,
        tree: Option<&Dendrogram>,
        control: &Control,
    ) -> Result<Built<Assignment>, Error> {
        self.run_in_memory(rows.into(), &Request::new(tree, false, control))
    }

    /// As [`Self::build`], but labels every row.
    pub fn build_with_labels<'a>(
        &self,
        rows: impl Into<DescriptorsView<'a>>,
        tree: Option<&Dendrogram>,
        control: &Control,
    ) -> Result<Built, Error> {
        let built = self.run_in_memory(rows.into(), &Request::new(tree, true, control))?;
        Ok(built.with_all_labels())
    }

    /// Gives what [`Self::build`] does, but holds only the rows that it trains on. It reads `rows`
    /// once to draw those, and again if it must look up the others. See [`RowStream`] for an example.
    pub fn build_streamed<S: RowStream>(
        &self,
        rows: &S,
        tree: Option<&Dendrogram>,
        control: &Control,
    ) -> Result<Built<Assignment>, S::Error> {
        self.run_streamed(rows, &Request::new(tree, false, control))
    }

    /// As [`Self::build_streamed`], but labels every row.
    pub fn build_streamed_with_labels<S: RowStream>(
        &self,
        rows: &S,
        tree: Option<&Dendrogram>,
        control: &Control,
    ) -> Result<Built, S::Error> {
        Ok(self.run_streamed(rows, &Request::new(tree, true, control))?.with_all_labels())
    }

    fn run_in_memory(
        &self,
        input: DescriptorsView<'_>,
        request: &Request<'_>,
    ) -> Result<Built<Assignment>, Error> {
        self.run(&Training::borrow(self, input)?, request, |visit| visit_all(input, visit))
    }

    fn run_streamed<S: RowStream>(
        &self,
        input: &S,
        request: &Request<'_>,
    ) -> Result<Built<Assignment>, S::Error> {
        let training = Training::gather(self, input, request.control)?;
        self.run(&training, request, |visit| match training.is_sample() {
            true => for_each_batch(input, visit),
            false => Ok(visit_all(training.raw(), visit)?),
        })
    }

    /// `read_input` is called only if every row must be looked up.
    fn run<E: From<Error>>(
        &self,
        training: &Training<'_>,
        request: &Request<'_>,
        read_input: impl FnOnce(Visit<'_>) -> Result<(), E>,
    ) -> Result<Built<Assignment>, E> {
        let (total, count) = (self.shape.rows, self.training_rows());
        let cut_labels_all = self.labels_are_clusters() && count == total;
        // The idf needs every row's word, and a small input costs little.
        let measures_all = training.image_rows.is_some() || total <= MAX_ROWS_LOOKED_UP;
        let looks_up_all = measures_all || (request.labels_all && !cut_labels_all);
        let measured = match measures_all {
            true => count,
            false => batch_len(VALUES_FOR_ERROR, self.shape.dim as u64, ROWS_FOR_ERROR).min(count),
        };
        let surveyed = if looks_up_all { total } else { measured };
        let mut schedule = Schedule::new(self, surveyed, request.control, request.started);
        let Trained { mut vocabulary, clustering, known_labels, sizes, passes, control } =
            self.train(training, request.parent_tree, looks_up_all, &mut schedule)?;

        let measured_rows = (0..measured).map(|at| spread(at, measured, count));
        let Findings { labels, idf, distances } = if looks_up_all {
            let questions = Questions {
                rows: total,
                known_labels,
                keeps_labels: request.labels_all || self.keeps_labels(),
                image_rows: training.image_rows.as_deref(),
                measured: measured_rows.map(|row| training.input_row(row)),
            };
            let mut survey = Survey::new(&vocabulary, questions, &control);
            read_input(&mut |rows| Ok(survey.add(rows)?))?;
            survey.finish()
        } else {
            let scale = total as f64 / count as f64;
            let scaled = sizes.iter().map(|&size| (size as f64 * scale).round() as u32);
            let sizes = (!cut_labels_all).then(|| scaled.collect());
            let rows = training.rows().select(measured_rows);
            let distances =
                vocabulary.index.nearest_each(rows.view(), |found| found.distance, &control);
            let labels = Assignment { labels: known_labels, sizes };
            Findings { labels, idf: None, distances: distances.map_err(Error::from)? }
        };
        vocabulary.idf = idf;

        let sizes = labels.sizes(vocabulary.len());
        let stats = Stats {
            sizes: Sizes::of(&sizes, !looks_up_all && !cut_labels_all),
            mean_squared_error: stats::mean_error(&distances, self.distance.metric()),
            imbalance: stats::imbalance(&sizes),
            distances_computed: clustering.as_ref().map_or(0, |found| found.distances),
            passes: Some(passes),
            seconds: schedule.finish().map_err(Error::from)?,
        };
        let tree =
            clustering.map(|found| found.tree).filter(|_| vocabulary.settings().keeps_tree());
        Ok(Built { vocabulary, labels, tree, stats })
    }

    /// Clusters, cuts, refines and indexes.
    fn train(
        &self,
        training: &Training<'_>,
        parent_tree: Option<&Dendrogram>,
        looks_up_all: bool,
        schedule: &mut Schedule<'_>,
    ) -> Result<Trained, Error> {
        let given_tree = self.reuses_tree.then(|| parent_tree.ok_or(Error::NoTree)).transpose()?;
        given_tree.map_or(Ok(()), |tree| self.check_tree(tree, training.columns()))?;

        let control = schedule.begin(Phase::Clustering)?;
        let clustering =
            given_tree.is_none().then(|| self.cluster(training, &control)).transpose()?;

        schedule.begin(Phase::Cutting)?;
        let tree =
            given_tree.or(clustering.as_ref().map(|found| &found.tree)).ok_or(Error::NoTree)?;
        let clusters = self.cut(tree)?;
        let metric = self.distance.metric();
        let mut lloyd =
            Lloyd::new(training.rows(), training.columns(), &clusters, metric, self.backend);

        let control = schedule.begin(Phase::Refining)?;
        let passes = match (self.words, self.method) {
            (Words::Count { cut: Cut::Balanced, .. }, _) => Passes::LocalThenSoft,
            (_, Method::Partitioned) => Passes::Local,
            _ => Passes::Exact,
        };
        lloyd.run(self.passes, passes, &control)?;
        let (passes, mut known_labels) = (lloyd.passes_made, Vec::new());
        if self.labels_are_clusters() {
            known_labels = vec![PENDING; self.shape.rows];
            for (row, &word) in clusters.words.iter().enumerate() {
                known_labels[training.input_row(row)] = word;
            }
        } else if self.passes == 0 && !looks_up_all {
            // The balanced cut leaves some rows in no word, so its own sizes would fall short.
            lloyd.assign(&control)?;
        }

        let control = schedule.begin(Phase::Indexing)?;
        let (words, sizes) = lloyd.finish();
        let mut settings = self.settings();
        settings.words = settings.words.map(|_| clusters.count);
        settings.feature_type = training.raw().feature_type();
        let vocabulary = Vocabulary::new(words, self.distance, settings, self.backend, &control)?;
        Ok(Trained { vocabulary, clustering, known_labels, sizes, passes, control })
    }

    /// Refuses a tree of other rows, by their number and by the heights of some merges of two rows.
    fn check_tree(&self, tree: &Dendrogram, rows: DescriptorsView<'_>) -> Result<(), Error> {
        const CHECKED_MERGES: usize = 64;
        if !tree.is_whole() {
            return Err(Error::NoTree);
        }
        if tree.rows() != rows.rows() {
            return Err(RowsError::OtherRows { found: rows.rows(), expected: tree.rows() }.into());
        }
        let is_off = |merge: &Merge| {
            let [a, b] = merge.children.map(|row| rows.row(row as usize));
            let height = self.distance.criterion().height(self.backend.squared_distance(a, b));
            // Heights under the cosine come from more precise rows than these.
            let tolerance =
                if self.distance.metric() == Metric::Cosine { 1e-6 } else { 1e-6 * height };
            (merge.height - height).abs() > tolerance
        };
        let of_two_rows = tree.merges().iter().rev().filter(|merge| merge.size == 2);
        if of_two_rows.take(CHECKED_MERGES).any(is_off) {
            Err(RowsError::OtherTree.into())
        } else {
            Ok(())
        }
    }

    fn cluster(&self, training: &Training<'_>, control: &Control) -> Result<Clustering, Cancelled> {
        // Clustering by cosine finds the rows' directions itself, more precisely.
        let by_direction = matches!(
            self.distance,
            Distance::Cosine { normalize: Normalize::None | Normalize::L2 }
        );
        let points = if by_direction { training.raw() } else { training.columns() };
        cluster_on(self.backend, points, self.distance.criterion(), self.method, control)
    }

    fn cut(&self, tree: &Dendrogram) -> Result<Labels, Error> {
        match self.words {
            Words::Count { count, cut } => {
                let count =
                    if self.count_is_default { count.min(tree.distinct_rows()) } else { count };
                match cut {
                    Cut::Balanced => tree.cut_balanced_as(count, self.distance.criterion()),
                    Cut::Height => tree.cut_by_height(count),
                }
            }
            Words::Threshold { height, min_size } => match tree.cut_at(height, min_size) {
                Labels { count: 0, .. } => Err(RowsError::NoWordLargeEnough { min_size }.into()),
                labels => Ok(labels),
            },
        }
    }
}

fn visit_all(rows: DescriptorsView<'_>, visit: Visit<'_>) -> Result<(), Error> {
    batches(0..rows.rows(), batch_rows(rows.dim())).try_for_each(|batch| visit(rows.slice(batch)))
}
