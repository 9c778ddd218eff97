//! Merges as the clustering methods find them, before they are put in order.

use rayon::prelude::*;

/// A merge of the clusters with ids `low < high`; the result is called `low`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Link {
    pub distance: f64,
    pub low: u32,
    pub high: u32,
}

impl Link {
    pub fn between(a: u32, b: u32, distance: f64) -> Self {
        Self { distance, low: a.min(b), high: a.max(b) }
    }

    /// The one order of pairs. Distances are never negative, so their bits order as they do.
    pub fn rank(&self) -> (u64, u32, u32) {
        (self.distance.to_bits(), self.low, self.high)
    }
}

/// Links in order of rank.
pub struct SortedLinks {
    /// For each link in order, its distance and its position among those given.
    pub order: Vec<(f64, u32)>,
    /// For each link as given, what it joins. Nodes below `ids` are single; link i makes `ids + i`.
    pub joins: Vec<Join>,
}

#[derive(Clone, Copy)]
pub struct Join {
    pub nodes: [u32; 2],
    /// The single nodes below it.
    pub size: u32,
}

/// Sorts links, whose ids are below `ids` and which come after their children. A link that is
/// shorter than one of its children, through rounding or partitioning, is raised to it.
pub fn sort_links(ids: usize, links: &[Link]) -> SortedLinks {
    // A link's children are usually just before it, so this one serial pass stays in the cache.
    let mut latest_nodes: Vec<u32> = (0..ids as u32).collect();
    let mut joins = Vec::<Join>::with_capacity(links.len());
    let mut ranks = Vec::<(u64, u32, u32, u32)>::with_capacity(links.len());
    for (link, position) in links.iter().zip(0..) {
        let nodes = [link.low, link.high].map(|id| latest_nodes[id as usize]);
        latest_nodes[link.low as usize] = ids as u32 + position;
        let (mut rank, mut size) = (link.rank(), 2);
        for child in nodes.into_iter().filter_map(|node| (node as usize).checked_sub(ids)) {
            let (distance, low, high, _) = ranks[child];
            rank = rank.max((distance, low, high));
            size += joins[child].size - 1;
        }
        ranks.push((rank.0, rank.1, rank.2, position));
        joins.push(Join { nodes, size });
    }
    ranks.par_sort_unstable();
    let order = ranks
        .par_iter()
        .with_min_len(1 << 14)
        .map(|&(distance, _, _, position)| (f64::from_bits(distance), position));
    SortedLinks { order: order.collect(), joins }
}
