//! The record of how a vocabulary was made, as it is shown and stored.

use serde::{Deserialize, Serialize};

use super::distance::{Distance, Linkage, Normalize};
use crate::choice::choice;
use crate::cluster::{Method, Slice};
use crate::descriptors::{Extractor, FeatureType};
use crate::error::OptionError;
use crate::index::{Metric, Transform};

choice! {
    /// How a number of words comes from the tree.
    Cut {
        /// Words of similar sizes.
        #[default]
        Balanced,
        /// Undo the last merges.
        Height,
    }
}

choice! {
    /// How the tree is found.
    Algorithm {
        /// Many reciprocal pairs at once, on all threads.
        #[default]
        FastRnn,
        /// One chain, trimmed by slices: the fast-RNN paper's Algorithm 2.
        SlicedChain,
        /// One chain: the paper's Algorithm 1.
        PlainChain,
    }
}

/// Every option with its default filled in. One that does not apply is null.
#[cfg_attr(
    not(feature = "utoipa"),
    doc = "
```
# use visword_core::*;
let built = Vocabulary::builder().build(DescriptorsView::from_bytes(1, &[2, 7, 9])?)?;
let settings = built.vocabulary.settings();
assert_eq!((settings.words, settings.exact, settings.threshold), (Some(1), Some(true), None));
# Ok::<(), Error>(())
```"
)]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[expect(missing_docs, reason = "each field is the option of that name in `BuildOptions`")]
pub struct Settings {
    pub words: Option<usize>,
    #[cfg_attr(feature = "utoipa", schema(inline))]
    pub cut: Option<Cut>,
    pub threshold: Option<f64>,
    pub min_size: Option<usize>,
    pub refine: Option<usize>,
    #[cfg_attr(feature = "utoipa", schema(inline))]
    pub normalize: Normalize,
    #[cfg_attr(feature = "utoipa", schema(inline))]
    pub metric: Metric,
    #[cfg_attr(feature = "utoipa", schema(inline))]
    pub linkage: Option<Linkage>,
    #[cfg_attr(feature = "utoipa", schema(inline))]
    pub algorithm: Option<Algorithm>,
    pub epsilon: Option<f64>,
    pub slice_probability: Option<f64>,
    pub exact: Option<bool>,
    #[cfg_attr(feature = "utoipa", schema(inline))]
    pub transform: Transform,
    pub sample: Option<usize>,
    /// Present and true if `sample` was not asked for, but follows from the number of words or
    /// from the memory limit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sample_is_default: bool,
    /// Present and true if `sample` is as many rows as fitted under the memory limit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sample_is_fitted: bool,
    pub seed: Option<u64>,
    /// The kind of descriptor that the words were trained on. Present if it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "utoipa", schema(inline))]
    pub feature_type: Option<FeatureType>,
    /// These two are present if the rows came from photos. Later photos are read in the same way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_features: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub photo_size: Option<usize>,
}

impl Settings {
    /// How the photos that it was trained on were read, if it was trained on any.
    pub fn extractor(&self) -> Option<Extractor> {
        Some(Extractor { max_features: self.max_features?, photo_size: self.photo_size? })
    }

    /// The kind of descriptor that the words were trained on, if it is known. Format version 2
    /// did not always record it, but words from photos have an extractor and default to RootSIFT.
    pub fn feature_type(&self) -> Option<FeatureType> {
        let is_from_photos = self.extractor().is_some() && self.normalize == Normalize::Rootsift;
        self.feature_type.or(is_from_photos.then_some(FeatureType::Sift))
    }

    /// The same settings, for rows from this `extractor`.
    pub fn with_extractor(self, extractor: Option<Extractor>) -> Self {
        let (max_features, photo_size) =
            extractor.map(|it| (it.max_features, it.photo_size)).unzip();
        Self { max_features, photo_size, ..self }
    }

    /// Whether a build with these settings ends with a whole tree.
    pub fn keeps_tree(&self) -> bool {
        self.algorithm
            .is_some_and(|algorithm| algorithm == Algorithm::FastRnn || self.threshold.is_none())
    }

    /// How the tree was found.
    pub(super) fn method(&self) -> Method {
        let slice =
            self.epsilon.map(Slice::Epsilon).or(self.slice_probability.map(Slice::Probability));
        match self.algorithm.unwrap_or_default() {
            Algorithm::FastRnn if self.exact == Some(false) => Method::Partitioned,
            Algorithm::FastRnn => Method::Rounds,
            Algorithm::SlicedChain | Algorithm::PlainChain => {
                Method::Chain { slice, threshold: self.threshold }
            }
        }
    }

    pub(super) fn distance(&self) -> Result<Distance, OptionError> {
        Distance::new(self.metric, self.normalize, self.linkage.unwrap_or_default())
    }
}
