//! The options of a search and of a list of pairs, as a query string or a command line has them.

use serde::{Deserialize, Serialize};
use visword_core::OptionError;

use crate::Error;

const DEFAULT_K: usize = 10;
const DEFAULT_PAIRS: usize = 20;
const DEFAULT_VERIFY: usize = 50;
/// The most matches for one query, and the most images that it is verified against.
pub const MAX_MATCHES: usize = 10_000;

/// How to search. Whatever is left out takes its default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "utoipa", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct SearchOptions {
    /// Matches for each query, best first. Default: 10.
    #[cfg_attr(feature = "clap", arg(short, long))]
    #[cfg_attr(feature = "utoipa", param(minimum = 1, maximum = 10_000))]
    pub k: Option<usize>,
    /// How many of the best are checked by geometry and ranked again; 0 turns that off. Default: 50, or k if more.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "utoipa", param(maximum = 10_000))]
    pub verify: Option<usize>,
    /// Add each inlier's position in the query and in the image. Default: false.
    #[cfg_attr(feature = "clap", arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true"))]
    pub points: Option<bool>,
}

impl SearchOptions {
    /// Refuses bad values.
    pub fn validate(&self) -> Result<(), Error> {
        let within = |option, value: usize, least: usize| {
            let error = OptionError::out_of_range(option, format!("from {least} to {MAX_MATCHES}"));
            error.raise_if(!(least..=MAX_MATCHES).contains(&value))
        };
        Ok(within("k", self.k(), 1).and(within("verify", self.verify(), 0))?)
    }

    /// The number of matches.
    pub fn k(&self) -> usize {
        self.k.unwrap_or(DEFAULT_K)
    }

    /// The number of images to verify.
    pub fn verify(&self) -> usize {
        self.verify.unwrap_or(DEFAULT_VERIFY.max(self.k()))
    }
}

/// How to choose pairs of images. Whatever is left out takes its default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "utoipa", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct PairsOptions {
    /// Pair each image with this many others. Default: 20.
    #[cfg_attr(feature = "clap", arg(short, long))]
    #[cfg_attr(feature = "utoipa", param(minimum = 1, maximum = 10_000))]
    pub k: Option<usize>,
    /// How many of each image's best are checked by geometry and ranked again; 0 turns that off. Default: 50, or k if more.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "utoipa", param(maximum = 10_000))]
    pub verify: Option<usize>,
}

impl From<PairsOptions> for SearchOptions {
    fn from(PairsOptions { k, verify }: PairsOptions) -> Self {
        Self { k: Some(k.unwrap_or(DEFAULT_PAIRS)), verify, points: None }
    }
}
