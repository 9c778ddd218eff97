//! Assignment in linear time: a row tries only the words around the one that it started in.

use rayon::prelude::*;

use crate::cluster::groups::Groups;
use crate::cluster::partitioned::{assign, split};
use crate::control::{Cancelled, Control};
use crate::dense::{self, MAX_POINTS, Shortlists};
use crate::descriptors::{Descriptors, DescriptorsView, Row};
use crate::simd::{Backend, SHORTLIST};
use crate::tuning::{MAX_NEIGHBOURHOOD, MAX_WORDS_TRIED_WHOLE, OTHER_NEIGHBOURHOODS};

/// The most rows in a region, which then stay in the second-level cache.
const MAX_REGION_ROWS: usize = 2048;

/// Rows, and the words that they may move to.
pub struct Region<'a> {
    pub rows: &'a [u32],
    pub candidates: &'a [u32],
}

impl Region<'_> {
    /// Each row's nearest candidates, by their positions.
    pub fn search(
        &self,
        rows: DescriptorsView<'_>,
        words: DescriptorsView<'_>,
        ranks: usize,
        backend: Backend,
    ) -> Shortlists {
        dense::nearest(&gather(rows, self.rows), &gather(words, self.candidates), ranks, backend)
    }

    /// The same for a region whose rows are words.
    pub fn search_words(&self, words: DescriptorsView<'_>, backend: Backend) -> Shortlists {
        dense::neighbours(&gather(words, self.rows), &gather(words, self.candidates), backend)
    }
}

fn gather<'a>(rows: DescriptorsView<'a>, ids: &[u32]) -> Vec<Row<'a>> {
    ids.iter().map(|&id| rows.row(id as usize)).collect()
}

/// Words in groups of neighbours, each with the rows that started in them. Words move little in a
/// pass, so these serve for many.
pub struct Neighbourhoods {
    /// The neighbourhood of each word.
    pub of_word: Vec<i32>,
    words: Groups,
    rows: Groups,
    candidates: Vec<Vec<u32>>,
}

impl Neighbourhoods {
    /// One neighbourhood, in which every row tries every word.
    pub fn whole(rows: usize, words: usize) -> Self {
        let of_word = vec![0; words];
        let candidates = vec![shuffled((0..words as u32).collect())];
        Self {
            words: Groups::new(&of_word, 1),
            rows: Groups::new(&vec![0; rows], 1),
            candidates,
            of_word,
        }
    }

    /// `labels` has each row's word, or -1.
    pub fn new(
        rows: DescriptorsView<'_>,
        words: DescriptorsView<'_>,
        labels: &[i32],
        backend: Backend,
        control: &Control,
    ) -> Result<Self, Cancelled> {
        if words.rows() <= MAX_WORDS_TRIED_WHOLE {
            return Ok(Self::whole(rows.rows(), words.rows()));
        }
        // Every word is compared with every centre, so the centres are kept to a few thousand.
        let most = MAX_NEIGHBOURHOOD.max(words.rows() / 2048);
        let all_words: Vec<u32> = (0..words.rows() as u32).collect();
        let cells = split(words, all_words.clone(), &|word| word as usize, most, backend, control)?;
        let mut of_word = vec![0; words.rows()];
        for (cell, neighbourhood) in cells.iter().zip(0..) {
            for &word in cell {
                of_word[word as usize] = neighbourhood;
            }
        }
        let by_neighbourhood = Groups::new(&of_word, cells.len());
        let mut centres = vec![0.0; cells.len() * words.dim()];
        by_neighbourhood.write_means(&words, &mut centres, backend);
        let centres = Descriptors::from_means(words.dim(), centres);

        let neighbourhood = |&word: &i32| of_word.get(word as usize).copied().unwrap_or(-1);
        let mut of_row: Vec<i32> =
            labels.par_iter().with_min_len(1 << 14).map(neighbourhood).collect();
        let unlabelled: Vec<usize> = (0..labels.len()).filter(|&row| of_row[row] < 0).collect();
        let found = assign(
            centres.view(),
            unlabelled.len(),
            |at| rows.row(unlabelled[at]),
            backend,
            control,
        )?;
        for (row, neighbourhood) in unlabelled.into_iter().zip(found) {
            of_row[row] = neighbourhood;
        }

        // A word is also a candidate in the neighbourhoods whose centres are next nearest to it.
        let all_centres = shuffled((0..cells.len() as u32).collect());
        let nearby = all_words.par_chunks(MAX_REGION_ROWS).map(|rows| {
            control.check().map(|()| {
                Region { rows, candidates: &all_centres }.search(
                    words,
                    centres.view(),
                    SHORTLIST,
                    backend,
                )
            })
        });
        let mut candidates = cells;
        for (words, nearby) in
            all_words.chunks(MAX_REGION_ROWS).zip(nearby.collect::<Result<Vec<_>, _>>()?)
        {
            for (at, &word) in words.iter().enumerate() {
                let centres =
                    (0..SHORTLIST).filter_map(|rank| all_centres.get(nearby.get(at, rank).0));
                for &centre in centres
                    .filter(|&&centre| centre as i32 != of_word[word as usize])
                    .take(OTHER_NEIGHBOURHOODS)
                {
                    candidates[centre as usize].push(word);
                }
            }
        }
        let candidates: Vec<_> = candidates.into_par_iter().map(shuffled).collect();
        Ok(Self {
            rows: Groups::new(&of_row, candidates.len()),
            words: by_neighbourhood,
            candidates,
            of_word,
        })
    }

    pub fn is_whole(&self) -> bool {
        self.candidates.len() == 1
    }

    /// Every row in one region.
    pub fn regions(&self) -> Vec<Region<'_>> {
        self.regions_of(&self.rows)
    }

    /// Every word in one region, in which it stands for a row.
    pub fn regions_of_words(&self) -> Vec<Region<'_>> {
        self.regions_of(&self.words)
    }

    fn regions_of<'a>(&'a self, members: &'a Groups) -> Vec<Region<'a>> {
        let mut regions = Vec::new();
        for (rows, candidates) in
            members.iter().zip(&self.candidates).filter(|(rows, _)| !rows.is_empty())
        {
            let len = rows.len().div_ceil(rows.len().div_ceil(MAX_REGION_ROWS));
            regions.extend(rows.chunks(len).map(|rows| Region { rows, candidates }));
        }
        regions
    }
}

/// Puts ids in an order that has nothing to do with where they lie, since a shortlist takes only
/// one of any few consecutive candidates.
fn shuffled(mut ids: Vec<u32>) -> Vec<u32> {
    ids.sort_unstable_by_key(|id| id.wrapping_mul(0x9e37_79b9));
    ids.dedup();
    ids.truncate(MAX_POINTS);
    ids
}
