//! Errors for packs that cannot be read.
//!
//! A concurrent merge, retraining or erasure may remove a pack after a reader has listed it. So these
//! errors are not logged when they are made, but by [`log_damage`] once the reader has ruled that out.

use crate::service::{Code, Error};
use crate::store::{self, ImageRecord};
use crate::vocabulary;

/// An error names at most this many images.
const MAX_NAMED_IMAGES: usize = 5;

/// Why part of a pack could not be read.
pub(super) enum ReadError {
    /// The pack is missing, too short or corrupt.
    Damaged(String),
    Other(Error),
}

impl From<store::Error> for ReadError {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::Missing => Self::Damaged("it is missing or truncated".into()),
            other => Self::Other(other.into()),
        }
    }
}

impl From<vocabulary::Error> for ReadError {
    fn from(error: vocabulary::Error) -> Self {
        match error {
            vocabulary::Error::Damaged(cause) => Self::Damaged(cause),
            vocabulary::Error::Io(error) => store::Error::from(error).into(),
            other => Self::Other(other.into()),
        }
    }
}

impl ReadError {
    /// The error for a failed read of `images`, which are in one pack.
    pub fn for_images(self, images: &[ImageRecord]) -> Error {
        let names: Vec<_> =
            images.iter().take(MAX_NAMED_IMAGES).map(|image| format!("{:?}", image.name)).collect();
        let subject = match images.len() - names.len() {
            0 => format!("image {}", names.join(", ")),
            count => format!("image {} and {count} more", names.join(", ")),
        };
        self.describe(&images[0].file, &subject, "remove each such image and add it again")
    }

    /// The error for a failed read of a segment that fills the pack `file`.
    pub fn for_segment(self, file: &str) -> Error {
        let hint = "rebuild the index from the images with POST /jobs?collection=ID";
        self.describe(file, "a part of the collection's index", hint)
    }

    fn describe(self, file: &str, subject: &str, hint: &str) -> Error {
        match self {
            Self::Other(error) => error,
            Self::Damaged(cause) => Error::new(
                Code::StoredFileDamaged,
                format!(
                    "the stored file {file}, which holds {subject}, is unusable ({cause}); restore \
                     it from a backup, or {hint}"
                ),
            ),
        }
    }
}

/// Logs `error` if it reports damage.
pub(super) fn log_damage(collection_id: &str, error: &Error) {
    if error.code == Code::StoredFileDamaged {
        tracing::error!(collection = collection_id, cause = %error, "a stored file is unusable");
    }
}
