//! Finds the nearest few clusters among all, through an LB-tree that follows the merges.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::hub::HubCandidates;
use super::nearest_clusters::{NearestClusters, Scanned, scan_in_parallel};
use crate::cluster::clusters::Clusters;
use crate::control::{Cancelled, Control};
use crate::descriptors::{Points, Row, pack_bits};
use crate::index::{Collector, HammingScan, Layout, LbTree, Place, Projection, Query, Transform};
use crate::linkage::Criterion;
use crate::tuning::{HUB_LISTED, REBUILD_SHARE};

pub struct ClusterIndex {
    /// Absent only during a rebuild, which frees the old tree first.
    tree: Option<LbTree>,
    projection: Arc<Projection>,
    /// The live clusters when the tree was built.
    built_on: usize,
    /// For each slot, where its cluster is stored.
    places: Vec<Place>,
    /// Since the last scan: the places given up, and the slots whose clusters have changed.
    vacated: Vec<Place>,
    changed: Vec<u32>,
    pub distances: AtomicU64,
}

impl ClusterIndex {
    pub fn new(clusters: &Clusters<'_>, control: &Control) -> Result<Self, Cancelled> {
        let projection =
            Projection::fit(clusters, clusters.slots(), Transform::Pca, clusters.backend);
        let mut index = Self {
            tree: None,
            projection: Arc::new(projection),
            built_on: 0,
            places: vec![Place::default(); clusters.slots()],
            vacated: Vec::new(),
            changed: Vec::new(),
            distances: AtomicU64::new(0),
        };
        index.rebuild(clusters, control)?;
        Ok(index)
    }

    /// Notes a merge into the slot `kept`. The result takes the place of its `larger` part.
    pub fn note_merge(&mut self, kept: u32, larger: u32, smaller: u32) {
        self.vacated.push(self.places[smaller as usize]);
        self.places[kept as usize] = self.places[larger as usize];
        self.changed.push(kept);
    }

    /// Brings the tree up to date with the clusters.
    pub fn catch_up(
        &mut self,
        clusters: &Clusters<'_>,
        control: &Control,
    ) -> Result<(), Cancelled> {
        match &mut self.tree {
            Some(tree) if clusters.live() as f64 >= REBUILD_SHARE * self.built_on as f64 => {
                let live = self.changed.iter().filter(|&&slot| clusters.is_live(slot));
                let replaced = live.map(|&slot| (self.places[slot as usize], Some(slot)));
                let changes =
                    replaced.chain(self.vacated.iter().map(|&place| (place, None))).collect();
                for (slot, place) in tree.update(clusters, changes) {
                    self.places[slot as usize] = place;
                }
            }
            _ => self.rebuild(clusters, control)?,
        }
        self.vacated.clear();
        self.changed.clear();
        Ok(())
    }

    fn rebuild(&mut self, clusters: &Clusters<'_>, control: &Control) -> Result<(), Cancelled> {
        self.tree = None;
        let live: Vec<u32> = clusters.live_slots().collect();
        let tree = LbTree::build(
            Arc::clone(&self.projection),
            clusters.criterion.key_rule(),
            clusters,
            &live,
            Layout::Split,
            control,
        )?;
        for (slot, place) in tree.places() {
            self.places[slot as usize] = place;
        }
        (self.tree, self.built_on) = (Some(tree), live.len());
        Ok(())
    }

    /// Sorts slots so that neighbours in the tree are together.
    pub fn sort(&self, slots: &mut [u32]) {
        slots.sort_by_cached_key(|&slot| self.places[slot as usize]);
    }

    /// The nearest cluster to each of `slots`, and its list. The tree must have caught up.
    pub fn scan(
        &self,
        clusters: &Clusters<'_>,
        slots: &[u32],
        control: &Control,
    ) -> Result<Vec<Scanned>, Cancelled> {
        scan_in_parallel(clusters, slots, &control.muted(), |owners, collectors| {
            self.search(clusters, owners, collectors)
        })
    }

    /// The long list of the hub `owner`. The tree must have caught up.
    pub fn hub_candidates(&self, clusters: &Clusters<'_>, owner: u32) -> HubCandidates {
        let mut collectors = [NearestClusters::<{ HUB_LISTED + 1 }>::new(clusters, owner)];
        self.search(clusters, &[owner], &mut collectors);
        let (found, count) = collectors[0].found();
        HubCandidates::new(owner, &found[..count])
    }

    fn search(&self, clusters: &Clusters<'_>, owners: &[u32], collectors: &mut [impl Collector]) {
        let tree = self.tree.as_ref().expect("only a rebuild takes the tree");
        let query = |at: usize| Query {
            row: clusters.point(owners[at]),
            weight: clusters.weight(owners[at]),
        };
        self.distances.fetch_add(tree.search(query, collectors).distances, Relaxed);
    }
}

/// Scans for every cluster at once by population count, if all are still rows of bits.
pub fn scan_bits(
    clusters: &Clusters<'_>,
    control: &Control,
) -> Result<Option<Vec<Scanned>>, Cancelled> {
    let slots: Vec<u32> = (0..clusters.slots() as u32).collect();
    let is_row =
        |&slot: &u32| matches!(clusters.point(slot), Row::Bytes(_)) && clusters.weight(slot) == 0.0;
    if clusters.criterion != Criterion::AverageBits || !slots.iter().all(is_row) {
        return Ok(None);
    }
    let packed: Vec<u8> =
        slots.iter().flat_map(|&slot| pack_bits(clusters.point(slot).as_bytes())).collect();
    let width = clusters.dim().div_ceil(8);
    let scan = HammingScan::new(packed.chunks_exact(width), width, clusters.backend);
    let row = |slot: u32| &packed[slot as usize * width..][..width];
    scan_in_parallel(clusters, &slots, control, |owners, collectors| {
        scan.search(|at| row(owners[at]), collectors)
    })
    .map(Some)
}
