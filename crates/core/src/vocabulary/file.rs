//! The files of a vocabulary: versioned, checksummed, and the same bytes for the same build.
//!
//! Words are stored apart from the training rows, labels and tree, so that a lookup never loads
//! those. The index is not stored: it is rebuilt on loading, and so cannot be wrong.
//!
//! ```
//! use visword_core::vocabulary::file::*;
//! use visword_core::{Descriptors, Vocabulary};
//!
//! let rows = Descriptors::from_bytes(1, vec![2, 7, 9])?;
//! let built = Vocabulary::builder().words(2).build(&rows)?;
//! let [mut words, mut training, mut labels, mut tree] = [(); 4].map(|()| Vec::new());
//! write_vocabulary(&built.vocabulary, &mut words)?;
//! write_rows(&rows, &mut training)?;
//! write_assignment(&built.labels, &mut labels)?;
//! write_tree(built.tree.as_ref().unwrap(), &mut tree)?;
//!
//! assert!(is_vocabulary(&words[..HEAD_BYTES as usize]));
//! assert_eq!(read_vocabulary(&words[..])?.words(), built.vocabulary.words());
//! assert_eq!(read_rows(&training[..])?, rows);
//! assert_eq!(read_labels(&labels[..])?, [0, 1, 1]);
//! assert_eq!(Some(read_tree(&tree[..])?), built.tree);
//! # Ok::<(), visword_core::Error>(())
//! ```

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::envelope::{FIRST_VERSION, Kind, MAGIC, Reader, VERSION, Writer, damaged, save};
use super::import::check_words;
use super::labels::Assignment;
use super::lookups::Vocabulary;
pub use super::matrix_file::{PIECE_BYTES, RowsReader, read_rows, write_rows};
use super::matrix_file::{finish_with_matrix, put_matrix};
use super::settings::Settings;
use crate::cluster::Dendrogram;
use crate::descriptors::Descriptors;
use crate::error::Error;
use crate::index::{Metric, WordIndex};
use crate::simd::Backend;

const WORDS: Kind = *b"WRDS";
const LABELS: Kind = *b"LBLS";
const TREE: Kind = *b"TREE";

#[derive(Serialize, Deserialize)]
struct WordsHeader<'a> {
    options: Cow<'a, Settings>,
    sigma: f64,
}

/// Enough of a file's start for [`is_vocabulary`].
pub const HEAD_BYTES: u64 = MAGIC.len() as u64;

