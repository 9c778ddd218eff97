//! The best matches of one query so far.

use std::collections::BinaryHeap;

use super::matches::{Limits, Match};

/// A distance's bits, which order as distances do, and then the word that breaks ties.
type Rank = (u64, u32);
const NOTHING: Rank = (u64::MAX, u32::MAX);

pub struct TopMatches {
    limits: Limits,
    /// Kept apart, so that the usual lookup of one word allocates nothing.
    nearest: Rank,
    others: BinaryHeap<Rank>,
    /// No farther word can be among the matches.
    pub max_distance: f64,
}

impl TopMatches {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            nearest: NOTHING,
            others: BinaryHeap::new(),
            max_distance: limits.max_distance,
        }
    }

    /// How many of the nearest words settle `max_distance`.
    pub fn capacity(&self) -> usize {
        if self.limits.within.is_finite() { 1 } else { self.limits.k }
    }

    #[inline]
    pub fn insert(&mut self, word: u32, distance: f64) {
        if distance > self.max_distance {
            return;
        }
        let mut rank = (distance.to_bits(), word);
        if rank < self.nearest {
            rank = std::mem::replace(&mut self.nearest, rank);
            // Infinity times a distance of 0 is NaN, which `min` ignores.
            self.max_distance = self.max_distance.min(self.limits.within * distance);
        }
        if rank != NOTHING && self.others.len() + 1 < self.limits.k {
            self.others.push(rank);
        } else if let Some(mut worst) = self.others.peek_mut().filter(|worst| rank < **worst) {
            *worst = rank;
        }
        if self.others.len() + 1 >= self.limits.k {
            let worst = self.others.peek().unwrap_or(&self.nearest);
            self.max_distance = self.max_distance.min(f64::from_bits(worst.0));
        }
    }

    /// The matches, nearest first.
    pub fn into_sorted(self) -> impl Iterator<Item = Match> {
        let mut others = self.others.into_vec();
        others.sort_unstable();
        let ranks = (self.nearest != NOTHING).then_some(self.nearest).into_iter().chain(others);
        let matches = ranks.map(|(bits, word)| Match { word, distance: f64::from_bits(bits) });
        // Words that came before a much nearer one may since have fallen outside `within`.
        matches.take_while(move |found| found.distance <= self.max_distance)
    }
}
