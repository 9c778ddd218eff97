//! The coarse filter: int8 products on one grid for all leaves, compared in registers.
//!
//! It has one level, or two of equally many axes. Most panels end at the first.

use super::fine::PanelHeader;
use super::hits::append;
use super::isa::{Codes, Ints, Isa, LANES, MAX_PANELS, Vector, unrolled};
use crate::bounds::COARSE_MAX_TERM;

/// The most quads in all levels together.
pub const MAX_QUADS: usize = 64;
/// Queries that pass over a panel together.
const QUERY_BLOCK: usize = 4;
/// Queries that go through each step together.
const QUERY_RUN: usize = 4 * QUERY_BLOCK;

/// The coarse panels of a leaf.
pub struct CoarseLevels<'a> {
    /// For each level, panel after panel: a line of biases (as [`Ints`]), then the quads.
    /// The second is empty if there is none.
    pub lines: [&'a [Codes]; 2],
    pub panels: usize,
    pub quads: usize,
    /// The points' weights, where the allowance depends on them.
    pub weighted: Option<&'a [PanelHeader]>,
}

/// A point passes a level if its biases, products and allowance so far reach the level's floor.
#[derive(Debug, Clone, Copy)]
pub struct CoarseQuery {
    /// For each level, see [`Isa::narrow_start`].
    pub starts: [i32; 2],
    pub floors: [i32; 2],
    pub allowance_per_weight: [f32; 2],
    /// One level after the other.
    pub quads: [i32; MAX_QUADS],
}

impl Default for CoarseQuery {
    fn default() -> Self {
        Self { starts: [0; 2], floors: [0; 2], allowance_per_weight: [0.0; 2], quads: [0; _] }
    }
}

/// For one query and each panel, the lanes that pass. After the first of two levels, it tells only
/// whether any does.
type Passing = [u16; MAX_PANELS];
/// For one query and each panel, the first level's sums.
type FirstSums = [Ints; MAX_PANELS];

/// Reusable room for one run of queries.
pub struct CoarseScratch {
    first_sums: Box<[FirstSums; QUERY_RUN]>,
    /// The pairs of a query and a panel that passed the first level.
    pairs: Box<[i32; QUERY_RUN * MAX_PANELS + LANES]>,
}

impl Default for CoarseScratch {
    fn default() -> Self {
        Self { first_sums: Box::default(), pairs: Box::new([0; _]) }
    }
}

/// Gives each query a bit for every half of a panel in which a point passes every level.
#[inline(always)]
pub fn coarse_filter<I: Isa>(
    isa: I,
    levels: &CoarseLevels<'_>,
    queries: &[&CoarseQuery],
    scratch: &mut CoarseScratch,
    out: &mut [u64],
) {
    match (levels.weighted, levels.lines[1]) {
        (None, []) => Filter::<I, false, false>::new(isa, levels).run(queries, scratch, out),
        (None, _) => Filter::<I, false, true>::new(isa, levels).run(queries, scratch, out),
        (Some(_), []) => Filter::<I, true, false>::new(isa, levels).run(queries, scratch, out),
        (Some(_), _) => Filter::<I, true, true>::new(isa, levels).run(queries, scratch, out),
    }
}

struct Filter<'a, I, const WEIGHTED: bool, const TWO_LEVELS: bool> {
    isa: I,
    /// Each holds `panels * (quads + 1)` lines, or none.
    lines: [&'a [Codes]; 2],
    panels: usize,
    quads: usize,
    headers: &'a [PanelHeader],
}

impl<'a, I: Isa, const WEIGHTED: bool, const TWO_LEVELS: bool> Filter<'a, I, WEIGHTED, TWO_LEVELS> {
    /// With 512-bit dot products, repeating the first level for the few panels that pass it costs
    /// less than storing the sums of all.
    const KEEPS_SUMS: bool = !I::HAS_32_REGISTERS;

