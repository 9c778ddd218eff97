//! Decoded pixels and their colours.

use crate::alpha;

/// What the bytes of a pixel mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Colours {
    Grey,
    Rgb,
    YCbCr,
}

impl Colours {
    pub fn channels(self) -> usize {
        if self == Self::Grey { 1 } else { 3 }
    }
}

/// An opaque image with a byte for each channel, row by row.
#[derive(Debug, Clone, PartialEq)]
pub struct Pixels {
    pub values: Vec<u8>,
    pub colours: Colours,
    pub size: [usize; 2],
    /// How much of `size` the photo covers. A reduced JPEG ends within its last pixels.
    pub extent: [f64; 2],
}

impl Pixels {
    pub fn new(values: Vec<u8>, colours: Colours, size: [usize; 2]) -> Self {
        Self { values, colours, size, extent: size.map(|side| side as f64) }
    }

    /// If `has_alpha`, each pixel of `values` ends in a straight alpha sample, which is composited.
    pub fn from_samples(
        mut values: Vec<u8>,
        colours: Colours,
        has_alpha: bool,
        size: [usize; 2],
    ) -> Self {
        match colours {
            _ if !has_alpha => {}
            Colours::Grey => alpha::flatten::<1>(&mut values, size[0]),
            Colours::Rgb | Colours::YCbCr => alpha::flatten::<3>(&mut values, size[0]),
        }
        Self::new(values, colours, size)
    }

    pub fn into_grey(self) -> Self {
        let colours = self.values.as_chunks::<3>().0.iter();
        let values = match self.colours {
            Colours::Grey => return self,
            Colours::Rgb => colours.map(compute_luma).collect(),
            Colours::YCbCr => colours.map(|pixel| pixel[0]).collect(),
        };
        Self { values, colours: Colours::Grey, ..self }
    }
}

/// Returns the luma of ITU-R BT.601, which is what a JPEG stores.
#[inline]
pub fn compute_luma(&[red, green, blue]: &[u8; 3]) -> u8 {
    let sum = 19595 * u32::from(red) + 38470 * u32::from(green) + 7471 * u32::from(blue);
    ((sum + (1 << 15)) >> 16) as u8
}
