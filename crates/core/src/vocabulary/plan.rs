//! A build with every choice made.

use super::distance::{Distance, check_metric_is_clear};
use super::precision::check_precision;
use super::settings::{Algorithm, Cut, Settings};
use crate::cluster::{Method, Slice};
use crate::descriptors::{DescriptorsView, Shape};
use crate::error::{Error, RowsError};
use crate::index::Transform;
use crate::simd::Backend;

/// See [`Plan::keeps_labels`].
const KEPT_LABELS_PER_TRAINING_ROW: usize = 16;
const ALWAYS_KEPT_LABELS: usize = 1 << 20;

/// Which clusters of the tree become words. `C` is a count, or an optional one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Words<C = usize> {
    Count { count: C, cut: Cut },
    Threshold { height: f64, min_size: usize },
}

impl<C: Default> Default for Words<C> {
    fn default() -> Self {
        Self::Count { count: C::default(), cut: Cut::default() }
    }
}

/// A build of rows of one shape, with every default filled in. It can be judged before the rows are
/// loaded.
///
/// ```
/// use visword_core::vocabulary::BuildOptions;
///
/// let rows = visword_core::DescriptorsView::from_bytes(1, &[2, 7, 9])?;
/// let options = BuildOptions { words: Some(2), ..Default::default() };
/// let plan = options.plan(rows.shape(), None)?;
/// assert!(plan.peak_memory() < 1 << 20 && options.notes(&plan.settings(), rows.shape()).is_empty());
/// assert_eq!(plan.settings().exact, Some(true));
/// plan.check_rows(rows)?;
/// assert_eq!(plan.build(rows, None, &Default::default())?.vocabulary.len(), 2);
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Plan {
    pub(super) shape: Shape,
    pub(super) words: Words,
    /// A default count falls to the number of distinct rows; one that was asked for does not.
    pub(super) count_is_default: bool,
    pub(super) distance: Distance,
    pub(super) has_explicit_metric: bool,
    pub(super) method: Method,
    pub(super) passes: usize,
    pub(super) sample: Option<usize>,
    pub(super) sample_is_default: bool,
    pub(super) sample_is_fitted: bool,
    /// Whether the options leave it open to sample so as to fit in memory.
    pub(super) may_fit_sample: bool,
    pub(super) reuses_tree: bool,
    pub(super) seed: u64,
    pub(super) transform: Transform,
    pub(super) backend: Backend,
}

impl Plan {
    /// The choices, as they are shown and stored.
    pub fn settings(&self) -> Settings {
        let (metric, normalize, linkage) = self.distance.parts();
        let mut settings = Settings {
            refine: Some(self.passes),
            normalize,
            metric,
            linkage: Some(linkage),
            algorithm: Some(Algorithm::FastRnn),
            exact: Some(self.method != Method::Partitioned),
            transform: self.transform,
            sample: self.sample,
            sample_is_default: self.sample_is_default,
            sample_is_fitted: self.sample_is_fitted,
            seed: Some(self.seed),
            ..Settings::default()
        };
        match self.words {
            Words::Count { count, cut } => {
                (settings.words, settings.cut) = (Some(count), Some(cut))
            }
            Words::Threshold { height, min_size } => {
                (settings.threshold, settings.min_size) = (Some(height), Some(min_size))
            }
        }
        if let Method::Chain { slice, .. } = self.method {
            settings.algorithm =
                Some(slice.map_or(Algorithm::PlainChain, |_| Algorithm::SlicedChain));
            match slice {
                Some(Slice::Epsilon(epsilon)) => settings.epsilon = Some(epsilon),
                Some(Slice::Probability(chance)) => settings.slice_probability = Some(chance),
                None => {}
            }
        }
        settings
    }

    /// Whether the build cuts its parent's tree again, and does not cluster the rows.
    pub fn reuses_tree(&self) -> bool {
        self.reuses_tree
    }

    /// Refuses any rows that have no distance under its metric and normalisation.
    pub fn check_values<'a>(&self, rows: impl Into<DescriptorsView<'a>>) -> Result<(), Error> {
        Ok(self.distance.check_values(rows.into(), 0)?)
    }

    /// Refuses rows that the build would refuse.
    pub fn check_rows<'a>(&self, rows: impl Into<DescriptorsView<'a>>) -> Result<(), Error> {
        let rows = rows.into();
        self.check_shape(rows.shape())?;
        check_metric_is_clear(rows, self.has_explicit_metric)?;
        self.distance.check_values(rows, 0)?;
        Ok(check_precision(rows, self.distance, self.threshold())?)
    }

    pub(super) fn check_shape(&self, shape: Shape) -> Result<(), Error> {
        if shape.rows != self.shape.rows {
            return Err(
                RowsError::OtherRows { found: shape.rows, expected: self.shape.rows }.into()
            );
        }
        Ok(self.distance.check_shape(shape)?)
    }

    pub(super) fn threshold(&self) -> Option<f64> {
        match self.words {
            Words::Threshold { height, .. } => Some(height),
            Words::Count { .. } => None,
        }
    }

    /// Whether a build that looks up every row keeps their labels. Those of a large input can take
    /// more memory than the training on a small sample of it, and are then looked up on request.
    pub(super) fn keeps_labels(&self) -> bool {
        let most = self.training_rows().saturating_mul(KEPT_LABELS_PER_TRAINING_ROW);
        self.labels_are_clusters() || self.shape.rows <= most.max(ALWAYS_KEPT_LABELS)
    }

    pub(super) fn training_rows(&self) -> usize {
        self.sample.map_or(self.shape.rows, |sample| sample.min(self.shape.rows))
    }

    /// The number of words, if it is known before the cut.
    pub(super) fn word_count(&self) -> Option<usize> {
        match self.words {
            Words::Count { count, .. } => Some(count),
            Words::Threshold { .. } => None,
        }
    }

    /// Whether a training row's label is its cluster in the tree, and not its nearest word.
    pub(super) fn labels_are_clusters(&self) -> bool {
        self.passes == 0 && !matches!(self.words, Words::Count { cut: Cut::Balanced, .. })
    }
}
