//! VLFeat's `.sift`: no header, and on each line four frame values, then the descriptor.

use crate::error::refuse;
use crate::frames::{Frame, MAX_RADIANS};
use crate::lines::Lines;
use crate::{Matrix, Result, Source};
use visword_core::descriptors::is_byte;

const FRAME: usize = Frame::Oriented.width();
const SIFT_DIM: usize = 128;
const MAX_ANGLE: f64 = MAX_RADIANS as f64;

/// Whether every line is a frame and 128 bytes. Dense SIFT has frames of small whole numbers, which
/// could be four more bytes: then the extension tells, or that each has a scale and an angle.
pub(crate) fn detect(source: &Source) -> Result<bool> {
    let are_bytes = |values: &[f64]| values.iter().fold(true, |all, &it| all & is_byte(it as f32));
    let mut lines = Lines::new(source)?;
    let (mut numbers, mut count) = (Vec::new(), 0);
    let (mut is_certain, mut all_like_frames, mut any_large) =
        (source.extension == "sift", true, false);
    while let Some(line) = lines.next()? {
        let fits = line.parse_spaced(&mut numbers).is_ok() && numbers.len() == FRAME + SIFT_DIM;
        if !fits || !are_bytes(&numbers[FRAME..]) {
            return Ok(false);
        }
        is_certain |= !are_bytes(&numbers[..FRAME]);
        all_like_frames &= numbers[2] > 0.0 && numbers[3] < MAX_ANGLE;
        any_large = any_large || numbers[FRAME..].iter().any(|&value| value > 4.0 * MAX_ANGLE);
        count += 1;
    }
    Ok(is_certain || count > 1 && all_like_frames && any_large)
}

pub(crate) fn read(source: &Source) -> Result<Matrix> {
    let mut lines = Lines::new(source)?;
    let mut matrix = Matrix::new(source.limit);
    let (mut numbers, mut frames) = (Vec::new(), Vec::new());
    while let Some(line) = lines.next()? {
        line.parse_spaced(&mut numbers)?;
        let Some(descriptor) = numbers.get(FRAME..) else {
            refuse!("line {} is too short for a frame and a descriptor", line.number);
        };
        let part = format_args!("the descriptor on line {}", line.number);
        matrix.declare(part, 1, descriptor.len() as u64)?;
        matrix.extend(descriptor)?;
        frames.extend(numbers[..FRAME].iter().map(|&value| value as f32));
        matrix.check_size(size_of_val(&frames[..]) as u64)?;
    }
    matrix.add_keypoints("the file", 0, Frame::Oriented.read(&frames))?;
    matrix.note(format!(
        "took the {FRAME} frame values of each line as its keypoint; the format \"text\" keeps them as columns"
    ));
    Ok(matrix)
}
