//! Decompresses the strips or tiles of a TIFF page into interleaved samples.

use std::io::ErrorKind;

use tiff::TiffError;
use tiff::decoder::{Decoder, DecodingResult, Limits};

use super::layout::{Layout, SampleType};
use super::patched_file::PatchedFile;
use super::tag;
use crate::decode::jpeg;
use crate::ifd::Directory;
use crate::{Error, depth};

const LEAST_SIGNIFICANT_BIT_FIRST: usize = 2;
/// JPEG chunks may overlap, and each is copied. Their total is limited to this many bytes for each
/// pixel and each byte of the file, so that the time stays linear.
const MAX_JPEG_BYTES_FACTOR: usize = 16;

/// Returns one byte for each of the channels of `layout`. Samples of under 8 bits are not scaled.
pub fn read_samples(bytes: &[u8], page: &Directory<'_>, layout: &Layout) -> Result<Vec<u8>, Error> {
    check_chunks(bytes, page, layout)?;
    let mut limits = Limits::default();
    limits.decoding_buffer_size = layout.estimate_chunk_bytes() as usize;
    limits.intermediate_buffer_size = bytes.len();
    let mut decoder = Decoder::new(PatchedFile::new(bytes, page, layout))
        .map_err(convert_error)?
        .with_limits(limits);
    let is_reversed = page.find_value(tag::FILL_ORDER) == Some(LEAST_SIGNIFICANT_BIT_FIRST);
    decoder.inner().start_image_data(is_reversed && !layout.is_jpeg);

    let colour_count = layout.count_colours();
    let has_alpha = layout.alpha.is_some();
    Ok(match layout.sample_type {
        SampleType::U8 => assemble_chunks(decoder, layout, |chunk, row_length| match chunk {
            DecodingResult::U8(bytes) => {
                Some(unpack_bits(bytes, layout.bits_per_sample, row_length))
            }
            _ => None,
        })?,
        SampleType::U16 => {
            let samples = assemble_chunks(decoder, layout, |chunk, _| match chunk {
                DecodingResult::U16(samples) => Some(samples),
                _ => None,
            })?;
            depth::reduce_to_bytes(&samples, colour_count, has_alpha)
        }
        SampleType::F32 => {
            let samples = assemble_chunks(decoder, layout, |chunk, _| convert_to_floats(chunk))?;
            depth::reduce_to_bytes(&samples, colour_count, has_alpha)
        }
    })
}

/// Rejects a chunk that ends beyond the file, and a JPEG chunk that declares too many pixels.
fn check_chunks(bytes: &[u8], page: &Directory<'_>, layout: &Layout) -> Result<(), Error> {
    let iter_values = |tags: [u16; 2]| {
        tags.into_iter()
            .filter_map(|tag| page.find_field(tag))
            .flat_map(|field| field.iter_values())
    };
    let offsets = iter_values([tag::STRIP_OFFSETS, tag::TILE_OFFSETS]);
    let lengths = iter_values([tag::STRIP_BYTE_COUNTS, tag::TILE_BYTE_COUNTS]);
    let jpeg_tables: Option<Vec<u8>> = page
        .find_field(tag::JPEG_TABLES)
        .map(|field| field.iter_values().map(|byte| byte as u8).collect());
    let max_jpeg_bytes = MAX_JPEG_BYTES_FACTOR * (bytes.len() + layout.size[0] * layout.size[1]);
    let mut jpeg_bytes = 0;
    for (offset, length) in offsets.zip(lengths) {
        let chunk = bytes.get(offset..).and_then(|rest| rest.get(..length)).ok_or(Error::CutOff)?;
        if !layout.is_jpeg {
            continue;
        }
        jpeg_bytes += length + jpeg_tables.as_ref().map_or(0, Vec::len);
        if jpeg_bytes > max_jpeg_bytes {
            return Err(Error::damaged(format!(
                "the TIFF's JPEG data exceeds {max_jpeg_bytes} bytes"
            )));
        }
        // The shared tables lose their end marker, and the chunk its start marker.
        let size = match (jpeg_tables.as_deref(), chunk) {
            (Some([tables @ .., _, _]), [_, _, rest @ ..]) => {
                jpeg::header(&[tables, rest].concat())
            }
            _ => jpeg::header(chunk),
        }?
        .size;
        // Some writers pad the last strip, or the only one, to whole blocks.
        let [width, height] = layout.chunk_size;
        if size[0] != width || !(1..=height + 32).contains(&size[1]) {
            return Err(Error::damaged(format!(
                "a TIFF strip or tile of {:?} pixels holds a JPEG of {size:?}",
                layout.chunk_size
            )));
        }
    }
    Ok(())
}

