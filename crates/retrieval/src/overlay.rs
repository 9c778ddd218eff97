//! Distinguishes a copy of a picture from an overlay, such as a watermark or an app's frame.
//!
//! Both are rendered from the same pixels, so their correspondences fit a scaling and a translation
//! to about a pixel, which two exposures of a scene rarely do. A copy then agrees wherever both
//! images have keypoints. An overlay agrees only where it was drawn.

use std::ops::Range;

use crate::geometry::{Correspondences, PixelAlignment, transform_point};
use crate::layout::{CELL_COUNT, KeypointLayout};
use crate::tuning::{MIN_AGREEING_CELLS, MIN_LOCAL_INLIERS, MIN_WINDOW_INLIERS};

/// How a [`PixelAlignment`]'s inliers are distributed over the cells of the image's layout.
pub struct Coverage<'a> {
    alignment: &'a PixelAlignment,
    correspondences: &'a Correspondences,
    layout: &'a KeypointLayout,
    /// The query's keypoints in each cell, after the alignment's transform.
    query_counts: [u8; CELL_COUNT],
    inlier_counts: [u8; CELL_COUNT],
}

impl<'a> Coverage<'a> {
    /// `query_offsets` and `layout` are the keypoints of the query and of the image, matched or not.
    pub fn new(
        alignment: &'a PixelAlignment,
        correspondences: &'a Correspondences,
        query_offsets: &[[f32; 2]],
        layout: &'a KeypointLayout,
    ) -> Self {
        let transformed =
            query_offsets.iter().map(|&offset| transform_point(&alignment.transform, offset));
        let inliers = alignment.inliers.iter().map(|&index| correspondences.ends(index)[1]);
        let query_counts = layout.count_per_cell(transformed);
        let inlier_counts = layout.count_per_cell(inliers);
        Self { alignment, correspondences, layout, query_counts, inlier_counts }
    }

    /// Whether the inliers cover the region in which both images have keypoints.
    pub fn is_complete(&self) -> bool {
        let [column_count, row_count] = self.layout.shape;
        let shared_cells: Vec<_> = (0..column_count * row_count)
            .filter(|&cell| self.get_max_inliers(cell) > 0)
            .map(|cell| [cell % column_count, cell / column_count])
            .collect();
        !shared_cells.is_empty()
            && self.do_most_cells_agree(&shared_cells)
            && !self.has_disagreeing_window(&shared_cells)
    }

    /// Whether the correspondence at `index` is an inlier, or has both keypoints in cells with
    /// inliers. The latter includes an overlay's variable parts, such as the digits of a date.
    pub fn contains(&self, index: usize) -> bool {
        let [source, target] = self.correspondences.ends(index);
        self.alignment.inliers.binary_search(&index).is_ok()
            || self.covers_query_offset(source) && self.covers_image_offset(target)
    }

    /// Returns the `query_offsets` and the image's layout without the cells that have inliers.
    pub fn subtract_from(&self, query_offsets: &[[f32; 2]]) -> (Vec<[f32; 2]>, KeypointLayout) {
        let mut remaining_offsets = query_offsets.to_vec();
        remaining_offsets.retain(|&offset| !self.covers_query_offset(offset));
        let mut remaining_layout = self.layout.clone();
        for (count, &inlier_count) in remaining_layout.counts.iter_mut().zip(&self.inlier_counts) {
            if inlier_count > 0 {
                *count = 0;
            }
        }
        (remaining_offsets, remaining_layout)
    }

    fn covers_query_offset(&self, offset: [f32; 2]) -> bool {
        self.covers_image_offset(transform_point(&self.alignment.transform, offset))
    }

    fn covers_image_offset(&self, offset: [f32; 2]) -> bool {
        self.layout.find_cell(offset).is_some_and(|cell| self.inlier_counts[cell] > 0)
    }

    /// Inliers are one to one, so the image with fewer keypoints in a `cell` limits them.
    fn get_max_inliers(&self, cell: usize) -> u8 {
        self.query_counts[cell].min(self.layout.counts[cell])
    }

    /// Whether most `shared_cells` have enough inliers in their 3 × 3 neighbourhoods. A logo, a bar
    /// and a sparse tiling fail this test.
    fn do_most_cells_agree(&self, shared_cells: &[[usize; 2]]) -> bool {
        let shape = self.layout.shape;
        let max_inliers = SummedAreaTable::new(shape, |cell| self.get_max_inliers(cell));
        let inliers = SummedAreaTable::new(shape, |cell| self.inlier_counts[cell]);
        let agreeing_cells = shared_cells.iter().filter(|cell| {
            let window =
                [0, 1].map(|axis| cell[axis].saturating_sub(1)..shape[axis].min(cell[axis] + 2));
            inliers.sum(&window) >= MIN_LOCAL_INLIERS * max_inliers.sum(&window)
        });
        agreeing_cells.count() as f32 >= MIN_AGREEING_CELLS * shared_cells.len() as f32
    }

    /// Whether some window of half the shared region's width and height has far fewer inliers than
    /// the inlier rate outside it predicts. A frame fails this test even if it has most keypoints.
    fn has_disagreeing_window(&self, shared_cells: &[[usize; 2]]) -> bool {
        let region = [0, 1].map(|axis| {
            let coordinates = shared_cells.iter().map(|cell| cell[axis]);
            coordinates.clone().min().unwrap_or(0)..coordinates.max().unwrap_or(0) + 1
        });
        let tables = [&self.query_counts, &self.layout.counts, &self.inlier_counts]
            .map(|counts| SummedAreaTable::new(self.layout.shape, |cell| counts[cell]));
        let sum_all = |window: &[Range<usize>; 2]| tables.each_ref().map(|table| table.sum(window));
        let [query_total, image_total, inlier_total] = sum_all(&region);
        let [width, height] = region.each_ref().map(|range| range.len().div_ceil(2));
        let [columns, rows] = region;
        (rows.start..=rows.end - height).any(|top| {
            (columns.start..=columns.end - width).any(|left| {
                let [query_count, image_count, inlier_count] =
                    sum_all(&[left..left + width, top..top + height]);
                let outside_count = (query_total - query_count).min(image_total - image_count);
                let outside_rate = (inlier_total - inlier_count) / (outside_count + 1.0);
                let expected_count = outside_rate * query_count.min(image_count);
                // Adding 1 to both counts keeps a window with few keypoints from being significant.
                inlier_count + 1.0 < MIN_WINDOW_INLIERS * (expected_count + 1.0)
            })
        })
    }
}

/// Sums a grid's counts over any rectangle of cells in constant time.
struct SummedAreaTable {
    row_stride: usize,
    sums: Vec<u32>,
}

impl SummedAreaTable {
    /// `get_count` takes a cell's row-major index.
    fn new([column_count, row_count]: [usize; 2], get_count: impl Fn(usize) -> u8) -> Self {
        let row_stride = column_count + 1;
        let mut sums = vec![0; row_stride * (row_count + 1)];
        for row in 0..row_count {
            let mut row_sum = 0;
            for column in 0..column_count {
                row_sum += u32::from(get_count(row * column_count + column));
                let index_above = row * row_stride + column + 1;
                sums[index_above + row_stride] = sums[index_above] + row_sum;
            }
        }
        Self { row_stride, sums }
    }

    fn sum(&self, [columns, rows]: &[Range<usize>; 2]) -> f32 {
        let sum_above = |row: usize| {
            self.sums[row * self.row_stride + columns.end]
                - self.sums[row * self.row_stride + columns.start]
        };
        (sum_above(rows.end) - sum_above(rows.start)) as f32
    }
}
