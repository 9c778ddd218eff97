//! The main loop.
//!
//! A round finds the nearest cluster of each one on a work list, in parallel, and merges every
//! reciprocal pair. A cluster whose nearest has merged is *stale*. It is left so until a chain
//! reaches it or all stale clusters are due: around a hub, refreshing them after every merge would
//! take quadratic time. When the work list is empty, the most urgent waiting clusters are scanned.

use rayon::prelude::*;

use super::cluster_index::{ClusterIndex, scan_bits};
use super::degenerate;
use super::hub::HubCandidates;
use super::nearest_clusters::Scanned;
use super::neighbour_list::NeighbourList;
use super::scan_queue::ScanQueue;
use crate::cluster::chain;
use crate::cluster::clusters::{Clusters, Found};
use crate::cluster::method::Slice;
use crate::cluster::neighbour::Neighbour;
use crate::control::{Cancelled, Control};
use crate::linkage::Link;
use crate::tuning::{
    GUESS_NEIGHBOURS, MAX_CHAIN_WALK, MAX_HUB_SCAN, MIN_HUB_ROWS, MIN_REFRESH_TASK, REFRESH_BATCH,
    REFRESH_SHARE,
};

/// The share of the progress that goes to the first scan of binary rows.
const BIT_SCAN_PROGRESS: f64 = 0.3;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Status {
    /// On the work list.
    Queued,
    /// On the work list, having just merged with the slot `other`, whose list it has yet to take in.
    Merged { other: u32, sizes: (u32, u32) },
    /// In the scan queue.
    Waiting,
    /// Merged into another slot.
    Gone,
    /// `nearest` is certain for as long as it has this `size`, which changes when it merges.
    Linked { nearest: Neighbour, size: u32 },
}

/// What a cluster's list told.
struct Refreshed {
    nearest: Option<Neighbour>,
    list: NeighbourList,
    distances: u64,
}

struct Rounds<'a> {
    clusters: Clusters<'a>,
    index: ClusterIndex,
    statuses: Vec<Status>,
    lists: Vec<NeighbourList>,
    work_list: Vec<u32>,
    scan_queue: ScanQueue,
    hub: Option<HubCandidates>,
    /// The slots that were live when all stale ones were last queued, neighbours together.
    recently_live: Vec<u32>,
    distances: u64,
}

/// Builds the whole tree.
pub fn run(clusters: Clusters<'_>, control: &Control) -> Result<Found, Cancelled> {
    let count = clusters.slots();
    if count < 2 {
        return Ok(Found::default());
    }
    if degenerate::spans_many_decades(&clusters) {
        return chain::run(clusters, Some(Slice::Probability(0.99)), None, control);
    }
    if degenerate::is_equidistant(&clusters) {
        return chain::run_in_parallel(clusters, control);
    }
    let mut rounds = Rounds::new(clusters, control)?;
    let mut control = control.clone();
    if let Some(scanned) = scan_bits(&rounds.clusters, &control.part(0.0..BIT_SCAN_PROGRESS))? {
        rounds.distances += count as u64 * count as u64;
        rounds.record_scan(&Vec::from_iter(0..count as u32), &scanned);
        control = control.part(BIT_SCAN_PROGRESS..1.0);
    } else {
        rounds.queue_first_scans();
    }
    let mut round = Vec::new();
    while rounds.clusters.live() > 1 {
        let live = rounds.clusters.live();
        if (rounds.recently_live.len() - live) * REFRESH_SHARE >= live {
            rounds.queue_all(Rounds::is_stale);
        }
        if !rounds.work_list.is_empty() {
            round.clear();
            std::mem::swap(&mut round, &mut rounds.work_list);
            rounds.refresh(&round, &control)?;
            rounds.follow_chains(&round);
        } else if !rounds.scan_queue.is_empty() {
            rounds.scan(&control)?;
            control.report(1.0 - (live as f64 / count as f64).powf(1.5))?;
        } else {
            // Every chain ran past `MAX_CHAIN_WALK`. With all refreshed, the closest pair must merge.
            rounds.queue_all(|_, _| true);
        }
    }
    let distances = rounds.distances + rounds.index.distances.into_inner();
    Ok(Found { links: rounds.clusters.links, distances })
}

