//! Matches one at a time, nearest first, for a caller who does not know how many it wants.

use std::fmt;

use super::matches::{Limits, Match};
use super::word_index::WordIndex;
use crate::descriptors::Descriptors;
use crate::tuning::PROGRESSIVE_GROWTH;

/// An iterator over a query's matches. Its cost follows the number taken from it. Made by
/// [`Vocabulary::search`](crate::Vocabulary::search), which has an example.
pub struct Progressive<'a> {
    index: &'a WordIndex,
    query: Descriptors,
    limits: Limits,
    found: Vec<Match>,
    taken: usize,
    exhausted: bool,
}

impl<'a> Progressive<'a> {
    pub(crate) fn new(index: &'a WordIndex, query: Descriptors, limits: Limits) -> Self {
        Self { index, query, limits, found: Vec::new(), taken: 0, exhausted: false }
    }
}

impl Iterator for Progressive<'_> {
    type Item = Match;

    fn next(&mut self) -> Option<Match> {
        if self.taken == self.found.len() && !self.exhausted {
            let k = (self.taken * PROGRESSIVE_GROWTH).max(1).min(self.limits.k);
            self.found =
                self.index.search(self.query.view(), Limits { k, ..self.limits }).0.into_flat();
            self.exhausted = self.found.len() < k || k == self.limits.k;
        }
        let next = *self.found.get(self.taken)?;
        self.taken += 1;
        Some(next)
    }
}

impl fmt::Debug for Progressive<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progressive")
            .field("limits", &self.limits)
            .field("taken", &self.taken)
            .finish_non_exhaustive()
    }
}
