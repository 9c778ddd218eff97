//! Reduces 16-bit and floating-point samples to 8 bits, by the range that is in use.

use std::ops::Range;

/// The percentiles come from at most this many pixels.
const MAX_SAMPLED_PIXELS: usize = 1 << 16;
/// One in this many samples is an outlier, at each end of the range.
const SAMPLES_PER_OUTLIER: usize = 500;
/// The fraction of the range that is added at each end, so that ordinary extremes are not clipped.
const MARGIN: f32 = 0.125;
/// An upper bound on the bytes that [`reduce_to_bytes`] allocates besides its result.
pub const PEAK_MEMORY: u64 = (MAX_SAMPLED_PIXELS * 4 * size_of::<f32>()) as u64;

/// A sample of more than 8 bits.
pub trait WideSample: Copy + Into<f32> {
    /// The end of the nominal range, which starts at 0.
    const FULL_SCALE: f32;
}

impl WideSample for u16 {
    const FULL_SCALE: f32 = 65536.0;
}

impl WideSample for f32 {
    const FULL_SCALE: f32 = 1.0;
}

/// Scales the `colour_count` colour samples of each pixel by one common range. If `has_alpha`, each
/// pixel ends in an alpha sample, which is scaled by its nominal range. NaN becomes 0.
pub fn reduce_to_bytes<T: WideSample>(
    samples: &[T],
    colour_count: usize,
    has_alpha: bool,
) -> Vec<u8> {
    let channel_count = colour_count + usize::from(has_alpha);
    let range = match find_used_range(samples, colour_count, channel_count) {
        Some(range) if !fills_nominal_range::<T>(&range) => range,
        _ => 0.0..T::FULL_SCALE,
    };
    let gain = 256.0 / (range.end - range.start);
    let mut bytes: Vec<u8> =
        samples.iter().map(|&sample| ((sample.into() - range.start) * gain) as u8).collect();
    if has_alpha {
        for (byte, &alpha) in
            bytes.iter_mut().zip(samples).skip(colour_count).step_by(channel_count)
        {
            *byte = (alpha.into() * (256.0 / T::FULL_SCALE)) as u8;
        }
    }
    bytes
}

/// An ordinary exposure, which uses at least half of the nominal range, keeps its brightness.
fn fills_nominal_range<T: WideSample>(range: &Range<f32>) -> bool {
    range.start >= 0.0
        && range.end <= T::FULL_SCALE
        && range.end - range.start >= T::FULL_SCALE / 2.0
}

/// Returns the range of the visible colour samples without outliers, or `None` if all are equal.
fn find_used_range<T: WideSample>(
    samples: &[T],
    colour_count: usize,
    channel_count: usize,
) -> Option<Range<f32>> {
    let iter_visible = |pixel_step: usize| {
        samples
            .chunks_exact(channel_count)
            .step_by(pixel_step)
            .filter(|pixel| pixel.get(colour_count).is_none_or(|&alpha| alpha.into() > 0.0))
            .flat_map(|pixel| &pixel[..colour_count])
            .map(|&sample| sample.into())
            .filter(|value: &f32| value.is_finite())
    };
    let [min, max] = iter_visible(1)
        .fold([f32::MAX, f32::MIN], |[min, max], value| [min.min(value), max.max(value)]);
    if min >= max {
        return None;
    }

    // The two extreme values are excluded however frequent they are: they mark saturated, dead and
    // no-data pixels.
    let pixel_count = samples.len() / channel_count;
    let pixel_step = pixel_count.div_ceil(MAX_SAMPLED_PIXELS) | 1;
    let mut values = Vec::with_capacity(pixel_count.div_ceil(pixel_step) * colour_count);
    values.extend(iter_visible(pixel_step).filter(|&value| min < value && value < max));
    let Some(last_index) = values.len().checked_sub(1) else { return Some(min..max) };
    let outlier_count = values.len() / SAMPLES_PER_OUTLIER;
    let low = *values.select_nth_unstable_by(outlier_count, f32::total_cmp).1;
    let high = *values.select_nth_unstable_by(last_index - outlier_count, f32::total_cmp).1;
    let margin = MARGIN * (high - low);
    Some(if low < high { (low - margin).max(min)..(high + margin).min(max) } else { min..max })
}
