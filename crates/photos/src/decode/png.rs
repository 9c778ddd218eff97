//! PNG, of any depth and colour type.

use std::io::{Cursor, ErrorKind};

use png::{BitDepth, ColorType, Decoder, DecodingError, Transformations};

use super::Header;
use crate::exif::Orientation;
use crate::pixels::{Colours, Pixels};
use crate::signature::Format;
use crate::{Error, depth};

pub fn header(bytes: &[u8]) -> Result<Header, Error> {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    let info = decoder.read_header_info().map_err(explain)?;
    let grey = matches!(info.color_type, ColorType::Grayscale | ColorType::GrayscaleAlpha);
    // A 16-bit sample is held beside its 8-bit result.
    let sample_bytes = if info.bit_depth == BitDepth::Sixteen { 3 } else { 1 };
    Ok(Header {
        format: Format::Png,
        size: [info.width as usize, info.height as usize],
        orientation: exif(bytes).map(Orientation::from_exif).unwrap_or_default(),
        // A later chunk can give any colour type an alpha channel.
        output_bytes: sample_bytes * if grey { 2 } else { 4 },
        stored_bytes: 0,
        fixed_bytes: (1 << 20) + 3 * bytes.len() as u64,
    })
}

pub fn decode(bytes: &[u8], size: [usize; 2]) -> Result<Pixels, Error> {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::EXPAND);
    // These are compressed, and could take far more memory than the file does.
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info().map_err(explain)?;
    let (colour_type, bit_depth) = reader.output_color_type();
    let colours = if colour_type.samples() < 3 { Colours::Grey } else { Colours::Rgb };
    let has_alpha = colour_type.samples() > colours.channels();
    let mut read_frame = |buffer: &mut [u8]| {
        if reader.next_frame(buffer).map_err(explain)?.buffer_size() != buffer.len() {
            return Err(Error::damaged("its first frame does not fill it"));
        }
        Ok(())
    };
    let sample_count = size[0] * size[1] * colour_type.samples();
    let values = if bit_depth == BitDepth::Sixteen {
        let mut samples = vec![0_u16; sample_count];
        read_frame(bytemuck::cast_slice_mut(&mut samples))?;
        for sample in &mut samples {
            *sample = u16::from_be(*sample);
        }
        depth::reduce_to_bytes(&samples, colours.channels(), has_alpha)
    } else {
        let mut values = vec![0; sample_count];
        read_frame(&mut values)?;
        values
    };
    Ok(Pixels::from_samples(values, colours, has_alpha, size))
}

/// Hops from chunk to chunk. Some writers put EXIF after the pixels, where the decoder would find
/// it only once it had inflated them.
fn exif(bytes: &[u8]) -> Option<&[u8]> {
    let mut rest = bytes.get(8..)?;
    loop {
        let (length, chunk) = rest.split_first_chunk()?;
        let (name, chunk) = chunk.split_first_chunk::<4>()?;
        let (data, after) = chunk.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        match name {
            b"eXIf" => return Some(data),
            b"IEND" => return None,
            _ => rest = after.get(4..)?,
        }
    }
}

fn explain(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => Error::CutOff,
        error => Error::damaged(error),
    }
}
