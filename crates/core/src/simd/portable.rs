//! The back end for any CPU: plain loops over lanes, which the compiler vectorises as it can.

use super::isa::{Codes, Floats, Ints, Isa, LANES, Vector, operator, unrolled};

#[derive(Clone, Copy)]
pub struct Portable;

/// Applies an expression to each lane.
macro_rules! lanes {
    (|$lane:ident| $body:expr) => {
        Floats(unrolled!(0.0; LANES, |$lane| $body))
    };
}

operator!(Floats, Add::add, |a, b| lanes!(|i| a.0[i] + b.0[i]));
operator!(Floats, Sub::sub, |a, b| lanes!(|i| a.0[i] - b.0[i]));
operator!(Floats, Mul::mul, |a, b| lanes!(|i| a.0[i] * b.0[i]));
operator!(Floats, Div::div, |a, b| lanes!(|i| a.0[i] / b.0[i]));

#[inline(always)]
pub fn to_bits(flags: [bool; LANES]) -> u16 {
    flags.iter().enumerate().fold(0, |bits, (lane, &flag)| bits | u16::from(flag) << lane)
}

impl Vector for Floats {
    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }

    #[inline(always)]
    fn fused_mul_add(self, factor: Self, addend: Self) -> Self {
        lanes!(|i| self.0[i].mul_add(factor.0[i], addend.0[i]))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        lanes!(|i| if self.0[i] < other.0[i] { self.0[i] } else { other.0[i] })
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        lanes!(|i| if self.0[i] > other.0[i] { self.0[i] } else { other.0[i] })
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        lanes!(|i| self.0[i].sqrt())
    }

    #[inline(always)]
    fn sum(self) -> f32 {
        let v = self.0;
        unrolled!(0.0; 4, |i| (v[i] + v[i + 8]) + (v[i + 4] + v[i + 12])).iter().sum()
    }

    #[inline(always)]
    fn tagged(self, keep: i32, tag: i32) -> Self {
        lanes!(|i| f32::from_bits((self.0[i].to_bits() as i32 & keep | tag) as u32))
    }

    #[inline(always)]
    fn store(self) -> Floats {
        self
    }
}

impl Isa for Portable {
    type Vector = Floats;
    type Sums = Ints;

    const CODE_OFFSET: u8 = 128;
    const HAS_32_REGISTERS: bool = false;

    #[inline(always)]
    fn at_most(self, values: Floats, limit: f32) -> u16 {
        to_bits(unrolled!(false; LANES, |i| values.0[i] <= limit))
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Floats {
        Floats([value; LANES])
    }

    #[inline(always)]
    fn load(self, values: &Floats) -> Floats {
        *values
    }

    #[inline(always)]
    fn load_sums(self, values: &Ints) -> Ints {
        *values
    }

    #[inline(always)]
    fn store_sums(self, sums: Ints) -> Ints {
        sums
    }

    #[inline(always)]
    fn add_sums(self, a: Ints, b: Ints) -> Ints {
        Ints(unrolled!(0; LANES, |i| a.0[i].wrapping_add(b.0[i])))
    }

    #[inline(always)]
    fn truncate(self, values: Floats) -> Ints {
        Ints(unrolled!(0; LANES, |i| values.0[i] as i32))
    }

    #[inline(always)]
    fn sub_sums(self, a: Ints, b: Ints) -> Ints {
        Ints(unrolled!(0; LANES, |i| a.0[i].wrapping_sub(b.0[i])))
    }

    #[inline(always)]
    fn splat_sums(self, value: i32) -> Ints {
        Ints([value; LANES])
    }

    #[inline(always)]
    fn convert(self, sums: Ints) -> Floats {
        lanes!(|i| sums.0[i] as f32)
    }

    #[inline(always)]
    fn dot(self, mut sums: Ints, line: &Codes, quad: i32) -> Ints {
        let quad = quad.to_ne_bytes().map(|code| i32::from(code as i8));
        for (sum, codes) in sums.0.iter_mut().zip(line.0) {
            let codes = u32::from_le_bytes(codes);
            for (at, factor) in quad.into_iter().enumerate() {
                *sum = sum.wrapping_add((codes >> (8 * at) & 0xff) as i32 * factor);
            }
        }
        sums
    }

    #[inline(always)]
    fn at_least(self, sums: Ints, floor: i32) -> u16 {
        to_bits(unrolled!(false; LANES, |i| sums.0[i] >= floor))
    }
}
