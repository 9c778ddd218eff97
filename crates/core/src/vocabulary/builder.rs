//! Typed options, and their defaults.

use std::ops::RangeInclusive;

use super::distance::Distance;
use super::labels::Assignment;
use super::lookups::Vocabulary;
use super::pipeline::Built;
use super::plan::{Plan, Words};
use super::settings::{Cut, Settings};
use crate::batches::batch_len;
use crate::cluster::{Dendrogram, Method, Slice, validate_threshold};
use crate::control::Control;
use crate::descriptors::{DescriptorsView, Shape};
use crate::error::{Error, OptionError, RowsError};
use crate::index::Transform;
use crate::simd::Backend;

pub(super) const DEFAULT_ROWS_PER_WORD: usize = 10;
const MAX_DEFAULT_WORDS: usize = 65_536;
/// Up to this many training rows the tree is exact by default, since that takes a fraction of a second.
const MAX_SMALL_ROWS: usize = 20_000;
/// Up to this many it is exact by default if its own clusters are the result.
const MAX_DEFAULT_EXACT_ROWS: usize = 2_000_000;
/// A default sample has this many rows for each word, and at least [`MAX_SMALL_ROWS`]. Narrow rows
/// need more for the same error, and cost less, so their sample has as many values as if they had
/// [`MIN_SAMPLED_COLUMNS`].
const SAMPLED_ROWS_PER_WORD: usize = 256;
const MIN_SAMPLED_COLUMNS: usize = 32;
/// After the balanced cut. Passes end sooner once they gain little. The first few gain the most, so a
/// large build makes only as many as visit this many rows in all.
const DEFAULT_PASSES: RangeInclusive<usize> = 3..=30;
const DEFAULT_ROW_VISITS: u64 = 8_000_000;
const MAX_PASSES: usize = 1000;

/// How to build a vocabulary. Methods that choose the same thing replace each other's choice, so no
/// two options can conflict. The same rows and options give the same words on any machine.
///
/// ```
/// use visword_core::{DescriptorsView, Distance, Vocabulary};
///
/// let rows = DescriptorsView::from_floats(2, &[1.0, 0.0, 9.0, 1.0, 0.0, 3.0])?;
/// let builder = Vocabulary::builder().distance(Distance::Cosine { normalize: Default::default() });
/// let built = builder.clone().threshold(0.2, 1).build_with_labels(rows)?;
/// assert_eq!(built.labels, [0, 0, 1]);
///
/// // The tree is the costly part, and serves for any number of words.
/// let finer = builder.words(3).refine(0).recut(rows, built.vocabulary.settings(), &built.tree.unwrap())?;
/// assert_eq!(finer.vocabulary.len(), 3);
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Builder {
    words: Words<Option<usize>>,
    distance: Distance,
    pub(super) has_explicit_metric: bool,
    method: Option<Method>,
    pub(super) passes: Option<usize>,
    pub(super) sample: Option<usize>,
    /// Whether `sample` was chosen to fit in memory, and not asked for.
    pub(super) sample_is_fitted: bool,
    seed: u64,
    transform: Transform,
    control: Control,
    wants_tree: bool,
}

impl Vocabulary {
    /// Starts with the defaults: a tenth as many words as rows, and at most 65,536.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

impl Builder {
    /// Asks for exactly this many words, of similar sizes.
    pub fn words(self, count: usize) -> Self {
        self.count(Some(count), Cut::Balanced)
    }

    /// Asks for exactly this many words, by undoing the last merges as SciPy's `maxclust` does.
    pub fn words_by_height(self, count: usize) -> Self {
        self.count(Some(count), Cut::Height)
    }

    pub(super) fn count(self, count: Option<usize>, cut: Cut) -> Self {
        Self { words: Words::Count { count, cut }, ..self }
    }

    /// Makes every merge up to `height`, and keeps the clusters of at least `min_size` rows.
    pub fn threshold(self, height: f64, min_size: usize) -> Self {
        Self { words: Words::Threshold { height, min_size }, ..self }
    }

