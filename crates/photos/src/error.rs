//! Why a photo gave no features.

use crate::{Photo, Unsupported};

/// Each message gives the cause and the cure, and reads well after a file's name and a colon.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The file starts like no image.
    #[error("this is not a photo; use a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM file")]
    NotAPhoto,
    /// The file is an image of a kind that is not read.
    #[error("{} cannot be read; {}", .0.name(), .0.cure())]
    Unsupported(Unsupported),
    /// The file ends before its picture does.
    #[error("the photo is cut off before its end; copy or download it again")]
    CutOff,
    /// The decoder refused the file, for the reason given.
    #[error(
        "the photo is damaged or uses a rare coding ({0}); if an image editor opens it, save it \
         again as JPEG or PNG"
    )]
    Damaged(String),
    /// The header declares more than [`Photo::MAX_PIXELS`], or a side over [`Photo::MAX_SIDE`].
    #[error(
        "the photo has {width} x {height} pixels, and the limits are {} megapixels and {} pixels a \
         side; shrink it or cut it into tiles",
        Photo::MAX_PIXELS / 1_000_000,
        Photo::MAX_SIDE
    )]
    TooManyPixels {
        /// As displayed.
        width: u32,
        /// As displayed.
        height: u32,
    },
    /// A field of the [`Extractor`](crate::Extractor) is out of range.
    #[error(transparent)]
    Setting(#[from] visword_core::OptionError),
}

impl Error {
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string().trim().trim_matches(['"', '.']).to_owned())
    }
}
