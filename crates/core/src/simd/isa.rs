//! The few operations that a back end supplies, and the blocks that they work on.

use std::ops::{Add, Div, Mul, Sub};

use crate::bounds::{NARROW_MAX_CODE, NARROW_MAX_HALF_NORM};

/// Points in a panel: one for each lane of a vector.
pub const LANES: usize = 16;
/// The most panels in a leaf: a `u64` has a bit for each half of each.
pub const MAX_PANELS: usize = u64::BITS as usize / 2;

/// Bits can be counted in bytes for this many lines: 16 × 8 < 256.
pub const MAX_COUNTED_LINES: usize = 16;

/// The positions of the ones in `bits`, lowest first.
#[inline(always)]
pub fn set_bits(bits: impl Into<u32>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        (bits != 0).then(|| {
            let position = bits.trailing_zeros() as usize;
            bits &= bits - 1;
            position
        })
    })
}

/// One `f32` for each lane, in memory.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Floats(pub [f32; LANES]);

/// One `i32` for each lane, in memory.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Ints(pub [i32; LANES]);

/// A line: four codes (a quad) of each point in a panel, each plus its format's offset.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Codes(pub [[u8; 4]; LANES]);

/// Lets types be cast to and from bytes. Each must be `repr(C)`, and made of numbers with no padding.
macro_rules! plain_data {
    ($($type:ty),*) => {$(
        // SAFETY: zero is a value of every number.
        unsafe impl bytemuck::Zeroable for $type {}
        // SAFETY: every bit pattern is a value of every number, and there is no padding.
        unsafe impl bytemuck::Pod for $type {}
    )*};
}
pub(super) use plain_data;
plain_data!(Floats, Ints, Codes);

impl Codes {
    /// Stores four signed codes, packed as in memory.
    #[inline]
    pub fn set(&mut self, lane: usize, quad: i32, offset: u8) {
        self.0[lane] = quad.to_ne_bytes().map(|code| code.wrapping_add(offset));
    }
}

/// Which codes a back end can multiply, and how it wants a panel's stored.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CodeFormat {
    pub offset: u8,
    pub max_code: f32,
    /// The largest norm of each half of a point: the first two codes of its quads, or the last two.
    pub max_half_norm: f32,
}

impl CodeFormat {
    /// Any codes from -127 to 127.
    pub const fn full(offset: u8) -> Self {
        Self { offset, max_code: 127.0, max_half_norm: f32::INFINITY }
    }

    /// Codes whose products can be summed in 16 bits.
    pub const NARROW: Self = Self {
        offset: NARROW_MAX_CODE,
        max_code: NARROW_MAX_CODE as f32,
        max_half_norm: NARROW_MAX_HALF_NORM,
    };
}

/// Sixteen `f32` in registers. No operand is ever NaN.
pub trait Vector:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// `self * factor + addend`, fused or not.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// `self * factor + addend`, rounded once.
    #[inline(always)]
    fn fused_mul_add(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn sqrt(self) -> Self;
    fn sum(self) -> f32;
    /// The smallest lane, where none is negative.
    #[inline(always)]
    fn least(self) -> f32 {
        // Such floats order as their bits do, and a minimum of integers vectorises.
        let bits: [u32; LANES] = bytemuck::cast(self.store());
        f32::from_bits(bits.into_iter().fold(u32::MAX, u32::min))
    }
    /// Replaces the bits that are not in `keep` with `tag`.
    fn tagged(self, keep: i32, tag: i32) -> Self;
    fn store(self) -> Floats;
}

/// An instruction set. A value of the type proves that the CPU has it.
pub trait Isa: Copy {
    type Vector: Vector;
    /// Sixteen `i32` in registers.
    type Sums: Copy;

    /// What [`Isa::dot`] takes each code of a line to be above its signed value.
    const CODE_OFFSET: u8;
    /// The codes that [`Isa::narrow_dot`] takes. Every back end takes at least `CodeFormat::NARROW`'s
    /// range.
    const NARROW: CodeFormat = CodeFormat::full(Self::CODE_OFFSET);
    /// Whether there are 32 registers of 16 lanes, which lets a kernel keep more sums at once.
    const HAS_32_REGISTERS: bool;

