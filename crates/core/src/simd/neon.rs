//! The NEON back end, for CPUs with the dot-product extension. Its arithmetic on floats is the
//! portable one, which compiles to NEON as it is.

use std::arch::aarch64::*;
use std::arch::asm;

use bytemuck::cast;

use super::isa::{Codes, Floats, Ints, Isa};
use super::portable::Portable;

#[derive(Clone, Copy)]
pub struct Neon(());

impl Neon {
    #[inline]
    #[target_feature(enable = "dotprod")]
    pub fn new() -> Self {
        Self(())
    }
}

/// The `sdot` intrinsic is not stable yet.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot(mut sums: int32x4_t, a: int8x16_t, b: int8x16_t) -> int32x4_t {
    // SAFETY: the instruction is enabled above, and touches only these registers.
    unsafe {
        asm!(
            "sdot {sums:v}.4s, {a:v}.16b, {b:v}.16b",
            sums = inout(vreg) sums, a = in(vreg) a, b = in(vreg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

impl Isa for Neon {
    type Vector = Floats;
    type Sums = [int32x4_t; 4];

    const CODE_OFFSET: u8 = 0;
    const HAS_32_REGISTERS: bool = false;

    #[inline(always)]
    fn splat(self, value: f32) -> Floats {
        Portable.splat(value)
    }

    #[inline(always)]
    fn load(self, values: &Floats) -> Floats {
        *values
    }

    #[inline(always)]
    fn load_sums(self, values: &Ints) -> Self::Sums {
        cast(*values)
    }

    #[inline(always)]
    fn store_sums(self, sums: Self::Sums) -> Ints {
        cast(sums)
    }

    #[inline(always)]
    fn add_sums(self, a: Self::Sums, b: Self::Sums) -> Self::Sums {
        cast(Portable.add_sums(cast(a), cast(b)))
    }

    #[inline(always)]
    fn truncate(self, values: Floats) -> Self::Sums {
        cast(Portable.truncate(values))
    }

    #[inline(always)]
    fn sub_sums(self, a: Self::Sums, b: Self::Sums) -> Self::Sums {
        cast(Portable.sub_sums(cast(a), cast(b)))
    }

    #[inline(always)]
    fn splat_sums(self, value: i32) -> Self::Sums {
        cast(Portable.splat_sums(value))
    }

    #[inline(always)]
    fn convert(self, sums: Self::Sums) -> Floats {
        Portable.convert(cast(sums))
    }

    #[inline(always)]
    fn dot(self, mut sums: Self::Sums, line: &Codes, quad: i32) -> Self::Sums {
        for (sum, part) in sums.iter_mut().zip(cast::<_, [int8x16_t; 4]>(*line)) {
            // SAFETY: `Neon::new` needs the dot-product extension.
            *sum = unsafe { sdot(*sum, part, vreinterpretq_s8_s32(vdupq_n_s32(quad))) };
        }
        sums
    }

    #[inline(always)]
    fn at_least(self, sums: Self::Sums, floor: i32) -> u16 {
        // SAFETY: every 64-bit Arm CPU has NEON.
        lane_bits(sums.map(|part| unsafe { vcgeq_s32(part, vdupq_n_s32(floor)) }))
    }

    #[inline(always)]
    fn at_most(self, values: Floats, limit: f32) -> u16 {
        // SAFETY: every 64-bit Arm CPU has NEON.
        lane_bits(
            cast::<_, [float32x4_t; 4]>(values)
                .map(|part| unsafe { vcleq_f32(part, vdupq_n_f32(limit)) }),
        )
    }

    #[inline(always)]
    fn any_at_least(self, [a, b, c, d]: Self::Sums, floor: i32) -> u16 {
        // SAFETY: every 64-bit Arm CPU has NEON.
        u16::from(unsafe { vmaxvq_s32(vmaxq_s32(vmaxq_s32(a, b), vmaxq_s32(c, d))) } >= floor)
    }

    #[inline(always)]
    fn count_ones(self, mut counts: Self::Sums, bits: &Ints) -> Self::Sums {
        for (counts, part) in counts.iter_mut().zip(self.load_sums(bits)) {
            // SAFETY: every 64-bit Arm CPU has NEON.
            *counts = cast(unsafe { vaddq_u8(cast(*counts), vcntq_u8(cast(part))) });
        }
        counts
    }

    #[inline(always)]
    fn finish_counts(self, bytes: Self::Sums) -> Self::Sums {
        // SAFETY: every 64-bit Arm CPU has NEON.
        bytes.map(|bytes| cast(unsafe { vpaddlq_u16(vpaddlq_u8(cast(bytes))) }))
    }

    #[inline(always)]
    fn nonzero_bytes(self, values: &[u8; 64]) -> u64 {
        let parts: [[uint8x8_t; 2]; 4] = cast(*values);
        // SAFETY: every 64-bit Arm CPU has NEON.
        cast(parts.map(|part| self.nonzero(&cast(part.map(|bytes| unsafe { vmovl_u8(bytes) })))))
    }

    #[inline(always)]
    fn compress(self, values: Self::Sums, lanes: u16, out: &mut [i32; 16]) {
        let mut count = 0;
        for (at, part) in cast::<_, [uint8x16_t; 4]>(values).into_iter().enumerate() {
            let lanes = usize::from(lanes >> (4 * at) & 0xf);
            // SAFETY: every 64-bit Arm CPU has NEON.
            let moved = unsafe { vqtbl1q_u8(part, cast(LANE_BYTES[lanes])) };
            out[count..][..4].copy_from_slice(&cast::<_, [i32; 4]>(moved));
            count += lanes.count_ones() as usize;
        }
    }

    #[inline(always)]
    fn nonzero(self, values: &[u16; 16]) -> u16 {
        // SAFETY: every 64-bit Arm CPU has NEON.
        half_word_bits(
            cast::<_, [uint16x8_t; 2]>(*values).map(|half| unsafe { vtstq_u16(half, half) }),
        )
    }
}

/// For each set of four lanes, the positions of their bytes in order.
static LANE_BYTES: [[u32; 4]; 16] = {
    let mut table = [[0; 4]; 16];
    let mut lanes = 0_usize;
    while lanes < 16 {
        let (mut rest, mut at) = (lanes, 0);
        while rest != 0 {
            table[lanes][at] = 0x0302_0100 + 0x0404_0404 * rest.trailing_zeros();
            (rest, at) = (rest & (rest - 1), at + 1);
        }
        lanes += 1;
    }
    table
};

/// A bit for each lane of a comparison's result.
#[inline(always)]
fn lane_bits(lanes: [uint32x4_t; 4]) -> u16 {
    let [a, b, c, d]: [uint16x8_t; 4] = cast(lanes);
    // SAFETY: every 64-bit Arm CPU has NEON.
    half_word_bits(unsafe { [vuzp1q_u16(a, b), vuzp1q_u16(c, d)] })
}

/// NEON has no `movemask`, so each lane keeps only its own bit and the lanes are summed.
#[inline(always)]
fn half_word_bits([low, high]: [uint16x8_t; 2]) -> u16 {
    let [low_bits, high_bits]: [uint16x8_t; 2] =
        cast(std::array::from_fn::<u16, 16, _>(|lane| 1 << lane));
    // SAFETY: every 64-bit Arm CPU has NEON.
    unsafe { vaddvq_u16(vorrq_u16(vandq_u16(low, low_bits), vandq_u16(high, high_bits))) }
}
