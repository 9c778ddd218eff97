//! What the writers share.

use std::io::{self, BufReader, BufWriter, Seek, Write};

use tempfile::SpooledTempFile;
use visword_core::{Error, Vocabulary};

const BUFFER_BYTES: usize = 32 << 10;
/// The most bytes that a [`Deferred`] keeps in memory.
pub const MAX_DEFERRED_BYTES: usize = 1 << 20;

/// How an [`Answer`](crate::export::Answer) is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum AnswerFormat {
    /// One JSON object
    Json,
    /// A NumPy array
    Npy,
    /// A NumPy archive; only for encodings
    Npz,
}

/// Where the writers write, in many small pieces.
pub type Output<'a> = BufWriter<&'a mut dyn Write>;

pub fn buffered(
    mut out: impl Write,
    write: impl FnOnce(&mut Output) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut out: Output = BufWriter::with_capacity(BUFFER_BYTES, &mut out);
    write(&mut out)?;
    Ok(out.flush()?)
}

/// A part of an answer that is computed early and written later. A large one waits in a temporary file.
pub struct Deferred(pub BufWriter<SpooledTempFile>);

impl Deferred {
    pub fn new() -> Self {
        Self(BufWriter::with_capacity(BUFFER_BYTES, SpooledTempFile::new(MAX_DEFERRED_BYTES)))
    }

    pub fn copy_to(self, out: &mut dyn Write) -> io::Result<()> {
        let mut held = self.0.into_inner()?;
        held.rewind()?;
        io::copy(&mut BufReader::with_capacity(BUFFER_BYTES, held), out).map(drop)
    }
}

/// The most bytes that a word id and its comma take in JSON.
pub fn json_word_bytes(vocabulary: &Vocabulary) -> u64 {
    u64::from(vocabulary.len().ilog10()) + 2
}
