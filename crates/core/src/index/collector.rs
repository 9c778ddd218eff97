//! Where a search sends the points that it cannot discard, and what that cost.

use std::ops::AddAssign;

/// Keeps the best points for one query. A search gives it each point at most once.
pub trait Collector {
    /// The largest key still of interest. It never grows.
    fn limit(&self) -> f64;
    /// About how many of the nearest points it takes to settle the limit.
    fn capacity(&self) -> usize;
    /// Starts loading points that this collector, or another of its batch, is about to be offered.
    fn prefetch(&self, ids: &[u32]);
    /// The exact key from the query to a point.
    fn key(&self, id: u32) -> f64;
    /// Takes a point whose exact key is known.
    fn collect(&mut self, id: u32, key: f64);

    /// Takes a point that no bound could discard.
    #[inline]
    fn offer(&mut self, id: u32) {
        self.collect(id, self.key(id));
    }
}

/// What searches have cost, in counts that do not depend on the clock.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Work {
    /// The children of nodes that were bounded.
    pub balls: u64,
    /// The coordinates that those bounds read.
    pub ball_coordinates: u64,
    /// Points put to the coarse filter.
    pub coarse_points: u64,
    /// Points put to the fine filter, or bounded by a flat scan.
    pub fine_points: u64,
    /// Exact distances.
    pub distances: u64,
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.balls += other.balls;
        self.ball_coordinates += other.ball_coordinates;
        self.coarse_points += other.coarse_points;
        self.fine_points += other.fine_points;
        self.distances += other.distances;
    }
}
