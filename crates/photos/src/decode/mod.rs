//! The interface that the decoders share.

mod bitmap;
#[cfg(feature = "heif")]
mod heif;
mod jpeg;
mod png;
mod tiff;
mod webp;

use std::panic::{UnwindSafe, catch_unwind};

use crate::exif::Orientation;
use crate::pixels::Pixels;
use crate::signature::{self, Format};
use crate::{Error, depth};

/// What is known of a photo before its pixels are decoded.
#[derive(Debug, Clone, Copy)]
pub struct Header {
    format: Format,
    /// As stored, before it is turned upright.
    pub size: [usize; 2],
    pub orientation: Orientation,
    /// Bytes that decoding holds for each pixel that it gives, that pixel included.
    output_bytes: u64,
    /// Bytes that it holds besides for each stored pixel, however much it reduces the photo.
    stored_bytes: u64,
    /// Bytes that it holds whatever the output size, such as copies of metadata or coded data.
    fixed_bytes: u64,
}

/// The least that the caller needs. Only a JPEG is decoded faster for it.
#[derive(Debug, Clone, Copy)]
pub struct Request {
    /// The longest side.
    pub longest: usize,
    pub colour: bool,
}

impl Header {
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let format = signature::format(bytes)?;
        contained(|| match format {
            Format::Jpeg => jpeg::header(bytes),
            Format::Png => png::header(bytes),
            Format::WebP => webp::header(bytes),
            Format::Tiff => tiff::read_header(bytes),
            Format::Bitmap(format) => bitmap::read_header(bytes, format),
            #[cfg(feature = "heif")]
            Format::Heif => heif::read_header(bytes),
        })
    }

    pub fn decode(&self, bytes: &[u8], request: Request) -> Result<Pixels, Error> {
        contained(|| match self.format {
            Format::Jpeg => jpeg::decode(bytes, self.reduction(request), request.colour, true),
            Format::Png => png::decode(bytes, self.size),
            Format::WebP => webp::decode(bytes, self.size),
            Format::Tiff => tiff::decode(bytes),
            Format::Bitmap(format) => bitmap::decode(bytes, format, self.size),
            #[cfg(feature = "heif")]
            Format::Heif => heif::decode(bytes, self.size),
        })
    }

    pub fn decoded_size(&self, request: Request) -> [usize; 2] {
        self.size.map(|side| side.div_ceil(self.reduction(request)))
    }

    /// An upper bound on the bytes that [`decode`](Self::decode) holds at once.
    pub fn peak_memory(&self, request: Request) -> u64 {
        // Decoders work on whole blocks, of up to 32 pixels a side.
        let padded = |[width, height]: [usize; 2]| (width as u64 + 32) * (height as u64 + 32);
        let pixels = self.output_bytes * padded(self.decoded_size(request))
            + self.stored_bytes * padded(self.size);
        // They also hold a few rows of blocks.
        pixels + 1024 * self.size[0] as u64 + self.fixed_bytes + depth::PEAK_MEMORY
    }

    /// By how much each side is divided while decoding.
    fn reduction(&self, request: Request) -> usize {
        let longest = self.size[0].max(self.size[1]);
        let serves = |by: &usize| self.format == Format::Jpeg && longest >= by * request.longest;
        [8, 4, 2].into_iter().find(serves).unwrap_or(1)
    }
}

/// A decoder's panic on a strange file is that file's error, and must not end a batch.
fn contained<T>(decode: impl FnOnce() -> Result<T, Error> + UnwindSafe) -> Result<T, Error> {
    catch_unwind(decode).unwrap_or_else(|_| Err(Error::damaged("the decoder panicked")))
}
