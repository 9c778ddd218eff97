//! The extent and the spatial distribution of an image's keypoints.

use crate::spot::{Canvas, OUT_OF_RANGE, find_bounds};
use crate::tuning::MAX_LAYOUT_DISTANCE;

/// The maximum number of cells in a [`KeypointLayout`].
pub const CELL_COUNT: usize = 256;

/// Keypoint counts on a grid of roughly square cells. The grid covers the bounding box of an
/// image's keypoints, without distant outliers. It is derived from the postings, and never stored.
#[derive(Debug, Clone)]
pub struct KeypointLayout {
    /// The diagonal of the bounding box, in pixels. It substitutes for the unknown image size.
    pub diagonal: f32,
    /// The width of the bounding box, in pixels.
    pub width: f32,
    /// The top left corner of the bounding box, as an offset from the canvas origin.
    origin: [f32; 2],
    cells_per_pixel: [f32; 2],
    /// The numbers of columns and rows.
    pub shape: [usize; 2],
    /// Saturating counts, in row-major order.
    pub counts: [u8; CELL_COUNT],
}

impl KeypointLayout {
    /// Counts the quantized `positions` of one image. Their order has no effect.
    pub fn new(canvas: &Canvas, positions: impl Iterator<Item = [u16; 2]>) -> Self {
        let offsets: Vec<_> = positions
            .filter(|&position| position != OUT_OF_RANGE)
            .map(|position| canvas.dequantize(position))
            .collect();
        let [min, max] = find_bounds(&offsets, MAX_LAYOUT_DISTANCE);
        let [width, height] = [0, 1].map(|axis| max[axis] - min[axis]);
        let column_count = (CELL_COUNT as f32 * width / height).sqrt().round() as usize;
        let column_count = column_count.clamp(1, CELL_COUNT);
        let row_count = CELL_COUNT / column_count;
        // The margin keeps the maximum coordinates inside the last column and row.
        let get_density = |count: usize, side: f32| (count as f32 - 0.01) / side.max(1e-6);
        let mut layout = Self {
            diagonal: libm::hypotf(width, height),
            width,
            origin: min,
            cells_per_pixel: [get_density(column_count, width), get_density(row_count, height)],
            shape: [column_count, row_count],
            counts: [0; CELL_COUNT],
        };
        layout.counts = layout.count_per_cell(offsets.into_iter());
        layout
    }

    /// Counts the `offsets` in each cell, up to 255. Offsets outside the grid are ignored.
    pub fn count_per_cell(&self, offsets: impl Iterator<Item = [f32; 2]>) -> [u8; CELL_COUNT] {
        let mut counts = [0_u8; CELL_COUNT];
        for cell in offsets.filter_map(|offset| self.find_cell(offset)) {
            counts[cell] = counts[cell].saturating_add(1);
        }
        counts
    }

    /// Returns the index of the cell that contains `offset`, or `None` outside the grid.
    #[inline]
    pub fn find_cell(&self, offset: [f32; 2]) -> Option<usize> {
        let [column_count, row_count] = self.shape;
        let [x, y] =
            [0, 1].map(|axis| (offset[axis] - self.origin[axis]) * self.cells_per_pixel[axis]);
        let is_inside =
            (0.0..column_count as f32).contains(&x) && (0.0..row_count as f32).contains(&y);
        is_inside.then(|| usize::from(y as u8) * column_count + usize::from(x as u8))
    }
}
