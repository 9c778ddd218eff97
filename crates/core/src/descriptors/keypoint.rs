//! Where in its photo a row was found.

use super::shape::DescriptorError;

/// A place in a photo, in pixels from its top left corner.
///
/// ```
/// use visword_core::descriptors::{Descriptors, Keypoint};
///
/// let keypoints = vec![Keypoint::at(10.0, 20.0), Keypoint { x: 1.0, y: 2.0, scale: 3.0, angle: 0.5 }];
/// let rows = Descriptors::from_bytes(1, vec![7, 9])?.with_keypoints(keypoints.clone())?;
/// assert_eq!(rows.keypoints()?, Some(&keypoints[..]));
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Keypoint {
    /// To the right.
    pub x: f32,
    /// Downwards.
    pub y: f32,
    /// Its size, or 0 if it has neither a size nor an angle.
    pub scale: f32,
    /// In radians, from the x axis towards the y axis.
    pub angle: f32,
}

impl Keypoint {
    /// Stands for the keypoint of a row that has none, among rows that do.
    pub const MISSING: Self = Self { x: 0.0, y: 0.0, scale: f32::NEG_INFINITY, angle: 0.0 };
    /// No photo or map is wider, and the squares of such coordinates are still far from overflow.
    pub const MAX_COORDINATE: f32 = 1e9;

    /// A keypoint with only a position.
    pub fn at(x: f32, y: f32) -> Self {
        Self { x, y, scale: 0.0, angle: 0.0 }
    }

    fn fault(self) -> Option<&'static str> {
        match self {
            _ if self == Self::MISSING => None,
            _ if !<[f32; 4]>::from(self).iter().all(|value| value.is_finite()) => {
                Some("is not finite")
            }
            _ if self.x.abs().max(self.y.abs()) > Self::MAX_COORDINATE => {
                Some("lies over 1e9 pixels from the corner")
            }
            _ if self.scale < 0.0 => Some("has a negative scale"),
            _ => None,
        }
    }

    /// Refuses `keypoints` that cannot be those of so many `rows`.
    pub fn check_all(keypoints: &[Self], rows: usize) -> Result<(), DescriptorError> {
        if keypoints.len() != rows {
            let cause = format!("there are {} for {rows} rows", keypoints.len());
            return Err(DescriptorError::Keypoints(cause));
        }
        match keypoints.iter().enumerate().find_map(|(row, it)| Some((row, it.fault()?))) {
            Some((row, fault)) => {
                Err(DescriptorError::Keypoints(format!("that of row {row} {fault}")))
            }
            None => Ok(()),
        }
    }
}

impl From<[f32; 4]> for Keypoint {
    fn from([x, y, scale, angle]: [f32; 4]) -> Self {
        Self { x, y, scale, angle }
    }
}

impl From<Keypoint> for [f32; 4] {
    fn from(keypoint: Keypoint) -> Self {
        [keypoint.x, keypoint.y, keypoint.scale, keypoint.angle]
    }
}