    /// Chooses how rows are prepared and compared. The default is Euclidean distance, but rows that
    /// look like packed bits are rejected until a distance is chosen.
    pub fn distance(self, distance: Distance) -> Self {
        Self { distance, has_explicit_metric: true, ..self }
    }

    /// Chooses between the exact tree, in quadratic time, and the partitioned one. The default
    /// is exact up to 20,000 rows, and up to 2,000,000 for a cut by threshold or height.
    pub fn exact(self, exact: bool) -> Self {
        Self { method: Some(if exact { Method::Rounds } else { Method::Partitioned }), ..self }
    }

    /// Says that the tree itself is wanted. By default it is then exact up to 2,000,000 rows, and
    /// has every row.
    pub fn for_tree(self) -> Self {
        Self { wants_tree: true, ..self }
    }

    /// Finds the exact tree by one of the fast-RNN paper's chains; see [`Method::Chain`].
    pub fn chain(self, slice: Option<Slice>) -> Self {
        Self { method: Some(Method::Chain { slice, threshold: None }), ..self }
    }

    /// Makes up to this many Lloyd passes after the cut.
    pub fn refine(self, passes: usize) -> Self {
        Self { passes: Some(passes), ..self }
    }

    /// Trains on this many rows, drawn at random. By default a partitioned build of few words does
    /// so too.
    pub fn sample(self, rows: usize) -> Self {
        Self { sample: Some(rows), ..self }
    }

    /// Seeds the sample.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Chooses the transform under the LB-tree.
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Reports progress to `control`, and stops when that is cancelled.
    pub fn control(self, control: Control) -> Self {
        Self { control, ..self }
    }

    /// Builds a vocabulary. Labels that this does not come by are left to be looked up.
    pub fn build<'a>(
        &self,
        rows: impl Into<DescriptorsView<'a>>,
    ) -> Result<Built<Assignment>, Error> {
        let rows = rows.into();
        self.plan(rows.shape())?.build(rows, None, &self.control)
    }

