//! Searching one leaf: the coarse filter, then the fine one, then exact keys for what is left.

use super::query::PreparedQuery;
use super::tree::LbTree;
use crate::index::collector::{Collector, Work};
use crate::simd::{CoarseQuery, CoarseScratch, FineQuery, Hits, LANES};
use crate::tuning::TILE;

/// One query of a tile: the positions of its [`PreparedQuery`] and of its collector.
#[derive(Clone, Copy, Default)]
pub struct TileQuery {
    pub prepared: u32,
    pub collector: u32,
}

/// Reusable room for filtering leaves, and the work done so far.
#[derive(Default)]
pub struct LeafScratch {
    /// A query's quads on a leaf's own grid.
    codes: Vec<i32>,
    coarse: CoarseScratch,
    pub hits: Hits,
    taken: Vec<u32>,
    pub work: Work,
}

impl LbTree {
    /// Searches a leaf for one query.
    #[inline]
    pub(super) fn search_leaf(
        &self,
        leaf: u32,
        query: &mut PreparedQuery,
        collector: &mut impl Collector,
        scratch: &mut LeafScratch,
    ) {
        let mut halves = [self.leaves[leaf as usize].all_halves()];
        // The coarse filter pays only with a limit to compare with, and in a large leaf.
        if leaf != query.first_leaf && !self.prunable[leaf as usize] {
            query.prepare_coarse(&self.projection);
            self.filter_coarsely(leaf, &[&query.coarse.query], &mut halves, scratch);
        }
        if halves[0] != 0 {
            self.filter_finely(leaf, halves[0], query, 0, scratch);
            self.offer_best_first(0, query, collector, scratch);
        }
    }

    /// Searches a leaf for a tile. Each step is taken for the whole tile before the next, so that
    /// its cache misses overlap.
    pub(super) fn search_leaf_for_tile(
        &self,
        leaf: u32,
        tile: &[TileQuery],
        queries: &mut [PreparedQuery],
        collectors: &mut [impl Collector],
        scratch: &mut LeafScratch,
    ) {
        let mut coarse = [&queries[0].coarse.query; TILE];
        for (coarse, member) in coarse.iter_mut().zip(tile) {
            *coarse = &queries[member.prepared as usize].coarse.query;
        }
        let halves = &mut [self.leaves[leaf as usize].all_halves(); TILE][..tile.len()];
        self.filter_coarsely(leaf, &coarse[..tile.len()], halves, scratch);

        // Lists the queries with a panel left, without a branch that would be mispredicted.
        let (mut passed, mut count) = ([0; TILE], 0);
        for (at, &halves) in halves.iter().enumerate() {
            passed[count % TILE] = at as u32;
            count += usize::from(halves != 0);
        }
        for &at in &passed[..count] {
            let (member, start) = (tile[at as usize], scratch.hits.len);
            let query = &mut queries[member.prepared as usize];
            self.filter_finely(leaf, halves[at as usize], query, at, scratch);
            // So many hits mean a loose limit, which the best of them will tighten.
            if scratch.hits.len - start > LANES {
                self.offer_best_first(
                    start,
                    query,
                    &mut collectors[member.collector as usize],
                    scratch,
                );
            }
        }

        let hits = &mut scratch.hits;
        collectors[0].prefetch(hits.ids());
        for (&id, &at) in hits.ids().iter().zip(hits.owners()) {
            collectors[tile[at as usize].collector as usize].offer(id);
        }
        for member in hits.owners().iter().map(|&at| tile[at as usize]) {
            let limit = collectors[member.collector as usize].limit();
            queries[member.prepared as usize].set_limit(&self.projection, limit);
        }
        scratch.work.distances += std::mem::take(&mut hits.len) as u64;
    }

    /// Leaves each query a bit for every half panel of the leaf that the coarse filter, if any, lets by.
    #[inline]
    pub(super) fn filter_coarsely(
        &self,
        leaf: u32,
        queries: &[&CoarseQuery],
        halves: &mut [u64],
        scratch: &mut LeafScratch,
    ) {
        if let Some(levels) = self.leaves[leaf as usize].coarse_levels(self.rule) {
            self.projection.backend.coarse_filter(&levels, queries, &mut scratch.coarse, halves);
            scratch.work.coarse_points += (queries.len() * levels.panels * LANES) as u64;
        }
    }

    /// Adds to the hits, marked with `owner`, those points of `halves` that the fine filter lets by.
    #[inline]
    pub(super) fn filter_finely(
        &self,
        leaf: u32,
        halves: u64,
        query: &mut PreparedQuery,
        owner: u32,
        scratch: &mut LeafScratch,
    ) {
        let (projection, leaf) = (&*self.projection, &self.leaves[leaf as usize]);
        let quantise =
            |grid, codes: &mut _| projection.quantise_query(&query.point.centred, grid, codes);
        let on_own_grid;
        let (quantised, codes) = match &leaf.own_grid {
            Some(grid) => {
                on_own_grid = quantise(grid, &mut scratch.codes);
                (&on_own_grid, &scratch.codes)
            }
            None => {
                let on_shared_grid = || quantise(&projection.shared_grid, &mut query.shared_codes);
                (&*query.shared_quantised.get_or_insert_with(on_shared_grid), &query.shared_codes)
            }
        };
        let query =
            FineQuery { codes, quantised, bounder: &query.leaf_bounder, limit: query.limit, owner };
        scratch.work.fine_points +=
            projection.backend.fine_filter(&leaf.fine, halves, &query, &mut scratch.hits);
    }

    /// Offers the hits from `start` on, and drops them. Those of the lowest bounds go first, since
    /// their keys may lower the limit below the others' bounds.
    fn offer_best_first(
        &self,
        start: usize,
        query: &mut PreparedQuery,
        collector: &mut impl Collector,
        scratch: &mut LeafScratch,
    ) {
        let LeafScratch { hits, taken, work, .. } = scratch;
        let mut any_left = hits.len > start;
        for wanted in [collector.capacity(), collector.capacity().saturating_mul(2), usize::MAX] {
            if !any_left {
                break;
            }
            any_left = self.projection.backend.take_best(hits, start, query.limit, wanted, taken);
            collector.prefetch(taken);
            for &id in &*taken {
                collector.offer(id);
            }
            work.distances += taken.len() as u64;
            query.set_limit(&self.projection, collector.limit());
        }
        hits.len = start;
    }
}
