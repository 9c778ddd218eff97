//! One vector for each image, from the words nearest to its rows.

mod encoder;
mod image_sums;
mod options;

pub use encoder::Encoder;
pub use image_sums::Encoding;
pub use options::{EncodeOptions, EncodingKind};
