//! A vocabulary's words, for other tools to load.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::output::{Output, buffered};
use super::{colmap, dbow2};
use crate::{faiss, json, npy, opencv, text, vecs};
use visword_core::OptionError;
use visword_core::descriptors::{Shape, Values};
use visword_core::vocabulary::{Error, Metric, Vocabulary, file};

/// A file format for words. Binary words stay packed in all of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum WordsFormat {
    /// A NumPy array of float32, or of uint8 for binary words.
    #[default]
    Npy,
    /// A list of rows.
    Json,
    /// One word a line, with no header.
    Csv,
    /// float32 rows, each after its width.
    Fvecs,
    /// An IndexFlatL2, or an IndexBinaryFlat for binary words.
    Faiss,
    /// A FileStorage in YAML, with a matrix called vocabulary.
    Opencv,
    /// ORB-SLAM's text tree, for 32-byte binary words.
    Dbow2,
    /// A vocabulary tree for COLMAP, from SIFT words.
    Colmap,
    /// The whole vocabulary, to be imported again.
    Visword,
}

impl WordsFormat {
    /// The media type of a file in this format.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Npy => "application/x-npy",
            Self::Json => "application/json",
            Self::Csv => "text/csv",
            Self::Opencv => "application/yaml",
            Self::Dbow2 => "text/plain",
            Self::Fvecs | Self::Faiss | Self::Colmap | Self::Visword => "application/octet-stream",
        }
    }

    /// The format that a file's extension stands for.
    pub fn from_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "yml" | "yaml" => Some(Self::Opencv),
            "index" => Some(Self::Faiss),
            "bin" => Some(Self::Colmap),
            "txt" => Some(Self::Dbow2),
            name => serde_json::from_value(name.into()).ok(),
        }
    }
}

/// How to export words.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "utoipa", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct WordsOptions {
    /// The file format of the words. Default: npy.
    #[cfg_attr(feature = "clap", arg(id = "export", long, value_name = "FORMAT"))]
    #[cfg_attr(feature = "utoipa", param(inline))]
    pub format: Option<WordsFormat>,
    /// With dbow2: the most children of a node, unless they are words. Default: 10.
    #[cfg_attr(feature = "clap", arg(long, value_name = "K"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 2, maximum = 20))]
    pub branching: Option<usize>,
    /// With dbow2: the levels below the root. ORB-SLAM matches features within the nodes 4 levels
    /// above the words, and is made for the 100 that the defaults give. Default: 6.
    #[cfg_attr(feature = "clap", arg(long, value_name = "L"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 1, maximum = 10))]
    pub depth: Option<u32>,
    /// With dbow2: the most words that share a parent. With fewer, a descent is quicker and ends at
    /// a worse word. Default: 256.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 2))]
    pub leaf_branching: Option<usize>,
}

impl WordsOptions {
    /// Refuses bad values and conflicting pairs, without looking at a vocabulary.
    pub fn validate(&self) -> Result<(), Error> {
        let needs_dbow2 = |option| Err(OptionError::Needs { option, other: "format=dbow2" }.into());
        match (self.format, self.branching, self.depth, self.leaf_branching) {
            (Some(WordsFormat::Dbow2), ..) => self.dbow2_shape().map(drop),
            (_, None, None, None) => Ok(()),
            (_, Some(_), ..) => needs_dbow2("branching"),
            (_, _, Some(_), _) => needs_dbow2("depth"),
            (.., Some(_)) => needs_dbow2("leaf_branching"),
        }
    }

    /// The most memory that [`write_words`] takes beside the vocabulary.
    pub fn peak_memory(&self, vocabulary: &Vocabulary) -> u64 {
        /// A word's leaf, its places in the lists that are divided, and its share of the nodes above.
        const BYTES_PER_WORD: u64 = 250;
        match self.format {
            Some(WordsFormat::Dbow2) => vocabulary.len() as u64 * BYTES_PER_WORD,
            // A copy of the words, and a build of a few from them.
            Some(WordsFormat::Colmap) => {
                let shape = Shape { bytes: false, ..vocabulary.words().shape() };
                let plan = Vocabulary::builder().words(colmap::lists(shape.rows)).plan(shape);
                shape.size_in_bytes() + plan.map_or(0, |plan| plan.peak_memory())
            }
            // One row as floats, and as text.
            _ => 40 * vocabulary.dim() as u64,
        }
    }

    fn dbow2_shape(&self) -> Result<dbow2::Shape, Error> {
        Ok(dbow2::Shape::new(self.branching, self.depth, self.leaf_branching)?)
    }
}

/// Writes the words in order. Options that do not suit them fail before any byte is written.
///
/// ```
/// use visword_core::{Descriptors, Vocabulary};
/// use visword_formats::export::{WordsFormat, WordsOptions, write_words};
///
/// let vocabulary = Vocabulary::import(Descriptors::from_bytes(2, vec![1, 2])?, &Default::default())?;
/// let mut file = Vec::new();
/// write_words(&vocabulary, &WordsOptions { format: Some(WordsFormat::Json), ..Default::default() }, &mut file)?;
/// assert_eq!(file, b"[[1.0,2.0]]");
/// # Ok::<(), visword_core::Error>(())
/// ```
pub fn write_words(
    vocabulary: &Vocabulary,
    options: &WordsOptions,
    out: impl Write,
) -> Result<(), Error> {
    options.validate()?;
    let words = vocabulary.words();
    let shape = [words.rows(), words.dim()];
    let packed = match words.values() {
        Values::Bytes(bytes) if vocabulary.settings().metric == Metric::Hamming => Some(&bytes[..]),
        _ => None,
    };
    buffered(out, |out| {
        Ok(match (options.format.unwrap_or_default(), packed) {
            (WordsFormat::Visword, _) => file::write_vocabulary(vocabulary, out),
            (WordsFormat::Dbow2, _) => {
                return dbow2::write(vocabulary, packed, options.dbow2_shape()?, out);
            }
            (WordsFormat::Colmap, _) => return colmap::write(vocabulary, out),
            (WordsFormat::Fvecs, _) => vecs::write(words, out),
            (WordsFormat::Faiss, Some(packed)) => faiss::write_binary(packed, words.dim(), out),
            (WordsFormat::Faiss, None) => faiss::write(words, out),
            (WordsFormat::Opencv, Some(packed)) => opencv::write_bytes(packed, words.dim(), out),
            (WordsFormat::Opencv, None) => {
                opencv::write_values(words.float_rows().flat_map(Cow::into_owned), shape, 'f', out)
            }
            (table, Some(packed)) => {
                write_table(table, packed.chunks(words.dim()).map(Cow::Borrowed), shape, out)
            }
            (table, None) => write_table(table, words.float_rows(), shape, out),
        }?)
    })
}

fn write_table<'a, T: npy::Scalar + Serialize>(
    format: WordsFormat,
    mut rows: impl Iterator<Item = Cow<'a, [T]>>,
    shape: [usize; 2],
    out: &mut Output,
) -> io::Result<()> {
    match format {
        WordsFormat::Json => json::write_rows(rows, out),
        WordsFormat::Csv => text::write_rows(rows, out),
        _ => {
            out.write_all(&npy::header(T::DESCR, &shape))?;
            rows.try_for_each(|row| out.write_all(bytemuck::cast_slice(&row)))
        }
    }
}
