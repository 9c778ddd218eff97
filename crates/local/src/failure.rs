//! Why work failed, in words that each interface completes with its own spelling of options.

use std::fmt::{self, Display};
use std::io::{self, ErrorKind};
use std::path::Path;

use visword_core::control::Cancelled;
use visword_core::descriptors::DescriptorError;
use {visword_formats as formats, visword_retrieval as retrieval};

/// Where the fault lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    System,
    Usage,
    Input,
    /// A file is missing or forbidden.
    Unreadable(ErrorKind),
    Memory,
}

/// Writes options, given as names and values, as a user would type them. A value may be empty.
pub type Spelling<'a> = &'a dyn Fn(&[(&str, String)]) -> String;

pub struct Failure {
    pub fault: Fault,
    message: Box<dyn Fn(Spelling<'_>) -> String + Send + Sync>,
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.fault, self.message(&|options| format!("{options:?}")))
    }
}

impl Failure {
    fn new(fault: Fault, message: impl Display) -> Self {
        let message = message.to_string();
        Self { fault, message: Box::new(move |_| message.clone()) }
    }

    pub fn system(message: impl Display) -> Self {
        Self::new(Fault::System, message)
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(Fault::Usage, message)
    }

    pub fn input(message: impl Display) -> Self {
        Self::new(Fault::Input, message)
    }

    pub fn memory(message: impl Display) -> Self {
        Self::new(Fault::Memory, message)
    }

    pub fn reading(error: io::Error) -> Self {
        match error.kind() {
            kind @ (ErrorKind::NotFound
            | ErrorKind::NotADirectory
            | ErrorKind::IsADirectory
            | ErrorKind::PermissionDenied) => Self::new(Fault::Unreadable(kind), error),
            _ => Self::system(error),
        }
    }

    pub fn message(&self, spelling: Spelling<'_>) -> String {
        (self.message)(spelling)
    }

    /// Names the file at fault.
    pub fn at(self, path: &Path) -> Self {
        let path = path.display().to_string();
        self.reworded(move |message, _| format!("{path}: {message}"))
    }

    /// Goes on with the name of an option.
    pub fn option(self, name: &'static str) -> Self {
        self.setting(name, "")
    }

    /// Goes on with an option and its value.
    pub fn setting(self, name: &'static str, value: &'static str) -> Self {
        self.reworded(move |message, spell| format!("{message} {}", spell(&[(name, value.into())])))
    }

    /// Goes on with plain text.
    pub fn then(self, text: &'static str) -> Self {
        self.reworded(move |message, _| message + text)
    }

    /// Appends `items` as an indented list, one a line.
    pub fn with_list(self, items: Vec<String>) -> Self {
        self.reworded(move |message, _| format!("{message}:\n  {}", items.join("\n  ")))
    }

    /// The message for a note, which is the same in every interface. Options are written `name=value`.
    pub(crate) fn format_plain_message(&self) -> String {
        self.message(&|options| {
            let pairs: Vec<_> =
                options.iter().map(|(name, value)| format!("{name}={value}")).collect();
            pairs.join(", ")
        })
    }

    /// Settles how its options are spelt.
    pub fn spelt(self, spelling: Spelling<'_>) -> Self {
        Self::new(self.fault, self.message(spelling))
    }

    fn reworded(
        self,
        reword: impl Fn(String, Spelling<'_>) -> String + Send + Sync + 'static,
    ) -> Self {
        let Self { fault, message } = self;
        Self { fault, message: Box::new(move |spelling| reword(message(spelling), spelling)) }
    }
}

impl From<formats::Error> for Failure {
    fn from(error: formats::Error) -> Self {
        use formats::Error::*;
        match error {
            Empty => Self::input("the file is empty"),
            TooLarge(_) => {
                Self::memory("the rows do not fit in memory; raise").option("memory_limit")
            }
            InvalidOption(message) => Self::usage(message),
            Io(error) => Self::reading(error),
            other => Self { fault: Fault::Input, message: Box::new(move |way| other.spell(&way)) },
        }
    }
}

impl From<visword_core::Error> for Failure {
    fn from(error: visword_core::Error) -> Self {
        use visword_core::Error::*;
        match error {
            InvalidOption(_) => Self::usage(error),
            UnsuitableRows(visword_core::RowsError::AmbiguousMetric { dim }) => {
                let cause = format!("rows of {dim} bytes may be packed bits or numbers; give");
                Self::usage(cause).setting("metric", "hamming").then(" or").setting("metric", "l2")
            }
            UnsuitableRows(_) | NoTree | Damaged(_) | TooNew { .. } => Self::input(error),
            NoImages => Self::input(
                "there is no idf: build from several images, such as a folder or a file that names \
                 its images, and keep the vocabulary as .visword",
            ),
            Cancelled | Io(_) => Self::system(error),
        }
    }
}

impl From<retrieval::Error> for Failure {
    fn from(error: retrieval::Error) -> Self {
        match error {
            retrieval::Error::Core(error) => error.into(),
            retrieval::Error::NameCollisions(names) => {
                let cause =
                    "these names hold other content in the collection; to overwrite it, give";
                Self::input(cause).option("replace").with_list(names)
            }
            other => Self::input(other),
        }
    }
}

impl From<DescriptorError> for Failure {
    fn from(error: DescriptorError) -> Self {
        Self::input(error)
    }
}

impl From<Cancelled> for Failure {
    fn from(error: Cancelled) -> Self {
        Self::system(error)
    }
}
