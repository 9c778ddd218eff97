//! HEIC and AVIF, through the system's libheif.
//!
//! libheif applies the container's crop, rotation and mirroring. An EXIF orientation only repeats
//! those, so it is ignored.

use std::sync::LazyLock;

use libheif_rs::{
    ColorSpace, DecodingOptions, HeifContext, HeifError, HeifErrorSubCode, ImageHandle, LibHeif,
    RgbChroma,
};

use super::Header;
use crate::exif::Orientation;
use crate::pixels::{Colours, Pixels};
use crate::signature::Format;
use crate::{Error, Photo, alpha};

/// Initialisation loads the decoder plugins, so it happens once in a process.
static LIBRARY: LazyLock<LibHeif> = LazyLock::new(LibHeif::new);
/// A grid's tile may have this many pixels even if the image has fewer.
const MIN_PIXEL_LIMIT: u64 = 1 << 20;
/// Codecs pad each side to whole blocks of up to this many pixels.
const MAX_BLOCK_SIDE: u64 = 128;
/// The codecs' threads and tables.
const CODEC_BYTES: u64 = 16 << 20;

pub fn read_header(bytes: &[u8]) -> Result<Header, Error> {
    let (_context, handle) = open_primary_image(bytes)?;
    let pixel_limit = compute_pixel_limit(&handle);
    if pixel_limit > 2 * Photo::MAX_PIXELS {
        let [width, height] = get_coded_size(&handle);
        return Err(Error::TooManyPixels { width, height });
    }
    // The codec's frame and libheif's copy, then the rotated and the colour-converted images.
    let channel_count = 3 + u64::from(handle.has_alpha_channel());
    let sample_bytes = if handle.luma_bits_per_pixel() > 8 { 2 } else { 1 };
    let pixel_bytes = channel_count * (4 * sample_bytes + 1);
    Ok(Header {
        format: Format::Heif,
        size: [handle.width() as usize, handle.height() as usize],
        orientation: Orientation::default(),
        output_bytes: 0,
        stored_bytes: 0,
        fixed_bytes: pixel_limit * pixel_bytes + CODEC_BYTES + 3 * bytes.len() as u64,
    })
}

pub fn decode(bytes: &[u8], size: [usize; 2]) -> Result<Pixels, Error> {
    let (mut context, handle) = open_primary_image(bytes)?;
    // A tile or an alpha image must not declare more pixels than the estimate allows.
    let mut limits = context.security_limits();
    let pixel_limit = compute_pixel_limit(&handle);
    limits.set_max_image_size_pixels(pixel_limit);
    limits.set_max_memory_block_size((8 * pixel_limit).max(bytes.len() as u64));
    context.set_security_limits(&limits).map_err(convert_error)?;
    context.set_max_decoding_threads(0);

    let has_alpha = handle.has_alpha_channel();
    let chroma = if has_alpha { RgbChroma::Rgba } else { RgbChroma::Rgb };
    let mut options = DecodingOptions::new().expect("libheif allocates its options");
    options.set_convert_hdr_to_8bit(true);
    let image =
        LIBRARY.decode(&handle, ColorSpace::Rgb(chroma), Some(options)).map_err(convert_error)?;
    let plane = image
        .planes()
        .interleaved
        .filter(|plane| [plane.width as usize, plane.height as usize] == size)
        .ok_or_else(|| Error::damaged("the decoded size differs from that in the header"))?;

    let channel_count = 3 + usize::from(has_alpha);
    let row_length = size[0] * channel_count;
    let mut values = Vec::with_capacity(row_length * size[1]);
    for row in plane.data.chunks(plane.stride).take(size[1]) {
        values.extend_from_slice(&row[..row_length]);
    }
    if has_alpha && handle.is_premultiplied_alpha() {
        alpha::unpremultiply(&mut values, channel_count);
    }
    Ok(Pixels::from_samples(values, Colours::Rgb, has_alpha, size))
}

fn open_primary_image(bytes: &[u8]) -> Result<(HeifContext<'_>, ImageHandle), Error> {
    LazyLock::force(&LIBRARY);
    let context = HeifContext::read_from_bytes(bytes).map_err(convert_error)?;
    let handle = context.primary_image_handle().map_err(convert_error)?;
    Ok((context, handle))
}

/// Returns the most pixels that a coded image may have. Before its crop, it can exceed the photo.
fn compute_pixel_limit(handle: &ImageHandle) -> u64 {
    let count_padded = |size: [u32; 2]| {
        let [width, height] = size.map(|side| u64::from(side) + MAX_BLOCK_SIDE);
        width.saturating_mul(height)
    };
    let displayed_size = [handle.width(), handle.height()];
    count_padded(get_coded_size(handle)).max(count_padded(displayed_size)).max(MIN_PIXEL_LIMIT)
}

fn get_coded_size(handle: &ImageHandle) -> [u32; 2] {
    [handle.ispe_width(), handle.ispe_height()].map(i32::cast_unsigned)
}

fn convert_error(error: HeifError) -> Error {
    match error.sub_code {
        HeifErrorSubCode::EndOfData => Error::CutOff,
        _ => Error::damaged(error.message),
    }
}
