//! One input: a regular file, or the buffered content of a pipe.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use visword_core::Vocabulary;
use visword_core::cluster::Dendrogram;
use visword_formats::{self as formats, Origin, ReadOptions, Upload};
use visword_retrieval as retrieval;

use crate::Failure;

/// A file to read.
pub struct InputFile {
    pub path: PathBuf,
    /// The name of its image, in place of its path.
    pub(crate) image: Option<String>,
    pub(crate) size: u64,
    /// All that came through a pipe, which cannot be read twice.
    pub(crate) piped: Option<Vec<u8>>,
    /// For a photo that is skipped if it cannot be read, the index of its photo directory.
    pub(crate) photo_directory_index: Option<usize>,
}

impl InputFile {
    /// Finds the file, and takes its content if it is a pipe or `-`.
    pub fn open(path: &Path, memory_limit: u64) -> Result<Self, Failure> {
        let drain = |pipe: &mut dyn Read| {
            let mut content = Vec::new();
            pipe.take(memory_limit.saturating_add(1)).read_to_end(&mut content)?;
            Ok((content.len() as u64, Some(content)))
        };
        let found: io::Result<_> = match path.metadata() {
            _ if is_dash(path) => drain(&mut io::stdin()),
            Ok(metadata) if metadata.is_file() => Ok((metadata.len(), None)),
            _ => std::fs::File::open(path).and_then(|mut pipe| drain(&mut pipe)),
        };
        let (size, piped) = found.map_err(|error| Failure::reading(error).at(path))?;
        if piped.is_some() && size > memory_limit {
            let failure = Failure::memory("it does not fit in memory; raise");
            return Err(failure.option("memory_limit").at(path));
        }
        Ok(Self { path: path.to_owned(), image: None, size, piped, photo_directory_index: None })
    }

    /// A file that is in memory, and goes by this `name`.
    pub fn holding(name: &str, content: Vec<u8>) -> Self {
        Self {
            path: name.into(),
            image: Some(name.to_owned()),
            size: content.len() as u64,
            piped: Some(content),
            photo_directory_index: None,
        }
    }

    pub(crate) fn origin(&self) -> Origin<'_> {
        self.piped.as_deref().map_or(Origin::File(&self.path), Origin::Memory)
    }

    /// Reads the file, and leaves the explaining of an error to the caller.
    pub fn try_read(&self, options: &ReadOptions, limit: u64) -> Result<Upload, formats::Error> {
        formats::read_named(self.origin(), &self.path.to_string_lossy(), options, limit)
    }

    /// Reads the file as all of the rows, or else as the image with this name.
    pub(crate) fn read(
        &self,
        image: Option<&str>,
        options: &ReadOptions,
        limit: u64,
    ) -> Result<Upload, Failure> {
        let upload = match image {
            // An empty pipe more likely follows a command that failed than a blank photo.
            Some(name) if self.piped.is_none() => {
                formats::read_image(self.origin(), name, options, limit)
            }
            _ => self.try_read(options, limit),
        };
        let explain = |error| match self.read_vocabulary() {
            Ok(Some(_)) => Failure::input("it is a vocabulary, where descriptors should be"),
            _ if self.is_collection() => {
                Failure::input("it is a collection, where descriptors should be")
            }
            _ => Failure::from(error),
        };
        upload.map_err(|error| explain(error).at(&self.path))
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    fn content(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match &self.piped {
            Some(content) => Box::new(&content[..]),
            None => Box::new(io::BufReader::new(std::fs::File::open(&self.path)?)),
        })
    }

    /// Whether it is a `.vwindex` file.
    pub fn is_collection(&self) -> bool {
        let mut head = [0; 16];
        self.content().and_then(|mut content| content.read_exact(&mut head)).is_ok()
            && retrieval::is_collection(&head)
    }

    /// Has `read` read a `.vwindex` file.
    #[expect(clippy::needless_lifetimes, reason = "a generic function takes only one lifetime")]
    pub fn read_collection<'a, T>(
        &'a self,
        read: impl FnOnce(Box<dyn Read + 'a>) -> Result<T, retrieval::Error>,
    ) -> Result<T, Failure> {
        let read = match self.content().map_err(Failure::reading) {
            Ok(_) if !self.is_collection() => {
                Err(Failure::input("it is not a collection; make one with visword index"))
            }
            content => content.and_then(|content| Ok(read(content)?)),
        };
        read.map_err(|failure| failure.at(&self.path))
    }

    pub fn read_tree(&self) -> Result<Dendrogram, Failure> {
        self.origin().read_tree().map_err(|error| Failure::from(error).at(&self.path))
    }

    /// The vocabulary in this file, if it is a `.visword` one. It has no index yet.
    pub fn read_vocabulary(&self) -> Result<Option<Vocabulary>, Failure> {
        let origin = self.origin();
        let read =
            || origin.is_vocabulary()?.then(|| origin.read_words()?.without_index()).transpose();
        read().map_err(|error| {
            let failure = match error {
                visword_core::Error::Io(error) => Failure::reading(error),
                other => other.into(),
            };
            failure.at(&self.path)
        })
    }
}

/// Whether `path` stands for stdin or stdout.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}
