//! The paper's winner-update search, and its counterpart for batches.
//!
//! A query first descends to the leaf that most likely holds its nearest point, which gives it a
//! limit. Then the child with the smallest bound is expanded until none is within the limit. Where
//! bounds prune poorly, a batch shares that second part: a tile of nearby queries traverses the tree
//! together, so that each leaf is loaded once for all of them.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bytemuck::cast_slice;

use super::leaf_filter::{LeafScratch, TileQuery};
use super::node::Child;
use super::query::{PreparedQuery, Query};
use super::tree::LbTree;
use crate::batches::batches;
use crate::index::collector::{Collector, Work};
use crate::simd::{ChildBounds, LANES, set_bits};
use crate::tuning::{DESCENT_GROUP, TILE};

/// Unexpanded children, smallest bound first. Each is its bound's bits above its node and lane.
type Frontier = BinaryHeap<Reverse<u64>>;

/// Reusable room for searches on one thread.
#[derive(Default)]
struct SearchScratch {
    queries: Vec<PreparedQuery>,
    frontier: Frontier,
    bounds: Box<[ChildBounds; DESCENT_GROUP]>,
    leaf: LeafScratch,
}

impl LbTree {
    /// Offers `collectors[i]` every point whose key to `query(i)` may be within its limit.
    pub fn search<'a>(
        &self,
        query: impl Fn(usize) -> Query<'a>,
        collectors: &mut [impl Collector],
    ) -> Work {
        thread_local!(static SCRATCH: RefCell<SearchScratch> = RefCell::default());
        SCRATCH.with_borrow_mut(|scratch| {
            let mut tiled = self.search_or_defer(query, collectors, scratch);
            let SearchScratch { queries, leaf: scratch, .. } = scratch;
            tiled.sort_unstable_by_key(|member| queries[member.prepared as usize].first_leaf);
            for tile in tiled.chunks(TILE) {
                for member in tile {
                    let query = &mut queries[member.prepared as usize];
                    self.search_leaf(
                        query.first_leaf,
                        query,
                        &mut collectors[member.collector as usize],
                        scratch,
                    );
                    query.prepare_coarse(&self.projection);
                }
                self.traverse(0, tile, queries, collectors, scratch);
            }
            std::mem::take(&mut scratch.work)
        })
    }

    /// Takes every query down to its first leaf. Finishes those that are best searched alone, and
    /// returns the others, which stay prepared at the front of the scratch.
    fn search_or_defer<'a>(
        &self,
        query: impl Fn(usize) -> Query<'a>,
        collectors: &mut [impl Collector],
        SearchScratch { queries, frontier, bounds, leaf: scratch }: &mut SearchScratch,
    ) -> Vec<TileQuery> {
        let count = collectors.len();
        let mut deferred = Vec::new();
        for group in batches(0..count, DESCENT_GROUP) {
            let room = deferred.len()..deferred.len() + group.len();
            queries.resize_with(queries.len().max(room.end), PreparedQuery::default);
            for (index, prepared) in group.clone().zip(&mut queries[room.clone()]) {
                if index + DESCENT_GROUP < count {
                    query(index + DESCENT_GROUP).row.prefetch();
                }
                prepared.prepare(&self.projection, self.rule, query(index));
                prepared.set_limit(&self.projection, collectors[index].limit());
            }
            let runners_up = self.descend(&mut queries[room.clone()], bounds, &mut scratch.work);
            for ((index, position), runner_up) in group.zip(room).zip(runners_up) {
                let (prepared, collector) = (&mut queries[position], &mut collectors[index]);
                if count == 1
                    || self.prunable[prepared.first_leaf as usize]
                    || self.leaves.len() == 1
                {
                    self.search_leaf(prepared.first_leaf, prepared, collector, scratch);
                    if runner_up <= prepared.limit {
                        self.expand_winners(prepared, collector, frontier, scratch);
                    }
                } else {
                    queries.swap(position, deferred.len());
                    deferred.push(TileQuery {
                        prepared: deferred.len() as u32,
                        collector: index as u32,
                    });
                }
            }
        }
        deferred
    }

    /// Sets each query's first leaf, and returns the smallest bound on all that it passed by. The
    /// queries go down level by level together, so that their cache misses overlap.
    fn descend(
        &self,
        queries: &mut [PreparedQuery],
        bounds: &mut [ChildBounds; DESCENT_GROUP],
        work: &mut Work,
    ) -> [f32; DESCENT_GROUP] {
        let root = if self.leaves.len() == 1 { Child::Leaf(0) } else { Child::Node(0) };
        let places = &mut [root; DESCENT_GROUP][..queries.len()];
        let mut runners_up = [f32::INFINITY; DESCENT_GROUP];
        while places.iter().any(|place| matches!(place, Child::Node(_))) {
            for ((place, query), bounds) in places.iter().zip(&*queries).zip(&mut *bounds) {
                if let Child::Node(node) = *place {
                    self.bound_children(node, query, bounds, work);
                }
            }
            for ((place, runner_up), bounds) in places.iter_mut().zip(&mut runners_up).zip(&*bounds)
            {
                if let Child::Node(node) = *place {
                    let (lane, least_other_bound) = self.projection.backend.best_child(bounds);
                    *place = self.nodes[node as usize].children[lane];
                    *runner_up = runner_up.min(least_other_bound);
                }
            }
        }
        for (place, query) in places.iter().zip(queries) {
            let Child::Leaf(leaf) = *place else { continue };
            query.first_leaf = leaf;
            if self.prunable[leaf as usize] {
                self.leaves[leaf as usize].prefetch();
            }
        }
        runners_up
    }

    /// Searches everything but the query's first leaf, smallest bound first.
    fn expand_winners(
        &self,
        query: &mut PreparedQuery,
        collector: &mut impl Collector,
        frontier: &mut Frontier,
        scratch: &mut LeafScratch,
    ) {
        frontier.clear();
        let (mut winner, mut bounds) = (Child::Node(0), ChildBounds::default());
        loop {
            match winner {
                Child::Leaf(leaf) if leaf == query.first_leaf => {}
                Child::Leaf(leaf) => self.search_leaf(leaf, query, collector, scratch),
                Child::Node(node) => {
                    self.bound_children(node, query, &mut bounds, &mut scratch.work);
                    for lane in set_bits(bounds.open) {
                        let child = u64::from(node) * LANES as u64 + lane as u64;
                        frontier.push(Reverse(
                            u64::from(bounds.bounds.0[lane].to_bits()) << 32 | child,
                        ));
                    }
                }
            }
            match frontier.pop() {
                Some(Reverse(next)) if f32::from_bits((next >> 32) as u32) <= query.limit => {
                    let child = next as u32 as usize;
                    winner = self.nodes[child / LANES].children[child % LANES];
                }
                _ => return,
            }
        }
    }

    /// Takes a tile through everything under `node` but the queries' first leaves. The children
    /// nearest to the tile go first, and each gets the queries whose limits its bound is within.
    fn traverse(
        &self,
        node: u32,
        tile: &[TileQuery],
        queries: &mut [PreparedQuery],
        collectors: &mut [impl Collector],
        scratch: &mut LeafScratch,
    ) {
        let (mut scores, mut bounds) = ([0.0; LANES], ChildBounds::default());
        let (mut open_lanes, mut first_leaves) = ([0; TILE], [0; TILE]);
        for ((member, open), first_leaf) in tile.iter().zip(&mut open_lanes).zip(&mut first_leaves)
        {
            let query = &queries[member.prepared as usize];
            self.bound_children(node, query, &mut bounds, &mut scratch.work);
            scores = std::array::from_fn(|lane| scores[lane] + bounds.descent_scores.0[lane]);
            (*open, *first_leaf) = (bounds.open, query.first_leaf);
        }
        let node = &self.nodes[node as usize];
        let lanes = &mut std::array::from_fn::<_, LANES, _>(|lane| lane)[..node.count];
        lanes.sort_unstable_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        let mut entering = [TileQuery::default(); TILE];
        for &lane in &*lanes {
            let (child, mut count) = (node.children[lane], 0);
            for ((&member, open), first_leaf) in tile.iter().zip(open_lanes).zip(first_leaves) {
                entering[count % TILE] = member;
                count += usize::from((open >> lane & 1 == 1) & (child != Child::Leaf(first_leaf)));
            }
            let tile = &entering[..count];
            match child {
                _ if tile.is_empty() => {}
                Child::Node(node) => self.traverse(node, tile, queries, collectors, scratch),
                Child::Leaf(leaf) => {
                    self.search_leaf_for_tile(leaf, tile, queries, collectors, scratch)
                }
            }
        }
    }

    #[inline]
    pub(super) fn bound_children(
        &self,
        node: u32,
        query: &PreparedQuery,
        out: &mut ChildBounds,
        work: &mut Work,
    ) {
        let node = &self.nodes[node as usize];
        let leading = cast_slice(&query.point.leading);
        self.projection.backend.bound_children(
            &node.regions,
            leading,
            &query.node_bounder,
            query.limit,
            out,
        );
        work.balls += node.count as u64;
        work.ball_coordinates +=
            (node.count * (node.regions.means.len() + node.regions.boxes.len())) as u64;
    }
}
