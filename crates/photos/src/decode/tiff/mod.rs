//! The first page of a TIFF or BigTIFF. The `tiff` crate decompresses its samples, and this module
//! interprets them.

mod chunks;
mod layout;
mod page;
mod patched_file;
mod tag;

use self::layout::{Alpha, ColourModel, Layout};
use super::Header;
use crate::exif::Orientation;
use crate::ifd::Directory;
use crate::pixels::{Colours, Pixels};
use crate::signature::Format;
use crate::{Error, alpha};

/// An upper bound on the decoder's memory for each IFD entry, and for each value that it loads.
const BYTES_PER_FIELD: u64 = 128;
const BYTES_PER_VALUE: u64 = 64;

pub fn read_header(bytes: &[u8]) -> Result<Header, Error> {
    let page = page::find_first_page(bytes)?;
    let directory_bytes = estimate_directory_bytes(&page)?;
    let layout = Layout::read(&page)?;
    // A JPEG chunk is copied into a growing buffer, and its metadata is copied again.
    let jpeg_bytes = if layout.is_jpeg { 4 * bytes.len() as u64 } else { 0 };
    let overhead_bytes = (1 << 20) + directory_bytes + jpeg_bytes;
    Ok(Header {
        format: Format::Tiff,
        size: layout.size,
        orientation: Orientation::from_directory(&page),
        output_bytes: layout.estimate_pixel_bytes(),
        stored_bytes: 0,
        fixed_bytes: layout.estimate_chunk_bytes().saturating_add(overhead_bytes),
    })
}

pub fn decode(bytes: &[u8]) -> Result<Pixels, Error> {
    let page = page::find_first_page(bytes)?;
    let layout = Layout::read(&page)?;
    let mut values = chunks::read_samples(bytes, &page, &layout)?;
    let channel_count = layout.count_channels();
    if layout.bits_per_sample < 8 && layout.colour_model != ColourModel::Palette {
        let gain = 255 / ((1 << layout.bits_per_sample) - 1);
        for value in &mut values {
            *value *= gain;
        }
    }
    if layout.alpha == Some(Alpha::Premultiplied) && layout.colour_model != ColourModel::Palette {
        alpha::unpremultiply(&mut values, channel_count);
    }
    let colours = match layout.colour_model {
        ColourModel::Grey => Colours::Grey,
        ColourModel::Rgb => Colours::Rgb,
        ColourModel::YCbCr => Colours::YCbCr,
        ColourModel::InvertedGrey => {
            for value in values.iter_mut().step_by(channel_count) {
                *value = 255 - *value;
            }
            Colours::Grey
        }
        ColourModel::Palette => {
            values = expand_palette(&values, &page, &layout)?;
            Colours::Rgb
        }
        ColourModel::Cmyk => {
            convert_cmyk_to_rgb(&mut values, channel_count);
            Colours::Rgb
        }
    };
    Ok(Pixels::from_samples(values, colours, layout.alpha.is_some(), layout.size))
}

/// The decoder allocates from a field's declared count, and takes the last of duplicate fields. So
/// this rejects duplicates, and counts that exceed the file.
fn estimate_directory_bytes(page: &Directory<'_>) -> Result<u64, Error> {
    if page.is_truncated() {
        return Err(Error::CutOff);
    }
    let mut is_seen = [false; tag::LOADED_BY_DECODER.len()];
    let mut byte_count = 0;
    for field in page.iter_fields() {
        byte_count += BYTES_PER_FIELD;
        let Some(index) = tag::LOADED_BY_DECODER.iter().position(|&tag| tag == field.tag) else {
            continue;
        };
        if field.is_truncated() {
            return Err(Error::CutOff);
        }
        if std::mem::replace(&mut is_seen[index], true) {
            return Err(Error::damaged(format!("TIFF tag {} occurs twice", field.tag)));
        }
        byte_count += BYTES_PER_VALUE * field.value_count as u64;
    }
    Ok(byte_count)
}

/// Replaces each index by its RGB colour, and keeps any alpha sample.
fn expand_palette(indices: &[u8], page: &Directory<'_>, layout: &Layout) -> Result<Vec<u8>, Error> {
    let colour_count = 1 << layout.bits_per_sample;
    let colour_map = page
        .find_field(tag::COLOR_MAP)
        .filter(|field| field.value_count >= 3 * colour_count)
        .ok_or_else(|| {
            Error::damaged(format!("the TIFF has no ColorMap of {colour_count} colours"))
        })?;
    if colour_map.is_truncated() {
        return Err(Error::CutOff);
    }
    // The map has all reds, then all greens, then all blues. Some writers store 8 bits, not 16.
    let shift = if colour_map.iter_values().any(|value| value > 255) { 8 } else { 0 };
    let get_colour = |index: usize| {
        [0, 1, 2].map(|channel| {
            let value = colour_map.get_value(channel * (colour_map.value_count / 3) + index);
            (value.unwrap_or(0) >> shift) as u8
        })
    };
    let palette: Vec<[u8; 3]> = (0..colour_count).map(get_colour).collect();
    let pixels = indices.chunks_exact(layout.count_channels());
    let mut values = Vec::with_capacity(pixels.len() * (layout.count_channels() + 2));
    let alpha_gain = (255 / (colour_count - 1)) as u8;
    for pixel in pixels {
        values.extend(palette[usize::from(pixel[0])]);
        values.extend(pixel.get(1).map(|alpha| alpha * alpha_gain));
    }
    Ok(values)
}

/// Converts in place, and keeps any alpha sample. A pixel has `channel_count` samples on input.
fn convert_cmyk_to_rgb(values: &mut Vec<u8>, channel_count: usize) {
    let pixel_count = values.len() / channel_count;
    for index in 0..pixel_count {
        let source = index * channel_count;
        let target = index * (channel_count - 1);
        let brightness = u16::from(255 - values[source + 3]);
        for channel in 0..3 {
            let colour = u16::from(255 - values[source + channel]);
            values[target + channel] = ((colour * brightness + 127) / 255) as u8;
        }
        values.copy_within(source + 4..source + channel_count, target + 3);
    }
    values.truncate(pixel_count * (channel_count - 1));
}
