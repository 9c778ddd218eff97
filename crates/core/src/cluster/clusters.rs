//! The live clusters. A mean, a variance and a size give any linkage distance in one pass.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::descriptors::{DescriptorsView, Points, Row};
use crate::key_rule::KeyRule;
use crate::linkage::{Criterion, Link};
use crate::simd::Backend;

/// A cluster to start from.
#[derive(Debug, Clone, Copy)]
pub struct Seed {
    /// The row that holds its mean.
    pub row: u32,
    /// Its first row in the whole input. Seeds come in order of id.
    pub id: u32,
    pub size: u32,
    pub variance: f64,
}

impl Seed {
    pub fn of_row(row: u32) -> Self {
        Self { row, id: row, size: 1, variance: 0.0 }
    }
}

/// Merges in an order that has children first, and the distances computed to find them.
#[derive(Default)]
pub struct Found {
    pub links: Vec<Link>,
    pub distances: u64,
}

impl Found {
    pub fn append(&mut self, later: Self) {
        self.links.extend(later.links);
        self.distances += later.distances;
    }
}

/// Marks a mean that is still a row of the input; the other bits are the row.
const IN_ROWS: u32 = 1 << 31;
/// Merged means are allocated this many bytes at a time, so that growing copies nothing.
const PAGE_BYTES: usize = 1 << 18;

#[derive(Clone, Copy)]
struct State {
    /// The variance for average linkage, and 1 / (2 × size) for Ward's.
    weight: f64,
    /// 0 once it has merged into another.
    size: u32,
    /// A position in the pages, or a row marked with [`IN_ROWS`].
    mean: u32,
}

/// Clusters are addressed by slot: the position of their first seed.
pub struct Clusters<'a> {
    rows: DescriptorsView<'a>,
    pub criterion: Criterion,
    pub backend: Backend,
    states: Vec<State>,
    ids: Vec<u32>,
    /// A union-find forest: each slot's own number while it lives, and then a slot that it has joined.
    joined: Vec<AtomicU32>,
    /// The means of merged clusters, 2^`page_shift` to a page.
    pages: Vec<Vec<f64>>,
    page_shift: u32,
    free_means: Vec<u32>,
    /// Room for a new mean.
    blended: Vec<f64>,
    pub links: Vec<Link>,
}

impl<'a> Clusters<'a> {
    pub fn new(
        rows: DescriptorsView<'a>,
        seeds: Vec<Seed>,
        criterion: Criterion,
        backend: Backend,
    ) -> Self {
        let state = |seed: &Seed| State {
            weight: weight(criterion, seed.size, seed.variance),
            size: seed.size,
            mean: seed.row | IN_ROWS,
        };
        Self {
            rows,
            criterion,
            backend,
            states: seeds.iter().map(state).collect(),
            ids: seeds.iter().map(|seed| seed.id).collect(),
            joined: (0..seeds.len() as u32).map(AtomicU32::new).collect(),
            pages: Vec::new(),
            page_shift: (PAGE_BYTES / 8 / rows.dim()).clamp(1, seeds.len().div_ceil(4)).ilog2(),
            free_means: Vec::new(),
            blended: vec![0.0; rows.dim()],
            links: Vec::with_capacity(seeds.len()),
        }
    }

    /// Clusters of the rows' directions. These are held in float64, so that rounding them cannot
    /// reorder merges.
    pub fn of_directions(rows: DescriptorsView<'a>, seeds: Vec<Seed>, backend: Backend) -> Self {
        let mut clusters = Self::new(rows, seeds, Criterion::AverageCosine, backend);
        let origin = vec![0.0; rows.dim()];
        for slot in 0..clusters.slots() {
            let row = rows.row((clusters.states[slot].mean & !IN_ROWS) as usize);
            let length = clusters.backend.squared_distance(row, Row::Doubles(&origin)).sqrt();
            let mean = clusters.allocate_mean();
            let (page, span) = clusters.locate(mean);
            clusters.backend.accumulate(row, length.recip(), &mut clusters.pages[page][span]);
            clusters.states[slot].mean = mean;
        }
        clusters
    }

    pub fn slots(&self) -> usize {
        self.states.len()
    }

    pub fn live(&self) -> usize {
        self.slots() - self.links.len()
    }

    #[inline]
    pub fn is_live(&self, slot: u32) -> bool {
        self.joined[slot as usize].load(Relaxed) == slot
    }