/// `convert` takes a decoded chunk and the number of samples in each of its rows.
fn assemble_chunks<T: Copy + Default>(
    mut decoder: Decoder<PatchedFile<'_>>,
    layout: &Layout,
    convert: impl Fn(DecodingResult, usize) -> Option<Vec<T>>,
) -> Result<Vec<T>, Error> {
    let [width, height] = layout.size;
    let [chunk_width, chunk_height] = layout.chunk_size;
    let channel_count = layout.count_channels();
    let chunk_channel_count = layout.count_chunk_channels();
    let plane_count = if layout.is_planar { channel_count } else { 1 };
    let mut samples = vec![T::default(); width * height * channel_count];
    let mut chunk_index = 0;
    for plane in 0..plane_count {
        for top in (0..height).step_by(chunk_height) {
            for left in (0..width).step_by(chunk_width) {
                let row_length = chunk_width.min(width - left) * chunk_channel_count;
                let chunk = decoder.read_chunk(chunk_index).map_err(convert_error)?;
                let chunk = convert(chunk, row_length)
                    .ok_or_else(|| Error::damaged("the TIFF's sample formats conflict"))?;
                for (y, source) in (top..height).zip(chunk.chunks_exact(row_length)) {
                    let target = &mut samples[(y * width + left) * channel_count + plane..];
                    copy_row(source, chunk_channel_count, target, channel_count);
                }
                chunk_index += 1;
            }
        }
    }
    Ok(samples)
}

/// Copies the channels that both have, of each pixel in `source`.
fn copy_row<T: Copy>(source: &[T], source_stride: usize, target: &mut [T], target_stride: usize) {
    if source_stride == target_stride {
        target[..source.len()].copy_from_slice(source);
        return;
    }
    for (source, target) in source.chunks(source_stride).zip(target.chunks_mut(target_stride)) {
        for (source, target) in source.iter().zip(target) {
            *target = *source;
        }
    }
}

/// Gives each sample a byte. Each row of `row_length` samples starts at a byte boundary in `bytes`.
fn unpack_bits(bytes: Vec<u8>, bits_per_sample: usize, row_length: usize) -> Vec<u8> {
    if bits_per_sample == 8 {
        return bytes;
    }
    let rows = bytes.chunks_exact((row_length * bits_per_sample).div_ceil(8));
    let mut samples = Vec::with_capacity(rows.len() * row_length);
    for row in rows {
        let bit_offsets = (0..row_length).map(|index| index * bits_per_sample);
        samples.extend(bit_offsets.map(|bit| row[bit / 8] << (bit % 8) >> (8 - bits_per_sample)));
    }
    samples
}

fn convert_to_floats(chunk: DecodingResult) -> Option<Vec<f32>> {
    Some(match chunk {
        DecodingResult::U8(_) | DecodingResult::U16(_) => return None,
        DecodingResult::U32(samples) => samples.iter().map(|&sample| sample as f32).collect(),
        DecodingResult::U64(samples) => samples.iter().map(|&sample| sample as f32).collect(),
        DecodingResult::I8(samples) => samples.iter().map(|&sample| sample.into()).collect(),
        DecodingResult::I16(samples) => samples.iter().map(|&sample| sample.into()).collect(),
        DecodingResult::I32(samples) => samples.iter().map(|&sample| sample as f32).collect(),
        DecodingResult::I64(samples) => samples.iter().map(|&sample| sample as f32).collect(),
        DecodingResult::F16(samples) => samples.iter().map(|&sample| sample.into()).collect(),
        DecodingResult::F32(samples) => samples,
        DecodingResult::F64(samples) => samples.iter().map(|&sample| sample as f32).collect(),
    })
}

fn convert_error(error: TiffError) -> Error {
    match error {
        TiffError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => Error::CutOff,
        error => Error::damaged(error),
    }
}
