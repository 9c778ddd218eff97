//! How a TIFF page stores its samples, checked before anything is allocated.

use super::tag;
use crate::Error;
use crate::ifd::Directory;

const JPEG_COMPRESSION: usize = 7;
const MAX_SAMPLES_PER_PIXEL: usize = 32;
/// The largest side of a tile that may exceed the same side of its image.
const MAX_OVERSIZED_TILE_SIDE: usize = 4096;

/// The meaning of a pixel's first samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColourModel {
    Grey,
    InvertedGrey,
    Palette,
    Rgb,
    YCbCr,
    Cmyk,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Alpha {
    Premultiplied,
    Straight,
}

/// The type in which the samples are collected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SampleType {
    U8,
    U16,
    F32,
}

#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub size: [usize; 2],
    /// The size of a strip or a tile.
    pub chunk_size: [usize; 2],
    pub colour_model: ColourModel,
    pub alpha: Option<Alpha>,
    pub sample_type: SampleType,
    pub bits_per_sample: usize,
    samples_per_pixel: usize,
    pub is_planar: bool,
    pub is_jpeg: bool,
}

impl Layout {
    pub fn read(page: &Directory<'_>) -> Result<Self, Error> {
        let get_or = |tag, default| page.find_value(tag).unwrap_or(default);
        let size = [get_or(tag::IMAGE_WIDTH, 0), get_or(tag::IMAGE_LENGTH, 0)];
        let chunk_size = match page.find_field(tag::TILE_OFFSETS) {
            Some(_) => [get_or(tag::TILE_WIDTH, 0), get_or(tag::TILE_LENGTH, 0)],
            None => [size[0], get_or(tag::ROWS_PER_STRIP, size[1]).min(size[1])],
        };
        for (side, chunk_side) in size.into_iter().zip(chunk_size) {
            let max_chunk_side = side.saturating_mul(2).max(MAX_OVERSIZED_TILE_SIDE);
            if u32::try_from(side).is_err() || !(1..=max_chunk_side).contains(&chunk_side) {
                return Err(Error::damaged(format!(
                    "a TIFF of {size:?} pixels has strips or tiles of {chunk_size:?}"
                )));
            }
        }

        let bits_per_sample = get_or(tag::BITS_PER_SAMPLE, 1);
        let sample_type = match (get_or(tag::SAMPLE_FORMAT, 1), bits_per_sample) {
            (1, 1 | 2 | 4 | 8) => SampleType::U8,
            (1, 16) => SampleType::U16,
            (1..=3, 8 | 16 | 32 | 64) => SampleType::F32,
            (format, _) => {
                return Err(Error::damaged(format!(
                    "TIFF SampleFormat={format} with BitsPerSample={bits_per_sample}"
                )));
            }
        };

        let is_jpeg = get_or(tag::COMPRESSION, 1) == JPEG_COMPRESSION;
        let is_subsampled = page
            .find_field(tag::YCBCR_SUBSAMPLING)
            .is_none_or(|field| field.iter_values().any(|factor| factor != 1));
        let interpretation = get_or(tag::PHOTOMETRIC_INTERPRETATION, 1);
        let colour_model = match (interpretation, sample_type) {
            (0, _) => ColourModel::InvertedGrey,
            // Of CIE L*a*b*, only the lightness is read.
            (1 | 8 | 9, _) => ColourModel::Grey,
            (2, _) => ColourModel::Rgb,
            (3, SampleType::U8) => ColourModel::Palette,
            (5, _) => ColourModel::Cmyk,
            (6, SampleType::U8) if is_jpeg || !is_subsampled => ColourModel::YCbCr,
            _ => {
                return Err(Error::damaged(format!(
                    "TIFF PhotometricInterpretation={interpretation} with this sample layout"
                )));
            }
        };

        let mut layout = Self {
            size,
            chunk_size,
            colour_model,
            alpha: None,
            sample_type,
            bits_per_sample,
            samples_per_pixel: get_or(tag::SAMPLES_PER_PIXEL, 1),
            is_planar: get_or(tag::PLANAR_CONFIGURATION, 1) == 2,
            is_jpeg,
        };
        let sample_counts = layout.count_colours()..=MAX_SAMPLES_PER_PIXEL;
        if !sample_counts.contains(&layout.samples_per_pixel) {
            return Err(Error::damaged(format!(
                "TIFF SamplesPerPixel={}, expected {sample_counts:?}",
                layout.samples_per_pixel
            )));
        }
        // YCbCr and L*a*b* have no alpha here, since the background is blended as RGB or grey.
        if layout.samples_per_pixel > layout.count_colours() && interpretation < 6 {
            layout.alpha = match page.find_value(tag::EXTRA_SAMPLES) {
                Some(1) => Some(Alpha::Premultiplied),
                Some(2) => Some(Alpha::Straight),
                _ => None,
            };
        }
        Ok(layout)
    }

    /// Returns the number of colour samples in a pixel.
    pub fn count_colours(&self) -> usize {
        match self.colour_model {
            ColourModel::Grey | ColourModel::InvertedGrey | ColourModel::Palette => 1,
            ColourModel::Rgb | ColourModel::YCbCr => 3,
            ColourModel::Cmyk => 4,
        }
    }

    /// Returns the number of samples that are read of each pixel: its colours and its alpha.
    pub fn count_channels(&self) -> usize {
        self.count_colours() + usize::from(self.alpha.is_some())
    }

    /// Returns the number of samples that a chunk stores for each pixel.
    pub fn count_chunk_channels(&self) -> usize {
        if self.is_planar { 1 } else { self.samples_per_pixel }
    }

    /// Returns the bytes for each pixel of the collected samples and of their conversion to 8 bits.
    pub fn estimate_pixel_bytes(&self) -> u64 {
        let sample_bytes = match self.sample_type {
            SampleType::U8 => 1,
            SampleType::U16 => 3,
            SampleType::F32 => 5,
        };
        let palette_bytes = if self.colour_model == ColourModel::Palette { 4 } else { 0 };
        (sample_bytes * self.count_channels() + palette_bytes) as u64
    }

    /// Returns an upper bound on the bytes for decoding one chunk.
    pub fn estimate_chunk_bytes(&self) -> u64 {
        let conversion_bytes = match self.sample_type {
            SampleType::U8 => usize::from(self.bits_per_sample < 8),
            SampleType::U16 => 0,
            SampleType::F32 => 4,
        };
        let sample_bytes = self.bits_per_sample.div_ceil(8) + conversion_bytes;
        // A JPEG has up to 4 components, each with its samples and its 16-bit coefficients.
        let jpeg_bytes = if self.is_jpeg { 4 * 3 } else { 0 };
        let pixel_bytes = (sample_bytes * self.count_chunk_channels() + jpeg_bytes) as u64;
        // The padding covers whole JPEG blocks and the decoder's row buffers.
        let [width, height] = self.chunk_size.map(|side| side as u64 + 64);
        width.saturating_mul(height).saturating_mul(pixel_bytes)
    }
}