    #[inline(always)]
    fn new(isa: I, &CoarseLevels { lines, panels, quads, weighted }: &CoarseLevels<'a>) -> Self {
        assert!((1..=MAX_PANELS).contains(&panels) && quads <= MAX_QUADS);
        assert!(
            lines[0].len() == panels * (quads + 1) && [0, lines[0].len()].contains(&lines[1].len())
        );
        Self { isa, lines, panels, quads, headers: weighted.unwrap_or_default() }
    }

    #[inline(always)]
    fn run(
        &self,
        queries: &[&CoarseQuery],
        CoarseScratch { first_sums, pairs }: &mut CoarseScratch,
        out: &mut [u64],
    ) {
        // Each step runs over a whole run: a block that is read just after it was written in
        // pieces would stall, and one list makes one loop of unknown length, not many.
        for (queries, out) in queries.chunks(QUERY_RUN).zip(out.chunks_mut(QUERY_RUN)) {
            let passing = &mut [[0; MAX_PANELS]; QUERY_RUN][..queries.len()];
            let (blocks, rest) = queries.as_chunks::<QUERY_BLOCK>();
            let (blocks_passing, rest_passing) = passing.as_chunks_mut::<QUERY_BLOCK>();
            let (blocks_sums, rest_sums) =
                first_sums[..queries.len()].as_chunks_mut::<QUERY_BLOCK>();
            for ((&block, passing), sums) in blocks.iter().zip(blocks_passing).zip(blocks_sums) {
                if I::HAS_32_REGISTERS {
                    self.first_level::<QUERY_BLOCK, 4>(block, passing, sums);
                } else {
                    self.first_level::<QUERY_BLOCK, 1>(block, passing, sums);
                }
            }
            for ((&query, passing), sums) in rest.iter().zip(rest_passing).zip(rest_sums) {
                self.first_level::<1, 4>(
                    [query],
                    std::array::from_mut(passing),
                    std::array::from_mut(sums),
                );
            }
            if TWO_LEVELS {
                let count = self.list(passing, &mut **pairs);
                match self.quads {
                    4 => self.second_level::<4>(queries, &pairs[..count], first_sums, passing),
                    8 => self.second_level::<8>(queries, &pairs[..count], first_sums, passing),
                    _ => self.second_level::<16>(queries, &pairs[..count], first_sums, passing),
                }
            }
            for (out, lanes) in out.iter_mut().zip(&*passing) {
                *out = self.isa.nonzero_bytes(bytemuck::cast_ref(lanes));
            }
        }
    }

    /// Lists the pairs of a query and a panel that pass, and counts them.
    #[inline(always)]
    fn list(&self, passing: &[Passing], pairs: &mut [i32]) -> usize {
        let (isa, mut count) = (self.isa, 0);
        let mut numbers = isa.load_sums(&Ints(unrolled!(0; LANES, |i| i as i32)));
        for lanes in passing.as_flattened().as_chunks::<LANES>().0 {
            let passed = isa.nonzero(lanes);
            append(isa, isa.store_sums(numbers), passed, &mut pairs[count..][..LANES]);
            count += passed.count_ones() as usize;
            numbers = isa.add_sums(numbers, isa.splat_sums(LANES as i32));
        }
        count
    }

    /// Takes `Q` queries over every panel, `P` panels at a time.
    #[inline(always)]
    fn first_level<const Q: usize, const P: usize>(
        &self,
        queries: [&CoarseQuery; Q],
        passing: &mut [Passing; Q],
        kept: &mut [FirstSums; Q],
    ) {
        let floors = unrolled!(0; Q, |q| queries[q].floors[0]);
        let whole = self.panels / P * P;
        for first_panel in (0..whole).step_by(P) {
            self.block::<Q, P>(queries, floors, first_panel, passing, kept);
        }
        for panel in whole..self.panels {
            self.block::<Q, 1>(queries, floors, panel, passing, kept);
        }
    }

