//! VisualSFM's binary `.sift`: a header, all the keypoints, all the descriptors, and an end mark.

use std::io::Read;

use crate::error::refuse;
use crate::frames::{Frame, floats};
use crate::source::{read_array, read_u32, read_up_to};
use crate::{Element, Matrix, Result, Source};

/// Version 5 may add to the file after its descriptors.
pub(crate) const SIGNATURES: [&[u8]; 2] = [b"SIFTV4.0", b"SIFTV5.0"];

pub(crate) fn read(source: &Source) -> Result<Matrix> {
    let mut input = source.open()?;
    if !SIGNATURES.contains(&&read_array::<8>(&mut input)?[..]) {
        refuse!("not a VisualSFM file: it does not start with SIFTV4.0");
    }
    let (rows, frame, dim) = (read_u32(&mut input)?, read_u32(&mut input)?, read_u32(&mut input)?);
    let mut matrix = Matrix::new(source.limit);
    let count = matrix.declare("the file", rows, dim)?;
    let frame_bytes = (rows * frame).saturating_mul(4);
    matrix.check_size(frame_bytes)?;
    let frames = read_up_to(&mut input, frame_bytes as usize)?;
    matrix.read_rest(&mut input.take(count as u64), Element::U8, count)?;
    let (known, frames) = ([Frame::Position, Frame::Oriented, Frame::Visualsfm], floats(&frames));
    matrix.add_keypoints("the file", 0, Frame::read_one_of(&known, frame as usize, &frames))?;
    matrix.note(format!("took the {frame} frame values of each descriptor as its keypoint"));
    Ok(matrix)
}
