//! The wrapping of every stored file.
//!
//! A file is an 8-byte magic number, a `u32` format version, a 4-byte kind, sections, and the
//! CRC-32 of all that. A section is a `u64` length in bytes and then its content. Numbers are
//! little-endian.
#![expect(missing_debug_implementations, reason = "only visword's crates use it")]

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use bytemuck::Pod;
use crc32fast::Hasher;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::partial_file::PartialFile;
use crate::error::Error;

pub const MAGIC: &[u8; 8] = b"\x89VISWORD";
/// A file has the lowest version that can hold it, so that older releases read all that they can.
/// Version 2 adds `metric=cosine`, labels that are looked up on request, keypoints and collections.
pub const FIRST_VERSION: u32 = 1;
pub const VERSION: u32 = 2;
/// Sections are read this much at a time, so a false length allocates no more than is there.
const STEP: usize = 1 << 20;

const _: () = assert!(cfg!(target_endian = "little"), "arrays are stored as they lie in memory");

pub type Kind = [u8; 4];

/// The kind of a file that starts with `head`, if it is one of these.
pub fn kind_of(head: &[u8]) -> Option<Kind> {
    head.strip_prefix(MAGIC)?.get(size_of::<u32>()..)?.first_chunk().copied()
}

/// Writes `content` to a file, which replaces the one at `path` only once it is whole. Blocks while
/// another writer is replacing `path`.
pub fn save(
    path: &Path,
    content: impl FnOnce(BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    let partial = PartialFile::create(path)?;
    content(BufWriter::new(partial.file()))?;
    partial.file().sync_all()?;
    partial.commit()
}

pub struct Writer<W> {
    out: W,
    checksum: Hasher,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, kind: Kind, version: u32) -> io::Result<Self> {
        let mut writer = Self { out, checksum: Hasher::new() };
        writer.put(&[&MAGIC[..], &version.to_le_bytes(), &kind].concat())?;
        Ok(writer)
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        for piece in bytes.chunks(STEP) {
            self.checksum.update(piece);
            self.out.write_all(piece)?;
        }
        Ok(())
    }

    pub fn array<T: Pod>(&mut self, values: &[T]) -> io::Result<()> {
        self.put(&(size_of_val(values) as u64).to_le_bytes())?;
        self.put(bytemuck::cast_slice(values))
    }

    /// As [`Self::array`], for values that do not lie side by side.
    pub fn array_of<T: Pod>(
        &mut self,
        mut values: impl ExactSizeIterator<Item = T>,
    ) -> io::Result<()> {
        self.put(&((values.len() * size_of::<T>()) as u64).to_le_bytes())?;
        while values.len() > 0 {
            let piece: Vec<T> = values.by_ref().take(STEP / size_of::<T>()).collect();
            self.put(bytemuck::cast_slice(&piece))?;
        }
        Ok(())
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.array(&serde_json::to_vec(value)?)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(&self.checksum.finalize().to_le_bytes())?;
        self.out.flush()
    }
}

pub struct Reader<R> {
    pub version: u32,
    input: R,
    checksum: Hasher,
}

pub fn damaged(cause: impl ToString) -> Error {
    Error::Damaged(cause.to_string())
}

impl<R: Read> Reader<R> {
    pub fn new(input: R, kind: Kind) -> Result<Self, Error> {
        let mut reader = Self { version: 0, input, checksum: Hasher::new() };
        if reader.take()? != *MAGIC {
            return Err(damaged("it does not start as a visword file does"));
        }
        match u32::from_le_bytes(reader.take()?) {
            found if found > VERSION => Err(Error::TooNew { found, supported: VERSION }),
            _ if reader.take()? != kind => Err(damaged("it is another kind of visword file")),
            version => Ok(Self { version, ..reader }),
        }
    }

    pub fn fill(&mut self, bytes: &mut [u8]) -> Result<(), Error> {
        self.input.read_exact(bytes).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => damaged("it is truncated"),
            _ => error.into(),
        })?;
        self.checksum.update(bytes);
        Ok(())
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let mut bytes = [0; N];
        self.fill(&mut bytes).map(|()| bytes)
    }

    /// Begins a section, and returns its length in bytes.
    pub fn section_length(&mut self) -> Result<usize, Error> {
        Ok(u64::from_le_bytes(self.take()?) as usize)
    }

    pub fn array<T: Pod>(&mut self) -> Result<Vec<T>, Error> {
        self.section_length().and_then(|bytes| self.values(bytes))
    }

    /// Passes over a section, which still counts towards the checksum.
    pub fn skip_section(&mut self) -> Result<(), Error> {
        let length = self.section_length()?;
        let mut piece = vec![0; length.min(STEP)];
        (0..length)
            .step_by(STEP)
            .try_for_each(|start| self.fill(&mut piece[..STEP.min(length - start)]))
    }

    /// Reads the next so many `bytes` of a section.
    pub fn values<T: Pod>(&mut self, bytes: usize) -> Result<Vec<T>, Error> {
        if !bytes.is_multiple_of(size_of::<T>()) {
            return Err(damaged("a section has an impossible length"));
        }
        let (mut values, count) = (Vec::new(), bytes / size_of::<T>());
        while values.len() < count {
            let start = values.len();
            values.resize(count.min(start + STEP / size_of::<T>()), T::zeroed());
            self.fill(bytemuck::cast_slice_mut(&mut values[start..]))?;
        }
        values.shrink_to_fit();
        Ok(values)
    }

    /// Parses a section as it is read, so that what `T` skips takes no memory.
    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let mut section = Section { left: self.section_length()?, reader: self };
        serde_json::from_reader(BufReader::new(&mut section)).map_err(|error| match error.is_io() {
            true => io::Error::from(error).downcast().unwrap_or_else(Error::Io),
            false => damaged(error),
        })
    }

    /// Verifies the checksum. Nothing that was read may be used before this succeeds.
    pub fn finish(mut self) -> Result<(), Error> {
        let computed = self.checksum.clone().finalize();
        if u32::from_le_bytes(self.take()?) != computed {
            return Err(damaged("its checksum does not match"));
        }
        match self.input.read(&mut [0])? {
            0 => Ok(()),
            _ => Err(damaged("it goes on after its end")),
        }
    }
}

/// The rest of a section. Its errors wrap those of the [`Reader`].
struct Section<'a, R> {
    reader: &'a mut Reader<R>,
    left: usize,
}

impl<R: Read> Read for Section<'_, R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = bytes.len().min(self.left);
        self.reader.fill(&mut bytes[..count]).map_err(io::Error::other)?;
        self.left -= count;
        Ok(count)
    }
}
