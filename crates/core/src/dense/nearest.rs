//! The nearest among a few hundred points, by distances to all of them.

use super::frame::Frame;
use crate::descriptors::Row;
use crate::simd::{Backend, Floats, Ints, LANES, SHORTLIST, Table};

/// The most points to choose among. Their positions then take 16 of a distance's 23 bits.
pub const MAX_POINTS: usize = 1 << 16;

/// The nearest points to each of some queries.
pub struct Shortlists {
    /// For each panel of queries, a block for each rank. The low bits hold the point's position.
    ranked: Vec<Floats>,
    ranks: usize,
    position_bits: u32,
    /// What a squared distance of 1 here is in the rows' own unit.
    pub squared_unit: f64,
}

impl Shortlists {
    /// The position and squared distance of the point at a `rank` for a query. Where there are too
    /// few points, the distance is near `f32::MAX` and the position may be past the last.
    #[inline]
    pub fn get(&self, query: usize, rank: usize) -> (usize, f32) {
        let bits = self.ranked[query / LANES * self.ranks + rank].0[query % LANES].to_bits();
        ((bits & self.position_bits) as usize, f32::from_bits(bits & !self.position_bits))
    }
}

/// Finds each query's nearest of `points`, or with `ranks` of [`SHORTLIST`]
/// about that many nearest. Neither set is empty.
pub fn nearest(
    queries: &[Row<'_>],
    points: &[Row<'_>],
    ranks: usize,
    backend: Backend,
) -> Shortlists {
    search(queries, points, ranks, false, backend)
}

/// The shortlists of queries that are among the points, and so are nearest to themselves.
pub fn neighbours(queries: &[Row<'_>], points: &[Row<'_>], backend: Backend) -> Shortlists {
    search(queries, points, SHORTLIST, true, backend)
}

fn search(
    queries: &[Row<'_>],
    points: &[Row<'_>],
    ranks: usize,
    are_points: bool,
    backend: Backend,
) -> Shortlists {
    let position_bits = points.len().next_multiple_of(LANES).next_power_of_two() as u32 - 1;
    Frame::run([queries, points], backend, |frame| {
        let (mut table, mut panel, mut row) = (Table::default(), Table::default(), Vec::new());
        frame.fill(points, &mut table, &mut row, backend);
        let mut lines = vec![Ints::default(); table.width];
        let mut ranked = vec![Floats::default(); queries.len().div_ceil(LANES) * ranks];
        for (queries, out) in queries.chunks(LANES).zip(ranked.chunks_exact_mut(ranks)) {
            frame.fill(queries, &mut panel, &mut row, backend);
            backend.nearest_rows(
                &panel,
                &table,
                points.len(),
                !position_bits as i32,
                &mut lines,
                out,
            );
        }
        let lists = Shortlists { ranked, ranks, position_bits, squared_unit: frame.squared_unit() };
        let sampled = (0..queries.len()).step_by(queries.len().div_ceil(4 * LANES));
        let distances = sampled.map(|query| lists.get(query, usize::from(are_points)).1).collect();
        (lists, distances)
    })
}
