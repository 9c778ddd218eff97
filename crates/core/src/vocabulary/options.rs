//! Options in their flat form, as a query string or a command line has them.

use serde::{Deserialize, Serialize};

use super::builder::Builder;
use super::distance::{Distance, Linkage, Normalize};
use super::pipeline::Built;
use super::plan::Plan;
use super::settings::{Algorithm, Cut, Settings};
use crate::cluster::{Dendrogram, Slice};
use crate::control::Control;
use crate::descriptors::{DescriptorsView, Extractor, Shape};
use crate::error::{Error, OptionError};
use crate::index::{Limits, Metric, Transform};

#[cfg(feature = "clap")]
const PAPER_VARIANTS: &str = "The papers' variants (they change the time taken, not the result)";
const DEFAULT_SLICE_PROBABILITY: f64 = 0.99;

/// How to build a vocabulary. Whatever is left out takes its default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "utoipa", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct BuildOptions {
    /// Exactly this many words. Default: a tenth of the rows, or for a collection one for every 80; at most 65,536.
    #[cfg_attr(feature = "clap", arg(long, value_name = "K"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 1))]
    pub words: Option<usize>,
    /// How the words come from the tree. Default: balanced.
    #[cfg_attr(feature = "clap", arg(long))]
    #[cfg_attr(feature = "utoipa", param(inline))]
    pub cut: Option<Cut>,
    /// Instead of `words`: make every merge of at most this height.
    #[cfg_attr(feature = "clap", arg(long, value_name = "T"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 0))]
    pub threshold: Option<f64>,
    /// With `threshold`: drop words of fewer rows. Default: 1.
    #[cfg_attr(feature = "clap", arg(long, value_name = "M"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 1))]
    pub min_size: Option<usize>,
    /// Lloyd passes after the cut. Default: for the balanced cut 30, and as few as 3 for millions of rows, ended once they gain little; otherwise 0.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "utoipa", param(maximum = 1000))]
    pub refine: Option<usize>,
    /// Applied to the rows and to every later query. Default: rootsift for photos, otherwise none.
    #[cfg_attr(feature = "clap", arg(long))]
    #[cfg_attr(feature = "utoipa", param(inline))]
    pub normalize: Option<Normalize>,
    /// Use hamming for binary descriptors such as ORB, and cosine for embeddings. Default: l2, but rows that look like packed bits need it given.
    #[cfg_attr(feature = "clap", arg(long))]
    #[cfg_attr(feature = "utoipa", param(inline))]
    pub metric: Option<Metric>,
    /// The distance between clusters. Default: average.
    #[cfg_attr(feature = "clap", arg(long))]
    #[cfg_attr(feature = "utoipa", param(inline))]
    pub linkage: Option<Linkage>,
    /// With false, cluster cell by cell in about linear time. Default: true up to 20,000 rows, and up to 2,000,000 where the tree's own clusters are the result.
    #[cfg_attr(feature = "clap", arg(long, value_name = "BOOL"))]
    pub exact: Option<bool>,
    /// Train on this many rows, drawn at random. Default: all, or with exact=false 256 for each word and at least 20,000; fewer if those do not fit in memory.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 1))]
    pub sample: Option<usize>,
    /// The seed of `sample`. Default: 0.
    #[cfg_attr(feature = "clap", arg(long, value_name = "S"))]
    pub seed: Option<u64>,
    /// How the tree is found. Default: fast-rnn.
    #[cfg_attr(feature = "clap", arg(help_heading = PAPER_VARIANTS, long))]
    #[cfg_attr(feature = "utoipa", param(inline))]
    pub algorithm: Option<Algorithm>,
    /// With sliced-chain: half the width of the first slice.
    #[cfg_attr(feature = "clap", arg(help_heading = PAPER_VARIANTS, long, value_name = "E"))]
    pub epsilon: Option<f64>,
    /// With sliced-chain, instead of `epsilon`: the chance that the first slice is not empty. Default: 0.99.
    #[cfg_attr(feature = "clap", arg(help_heading = PAPER_VARIANTS, long, value_name = "P"))]
    pub slice_probability: Option<f64>,
    /// The transform under the LB-tree. Default: pca.
    #[cfg_attr(feature = "clap", arg(help_heading = PAPER_VARIANTS, long))]
    #[cfg_attr(feature = "utoipa", param(inline))]
    pub transform: Option<Transform>,
}

