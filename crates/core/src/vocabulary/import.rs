//! Vocabularies from words that were made elsewhere.

use serde::{Deserialize, Serialize};

use super::distance::{Distance, Linkage, Normalize, check_metric_is_clear};
use super::lookups::Vocabulary;
use super::precision::check_precision;
use super::settings::Settings;
use crate::control::Control;
use crate::descriptors::{Descriptors, Rounding, Shape, length, to_unit_length};
use crate::error::{Error, OptionError, RowsError};
use crate::index::{Metric, Transform, WordIndex};
use crate::simd::Backend;

/// How to answer lookups from words that were made elsewhere.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "utoipa", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct ImportOptions {
    /// Applied to every query, and not to the words. Default: none.
    #[cfg_attr(feature = "clap", arg(long))]
    #[cfg_attr(feature = "utoipa", param(inline))]
    pub normalize: Option<Normalize>,
    /// Use hamming for binary descriptors such as ORB, and cosine for embeddings. Default: l2, but words that look like packed bits need it given.
    #[cfg_attr(feature = "clap", arg(long))]
    #[cfg_attr(feature = "utoipa", param(inline))]
    pub metric: Option<Metric>,
    /// The transform under the LB-tree. Default: pca.
    #[cfg_attr(feature = "clap", arg(long))]
    #[cfg_attr(feature = "utoipa", param(inline))]
    pub transform: Option<Transform>,
}

impl ImportOptions {
    /// Refuses conflicting pairs.
    pub fn validate(&self) -> Result<(), Error> {
        Ok(self.distance().map(drop)?)
    }

    /// The most memory that importing or loading words of this shape takes, the words included.
    pub fn peak_memory(&self, words: Shape) -> u64 {
        WordIndex::peak_memory(words, self.metric.unwrap_or_default())
    }

    fn distance(&self) -> Result<Distance, OptionError> {
        Distance::new(
            self.metric.unwrap_or_default(),
            self.normalize.unwrap_or_default(),
            Linkage::default(),
        )
    }
}

impl Vocabulary {
    /// Takes rows as words, in order. Under [`Metric::Cosine`] they are scaled to unit length.
    ///
    /// ```
    /// use visword_core::vocabulary::{ImportOptions, Metric};
    /// use visword_core::{Descriptors, Limits, Vocabulary};
    ///
    /// let words = Descriptors::from_bytes(1, vec![0b0000_0000, 0b1111_0000])?;
    /// let options = ImportOptions { metric: Some(Metric::Hamming), ..Default::default() };
    /// assert!(options.validate().is_ok() && options.peak_memory(words.shape()) > 0);
    /// let vocabulary = Vocabulary::import(words, &options)?;
    /// assert_eq!(vocabulary.nearest(&[224.0], Limits::nearest(1))?[0].distance, 1.0);
    /// # Ok::<(), visword_core::Error>(())
    /// ```
    pub fn import(words: Descriptors, options: &ImportOptions) -> Result<Self, Error> {
        let distance = options.distance()?;
        let (metric, normalize, _) = distance.parts();
        // Words of numbers are means, and so are rarely all bytes, however their values are distributed.
        if options.metric.is_none() && words.view().has_binary_shape() {
            return Err(RowsError::AmbiguousMetric { dim: words.dim() }.into());
        }
        check_metric_is_clear(words.view(), options.metric.is_some())?;
        check_words(&words, metric)?;
        let feature_type = words.feature_type();
        // Words that have unit length but for their rounding keep their bits.
        let to_unit = |word: &mut [f32]| {
            if (length(word) - 1.0).abs() > f32::EPSILON.into() {
                to_unit_length(word);
            }
        };
        let words = match metric {
            Metric::Cosine => words.view().map_rows(to_unit),
            Metric::Hamming if !words.shape().bytes => {
                words.view().map_rows(|word| distance.normalize_row(word))
            }
            _ => words.without_images().with_rounding(Rounding::default()),
        };
        let transform = options.transform.unwrap_or_default();
        let settings =
            Settings { normalize, metric, transform, feature_type, ..Settings::default() };
        Ok(Self::new(words, distance, settings, Backend::active(), &Control::new())?)
    }
}

/// Refuses rows that cannot be words. Words are not normalised, so they may be negative.
pub(super) fn check_words(words: &Descriptors, metric: Metric) -> Result<(), Error> {
    let distance = Distance::new(metric, Normalize::None, Linkage::default())?;
    distance.check_shape(words.shape())?;
    distance.check_values(words.view(), 0)?;
    Ok(check_precision(words.view(), distance, None)?)
}
