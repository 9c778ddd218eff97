//! fvecs, bvecs and ivecs: every row starts with its width, as an int32.

use std::io::{self, BufRead, Write};

use crate::source::{read_u32, read_up_to};
use crate::{Element, Format, Matrix, Result, Source};
use visword_core::descriptors::{Descriptors, MAX_COLUMNS};

/// Enough rows to tell the formats apart, unless both fit them all.
const SAMPLED_ROWS: usize = 16;

pub(crate) fn read(source: &Source, element: Element) -> Result<Matrix> {
    let mut input = source.open()?;
    let mut matrix = Matrix::new(source.limit);
    let mut values = Vec::new();
    let mut row = 0;
    while !input.fill_buf()?.is_empty() {
        let within_row = |error: io::Error| super::Error::from(error).within(format!("row {row}"));
        let dim = read_u32(&mut input).map_err(within_row)?;
        values.resize(matrix.declare(format_args!("row {row}"), 1, dim)? * element.size(), 0);
        input.read_exact(&mut values).map_err(within_row)?;
        matrix.extend_encoded(&values, element)?;
        row += 1;
    }
    Ok(matrix)
}

/// The format whose row prefixes the content has, and how many rows were seen to have them.
pub(crate) fn detect(source: &Source, dim: u32) -> Result<Option<(Format, usize)>> {
    if !(1..=MAX_COLUMNS).contains(&(dim as usize)) {
        return Ok(None);
    }
    let as_floats = count_rows(source, dim, Element::F32, SAMPLED_ROWS)?;
    let mut as_bytes = count_rows(source, dim, Element::U8, SAMPLED_ROWS)?;
    if as_floats > 0 && as_bytes == SAMPLED_ROWS {
        as_bytes = count_rows(source, dim, Element::U8, usize::MAX)?;
    }
    // Where both fit, bvecs has passed more checks.
    Ok([(Format::Bvecs, as_bytes), (Format::Fvecs, as_floats)].into_iter().find(|fit| fit.1 > 0))
}

/// Counts whole rows, up to `most`; gives 0 if one starts with another width.
fn count_rows(source: &Source, dim: u32, element: Element, most: usize) -> Result<usize> {
    let mut input = source.open()?;
    let row_bytes = 4 + dim as usize * element.size();
    for count in 0..most {
        let row = read_up_to(&mut input, row_bytes)?;
        if !row.iter().zip(dim.to_le_bytes()).all(|(&found, expected)| found == expected) {
            return Ok(0);
        }
        if row.len() < row_bytes {
            return Ok(count);
        }
    }
    Ok(most)
}

/// Writes fvecs.
pub fn write(rows: &Descriptors, mut out: impl Write) -> io::Result<()> {
    rows.float_rows().try_for_each(|values| {
        out.write_all(&(rows.dim() as u32).to_le_bytes())?;
        out.write_all(bytemuck::cast_slice(&values))
    })
}
