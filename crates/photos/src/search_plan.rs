//! The size at which a photo is searched, and its number of features.

use crate::{Extractor, resize};

/// A photo with a larger aspect ratio is a panorama. This admits the 20:9 of phones.
const MAX_ORDINARY_ASPECT_RATIO: f64 = 2.25;
/// A panorama counts as a row of ordinary photos with this aspect ratio.
const UNIT_ASPECT_RATIO: f64 = 2.0;
/// It gets the pixels and the features of at most this many such photos.
const MAX_UNIT_COUNT: f64 = 8.0;
/// Its longest side is searched at no more than this multiple of `photo_size`.
const MAX_LENGTH_FACTOR: f64 = 16.0;
/// A small photo is enlarged by at most this factor.
const MAX_ENLARGEMENT: usize = 2;

/// An [`Extractor`] applied to the size of one photo.
#[derive(Debug, Clone, Copy)]
pub struct SearchPlan {
    /// The size of the finest octave, before the photo is turned upright.
    pub size: [usize; 2],
    pub max_features: usize,
    /// The features are divided evenly among this many sections of the longest side.
    pub section_count: usize,
}

impl SearchPlan {
    /// `stored_size` has no side of 0.
    pub fn new(extractor: &Extractor, stored_size: [usize; 2]) -> Self {
        let [width, height] = stored_size;
        let scale_to = |length: usize| {
            resize::scaled(stored_size, length.min(MAX_ENLARGEMENT * width.max(height)))
        };
        let aspect_ratio = width.max(height) as f64 / width.min(height) as f64;
        if aspect_ratio <= MAX_ORDINARY_ASPECT_RATIO {
            let size = scale_to(extractor.photo_size);
            return Self { size, max_features: extractor.max_features, section_count: 1 };
        }
        let length_in_units = aspect_ratio / UNIT_ASPECT_RATIO;
        let unit_count = length_in_units.min(MAX_UNIT_COUNT);
        // This factor gives the area of `unit_count` units.
        let length_factor = (unit_count * length_in_units).sqrt().min(MAX_LENGTH_FACTOR);
        let max_features = (extractor.max_features as f64 * unit_count) as usize;
        Self {
            size: scale_to((extractor.photo_size as f64 * length_factor) as usize),
            max_features: max_features.min(*Extractor::MAX_FEATURES.end()),
            section_count: (unit_count * UNIT_ASPECT_RATIO).round() as usize,
        }
    }
}
