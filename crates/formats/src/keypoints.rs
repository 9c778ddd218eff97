//! Text that counts its keypoints, then gives each one's frame and descriptor, wrapped anywhere:
//! Lowe's `.key`, COLMAP's text features and Oxford's affine regions.

use crate::error::refuse;
use crate::frames::Frame;
use crate::lines::Lines;
use crate::number::{as_size, parse, tokens};
use crate::{Format, Matrix, Result, Source};

/// A header with no keypoints is a tiny table, unless it has this width or one of these extensions.
const SIFT_DIM: u64 = 128;
const EXTENSIONS: [&str; 5] = ["key", "sift", "surf", "hesaff", "haraff"];

/// Recognises a header of two sizes above lines too wide for a table that starts with them.
pub(crate) fn detect(head: &[u8], extension: &str) -> Option<Format> {
    let lines = head.split(|byte| b"\r\n".contains(byte));
    let mut lines = lines.filter(|line| !line.trim_ascii().is_empty());
    let mut sizes = || -> Option<Vec<u64>> {
        tokens(lines.next()?).map(|token| as_size(parse(token)?)).collect()
    };
    let (format, count, dim) = match sizes()?[..] {
        [count, dim] => (Format::Lowe, count, dim),
        [dim] => match sizes()?[..] {
            [count] => (Format::Oxford, count, dim),
            _ => return None,
        },
        _ => return None,
    };
    let numbers = |line| tokens(line).take_while(|token| parse(token).is_some()).count() as u64;
    let frame = if format == Format::Oxford { Frame::Oxford } else { Frame::Lowe }.width() as u64;
    match (format, lines.next().map(numbers)) {
        (_, None) => {
            let is_named = EXTENSIONS.contains(&extension);
            (count == 0 && (dim == SIFT_DIM || is_named)).then_some(format)
        }
        // A plain table under its two sizes, in either order.
        (_, Some(width)) if width == dim => None,
        (_, Some(width))
            if width == count && width > frame && width != dim.saturating_add(frame) =>
        {
            None
        }
        (Format::Oxford, Some(5..)) | (Format::Lowe, Some(4)) => Some(format),
        (Format::Lowe, Some(5..)) => Some(Format::ColmapText),
        _ => None,
    }
}

pub(crate) fn read(source: &Source, kind: Frame) -> Result<Matrix> {
    let (width_first, frame) = (kind == Frame::Oxford, kind.width());
    let mut lines = Lines::new(source)?;
    let [first, second] = read_sizes(&mut lines)?;
    let (count, dim) = if width_first { (second, first) } else { (first, second) };
    let mut matrix = Matrix::new(source.limit);
    // Oxford's detectors write a width of 1 or 0 when they compute no descriptors.
    if width_first && dim <= 1 {
        refuse!("the file holds regions without descriptors; compute descriptors for them first");
    }
    matrix.declare("the file", count, dim)?;

    let (mut numbers, mut keypoint, mut frames) = (Vec::new(), Vec::new(), Vec::new());
    let length = frame + dim as usize;
    while let Some(line) = lines.next()? {
        line.parse_spaced(&mut numbers)?;
        keypoint.extend_from_slice(&numbers);
        for whole in keypoint.chunks_exact(length) {
            matrix.extend(&whole[frame..])?;
            frames.extend(whole[..frame].iter().map(|&value| value as f32));
        }
        matrix.check_size(size_of_val(&frames[..]) as u64)?;
        keypoint.drain(..keypoint.len() - keypoint.len() % length);
    }
    if matrix.rows() as u64 != count || !keypoint.is_empty() {
        refuse!(
            "the header declares {count} keypoints of {frame} + {dim} values, but {} values follow; \
             the file is truncated or damaged",
            matrix.rows() * length + keypoint.len()
        );
    }
    matrix.add_keypoints("the file", 0, kind.read(&frames))?;
    matrix.note(format!("took the {frame} frame values before each descriptor as its keypoint"));
    Ok(matrix)
}

fn read_sizes(lines: &mut Lines) -> Result<[u64; 2]> {
    let mut sizes = Vec::new();
    while sizes.len() < 2
        && let Some(line) = lines.next()?
    {
        sizes.extend(tokens(line.text).map(|token| parse(token).and_then(as_size)));
    }
    match sizes[..] {
        [Some(first), Some(second)] => Ok([first, second]),
        _ => refuse!("the file does not start with its number of keypoints and their width"),
    }
}
