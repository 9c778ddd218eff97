//! A node's descriptor as DBoW2 and DBoW3 spell it.

use std::fmt::Display;

use crate::error::refuse;
use crate::number::parse_finite;
use crate::{Matrix, Result};

/// BRIEF is written as one run of bits.
pub(super) fn is_bit_string(token: &[u8]) -> bool {
    token.len() >= 32
        && token.len().is_multiple_of(8)
        && token.iter().all(|bit| b"01".contains(bit))
}

/// Appends the descriptor in `tokens` as a row.
pub(super) fn add(tokens: &[&[u8]], part: impl Display, matrix: &mut Matrix) -> Result<()> {
    let values: Result<Vec<f64>, String> = match tokens {
        [bits] if is_bit_string(bits) => {
            let byte = |bits: &[u8]| bits.iter().fold(0_u8, |byte, bit| byte << 1 | bit & 1);
            Ok(bits.chunks(8).map(|bits| byte(bits).into()).collect())
        }
        // DBoW3 starts with its name, OpenCV's code for the type, and the width.
        [b"dbw3", _, _, values @ ..] | values => values.iter().map(|it| parse_finite(it)).collect(),
    };
    match values {
        Ok(values) => {
            matrix.declare(part, 1, values.len() as u64)?;
            matrix.extend(&values)
        }
        Err(fault) => refuse!("{part}: {fault}; correct the file"),
    }
}
