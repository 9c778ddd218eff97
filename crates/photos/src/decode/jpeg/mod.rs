//! JPEG, at reduced size and without its colours where that serves.

mod segments;

use std::hash::{BuildHasher, RandomState};

use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale};

use super::Header;
use crate::Error;
use crate::exif::Orientation;
use crate::pixels::{Colours, Pixels};
use crate::signature::Format;

type Decoder<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

pub fn header(bytes: &[u8]) -> Result<Header, Error> {
    if segments::is_lossless(bytes) {
        return Err(Error::damaged("lossless JPEG"));
    }
    let (decoder, size) = open(bytes, true)?;
    let components = decoder.info().map_or(4, |info| u64::from(info.components));
    // A progressive file holds 2 bytes for each coefficient until its last scan.
    let buffered = decoder.buffers_all_coefficients().unwrap_or(true);
    Ok(Header {
        format: Format::Jpeg,
        size,
        orientation: decoder.exif().map(|exif| Orientation::from_exif(exif)).unwrap_or_default(),
        // A reduced image is first decoded into planes of 2 bytes a sample.
        output_bytes: 3 + 2 * components,
        stored_bytes: if buffered { 2 * components } else { 0 },
        // The file may be copied to append its end marker, besides the decoder's own copies.
        fixed_bytes: (1 << 20) + 3 * bytes.len() as u64,
    })
}

/// Divides each side by `reduction`, which is 1, 2, 4 or 8. `simd` changes only the speed.
pub fn decode(bytes: &[u8], reduction: usize, colour: bool, simd: bool) -> Result<Pixels, Error> {
    // The decoder cannot output the luma alone if that must be upsampled.
    let colour = colour || segments::is_luma_subsampled(bytes);
    let decode = |bytes: &[u8]| decode_strictly(bytes, reduction, colour, simd);
    decode(bytes).or_else(|error| decode_unterminated(bytes, decode).ok_or(error))
}

/// Decodes a file that lacks only its end marker.
///
/// The decoder takes the missing data of a progressive scan for zero bits. So the file is also
/// decoded with one bits appended, and is complete if no pixel depends on them.
fn decode_unterminated(
    bytes: &[u8],
    decode: impl Fn(&[u8]) -> Result<Pixels, Error>,
) -> Option<Pixels> {
    let decode_with = |filler: &[u8]| decode(&segments::append_end_marker(bytes, filler)?).ok();
    let hasher = RandomState::new();
    let expected_hash = hasher.hash_one(decode_with(&[0xff, 0].repeat(16))?.values);
    decode_with(&[]).filter(|pixels| hasher.hash_one(&pixels.values) == expected_hash)
}

fn decode_strictly(
    bytes: &[u8],
    reduction: usize,
    colour: bool,
    simd: bool,
) -> Result<Pixels, Error> {
    let (mut decoder, stored) = open(bytes, simd)?;
    // Colours stay as YCbCr, so that the grey is the stored luma with and without them.
    let (space, colours) = match decoder.input_colorspace() {
        Some(ColorSpace::YCbCr) if colour => (ColorSpace::YCbCr, Colours::YCbCr),
        Some(ColorSpace::YCbCr | ColorSpace::Luma) => (ColorSpace::Luma, Colours::Grey),
        _ => (ColorSpace::RGB, Colours::Rgb),
    };
    // Unless it is strict, the decoder paints what it cannot read grey.
    decoder.set_options(decoder.options().set_strict_mode(true).jpeg_set_out_colorspace(space));
    let size = stored.map(|side| side.div_ceil(reduction));
    let mut values = vec![0; size[0] * size[1] * colours.channels()];
    match reduction {
        2 => decoder.decode_scaled_into(JpegScale::Half, &mut values),
        4 => decoder.decode_scaled_into(JpegScale::Quarter, &mut values),
        8 => decoder.decode_scaled_into(JpegScale::Eighth, &mut values),
        _ => decoder.decode_into(&mut values),
    }
    .map_err(explain)?;
    Ok(Pixels { values, colours, size, extent: stored.map(|side| side as f64 / reduction as f64) })
}

/// Reads the headers leniently, since stray bytes between them are common and harm no pixel.
fn open(bytes: &[u8], simd: bool) -> Result<(Decoder<'_>, [usize; 2]), Error> {
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_use_unsafe(simd)
        .jpeg_set_max_metadata_size(bytes.len())
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(explain)?;
    let size = decoder.dimensions().unwrap_or_default().into();
    Ok((decoder, size))
}

fn explain(error: DecodeErrors) -> Error {
    if error.is_recoverable_eof() { Error::CutOff } else { Error::damaged(error) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_decoders_own_simd_changes_no_byte() {
        for name in ["colour", "progressive", "restarts", "rgb", "grey", "cmyk", "subsampled-luma"]
        {
            let path = format!("{}/tests/data/{name}.jpg", env!("CARGO_MANIFEST_DIR"));
            let bytes = std::fs::read(path).unwrap();
            for reduction in [1, 2, 4, 8] {
                let pixels = |colour, simd| decode(&bytes, reduction, colour, simd).unwrap();
                assert!(pixels(true, true) == pixels(true, false), "{name} at 1/{reduction}");
                assert!(pixels(false, true) == pixels(false, false), "{name} at 1/{reduction}");
                assert!(pixels(true, true).into_grey() == pixels(false, true).into_grey());
            }
        }
    }
}
