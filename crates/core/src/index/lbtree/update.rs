//! Following points that move or go, as clusters do when they merge.

use bytemuck::cast_slice;
use rayon::prelude::*;

use super::leaf::{Entry, Leaf};
use super::node::{self, Member};
use super::tree::LbTree;
use crate::descriptors::Points;
use crate::index::quantize::ProjectedPoint;

/// Where a point is stored. Places sort in the order of the leaves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub(super) leaf: u32,
    pub(super) position: u32,
}

/// What changing one leaf leaves to be done.
struct LeafUpdate {
    leaf: u32,
    /// The points that were stored, which the nodes above must now hold too.
    arrivals: Vec<Member>,
    /// Every point's new place, if the leaf was compacted.
    moved: Vec<(u32, Place)>,
}

impl LbTree {
    /// Each stored point's id and place, neighbours together.
    pub fn places(&self) -> impl Iterator<Item = (u32, Place)> + '_ {
        self.leaves.iter().zip(0..).flat_map(|(leaf, index)| places_in(leaf, index))
    }

    /// Stores in each place the given point as it is now, or empties it. Returns the new places of
    /// points that had to move.
    pub fn update(
        &mut self,
        points: &impl Points,
        mut changes: Vec<(Place, Option<u32>)>,
    ) -> Vec<(u32, Place)> {
        changes.sort_unstable();
        changes.dedup();
        // Pairs each changed leaf with its changes, so that threads can take one each.
        let (mut leaves, mut next) = (self.leaves.iter_mut(), 0);
        let by_leaf = changes.chunk_by(|a, b| a.0.leaf == b.0.leaf).filter_map(|changes| {
            let skipped = changes[0].0.leaf - std::mem::replace(&mut next, changes[0].0.leaf + 1);
            leaves.nth(skipped as usize).map(|leaf| (leaf, changes))
        });
        let (projection, rule) = (&*self.projection, self.rule);
        let by_leaf = by_leaf.collect::<Vec<_>>().into_par_iter().with_min_len(8);
        let updates = by_leaf.map_init(
            <(ProjectedPoint, Vec<i32>)>::default,
            |(point, codes), (leaf, changes)| {
                let mut update =
                    LeafUpdate { leaf: changes[0].0.leaf, arrivals: Vec::new(), moved: Vec::new() };
                for &(place, id) in changes {
                    let Some(id) = id else {
                        leaf.clear(place.position as usize);
                        continue;
                    };
                    projection.apply(points.point(id), point);
                    let weight = projection.scale_weight(rule, points.weight(id));
                    let entry = Entry { id, weight, coordinates: point.coordinates() };
                    leaf.set(projection, rule, place.position as usize, &entry, codes);
                    let prefix = node::prefix(cast_slice(&point.leading));
                    update.arrivals.push(Member { prefix, abs_error: point.leading_error, weight });
                }
                if leaf.compact() {
                    update.moved.extend(places_in(leaf, update.leaf));
                }
                update
            },
        );
        let mut moved = Vec::new();
        for update in updates.collect::<Vec<_>>() {
            for parent in self.ancestors(update.leaf) {
                self.nodes[parent.node as usize].enclose(
                    parent.lane.into(),
                    rule,
                    update.arrivals.iter().copied(),
                );
            }
            moved.extend(update.moved);
        }
        moved
    }
}

fn places_in(leaf: &Leaf, index: u32) -> impl Iterator<Item = (u32, Place)> + '_ {
    leaf.points().map(move |(position, id)| (id, Place { leaf: index, position: position as u32 }))
}
