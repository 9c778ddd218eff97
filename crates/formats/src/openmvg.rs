//! The `.desc` files of OpenMVG and AliceVision: the number of rows as a u64, then the values.

use crate::error::refuse;
use crate::source::read_array;
use crate::{Element, Matrix, Result, Source};

const HEADER_BYTES: u64 = 8;

/// The file does not give its width, but each describer's rows have a size of their own.
fn element_of(row_bytes: u64) -> Option<Element> {
    match row_bytes {
        // Binary AKAZE, SIFT and LIOP.
        64 | 128 | 144 => Some(Element::U8),
        // AKAZE and SIFT as floats.
        256 | 512 => Some(Element::F32),
        _ => None,
    }
}

/// Whether `rows` of some describer take just the content's length.
pub(crate) fn detect(source: &Source, rows: u64) -> Result<bool> {
    Ok(match source.measure()?.checked_sub(HEADER_BYTES) {
        Some(length) if rows == 0 => length == 0,
        Some(length) => length.is_multiple_of(rows) && element_of(length / rows).is_some(),
        None => false,
    })
}

pub(crate) fn read(source: &Source) -> Result<Matrix> {
    let mut input = source.open()?;
    let rows = u64::from_le_bytes(read_array(&mut input)?);
    let length = source.measure()? - HEADER_BYTES;
    let row_bytes = length.checked_div(rows).unwrap_or(0);
    let element = match source.options.dim.map(|dim| dim as u64) {
        _ if rows * row_bytes != length => None,
        Some(dim) if dim * 4 == row_bytes => Some(Element::F32),
        Some(dim) if dim == row_bytes => Some(Element::U8),
        _ if rows == 0 => Some(Element::U8),
        _ => element_of(row_bytes),
    };
    let Some(element) = element else {
        refuse!(
            "{length} bytes are not {rows} of OpenMVG's descriptors; the file may be truncated"
        );
    };
    let mut matrix = Matrix::new(source.limit);
    let count = matrix.declare("the file", rows, row_bytes / element.size() as u64)?;
    matrix.read_rest(&mut input, element, count)?;
    Ok(matrix)
}
