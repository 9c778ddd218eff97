//! The merges in order of height, as SciPy numbers them.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::criterion::Criterion;
use super::link::{Link, SortedLinks, sort_links};

/// One merge. Nodes below the number of rows are rows; merge `i` makes the node `rows + i`.
///
/// ```
/// # use visword_core::cluster::*;
/// let rows = visword_core::DescriptorsView::from_bytes(1, &[0, 2, 10, 13, 40])?;
/// let tree = cluster(rows, Criterion::Average, Method::Rounds, &Default::default())?.tree;
/// assert_eq!(tree.merges()[0], Merge { children: [0, 1], height: 2.0, size: 2 });
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Merge {
    /// The lower node first.
    pub children: [u32; 2],
    /// The distance between the children, in the unit of the tree's [`Criterion`].
    pub height: f64,
    /// The rows below it.
    pub size: u32,
}

/// A tree over rows, or a forest if the clustering stopped at a threshold.
///
/// ```
/// # use visword_core::cluster::*;
/// let rows = visword_core::DescriptorsView::from_bytes(1, &[0, 2, 10, 13, 40])?;
/// let tree = cluster(rows, Criterion::Average, Method::Rounds, &Default::default())?.tree;
/// assert!(tree.is_whole() && tree.rows() == 5 && tree.distinct_rows() == 5);
/// assert_eq!(tree.to_scipy()[4..8], [2.0, 3.0, 3.0, 2.0]);
///
/// let merges = tree.merges().iter().map(|merge| (merge.children, merge.height));
/// assert_eq!(Dendrogram::from_merges(merges), Some(tree));
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Dendrogram {
    rows: usize,
    merges: Vec<Merge>,
    criterion: Criterion,
}

impl Dendrogram {
    pub(crate) fn from_links(rows: usize, links: Vec<Link>, criterion: Criterion) -> Self {
        const MIN_TASK: usize = 1 << 14;
        let SortedLinks { order, joins } = sort_links(rows, &links);
        drop(links);
        let numbers: Vec<AtomicU32> = (0..order.len())
            .into_par_iter()
            .with_min_len(MIN_TASK)
            .map(|_| AtomicU32::new(0))
            .collect();
        let in_order = || order.par_iter().with_min_len(MIN_TASK);
        in_order().enumerate().for_each(|(index, &(_, position))| {
            numbers[position as usize].store((rows + index) as u32, Relaxed)
        });
        let renumber = |node: u32| {
            (node as usize)
                .checked_sub(rows)
                .map_or(node, |position| numbers[position].load(Relaxed))
        };
        let merges = in_order().map(|&(distance, position)| {
            let join = joins[position as usize];
            let [a, b] = join.nodes.map(renumber);
            Merge {
                children: [a.min(b), a.max(b)],
                height: criterion.height(distance),
                size: join.size,
            }
        });
        Self { rows, criterion, merges: merges.collect() }
    }

    /// The number of leaves.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The merges, lowest first.
    pub fn merges(&self) -> &[Merge] {
        &self.merges
    }

    /// What the heights measure. [`Self::cut_balanced`] depends on it.
    pub fn criterion(&self) -> Criterion {
        self.criterion
    }

    /// Says what the heights measure, for a tree that was read from a file or made from merges.
    pub fn with_criterion(self, criterion: Criterion) -> Self {
        Self { criterion, ..self }
    }

    pub(crate) fn with_heights_times(mut self, factor: f64) -> Self {
        self.merges.iter_mut().for_each(|merge| merge.height *= factor);
        self
    }

    /// Whether every row has joined one cluster.
    pub fn is_whole(&self) -> bool {
        self.merges.len() + 1 == self.rows
    }

    /// How many different rows there are: identical ones merge at height 0.
    pub fn distinct_rows(&self) -> usize {
        self.rows - self.merges.partition_point(|merge| merge.height == 0.0)
    }

    pub(super) fn size_of(&self, node: u32) -> u32 {
        (node as usize).checked_sub(self.rows).map_or(1, |merge| self.merges[merge].size)
    }

    /// The rows of a whole tree from left to right, and for each the number (from 1) of the merge
    /// that joins it to the one before.
    pub(crate) fn leaf_order(&self) -> (Vec<u32>, Vec<u32>) {
        let (mut order, mut joins) = (vec![0; self.rows], vec![0; self.rows]);
        let mut starts = vec![0; self.rows + self.merges.len()];
        for (index, merge) in self.merges.iter().enumerate().rev() {
            let ([left, right], start) = (merge.children, starts[self.rows + index]);
            let middle = start + self.size_of(left);
            (starts[left as usize], starts[right as usize]) = (start, middle);
            joins[middle as usize] = index as u32 + 1;
        }
        for (row, &start) in (0..).zip(&starts[..self.rows]) {
            order[start as usize] = row;
        }
        (order, joins)
    }

    /// SciPy's linkage matrix, row after row: two nodes, the height and the size.
    pub fn to_scipy(&self) -> Vec<f64> {
        let row = |merge: &Merge| {
            [merge.children[0].into(), merge.children[1].into(), merge.height, merge.size.into()]
        };
        self.merges.iter().flat_map(row).collect()
    }

    /// The inverse of [`Self::to_scipy`], as [`Self::from_merges`] makes it.
    pub fn from_scipy(rows: &[[f64; 4]]) -> Option<Self> {
        Self::from_merges(rows.iter().map(|&[a, b, height, _size]| ([a as u32, b as u32], height)))
    }

    /// Makes a whole tree from each merge's children and height, if they form one. Its
    /// criterion is [`Criterion::Average`].
    pub fn from_merges(merges: impl ExactSizeIterator<Item = ([u32; 2], f64)>) -> Option<Self> {
        let mut tree = Self {
            rows: merges.len() + 1,
            merges: Vec::with_capacity(merges.len()),
            criterion: Criterion::Average,
        };
        let (mut unmerged, mut lowest) = (vec![true; tree.rows], 0.0);
        for (children, height) in merges {
            let mut take =
                |child: u32| unmerged.get_mut(child as usize).is_some_and(std::mem::take);
            if !(take(children[0])
                && take(children[1])
                && (lowest..f64::INFINITY).contains(&height))
            {
                return None;
            }
            tree.merges.push(Merge {
                children,
                height,
                size: tree.size_of(children[0]) + tree.size_of(children[1]),
            });
            unmerged.push(true);
            lowest = height;
        }
        Some(tree)
    }
}
