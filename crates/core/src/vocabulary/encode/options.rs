//! Which encoding is wanted.

use serde::{Deserialize, Serialize};

use crate::choice::choice;
use crate::error::{Error, OptionError};

choice! {
    /// How an image's rows become one vector.
    EncodingKind {
        /// The number of rows nearest to each word.
        #[default]
        Counts,
        /// Counts times the words' idf, at unit length.
        Tfidf,
        /// Each row spreads a total of 1 over its nearest words.
        Soft,
        /// For each word, the normalised sum of its rows' residuals.
        Vlad,
    }
}

/// How to encode images.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "utoipa", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct EncodeOptions {
    /// The encoding. Default: counts.
    #[cfg_attr(feature = "clap", arg(long))]
    #[cfg_attr(feature = "utoipa", param(inline))]
    pub kind: Option<EncodingKind>,
    /// With soft: the words that share each row. Default: 3.
    #[cfg_attr(feature = "clap", arg(short, long, value_name = "N"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 1))]
    pub k: Option<usize>,
    /// With soft: the width of the Gaussian. Default: the one stored with the vocabulary.
    #[cfg_attr(feature = "clap", arg(long))]
    pub sigma: Option<f64>,
}

impl EncodeOptions {
    /// Refuses bad values and conflicting pairs, without looking at a vocabulary.
    ///
    /// ```
    /// use visword_core::vocabulary::{EncodeOptions, EncodingKind};
    ///
    /// let soft = EncodeOptions { kind: Some(EncodingKind::Soft), k: Some(5), sigma: None };
    /// assert!(soft.validate().is_ok() && EncodeOptions { kind: None, ..soft }.validate().is_err());
    /// ```
    pub fn validate(&self) -> Result<(), Error> {
        let is_hard = self.kind != Some(EncodingKind::Soft);
        OptionError::Needs { option: "k", other: "kind=soft" }
            .raise_if(is_hard && self.k.is_some())?;
        OptionError::Needs { option: "sigma", other: "kind=soft" }
            .raise_if(is_hard && self.sigma.is_some())?;
        OptionError::out_of_range("k", "at least 1").raise_if(self.k == Some(0))?;
        let is_unusable = self.sigma.is_some_and(|sigma| !(sigma.is_finite() && sigma > 0.0));
        Ok(OptionError::out_of_range("sigma", "a finite number above 0").raise_if(is_unusable)?)
    }
}