impl<'a> Rounds<'a> {
    fn new(clusters: Clusters<'a>, control: &Control) -> Result<Self, Cancelled> {
        let count = clusters.slots();
        let index = ClusterIndex::new(&clusters, control)?;
        let mut slots: Vec<u32> = (0..count as u32).collect();
        index.sort(&mut slots);
        Ok(Self {
            clusters,
            index,
            statuses: vec![Status::Waiting; count],
            lists: vec![NeighbourList::default(); count],
            work_list: Vec::new(),
            scan_queue: ScanQueue::empty(count),
            hub: None,
            recently_live: slots,
            distances: 0,
        })
    }

    /// Guesses the distance that each cluster will merge at from those beside it in the LB-tree.
    fn queue_first_scans(&mut self) {
        let (order, clusters) = (&self.recently_live, &self.clusters);
        let guess = |at: usize| {
            let beside = (1..=GUESS_NEIGHBOURS).filter_map(|flip| order.get(at ^ flip));
            beside.map(|&other| clusters.distance(order[at], other)).fold(f64::INFINITY, f64::min)
        };
        let guesses: Vec<f64> =
            (0..order.len()).into_par_iter().with_min_len(1024).map(guess).collect();
        let mut expected = vec![0.0; order.len()];
        for (&slot, guess) in order.iter().zip(guesses) {
            expected[slot as usize] = guess;
        }
        self.distances += (order.len() * GUESS_NEIGHBOURS) as u64;
        self.scan_queue = ScanQueue::of_all(expected);
    }

    /// A cluster's nearest, unless it is unknown or has merged since it was found.
    #[inline]
    fn certain_nearest(&self, slot: u32) -> Option<Neighbour> {
        match self.statuses[slot as usize] {
            Status::Linked { nearest, size } if self.clusters.size(nearest.slot) == size => {
                Some(nearest)
            }
            _ => None,
        }
    }

    fn is_stale(&self, slot: u32) -> bool {
        matches!(self.statuses[slot as usize], Status::Linked { .. })
            && self.certain_nearest(slot).is_none()
    }

    fn queue(&mut self, slot: u32) {
        self.statuses[slot as usize] = Status::Queued;
        self.work_list.push(slot);
    }

    fn queue_if_stale(&mut self, slot: u32) {
        if self.is_stale(slot) {
            self.queue(slot);
        }
    }

    /// Queues every live cluster that is `wanted`.
    fn queue_all(&mut self, wanted: impl Fn(&Self, u32) -> bool) {
        self.recently_live.retain(|&slot| self.clusters.is_live(slot));
        for at in 0..self.recently_live.len() {
            if wanted(self, self.recently_live[at]) {
                self.queue(self.recently_live[at]);
            }
        }
    }

    /// Stores a cluster's list and its nearest. Without one, the cluster waits for a scan.
    fn record(&mut self, slot: u32, nearest: Option<Neighbour>, list: &NeighbourList) {
        self.lists[slot as usize] = *list;
        self.statuses[slot as usize] = match nearest {
            Some(nearest) => Status::Linked { nearest, size: self.clusters.size(nearest.slot) },
            None => {
                self.scan_queue.push(slot, list.floor());
                Status::Waiting
            }
        };
    }

    /// Scans the waiting clusters that should merge soonest, and follows their chains.
    fn scan(&mut self, control: &Control) -> Result<(), Cancelled> {
        let mut slots = self.scan_queue.take();
        self.index.catch_up(&self.clusters, control)?;
        if slots.len() <= MAX_HUB_SCAN
            && let Some(&largest) = slots.iter().max_by_key(|&&slot| self.clusters.size(slot))
            && self.clusters.size(largest) >= MIN_HUB_ROWS
        {
            let hub = self.index.hub_candidates(&self.clusters, largest);
            // The hub will absorb these next. Refreshing them now lets those that need a scan share
            // one, where otherwise each would get its own when the hub reached it.
            for &slot in &hub.slots {
                self.queue_if_stale(slot);
            }
            self.hub = Some(hub);
        }
        self.index.sort(&mut slots);
        self.record_scan(&slots, &self.index.scan(&self.clusters, &slots, control)?);
        Ok(())
    }

