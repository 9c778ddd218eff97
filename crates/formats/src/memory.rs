//! Arrays that are in memory already, read by the same rules as those in files.

use visword_core::descriptors::{DescriptorError, Descriptors, Keypoint};

use crate::frames::Frame;
use crate::{Matrix, Result};

/// Narrows row-major float64 values, `dim` to a row, and records what that did to them.
///
/// ```
/// let rows = visword_formats::read_doubles(2, &[0.1, 2.0, 0.2, 4.0])?;
/// assert!(rows.rows() == 2 && !rows.rounding().is_exact());
/// # Ok::<(), visword_formats::Error>(())
/// ```
pub fn read_doubles(dim: usize, values: &[f64]) -> Result<Descriptors> {
    /// A piece of this many values stays in the cache while it is measured and narrowed.
    const PIECE: usize = 1 << 13;
    let mut matrix = Matrix::new(u64::MAX);
    matrix.declare("the array", values.len().div_ceil(dim.max(1)) as u64, dim as u64)?;
    values.chunks(PIECE).try_for_each(|piece| matrix.extend(piece))?;
    Ok(matrix.finish()?.0)
}

/// Reads keypoints of `width` values each: x and y; those with scale and angle; those with a
/// 2 × 2 affine shape, as in COLMAP; or the fields of OpenCV's `KeyPoint`.
///
/// ```
/// let keypoints = visword_formats::read_keypoints(2, &[3.0, 4.0])?;
/// assert_eq!((keypoints[0].x, keypoints[0].y), (3.0, 4.0));
/// # Ok::<(), visword_formats::Error>(())
/// ```
pub fn read_keypoints(width: usize, values: &[f32]) -> Result<Vec<Keypoint>> {
    let found = Frame::read_array(width, values);
    Ok(found.map_err(DescriptorError::Keypoints)?)
}
