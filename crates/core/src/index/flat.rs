//! The search among so few words that a bound on each costs less than preparing a query for a tree.

use std::cell::RefCell;

use bytemuck::{cast_slice, cast_slice_mut};

use super::collector::{Collector, Work};
use crate::batches::batches;
use crate::bounds::{FLAT_MAX_BOUND, FLAT_MAX_COORDINATE, LIMIT_FACTOR, flat_norm_factor};
use crate::descriptors::{DescriptorsView, Row, Shape};
use crate::simd::{Backend, FLAT_GROUP, FlatPanels, Floats, LANES, MAX_FLAT_PANELS, NO_WORD};
use crate::tuning::{MAX_FLAT_COLUMNS, MAX_FLAT_WORDS};

const _: () = assert!(MAX_FLAT_WORDS <= MAX_FLAT_PANELS * LANES);

pub struct FlatScan {
    panels: FlatPanels,
    count: usize,
    backend: Backend,
}

impl FlatScan {
    pub fn suits(words: Shape) -> bool {
        words.rows <= MAX_FLAT_WORDS && words.dim <= MAX_FLAT_COLUMNS
    }

    pub fn new(words: DescriptorsView<'_>, backend: Backend) -> Self {
        let (count, dim) = (words.rows(), words.dim());
        // The error of a bound grows with the norms, and no outlier draws a median away from the rest.
        let mut origin = vec![Floats::default(); dim.div_ceil(LANES)];
        for (column, median) in cast_slice_mut::<_, f32>(&mut origin)[..dim].iter_mut().enumerate()
        {
            let mut values: Vec<f64> = (0..count).map(|word| words.row(word).get(column)).collect();
            *median = *values.select_nth_unstable_by(count / 2, f64::total_cmp).1 as f32;
        }
        let centred = |word: usize| {
            let medians = cast_slice::<_, f32>(&origin)[..dim].iter().enumerate();
            medians.map(move |(column, &median)| words.row(word).get(column) - f64::from(median))
        };
        let largest = (0..count).flat_map(centred).fold(0.0, |most, value| value.abs().max(most));
        let exponent = if largest > 0.0 { libm::ilogb(FLAT_MAX_COORDINATE / largest) } else { 0 };
        let scale = libm::scalbnf(1.0, exponent.min(f32::MAX_EXP - 1));

        let mut lines = vec![Floats::default(); count.div_ceil(LANES) * dim];
        let mut norms = vec![Floats([NO_WORD; LANES]); count.div_ceil(LANES)];
        for word in 0..count {
            let (panel, lane, mut squared_norm) = (word / LANES, word % LANES, 0.0);
            for (line, value) in lines[panel * dim..].iter_mut().zip(centred(word)) {
                let coordinate = (value * f64::from(scale)) as f32;
                line.0[lane] = -2.0 * coordinate;
                squared_norm += f64::from(coordinate).powi(2);
            }
            norms[panel].0[lane] = squared_norm as f32 * flat_norm_factor(dim);
        }
        Self { panels: FlatPanels { dim, origin, scale, lines, norms }, count, backend }
    }

    /// The memory that it takes beside words of this shape.
    pub fn memory(words: Shape) -> u64 {
        (4 * (words.rows.next_multiple_of(LANES) + 1) * (words.dim + LANES)) as u64
    }

    /// Offers `collectors[i]` every word whose key to `query(i)` may be within its limit, lowest
    /// bound first.
    pub fn search<'a>(
        &self,
        query: impl Fn(usize) -> Row<'a>,
        collectors: &mut [impl Collector],
    ) -> Work {
        thread_local!(static SCRATCH: RefCell<Vec<Floats>> = RefCell::default());
        let (count, panels) = (collectors.len(), self.panels.norms.len());
        let mut work = Work { fine_points: (count * self.count) as u64, ..Work::default() };
        let width = if count == 1 { 1 } else { FLAT_GROUP };
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.clear();
            scratch.resize(width * (panels + self.panels.origin.len()), Floats::default());
            let (bounds, centred) = scratch.split_at_mut(width * panels);
            for group in batches(0..count, width) {
                // The next group's rows load while this one's are multiplied.
                (group.end..count.min(group.end + width)).for_each(|next| query(next).prefetch());
                // The last group is filled up with its last query.
                let queries: [_; FLAT_GROUP] =
                    std::array::from_fn(|at| query((group.start + at).min(group.end - 1)));
                self.backend.flat_bounds(&self.panels, &queries[..width], centred, bounds);
                // The queries take turns, so that the waits for their distances overlap.
                let mut offered = true;
                while std::mem::take(&mut offered) {
                    for (collector, bounds) in
                        collectors[group.clone()].iter_mut().zip(bounds.chunks_exact_mut(panels))
                    {
                        if let Some(word) = self.take_best(bounds, collector.limit()) {
                            collector.offer(word);
                            (work.distances, offered) = (work.distances + 1, true);
                        }
                    }
                }
            }
        });
        work
    }

    /// Takes about the lowest of the `bounds`, if any may be within the `limit`.
    #[inline]
    fn take_best(&self, bounds: &mut [Floats], limit: f64) -> Option<u32> {
        let (least, word) = self.backend.least_bound(bounds);
        let limit = limit * f64::from(self.panels.scale).powi(2) * LIMIT_FACTOR;
        (f64::from(least) <= limit.min(FLAT_MAX_BOUND.into())).then(|| {
            cast_slice_mut(bounds)[word] = NO_WORD;
            word as u32
        })
    }
}
