//! Merges identical rows before any search, where they would tie with one another.

use rayon::prelude::*;

use super::clusters::Seed;
use crate::control::{Cancelled, Control};
use crate::descriptors::DescriptorsView;
use crate::linkage::Link;

pub struct Distinct {
    /// A cluster for each different row, in order of first rows.
    pub seeds: Vec<Seed>,
    /// The merges, at distance 0, that made them.
    pub links: Vec<Link>,
}

impl Distinct {
    pub fn find(rows: DescriptorsView<'_>, control: &Control) -> Result<Self, Cancelled> {
        let firsts = first_equal_rows(rows);
        control.check()?;
        let mut sizes = vec![1; rows.rows()];
        let mut links = Vec::with_capacity(rows.rows());
        for &(row, first) in &firsts {
            sizes[row as usize] = 0;
            sizes[first as usize] += 1;
            links.push(Link { distance: 0.0, low: first, high: row });
        }
        let seeds = sizes.into_iter().zip(0..).filter(|&(size, _)| size > 0);
        let mut distinct = Self { seeds: Vec::with_capacity(rows.rows() - links.len()), links };
        distinct.seeds.extend(seeds.map(|(size, row)| Seed { size, ..Seed::of_row(row) }));
        Ok(distinct)
    }
}

/// Each row that repeats an earlier one, with the first that it equals; in order of rows.
fn first_equal_rows(rows: DescriptorsView<'_>) -> Vec<(u32, u32)> {
    // A checksum above the row's number. Sorting these brings equal rows together, first one first.
    let bytes_of = |entry: &u64| rows.row(*entry as u32 as usize).as_bytes();
    let entry =
        |row: usize| u64::from(crc32fast::hash(rows.row(row).as_bytes())) << 32 | row as u64;
    let mut entries: Vec<u64> =
        (0..rows.rows()).into_par_iter().with_min_len(4096).map(entry).collect();
    entries.par_sort_unstable();
    let mut repeats = Vec::new();
    for same_checksum in entries.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|run| run.len() > 1)
    {
        same_checksum.sort_by_key(bytes_of);
        for equal in same_checksum.chunk_by(|a, b| bytes_of(a) == bytes_of(b)) {
            repeats.extend(equal[1..].iter().map(|&entry| (entry as u32, equal[0] as u32)));
        }
    }
    repeats.par_sort_unstable();
    repeats
}
