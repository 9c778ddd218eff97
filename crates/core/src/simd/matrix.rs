//! Brute force: squared distances from a panel to every row of a table. Codes multiply exactly and
//! floats are fused on every back end, so all of them give the same bits.

use bytemuck::{cast_ref, cast_slice, cast_slice_mut};

use super::isa::{Floats, Ints, Isa, LANES, Vector, unrolled};
use super::narrow::Terms;

/// Among more than `MAX_UNGROUPED` rows, only the nearest of `RIVALS` consecutive ones can be on a
/// shortlist. That makes choosing it three times as fast, and never loses the very nearest.
const RIVALS: usize = 4;
const MAX_UNGROUPED: usize = 96;
/// The most rows that [`nearest_rows`] finds.
pub const SHORTLIST: usize = 8;

/// Points one after another, padded with zeros to a multiple of 16 of them.
#[derive(Default)]
pub struct Table {
    /// Quads of narrow codes, or the bits of floats.
    pub values: Vec<i32>,
    /// How many values each point has, and how far apart the points are.
    pub width: usize,
    pub stride: usize,
    /// One for each point if they are codes, and none otherwise.
    pub terms: Vec<Terms>,
}

/// Sixteen points of a table side by side.
struct Panel<'a> {
    lines: &'a [Ints],
    sums_of_squares: Ints,
}

impl Table {
    #[inline(always)]
    fn panel<'a, I: Isa>(&self, first: usize, lines: &'a mut [Ints]) -> Panel<'a> {
        let width = lines.len();
        let points = unrolled!(&self.values[..]; LANES, |lane| &self.values[(first + lane) * self.stride..][..width]);
        for (at, line) in lines.iter_mut().enumerate() {
            *line = Ints(unrolled!(0; LANES, |lane| points[lane][at]));
        }
        let mut sums_of_squares = Ints::default();
        if let Some(terms) = self.terms.get(first..first + LANES) {
            sums_of_squares = Ints(unrolled!(0; LANES, |lane| terms[lane].sum_of_squares));
            for code in cast_slice_mut::<_, u8>(lines) {
                *code = code.wrapping_add(I::NARROW.offset);
            }
        }
        Panel { lines, sums_of_squares }
    }

    /// The squared distances from a panel to the 16 points from `first` on.
    #[inline(always)]
    fn distances<I: Isa>(
        &self,
        isa: I,
        panel: &Panel<'_>,
        first: usize,
        out: &mut [Floats; LANES],
    ) {
        if I::HAS_32_REGISTERS {
            self.distances_by::<I, 8>(isa, panel, first, out);
        } else {
            self.distances_by::<I, 4>(isa, panel, first, out);
        }
    }

    #[inline(always)]
    fn distances_by<I: Isa, const R: usize>(
        &self,
        isa: I,
        panel: &Panel<'_>,
        first: usize,
        out: &mut [Floats; LANES],
    ) {
        let width = panel.lines.len();
        for (out, first) in out.as_chunks_mut::<R>().0.iter_mut().zip((first..).step_by(R)) {
            let rows = unrolled!(&self.values[..]; R, |r| &self.values[(first + r) * self.stride..][..width]);
            if let Some(terms) = self.terms.get(first..first + R) {
                let mut sums = unrolled!(isa.splat_sums(0); R, |r| isa.splat_sums(terms[r].start));
                for (at, line) in panel.lines.iter().enumerate() {
                    for r in 0..R {
                        sums[r] = isa.narrow_dot(sums[r], cast_ref(line), rows[r][at]);
                    }
                }
                for r in 0..R {
                    let dots = isa.narrow_finish(sums[r]);
                    let squares = isa.add_sums(
                        isa.load_sums(&panel.sums_of_squares),
                        isa.splat_sums(terms[r].sum_of_squares),
                    );
                    out[r] = isa.convert(isa.sub_sums(squares, isa.add_sums(dots, dots))).store();
                }
            } else {
                let mut sums = [isa.splat(0.0); R];
                for (at, line) in cast_slice::<_, Floats>(panel.lines).iter().enumerate() {
                    for r in 0..R {
                        let gap = isa.load(line) - isa.splat(f32::from_bits(rows[r][at] as u32));
                        sums[r] = gap.fused_mul_add(gap, sums[r]);
                    }
                }
                *out = unrolled!(Floats::default(); R, |r| sums[r].store());
            }
        }
    }
}

/// Fills the matrix of squared distances within `table`, whose rows are `stride` blocks apart.
/// `lines` is room for a panel.
#[inline(always)]
pub fn all_distances<I: Isa>(
    isa: I,
    table: &Table,
    lines: &mut [Ints],
    stride: usize,
    out: &mut [Floats],
) {
    let mut block = [Floats::default(); LANES];
    for across in 0..table.values.len() / table.stride / LANES {
        let panel = table.panel::<I>(across * LANES, lines);
        for down in 0..=across {
            table.distances(isa, &panel, down * LANES, &mut block);
            for row in 0..LANES {
                out[(down * LANES + row) * stride + across] = block[row];
                out[(across * LANES + row) * stride + down] =
                    Floats(unrolled!(0.0; LANES, |i| block[i].0[row]));
            }
        }
    }
}

/// For each of the 16 `queries`, the distances to its nearest among the first `count` points of
/// `table`, in order: one, or [`SHORTLIST`]. The bits that are not in `keep` hold the point's position.
#[inline(always)]
pub fn nearest_rows<I: Isa>(
    isa: I,
    queries: &Table,
    table: &Table,
    count: usize,
    keep: i32,
    lines: &mut [Ints],
    out: &mut [Floats],
) {
    #[inline(always)]
    fn run<I: Isa, const K: usize, const RIVALS: usize>(
        isa: I,
        panel: &Panel<'_>,
        table: &Table,
        count: usize,
        keep: i32,
        out: &mut [Floats],
    ) {
        let mut best = [isa.splat(f32::MAX); K];
        let mut block = [Floats::default(); LANES];
        for first in (0..count).step_by(LANES) {
            table.distances(isa, panel, first, &mut block);
            block[(count - first).min(LANES)..].fill(Floats([f32::MAX; LANES]));
            for (rivals, first) in
                block.as_chunks::<RIVALS>().0.iter().zip((first..).step_by(RIVALS))
            {
                let mut next = isa.load(&rivals[0]).tagged(keep, first as i32);
                for (at, rival) in rivals.iter().enumerate().skip(1) {
                    next = next.min(isa.load(rival).tagged(keep, (first + at) as i32));
                }
                for best in &mut best {
                    (*best, next) = (best.min(next), best.max(next));
                }
            }
        }
        for (out, best) in out.iter_mut().zip(best) {
            *out = best.store();
        }
    }
    let panel = queries.panel::<I>(0, lines);
    match out.len() {
        1 => run::<I, 1, RIVALS>(isa, &panel, table, count, keep, out),
        _ if count <= MAX_UNGROUPED => run::<I, SHORTLIST, 1>(isa, &panel, table, count, keep, out),
        _ => run::<I, SHORTLIST, RIVALS>(isa, &panel, table, count, keep, out),
    }
}
