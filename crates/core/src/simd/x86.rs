//! The AVX-512 VNNI, AVX-VNNI and AVX2 back ends.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::isa::{CodeFormat, Codes, Floats, Ints, Isa, Vector, operator};

/// Runs intrinsics inside a method of one of this module's types.
macro_rules! supported {
    ($body:expr) => {
        // SAFETY: these values all descend from a `new` that needs the instructions enabled.
        unsafe { $body }
    };
}

#[derive(Clone, Copy)]
pub struct Avx512(());

impl Avx512 {
    #[inline]
    #[target_feature(enable = "avx512bw,avx512vl,avx512dq,avx512vnni")]
    pub fn new() -> Self {
        Self(())
    }
}

#[derive(Clone, Copy)]
pub struct Zmm(__m512);

operator!(Zmm, Add::add, |a, b| Zmm(supported!(_mm512_add_ps(a.0, b.0))));
operator!(Zmm, Sub::sub, |a, b| Zmm(supported!(_mm512_sub_ps(a.0, b.0))));
operator!(Zmm, Mul::mul, |a, b| Zmm(supported!(_mm512_mul_ps(a.0, b.0))));
operator!(Zmm, Div::div, |a, b| Zmm(supported!(_mm512_div_ps(a.0, b.0))));

impl Vector for Zmm {
    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(supported!(_mm512_fmadd_ps(self.0, factor.0, addend.0)))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(supported!(_mm512_min_ps(self.0, other.0)))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(supported!(_mm512_max_ps(self.0, other.0)))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(supported!(_mm512_sqrt_ps(self.0)))
    }

    #[inline(always)]
    fn least(self) -> f32 {
        supported!(_mm512_reduce_min_ps(self.0))
    }

    #[inline(always)]
    fn sum(self) -> f32 {
        supported!(_mm512_reduce_add_ps(self.0))
    }

    #[inline(always)]
    fn tagged(self, keep: i32, tag: i32) -> Self {
        let kept = supported!(_mm512_and_si512(cast(self.0), _mm512_set1_epi32(keep)));
        Self(cast(supported!(_mm512_or_si512(kept, _mm512_set1_epi32(tag)))))
    }

    #[inline(always)]
    fn store(self) -> Floats {
        cast(self.0)
    }
}

impl Isa for Avx512 {
    type Vector = Zmm;
    type Sums = __m512i;

    const CODE_OFFSET: u8 = 128;
    const HAS_32_REGISTERS: bool = true;

    #[inline(always)]
    fn at_most(self, values: Zmm, limit: f32) -> u16 {
        supported!(_mm512_cmp_ps_mask::<_CMP_LE_OQ>(values.0, self.splat(limit).0))
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Zmm {
        Zmm(supported!(_mm512_set1_ps(value)))
    }

    #[inline(always)]
    fn load(self, values: &Floats) -> Zmm {
        Zmm(cast(*values))
    }

    #[inline(always)]
    fn load_sums(self, values: &Ints) -> __m512i {
        cast(*values)
    }

    #[inline(always)]
    fn store_sums(self, sums: __m512i) -> Ints {
        cast(sums)
    }

    #[inline(always)]
    fn add_sums(self, a: __m512i, b: __m512i) -> __m512i {
        supported!(_mm512_add_epi32(a, b))
    }

    #[inline(always)]
    fn truncate(self, values: Zmm) -> __m512i {
        supported!(_mm512_cvttps_epi32(values.0))
    }

    #[inline(always)]
    fn compress(self, values: __m512i, lanes: u16, out: &mut [i32; 16]) {
        *out = cast(supported!(_mm512_maskz_compress_epi32(lanes, values)));
    }

    #[inline(always)]
    fn nonzero_bytes(self, values: &[u8; 64]) -> u64 {
        supported!(_mm512_test_epi8_mask(cast(*values), cast(*values)))
    }

    #[inline(always)]
    fn nonzero(self, values: &[u16; 16]) -> u16 {
        supported!(_mm256_test_epi16_mask(cast(*values), cast(*values)))
    }

    #[inline(always)]
    fn sub_sums(self, a: __m512i, b: __m512i) -> __m512i {
        supported!(_mm512_sub_epi32(a, b))
    }

    #[inline(always)]
    fn splat_sums(self, value: i32) -> __m512i {
        supported!(_mm512_set1_epi32(value))
    }

    #[inline(always)]
    fn convert(self, sums: __m512i) -> Zmm {
        Zmm(supported!(_mm512_cvtepi32_ps(sums)))
    }

    #[inline(always)]
    fn dot(self, sums: __m512i, line: &Codes, quad: i32) -> __m512i {
        supported!(_mm512_dpbusd_epi32(sums, cast(*line), _mm512_set1_epi32(quad)))
    }

    #[inline(always)]
    fn at_least(self, sums: __m512i, floor: i32) -> u16 {
        supported!(_mm512_cmpge_epi32_mask(sums, _mm512_set1_epi32(floor)))
    }
}

/// 256-bit vectors, with AVX-VNNI's dot product or without.
#[derive(Clone, Copy)]
pub struct Avx2<const VNNI: bool>(());

impl Avx2<false> {
    #[inline]
    #[target_feature(enable = "avx2,fma")]
    pub fn new() -> Self {
        Self(())
    }
}

impl Avx2<true> {
    #[inline]
    #[target_feature(enable = "avx2,fma,avxvnni")]
    pub fn with_vnni() -> Self {
        Self(())
    }
}

#[derive(Clone, Copy)]
pub struct YmmPair([__m256; 2]);

/// Applies an intrinsic to both halves of its operands.
macro_rules! halves {
    ($intrinsic:expr, $($operand:expr),+) => {
        supported!([$intrinsic($($operand[0]),+), $intrinsic($($operand[1]),+)])
    };
}

operator!(YmmPair, Add::add, |a, b| YmmPair(halves!(_mm256_add_ps, a.0, b.0)));
operator!(YmmPair, Sub::sub, |a, b| YmmPair(halves!(_mm256_sub_ps, a.0, b.0)));
operator!(YmmPair, Mul::mul, |a, b| YmmPair(halves!(_mm256_mul_ps, a.0, b.0)));
operator!(YmmPair, Div::div, |a, b| YmmPair(halves!(_mm256_div_ps, a.0, b.0)));

impl YmmPair {
    #[inline(always)]
    fn sign_bits(self) -> u16 {
        let [low, high] = halves!(_mm256_movemask_ps, self.0);
        (low | high << 8) as u16
    }
}

impl Vector for YmmPair {
    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(halves!(_mm256_fmadd_ps, self.0, factor.0, addend.0))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(halves!(_mm256_min_ps, self.0, other.0))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(halves!(_mm256_max_ps, self.0, other.0))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(halves!(_mm256_sqrt_ps, self.0))
    }

