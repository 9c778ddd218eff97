//! Items gathered by label, and the means of the rows that they stand for.

use rayon::prelude::*;

use crate::descriptors::Points;
use crate::simd::Backend;

/// The items of each label, in their first order.
pub struct Groups {
    items: Vec<u32>,
    starts: Vec<u32>,
}

impl Groups {
    /// Gathers `0..labels.len()` under labels below `count`, leaving out those with a negative one.
    pub fn new(labels: &[i32], count: usize) -> Self {
        let labelled = || {
            (0..)
                .zip(labels)
                .filter_map(|(item, &label)| Some((item, usize::try_from(label).ok()?)))
        };
        let mut starts = vec![0; count + 1];
        for (_, label) in labelled() {
            starts[label + 1] += 1;
        }
        for label in 0..count {
            starts[label + 1] += starts[label];
        }
        let (mut items, mut next) = (vec![0; starts[count] as usize], starts.clone());
        for (item, label) in labelled() {
            items[next[label] as usize] = item;
            next[label] += 1;
        }
        Self { items, starts }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get(&self, label: usize) -> &[u32] {
        &self.items[self.starts[label] as usize..self.starts[label + 1] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        (0..self.len()).map(|label| self.get(label))
    }

    /// Writes each group's mean to its row of `means`; an empty group leaves its row as it is.
    /// One thread sums each group, in order, so the result is the same on any number of them.
    pub fn write_means(&self, points: &impl Points, means: &mut [f32], backend: Backend) {
        let rows = means.par_chunks_mut(points.dim()).enumerate().with_min_len(64);
        rows.for_each_init(Vec::new, |sums, (label, mean)| {
            let members = self.get(label);
            if label + 1 < self.len() {
                for &next in self.get(label + 1).iter().take(32) {
                    points.point(next).prefetch();
                }
            }
            if members.is_empty() {
                return;
            }
            sums.clear();
            sums.resize(mean.len(), 0.0);
            for &member in members {
                backend.accumulate(points.point(member), 1.0, sums);
            }
            for (mean, sum) in mean.iter_mut().zip(&*sums) {
                *mean = (sum / members.len() as f64) as f32;
            }
        });
    }
}
