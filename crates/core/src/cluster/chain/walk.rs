//! Grows a chain of nearest neighbours until its last two are reciprocal, and merges those.

use rayon::prelude::*;

use super::sorted_coordinates::SortedCoordinates;
use crate::bounds::LINKAGE_MARGIN;
use crate::cluster::clusters::{Clusters, Found};
use crate::cluster::method::Slice;
use crate::cluster::neighbour::Neighbour;
use crate::control::{Cancelled, Control};
use crate::descriptors::Points;
use crate::key_rule::KeyRule;
use crate::tuning::MIN_PARALLEL_CHAIN_VALUES;

/// The clusters outside the chain that may still merge.
struct Remaining {
    slots: Vec<u32>,
    positions: Vec<u32>,
    sorted: Option<SortedCoordinates>,
    is_parallel: bool,
    distances: u64,
}

impl Remaining {
    fn take(&mut self, clusters: &Clusters<'_>, slot: u32) {
        let position = self.positions[slot as usize];
        self.slots.swap_remove(position as usize);
        if let Some(&moved) = self.slots.get(position as usize) {
            self.positions[moved as usize] = position;
        }
        if let Some(sorted) = &mut self.sorted {
            sorted.erase(clusters, slot);
        }
    }

    fn put(&mut self, clusters: &Clusters<'_>, slot: u32) {
        self.positions[slot as usize] = self.slots.len() as u32;
        self.slots.push(slot);
        if let Some(sorted) = &mut self.sorted {
            sorted.insert(clusters, slot);
        }
    }

    /// The nearest to `tip` of `previous` and all that remains.
    fn nearest(&mut self, clusters: &Clusters<'_>, tip: u32, previous: Neighbour) -> Neighbour {
        if self.is_parallel && self.slots.len() * clusters.dim() >= MIN_PARALLEL_CHAIN_VALUES {
            self.distances += self.slots.len() as u64;
            let found =
                |&slot: &u32| Neighbour { distance: clusters.distance(tip, slot), slot }.pack();
            let nearest = self.slots.par_iter().with_min_len(32).map(found).min();
            return nearest.map_or(previous, |nearest| nearest.min(previous.pack()).unpack());
        }
        let mut closer = |best: Neighbour, slot: u32| {
            self.distances += 1;
            let found = Neighbour { distance: clusters.distance(tip, slot), slot };
            if found < best { found } else { best }
        };
        let Some(sorted) = &self.sorted else {
            return self.slots.iter().copied().fold(previous, closer);
        };
        let centre = sorted.coordinate(clusters, tip);
        let first = sorted.slice(centre, sorted.epsilon.min(half_width(clusters, tip, previous)));
        let best = sorted.slots(first.clone()).fold(previous, &mut closer);
        let second = sorted.slice(centre, half_width(clusters, tip, best));
        let flanks =
            [second.start.min(first.start)..first.start, first.end..second.end.max(first.end)];
        flanks.into_iter().flat_map(|flank| sorted.slots(flank)).fold(best, closer)
    }
}

/// How far along one axis a cluster can lie from `tip` and still be no further than `best`.
fn half_width(clusters: &Clusters<'_>, tip: u32, best: Neighbour) -> f64 {
    let distance = best.distance * (1.0 + LINKAGE_MARGIN);
    match clusters.criterion.key_rule() {
        KeyRule::Additive => (distance - clusters.weight(tip)).max(0.0).sqrt(),
        // No cluster weighs more than a lone row's ½.
        KeyRule::Ward => (distance * (clusters.weight(tip) + 0.5)).sqrt(),
    }
}

/// Makes every merge of a height up to `threshold`, or all of them, on one thread as the paper does.
pub fn run(
    clusters: Clusters<'_>,
    slice: Option<Slice>,
    threshold: Option<f64>,
    control: &Control,
) -> Result<Found, Cancelled> {
    walk(clusters, slice, threshold, false, control)
}

/// The plain chain's whole tree, with each search on all threads.
pub fn run_in_parallel(clusters: Clusters<'_>, control: &Control) -> Result<Found, Cancelled> {
    walk(clusters, None, None, true, control)
}

fn walk(
    mut clusters: Clusters<'_>,
    slice: Option<Slice>,
    threshold: Option<f64>,
    is_parallel: bool,
    control: &Control,
) -> Result<Found, Cancelled> {
    let slots: Vec<u32> = clusters.live_slots().collect();
    let (count, mut positions) = (slots.len(), vec![0; clusters.slots()]);
    for (&slot, position) in slots.iter().zip(0..) {
        positions[slot as usize] = position;
    }
    let mut remaining = Remaining {
        slots,
        positions,
        sorted: slice.map(|slice| SortedCoordinates::new(&clusters, slice)),
        is_parallel,
        distances: 0,
    };
    // Each cluster of the chain, with its link back to the one before.
    let mut chain: Vec<(u32, Neighbour)> = Vec::new();
    loop {
        control
            .report(1.0 - ((remaining.slots.len() + chain.len()) as f64 / count as f64).powi(2))?;
        let Some(&(tip, previous)) = chain.last() else {
            let [.., _, start] = remaining.slots[..] else { break };
            remaining.take(&clusters, start);
            chain.push((start, Neighbour::NONE));
            continue;
        };
        let nearest = remaining.nearest(&clusters, tip, previous);
        if nearest != previous {
            remaining.take(&clusters, nearest.slot);
            chain.push((nearest.slot, Neighbour { slot: tip, ..nearest }));
        } else if chain.len() > 1
            && threshold.is_none_or(|most| clusters.criterion.height(previous.distance) <= most)
        {
            chain.truncate(chain.len() - 2);
            let merged = clusters.merge(tip, previous.slot);
            remaining.put(&clusters, merged);
        } else {
            // Links only lengthen toward the chain's start, so none of its clusters can merge.
            chain.clear();
        }
    }
    Ok(Found { links: clusters.links, distances: remaining.distances })
}
