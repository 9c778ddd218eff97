//! One cluster as another sees it.

use std::cmp::Ordering;

/// Another cluster as one cluster sees it. These order as their links do: by distance, then slot.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbour {
    pub distance: f64,
    pub slot: u32,
}

impl Neighbour {
    pub const NONE: Self = Self { distance: f64::INFINITY, slot: u32::MAX };

    #[inline]
    pub fn pack(self) -> Packed {
        Packed(u128::from(self.distance.to_bits()) << 64 | u128::from(self.slot))
    }
}

/// A distance's bits above a slot: these order as neighbours do, and compare without a branch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Packed(u128);

impl Packed {
    #[inline]
    pub fn unpack(self) -> Neighbour {
        Neighbour { distance: f64::from_bits((self.0 >> 64) as u64), slot: self.0 as u32 }
    }
}

impl PartialOrd for Neighbour {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self.distance, self.slot).partial_cmp(&(other.distance, other.slot))
    }
}
