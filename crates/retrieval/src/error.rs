//! What can go wrong in a collection.

use visword_core::control::Cancelled;
use visword_core::descriptors::{DescriptorError, MAX_NAME_BYTES};
use visword_core::{OptionError, RowsError};

/// Any failure of this crate. Each message names the cause and, where there is one, the cure.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message says what it is")]
pub enum Error {
    #[error(transparent)]
    Core(#[from] visword_core::Error),
    #[error("image {name:?}: {cause}")]
    UnsuitableRows { name: String, cause: RowsError },
    #[error(
        "image {name:?} has {found} columns, but the collection's rows have {expected}; \
         a collection takes one kind of descriptor"
    )]
    Width { name: String, found: usize, expected: usize },
    #[error("image {name:?} has {rows} rows; at most {} are accepted", crate::MAX_IMAGE_ROWS)]
    TooManyRows { name: String, rows: usize },
    #[error("two images are named {0:?}; give each a name of its own")]
    DuplicateName(String),
    #[error("{0:?} cannot name an image: a name is not empty, and holds no NUL")]
    BadName(String),
    #[error("the image name {prefix:?}… has {length} bytes; at most {MAX_NAME_BYTES} are accepted")]
    NameTooLong { prefix: String, length: usize },
    #[error("{}", describe_collisions(.0))]
    NameCollisions(Vec<String>),
    #[error("{0} images were given where one is expected; add or search them together instead")]
    SeveralImages(usize),
    #[error(
        "a list of pairs cannot hold the name {0:?}, which has white space or starts with #; \
         rename that image, or ask for JSON"
    )]
    UnlistableName(String),
    #[error("there is no image {0:?} in the collection")]
    NoSuchImage(String),
}

/// A message lists at most this many names.
const MAX_LISTED_NAMES: usize = 100;

fn describe_collisions(names: &[String]) -> String {
    let quoted: Vec<_> =
        names.iter().take(MAX_LISTED_NAMES).map(|name| format!("{name:?}")).collect();
    let rest = match names.len() - quoted.len() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let subject = match names.len() {
        1 => "1 name holds".to_owned(),
        count => format!("{count} names hold"),
    };
    format!("{subject} other content in the collection: {}{rest}", quoted.join(", "))
}

macro_rules! through_core {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Self::Core(cause.into())
            }
        }
    )*};
}
through_core!(Cancelled, DescriptorError, OptionError, RowsError, std::io::Error);
