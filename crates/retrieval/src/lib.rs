//! Image search over local features, such as SIFT, ORB or SuperPoint.
//!
//! ```
//! use visword_core::Descriptors;
//! use visword_core::vocabulary::{BuildOptions, Metric};
//! use visword_retrieval::Collection;
//!
//! let photo = |seed: u32| {
//!     let values = (0..200 * 32).map(|at: u32| (at * at * seed % 251) as u8 ^ (at / 32) as u8);
//!     Descriptors::from_bytes(32, values.collect())
//! };
//! // Rows of 32 bytes could be packed bits or numbers, so they need a metric.
//! let options = BuildOptions { metric: Some(Metric::Hamming), ..Default::default() };
//! let mut photos = Collection::new(options)?;
//! photos.add("a.jpg", &photo(3)?)?;
//! photos.add("b.jpg", &photo(7)?)?;
//! assert_eq!(photos.search(&photo(7)?, Default::default())?[0].image, "b.jpg");
//! # Ok::<(), visword_retrieval::Error>(())
//! ```
//!
//! A [`Collection`] keeps everything in memory, and saves to one file. A program that keeps images
//! elsewhere uses its [`parts`]. Everything is synchronous, and parallel work runs on the current rayon pool.
//!
//! | Term | Meaning |
//! | --- | --- |
//! | Signature | 128 bits that tell apart the rows of one word |
//! | Spot, canvas | A keypoint in six bytes, and the grid that an image's spots lie on |
//! | Sketch | An image's words, signatures and spots |
//! | Posting, list | One indexed row; all those of a word |
//! | Segment | The lists of some images. It never changes |
//! | Probe | A query's row under one of its nearest words |
//! | Hit | A probe and a posting whose signatures are alike |
//! | Correspondence | A hit that shares neither of its positions with a better one |
//! | Inlier | A correspondence that agrees with the map between two images |
#![warn(missing_docs, missing_debug_implementations)]

mod adding;
mod answers;
mod collection;
#[cfg(test)]
mod collection_tests;
mod correspondence;
mod error;
mod features;
mod file;
mod geometry;
mod index;
mod layout;
mod merging;
mod options;
mod overlay;
mod pairs;
mod scoring;
mod search;
mod segment;
mod signature;
mod sketch;
mod spot;
#[cfg(test)]
mod tests;
mod training;
mod tuning;
mod verification;
mod word_set;

pub use adding::{AddCounts, OnCollision};
pub use answers::{PairsFormat, write_matches};
pub use collection::Collection;
pub use error::Error;
pub use features::{Features, MAX_IMAGE_ROWS};
pub use file::{StoredIndex, is_collection};
pub use options::{MAX_MATCHES, PairsOptions, SearchOptions};
pub use pairs::{match_all, match_all_memory};
pub use search::{ImageMatch, QueryMatches, Search};
pub use training::train;

/// What a collection is made of.
pub mod parts {
    pub use crate::answers::Pairing;
    pub use crate::features::{check_distinct, joint_shape, runs};
    pub use crate::index::{Index, LiveSegment};
    pub use crate::merging::{MAX_SEGMENT_ROWS, bulk, choose_merge, is_time_to_purge};
    pub use crate::segment::{MAX_SEGMENT_IMAGES, Segment, SegmentSize, Stamp};
    pub use crate::sketch::{Purpose, Sketch};
    pub use crate::training::{Trainer, is_outgrown, retraining_options};
}
