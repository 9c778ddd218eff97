//! Reads descriptor files as their tools write them, and [`export`]s results for other tools.
//!
//! ```
//! use visword_formats::{Format, ReadOptions, read_bytes};
//!
//! let upload = read_bytes(b"x;y\n1,5;2\n3;4\n", &ReadOptions::default(), 1 << 20)?;
//! assert_eq!(upload.format, Format::Text);
//! assert_eq!(upload.descriptors.to_floats(), [1.5, 2.0, 3.0, 4.0]);
//! # Ok::<(), visword_formats::Error>(())
//! ```
//!
//! Each [`Format`] has a module. Readers stream into one growing matrix, and never allocate from a
//! size that a file declares. [`Collection`] joins several files.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `colmap` (default) | COLMAP databases. It compiles SQLite, which is C |
//! | `hdf5` (default) | HDF5 files |
//! | `heif` | HEIC and AVIF photos. It links to the system's libheif, 1.19 or later |
//! | `clap`, `utoipa` | Command-line flags and OpenAPI schemas for the option types |
#![warn(missing_docs, missing_debug_implementations)]
#![cfg_attr(
    not(all(feature = "colmap", feature = "hdf5")),
    allow(dead_code, reason = "some shared helpers serve only those two readers")
)]

mod arrays;
mod axes;
mod bin;
mod collection;
#[cfg(feature = "colmap")]
mod colmap;
mod dbow2;
mod detect;
mod element;
mod error;
pub mod export;
pub mod faiss;
mod featureless;
mod frames;
#[cfg(feature = "hdf5")]
mod hdf5;
pub mod json;
mod keypoints;
mod lines;
mod matrix;
mod memory;
pub mod npy;
pub mod npz;
mod number;
pub mod opencv;
mod openmvg;
mod options;
pub mod photo;
mod raw;
mod read;
mod rounding;
mod source;
mod summary;
pub mod text;
mod transpose;
mod twins;
pub mod vecs;
mod visualsfm;
mod vlfeat;

pub use collection::Collection;
use element::Element;
use error::Result;
pub use error::{Error, MAX_NAME_BYTES};
use matrix::Matrix;
pub use memory::{read_doubles, read_keypoints};
pub use options::{Format, ReadOptions};
pub use read::{Upload, read_bytes, read_file, read_image, read_named};
use source::Source;
pub use source::{Origin, TEMPORARY_PREFIX};
pub use summary::Summary;
