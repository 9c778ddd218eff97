//! An order of points that keeps neighbours together, and where that order is best divided.
//! Any hierarchy gives exact answers; a good one gives them sooner.

use std::ops::Range;

use super::node::MAX_BALL_AXES;
use crate::batches::spread;
use crate::control::{Cancelled, Control};
use crate::dense;
use crate::descriptors::{Points, Row};
use crate::index::quantize::LeadingCoordinates;
use crate::key_rule::KeyRule;
use crate::linkage::{Criterion, Dendrogram};
use crate::simd::{Backend, LANES, MAX_PANELS};
use crate::tuning::{AGGLOMERATED_POINTS, RADIAL_MIN_DEVIATION, RADIAL_MIN_FLATNESS, SPLIT_SAMPLE};

/// How the points of a tree are arranged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// k-d splits all the way down: the quickest to build.
    Split,
    /// k-d splits, whose parts do not overlap, so that a query descends straight to its own. Below
    /// them, Ward's clustering, which makes tight balls.
    Agglomerated,
}

/// A binary tree over points, flattened.
pub struct Hierarchy {
    pub order: Vec<u32>,
    /// For each position, how high in the tree it parts from the one before.
    split_ranks: Vec<u32>,
}

impl Hierarchy {
    pub fn new(
        leading: &LeadingCoordinates,
        layout: Layout,
        backend: Backend,
        control: &Control,
    ) -> Result<Self, Cancelled> {
        let mut order: Vec<u32> = (0..leading.len() as u32).collect();
        let mut split_ranks = vec![0; leading.len()];
        if leading.axes > 0 {
            Splitter { leading, layout, backend, control }.split(&mut order, &mut split_ranks);
        }
        control.check().map(|()| Self { order, split_ranks })
    }

    /// Divides `range`, of two positions or more, at its highest split. Splits near its ends are
    /// passed over, which keeps the depth logarithmic.
    pub fn divide(&self, range: Range<usize>) -> [Range<usize>; 2] {
        let margin = (range.len() / 16).max(1);
        let middle = range.start + range.len() / 2;
        let candidates = range.start + margin..=range.end - margin;
        let best =
            candidates.max_by_key(|&at| (self.split_ranks[at], usize::MAX - at.abs_diff(middle)));
        let at = best.unwrap_or(middle);
        [range.start..at, at..range.end]
    }

    /// Divides `range` into pieces of at most `most` positions, in order.
    pub fn pieces(&self, range: Range<usize>, most: usize) -> Vec<Range<usize>> {
        let (mut pending, mut pieces) = (vec![range], Vec::new());
        while let Some(range) = pending.pop() {
            if range.len() <= most {
                pieces.push(range);
            } else {
                pending.extend(self.divide(range).into_iter().rev());
            }
        }
        pieces
    }
}

struct Splitter<'a> {
    leading: &'a LeadingCoordinates,
    layout: Layout,
    backend: Backend,
    control: &'a Control,
}