/// Builds a vocabulary and labels every row; the [module](super) has an example.
pub fn build<'a>(
    rows: impl Into<DescriptorsView<'a>>,
    options: &BuildOptions,
    control: &Control,
) -> Result<Built, Error> {
    let rows = rows.into();
    options.plan(rows.shape(), None)?.build_with_labels(rows, None, control)
}

/// As [`build`], for the rows of an earlier build with the settings `parent`. Its `tree` is cut again
/// if that is as good as the options need.
///
/// ```
/// # use visword_core::{*, vocabulary::*};
/// let (rows, control) = (DescriptorsView::from_bytes(1, &[0, 1, 8, 9])?, Control::new());
/// let parent = build(rows, &BuildOptions::default(), &control)?;
/// let options = BuildOptions { threshold: Some(2.0), ..Default::default() };
/// let child = recut(rows, parent.vocabulary.settings(), &parent.tree.unwrap(), &options, &control)?;
/// assert_eq!(child.labels, [0, 0, 1, 1]);
/// # Ok::<(), Error>(())
/// ```
pub fn recut<'a>(
    rows: impl Into<DescriptorsView<'a>>,
    parent: &Settings,
    tree: &Dendrogram,
    options: &BuildOptions,
    control: &Control,
) -> Result<Built, Error> {
    let rows = rows.into();
    options.plan(rows.shape(), Some(parent))?.build_with_labels(rows, Some(tree), control)
}

impl BuildOptions {
    /// Refuses bad values and conflicting pairs, without looking at any row.
    pub fn validate(&self) -> Result<(), Error> {
        Ok(self.to_builder()?.validate()?)
    }

    /// Fills in the defaults for rows of this shape. With a `parent` that was built on those rows,
    /// its options are the defaults, and its tree is reused if it serves. See [`Plan`] for an example.
    pub fn plan(&self, shape: Shape, parent: Option<&Settings>) -> Result<Plan, Error> {
        self.plan_with(shape, parent, |builder| builder)
    }

    /// As [`Self::plan`], for a caller who wants the tree itself; see [`Builder::for_tree`].
    pub fn plan_for_tree(&self, shape: Shape, parent: Option<&Settings>) -> Result<Plan, Error> {
        self.plan_with(shape, parent, Builder::for_tree)
    }

    pub(super) fn plan_with(
        &self,
        shape: Shape,
        parent: Option<&Settings>,
        adjust: impl FnOnce(Builder) -> Builder,
    ) -> Result<Plan, Error> {
        let Some(parent) = parent else { return adjust(self.to_builder()?).plan(shape) };
        adjust(self.inheriting(parent).to_builder()?).plan_after(shape, parent)
    }

    /// These options, with the `parent`'s distance, transform, sample and seed where they give none.
    pub fn inheriting(&self, parent: &Settings) -> Self {
        Self {
            normalize: self.normalize.or(Some(parent.normalize)),
            metric: self.metric.or(Some(parent.metric)),
            linkage: self.linkage.or(parent.linkage),
            transform: self.transform.or(Some(parent.transform)),
            sample: self.sample.or(parent.sample.filter(|_| !parent.sample_is_default)),
            seed: self.seed.or(parent.seed),
            ..self.clone()
        }
    }

    /// What a user should know about the `settings` that these options led to, for rows of this shape.
    pub fn notes(&self, settings: &Settings, shape: Shape) -> Vec<String> {
        let mut notes = Vec::new();
        if settings.exact == Some(false) && self.exact.is_none() {
            notes.push(
                "the tree is partitioned (exact=false), which is far faster and gives words as good; \
                 lookups stay exact, and exact=true builds the exact tree"
                    .into(),
            );
        }
        if let Some(rows) = settings.sample.filter(|_| settings.sample_is_default) {
            let reason = match settings.sample_is_fitted {
                true => "to fit in memory; a higher --memory-limit trains on more".into(),
                false => format!("which is enough for so few; sample={} trains on all", shape.rows),
            };
            notes.push(format!("the words are trained on a sample of {rows} rows, {reason}"));
        }
        notes
    }

    /// These options for rows that come from an `extractor`, if any: photos default to RootSIFT.
    pub fn for_extractor(&self, extractor: Option<Extractor>) -> Self {
        let takes_roots = extractor.is_some() && self.metric != Some(Metric::Hamming);
        Self {
            normalize: self.normalize.or(takes_roots.then_some(Normalize::Rootsift)),
            ..self.clone()
        }
    }