    #[inline(always)]
    fn sum(self) -> f32 {
        self.store().sum()
    }

    #[inline(always)]
    fn least(self) -> f32 {
        supported!({
            let eight = _mm256_min_ps(self.0[0], self.0[1]);
            let four = _mm_min_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
            let two = _mm_min_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_min_ss(two, _mm_movehdup_ps(two)))
        })
    }

    #[inline(always)]
    fn tagged(self, keep: i32, tag: i32) -> Self {
        let kept = halves!(
            _mm256_and_si256,
            cast::<_, [__m256i; 2]>(self.0),
            [_mm256_set1_epi32(keep); 2]
        );
        Self(cast(halves!(_mm256_or_si256, kept, [_mm256_set1_epi32(tag); 2])))
    }

    #[inline(always)]
    fn store(self) -> Floats {
        cast(self.0)
    }
}

/// For each set of eight lanes, their positions in order.
static LANE_POSITIONS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut lanes = 0_usize;
    while lanes < 256 {
        let (mut rest, mut at) = (lanes, 0);
        while rest != 0 {
            table[lanes][at] = rest.trailing_zeros() as u8;
            (rest, at) = (rest & (rest - 1), at + 1);
        }
        lanes += 1;
    }
    table
};

impl<const VNNI: bool> Isa for Avx2<VNNI> {
    type Vector = YmmPair;
    type Sums = [__m256i; 2];

    const CODE_OFFSET: u8 = if VNNI { 128 } else { 0 };
    const NARROW: CodeFormat = if VNNI { CodeFormat::full(128) } else { CodeFormat::NARROW };
    const HAS_32_REGISTERS: bool = false;

    #[inline(always)]
    fn at_most(self, values: YmmPair, limit: f32) -> u16 {
        let limit = self.splat(limit);
        YmmPair(halves!(_mm256_cmp_ps::<_CMP_LE_OQ>, values.0, limit.0)).sign_bits()
    }

    #[inline(always)]
    fn splat(self, value: f32) -> YmmPair {
        YmmPair(halves!(_mm256_set1_ps, [value; 2]))
    }

    #[inline(always)]
    fn load(self, values: &Floats) -> YmmPair {
        YmmPair(cast(*values))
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
        halves!(_mm256_add_epi32, a, b)
    }

    #[inline(always)]
    fn truncate(self, values: YmmPair) -> Self::Sums {
        halves!(_mm256_cvttps_epi32, values.0)
    }

    #[inline(always)]
    fn sub_sums(self, a: Self::Sums, b: Self::Sums) -> Self::Sums {
        halves!(_mm256_sub_epi32, a, b)
    }

    #[inline(always)]
    fn splat_sums(self, value: i32) -> Self::Sums {
        halves!(_mm256_set1_epi32, [value; 2])
    }