impl Splitter<'_> {
    /// Orders `points`, and ranks every position but the first. A split's rank is the number of
    /// points that it divides. Once cancelled, it leaves the rest undone.
    fn split(&self, points: &mut [u32], ranks: &mut [u32]) {
        const MIN_PARALLEL: usize = 1024;
        let count = points.len();
        match self.layout {
            Layout::Split if count <= LANES => return,
            Layout::Agglomerated if count <= AGGLOMERATED_POINTS => {
                return self.agglomerate(points, ranks);
            }
            _ if count >= MIN_PARALLEL && self.control.check().is_err() => return,
            _ => {}
        }
        let (mut valued, mean) = self.split_values(points);
        let below = valued
            .iter()
            .filter(|(value, _)| *value < mean)
            .count()
            .clamp(count / 4, count * 3 / 4);
        // Splitting between panels keeps them full.
        let at = ((below + LANES / 2) / LANES).clamp(1, (count - 1) / LANES) * LANES;
        valued.select_nth_unstable_by(at, |a, b| a.0.total_cmp(&b.0));
        for (position, (_, point)) in points.iter_mut().zip(valued) {
            *position = point;
        }
        ranks[at] = count as u32;
        let (left, right) = points.split_at_mut(at);
        let (left_ranks, right_ranks) = ranks.split_at_mut(at);
        if count >= MIN_PARALLEL {
            rayon::join(|| self.split(left, left_ranks), || self.split(right, right_ranks));
        } else {
            self.split(left, left_ranks);
            self.split(right, right_ranks);
        }
    }

    /// Each point with the value to split it by, and the mean of those values.
    ///
    /// The value is the one of the first 16 coordinates on which a sample deviates most. Around a
    /// dense core in many dimensions it is the distance from the mean instead, which keeps points
    /// of very different scales off one grid.
    fn split_values(&self, points: &[u32]) -> (Vec<(f32, u32)>, f32) {
        let taken = points.len().min(SPLIT_SAMPLE);
        let share = (taken as f32).recip();
        let coordinates = |point: u32| self.leading.get(point).blocks[0].0;
        let sample = || (0..taken).map(|at| coordinates(points[spread(at, taken, points.len())]));
        let mean = sample().fold([0.0_f32; LANES], |mean, point| {
            std::array::from_fn(|axis| mean[axis] + point[axis] * share)
        });
        let deviations = sample().fold([0.0_f32; LANES], |sums, point| {
            std::array::from_fn(|axis| sums[axis] + (point[axis] - mean[axis]).abs() * share)
        });
        let axis = (0..LANES).max_by(|&a, &b| deviations[a].total_cmp(&deviations[b])).unwrap_or(0);

        let is_flat =
            deviations.iter().sum::<f32>() > RADIAL_MIN_FLATNESS * LANES as f32 * deviations[axis];
        if is_flat && self.leading.axes >= 4 * LANES && points.len() > MAX_PANELS * LANES {
            let radius = |point: [f32; LANES]| {
                point.iter().zip(mean).map(|(value, mean)| (value - mean).abs()).sum::<f32>()
            };
            let mean_radius = sample().map(radius).sum::<f32>() * share;
            let deviation =
                sample().map(|point| (radius(point) - mean_radius).abs()).sum::<f32>() * share;
            if deviation > RADIAL_MIN_DEVIATION * mean_radius {
                return (
                    points.iter().map(|&point| (radius(coordinates(point)), point)).collect(),
                    mean_radius,
                );
            }
        }
        (
            points.iter().map(|&point| (self.leading.values(point)[axis], point)).collect(),
            mean[axis],
        )
    }

    /// Puts a few points in the order of their Ward tree. A merge's rank is its number, which is
    /// below that of any split above.
    fn agglomerate(&self, points: &mut [u32], ranks: &mut [u32]) {
        let prefixes = Prefixes { leading: self.leading, points };
        let links =
            dense::merge_all(&prefixes, &vec![1; points.len()], KeyRule::Ward, self.backend);
        let (order, joins) =
            Dendrogram::from_links(points.len(), links, Criterion::Ward).leaf_order();
        let ordered: Vec<u32> = order.into_iter().map(|at| points[at as usize]).collect();
        points.copy_from_slice(&ordered);
        ranks[1..].copy_from_slice(&joins[1..]);
    }
}

/// The coordinates that nodes see of some points, weighted as lone rows under Ward's rule.
struct Prefixes<'a> {
    leading: &'a LeadingCoordinates,
    points: &'a [u32],
}

impl Points for Prefixes<'_> {
    fn dim(&self) -> usize {
        self.leading.values(0).len().min(MAX_BALL_AXES)
    }

    fn point(&self, id: u32) -> Row<'_> {
        Row::Floats(&self.leading.values(self.points[id as usize])[..self.dim()])
    }

    fn weight(&self, _: u32) -> f64 {
        0.5
    }
}