    /// The same options as types, unless two of them conflict.
    fn to_builder(&self) -> Result<Builder, OptionError> {
        let distance = Distance::new(
            self.metric.unwrap_or_default(),
            self.normalize.unwrap_or_default(),
            self.linkage.unwrap_or_default(),
        )?;
        let mut builder = Builder::default()
            .distance(distance)
            .transform(self.transform.unwrap_or_default())
            .seed(self.seed.unwrap_or_default());
        (builder.passes, builder.sample) = (self.refine, self.sample);
        builder.has_explicit_metric = self.metric.is_some();
        self.choose_method(self.choose_words(builder)?)
    }

    fn choose_words(&self, builder: Builder) -> Result<Builder, OptionError> {
        match *self {
            Self { threshold: Some(_), words: Some(_), .. } => {
                Err(OptionError::conflict("words", "threshold", "give one of them"))
            }
            Self { threshold: Some(_), cut: Some(_), .. } => {
                Err(OptionError::conflict("cut", "threshold", "cut goes with words"))
            }
            Self { threshold: Some(height), min_size, .. } => {
                Ok(builder.threshold(height, min_size.unwrap_or(1)))
            }
            Self { min_size: Some(_), .. } => {
                Err(OptionError::Needs { option: "min_size", other: "threshold" })
            }
            Self { words, cut, .. } => Ok(builder.count(words, cut.unwrap_or_default())),
        }
    }

    fn choose_method(&self, builder: Builder) -> Result<Builder, OptionError> {
        let needs_slices =
            |option| Err(OptionError::Needs { option, other: "algorithm=sliced-chain" });
        match (self.algorithm.unwrap_or_default(), self.epsilon, self.slice_probability) {
            (_, Some(_), Some(_)) => {
                Err(OptionError::conflict("epsilon", "slice_probability", "give one of them"))
            }
            (Algorithm::FastRnn | Algorithm::PlainChain, Some(_), _) => needs_slices("epsilon"),
            (Algorithm::FastRnn | Algorithm::PlainChain, _, Some(_)) => {
                needs_slices("slice_probability")
            }
            (Algorithm::FastRnn, ..) => Ok(self.exact.into_iter().fold(builder, Builder::exact)),
            _ if self.exact == Some(false) => {
                Err(OptionError::Needs { option: "exact=false", other: "algorithm=fast-rnn" })
            }
            (Algorithm::PlainChain, ..) => Ok(builder.chain(None)),
            (Algorithm::SlicedChain, Some(epsilon), _) => {
                Ok(builder.chain(Some(Slice::Epsilon(epsilon))))
            }
            (Algorithm::SlicedChain, _, chance) => Ok(builder
                .chain(Some(Slice::Probability(chance.unwrap_or(DEFAULT_SLICE_PROBABILITY))))),
        }
    }
}

/// Which words a lookup returns.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "utoipa", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct LookupOptions {
    /// At most this many words, nearest first.
    #[cfg_attr(feature = "clap", arg(short, long, value_name = "N"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 1))]
    pub k: Option<usize>,
    /// Only words at most this far away.
    #[cfg_attr(feature = "clap", arg(long, value_name = "R"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 0))]
    pub max_distance: Option<f64>,
    /// Only words at most this many times as far as the nearest.
    #[cfg_attr(feature = "clap", arg(long, value_name = "F"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 1))]
    pub within: Option<f64>,
}

impl LookupOptions {
    /// Whether a distance limits the answer.
    pub fn is_limited(&self) -> bool {
        self.max_distance.is_some() || self.within.is_some()
    }

    /// Checks the values and fills in `default_k` (`usize::MAX` for all words).
    ///
    /// ```
    /// use visword_core::vocabulary::{Limits, LookupOptions};
    ///
    /// assert!(!LookupOptions::default().is_limited());
    /// assert_eq!(LookupOptions::default().limits(5)?, Limits::nearest(5));
    /// # Ok::<(), visword_core::Error>(())
    /// ```
    pub fn limits(&self, default_k: usize) -> Result<Limits, Error> {
        let limits = Limits {
            k: self.k.unwrap_or(default_k),
            max_distance: self.max_distance.unwrap_or(f64::INFINITY),
            within: self.within.unwrap_or(f64::INFINITY),
        };
        Ok(limits.validate()?)
    }
}
