//! Keypoints in six bytes.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use visword_core::descriptors::Keypoint;

use crate::tuning::MAX_QUANTIZED_DISTANCE;

pub const STEPS_PER_OCTAVE: f32 = 8.0;
pub const STEPS_PER_TURN: f32 = 256.0;
/// The position of a keypoint that its canvas does not cover. Verification ignores such keypoints.
pub const OUT_OF_RANGE: [u16; 2] = [u16::MAX; 2];

/// A keypoint on its image's [`Canvas`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Spot {
    pub position: [u16; 2],
    /// The logarithm of the scale. It wraps, as the angle does, since only differences matter.
    pub scale: u8,
    pub angle: u8,
}

/// A grid of 65,536 × 65,536 positions that covers an image's keypoints, without distant outliers.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Canvas {
    origin: [f32; 2],
    /// A power of two, so that whole and half pixels stay exact.
    step: f32,
    /// The diagonal of the covered keypoints' bounding box, which the stored format requires.
    /// Outliers may inflate it, so verification uses the diagonal of the `KeypointLayout`.
    diagonal: f32,
    /// Whether the keypoints have scales, and angles that are not all alike.
    pub is_oriented: bool,
}

impl Canvas {
    /// For at least one keypoint.
    pub fn around(keypoints: &[Keypoint]) -> Self {
        let positions: Vec<_> = keypoints.iter().map(|keypoint| [keypoint.x, keypoint.y]).collect();
        let [[left, top], [right, bottom]] = find_bounds(&positions, MAX_QUANTIZED_DISTANCE);
        let side = (right - left).max(bottom - top).max(1e-6);
        // One step is to spare, since the origin is rounded down to a whole one.
        let step = libm::exp2f(libm::log2f(side / f32::from(u16::MAX - 2)).ceil());
        Self {
            origin: [left, top].map(|least| (least / step).floor() * step),
            step,
            diagonal: libm::hypotf(right - left, bottom - top),
            is_oriented: keypoints.iter().all(|it| it.scale > 0.0)
                && keypoints.iter().any(|it| it.angle != keypoints[0].angle),
        }
    }

    pub fn spot(&self, keypoint: &Keypoint) -> Spot {
        let quantize = |value: f32, axis: usize| ((value - self.origin[axis]) / self.step).round();
        let steps = [quantize(keypoint.x, 0), quantize(keypoint.y, 1)];
        let is_covered = steps.iter().all(|steps| (0.0..f32::from(u16::MAX)).contains(steps));
        let wrapped = |steps: f32| if self.is_oriented { steps.round() as i32 as u8 } else { 0 };
        Spot {
            position: if is_covered { steps.map(|steps| steps as u16) } else { OUT_OF_RANGE },
            scale: wrapped(libm::log2f(keypoint.scale) * STEPS_PER_OCTAVE),
            angle: wrapped(keypoint.angle / TAU * STEPS_PER_TURN),
        }
    }

    /// A spot's distance from the origin along each axis, in pixels. Unlike its position, that is
    /// never large beside the image.
    pub fn offset(&self, spot: Spot) -> [f32; 2] {
        self.dequantize(spot.position)
    }

    /// Converts a quantized `position` to an offset from the origin, in pixels.
    pub fn dequantize(&self, position: [u16; 2]) -> [f32; 2] {
        position.map(|steps| f32::from(steps) * self.step)
    }

    /// The quantization step, in pixels.
    pub fn step(&self) -> f32 {
        self.step
    }

    /// The keypoint that a spot stands for, to within its steps.
    pub fn keypoint(&self, spot: Spot) -> Keypoint {
        let [x, y] = [0, 1].map(|axis| self.origin[axis] + self.offset(spot)[axis]);
        let scale = libm::exp2f(f32::from(spot.scale as i8) / STEPS_PER_OCTAVE);
        let angle = f32::from(spot.angle) * (TAU / STEPS_PER_TURN);
        if self.is_oriented { Keypoint { x, y, scale, angle } } else { Keypoint::at(x, y) }
    }

    pub fn origin(&self) -> [f32; 2] {
        self.origin
    }
}

/// Returns the minimum and maximum corners of the bounding box of `positions`, without outliers.
///
/// The interdecile box spans the first to the ninth decile on each axis. An outlier lies outside it
/// by more than `max_distance` times its longer side.
pub fn find_bounds(positions: &[[f32; 2]], max_distance: f32) -> [[f32; 2]; 2] {
    let Some(last_index) = positions.len().checked_sub(1) else { return [[0.0; 2]; 2] };
    let decile_index = positions.len() / 10;
    let deciles = [0, 1].map(|axis| {
        let mut values: Vec<_> = positions.iter().map(|position| position[axis]).collect();
        [decile_index, last_index - decile_index]
            .map(|index| *values.select_nth_unstable_by(index, f32::total_cmp).1)
    });
    let [width, height] = deciles.map(|[low, high]| high - low);
    let side = width.max(height);
    let margin = if side > 0.0 { max_distance * side } else { f32::INFINITY };
    let ranges = deciles.map(|[low, high]| low - margin..=high + margin);
    let mut min = [f32::MAX; 2];
    let mut max = [f32::MIN; 2];
    for &[x, y] in positions {
        if ranges[0].contains(&x) && ranges[1].contains(&y) {
            min = [min[0].min(x), min[1].min(y)];
            max = [max[0].max(x), max[1].max(y)];
        }
    }
    [min, max]
}
