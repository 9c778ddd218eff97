//! Why a descriptor file was refused.

use std::fmt::Display;
use std::io::{self, ErrorKind};

pub use visword_core::descriptors::MAX_NAME_BYTES;
use visword_core::descriptors::{DescriptorError, MAX_COLUMNS};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a descriptor file was refused. Rows and columns count from 0, lines from 1.
///
/// No message assumes an interface. Where the cure depends on one, there is a variant to go by.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The content is of no known format.
    #[error("{0}")]
    Unrecognised(String),
    /// The file is damaged, or its values cannot be descriptors.
    #[error("{0}")]
    Invalid(String),
    /// The file decodes to more than the caller allows.
    #[error("{0}")]
    TooLarge(String),
    /// The [`ReadOptions`](crate::ReadOptions) are wrong, whatever the file is.
    #[error("{0}")]
    InvalidOption(String),
    /// There is nothing in the file but white space.
    #[error("the file is empty; it holds no descriptors")]
    Empty,
    /// The file's array is Python's `None`.
    #[error(
        "the array is None (a pickled object), which OpenCV returns for a photo without keypoints; \
         save numpy.empty((0, 128)) in its place"
    )]
    NoKeypoints,
    /// The line with this number cannot be one row. Its line ends may have been lost on the way.
    #[error(
        "line {0} is too long; put each row, of at most {MAX_COLUMNS} columns, on its own line"
    )]
    LongLine(usize),
    /// A refusal that [`ReadOptions`](crate::ReadOptions) can cure. Its `advice` ends where the
    /// `options`, as names and values, are to follow; see [`Error::spell`].
    #[error("{}", self.spell(&spell_as_pairs))]
    Advised {
        /// The refusal itself.
        cause: Box<Error>,
        /// The words that lead up to the options.
        advice: &'static str,
        /// The names and values of the options to give.
        options: Vec<(&'static str, String)>,
    },
    /// The disk failed; the content is not at fault.
    #[error(transparent)]
    Io(io::Error),
}

impl Error {
    pub(crate) fn too_large(limit: u64) -> Self {
        Self::TooLarge(format!(
            "the file decodes to more than the limit of {limit} bytes; split it into smaller ones"
        ))
    }

    /// Adds the options that would cure this.
    pub(crate) fn advise<const N: usize>(
        self,
        advice: &'static str,
        options: [(&'static str, impl Display); N],
    ) -> Self {
        let options = options.map(|(name, value)| (name, value.to_string())).into();
        Self::Advised { cause: self.into(), advice, options }
    }

    /// The message, with any options as `spelling` writes them. [`Display`] writes `a=1&b=2`.
    pub fn spell(&self, spelling: &impl Fn(&[(&str, String)]) -> String) -> String {
        match self {
            Self::Advised { cause, advice, options } => {
                format!("{}; {advice} {}", cause.spell(spelling), spelling(options))
            }
            other => other.to_string(),
        }
    }

    /// The error without its advice.
    pub fn cause(&self) -> &Self {
        match self {
            Self::Advised { cause, .. } => cause.cause(),
            other => other,
        }
    }

    /// Names the part of the file, or the one file of several, that is at fault.
    pub fn within(self, part: impl Display) -> Self {
        match self {
            Self::Unrecognised(message) => Self::Unrecognised(format!("{part}: {message}")),
            Self::Advised { cause, advice, options } => {
                Self::Advised { cause: cause.within(part).into(), advice, options }
            }
            Self::TooLarge(_) | Self::InvalidOption(_) | Self::Io(_) => self,
            other => Self::Invalid(format!("{part}: {other}")),
        }
    }
}

fn spell_as_pairs(options: &[(&str, String)]) -> String {
    options.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("&")
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        // Decoders report faults of the content as I/O errors, and pass ours on inside them.
        error.downcast().unwrap_or_else(|error| match error.kind() {
            ErrorKind::UnexpectedEof => Self::Invalid("the file is truncated".into()),
            // A damaged offset makes a seek fail as invalid input.
            kind if kind != ErrorKind::InvalidInput && error.raw_os_error().is_some() => {
                Self::Io(error)
            }
            _ => Self::Invalid(format!("the file is damaged ({error})")),
        })
    }
}

impl From<DescriptorError> for Error {
    fn from(error: DescriptorError) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// Returns [`Error::Invalid`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Invalid(format!($($message)*)))
    };
}
pub(crate) use refuse;

/// Answers repeat an image's name, and `.npz` pads all names to the longest.
pub(crate) fn check_image_name(name: &str) -> Result<()> {
    if name.len() > MAX_NAME_BYTES {
        let (start, length) = (quoted(name), name.len());
        refuse!("the name {start} has {length} bytes; an image's may have {MAX_NAME_BYTES}");
    }
    Ok(())
}

/// The start of a file's own text, quoted for a message.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    const SHOWN: usize = 40;
    let text = text.as_ref();
    let start = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    format!("{start:?}{}", if text.len() > SHOWN { "..." } else { "" })
}

/// The first few of `names`, for a message.
pub(crate) fn listed(names: &[String]) -> String {
    const SHOWN: usize = 5;
    let start = names.iter().take(SHOWN).map(quoted).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => start,
        more => format!("{start} and {more} more"),
    }
}