    fn splat(self, value: f32) -> Self::Vector;
    fn load(self, values: &Floats) -> Self::Vector;
    fn load_sums(self, values: &Ints) -> Self::Sums;
    fn store_sums(self, sums: Self::Sums) -> Ints;
    /// Wraps on overflow.
    fn add_sums(self, a: Self::Sums, b: Self::Sums) -> Self::Sums;
    fn sub_sums(self, a: Self::Sums, b: Self::Sums) -> Self::Sums;
    fn splat_sums(self, value: i32) -> Self::Sums;
    fn convert(self, sums: Self::Sums) -> Self::Vector;
    /// Adds to each lane the product of its stored quad with the four signed codes in `quad`.
    fn dot(self, sums: Self::Sums, line: &Codes, quad: i32) -> Self::Sums;
    /// A bit for each lane that is at least `floor`.
    fn at_least(self, sums: Self::Sums, floor: i32) -> u16;
    /// A bit for each lane that is at most `limit`.
    fn at_most(self, values: Self::Vector, limit: f32) -> u16;
    /// Rounds toward zero values that fit.
    fn truncate(self, values: Self::Vector) -> Self::Sums;

    /// What each lane of a narrow product starts from, so that the stored codes' offset cancels.
    /// It is given the sums of the two halves of the other operand's codes.
    #[inline(always)]
    fn narrow_start(self, [first, second]: [i32; 2]) -> i32 {
        -i32::from(Self::NARROW.offset) * (first + second)
    }

    /// As [`Isa::dot`], for [`Isa::NARROW`] codes. The sums mean nothing until they are finished.
    #[inline(always)]
    fn narrow_dot(self, sums: Self::Sums, line: &Codes, quad: i32) -> Self::Sums {
        self.dot(sums, line, quad)
    }

    #[inline(always)]
    fn narrow_finish(self, sums: Self::Sums) -> Self::Sums {
        sums
    }

    /// Not zero if any lane is at least `floor`.
    #[inline(always)]
    fn any_at_least(self, sums: Self::Sums, floor: i32) -> u16 {
        self.at_least(sums, floor)
    }

    /// Adds each lane's number of ones to `counts`, at most `MAX_COUNTED_LINES` times. The counts
    /// mean nothing until they are finished.
    #[inline(always)]
    fn count_ones(self, counts: Self::Sums, bits: &Ints) -> Self::Sums {
        let mut ones = Ints::default();
        for (ones, lane) in ones.0.iter_mut().zip(bits.0) {
            *ones = lane.count_ones() as i32;
        }
        self.add_sums(counts, self.load_sums(&ones))
    }

    #[inline(always)]
    fn finish_counts(self, counts: Self::Sums) -> Self::Sums {
        counts
    }

    /// Writes the marked lanes to the front of `out`. Its others may be left with anything.
    #[inline(always)]
    fn compress(self, values: Self::Sums, lanes: u16, out: &mut [i32; LANES]) {
        let values = self.store_sums(values);
        for (out, lane) in out.iter_mut().zip(set_bits(lanes)) {
            *out = values.0[lane];
        }
    }

    /// A bit for each byte that is not zero.
    #[inline(always)]
    fn nonzero_bytes(self, values: &[u8; 64]) -> u64 {
        values.iter().enumerate().fold(0, |bits, (at, &value)| bits | u64::from(value != 0) << at)
    }

    /// A bit for each value that is not zero.
    #[inline(always)]
    fn nonzero(self, values: &[u16; LANES]) -> u16 {
        values.iter().enumerate().fold(0, |bits, (at, &value)| bits | u16::from(value != 0) << at)
    }
}

/// Implements an arithmetic operator for a vector type.
macro_rules! operator {
    ($vector:ty, $trait:ident::$method:ident, |$a:ident, $b:ident| $body:expr) => {
        impl std::ops::$trait for $vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $body
            }
        }
    };
}
pub(super) use operator;

/// Builds a small array in a plain loop. Unlike a closure, its body is always compiled with the
/// caller's target features.
macro_rules! unrolled {
    ($fill:expr; $length:expr, |$index:ident| $body:expr) => {{
        let mut out = [$fill; $length];
        for ($index, slot) in out.iter_mut().enumerate() {
            *slot = $body;
        }
        out
    }};
}
pub(super) use unrolled;
