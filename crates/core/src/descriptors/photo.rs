//! What is kept about the photos that rows were extracted from.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::error::OptionError;

/// How features are extracted. Photos that will be compared should share one.
///
/// The defaults suit retrieval. For precise matching, raise both settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Extractor {
    /// The most rows for an ordinary photo; a panorama gets more. Those with the strongest response are kept.
    pub max_features: usize,
    /// The longest side, in pixels, at which an ordinary photo's finest octave is searched. A larger photo is
    /// shrunk to it. A smaller one is enlarged towards it, by at most 2.
    pub photo_size: usize,
}

impl Default for Extractor {
    fn default() -> Self {
        Self { max_features: 1000, photo_size: 800 }
    }
}

impl Extractor {
    /// The values that `max_features` may take.
    pub const MAX_FEATURES: RangeInclusive<usize> = 1..=100_000;
    /// The values that `photo_size` may take.
    pub const PHOTO_SIZE: RangeInclusive<usize> = 64..=8192;

    /// Refuses a setting that is out of range.
    pub fn validate(&self) -> Result<(), OptionError> {
        let check = |name, value, range: RangeInclusive<usize>| {
            let expected = format!("from {} to {}", range.start(), range.end());
            OptionError::out_of_range(name, expected).raise_if(!range.contains(&value))
        };
        check("max_features", self.max_features, Self::MAX_FEATURES)?;
        check("photo_size", self.photo_size, Self::PHOTO_SIZE)
    }
}

/// A small copy of a photo, to show it by.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Thumbnail {
    /// The width and height of the photo itself, in whose pixels the keypoints are.
    pub full_size: [u32; 2],
    /// Upright, and without metadata.
    pub jpeg: Vec<u8>,
}
