//! What a cluster remembers of its last scan, and how that answers for later clusters.
//!
//! A list names a few nearby clusters, each with a bound from below on its distance, and has a
//! floor under the distance to all others. Average linkage to a union is the size-weighted mean of
//! the linkages to its parts, and Ward's is at least their minimum. So a list can be carried
//! through any merges without computing a distance; only its first few entries need one.

use crate::bounds::LINKAGE_MARGIN;
use crate::cluster::clusters::Clusters;
use crate::cluster::neighbour::Neighbour;
use crate::key_rule::KeyRule;
use crate::tuning::LISTED;

/// The floor of a list that names every cluster: above any distance, yet safe to multiply.
pub const NO_OTHERS: f64 = 1e200;

#[derive(Debug, Clone, Copy, Default)]
struct Entry {
    bound: f64,
    slot: u32,
    /// How many rows of the slot's cluster the bound speaks for.
    size: u32,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct NeighbourList {
    floor: f64,
    len: usize,
    entries: [Entry; LISTED],
}

/// A list in terms of live clusters, with room for the entries of a second.
pub struct Candidates {
    floor: f64,
    len: usize,
    entries: [Entry; 2 * LISTED],
}

impl NeighbourList {
    /// From the `LISTED + 1` nearest in order, or from fewer with all others at least `beyond` away.
    pub fn new(nearest: &[Neighbour], beyond: f64, clusters: &Clusters<'_>) -> Self {
        let floor = nearest.get(LISTED).map_or(beyond, |next| next.distance);
        let mut list = Self { floor, len: nearest.len().min(LISTED), ..Self::default() };
        for (entry, near) in list.entries.iter_mut().zip(nearest) {
            *entry =
                Entry { bound: near.distance, slot: near.slot, size: clusters.size(near.slot) };
        }
        list
    }

    pub fn floor(&self) -> f64 {
        self.floor
    }

    /// The list in terms of the clusters that live now, leaving out `owner`.
    pub fn resolve(&self, owner: u32, clusters: &Clusters<'_>) -> Candidates {
        let rule = clusters.criterion.key_rule();
        let mut live = Candidates { floor: self.floor, len: 0, entries: [Entry::default(); _] };
        for entry in &self.entries[..self.len] {
            let slot = clusters.resolve(entry.slot);
            match live.find(slot) {
                Some(at) => {
                    let known = &mut live.entries[at];
                    known.bound =
                        union_bound(rule, (known.bound, known.size), (entry.bound, entry.size));
                    known.size += entry.size;
                }
                None if slot != owner => live.push(Entry { slot, ..*entry }),
                None => {}
            }
        }
        // Rows that have joined a listed cluster from outside the list are at least the floor away.
        for entry in &mut live.entries[..live.len] {
            let size = clusters.size(entry.slot);
            if entry.size < size {
                entry.bound =
                    union_bound(rule, (entry.bound, entry.size), (self.floor, size - entry.size));
                entry.size = size;
            }
        }
        live
    }
}

/// A bound on the linkage to the union of two parts, each given as a bound and a size.
#[inline]
pub fn union_bound(rule: KeyRule, (a, a_size): (f64, u32), (b, b_size): (f64, u32)) -> f64 {
    let (a_size, b_size) = (f64::from(a_size), f64::from(b_size));
    (1.0 - LINKAGE_MARGIN)
        * match rule {
            KeyRule::Additive => (a * a_size + b * b_size) / (a_size + b_size),
            KeyRule::Ward => a.min(b),
        }
}

impl Candidates {
    #[inline]
    fn find(&self, slot: u32) -> Option<usize> {
        self.entries[..self.len].iter().position(|entry| entry.slot == slot)
    }

    #[inline]
    fn push(&mut self, entry: Entry) {
        self.entries[self.len] = entry;
        self.len += 1;
    }

    /// Becomes the list of a union, given the other part's list and both sizes.
    pub fn absorb(&mut self, other: &Self, rule: KeyRule, (own_size, other_size): (u32, u32)) {
        let both = |own, others| union_bound(rule, (own, own_size), (others, other_size));
        let own_len = self.len;
        let mut others = [other.floor; LISTED];
        for entry in &other.entries[..other.len] {
            match self.entries[..own_len].iter().position(|own| own.slot == entry.slot) {
                Some(at) => others[at] = entry.bound,
                None => self.push(Entry { bound: both(self.floor, entry.bound), ..*entry }),
            }
        }
        for (entry, others) in self.entries[..own_len].iter_mut().zip(others) {
            entry.bound = both(entry.bound, others);
        }
        self.floor = both(self.floor, other.floor);
    }

    /// Computes distances, lowest bound first, until the nearest is certain or cannot be.
    /// Returns it if so, and the number of distances.
    pub fn find_nearest(
        &mut self,
        owner: u32,
        clusters: &Clusters<'_>,
    ) -> (Option<Neighbour>, u64) {
        let entries = &mut self.entries[..self.len];
        let (mut best, mut computed) = (Neighbour::NONE, 0);
        while let Some(next) = lowest_bound(&entries[computed..]) {
            entries.swap(computed, computed + next);
            let entry = &mut entries[computed];
            if entry.bound > best.distance || entry.bound >= self.floor {
                break;
            }
            entry.bound = clusters.distance(owner, entry.slot);
            let found = Neighbour { distance: entry.bound, slot: entry.slot };
            best = if found < best { found } else { best };
            computed += 1;
        }
        ((best.distance < self.floor).then_some(best), computed as u64)
    }

    /// Keeps the lowest bounds; the floor comes down to cover the rest.
    pub fn into_list(mut self) -> NeighbourList {
        let entries = &mut self.entries[..self.len];
        if entries.len() > LISTED {
            let dropped =
                entries.select_nth_unstable_by_key(LISTED, |entry| entry.bound.to_bits()).1;
            self.floor = self.floor.min(dropped.bound);
        }
        let entries = std::array::from_fn(|at| self.entries[at]);
        NeighbourList { floor: self.floor, len: self.len.min(LISTED), entries }
    }
}

#[inline]
fn lowest_bound(entries: &[Entry]) -> Option<usize> {
    (0..entries.len()).min_by_key(|&at| entries[at].bound.to_bits())
}
