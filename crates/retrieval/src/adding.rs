//! What adding images does to names that are in use, and what it reports.

use serde::{Deserialize, Serialize};

/// What to do with an image whose name holds other content.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnCollision {
    /// Replace the stored image.
    Replace,
    /// Fail with [`Error::NameCollisions`](crate::Error::NameCollisions), and add no image.
    Reject,
}

impl OnCollision {
    /// The policy that the option `replace` selects.
    pub fn from_replace(replace: bool) -> Self {
        if replace { Self::Replace } else { Self::Reject }
    }
}

/// The outcome of adding images. Each image is in exactly one count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AddCounts {
    /// Images with new names.
    pub added: usize,
    /// Images that replaced other content.
    pub replaced: usize,
    /// Images whose names held the same content already.
    pub skipped: usize,
}
