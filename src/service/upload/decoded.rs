//! The result of reading a request's files.

use std::sync::Arc;

use crate::descriptors::Descriptors;
use crate::service::{Input, Permit};

/// The rows of a request, with the permit that they are held under.
pub struct Decoded {
    pub rows: Arc<Descriptors>,
    pub input: Input,
    pub permit: Permit,
    /// Counts the request among the uploads under way.
    pub(super) _upload: Option<Permit>,
}

impl Decoded {
    /// The rows have one owner, so they are not copied.
    pub(crate) fn without_keypoints(self) -> Self {
        Self { rows: Arc::new(Arc::unwrap_or_clone(self.rows).without_keypoints()), ..self }
    }
}
