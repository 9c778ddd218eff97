//! The map from rows to the coordinates that bounds work in. It moves no two points apart, beyond
//! an error that it states for each point.

use bytemuck::{cast_slice, cast_slice_mut};
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::axes::{self, Transform, quantile};
use super::coarse_grid::CoarseGrid;
use super::extent::Extent;
use super::projected::{LeadingCoordinates, ProjectedPoint};
use crate::batches::{batch_len, spread};
use crate::bounds::{self, AXIS_FACTOR, MAX_WEIGHT};
use crate::control::{Cancelled, Control};
use crate::descriptors::{Points, Row};
use crate::key_rule::KeyRule;
use crate::simd::{Backend, Floats, Grid, LANES, MAX_PANELS, Quantised};
use crate::tuning::{
    self, AXIS_SAMPLE, AXIS_SAMPLE_VALUES, FAR_OUTSIDE, MIN_WIDE_AXIS_SAMPLE, QUERIES_PER_TASK,
    QUERY_VALUES_PER_TASK, SHARED_GRID_ROOM, SPARE_AXES, WORKING_MAGNITUDE,
};

#[derive(Debug, Clone)]
pub struct Projection {
    pub backend: Backend,
    origin: Vec<f64>,
    /// A power of two, so that scaling rounds nothing.
    scale: f64,
    /// For each column, its part in every leading axis.
    basis: Vec<Floats>,
    /// 0 if the points fit in one leaf: every search looks at all of them anyway.
    leading_blocks: usize,
    /// The fine grid of every leaf that is spread widely. A query is put on it only once.
    pub shared_grid: Grid,
    /// Absent if no coarse filter would pay.
    pub coarse: Option<CoarseGrid>,
}

impl Projection {
    /// Fits a projection to the points `0..count`.
    pub fn fit(points: &impl Points, count: usize, transform: Transform, backend: Backend) -> Self {
        let dim = points.dim();
        let fits_one_leaf = count <= MAX_PANELS * LANES;
        let taken = sample_len(count, dim);
        let mut sample = DMatrix::zeros(dim, taken);
        for (at, column) in sample.as_mut_slice().chunks_exact_mut(dim).enumerate() {
            backend.accumulate(points.point(spread(at, taken, count) as u32), 1.0, column);
        }
        let (origin, scale) = choose_frame(&sample);
        let mut projection = Self {
            backend,
            origin,
            scale,
            basis: Vec::new(),
            leading_blocks: 0,
            shared_grid: Grid::default(),
            coarse: None,
        };
        if fits_one_leaf {
            return projection;
        }
        let variance_shares = projection.fit_axes(&axes::winsorize(sample.clone()), transform);
        let project = |row: &[f64]| {
            let mut point = ProjectedPoint::default();
            projection.apply(Row::Doubles(row), &mut point);
            point
        };
        let sample: Vec<_> = sample.as_slice().chunks_exact(dim).map(project).collect();
        let coordinates: Vec<_> = sample.iter().map(ProjectedPoint::coordinates).collect();
        projection.shared_grid = projection.fit_shared_grid(&sample);
        projection.coarse =
            CoarseGrid::fit(&coordinates, dim, variance_shares, backend.code_formats().1);
        projection
    }

    /// The most memory that [`Self::fit`] takes.
    pub fn peak_memory(count: usize, dim: usize) -> u64 {
        let sample = (sample_len(count, dim) * dim) as u64;
        if count <= MAX_PANELS * LANES {
            return 8 * (sample + dim as u64);
        }
        // The sample once as float64 and four times as float32, and the axes in three float64 stages.
        24 * sample + 24 * (dim * (tuning::leading_axes(dim) + SPARE_AXES)) as u64
    }

