//! The files of big-ann-benchmarks: the number of rows, their width, then the values.

use crate::source::read_u32;
use crate::{Element, Format, Matrix, Result, Source};
use visword_core::descriptors::MAX_COLUMNS;

const HEADER_BYTES: u64 = 8;

pub(crate) fn read(source: &Source, element: Element) -> Result<Matrix> {
    let mut input = source.open()?;
    let mut matrix = Matrix::new(source.limit);
    let count = matrix.declare("the file", read_u32(&mut input)?, read_u32(&mut input)?)?;
    matrix.read_rest(&mut input, element, count)?;
    Ok(matrix)
}

/// The format in which `rows` of `dim` values take just the content's length. Its twin of signed
/// integers takes the same.
pub(crate) fn detect(source: &Source, rows: u32, dim: u32) -> Result<Option<Format>> {
    if !(1..=MAX_COLUMNS).contains(&(dim as usize)) {
        return Ok(None);
    }
    let count = u64::from(rows) * u64::from(dim);
    Ok(match source.measure()? - HEADER_BYTES {
        length if length == count * 4 => Some(Format::Fbin),
        length if length == count => Some(Format::U8bin),
        _ => None,
    })
}
