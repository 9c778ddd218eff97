//! A column of 128-bit signatures, of which any stretch can be searched by population count.

use std::io::{self, Read, Write};
use std::ops::Range;

use crate::error::Error;
use crate::simd::{Backend, Ints, LANES, prefetch};
use crate::vocabulary::envelope::{Reader, Writer, damaged};

const LINES_PER_PANEL: usize = 4;

/// ```
/// let mut column = visword_core::Signatures::zeroed(3);
/// column.set(1, u128::MAX);
/// let mut found = Vec::new();
/// column.within(1..3, 0b111, 64, &mut found);
/// assert_eq!((column.get(1), found), (u128::MAX, vec![(2, 3)]));
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Signatures {
    /// For each panel, a line for every 32 bits of a signature.
    lines: Vec<Ints>,
}

impl Signatures {
    /// Room for `count` signatures.
    pub fn zeroed(count: usize) -> Self {
        Self { lines: vec![Ints::default(); count.div_ceil(LANES) * LINES_PER_PANEL] }
    }

    /// The signature at `position`.
    #[inline]
    pub fn get(&self, position: usize) -> u128 {
        let panel = &self.lines.as_chunks::<LINES_PER_PANEL>().0[position / LANES];
        bytemuck::cast(panel.each_ref().map(|line| line.0[position % LANES]))
    }

    /// Replaces the signature at `position`.
    #[inline]
    pub fn set(&mut self, position: usize, signature: u128) {
        let panel = &mut self.lines.as_chunks_mut::<LINES_PER_PANEL>().0[position / LANES];
        for (line, quad) in panel.iter_mut().zip(bytemuck::cast::<_, [i32; 4]>(signature)) {
            line.0[position % LANES] = quad;
        }
    }

    /// Makes `found` the position and distance of each signature in `range` that differs from `query`
    /// in at most `limit` bits, in order.
    #[inline]
    pub fn within(
        &self,
        range: Range<usize>,
        query: u128,
        limit: u32,
        found: &mut Vec<(u32, u32)>,
    ) {
        let (first, query) = (range.start / LANES * LANES, bytemuck::cast::<_, [i32; 4]>(query));
        found.clear();
        Backend::active().bits_within(self.panels(&range), &query, limit as i32, found);
        found.retain_mut(|(position, _)| {
            *position += first as u32;
            range.contains(&(*position as usize))
        });
    }

    /// Starts to load into the cache the beginning of `range`, and of what the caller keeps `beside` it.
    #[inline]
    pub fn prefetch(&self, range: Range<usize>, beside: &[u8]) {
        prefetch(bytemuck::cast_slice(self.panels(&range)));
        prefetch(beside);
    }

    fn panels(&self, range: &Range<usize>) -> &[Ints] {
        &self.lines
            [range.start / LANES * LINES_PER_PANEL..range.end.div_ceil(LANES) * LINES_PER_PANEL]
    }

    /// Writes them as one section of a file.
    pub fn write(&self, writer: &mut Writer<impl Write>) -> io::Result<()> {
        writer.array(&self.lines)
    }

    /// Reads a section that must hold `count` signatures.
    pub fn read(reader: &mut Reader<impl Read>, count: usize) -> Result<Self, Error> {
        // The caller has read something for each of them, so the count is not merely declared.
        let mut column = Self::zeroed(count);
        if reader.section_length()? != size_of_val(&*column.lines) {
            return Err(damaged("its signatures do not fit its rows"));
        }
        reader.fill(bytemuck::cast_slice_mut(&mut column.lines)).map(|()| column)
    }
}
