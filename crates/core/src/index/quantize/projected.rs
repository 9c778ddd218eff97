//! Points in projected coordinates.

use bytemuck::cast_slice;

use crate::simd::Floats;

/// Coordinates, padded with zeros to whole blocks.
#[derive(Clone, Copy)]
pub struct Coordinates<'a> {
    pub blocks: &'a [Floats],
    /// The distance from these to the point's exact coordinates is at most this.
    pub abs_error: f32,
}

/// Both kinds of coordinates of one point.
#[derive(Clone, Copy)]
pub struct PointCoordinates<'a> {
    pub centred: Coordinates<'a>,
    pub leading: Coordinates<'a>,
}

/// Reusable room for one point's coordinates.
#[derive(Debug, Clone, Default)]
pub struct ProjectedPoint {
    pub centred: Vec<Floats>,
    pub centred_error: f32,
    pub leading: Vec<Floats>,
    pub leading_error: f32,
}

impl ProjectedPoint {
    pub fn coordinates(&self) -> PointCoordinates<'_> {
        PointCoordinates {
            centred: Coordinates { blocks: &self.centred, abs_error: self.centred_error },
            leading: Coordinates { blocks: &self.leading, abs_error: self.leading_error },
        }
    }
}

/// The leading coordinates of many points.
pub struct LeadingCoordinates {
    pub(super) blocks: Vec<Floats>,
    pub(super) blocks_per_point: usize,
    pub(super) abs_errors: Vec<f32>,
    /// How many coordinates can be other than zero.
    pub axes: usize,
}

impl LeadingCoordinates {
    pub fn len(&self) -> usize {
        self.abs_errors.len()
    }

    #[inline]
    pub fn get(&self, point: u32) -> Coordinates<'_> {
        let blocks =
            &self.blocks[point as usize * self.blocks_per_point..][..self.blocks_per_point];
        Coordinates { blocks, abs_error: self.abs_errors[point as usize] }
    }

    #[inline]
    pub fn values(&self, point: u32) -> &[f32] {
        cast_slice(self.get(point).blocks)
    }
}
