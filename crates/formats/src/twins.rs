//! Formats that share their framing and differ only in the type of their values. Without an
//! extension to tell them apart, the commoner one is read only if the values leave no doubt.

use crate::{Error, Format, Result};
use visword_core::descriptors::Values;

/// Non-zero values that are looked at to tell floats from integers.
const SAMPLED_VALUES: usize = 16_384;
/// An int32 below 500 million, read as a float, is smaller than this range. A negative one is NaN,
/// or larger.
const PLAUSIBLE: std::ops::Range<f32> = 1e-20..1e20;
/// Fewer bytes than this can look unsigned by chance.
const MIN_BYTES: usize = 64;

/// Refuses `values`, which were read as `format` on the evidence of the framing alone, if they may
/// as well belong to its twin.
pub(crate) fn refuse_doubt(format: Format, values: &Values) -> Result<()> {
    let (cause, twin) = match (format, values) {
        (Format::Fvecs, Values::Floats(floats)) if look_like_integers(floats) => {
            ("the values look like integers, and ivecs is framed like fvecs", Format::Ivecs)
        }
        (Format::Fbin, Values::Floats(floats)) if look_like_integers(floats) => {
            ("the values look like integers, and ibin is framed like fbin", Format::Ibin)
        }
        (Format::U8bin, Values::Bytes(bytes)) if may_be_signed(bytes) => {
            ("the bytes may be signed, and i8bin is framed like u8bin", Format::I8bin)
        }
        _ => return Ok(()),
    };
    let cause = Error::Invalid(cause.into()).advise("if they are, give", [("format", twin)]);
    Err(cause.advise("if not,", [("format", format)]))
}

fn look_like_integers(floats: &[f32]) -> bool {
    // A NaN that arithmetic made is a fault of real floats, and is reported as one.
    let is_evidence = |value: &&f32| value.to_bits() != 0 && value.abs().to_bits() != 0x7fc0_0000;
    let sample = floats.iter().filter(is_evidence).take(SAMPLED_VALUES);
    let odd = sample.clone().filter(|value| **value != 0.0 && !PLAUSIBLE.contains(&value.abs()));
    4 * odd.count() > sample.count()
}

/// Bytes below 128 read the same either way. Unsigned descriptors have few others, and fewer the
/// higher they are; signed ones have many, most of them just below 256.
fn may_be_signed(bytes: &[u8]) -> bool {
    let count_from = |least: u8| -> usize {
        let count = |piece: &[u8]| piece.iter().map(|&byte| u8::from(byte >= least)).sum::<u8>();
        bytes.chunks(128).map(|piece| usize::from(count(piece))).sum()
    };
    let (high, highest) = (count_from(128), count_from(192));
    high > 0 && (bytes.len() < MIN_BYTES || 4 * high > bytes.len() || 2 * highest > high)
}
