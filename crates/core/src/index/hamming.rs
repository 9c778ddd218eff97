//! Packed binary rows in panels, searched by population count.

use super::collector::Collector;
use crate::simd::{Backend, Ints, LANES};
use crate::tuning::HAMMING_RUN;

/// Binary rows need no tree: a panel of 16 ORB rows costs about as much as one node would.
pub struct HammingScan {
    /// For each panel, a line for every 32 bits of a row.
    lines: Vec<Ints>,
    lines_per_panel: usize,
    rows: usize,
    backend: Backend,
}

impl HammingScan {
    /// Packs rows of `dim` bytes.
    pub fn new<'a>(
        rows: impl ExactSizeIterator<Item = &'a [u8]>,
        dim: usize,
        backend: Backend,
    ) -> Self {
        let (count, lines_per_panel) = (rows.len(), dim.div_ceil(4));
        let mut lines = vec![Ints::default(); count.div_ceil(LANES) * lines_per_panel];
        for (index, row) in rows.enumerate() {
            let panel = &mut lines[index / LANES * lines_per_panel..];
            for (line, quad) in panel.iter_mut().zip(quads(row)) {
                line.0[index % LANES] = quad;
            }
        }
        Self { lines, lines_per_panel, rows: count, backend }
    }

    /// Gives each query's collector, in order of rows, at least the rows within its limit. The key
    /// is the number of differing bits.
    pub fn search<'a>(&self, query: impl Fn(usize) -> &'a [u8], collectors: &mut [impl Collector]) {
        let queries: Vec<i32> = (0..collectors.len()).flat_map(|at| quads(query(at))).collect();
        let mut found = Vec::with_capacity(4 * LANES);
        let (mut first_row, mut rest) = (0, &self.lines[..]);
        while !rest.is_empty() {
            // Runs start short, while the limits are still loose.
            let panels = (2 * first_row / LANES).clamp(1, HAMMING_RUN);
            let (run, later) = rest.split_at(rest.len().min(panels * self.lines_per_panel));
            for (query, collector) in
                queries.chunks_exact(self.lines_per_panel).zip(&mut *collectors)
            {
                self.backend.bits_within(run, query, collector.limit().min(1e9) as i32, &mut found);
                for (position, bits) in found.drain(..) {
                    // The last panel is padded with rows of zeros.
                    if first_row + (position as usize) < self.rows {
                        collector.collect(first_row as u32 + position, bits.into());
                    }
                }
            }
            (first_row, rest) = (first_row + panels * LANES, later);
        }
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.lines)
    }
}

fn quads(row: &[u8]) -> impl Iterator<Item = i32> {
    row.chunks(4).map(|bytes| bytes.iter().fold(0, |quad, &byte| quad << 8 | i32::from(byte)))
}
