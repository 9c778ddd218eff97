//! Between packed binary rows and their columns of 0 and 1, most significant bit first. On those
//! columns a squared distance is a Hamming distance.

use super::owned::Descriptors;
use super::values::Values;
use super::view::DescriptorsView;

/// Gives rows of bytes a column for each bit.
pub fn unpack_bits(packed: DescriptorsView<'_>) -> Descriptors {
    let bytes = packed.values.as_bytes().iter();
    let bits: Vec<[u8; 8]> =
        bytes.map(|byte| std::array::from_fn(|bit| byte >> (7 - bit) & 1)).collect();
    Descriptors::unchecked(packed.dim * 8, Values::Bytes(bits.into_flattened()))
}

/// Packs one row of bits, eight to a byte.
pub fn pack_bits(bits: &[u8]) -> impl Iterator<Item = u8> {
    bits.chunks(8).map(|bits| bits.iter().fold(0, |byte, bit| byte << 1 | bit))
}

/// Packs the majority bits of rows of `bits` means. A tie gives 0.
pub fn pack_majorities(means: &[f32], bits: usize) -> Descriptors {
    let majorities: Vec<u8> = means.iter().map(|&mean| u8::from(mean > 0.5)).collect();
    Descriptors::unchecked(bits / 8, Values::Bytes(pack_bits(&majorities).collect()))
}
