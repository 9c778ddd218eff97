//! A leaf: nearby points, quantised into panels of 16.
//!
//! Every row below is one line of 64 bytes, with 32 bits for each of the panel's points. So one
//! instruction multiplies four codes of a query with those of all 16 points.
//!
//! ```text
//!                          point 0    point 1         point 15
//!                        ┌──────────┬──────────┬─────┬──────────┐
//! coarse level 0  bias   │   i32    │   i32    │ ... │   i32    │  read for every query
//!                 quad 0 │ axes 0-3 │ axes 0-3 │ ... │ axes 0-3 │
//!                 ...    │          │          │     │          │
//!                 quad 7 │ 28-31    │ 28-31    │ ... │ 28-31    │
//!                        ├──────────┼──────────┼─────┼──────────┤
//! coarse level 1  the same for axes 32 to 63                       if a point passed level 0
//!                        ├──────────┼──────────┼─────┼──────────┤
//! fine header            │ ‖codes‖², error, weight, id: a line each │  if one passed level 1
//! fine codes      quad 0 │ cols 0-3 │ cols 0-3 │ ... │ cols 0-3 │
//!                 ...    │          │          │     │          │
//!                 quad 31│ 124-127  │ 124-127  │ ... │ 124-127  │
//!                        └──────────┴──────────┴─────┴──────────┘
//! ```
//!
//! That is one panel of SIFT. Each of the four parts is an array of its own, panel after panel, so
//! that the first level of a whole leaf is contiguous.

use bytemuck::{Pod, Zeroable, cast_mut, cast_slice, cast_slice_mut};

use crate::bounds::ROOT_FACTOR;
use crate::index::quantize::{CoarseCodes, Extent, NEVER_PASSES, PointCoordinates, Projection};
use crate::key_rule::KeyRule;
use crate::simd::{
    CoarseLevels, Codes, FinePanels, Grid, Ints, LANES, MAX_PANELS, PanelHeader, prefetch,
};
use crate::tuning::COMPACTION_SHARE;

/// A point on its way into a leaf.
pub struct Entry<'a> {
    pub id: u32,
    pub weight: f32,
    pub coordinates: PointCoordinates<'a>,
}

pub struct Leaf {
    /// Its own fine grid, if the shared one does not suit it.
    pub own_grid: Option<Grid>,
    pub fine: FinePanels,
    /// The levels of the coarse filter; empty where there is none.
    coarse: [Vec<Codes>; 2],
}

impl Leaf {
    /// A leaf on a grid that just holds `entries`.
    pub fn new(projection: &Projection, rule: KeyRule, entries: &[Entry<'_>]) -> Self {
        let panels = entries.len().div_ceil(LANES);
        let zeros = Codes::default();
        let extent = Extent::of(entries.iter().map(|entry| entry.coordinates.centred.blocks));
        let own_grid = (!extent.suits(&projection.shared_grid)).then(|| extent.grid(1.0));
        let step = own_grid.as_ref().unwrap_or(&projection.shared_grid).steps_per_unit.recip();
        let codes = vec![zeros; panels * projection.dim().div_ceil(4)];
        let coarse = projection
            .coarse
            .as_ref()
            .filter(|coarse| !own_grid.as_ref().is_some_and(|grid| coarse.blurs(grid)));
        let lines =
            |level| coarse.filter(|grid| level < grid.levels()).map_or(0, |grid| grid.quads + 1);
        let mut leaf = Self {
            own_grid,
            fine: FinePanels { headers: vec![PanelHeader::zeroed(); panels], codes, step },
            coarse: [0, 1].map(|level| vec![zeros; panels * lines(level)]),
        };
        let mut codes = Vec::new();
        for (position, entry) in entries.iter().enumerate() {
            leaf.set(projection, rule, position, entry, &mut codes);
        }
        for position in entries.len()..panels * LANES {
            leaf.clear(position);
        }
        leaf
    }

    /// Stores a point, which need not lie on the grid's cube. `codes` is scratch space.
    pub fn set(
        &mut self,
        projection: &Projection,
        rule: KeyRule,
        position: usize,
        entry: &Entry<'_>,
        codes: &mut Vec<i32>,
    ) {
        let (panel, lane) = (position / LANES, position % LANES);
        let grid = self.own_grid.as_ref().unwrap_or(&projection.shared_grid);
        let quantised = projection.quantise(entry.coordinates.centred.blocks, grid, 1.0, codes);
        let lines = &mut self.fine.codes[panel * codes.len()..];
        let (fine_offset, coarse_format) = projection.backend.code_formats();
        set_lane(lines, lane, codes, fine_offset);
        // A point outside the cube counts its distance from it as error.
        let steps = quantised.outside_squared.sqrt() * ROOT_FACTOR + quantised.error;
        let header = &mut self.fine.headers[panel];
        header.sums_of_squares.0[lane] = quantised.sum_of_squares;
        header.errors.0[lane] = steps * self.fine.step + entry.coordinates.centred.abs_error;
        header.weights.0[lane] = entry.weight;
        header.ids[lane] = entry.id;
        if let Some(grid) = projection.coarse.as_ref().filter(|_| !self.coarse[0].is_empty()) {
            let mut coarse = CoarseCodes::default();
            grid.encode(projection.backend, entry.coordinates, &mut coarse);
            for (level, quads) in
                self.coarse[..grid.levels()].iter_mut().zip(coarse.query.quads.chunks(grid.quads))
            {
                let lines = &mut level[panel * (grid.quads + 1) + 1..][..grid.quads];
                set_lane(lines, lane, quads, coarse_format.offset);
            }
            self.set_biases(position, grid.biases(&coarse, rule, entry.weight));
        }
    }

    /// Empties a position. An error of minus infinity makes its bound infinite.
    pub fn clear(&mut self, position: usize) {
        self.fine.headers[position / LANES].errors.0[position % LANES] = f32::NEG_INFINITY;
        self.set_biases(position, [NEVER_PASSES, 0]);
    }

    fn set_biases(&mut self, position: usize, biases: [i32; 2]) {
        let lines = self.coarse[0].len() / self.fine.headers.len();
        for (level, bias) in self.coarse.iter_mut().filter(|level| !level.is_empty()).zip(biases) {
            cast_mut::<_, Ints>(&mut level[position / LANES * lines]).0[position % LANES] = bias;
        }
    }

    /// The position and id of each point.
    pub fn points(&self) -> impl Iterator<Item = (usize, u32)> + '_ {
        let lanes =
            self.fine.headers.iter().flat_map(|header| header.errors.0.into_iter().zip(header.ids));
        lanes
            .enumerate()
            .filter(|(_, (error, _))| *error >= 0.0)
            .map(|(position, (_, id))| (position, id))
    }

