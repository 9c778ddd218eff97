//! Measures what narrowing to `f32` does to the values of each column, as they stream by.

use visword_core::descriptors::Rounding;

/// The range of a column that has no value yet.
const NO_RANGE: (f32, f32) = (f32::INFINITY, f32::NEG_INFINITY);

/// From the value at `start` on, `run` values in a row belong to one column. Row-major is 1.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Order {
    pub start: usize,
    pub run: usize,
}

impl Default for Order {
    fn default() -> Self {
        Self { start: 0, run: 1 }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Meter {
    /// The least and the greatest `narrowed − exact` in each column. Until the width is known,
    /// every value counts as a column of its own.
    lows: Vec<f32>,
    highs: Vec<f32>,
    /// The matrix's width, or 0 while that is unknown.
    dim: usize,
    order: Order,
    /// What was measured elsewhere, of rows that were then appended.
    appended: Option<Rounding>,
    /// How many values the above speak for. Any others were exact.
    counted: usize,
    overflowed: bool,
}

impl Meter {
    pub fn set_width(&mut self, dim: usize) {
        if self.dim == 0 && dim > 0 && !self.lows.is_empty() {
            let (mut lows, mut highs) = (vec![NO_RANGE.0; dim], vec![NO_RANGE.1; dim]);
            for (low_row, high_row) in self.lows.chunks(dim).zip(self.highs.chunks(dim)) {
                widen(&mut lows, &mut highs, low_row.iter().copied().zip(high_row.iter().copied()));
            }
            (self.lows, self.highs) = (lows, highs);
        } else if self.dim != dim {
            self.forget_columns(dim);
        }
        self.dim = dim;
    }

    /// For values that turn out to lie in other columns: each of `dim` gets the range of them all.
    pub fn forget_columns(&mut self, dim: usize) {
        let spread = |extreme: Option<f32>| extreme.map(|it| vec![it; dim]).unwrap_or_default();
        self.lows = spread(self.lows.iter().copied().reduce(f32::min));
        self.highs = spread(self.highs.iter().copied().reduce(f32::max));
        self.dim = dim;
    }

    pub fn set_order(&mut self, order: Order) {
        self.order = order;
    }

    /// Measures `values`, the first of which is the matrix's value `at`.
    pub fn measure(&mut self, at: usize, mut values: &[f64]) {
        let Order { start, run } = self.order;
        // Whole numbers are the usual case, and are exact in every column.
        let spans_all_columns = run == 1 && values.len() >= self.dim;
        let is_exact = |all, &value: &f64| all & (value == f64::from(value as f32));
        if values.is_empty() || spans_all_columns && values.iter().fold(true, is_exact) {
            return;
        }
        self.counted += values.len();
        let mut at = at - start;
        let dim = if self.dim == 0 { at + values.len() } else { self.dim };
        self.lows.resize(dim, NO_RANGE.0);
        self.highs.resize(dim, NO_RANGE.1);
        while !values.is_empty() {
            let column = at / run % dim;
            let length = if run == 1 { dim - column } else { run - at % run };
            let (piece, rest) = values.split_at(length.min(values.len()));
            let errors = piece.iter().map(|&value| (f64::from(value as f32) - value) as f32);
            let (lows, highs) = (&mut self.lows[column..], &mut self.highs[column..]);
            if run == 1 {
                widen(lows, highs, errors.map(|error| (error, error)));
            } else {
                let range = errors.fold(NO_RANGE, |(low, high), it| (low.min(it), high.max(it)));
                widen(lows, highs, std::iter::once(range));
            }
            (at, values) = (at + piece.len(), rest);
        }
    }

    /// Counts in `count` values, in whole rows, that were narrowed before they were appended.
    pub fn include(&mut self, rounding: &Rounding, count: usize) {
        if count > 0 {
            let before = self.appended.as_ref().unwrap_or(rounding);
            self.appended = Some(before.joined(rounding));
            self.counted += count;
        }
    }

    /// Counts in the `count` values that `other` has measured.
    pub fn absorb(&mut self, other: Self, count: usize) {
        self.overflowed |= other.has_overflowed();
        self.include(&other.finish(self.dim, count), count);
    }

    /// Whether a finite value became infinite.
    pub fn has_overflowed(&self) -> bool {
        self.overflowed
            || self.highs.contains(&f32::INFINITY)
            || self.lows.contains(&f32::NEG_INFINITY)
    }

    pub fn size_in_bytes(&self) -> usize {
        2 * size_of_val(&self.lows[..])
    }

    /// The rounding of a matrix of `count` values in `dim` columns.
    pub fn finish(mut self, dim: usize, count: usize) -> Rounding {
        self.set_width(dim);
        let ranges =
            self.lows.iter().zip(&self.highs).map(|(&low, &high)| [low.into(), high.into()]);
        let measured = (!self.lows.is_empty()).then(|| Rounding::from_ranges(ranges));
        let exact = (self.counted < count).then(Rounding::default);
        let parts = [measured, self.appended, exact].into_iter().flatten();
        parts.reduce(|all, part| all.joined(&part)).unwrap_or_default()
    }
}

fn widen(lows: &mut [f32], highs: &mut [f32], ranges: impl Iterator<Item = (f32, f32)>) {
    // Unlike `f32::min` and `f32::max`, these comparisons are one vector instruction each.
    for ((low, high), range) in lows.iter_mut().zip(highs).zip(ranges) {
        *low = if range.0 < *low { range.0 } else { *low };
        *high = if range.1 > *high { range.1 } else { *high };
    }
}
