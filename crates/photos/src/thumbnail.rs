//! A small upright JPEG with no metadata.

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

use crate::exif::Orientation;
use crate::pixels::{Colours, Pixels};
use crate::resize::{scaled, upright};

/// The longest side. A smaller photo keeps its size.
pub const SIZE: usize = 480;
/// An upper bound on the bytes for the encoder and its growing file.
pub const PEAK_MEMORY: u64 = 6 * (SIZE * SIZE) as u64;
const QUALITY: u8 = 80;

/// The size of the thumbnail of a photo of `size`.
pub fn size(size: [usize; 2]) -> [usize; 2] {
    scaled(size, SIZE.min(size[0].max(size[1])))
}

/// `size` is the thumbnail's before it is turned upright.
pub fn encode(pixels: &Pixels, size: [usize; 2], orientation: Orientation) -> Vec<u8> {
    let [width, height] = orientation.upright(size).map(|side| side as u16);
    let colours = match pixels.colours {
        Colours::Grey => ColorType::Luma,
        Colours::Rgb => ColorType::Rgb,
        Colours::YCbCr => ColorType::Ycbcr,
    };
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, QUALITY);
    encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
    encoder
        .encode(&upright(pixels, size, orientation), width, height, colours)
        .expect("the pixels fill their size, and a vector takes every write");
    file
}
