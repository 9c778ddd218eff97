//! The one EXIF field that matters here: which way up the photo is.

use crate::ifd::Directory;

const ORIENTATION_TAG: u16 = 274;

/// What turns stored pixels upright: mirror the stored axes, then perhaps exchange them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Orientation {
    pub mirror_x: bool,
    pub mirror_y: bool,
    pub transpose: bool,
}

impl Orientation {
    /// As viewers do, takes a photo whose EXIF makes no sense to be upright.
    pub fn from_exif(exif: &[u8]) -> Self {
        let directory = Directory::read_first(exif.strip_prefix(b"Exif\0\0").unwrap_or(exif));
        directory.as_ref().map(Self::from_directory).unwrap_or_default()
    }

    /// Reads the orientation field of a TIFF page, or of the first IFD of an EXIF block.
    pub fn from_directory(directory: &Directory<'_>) -> Self {
        let value = directory.find_value(ORIENTATION_TAG).unwrap_or(1);
        Self {
            mirror_x: matches!(value, 2 | 3 | 7 | 8),
            mirror_y: matches!(value, 3 | 4 | 6 | 7),
            transpose: matches!(value, 5..=8),
        }
    }

    /// The upright size of a stored image.
    pub fn upright<T>(self, [width, height]: [T; 2]) -> [T; 2] {
        if self.transpose { [height, width] } else { [width, height] }
    }
}