    /// Chooses the leading axes, and returns the share of the variance in half and in all of them.
    fn fit_axes(&mut self, sample: &DMatrix<f32>, transform: Transform) -> [f32; 2] {
        let (dim, wanted) = (self.dim(), tuning::leading_axes(self.dim()));
        self.leading_blocks = wanted / LANES;
        // Axes look better than they are on the points that they were fitted to, so every eighth
        // point is held out to measure them.
        let (held_out, fitted): (Vec<usize>, Vec<usize>) =
            (0..sample.ncols()).partition(|at| at % 8 == 0);
        let (held_out, fitted) = (sample.select_columns(&held_out), sample.select_columns(&fitted));
        let directions = match transform {
            Transform::Pca => {
                Some(axes::principal_axes(&fitted, wanted)).filter(axes::is_orthonormal)
            }
            Transform::Haar => Some(axes::haar_axes(dim, wanted)),
            Transform::None => None,
        };
        let directions = directions.unwrap_or_else(|| DMatrix::identity(dim, wanted.min(dim)));
        self.basis = pack_basis(&directions, self.leading_blocks);
        let coordinates = directions.transpose().cast::<f32>() * &held_out;
        [wanted / 2, wanted].map(|count| {
            coordinates.rows(0, count.min(coordinates.nrows())).norm_squared()
                / held_out.norm_squared()
        })
    }

    /// Bytes and bits lie exactly on a grid whose step is a power of two; others want the finest.
    fn fit_shared_grid(&self, sample: &[ProjectedPoint]) -> Grid {
        let extent = Extent::of(sample.iter().map(|point| &*point.centred));
        let error = |grid: &Grid| {
            let of_point = |point: &ProjectedPoint| {
                self.quantise(&point.centred, grid, 1.0, &mut Vec::new()).error
            };
            sample.iter().take(LANES).map(of_point).sum::<f32>() / grid.steps_per_unit
        };
        let (finest, whole) = (extent.grid(SHARED_GRID_ROOM), extent.power_of_two_grid());
        if error(&whole) < error(&finest) { whole } else { finest }
    }

    pub fn dim(&self) -> usize {
        self.origin.len()
    }

    /// How many leading coordinates can be other than zero.
    fn axes(&self) -> usize {
        (self.leading_blocks * LANES).min(self.dim().next_power_of_two())
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.basis) + size_of_val(&*self.origin)
    }

    /// A key in projected units.
    pub fn scale_key(&self, key: f64) -> f64 {
        key * self.scale * self.scale
    }

    /// A point's weight in projected units. Ward's weights have no unit.
    pub fn scale_weight(&self, rule: KeyRule, weight: f64) -> f32 {
        match rule {
            KeyRule::Additive => self.scale_key(weight).min(MAX_WEIGHT) as f32,
            KeyRule::Ward => weight as f32,
        }
    }

    /// Fills in the centred coordinates alone, and returns their norm.
    pub fn centre(&self, row: Row<'_>, out: &mut ProjectedPoint) -> f32 {
        let blocks = self.dim().div_ceil(LANES);
        out.centred.resize(blocks, Floats::default());
        out.centred[blocks - 1] = Floats::default();
        let (norm, was_rounded) =
            self.backend.centre(row, &self.origin, self.scale, &mut out.centred);
        out.centred_error = bounds::centred_error(norm, was_rounded);
        norm
    }

    /// Fills in both kinds of coordinates.
    pub fn apply(&self, row: Row<'_>, out: &mut ProjectedPoint) {
        let norm = self.centre(row, out);
        out.leading.resize(self.leading_blocks, Floats::default());
        if self.leading_blocks == 0 {
            return;
        }
        let padded = &cast_slice(&out.centred)[..self.basis.len() / self.leading_blocks];
        self.backend.rotate(padded, &self.basis, &mut out.leading);
        out.leading_error = bounds::leading_error(out.centred_error, norm, self.dim(), self.axes());
    }

    /// The leading coordinates of the points `ids`.
    pub fn apply_to_all(
        &self,
        points: &impl Points,
        ids: &[u32],
        control: &Control,
    ) -> Result<LeadingCoordinates, Cancelled> {
        let points_per_task = batch_len(QUERY_VALUES_PER_TASK, self.dim() as u64, QUERIES_PER_TASK);
        let blocks_per_point = self.leading_blocks;
        let mut blocks: Vec<Floats> = bytemuck::zeroed_vec(ids.len() * blocks_per_point);
        let mut abs_errors = vec![0.0; ids.len()];
        if blocks_per_point > 0 {
            let tasks = blocks
                .par_chunks_mut(points_per_task * blocks_per_point)
                .zip(abs_errors.par_chunks_mut(points_per_task))
                .zip(ids.par_chunks(points_per_task));
            tasks.try_for_each(|((blocks, abs_errors), ids)| {
                let mut point = ProjectedPoint::default();
                let outputs = blocks.chunks_exact_mut(blocks_per_point).zip(abs_errors);
                for ((leading, abs_error), &id) in outputs.zip(ids) {
                    self.apply(points.point(id), &mut point);
                    leading.copy_from_slice(&point.leading);
                    *abs_error = point.leading_error;
                }
                control.check()
            })?;
        }
        Ok(LeadingCoordinates { blocks, blocks_per_point, abs_errors, axes: self.axes() })
    }

    /// Puts centred coordinates on a fine `grid`, scaled toward its centre by `rescale`, and leaves
    /// their quads in `codes`.
    #[inline]
    pub fn quantise(
        &self,
        centred: &[Floats],
        grid: &Grid,
        rescale: f32,
        codes: &mut Vec<i32>,
    ) -> Quantised {
        codes.resize(centred.len() * LANES / 4, 0);
        let quantised = self.backend.quantise(centred, grid, rescale, cast_slice_mut(codes));
        codes.truncate(self.dim().div_ceil(4));
        quantised
    }

    /// Quantises a query, which is clamped to the cube or, if [`FAR_OUTSIDE`], scaled into it.
    #[inline]
    pub fn quantise_query(
        &self,
        centred: &[Floats],
        grid: &Grid,
        codes: &mut Vec<i32>,
    ) -> Quantised {
        /// Just under the largest code, so that rounding leaves the scaled query inside.
        const LARGEST: f32 = 126.9;
        let clamped = self.quantise(centred, grid, 1.0, codes);
        if FAR_OUTSIDE.contains(&clamped.outside_squared) {
            self.quantise(centred, grid, LARGEST / clamped.largest, codes)
        } else {
            clamped
        }
    }
}

