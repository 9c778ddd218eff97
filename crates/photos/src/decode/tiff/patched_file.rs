//! Presents a TIFF page to the decoder as raw samples, without copying the file.
//!
//! The decoder rejects palettes and some extra samples, and ignores `FillOrder`. It does decode any
//! number of samples as `BlackIsZero`, so every page is presented as that.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use super::layout::Layout;
use super::tag;
use crate::ifd::{Directory, Patch};

const BLACK_IS_ZERO: usize = 1;

pub struct PatchedFile<'a> {
    cursor: Cursor<&'a [u8]>,
    patches: Vec<Patch>,
    reverses_bits: bool,
}

impl<'a> PatchedFile<'a> {
    pub fn new(bytes: &'a [u8], page: &Directory<'_>, layout: &Layout) -> Self {
        let patch_field = |tag, value| page.find_field(tag)?.patch_value(value);
        let mut patches = vec![page.patch_as_first()];
        patches.extend(patch_field(tag::PHOTOMETRIC_INTERPRETATION, BLACK_IS_ZERO));
        // The Group 4 decoder rejects the value 2^32 - 1, which means a single strip.
        patches.extend(patch_field(tag::ROWS_PER_STRIP, layout.chunk_size[1]));
        Self { cursor: Cursor::new(bytes), patches, reverses_bits: false }
    }

    /// Call after the decoder has read the IFD. With `FillOrder` 2, `reverses_bits` is true.
    pub fn start_image_data(&mut self, reverses_bits: bool) {
        self.patches.clear();
        self.reverses_bits = reverses_bits;
    }
}

impl Read for PatchedFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.cursor.position() as usize;
        let length = self.cursor.read(buffer)?;
        let buffer = &mut buffer[..length];
        for patch in &self.patches {
            for (index, &byte) in patch.bytes.iter().enumerate() {
                let buffer_index = patch.offset.saturating_add(index).checked_sub(start);
                if let Some(target) = buffer_index.and_then(|index| buffer.get_mut(index)) {
                    *target = byte;
                }
            }
        }
        if self.reverses_bits {
            for byte in buffer {
                *byte = byte.reverse_bits();
            }
        }
        Ok(length)
    }
}

impl Seek for PatchedFile<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(position)
    }
}