    pub fn live_slots(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.slots() as u32).filter(|&slot| self.is_live(slot))
    }

    /// A cluster's size changes with every merge, so it also tells whether it has merged.
    #[inline]
    pub fn size(&self, slot: u32) -> u32 {
        self.states[slot as usize].size
    }

    /// The live cluster that holds `slot`.
    #[inline]
    pub fn resolve(&self, mut slot: u32) -> u32 {
        loop {
            let parent = self.joined[slot as usize].load(Relaxed);
            let grandparent = self.joined[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            // Threads may race to shorten a path; whichever wins, it leads to the same cluster.
            self.joined[slot as usize].store(grandparent, Relaxed);
            slot = grandparent;
        }
    }

    #[inline]
    pub fn distance(&self, a: u32, b: u32) -> f64 {
        let between_means = self.backend.squared_distance(self.point(a), self.point(b));
        self.criterion.key_rule().key(between_means, self.weight(a), self.weight(b))
    }

    /// Merges two live clusters, and returns the slot of the result: the lower one.
    pub fn merge(&mut self, a: u32, b: u32) -> u32 {
        let (low, high) = (a.min(b), a.max(b));
        let (first, second) = (self.states[low as usize], self.states[high as usize]);
        let size = first.size + second.size;
        let share = f64::from(second.size) / f64::from(size);
        let between_means = self.backend.squared_distance(self.point(low), self.point(high));
        let variance = (1.0 - share) * first.weight
            + share * second.weight
            + share * (1.0 - share) * between_means;

        let distance = self.criterion.key_rule().key(between_means, first.weight, second.weight);

        let mut blended = std::mem::take(&mut self.blended);
        self.backend.blend(self.point(low), self.point(high), share, &mut blended);
        self.free_means
            .extend([second.mean, first.mean].into_iter().filter(|mean| mean & IN_ROWS == 0));
        let mean = self.allocate_mean();
        let (page, span) = self.locate(mean);
        self.pages[page][span].copy_from_slice(&blended);
        self.blended = blended;

        self.states[low as usize] =
            State { weight: weight(self.criterion, size, variance), size, mean };
        self.states[high as usize].size = 0;
        *self.joined[high as usize].get_mut() = low;
        self.links.push(Link::between(self.ids[low as usize], self.ids[high as usize], distance));
        low
    }

    /// The live clusters as seeds, and the rows of those seeds.
    pub fn survivors(&self) -> (Vec<Seed>, Vec<f32>) {
        let mut means = vec![0.0; self.live() * self.dim()];
        let live = self.live_slots();
        let seeds =
            live.zip(means.chunks_exact_mut(self.dim())).zip(0..).map(|((slot, mean), row)| {
                self.point(slot).copy_to(mean);
                // The weight is the variance under average linkage. Ward's ignores a seed's variance.
                Seed {
                    row,
                    id: self.ids[slot as usize],
                    size: self.size(slot),
                    variance: self.weight(slot),
                }
            });
        (seeds.collect(), means)
    }

    fn allocate_mean(&mut self) -> u32 {
        self.free_means.pop().unwrap_or_else(|| {
            let first = (self.pages.len() as u32) << self.page_shift;
            self.pages.push(vec![0.0; self.rows.dim() << self.page_shift]);
            self.free_means.extend((first + 1..first + (1 << self.page_shift)).rev());
            first
        })
    }

    #[inline]
    fn locate(&self, mean: u32) -> (usize, std::ops::Range<usize>) {
        let start = (mean as usize & ((1 << self.page_shift) - 1)) * self.rows.dim();
        (mean as usize >> self.page_shift, start..start + self.rows.dim())
    }
}

fn weight(criterion: Criterion, size: u32, variance: f64) -> f64 {
    match criterion.key_rule() {
        KeyRule::Additive => variance,
        KeyRule::Ward => 0.5 / f64::from(size),
    }
}

impl Points for Clusters<'_> {
    fn dim(&self) -> usize {
        self.rows.dim()
    }

    #[inline(always)]
    fn point(&self, slot: u32) -> Row<'_> {
        let mean = self.states[slot as usize].mean;
        if mean & IN_ROWS != 0 {
            return self.rows.row((mean & !IN_ROWS) as usize);
        }
        let (page, span) = self.locate(mean);
        Row::Doubles(&self.pages[page][span])
    }

    #[inline]
    fn weight(&self, slot: u32) -> f64 {
        self.states[slot as usize].weight
    }
}