/// How many of `count` points a projection is fitted to.
fn sample_len(count: usize, dim: usize) -> usize {
    /// Enough to choose an origin and a scale, which is all that a single leaf needs.
    const FRAME_SAMPLE: usize = 8;
    if count <= MAX_PANELS * LANES {
        return count.min(FRAME_SAMPLE);
    }
    let wanted = (count / 8).clamp(*AXIS_SAMPLE.start(), *AXIS_SAMPLE.end());
    batch_len(AXIS_SAMPLE_VALUES, dim as u64, MIN_WIDE_AXIS_SAMPLE..=wanted)
}

/// An origin that takes out common offsets, and a scale that keeps squares within `f32`.
fn choose_frame(sample: &DMatrix<f64>) -> (Vec<f64>, f64) {
    /// The largest point sets the scale, unless that would leave the median one this far below it,
    /// where its squares underflow.
    const MAX_RANGE: f64 = (1_u64 << 45) as f64;
    // The value nearest to zero makes no coordinate larger, so small ones keep their precision.
    let origin: Vec<f64> =
        sample.row_iter().map(|values| 0.0_f64.clamp(values.min(), values.max())).collect();
    let magnitude = |point: &[f64]| {
        point
            .iter()
            .zip(&origin)
            .fold(0.0, |most, (value, origin)| (value - origin).abs().max(most))
    };
    let mut magnitudes: Vec<f64> =
        sample.as_slice().chunks_exact(origin.len()).map(magnitude).collect();
    magnitudes.retain(|&magnitude| magnitude > 0.0);
    if magnitudes.is_empty() {
        return (origin, 1.0);
    }
    let typical = quantile(&mut magnitudes, 1.0).min(quantile(&mut magnitudes, 0.5) * MAX_RANGE);
    (origin, 2_f64.powi((WORKING_MAGNITUDE / typical).log2() as i32))
}

/// Lays axes out for the `rotate` kernel, which takes columns four at a time.
fn pack_basis(axes: &DMatrix<f64>, blocks: usize) -> Vec<Floats> {
    let mut basis = vec![Floats::default(); axes.nrows().next_multiple_of(4) * blocks];
    for (parts, out) in axes.row_iter().zip(basis.chunks_exact_mut(blocks)) {
        for (part, out) in parts.iter().zip(cast_slice_mut::<_, f32>(out)) {
            *out = (part * AXIS_FACTOR) as f32;
        }
    }
    basis
}
