//! Resizes pixels and turns them upright.
//!
//! The resizer is several times faster down columns than along rows. So both axes are resized
//! downwards with a transposition between, which also gives the eight orientations for little more.

use std::borrow::Cow;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};

use crate::exif::Orientation;
use crate::pixels::{Colours, Pixels};

/// `size` in the same proportions, with `longest` as its longest side.
pub fn scaled(size: [usize; 2], longest: usize) -> [usize; 2] {
    let before = size[0].max(size[1]);
    size.map(|side| ((side * longest + before / 2) / before).max(1))
}

/// The upright image, whose size before it is turned is `size`.
pub fn upright(pixels: &Pixels, size: [usize; 2], orientation: Orientation) -> Cow<'_, [u8]> {
    if orientation == Orientation::default() && pixels.extent == size.map(|side| side as f64) {
        return Cow::Borrowed(&pixels.values);
    }
    let Orientation { mirror_x, mirror_y, transpose } = orientation;
    let ([width, height], channels) = (size, pixels.colours.channels());
    let transposed =
        if pixels.colours == Colours::Grey { transposed_grey } else { transposed_colour };
    let line = pixels.size[0] * channels;
    let values = resize_down(&pixels.values, line, pixels.extent[1], height, mirror_y);
    let values = transposed(values, pixels.size[0]);
    let resized = resize_down(&values, height * channels, pixels.extent[0], width, mirror_x);
    drop(values);
    Cow::Owned(if transpose { resized } else { transposed(resized, height) })
}

/// An upper bound on the bytes that [`upright`] holds at once.
pub fn peak_memory(from: [usize; 2], to: [usize; 2], channels: u64) -> u64 {
    let weights = 128 * (from[0] + from[1] + to[0] + to[1]) as u64;
    2 * channels * from[0].max(to[0]) as u64 * to[1] as u64 + weights
}

/// Makes `rows` rows of the first `extent`, each of `line` bytes.
///
/// The filter is a polynomial and the sums are integers, so no CPU or platform changes a byte.
fn resize_down(values: &[u8], line: usize, extent: f64, rows: usize, mirror: bool) -> Vec<u8> {
    let mut resized = vec![0; line * rows];
    let from = TypedImageRef::<U8>::from_buffer(line as u32, (values.len() / line) as u32, values);
    let to = TypedImage::<U8>::from_buffer(line as u32, rows as u32, &mut resized);
    let (from, mut to) = from.ok().zip(to.ok()).expect("the buffers hold whole rows");
    let options = ResizeOptions::new()
        .resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom))
        .crop(0.0, 0.0, line as f64, extent);
    Resizer::new().resize_typed(&from, &mut to, &options).expect("the extent is within the rows");
    if mirror {
        let (upper, lower) = resized.split_at_mut(rows / 2 * line);
        for (upper, lower) in upper.chunks_exact_mut(line).zip(lower.rchunks_exact_mut(line)) {
            upper.swap_with_slice(lower);
        }
    }
    resized
}

fn transposed_colour(values: Vec<u8>, width: usize) -> Vec<u8> {
    let pixels = values.as_chunks::<3>().0;
    let mut out = vec![[0; 3]; pixels.len()];
    for (x, column) in out.chunks_exact_mut(pixels.len() / width).enumerate() {
        for (pixel, row) in column.iter_mut().zip(pixels.chunks_exact(width)) {
            *pixel = row[x];
        }
    }
    out.into_flattened()
}

/// Works on blocks of 8 × 8, with a row of a block in each of eight integers.
fn transposed_grey(values: Vec<u8>, width: usize) -> Vec<u8> {
    let height = values.len() / width;
    if width.min(height) < 8 {
        return (0..values.len()).map(|at| values[at % height * width + at / height]).collect();
    }
    // The last block of a side overlaps the one before it.
    let starts = |side: usize| (0..side).step_by(8).map(move |start| start.min(side - 8));
    let mut out = vec![0; values.len()];
    for x in starts(width) {
        for y in starts(height) {
            let mut block = [0; 8];
            for (row, bits) in block.iter_mut().enumerate() {
                let at = (y + row) * width + x;
                *bits = u64::from_le(bytemuck::pod_read_unaligned(&values[at..at + 8]));
            }
            exchange_corners::<1>(&mut block, 0x00ff_00ff_00ff_00ff);
            exchange_corners::<2>(&mut block, 0x0000_ffff_0000_ffff);
            exchange_corners::<4>(&mut block, 0x0000_0000_ffff_ffff);
            for (column, bits) in block.iter().enumerate() {
                let at = (x + column) * height + y;
                out[at..at + 8].copy_from_slice(&bits.to_le_bytes());
            }
        }
    }
    out
}

/// In each square of twice `SIDE`, exchanges the top right quarter with the bottom left one.
#[inline(always)]
fn exchange_corners<const SIDE: usize>(block: &mut [u64; 8], left_halves: u64) {
    for pair in 0..4 {
        let upper = pair / SIDE * 2 * SIDE + pair % SIDE;
        let difference = (block[upper] >> (8 * SIDE) ^ block[upper + SIDE]) & left_halves;
        block[upper] ^= difference << (8 * SIDE);
        block[upper + SIDE] ^= difference;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transposing_by_blocks_moves_every_pixel() {
        for [width, height] in [[1, 1], [3, 20], [20, 7], [8, 8], [17, 30], [64, 9]] {
            let values: Vec<u8> = (0..width * height).map(|at| (at * 7 % 251) as u8).collect();
            let column = |x: usize| values[x..].iter().step_by(width).copied();
            let expected: Vec<u8> = (0..width).flat_map(column).collect();
            assert_eq!(transposed_grey(values, width), expected);
        }
    }

    #[test]
    fn a_ramp_keeps_its_place_when_the_last_pixels_are_partly_covered() {
        let values = (0..50 * 40).map(|at| (3 * (at % 50) + 2 * (at / 50)) as u8).collect();
        let pixels =
            Pixels { values, colours: Colours::Grey, size: [50, 40], extent: [49.25, 39.5] };
        let resized = upright(&pixels, [30, 24], Orientation::default());
        for (x, y) in (2..28).flat_map(|x| (2..22).map(move |y| (x, y))) {
            let source = |at: usize, step: f32| (at as f32 + 0.5) * step - 0.5;
            let expected = 3.0 * source(x, 49.25 / 30.0) + 2.0 * source(y, 39.5 / 24.0);
            assert!((f32::from(resized[y * 30 + x]) - expected).abs() <= 1.1, "at {x}, {y}");
        }
    }
}
