//! The bounding box of some points, and the fine filter's grid that is fitted to it.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::bounds::UNDERFLOW_ERROR;
use crate::simd::{Floats, Grid};
use crate::tuning::{MIN_SHARED_GRID_SPAN, OUTLIER_FACTOR};

/// The steps from one side of a grid's cube to the other.
const CUBE_STEPS: f32 = 254.0;

/// The least and greatest value in each column.
pub struct Extent {
    lows: Vec<Floats>,
    highs: Vec<f32>,
}

impl Extent {
    /// The extent of some points, but for any outliers.
    pub fn of<'a>(points: impl ExactSizeIterator<Item = &'a [Floats]> + Clone) -> Self {
        const SAMPLE: usize = 16;
        let (all, count) = (Self::of_all(points.clone()), points.len());
        // Points come in the tree's order, which puts outliers at the ends, so the middle is typical.
        let middle = points.clone().skip(count / 3).step_by((count / SAMPLE / 2).max(1));
        let typical = Self::of_all(middle.take(SAMPLE));
        if all.width() <= OUTLIER_FACTOR * typical.width() || count < SAMPLE {
            return all;
        }
        let cube = typical.grid(OUTLIER_FACTOR);
        Self::of_all(points.filter(|point| Self::of_all(std::iter::once(*point)).fits(&cube)))
    }

    fn of_all<'a>(mut points: impl Iterator<Item = &'a [Floats]>) -> Self {
        let mut lows = points.next().expect("an extent has a point").to_vec();
        let mut highs: Vec<f32> = cast_slice(&lows).to_vec();
        for point in points {
            let columns = cast_slice_mut::<_, f32>(&mut lows).iter_mut().zip(&mut highs);
            for ((low, high), &value) in columns.zip(cast_slice::<_, f32>(point)) {
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
            }
        }
        Self { lows, highs }
    }

    fn spans(&self) -> impl Iterator<Item = (f32, f32)> {
        cast_slice::<_, f32>(&self.lows).iter().copied().zip(self.highs.iter().copied())
    }

    /// That of the widest column. It is never 0, so that a step can be divided by.
    fn width(&self) -> f32 {
        self.spans().fold(CUBE_STEPS * UNDERFLOW_ERROR, |width, (low, high)| width.max(high - low))
    }

    /// The grid whose cube is `room` times as wide as it has to be.
    pub fn grid(&self, room: f32) -> Grid {
        let mut centre = self.lows.clone();
        for (centre, (low, high)) in
            cast_slice_mut::<_, f32>(&mut centre).iter_mut().zip(self.spans())
        {
            *centre = low.midpoint(high);
        }
        Grid { centre, steps_per_unit: CUBE_STEPS / (self.width() * room) }
    }

    /// A grid whose step is a power of two and whose centre is a whole number of steps, so that
    /// bytes and bits lie on it exactly. Its cube may be a hundredth too narrow, since bytes span
    /// 255 steps and a cube only 254.
    pub fn power_of_two_grid(&self) -> Grid {
        let mut grid = self.grid(0.99);
        grid.steps_per_unit = grid.steps_per_unit.log2().floor().exp2();
        for centre in cast_slice_mut::<_, f32>(&mut grid.centre) {
            *centre = (*centre * grid.steps_per_unit).round() / grid.steps_per_unit;
        }
        grid
    }

    /// Whether the points lie in the grid's cube, or at most two steps outside it.
    fn fits(&self, grid: &Grid) -> bool {
        let half = (CUBE_STEPS / 2.0 + 2.0) / grid.steps_per_unit;
        self.spans()
            .zip(cast_slice::<_, f32>(&grid.centre))
            .all(|((low, high), centre)| centre - low <= half && high - centre <= half)
    }

    /// Whether `grid` serves these points nearly as well as their own would.
    pub fn suits(&self, grid: &Grid) -> bool {
        self.width() * grid.steps_per_unit >= MIN_SHARED_GRID_SPAN * CUBE_STEPS && self.fits(grid)
    }
}
