//! Transposition in place, so that a column-major file needs no second copy.

use crate::axes::Axes;

/// Values transposed together through a buffer that stays in the cache. A power of two would
/// make its lines compete for the same places there.
const TILE: usize = 60_000;

/// Puts the values of an array with these `axes` in order: image by image, row by row.
pub(crate) fn to_row_major<T: Copy>(values: &mut [T], axes: Axes) {
    let [images, rows, dim] = [axes.images.unwrap_or(1), axes.rows, axes.dim].map(|it| it as usize);
    if axes.column_major {
        let stored = if axes.columns_first { [images, dim, rows] } else { [images, rows, dim] };
        reverse_axes(values, stored);
    }
    if axes.columns_first && !values.is_empty() {
        values.chunks_mut(rows * dim).for_each(|image| transpose(image, dim, rows));
    }
}

/// Turns an array of `shape` stored first axis fastest into one stored last axis fastest.
fn reverse_axes<T: Copy>(values: &mut [T], [images, rows, dim]: [usize; 3]) {
    if !values.is_empty() {
        transpose(values, dim, images * rows);
        transpose_runs(values, rows, images, dim);
    }
}

/// Transposes `height` lines of `width` values: gathers tiles of whole runs, then turns each tile.
fn transpose<T: Copy>(values: &mut [T], height: usize, width: usize) {
    let run = (TILE / height).max(16);
    let even = width - width % run;
    let ends: Vec<T> = values.chunks(width).flat_map(|line| &line[even..]).copied().collect();
    for line in 1..height {
        values.copy_within(line * width..line * width + even, line * even);
    }
    let (tiles, last_tile) = values.split_at_mut(height * even);
    last_tile.copy_from_slice(&ends);
    transpose_runs(tiles, height, even / run, run);

    let mut copy = ends;
    for tile in values.chunks_mut(height * run) {
        copy.clear();
        copy.extend_from_slice(tile);
        let stride = tile.len() / height;
        for (column, turned) in tile.chunks_mut(height).enumerate() {
            turned
                .iter_mut()
                .zip(copy.chunks_exact(stride))
                .for_each(|(to, line)| *to = line[column]);
        }
    }
}

/// Transposes a `height` by `width` grid whose cells are runs of `run` values, cycle by cycle.
fn transpose_runs<T: Copy>(values: &mut [T], height: usize, width: usize, run: usize) {
    if height == 1 || width <= 1 {
        return;
    }
    let mut placed = vec![false; height * width];
    let mut carried = Vec::with_capacity(run);
    for start in 0..placed.len() {
        carried.clear();
        carried.extend_from_slice(&values[start * run..][..run]);
        let mut cell = start;
        while !placed[start] {
            cell = cell % width * height + cell / width;
            carried.swap_with_slice(&mut values[cell * run..][..run]);
            placed[cell] = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_reaches_its_place() {
        for shape in [[1, 1, 1], [1, 7, 3], [4, 5, 6], [1, 1500, 128], [3, 468, 128], [2, 19, 5000]]
        {
            let [images, rows, dim] = shape;
            let row_major = |at: usize| {
                let (image, row, column) = (at % images, at / images % rows, at / (images * rows));
                (image * rows + row) * dim + column
            };
            let mut values: Vec<usize> = (0..images * rows * dim).map(row_major).collect();
            reverse_axes(&mut values, shape);
            assert!(values.iter().copied().eq(0..values.len()), "{shape:?}");
        }
    }
}
