//! SIFT features and thumbnails from JPEG, PNG, WebP, TIFF, BMP, GIF and PNM photos.
//!
//! ```
//! use visword_photos::{Extractor, Photo};
//!
//! # let bytes = include_bytes!("../tests/data/colour.jpg");
//! let photo = Photo::open(bytes)?;
//! let features = photo.features(&Extractor::default())?;
//! assert_eq!(features.dim(), 128);
//! # Ok::<(), visword_photos::Error>(())
//! ```
//!
//! The features depend only on the file's bytes and the [`Extractor`], never on the CPU. Everything
//! runs on the calling thread, so work on several photos side by side to use more cores.
//!
//! The Cargo feature `heif` adds HEIC and AVIF, and links to the system's libheif, 1.19 or later. Its
//! codecs may start threads, and its version may change the features of those photos.
#![forbid(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations)]

mod alpha;
mod decode;
mod depth;
mod error;
mod exif;
mod ifd;
mod photo;
mod pixels;
mod resize;
mod search_plan;
mod sift;
mod signature;
mod thumbnail;

pub use error::Error;
pub use photo::Photo;
pub use signature::{EXTENSIONS, Unsupported, is_photo};
pub use visword_core::descriptors::Extractor;