    /// Closes the gaps between points, keeping their order, if that frees enough panels to pay.
    /// Returns whether it did.
    pub fn compact(&mut self) -> bool {
        let panels = self.fine.headers.len();
        let used = self
            .fine
            .headers
            .iter()
            .flat_map(|header| header.errors.0)
            .filter(|&error| error >= 0.0)
            .count();
        let needed = used.div_ceil(LANES).max(1);
        if panels - needed <= panels / COMPACTION_SHARE {
            return false;
        }
        let sources: Vec<usize> = self.points().map(|(position, _)| position).collect();
        compact_lines(&mut self.fine.headers, panels, needed, &sources);
        for lines in self.coarse.iter_mut().chain([&mut self.fine.codes]) {
            compact_lines(lines, panels, needed, &sources);
        }
        for position in used..needed * LANES {
            self.clear(position);
        }
        true
    }

    #[inline]
    pub fn coarse_levels(&self, rule: KeyRule) -> Option<CoarseLevels<'_>> {
        let panels = self.fine.headers.len();
        let weighted = (rule == KeyRule::Ward).then_some(&*self.fine.headers);
        let quads = (self.coarse[0].len() as u32 / panels as u32).checked_sub(1)? as usize;
        Some(CoarseLevels { lines: [&self.coarse[0], &self.coarse[1]], panels, quads, weighted })
    }

    /// Starts loading a small leaf.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(cast_slice(&self.fine.codes));
        prefetch(cast_slice(&self.fine.headers));
        self.own_grid.iter().for_each(|grid| prefetch(cast_slice(&grid.centre)));
    }

    /// A bit for each half of each panel.
    #[inline]
    pub fn all_halves(&self) -> u64 {
        u64::MAX >> (2 * (MAX_PANELS - self.fine.headers.len()))
    }

    pub fn size_in_bytes(&self) -> usize {
        let lines = self.fine.codes.len()
            + self.coarse.iter().map(Vec::len).sum::<usize>()
            + self.own_grid.as_ref().map_or(0, |grid| grid.centre.len());
        size_of::<Self>() + lines * size_of::<Codes>() + size_of_val(&*self.fine.headers)
    }
}

fn set_lane(lines: &mut [Codes], lane: usize, quads: &[i32], offset: u8) {
    for (line, &quad) in lines.iter_mut().zip(quads) {
        line.set(lane, quad, offset);
    }
}

/// Moves the lane at each of `sources` to the front of panels that are made of 32-bit lanes, and
/// keeps `needed` of them.
fn compact_lines<T: Pod>(items: &mut Vec<T>, panels: usize, needed: usize, sources: &[usize]) {
    let lines: &mut [Ints] = cast_slice_mut(items);
    let per_panel = lines.len() / panels;
    for (panel, sources) in sources.chunks(LANES).enumerate() {
        let mut offsets = [0; LANES];
        for (offset, source) in offsets.iter_mut().zip(sources) {
            *offset = source / LANES * per_panel * LANES + source % LANES;
        }
        for line in 0..per_panel {
            let lanes: &[i32] = cast_slice(&lines[line..]);
            lines[panel * per_panel + line] = Ints(offsets.map(|offset| lanes[offset]));
        }
    }
    items.truncate(items.len() / panels * needed);
}
