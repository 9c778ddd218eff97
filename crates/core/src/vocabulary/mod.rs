//! Building, storing and querying vocabularies.
//!
//! [`Vocabulary::builder`] takes typed options. [`BuildOptions`] is their flat form, as a query
//! string or a command line has them:
//!
//! ```
//! use visword_core::control::Control;
//! use visword_core::descriptors::Descriptors;
//! use visword_core::vocabulary::{BuildOptions, Limits, build};
//!
//! let rows = Descriptors::from_bytes(2, vec![0, 0, 0, 2, 50, 50, 52, 50])?;
//! let options = BuildOptions { words: Some(2), ..Default::default() };
//! let vocabulary = build(&rows, &options, &Control::new())?.vocabulary;
//!
//! let nearest = vocabulary.nearest(&[54.0, 54.0], Limits::nearest(1))?[0];
//! assert_eq!((nearest.word, nearest.distance), (1, 5.0));
//! # Ok::<(), visword_core::vocabulary::Error>(())
//! ```

mod builder;
mod distance;
mod encode;
#[doc(hidden)]
pub mod envelope;
mod evaluate;
pub mod file;
mod fit;
mod import;
mod labels;
mod lookups;
mod matrix_file;
mod memory;
mod options;
#[doc(hidden)]
pub mod partial_file;
mod pipeline;
mod plan;
mod precision;
mod sample;
mod schedule;
mod settings;
mod stats;
mod stream;
#[cfg(test)]
mod stream_tests;
mod survey;
#[cfg(test)]
mod tests;
mod training;

pub use builder::Builder;
pub use distance::{Distance, Linkage, Normalize};
pub use encode::{EncodeOptions, Encoder, Encoding, EncodingKind};
pub use evaluate::Evaluation;
pub use import::ImportOptions;
pub use labels::Assignment;
pub use lookups::Vocabulary;
pub use options::{BuildOptions, LookupOptions, build, recut};
pub use pipeline::Built;
pub use plan::Plan;
pub use settings::{Algorithm, Cut, Settings};
pub use stats::{Seconds, Sizes, Stats};
pub use stream::{Piece, RowStream};

pub use crate::error::Error;
#[doc(hidden)]
pub use crate::index::Work;
pub use crate::index::{Limits, Match, Matches, Metric, Progressive, Transform};
