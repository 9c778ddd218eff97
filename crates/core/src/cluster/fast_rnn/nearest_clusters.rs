//! Collects the nearest few clusters to each of many, on all threads.

use rayon::prelude::*;

use super::neighbour_list::{NO_OTHERS, NeighbourList};
use crate::batches::{batch_len, even_batch_len};
use crate::cluster::clusters::Clusters;
use crate::cluster::neighbour::{Neighbour, Packed};
use crate::control::{Cancelled, Control};
use crate::descriptors::Points;
use crate::index::Collector;
use crate::tuning::{LISTED, MAX_LEAF_VALUES, SCAN_TASK_VALUES, TILE};

/// A cluster's nearest, and its list.
pub type Scanned = (Neighbour, NeighbourList);

/// Gives `search` batches of `slots` with a collector for each, and returns what those collected.
pub fn scan_in_parallel(
    clusters: &Clusters<'_>,
    slots: &[u32],
    control: &Control,
    search: impl Fn(&[u32], &mut [NearestClusters<'_, { LISTED + 1 }>]) + Sync,
) -> Result<Vec<Scanned>, Cancelled> {
    let mut results = vec![(Neighbour::NONE, NeighbourList::default()); slots.len()];
    let values_per_slot = clusters.live() as u64 * clusters.dim() as u64;
    // A task holds each of its queries as floats and as codes.
    let held = batch_len(MAX_LEAF_VALUES, clusters.dim() as u64, 1..=TILE);
    let most = batch_len(*SCAN_TASK_VALUES.end(), values_per_slot, 1..=held);
    let task = batch_len(
        *SCAN_TASK_VALUES.start(),
        values_per_slot,
        even_batch_len(slots.len(), most)..=most,
    );
    let counter = control.counter(slots.len());
    let tasks = slots.par_chunks(task).zip(results.par_chunks_mut(task)).with_max_len(1);
    tasks.try_for_each(|(owners, results)| {
        let mut collectors: Vec<_> =
            owners.iter().map(|&owner| NearestClusters::new(clusters, owner)).collect();
        search(owners, &mut collectors);
        for (result, collector) in results.iter_mut().zip(&collectors) {
            let (found, count) = collector.found();
            *result = (found[0], NeighbourList::new(&found[..count], NO_OTHERS, clusters));
        }
        counter.add(owners.len())
    })?;
    Ok(results)
}

/// The `N` nearest clusters to one, in order.
pub struct NearestClusters<'a, const N: usize> {
    clusters: &'a Clusters<'a>,
    owner: u32,
    found: [Packed; N],
}

impl<'a, const N: usize> NearestClusters<'a, N> {
    pub fn new(clusters: &'a Clusters<'a>, owner: u32) -> Self {
        Self { clusters, owner, found: [Neighbour::NONE.pack(); N] }
    }

    /// The neighbours, and how many there are.
    pub fn found(&self) -> ([Neighbour; N], usize) {
        let found = self.found.map(Packed::unpack);
        (found, found.partition_point(|near| near.distance.is_finite()))
    }
}

impl<const N: usize> Collector for NearestClusters<'_, N> {
    #[inline]
    fn limit(&self) -> f64 {
        self.found[N - 1].unpack().distance
    }

    #[inline]
    fn capacity(&self) -> usize {
        // One of those offered may be the owner.
        N + 1
    }

    #[inline]
    fn prefetch(&self, slots: &[u32]) {
        for &slot in slots {
            self.clusters.point(slot).prefetch();
        }
    }

    #[inline]
    fn key(&self, slot: u32) -> f64 {
        self.clusters.distance(self.owner, slot)
    }

    #[inline]
    fn collect(&mut self, slot: u32, distance: f64) {
        let mut packed = Neighbour { distance, slot }.pack();
        if packed < self.found[N - 1] && slot != self.owner {
            // An insertion sort without branches, since its position cannot be predicted.
            for kept in &mut self.found {
                (*kept, packed) = std::hint::select_unpredictable(
                    packed < *kept,
                    (packed, *kept),
                    (*kept, packed),
                );
            }
        }
    }
}
