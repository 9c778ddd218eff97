//! Visual vocabularies by fast-RNN clustering, with exact nearest-word lookups.
//!
//! ```
//! use visword::formats::{ReadOptions, read_bytes};
//! use visword::{Limits, Vocabulary};
//!
//! let rows = read_bytes(b"0,0\n0,2\n50,50\n52,50\n", &ReadOptions::default(), 1 << 20)?.descriptors;
//! let vocabulary = Vocabulary::builder().words(2).build(&rows)?.vocabulary;
//! assert_eq!(vocabulary.nearest(&[54.0, 54.0], Limits::nearest(1))?[0].distance, 5.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Start at [`vocabulary`], which builds, stores and queries vocabularies. It works on
//! [`Descriptors`], which [`formats`] reads from files; [`export`] writes results for other tools,
//! and [`cluster`] gives the tree alone. [`retrieval`] finds images.
//!
//! This crate is the `visword` program, and re-exports its libraries. A program that depends on
//! [`visword_core`], [`visword_formats`] or [`visword_retrieval`] instead does not compile the server.

pub use visword_core::*;
pub use visword_formats as formats;
pub use visword_formats::export;
pub use visword_photos as photos;
pub use visword_retrieval as retrieval;

// The program's own modules are public only for its binary and its tests, and may change at any time.
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod http;
#[doc(hidden)]
pub mod service;
#[doc(hidden)]
pub mod store;