    fn record_scan(&mut self, slots: &[u32], scanned: &[Scanned]) {
        for (&slot, (nearest, list)) in slots.iter().zip(scanned) {
            self.record(slot, Some(*nearest), list);
        }
        self.follow_chains(slots);
    }

    /// Finds from its list the nearest cluster of each of `slots`, or sets it waiting.
    fn refresh(&mut self, slots: &[u32], control: &Control) -> Result<(), Cancelled> {
        for batch in slots.chunks(REFRESH_BATCH) {
            control.check()?;
            if batch.len() < 2 * MIN_REFRESH_TASK {
                for &slot in batch {
                    self.record_refresh(slot, &self.read_list(slot));
                }
            } else {
                let refreshed = batch
                    .par_iter()
                    .with_min_len(MIN_REFRESH_TASK)
                    .map(|&slot| self.read_list(slot));
                for (&slot, refreshed) in batch.iter().zip(&refreshed.collect::<Vec<_>>()) {
                    self.record_refresh(slot, refreshed);
                }
            }
        }
        Ok(())
    }

    fn read_list(&self, slot: u32) -> Refreshed {
        let resolved = |list: u32| self.lists[list as usize].resolve(slot, &self.clusters);
        let mut candidates = resolved(slot);
        if let Status::Merged { other, sizes } = self.statuses[slot as usize] {
            candidates.absorb(&resolved(other), self.clusters.criterion.key_rule(), sizes);
        }
        let (nearest, distances) = candidates.find_nearest(slot, &self.clusters);
        Refreshed { nearest, distances, list: candidates.into_list() }
    }

    /// Records what a list told. If that was nothing, a hub tries its long list before it waits.
    fn record_refresh(&mut self, slot: u32, refreshed: &Refreshed) {
        self.distances += refreshed.distances;
        if let (None, Some(hub)) = (refreshed.nearest, &mut self.hub)
            && hub.owner == slot
        {
            let (found, distances) = hub.find_nearest(&self.clusters);
            self.distances += distances;
            if let Some((nearest, list)) = found {
                return self.record(slot, Some(nearest), &list);
            }
            self.hub = None;
        }
        self.record(slot, refreshed.nearest, &refreshed.list);
    }

    /// Follows the chain from each of `slots` to a reciprocal pair, which merges, or to a cluster
    /// whose nearest is not known, which is queued or has its scan brought forward.
    fn follow_chains(&mut self, slots: &[u32]) {
        for &start in slots {
            let mut slot = start;
            for _ in 0..MAX_CHAIN_WALK {
                let Some(next) = self.certain_nearest(slot) else { break };
                let Some(after) = self.certain_nearest(next.slot) else {
                    if self.statuses[next.slot as usize] == Status::Waiting {
                        self.scan_queue.push(next.slot, next.distance);
                    }
                    self.queue_if_stale(next.slot);
                    break;
                };
                // Links shorten along a chain, and are equal for a reciprocal pair. Rounding can
                // make the next one longer; merging then too keeps a chain from running in a circle.
                let link = Link::between(slot, next.slot, next.distance);
                if link.rank() <= Link::between(next.slot, after.slot, after.distance).rank() {
                    self.merge(link);
                    break;
                }
                slot = next.slot;
            }
        }
    }

    fn merge(&mut self, Link { distance, low, high }: Link) {
        self.scan_queue.note_merge(distance);
        let sizes = (self.clusters.size(low), self.clusters.size(high));
        self.clusters.merge(low, high);
        if let Some(hub) = self.hub.as_mut().filter(|hub| [low, high].contains(&hub.owner)) {
            let (own, partner) = if hub.owner == low { sizes } else { (sizes.1, sizes.0) };
            hub.note_merge(low, own, partner, distance, self.clusters.criterion.key_rule());
        }
        let (larger, smaller) = if sizes.0 >= sizes.1 { (low, high) } else { (high, low) };
        self.index.note_merge(low, larger, smaller);
        self.statuses[high as usize] = Status::Gone;
        self.statuses[low as usize] = Status::Merged { other: high, sizes };
        self.work_list.push(low);
    }
}
