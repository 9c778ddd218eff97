//! The clusters that need a scan, and which of them to scan next.
//!
//! Those expected to merge soonest go first. By the turn of the others there is less to scan, and
//! their lists name clusters that will last longer.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::cluster::neighbour::{Neighbour, Packed};
use crate::tuning::{SCAN_LOOK_AHEAD, SCAN_SHARE, SCAN_SIZES};

pub struct ScanQueue {
    /// For each slot, the distance that it is expected to merge at, if it waits.
    expected: Vec<Option<f64>>,
    /// Entries that no longer match `expected` are skipped.
    turns: BinaryHeap<Reverse<Packed>>,
    count: usize,
    /// The largest distance merged so far.
    highest_merge: Option<f64>,
}

impl ScanQueue {
    /// Every slot waits, and is expected to merge at the given distance.
    pub fn of_all(expected: Vec<f64>) -> Self {
        let turns = expected
            .iter()
            .zip(0..)
            .map(|(distance, slot)| Reverse(Neighbour { distance: *distance, slot }.pack()))
            .collect();
        let expected: Vec<_> = expected.into_iter().map(Some).collect();
        Self { count: expected.len(), expected, turns, highest_merge: None }
    }

    pub fn empty(slots: usize) -> Self {
        Self {
            expected: vec![None; slots],
            turns: BinaryHeap::new(),
            count: 0,
            highest_merge: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Makes a slot wait, or brings its turn forward.
    pub fn push(&mut self, slot: u32, distance: f64) {
        let known = &mut self.expected[slot as usize];
        if known.is_none_or(|known| distance < known) {
            self.count += usize::from(known.replace(distance).is_none());
            self.turns.push(Reverse(Neighbour { distance, slot }.pack()));
        }
    }

    pub fn note_merge(&mut self, distance: f64) {
        self.highest_merge =
            Some(self.highest_merge.map_or(distance, |highest_merge| highest_merge.max(distance)));
    }

    /// Removes and returns the slots to scan next.
    pub fn take(&mut self) -> Vec<u32> {
        let most = (self.count / SCAN_SHARE).clamp(*SCAN_SIZES.start(), *SCAN_SIZES.end());
        let mut slots = Vec::new();
        let mut horizon = f64::INFINITY;
        while let Some(Neighbour { distance, slot }) = self.turns.peek().map(|turn| turn.0.unpack())
            && slots.len() < most
            && distance <= horizon
        {
            self.turns.pop();
            if self.expected[slot as usize].take_if(|expected| *expected == distance).is_some() {
                if let (Some(highest_merge), []) = (self.highest_merge, &slots[..]) {
                    horizon = SCAN_LOOK_AHEAD * highest_merge.max(distance);
                }
                slots.push(slot);
            }
        }
        self.count -= slots.len();
        slots
    }
}
