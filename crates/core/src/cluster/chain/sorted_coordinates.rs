//! The fast-RNN paper's sorted coordinate array, with its mask, and the width of its slices.

use std::ops::Range;

use crate::cluster::clusters::Clusters;
use crate::cluster::method::Slice;
use crate::descriptors::Points;

#[derive(Clone, Copy)]
struct Item {
    coordinate: f64,
    slot: u32,
    /// The mask: false once erased.
    present: bool,
}

/// Clusters in order of one coordinate. An insertion takes an erased item's room.
pub struct SortedCoordinates {
    column: usize,
    items: Vec<Item>,
    erased: usize,
    /// Half the width of the first slice.
    pub epsilon: f64,
}

impl SortedCoordinates {
    /// Sorts all clusters on the column of most variance.
    pub fn new(clusters: &Clusters<'_>, slice: Slice) -> Self {
        let (slots, count) = (clusters.live_slots(), clusters.live() as f64);
        let (mut means, mut variances) = (vec![0.0; clusters.dim()], vec![0.0; clusters.dim()]);
        for slot in slots.clone() {
            clusters.backend.accumulate(clusters.point(slot), 1.0 / count, &mut means);
        }
        for row in slots.clone().map(|slot| clusters.point(slot)) {
            for (column, variance) in variances.iter_mut().enumerate() {
                *variance += (row.get(column) - means[column]).powi(2) / count;
            }
        }
        let column = (0..variances.len())
            .max_by(|&a, &b| variances[a].total_cmp(&variances[b]))
            .unwrap_or(0);
        let item =
            |slot| Item { coordinate: clusters.point(slot).get(column), slot, present: true };
        let mut items: Vec<Item> = slots.map(item).collect();
        items.sort_by(|a, b| a.coordinate.total_cmp(&b.coordinate));
        let epsilon = match slice {
            Slice::Epsilon(epsilon) => epsilon,
            Slice::Probability(chance) => variances[column].sqrt() * thinnest_slice(chance, count),
        };
        Self { column, items, erased: 0, epsilon }
    }

    pub fn coordinate(&self, clusters: &Clusters<'_>, slot: u32) -> f64 {
        clusters.point(slot).get(self.column)
    }

    /// The positions within `half_width` of `centre`, by two binary searches.
    pub fn slice(&self, centre: f64, half_width: f64) -> Range<usize> {
        let start = self.items.partition_point(|item| centre - item.coordinate > half_width);
        start..self.items.partition_point(|item| item.coordinate - centre <= half_width)
    }

    pub fn slots(&self, positions: Range<usize>) -> impl Iterator<Item = u32> {
        self.items[positions].iter().filter(|item| item.present).map(|item| item.slot)
    }

    pub fn erase(&mut self, clusters: &Clusters<'_>, slot: u32) {
        let equal = self.slice(self.coordinate(clusters, slot), 0.0);
        if let Some(item) =
            self.items[equal].iter_mut().find(|item| item.present && item.slot == slot)
        {
            item.present = false;
            self.erased += 1;
        }
    }

    /// Inserts a merged cluster, shifting items toward the nearest erased one.
    pub fn insert(&mut self, clusters: &Clusters<'_>, slot: u32) {
        let item = Item { coordinate: self.coordinate(clusters, slot), slot, present: true };
        let at = self.items.partition_point(|other| other.coordinate < item.coordinate);
        let is_room = |position: usize| self.items.get(position).is_some_and(|item| !item.present);
        let outward = (0..self.items.len()).flat_map(|step| [at + step, at.wrapping_sub(step + 1)]);
        let Some(room) = outward.into_iter().find(|&position| is_room(position)) else {
            return self.items.insert(at, item);
        };
        if room < at {
            self.items.copy_within(room + 1..at, room);
            self.items[at - 1] = item;
        } else {
            self.items.copy_within(at..room, at + 1);
            self.items[at] = item;
        }
        self.erased -= 1;
        if self.erased > self.items.len() / 2 {
            self.items.retain(|item| item.present);
            self.erased = 0;
        }
    }
}

/// Solves the paper's equation 5 for ε, in standard deviations, with the query at the mean:
/// the slice holds at least one of `count` normal points with probability `chance`.
fn thinnest_slice(chance: f64, count: f64) -> f64 {
    let per_point = -libm::expm1(libm::log1p(-chance) / count);
    let (mut low, mut high) = (0.0_f64, 10.0);
    for _ in 0..64 {
        let middle = low.midpoint(high);
        if libm::erf(middle / std::f64::consts::SQRT_2) < per_point {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

#[cfg(test)]
mod tests {
    #[test]
    fn equation_five_gives_the_normal_quantile() {
        assert!((super::thinnest_slice(0.95, 1.0) - 1.959_964).abs() < 1e-6);
        // 1 − 0.1^(1/1000) of the mass, at a density of 1/√(2π) on either side.
        assert!((super::thinnest_slice(0.9, 1000.0) - 0.002_882_5).abs() < 1e-6);
    }
}
