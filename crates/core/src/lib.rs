//! Visual vocabularies by fast-RNN clustering, with exact nearest-word lookups.
//!
//! ```
//! use visword_core::{DescriptorsView, Limits, Vocabulary};
//!
//! let values: Vec<u8> = vec![0, 0, 0, 2, 50, 50, 52, 50];
//! let rows = DescriptorsView::from_bytes(2, &values)?;
//! let vocabulary = Vocabulary::builder().words(2).build(rows)?.vocabulary;
//!
//! let nearest = vocabulary.nearest(&[54.0, 54.0], Limits::nearest(1))?[0];
//! assert_eq!((nearest.word, nearest.distance), (1, 5.0));
//! # Ok::<(), visword_core::Error>(())
//! ```
//!
//! [`vocabulary`] builds, stores and queries vocabularies, and [`cluster`] gives the tree alone.
//! Everything is synchronous, and parallel work runs on the current rayon pool. The features
//! `clap` and `utoipa` derive command-line flags and OpenAPI schemas for the option types.
#![doc = include_str!("../GLOSSARY.md")]
#![warn(missing_docs, missing_debug_implementations)]

mod batches;
mod bounds;
mod choice;
pub mod cluster;
pub mod control;
mod dense;
pub mod descriptors;
mod error;
mod index;
mod key_rule;
mod linkage;
mod simd;
#[cfg(test)]
mod testing;
mod tuning;
pub mod vocabulary;

pub use control::Control;
pub use descriptors::{Descriptors, DescriptorsView};
pub use error::{Error, OptionError, RowsError};
#[doc(hidden)]
pub use index::Signatures;
pub use index::{Limits, Match, Matches};
#[doc(hidden)]
pub use simd::kernel;
pub use vocabulary::{Builder, Built, Distance, Vocabulary};
