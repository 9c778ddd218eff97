//! Composites pixels that end in an alpha sample over a background that keeps them visible.

use crate::pixels::compute_luma;

const WHITE: u8 = 255;
const BLACK: u8 = 0;
/// The background is black only if that gives this many times the contrast that white gives.
const MIN_CONTRAST_RATIO: u64 = 3;
/// The contrast is measured along at most this many rows.
const MAX_SAMPLED_ROWS: usize = 512;

/// Removes the alpha samples in place. A pixel has `COLOURS` samples before its straight alpha.
pub fn flatten<const COLOURS: usize>(values: &mut Vec<u8>, width: usize) {
    let contrast_on_white = measure_contrast::<COLOURS>(values, width, WHITE);
    let contrast_on_black = measure_contrast::<COLOURS>(values, width, BLACK);
    let background =
        if contrast_on_black > MIN_CONTRAST_RATIO * contrast_on_white { BLACK } else { WHITE };
    let pixel_count = values.len() / (COLOURS + 1);
    for index in 0..pixel_count {
        let pixel = &values[index * (COLOURS + 1)..][..=COLOURS];
        let opaque: [u8; COLOURS] =
            std::array::from_fn(|channel| blend(pixel[channel], pixel[COLOURS], background));
        values[index * COLOURS..][..COLOURS].copy_from_slice(&opaque);
    }
    values.truncate(pixel_count * COLOURS);
}

/// Converts premultiplied alpha, the last of `channel_count` samples in each pixel, to straight alpha.
pub fn unpremultiply(values: &mut [u8], channel_count: usize) {
    for pixel in values.chunks_exact_mut(channel_count) {
        if let [colours @ .., alpha @ 1..=254] = pixel {
            let alpha = u16::from(*alpha);
            for colour in colours {
                *colour = ((u16::from(*colour) * 255 + alpha / 2) / alpha).min(255) as u8;
            }
        }
    }
}

#[inline]
fn blend(value: u8, alpha: u8, background: u8) -> u8 {
    let sum = u16::from(value) * u16::from(alpha) + u16::from(background) * u16::from(255 - alpha);
    ((sum + 127) / 255) as u8
}

/// Sums the absolute luma differences of horizontal neighbours, after blending with `background`.
fn measure_contrast<const COLOURS: usize>(values: &[u8], width: usize, background: u8) -> u64 {
    let blend_luma = |pixel: &[u8]| {
        let luma = pixel.first_chunk().map_or(pixel[0], compute_luma);
        blend(luma, pixel[COLOURS], background)
    };
    let rows = values.chunks_exact(width * (COLOURS + 1));
    let row_step = rows.len().div_ceil(MAX_SAMPLED_ROWS);
    let mut contrast = 0;
    for row in rows.step_by(row_step) {
        let mut previous_luma = blend_luma(&row[..=COLOURS]);
        for luma in row.chunks_exact(COLOURS + 1).map(blend_luma) {
            contrast += u64::from(luma.abs_diff(previous_luma));
            previous_luma = luma;
        }
    }
    contrast
}