/// Whether a file that starts with `head` is one of these.
pub fn is_vocabulary(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

/// Writes words, options, idf and sigma: all that lookups and encodings need.
pub fn write_vocabulary(vocabulary: &Vocabulary, out: impl Write) -> io::Result<()> {
    let is_cosine = vocabulary.settings().metric == Metric::Cosine;
    let mut writer = Writer::new(out, WORDS, if is_cosine { VERSION } else { FIRST_VERSION })?;
    writer.json(&WordsHeader {
        options: Cow::Borrowed(vocabulary.settings()),
        sigma: vocabulary.sigma(),
    })?;
    writer.array(vocabulary.idf().unwrap_or_default())?;
    put_matrix(&mut writer, vocabulary.words())?;
    writer.finish()
}

/// A vocabulary's file that has been read and checked, but not yet indexed.
#[derive(Debug)]
pub struct StoredWords {
    words: Descriptors,
    settings: Settings,
    sigma: f64,
    idf: Vec<f32>,
}

impl StoredWords {
    /// The most memory that [`Self::index`] takes, the words included.
    pub fn peak_memory(&self) -> u64 {
        WordIndex::peak_memory(self.words.shape(), self.settings.metric)
    }

    /// Builds the index.
    pub fn index(self) -> Result<Vocabulary, Error> {
        Ok(self.without_index()?.indexed_for(usize::MAX))
    }

    /// A vocabulary whose lookups measure every word, until it is [indexed](Vocabulary::indexed_for).
    pub fn without_index(self) -> Result<Vocabulary, Error> {
        let Self { words, settings, sigma, idf } = self;
        let distance = settings.distance().map_err(damaged)?;
        let index = WordIndex::plain(words, distance.metric(), Backend::active());
        let idf = Some(idf).filter(|idf| !idf.is_empty());
        Ok(Vocabulary { index, distance, idf, settings, sigma })
    }
}

/// Reads a vocabulary and indexes it. The file may come from anyone.
pub fn read_vocabulary(input: impl Read) -> Result<Vocabulary, Error> {
    read_words(input)?.index()
}

/// The first half of [`read_vocabulary`], which takes about as much memory as the file is long.
pub fn read_words(input: impl Read) -> Result<StoredWords, Error> {
    let mut reader = Reader::new(input, WORDS)?;
    let WordsHeader { options, sigma } = reader.json()?;
    let idf: Vec<f32> = reader.array()?;
    let words = finish_with_matrix(reader)?;
    check_words(&words, options.metric).map_err(damaged)?;
    if options.metric == Metric::Hamming && !words.shape().bytes {
        return Err(damaged("its binary words are not bytes"));
    }
    let idf_fits = idf.is_empty()
        || idf.len() == words.rows() && idf.iter().all(|weight| (0.0..1e3).contains(weight));
    if !idf_fits || sigma <= 0.0 {
        return Err(damaged("its weights do not fit its words"));
    }
    Ok(StoredWords { words: words.without_images(), settings: options.into_owned(), sigma, idf })
}

impl Vocabulary {
    /// Writes a `.visword` file, which the service and the command line read too. An existing file
    /// is replaced only once the new one is whole.
    ///
    /// ```
    /// # use visword_core::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("sift.visword");
    /// let vocabulary = Vocabulary::builder().build(DescriptorsView::from_bytes(1, &[2, 4])?)?.vocabulary;
    /// vocabulary.save(&path)?;
    /// assert_eq!(Vocabulary::load(&path)?.words().to_floats(), [3.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(save(path.as_ref(), |out| write_vocabulary(self, out))?)
    }

    /// Reads a `.visword` file and indexes its words; see [`Self::save`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        read_vocabulary(BufReader::new(File::open(path)?))
    }
}

/// Writes every row's label.
pub fn write_labels(labels: &[i32], out: impl Write) -> io::Result<()> {
    let mut writer = Writer::new(out, LABELS, FIRST_VERSION)?;
    writer.array(labels)?;
    writer.finish()
}

/// Reads a file that holds every row's label.
pub fn read_labels(input: impl Read) -> Result<Vec<i32>, Error> {
    read_assignment(input)?.into_labels().ok_or_else(|| damaged("it does not hold every label"))
}

/// Writes the labels that are known and, if those are not all, the sizes of the words.
pub fn write_assignment(assignment: &Assignment, out: impl Write) -> io::Result<()> {
    let Some(sizes) = &assignment.sizes else {
        return write_labels(&assignment.labels, out);
    };
    let mut writer = Writer::new(out, LABELS, VERSION)?;
    writer.array(&assignment.labels)?;
    writer.array(sizes)?;
    writer.finish()
}

/// Reads what [`write_assignment`] or [`write_labels`] wrote.
pub fn read_assignment(input: impl Read) -> Result<Assignment, Error> {
    let mut reader = Reader::new(input, LABELS)?;
    let labels = reader.array()?;
    let sizes = (reader.version > FIRST_VERSION).then(|| reader.array()).transpose()?;
    reader.finish().map(|()| Assignment { labels, sizes })
}

/// Writes a whole tree.
pub fn write_tree(tree: &Dendrogram, out: impl Write) -> io::Result<()> {
    let mut writer = Writer::new(out, TREE, FIRST_VERSION)?;
    writer.array(&tree.merges().iter().map(|merge| merge.children).collect::<Vec<_>>())?;
    writer.array(&tree.merges().iter().map(|merge| merge.height).collect::<Vec<_>>())?;
    writer.finish()
}

/// Reads a tree. The file does not say what its heights measure: see [`Dendrogram::with_criterion`].
pub fn read_tree(input: impl Read) -> Result<Dendrogram, Error> {
    let mut reader = Reader::new(input, TREE)?;
    let (children, heights) = (reader.array::<[u32; 2]>()?, reader.array::<f64>()?);
    reader.finish()?;
    Dendrogram::from_merges(children.into_iter().zip(heights))
        .ok_or_else(|| damaged("its merges do not form a tree"))
}
