//! Values with no header, as `ndarray.tofile` writes them.

use crate::error::refuse;
use crate::{Element, Matrix, Result, Source};

pub(crate) fn read(source: &Source, element: Element, dim: usize) -> Result<Matrix> {
    let mut matrix = Matrix::new(source.limit);
    let length = matrix.read_all(source.open()?, element)?;
    let row_bytes = (dim * element.size()) as u64;
    if !length.is_multiple_of(row_bytes) {
        refuse!("{length} bytes do not fill rows of {row_bytes} bytes; is {dim} the right dim?");
    }
    matrix.declare("the file", length / row_bytes, dim as u64)?;
    Ok(matrix)
}
