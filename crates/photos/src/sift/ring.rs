//! The latest rows of one level of the scale space.

use visword_core::kernel::{Floats, LANES};

/// Rows padded to whole vectors. Each new row takes the place of the oldest.
pub struct Ring {
    values: Vec<Floats>,
    /// Vectors in a row.
    stride: usize,
    capacity: u32,
}

impl Ring {
    pub fn new(width: usize, capacity: usize) -> Self {
        let stride = width.div_ceil(LANES);
        let values = vec![Floats::default(); stride * capacity];
        Self { values, stride, capacity: capacity as u32 }
    }

    #[inline(always)]
    fn start(&self, y: usize) -> usize {
        (y as u32 % self.capacity) as usize * self.stride
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[Floats] {
        &self.values[self.start(y)..][..self.stride]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> &mut [Floats] {
        let start = self.start(y);
        &mut self.values[start..][..self.stride]
    }

    #[inline(always)]
    pub fn pixels(&self, y: usize) -> &[f32] {
        bytemuck::cast_slice(self.row(y))
    }

    #[inline(always)]
    pub fn pixels_mut(&mut self, y: usize) -> &mut [f32] {
        bytemuck::cast_slice_mut(self.row_mut(y))
    }
}

/// Working rows with a spare vector at each end, so that they can be read at an offset.
pub struct Lines(Vec<Floats>);

impl Lines {
    const COUNT: usize = 6;

    pub fn new(width: usize) -> Self {
        Self(vec![Floats::default(); Self::COUNT * (width.div_ceil(LANES) + 2)])
    }

    /// The lines, for rows of `stride` vectors.
    #[inline(always)]
    pub fn split(&mut self, stride: usize) -> [&mut [Floats]; Self::COUNT] {
        let mut lines: [&mut [Floats]; Self::COUNT] = Default::default();
        let mut rest = &mut self.0[..];
        for line in &mut lines {
            (*line, rest) = rest.split_at_mut(stride + 2);
        }
        lines
    }
}

/// The middle one of three vectors, moved by `offset` pixels.
#[inline(always)]
pub fn shifted(window: &[Floats; 3], offset: isize) -> Floats {
    let pixels: &[f32; 3 * LANES] = bytemuck::cast_ref(window);
    let mut out = Floats::default();
    out.0.copy_from_slice(&pixels[LANES.wrapping_add_signed(offset)..][..LANES]);
    out
}
