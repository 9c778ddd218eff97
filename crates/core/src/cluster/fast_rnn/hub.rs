//! A long list for one hub: a cluster that grows by a row at a time, and would otherwise need a
//! scan of its own every few merges.

use super::neighbour_list::{NO_OTHERS, NeighbourList, union_bound};
use crate::cluster::clusters::Clusters;
use crate::cluster::neighbour::Neighbour;
use crate::key_rule::KeyRule;
use crate::tuning::{HUB_LISTED, LISTED};

pub struct HubCandidates {
    pub owner: u32,
    pub slots: Vec<u32>,
    /// No cluster that holds none of `slots` is nearer to the owner.
    floor: f64,
}

impl HubCandidates {
    /// From a scan's `HUB_LISTED + 1` nearest, in order, or fewer if there are no more.
    pub fn new(owner: u32, nearest: &[Neighbour]) -> Self {
        let floor = nearest.get(HUB_LISTED).map_or(NO_OTHERS, |next| next.distance);
        Self {
            owner,
            floor,
            slots: nearest.iter().take(HUB_LISTED).map(|near| near.slot).collect(),
        }
    }

    /// Follows the owner into the slot `kept`. Nothing was nearer to its partner than `distance`.
    pub fn note_merge(
        &mut self,
        kept: u32,
        own_size: u32,
        partner_size: u32,
        distance: f64,
        rule: KeyRule,
    ) {
        (self.owner, self.floor) =
            (kept, union_bound(rule, (self.floor, own_size), (distance, partner_size)));
    }

    /// The owner's nearest cluster and its list, if the candidates can still tell them, and the
    /// number of distances computed.
    pub fn find_nearest(
        &mut self,
        clusters: &Clusters<'_>,
    ) -> (Option<(Neighbour, NeighbourList)>, u64) {
        for slot in &mut self.slots {
            *slot = clusters.resolve(*slot);
        }
        self.slots.retain(|&slot| slot != self.owner);
        self.slots.sort_unstable();
        self.slots.dedup();
        let measure =
            |&slot: &u32| Neighbour { distance: clusters.distance(self.owner, slot), slot };
        let mut nearest: Vec<Neighbour> =
            self.slots.iter().map(measure).filter(|near| near.distance < self.floor).collect();
        nearest.sort_unstable_by_key(|near| near.pack());
        nearest.truncate(LISTED + 1);
        let found = nearest
            .first()
            .map(|&first| (first, NeighbourList::new(&nearest, self.floor, clusters)));
        (found, self.slots.len() as u64)
    }
}
