//! WebP, lossy and lossless.

use std::io::Cursor;

use image_webp::WebPDecoder;

use super::Header;
use crate::Error;
use crate::exif::Orientation;
use crate::pixels::{Colours, Pixels};
use crate::signature::Format;

/// The decoder allocates a lossy partition from its declared length, of 24 bits, before reading it.
const MAX_PARTITION: u64 = 17 << 20;
/// A lossless Huffman table of 2 KiB takes some 6 bytes to describe.
const TABLES_PER_BYTE: u64 = 400;
/// Room for about 3,000 groups of five tables, of the 65,536 that the format allows. Their number
/// is itself compressed, so it cannot be read from the header.
const MAX_TABLES: u64 = 40 << 20;

pub fn header(bytes: &[u8]) -> Result<Header, Error> {
    let mut decoder = open(bytes)?;
    let (width, height) = decoder.dimensions();
    let exif = decoder.exif_metadata().ok().flatten();
    let table_bytes = (TABLES_PER_BYTE * bytes.len() as u64).min(MAX_TABLES);
    Ok(Header {
        format: Format::WebP,
        size: [width as usize, height as usize],
        orientation: exif.as_deref().map(Orientation::from_exif).unwrap_or_default(),
        // Beside the result there can be a lossless image or alpha plane at 4 bytes a pixel, with
        // its transforms, and lossy planes. An animation adds a frame and a canvas.
        output_bytes: if decoder.is_animated() { 20 } else { 12 },
        stored_bytes: 0,
        fixed_bytes: MAX_PARTITION + table_bytes + 3 * bytes.len() as u64,
    })
}

pub fn decode(bytes: &[u8], size: [usize; 2]) -> Result<Pixels, Error> {
    let mut decoder = open(bytes)?;
    check_frames(&bytes[12..], size)?;
    let alpha = decoder.has_alpha();
    let mut values = vec![0; size[0] * size[1] * if alpha { 4 } else { 3 }];
    decoder.read_image(&mut values).map_err(Error::damaged)?;
    Ok(Pixels::from_samples(values, Colours::Rgb, alpha, size))
}

fn open(bytes: &[u8]) -> Result<WebPDecoder<Cursor<&[u8]>>, Error> {
    // The decoder would take the missing end of a lossy file for zeros.
    if chunk(bytes).is_none() {
        return Err(Error::CutOff);
    }
    let mut decoder = WebPDecoder::new(Cursor::new(bytes)).map_err(Error::damaged)?;
    decoder.set_memory_limit(bytes.len());
    Ok(decoder)
}

/// The name and data of a whole RIFF chunk, and what follows it.
fn chunk(bytes: &[u8]) -> Option<(&[u8; 4], &[u8], &[u8])> {
    let (name, rest) = bytes.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    let (data, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    Some((name, data, rest.get(data.len() % 2..).unwrap_or_default()))
}

/// The decoder allocates for a lossy frame's own size before it compares that with the header's.
fn check_frames(mut chunks: &[u8], size: [usize; 2]) -> Result<(), Error> {
    while let Some((name, data, rest)) = chunk(chunks) {
        chunks = rest;
        match (name, data) {
            // Only the first frame of an animation is read. Its chunks follow 16 bytes of layout.
            (b"ANMF", _) => chunks = data.get(16..).unwrap_or_default(),
            (b"VP8 ", &[_, _, _, _, _, _, a, b, c, d, ..]) => {
                let frame =
                    [[a, b], [c, d]].map(|side| usize::from(u16::from_le_bytes(side) & 0x3fff));
                if frame[0] > size[0] || frame[1] > size[1] {
                    return Err(Error::damaged("a frame is larger than its header says"));
                }
            }
            _ => {}
        }
    }
    Ok(())
}
