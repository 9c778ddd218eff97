//! How a few points are rounded for brute force: to int8 codes where those can tell them apart,
//! and otherwise to scaled floats, which take four to eight times as long.

use bytemuck::cast_slice_mut;

use crate::batches::spread;
use crate::bounds::half_radius;
use crate::descriptors::Row;
use crate::simd::{Backend, CodeFormat, Floats, Grid, LANES, Table};
use crate::tuning::{CODED_COLUMNS, min_coded_distance};

pub enum Frame {
    Codes(Grid),
    /// Values are multiplied by this power of two.
    Floats(f32),
}

impl Frame {
    /// Runs `work` on codes, and again on floats unless those told the points apart. Both `sets`
    /// are rounded alike. `work` returns its result and some points' distances to their nearest.
    pub fn run<T>(
        sets: [&[Row<'_>]; 2],
        backend: Backend,
        work: impl Fn(&Self) -> (T, Vec<f32>),
    ) -> T {
        if let Some(codes) = Self::codes(sets, backend) {
            let (result, nearest) = work(&codes);
            let least = min_coded_distance(sets[0][0].len());
            if 4 * nearest.iter().filter(|&&distance| distance < least).count() <= nearest.len() {
                return result;
            }
        }
        work(&Self::floats(sets)).0
    }

    /// The finest grid around the first set's mean that holds both sets, if there is one.
    fn codes(sets: [&[Row<'_>]; 2], backend: Backend) -> Option<Self> {
        const CENTRE_SAMPLE: usize = 16;
        let dim = sets[0][0].len();
        if !CODED_COLUMNS.contains(&dim) {
            return None;
        }
        let (taken, mut mean) = (sets[0].len().min(CENTRE_SAMPLE), vec![0.0; dim]);
        for at in 0..taken {
            backend.accumulate(
                sets[0][spread(at, taken, sets[0].len())],
                1.0 / taken as f64,
                &mut mean,
            );
        }
        let mut centre = vec![Floats::default(); dim.div_ceil(LANES)];
        Row::Doubles(&mean).copy_to(cast_slice_mut(&mut centre));
        let mut row = vec![Floats::default(); centre.len()];
        let [first, second] = sets.map(|rows| backend.measure_rows(rows, &centre, &mut row));
        let (half_norm, coordinate) = (first.0.max(second.0).sqrt(), first.1.max(second.1).sqrt());
        let CodeFormat { max_code, max_half_norm, .. } = CodeFormat::NARROW;
        let steps_per_unit =
            (half_radius(max_half_norm, dim) / half_norm).min(max_code / coordinate);
        // Outside this range the squares have overflowed, or underflowed and so may be too small.
        (1e-15..1e15).contains(&coordinate).then_some(Self::Codes(Grid { centre, steps_per_unit }))
    }

    /// Scales a typical row's largest value to 2¹⁰, which leaves room for far larger and smaller ones.
    fn floats(sets: [&[Row<'_>]; 2]) -> Self {
        const SAMPLE: usize = 9;
        let rows = || sets.into_iter().flatten();
        let magnitude = |row: &Row<'_>| {
            (0..row.len()).fold(0.0, |most, column| row.get(column).abs().max(most))
        };
        let spaced = rows().step_by(rows().count().div_ceil(SAMPLE));
        let mut magnitudes: Vec<f64> =
            spaced.chain(rows()).map(magnitude).filter(|&most| most > 0.0).take(SAMPLE).collect();
        magnitudes.sort_by(f64::total_cmp);
        let typical =
            magnitudes.get(magnitudes.len() / 2).map_or(0, |&typical| libm::ilogb(typical));
        Self::Floats(libm::scalbnf(1.0, (10 - typical).clamp(-126, 127)))
    }

    /// What a squared distance of 1 between rounded points is in the rows' own unit.
    pub fn squared_unit(&self) -> f64 {
        let (Self::Codes(Grid { steps_per_unit: scale, .. }) | Self::Floats(scale)) = self;
        f64::from(*scale).powi(2).recip()
    }

    /// Rounds `rows`, of which there is at least one, into `table`. `row` is room for one.
    pub fn fill(
        &self,
        rows: &[Row<'_>],
        table: &mut Table,
        row: &mut Vec<Floats>,
        backend: Backend,
    ) {
        /// 65,536 squared differences of such values sum to less than 2¹²⁰.
        const MAX_VALUE: f32 = (1_u64 << 50) as f32;
        let (dim, padded) = (rows[0].len(), rows.len().next_multiple_of(LANES));
        (table.width, table.stride) = match self {
            Self::Codes(grid) => (dim.div_ceil(4), grid.centre.len() * LANES / 4),
            Self::Floats(_) => (dim, dim),
        };
        table.values.resize(padded * table.stride, 0);
        match self {
            Self::Codes(grid) => {
                table.terms.resize(padded, Default::default());
                row.resize(grid.centre.len(), Floats::default());
                backend.quantise_rows(rows, grid, row, &mut table.values, &mut table.terms);
            }
            Self::Floats(scale) => {
                let values: &mut [f32] = cast_slice_mut(&mut table.values);
                for (row, out) in rows.iter().zip(values.chunks_exact_mut(dim)) {
                    row.copy_to(out);
                }
                for value in &mut values[..rows.len() * dim] {
                    *value = (*value * scale).clamp(-MAX_VALUE, MAX_VALUE);
                }
            }
        }
    }
}
