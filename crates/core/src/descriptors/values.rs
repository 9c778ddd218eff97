//! The two types that values are held in.

use rayon::prelude::*;

/// Row-major values.
///
/// ```
/// use visword_core::descriptors::{Descriptors, Values};
///
/// // Whole numbers from 0 to 255 are kept as bytes, whatever type they came in.
/// let rows = Descriptors::new(2, Values::Floats(vec![0.0, 255.0]))?;
/// assert_eq!(rows.values(), &Values::Bytes(vec![0, 255]));
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    /// As SIFT and binary descriptors have.
    Bytes(Vec<u8>),
    /// Any finite numbers.
    Floats(Vec<f32>),
}

impl Values {
    /// The same values as bytes, if bytes can hold them.
    pub(super) fn narrowed(self) -> Self {
        match self {
            Self::Floats(floats) if all_bytes(&floats) => {
                Self::Bytes(floats.iter().copied().map(to_byte).collect())
            }
            other => other,
        }
    }
}

/// Adding 2²³ rounds away any fraction, and leaves the whole number in the low bits.
const ROUNDER: f32 = 8_388_608.0;

/// Whether `value` is a whole number from 0 to 255.
///
/// ```
/// use visword_core::descriptors::{all_bytes, is_byte, to_byte};
///
/// assert!(is_byte(7.0) && !all_bytes(&[7.0, 0.5]));
/// assert_eq!(to_byte(7.0), 7);
/// ```
#[inline]
pub fn is_byte(value: f32) -> bool {
    (0.0..=255.0).contains(&value) & ((value + ROUNDER) - ROUNDER == value)
}

/// The byte that a value is, if it [is one](is_byte). Unlike a cast, this vectorises.
#[inline]
pub fn to_byte(value: f32) -> u8 {
    (value + ROUNDER).to_bits() as u8
}

/// Whether every value [is a byte](is_byte).
pub fn all_bytes(values: &[f32]) -> bool {
    all(values, is_byte)
}

/// Whether every value passes `test`. Runs of them are tested with no early exit, which vectorises.
pub(super) fn all(values: &[f32], test: impl Fn(f32) -> bool + Sync) -> bool {
    const RUN: usize = 1024;
    const MIN_RUNS_PER_TASK: usize = 256;
    let passes = |run: &[f32]| run.iter().fold(true, |all, &value| all & test(value));
    // Only a caller that is on a pool has been given its threads.
    match values.len() > RUN * MIN_RUNS_PER_TASK && rayon::current_thread_index().is_some() {
        true => values.par_chunks(RUN).with_min_len(MIN_RUNS_PER_TASK).all(passes),
        false => values.chunks(RUN).all(passes),
    }
}