    #[inline(always)]
    fn block<const Q: usize, const P: usize>(
        &self,
        queries: [&CoarseQuery; Q],
        floors: [i32; Q],
        first_panel: usize,
        passing: &mut [Passing; Q],
        kept: &mut [FirstSums; Q],
    ) {
        let isa = self.isa;
        assert!(first_panel + P <= self.panels && first_panel + P <= MAX_PANELS);
        let panels = unrolled!(self.lines[0]; P, |p| self.panel(0, first_panel + p));
        let mut sums =
            unrolled!([isa.splat_sums(0); P]; Q, |q| [isa.splat_sums(queries[q].starts[0]); P]);
        // The length is not a constant: unrolled, this loop is reordered until it spills.
        for quad in 0..self.quads {
            for p in 0..P {
                for q in 0..Q {
                    sums[q][p] = isa.narrow_dot(
                        sums[q][p],
                        &panels[p][quad + 1],
                        queries[q].quads[quad % MAX_QUADS],
                    );
                }
            }
        }
        for q in 0..Q {
            for (p, &sums) in sums[q].iter().enumerate() {
                let (panel, sums) = (first_panel + p, self.finish(sums, panels[p]));
                let allowed = self.allow(sums, queries[q], 0, panel);
                passing[q][panel] = if TWO_LEVELS {
                    isa.any_at_least(allowed, floors[q])
                } else {
                    isa.at_least(allowed, floors[q])
                };
                if TWO_LEVELS && Self::KEEPS_SUMS {
                    kept[q][panel] = isa.store_sums(sums);
                }
            }
        }
    }

    #[inline(always)]
    fn second_level<const QUADS: usize>(
        &self,
        queries: &[&CoarseQuery],
        pairs: &[i32],
        kept: &[FirstSums; QUERY_RUN],
        passing: &mut [Passing],
    ) {
        let isa = self.isa;
        assert_eq!(self.quads, QUADS);
        for &pair in pairs {
            let (at, panel) = (pair as usize / MAX_PANELS % QUERY_RUN, pair as usize % MAX_PANELS);
            let (query, levels) = (queries[at], [self.panel(0, panel), self.panel(1, panel)]);
            let mut sums = [isa.splat_sums(query.starts[0]), isa.splat_sums(query.starts[1])];
            for quad in 0..QUADS {
                for level in usize::from(Self::KEEPS_SUMS)..2 {
                    sums[level] = isa.narrow_dot(
                        sums[level],
                        &levels[level][quad + 1],
                        query.quads[level * QUADS + quad],
                    );
                }
            }
            let first = if Self::KEEPS_SUMS {
                isa.load_sums(&kept[at][panel])
            } else {
                self.finish(sums[0], levels[0])
            };
            let sums = isa.add_sums(first, self.finish(sums[1], levels[1]));
            passing[at][panel] = isa.at_least(self.allow(sums, query, 1, panel), query.floors[1]);
        }
    }

    #[inline(always)]
    fn panel(&self, level: usize, panel: usize) -> &'a [Codes] {
        assert!(panel < self.panels && !self.lines[level].is_empty());
        let start = panel * (self.quads + 1);
        // SAFETY: `new` checked that a level that is not empty has this many lines for every panel.
        unsafe { self.lines[level].get_unchecked(start..start + self.quads + 1) }
    }

    /// Finishes a product with a panel, and adds the panel's biases.
    #[inline(always)]
    fn finish(&self, sums: I::Sums, panel: &[Codes]) -> I::Sums {
        self.isa.add_sums(
            self.isa.narrow_finish(sums),
            self.isa.load_sums(bytemuck::cast_ref(&panel[0])),
        )
    }

    #[inline(always)]
    fn allow(&self, sums: I::Sums, query: &CoarseQuery, level: usize, panel: usize) -> I::Sums {
        if !WEIGHTED {
            return sums;
        }
        let isa = self.isa;
        let allowances =
            isa.load(&self.headers[panel].weights) * isa.splat(query.allowance_per_weight[level]);
        isa.add_sums(sums, isa.truncate(allowances.min(isa.splat(COARSE_MAX_TERM))))
    }
}
