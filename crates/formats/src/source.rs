//! A file's content, with gzip unwrapped, that can be read from its start any number of times.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use tempfile::{NamedTempFile, TempPath};
use visword_core::vocabulary::file;

use crate::{Error, ReadOptions, Result};

/// How the names of temporary files begin, so that those left by a crash can be found.
pub const TEMPORARY_PREFIX: &str = "visword-upload-";
const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";
const BUFFER_BYTES: usize = 64 << 10;
pub(crate) const HEAD_BYTES: usize = 64 << 10;

/// Where a file's content is.
#[derive(Debug, Clone, Copy)]
pub enum Origin<'a> {
    /// The whole content.
    Memory(&'a [u8]),
    /// A file on a disk.
    File(&'a Path),
}

pub(crate) trait Seekable: BufRead + Seek {}
impl<T: BufRead + Seek> Seekable for T {}

impl<'a> Origin<'a> {
    /// This content as a `.visword` file, not yet indexed.
    pub fn read_words(self) -> Result<file::StoredWords, visword_core::Error> {
        file::read_words(self.open()?)
    }

    /// The tree in this content, as [`write_tree`](crate::export::write_tree) wrote it.
    pub fn read_tree(self) -> Result<visword_core::cluster::Dendrogram> {
        crate::npy::read_tree(&mut self.open()?)
    }

    /// Whether this content starts as a `.visword` file does.
    pub fn is_vocabulary(self) -> io::Result<bool> {
        let mut head = Vec::new();
        self.open()?.take(file::HEAD_BYTES).read_to_end(&mut head)?;
        Ok(file::is_vocabulary(&head))
    }

    fn open(self) -> io::Result<Box<dyn Seekable + 'a>> {
        Ok(match self {
            Self::Memory(bytes) => Box::new(Cursor::new(bytes)),
            Self::File(path) => Box::new(BufReader::with_capacity(BUFFER_BYTES, File::open(path)?)),
        })
    }
}

pub(crate) type Text<'a> = BufReader<Box<dyn Read + 'a>>;

pub(crate) struct Source<'a> {
    origin: Origin<'a>,
    gzipped: bool,
    /// The most bytes that the content may decode to.
    pub limit: u64,
    pub options: &'a ReadOptions,
    /// What the caller calls the file. It may be empty.
    pub name: String,
    /// The extension of the file's name in lower case, before any `.gz`; or nothing.
    pub extension: String,
}

impl<'a> Source<'a> {
    pub fn new(
        origin: Origin<'a>,
        name: &str,
        options: &'a ReadOptions,
        limit: u64,
    ) -> Result<Self> {
        let gzipped = origin.open()?.fill_buf()?.starts_with(GZIP_MAGIC);
        let lower_case = name.to_ascii_lowercase();
        let extension =
            lower_case.trim_end_matches(".gz").rsplit_once('.').unwrap_or_default().1.into();
        Ok(Self { origin, gzipped, limit, options, name: name.to_owned(), extension })
    }

    pub fn open(&self) -> Result<Box<dyn BufRead + 'a>> {
        let stored = self.origin.open()?;
        if !self.gzipped {
            return Ok(stored);
        }
        let inflated = Capped { inner: MultiGzDecoder::new(stored), seen: 0, limit: self.limit };
        Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, inflated)))
    }

    /// The content without its byte-order mark; UTF-16 becomes UTF-8.
    pub fn text(&self) -> Result<Text<'a>> {
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self.open()?);
        Ok(BufReader::new(Box::new(decoded)))
    }

    /// The start of the text: enough for a few lines of any usual width.
    pub fn head(&self) -> Result<Vec<u8>> {
        read_up_to(self.text()?, HEAD_BYTES)
    }

    /// The content's length. Under gzip this costs a whole pass.
    pub fn measure(&self) -> Result<u64> {
        Ok(match self.gzipped {
            true => io::copy(&mut self.open()?, &mut io::sink())?,
            false => self.origin.open()?.seek(io::SeekFrom::End(0))?,
        })
    }

    pub fn seekable(&self) -> Result<Box<dyn Seekable + 'a>> {
        if !self.gzipped {
            return Ok(self.origin.open()?);
        }
        let mut copy = tempfile::tempfile().map_err(Error::Io)?;
        io::copy(&mut self.open()?, &mut copy)?;
        Ok(Box::new(BufReader::new(copy)))
    }

    /// The content as a plain file, for libraries that open paths.
    pub fn on_disk(&self) -> Result<OnDisk> {
        if let (Origin::File(path), false) = (self.origin, self.gzipped) {
            return Ok(OnDisk { path: std::path::absolute(path)?, _copy: None });
        }
        let mut copy = NamedTempFile::with_prefix(TEMPORARY_PREFIX).map_err(Error::Io)?;
        io::copy(&mut self.open()?, &mut copy)?;
        Ok(OnDisk { path: copy.path().to_owned(), _copy: Some(copy.into_temp_path()) })
    }
}

pub(crate) struct OnDisk {
    pub path: PathBuf,
    /// Removes a temporary copy when dropped.
    _copy: Option<TempPath>,
}

/// Fails once more than `limit` bytes have passed.
struct Capped<R> {
    inner: R,
    seen: u64,
    limit: u64,
}

impl<R: Read> Read for Capped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.seen += count as u64;
        match self.seen > self.limit {
            true => Err(io::Error::other(Error::too_large(self.limit))),
            false => Ok(count),
        }
    }
}

/// The next `count` bytes, or as many as are left.
pub(crate) fn read_up_to(input: impl Read, count: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count.min(BUFFER_BYTES));
    input.take(count as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn read_array<const N: usize>(input: &mut dyn BufRead) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn read_u32(input: &mut dyn BufRead) -> io::Result<u64> {
    read_array(input).map(|bytes| u32::from_le_bytes(bytes).into())
}
