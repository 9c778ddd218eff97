//! From the values that tools store for each keypoint, its frame, to [`Keypoint`]s.

use visword_core::descriptors::{DescriptorError, Keypoint};

/// A little more than 2π.
pub(crate) const MAX_RADIANS: f32 = 7.0;
const MAX_DEGREES: f32 = 360.0;

/// The keypoints of one file or image, or what is wrong with them.
pub(crate) type Found = Result<Vec<Keypoint>, String>;

/// What the values of a frame are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Frame {
    /// x and y.
    Position,
    /// x, y, scale and angle.
    Oriented,
    /// Row, column, scale, and an angle that turns the other way.
    Lowe,
    /// x, y, and the ellipse a u² + 2 b u v + c v² = 1, which has no angle.
    Oxford,
    /// x, y, colour, scale and angle.
    Visualsfm,
    /// x, y, and a 2 × 2 matrix row by row.
    Affine,
    /// The fields of OpenCV's `KeyPoint`: x, y, size, degrees, response, octave and class.
    Opencv,
}

impl Frame {
    pub const fn width(self) -> usize {
        match self {
            Self::Position => 2,
            Self::Oriented | Self::Lowe => 4,
            Self::Oxford | Self::Visualsfm => 5,
            Self::Affine => 6,
            Self::Opencv => 7,
        }
    }

    /// Reads an array of keypoints with `width` values each.
    pub fn read_array(width: usize, values: &[f32]) -> Found {
        if width == Self::Affine.width() && is_opencv_without_class(values) {
            let frames = values.as_chunks::<6>().0.iter();
            let oriented =
                frames.flat_map(|&[x, y, size, degrees, ..]| [x, y, size, degrees.to_radians()]);
            return Self::Oriented.read(&oriented.collect::<Vec<_>>());
        }
        let known = [Self::Position, Self::Oriented, Self::Affine, Self::Opencv];
        Self::read_one_of(&known, width, values)
    }

    /// Reads `values` as whichever of the `known` frames is `width` wide.
    pub fn read_one_of(known: &[Self], width: usize, values: &[f32]) -> Found {
        match known.iter().find(|frame| frame.width() == width) {
            Some(frame) => frame.read(values),
            None if values.is_empty() => Ok(Vec::new()),
            None => {
                let widths: Vec<_> = known.iter().map(|frame| frame.width()).collect();
                Err(format!("each has {width} values, where one of {widths:?} is expected"))
            }
        }
    }

    /// Reads frames that follow one another.
    pub fn read(self, values: &[f32]) -> Found {
        let frames = values.chunks_exact(self.width());
        let mut keypoints: Vec<_> = frames.map(|frame| self.keypoint(frame)).collect();
        let widest = keypoints.iter().map(|it| it.angle.abs()).fold(0.0, f32::max);
        if widest > MAX_DEGREES {
            return Err(format!("{widest} is no angle"));
        }
        // Scripts often pass on OpenCV's degrees as they are.
        if widest > MAX_RADIANS || self == Self::Opencv {
            keypoints.iter_mut().for_each(|it| it.angle = it.angle.to_radians());
        }
        Ok(keypoints)
    }

    fn keypoint(self, frame: &[f32]) -> Keypoint {
        Keypoint::from(match (self, frame) {
            (Self::Oriented | Self::Opencv, &[x, y, scale, angle, ..])
            | (Self::Visualsfm, &[x, y, _, scale, angle]) => [x, y, scale, angle],
            (Self::Lowe, &[y, x, scale, angle]) => [x, y, scale, -angle],
            (Self::Oxford, &[x, y, a, b, c]) if a * c > b * b => {
                [x, y, (a * c - b * b).sqrt().sqrt().recip(), 0.0]
            }
            (Self::Affine, &[x, y, a, b, c, d]) => {
                [x, y, (a * d - b * c).abs().sqrt(), libm::atan2f(c, a)]
            }
            _ => [frame[0], frame[1], 0.0, 0.0],
        })
    }
}

/// Whether rows of 6 `values` are the first fields of OpenCV's `KeyPoint`, and not affine shapes: a
/// positive size, degrees or -1, a response that is not negative, and a whole octave.
fn is_opencv_without_class(values: &[f32]) -> bool {
    values.as_chunks().0.iter().all(|&[_, _, size, degrees, response, octave]| {
        size > 0.0
            && (-1.0..=MAX_DEGREES).contains(&degrees)
            && response >= 0.0
            && octave.fract() == 0.0
    })
}

/// Little-endian float32 values.
pub(crate) fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}

/// The keypoints of a matrix that is being filled. The first fault replaces them all.
#[derive(Debug, Default)]
pub(crate) struct KeypointList(Option<Found>);

impl KeypointList {
    /// Takes what was `found` for the `rows` of `part`.
    pub fn add(&mut self, part: &str, rows: std::ops::Range<usize>, found: Found) {
        let Ok(all) = self.0.get_or_insert(Ok(Vec::new())) else { return };
        let checked = found.and_then(|own| match Keypoint::check_all(&own, rows.len()) {
            Err(DescriptorError::Keypoints(cause)) => Err(cause),
            _ => Ok(own),
        });
        match checked {
            Ok(own) if rows.start == 0 => *all = own,
            Ok(own) => {
                all.resize(rows.start, Keypoint::MISSING);
                all.extend(own);
            }
            Err(cause) => self.0 = Some(Err(format!("in {part}, {cause}"))),
        }
    }

    pub fn size_in_bytes(&self) -> u64 {
        self.0.iter().flatten().map(|all| size_of_val(&all[..]) as u64).sum()
    }

    /// The keypoints of so many `rows`, if any of them had some.
    pub fn finish(mut self, rows: usize) -> Option<Found> {
        if let Some(Ok(all)) = &mut self.0 {
            all.resize(rows, Keypoint::MISSING);
            all.shrink_to_fit();
        }
        self.0
    }
}