    #[inline(always)]
    fn convert(self, sums: Self::Sums) -> YmmPair {
        YmmPair(halves!(_mm256_cvtepi32_ps, sums))
    }

    #[inline(always)]
    fn dot(self, sums: Self::Sums, line: &Codes, quad: i32) -> Self::Sums {
        let (line, quad): (Self::Sums, _) = (cast(*line), self.splat_sums(quad));
        if VNNI {
            return halves!(_mm256_dpbusd_avx_epi32, sums, line, quad);
        }
        // `maddubs` wants one operand unsigned, so the quad's signs move to the line.
        let signed = halves!(_mm256_sign_epi8, line, quad);
        let magnitudes = halves!(_mm256_abs_epi8, quad);
        let pairs = halves!(_mm256_maddubs_epi16, magnitudes, signed);
        self.add_sums(sums, add_pairs(pairs))
    }

    #[inline(always)]
    fn narrow_start(self, halves: [i32; 2]) -> i32 {
        let [first, second] = halves.map(|sum| -i32::from(Self::NARROW.offset) * sum);
        if VNNI { first + second } else { first & 0xffff | second << 16 }
    }

    #[inline(always)]
    fn narrow_dot(self, sums: Self::Sums, line: &Codes, quad: i32) -> Self::Sums {
        if VNNI {
            return self.dot(sums, line, quad);
        }
        let pairs =
            halves!(_mm256_maddubs_epi16, cast::<_, Self::Sums>(*line), self.splat_sums(quad));
        halves!(_mm256_add_epi16, sums, pairs)
    }

    #[inline(always)]
    fn narrow_finish(self, sums: Self::Sums) -> Self::Sums {
        if VNNI { sums } else { add_pairs(sums) }
    }

    #[inline(always)]
    fn any_at_least(self, [low, high]: Self::Sums, floor: i32) -> u16 {
        supported!({
            let reached =
                _mm256_cmpgt_epi32(_mm256_max_epi32(low, high), _mm256_set1_epi32(floor - 1));
            _mm256_movemask_ps(cast(reached)) as u16
        })
    }

    #[inline(always)]
    fn count_ones(self, mut counts: Self::Sums, bits: &Ints) -> Self::Sums {
        const ONES_IN_NIBBLE: [u8; 16] = [0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];
        let (table, bits): (Self::Sums, _) = (cast([ONES_IN_NIBBLE; 4]), self.load_sums(bits));
        for nibbles in [bits, halves!(_mm256_srli_epi16::<4>, bits)] {
            let nibbles = halves!(_mm256_and_si256, nibbles, self.splat_sums(0x0f0f_0f0f));
            let ones = halves!(_mm256_shuffle_epi8, table, nibbles);
            counts = halves!(_mm256_add_epi8, counts, ones);
        }
        counts
    }

    #[inline(always)]
    fn finish_counts(self, bytes: Self::Sums) -> Self::Sums {
        add_pairs(halves!(_mm256_maddubs_epi16, bytes, self.splat_sums(0x0101_0101)))
    }

    #[inline(always)]
    fn nonzero_bytes(self, values: &[u8; 64]) -> u64 {
        let zeros = halves!(_mm256_cmpeq_epi8, cast::<_, Self::Sums>(*values), self.splat_sums(0));
        !cast::<_, u64>(halves!(_mm256_movemask_epi8, zeros))
    }

    #[inline(always)]
    fn compress(self, values: Self::Sums, lanes: u16, out: &mut [i32; 16]) {
        let mut count = 0;
        for (half, lanes) in values.into_iter().zip(lanes.to_le_bytes()) {
            let positions = i64::from_le_bytes(LANE_POSITIONS[usize::from(lanes)]);
            let moved = supported!(_mm256_permutevar8x32_epi32(
                half,
                _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(positions))
            ));
            out[count..][..8].copy_from_slice(&cast::<_, [i32; 8]>(moved));
            count += lanes.count_ones() as usize;
        }
    }

    #[inline(always)]
    fn nonzero(self, values: &[u16; 16]) -> u16 {
        let [low, high]: [__m128i; 2] = cast(*values);
        // Signed saturation turns no other value into zero.
        !supported!(_mm_movemask_epi8(_mm_cmpeq_epi8(
            _mm_packs_epi16(low, high),
            _mm_setzero_si128()
        ))) as u16
    }

    #[inline(always)]
    fn at_least(self, sums: Self::Sums, floor: i32) -> u16 {
        let below = halves!(_mm256_cmpgt_epi32, [_mm256_set1_epi32(floor); 2], sums);
        !YmmPair(cast(below)).sign_bits()
    }
}

/// Adds the two signed 16-bit halves of each lane.
#[inline(always)]
fn add_pairs(pairs: [__m256i; 2]) -> [__m256i; 2] {
    halves!(_mm256_madd_epi16, pairs, [_mm256_set1_epi16(1); 2])
}