    /// Builds a vocabulary and labels every row, which can take longer than the rest.
    pub fn build_with_labels<'a>(
        &self,
        rows: impl Into<DescriptorsView<'a>>,
    ) -> Result<Built, Error> {
        let rows = rows.into();
        self.plan(rows.shape())?.build_with_labels(rows, None, &self.control)
    }

    /// As [`Self::build`], for the rows of an earlier build with the settings `parent`. Its `tree` is
    /// cut again if that is as good as this build needs.
    pub fn recut<'a>(
        &self,
        rows: impl Into<DescriptorsView<'a>>,
        parent: &Settings,
        tree: &Dendrogram,
    ) -> Result<Built<Assignment>, Error> {
        let rows = rows.into();
        self.plan_after(rows.shape(), parent)?.build(rows, Some(tree), &self.control)
    }

    /// As [`Self::plan`], but reusing the `parent`'s tree if it has the same distance, is exact
    /// where that is needed, and has the sample that was asked for or enough rows.
    pub(super) fn plan_after(&self, shape: Shape, parent: &Settings) -> Result<Plan, Error> {
        let plan = self.plan(shape)?;
        let reusing = Plan {
            method: parent.method(),
            sample: parent.sample,
            sample_is_default: parent.sample_is_default
                || (parent.sample.is_some() && (self.sample.is_none() || self.sample_is_fitted)),
            sample_is_fitted: parent.sample_is_fitted || self.sample_is_fitted,
            seed: parent.seed.unwrap_or_default(),
            reuses_tree: true,
            ..plan.clone()
        };
        let has_the_rows = match reusing.training_rows() {
            rows if self.sample.is_some() && rows != plan.training_rows() => false,
            rows => {
                rows == shape.rows || (rows >= plan.training_rows() && reusing.seed == plan.seed)
            }
        };
        let is_exact_enough =
            reusing.method != Method::Partitioned || plan.method == Method::Partitioned;
        let serves = parent.keeps_tree()
            && parent.distance() == Ok(plan.distance)
            && is_exact_enough
            && has_the_rows;
        Ok(if serves { reusing } else { plan })
    }

    /// Refuses values that no rows could make right.
    pub(super) fn validate(&self) -> Result<(), OptionError> {
        let positive = |option, value| {
            OptionError::out_of_range(option, "at least 1").raise_if(value == Some(0))
        };
        match self.words {
            Words::Count { count, .. } => positive("words", count)?,
            Words::Threshold { height, min_size } => {
                validate_threshold(height)?;
                positive("min_size", Some(min_size))?;
            }
        }
        positive("sample", self.sample)?;
        OptionError::out_of_range("refine", format!("at most {MAX_PASSES}"))
            .raise_if(self.passes > Some(MAX_PASSES))?;
        self.method.map_or(Ok(()), Method::validate)
    }

    /// Fills in the defaults for rows of this shape.
    pub fn plan(&self, shape: Shape) -> Result<Plan, Error> {
        self.validate()?;
        self.distance.check_shape(shape)?;
        let rows = self.sample.map_or(shape.rows, |sample| sample.min(shape.rows));
        let (words, threshold) = match self.words {
            Words::Count { count: Some(words), .. } if words > rows => {
                return Err(RowsError::TooManyWords { words, rows, distinct: false }.into());
            }
            Words::Count { count, cut } => {
                let count =
                    count.unwrap_or(rows.div_ceil(DEFAULT_ROWS_PER_WORD).min(MAX_DEFAULT_WORDS));
                (Words::Count { count, cut }, None)
            }
            Words::Threshold { height, min_size } => {
                (Words::Threshold { height, min_size }, Some(height))
            }
        };
        let is_balanced = matches!(words, Words::Count { cut: Cut::Balanced, .. });
        let tree_is_result = self.wants_tree || !is_balanced;
        let method = match self.method {
            Some(Method::Chain { slice, .. }) => Method::Chain { slice, threshold },
            Some(method) => method,
            None if rows
                <= if tree_is_result { MAX_DEFAULT_EXACT_ROWS } else { MAX_SMALL_ROWS } =>
            {
                Method::Rounds
            }
            None => Method::Partitioned,
        };
        let default_sample = match words {
            Words::Count { count, .. }
                if self.sample.is_none() && method == Method::Partitioned && !tree_is_result =>
            {
                let columns = shape.dim * if self.distance == Distance::Hamming { 8 } else { 1 };
                let wanted = count.saturating_mul(SAMPLED_ROWS_PER_WORD).max(MAX_SMALL_ROWS);
                Some(wanted.saturating_mul(MIN_SAMPLED_COLUMNS.div_ceil(columns)))
                    .filter(|&wanted| wanted < rows)
            }
            _ => None,
        };
        let trained = default_sample.unwrap_or(rows) as u64;
        let passes =
            if is_balanced { batch_len(DEFAULT_ROW_VISITS, trained, DEFAULT_PASSES) } else { 0 };
        Ok(Plan {
            shape,
            words,
            count_is_default: matches!(self.words, Words::Count { count: None, .. }),
            distance: self.distance,
            has_explicit_metric: self.has_explicit_metric,
            method,
            passes: self.passes.unwrap_or(passes),
            sample: self.sample.or(default_sample),
            sample_is_default: default_sample.is_some() || self.sample_is_fitted,
            sample_is_fitted: self.sample_is_fitted,
            // A sample would change what was asked for if that is an exact tree, or its clusters.
            may_fit_sample: self.sample.is_none()
                && !tree_is_result
                && matches!(self.method, None | Some(Method::Partitioned)),
            reuses_tree: false,
            seed: self.seed,
            transform: self.transform,
            backend: Backend::active(),
        })
    }
}
