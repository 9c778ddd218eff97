//! The one table of error codes, which feeds answers, failed jobs and the API description.

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{RowsError, formats, retrieval, store, vocabulary};

macro_rules! codes {
    ($($code:ident = $status:literal, $title:literal;)*) => {
        /// What went wrong, for programs to branch on.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum Code {
            $(#[doc = $title] $code,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$code,)*];

            /// The HTTP status.
            pub fn status(self) -> u16 {
                match self { $(Self::$code => $status,)* }
            }

            pub fn title(self) -> &'static str {
                match self { $(Self::$code => $title,)* }
            }
        }
    };
}

codes! {
    InvalidParameter = 400, "A parameter is unknown, invalid or in conflict with another";
    MalformedRequest = 400, "The request's body is cut short or badly framed";
    Unauthorized = 401, "The key is missing or wrong";
    ReadOnlyKey = 403, "The read key cannot change anything";
    ForeignOrigin = 403, "The request comes from another site";
    RouteNotFound = 404, "No such route";
    JobNotFound = 404, "No such job";
    VocabularyNotFound = 404, "No such vocabulary";
    AliasNotFound = 404, "No such alias";
    DatasetNotFound = 404, "No such dataset";
    PartNotFound = 404, "No such part";
    CollectionNotFound = 404, "No such collection";
    ImageNotFound = 404, "No such image";
    NoThumbnail = 404, "The image was not added as a photo";
    MethodNotAllowed = 405, "The route does not take this method";
    RequestTimeout = 408, "The body stopped arriving";
    VocabularyNotReady = 409, "The vocabulary is still being built";
    VocabularyInUse = 409, "An alias or a collection uses the vocabulary";
    NoTree = 409, "The vocabulary has no tree";
    NoLabels = 409, "The vocabulary has no labels";
    NoRows = 409, "The vocabulary has dropped its training rows";
    NoImages = 409, "The vocabulary was trained without image boundaries";
    JobNotEnded = 409, "The job has not ended";
    JobEnded = 409, "The job has ended";
    NameCollision = 409, "An image's name holds other content";
    VocabularyMismatch = 412, "The name stands for another vocabulary than the one required";
    TooLarge = 413, "The body is too large";
    UnrecognisedFormat = 415, "The body is not a photo or a descriptor file that can be read";
    InvalidFile = 422, "The file is damaged or holds a bad value";
    UnsuitableRows = 422, "The rows do not suit the options or the vocabulary";
    UnsuitableName = 422, "An image's name is empty or repeated, or the answer cannot hold it";
    OverMemoryLimit = 422, "The work needs more memory than the limit";
    AnswerTooLarge = 422, "The answer would be too large";
    IdempotencyMismatch = 422, "The idempotency key belongs to a different request";
    Internal = 500, "The service has a fault";
    StoredFileDamaged = 500, "A stored file is damaged or missing";
    StoredFileTooNew = 500, "A stored file comes from a newer version";
    WorkerDied = 500, "The job's worker died three times";
    Busy = 503, "The service is at capacity";
    Unavailable = 503, "The node cannot serve at present";
    DiskFull = 507, "The disk is full";
}

impl Code {
    /// As it is written in JSON.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }
}

/// Why a request or a job failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub code: Code,
    /// The cause and the cure, for people.
    pub detail: String,
}

impl Error {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into() }
    }

    /// Whether the same work may succeed later without any change.
    pub fn is_transient(&self) -> bool {
        matches!(self.code, Code::Unavailable | Code::Busy)
    }

    pub fn invalid_parameter(detail: impl Into<String>) -> Self {
        Self::new(Code::InvalidParameter, detail)
    }

    /// Logs the `cause`, which may name paths or hosts, and keeps it from the caller.
    pub fn internal(cause: impl Display) -> Self {
        tracing::error!(%cause, "internal error");
        Self::new(Code::Internal, "an unexpected fault; the service's log has the cause")
    }

    pub(super) fn damaged(cause: impl Display) -> Self {
        tracing::error!(%cause, "a stored file is unusable");
        let cure = "restore it from a backup, or delete its owner and make that again";
        Self::new(Code::StoredFileDamaged, format!("a stored file is unusable ({cause}); {cure}"))
    }

    /// For a vocabulary file that the caller sent, whose faults are not the service's.
    pub(super) fn in_uploaded_file(error: vocabulary::Error) -> Self {
        match error {
            vocabulary::Error::Damaged(_) | vocabulary::Error::TooNew { .. } => {
                Self::new(Code::InvalidFile, error.to_string())
            }
            other => other.into(),
        }
    }
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::Full => Self::new(
                Code::DiskFull,
                "the disk is full; delete vocabularies or datasets, or add space",
            ),
            store::Error::Unavailable(cause) => {
                tracing::warn!(%cause, "storage or a system resource is unavailable");
                let detail = "the database or the file store does not answer, or the node is short of \
                    open files or threads; try again shortly";
                Self::new(Code::Unavailable, detail)
            }
            store::Error::Missing => Self::damaged("it is missing"),
            store::Error::Duplicate | store::Error::Failed(_) => Self::internal(error),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::new(Code::MalformedRequest, "the caller has left"),
            _ => store::Error::from(error).into(),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}

impl From<formats::Error> for Error {
    fn from(error: formats::Error) -> Self {
        if let formats::Error::Io(error) = error {
            return error.into();
        }
        let code = match error.cause() {
            formats::Error::Unrecognised(_) => Code::UnrecognisedFormat,
            formats::Error::TooLarge(_) => Code::TooLarge,
            formats::Error::InvalidOption(_) => Code::InvalidParameter,
            _ => Code::InvalidFile,
        };
        Self::new(code, error.to_string())
    }
}

impl From<vocabulary::Error> for Error {
    fn from(error: vocabulary::Error) -> Self {
        let code = match error {
            vocabulary::Error::InvalidOption(_) => Code::InvalidParameter,
            vocabulary::Error::UnsuitableRows(_) => Code::UnsuitableRows,
            vocabulary::Error::NoTree => Code::NoTree,
            vocabulary::Error::NoImages => {
                let detail = "this vocabulary was not trained on images, so it has no idf; train it on multipart \
                    files, a dataset, or a file that names its images (.npz, HDF5, COLMAP, JSON)";
                return Self::new(Code::NoImages, detail);
            }
            vocabulary::Error::TooNew { .. } => Code::StoredFileTooNew,
            // No caller sees this: whoever cancels a build records why.
            vocabulary::Error::Cancelled => Code::Unavailable,
            vocabulary::Error::Damaged(cause) => return Self::damaged(cause),
            vocabulary::Error::Io(error) => return error.into(),
        };
        Self::new(code, error.to_string())
    }
}

impl From<retrieval::Error> for Error {
    fn from(error: retrieval::Error) -> Self {
        use retrieval::Error::*;
        let code = match error {
            Core(vocabulary::Error::UnsuitableRows(RowsError::Malformed(_))) => Code::InvalidFile,
            Core(error) => return error.into(),
            UnsuitableRows { .. } | Width { .. } | TooManyRows { .. } | SeveralImages(_) => {
                Code::UnsuitableRows
            }
            DuplicateName(_) | BadName(_) | NameTooLong { .. } | UnlistableName(_) => {
                Code::UnsuitableName
            }
            NameCollisions(_) => {
                let detail = format!("{error}; use other names, or give replace=true");
                return Self::new(Code::NameCollision, detail);
            }
            NoSuchImage(_) => Code::ImageNotFound,
        };
        Self::new(code, error.to_string())
    }
}
