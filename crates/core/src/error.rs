//! What can go wrong in clustering, and in building, loading or querying a vocabulary.

use std::borrow::Cow;
use std::ops::Range;

use crate::control::Cancelled;
use crate::descriptors::{DescriptorError, MAX_COLUMNS};

/// Any failure of this crate. Each message names the cause and, where there is one, the cure.
///
/// ```
/// use visword_core::{DescriptorsView, Error, RowsError, Vocabulary};
///
/// let rows = DescriptorsView::from_bytes(1, &[2, 7, 9])?;
/// let error = Vocabulary::builder().words(10).build(rows).unwrap_err();
/// assert!(matches!(error, Error::UnsuitableRows(RowsError::TooManyWords { rows: 3, .. })));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An option is wrong, whatever the rows are.
    #[error(transparent)]
    InvalidOption(#[from] OptionError),
    /// The rows do not suit the options or the vocabulary.
    #[error(transparent)]
    UnsuitableRows(#[from] RowsError),
    /// A whole tree is needed, and there is none.
    #[error(
        "this vocabulary has no tree: it was imported, trained for a collection, or built by a \
         chain algorithm that stopped at a threshold; build one with algorithm=fast-rnn"
    )]
    NoTree,
    /// Inverse document frequencies are needed, and there are none.
    #[error(
        "this vocabulary was not trained on images, so it has no idf; train it on several files, \
         or on a file that names its images (.npz, HDF5, COLMAP, JSON)"
    )]
    NoImages,
    /// A stored file is damaged, for the reason given.
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// A stored file comes from a later release.
    #[error(
        "the file has format version {found}, but this visword reads up to {supported}; upgrade visword"
    )]
    TooNew {
        /// The file's format version.
        found: u32,
        /// The latest that this release reads.
        supported: u32,
    },
    /// [`Control::cancel`](crate::Control::cancel) was called.
    #[error("cancelled")]
    Cancelled,
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}

impl From<DescriptorError> for Error {
    fn from(error: DescriptorError) -> Self {
        RowsError::Malformed(error).into()
    }
}

/// What is wrong with an option. Options are named as in [`BuildOptions`](crate::vocabulary::BuildOptions).
///
/// ```
/// use visword_core::OptionError;
///
/// let error = OptionError::out_of_range("words", "at least 1");
/// assert_eq!(error.to_string(), "words must be at least 1");
/// ```
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message shows what its fields hold")]
pub enum OptionError {
    /// A value that the option never takes.
    #[error("{option} must be {expected}")]
    OutOfRange { option: &'static str, expected: Cow<'static, str> },
    /// Two options that exclude each other.
    #[error("{option} and {other} conflict; {cure}")]
    Conflict { option: &'static str, other: &'static str, cure: Cow<'static, str> },
    /// An option that means nothing without another.
    #[error("{option} needs {other}")]
    Needs { option: &'static str, other: &'static str },
}

impl OptionError {
    /// Makes [`Self::OutOfRange`].
    pub fn out_of_range(option: &'static str, expected: impl Into<Cow<'static, str>>) -> Self {
        Self::OutOfRange { option, expected: expected.into() }
    }

    /// Makes [`Self::Conflict`].
    pub fn conflict(
        option: &'static str,
        other: &'static str,
        cure: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self::Conflict { option, other, cure: cure.into() }
    }

    /// Fails with this error if `is_present`.
    pub fn raise_if(self, is_present: bool) -> Result<(), Self> {
        if is_present { Err(self) } else { Ok(()) }
    }
}

/// Why rows do not suit the options or the vocabulary. Rows and columns count from 0.
///
/// ```
/// use visword_core::{DescriptorsView, Error, Limits, RowsError, Vocabulary};
///
/// let vocabulary = Vocabulary::builder().build(DescriptorsView::from_bytes(2, &[1, 2])?)?.vocabulary;
/// let Err(Error::UnsuitableRows(error)) = vocabulary.nearest(&[1.0], Limits::nearest(1)) else { panic!() };
/// assert_eq!(error, RowsError::Width { found: 1, expected: 2 });
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message shows what its fields hold")]
pub enum RowsError {
    /// The values do not form a matrix of finite numbers.
    #[error(transparent)]
    Malformed(DescriptorError),
    /// There is nothing to train on.
    #[error("no rows: the input holds no descriptors; give at least one")]
    Empty,
    /// Queries are not as wide as the words.
    #[error(
        "the query has {found} columns, but this vocabulary's words have {expected}; \
         use descriptors of the kind that it was built from"
    )]
    Width { found: usize, expected: usize },
    /// The rows may be binary descriptors, and the options give no metric.
    #[error(
        "rows of {dim} bytes may be packed bits, as ORB's are, or numbers; give metric=hamming or \
         metric=l2"
    )]
    AmbiguousMetric { dim: usize },
    /// The rows are SIFT of length 512, and the words are of unit length.
    #[error(
        "the words come from normalised rows, and SIFT from a photo or from COLMAP would not be \
         normalised; train or import the words with normalize=rootsift or l2"
    )]
    PhotosUnscaled,
    /// A range of rows lies outside the matrix.
    #[error("rows {range:?} were asked for, but there are {rows}")]
    OutOfBounds { range: Range<usize>, rows: usize },
    /// There are not as many rows as a plan or a tree was made for.
    #[error(
        "there are {found} rows, but the plan or tree was made for {expected}; give the same rows"
    )]
    OtherRows { found: usize, expected: usize },
    /// A tree's heights are not the distances between these rows.
    #[error(
        "the tree was built from other rows, or with another normalize, metric or seed; give the same ones"
    )]
    OtherTree,
    /// There are fewer rows, or fewer `distinct` ones, than words.
    #[error(
        "words={words} is more than the {rows} {}training rows; ask for at most {rows} words",
        if *distinct { "distinct " } else { "" }
    )]
    TooManyWords { words: usize, rows: usize, distinct: bool },
    /// `min_size` dropped every word.
    #[error(
        "no word has min_size={min_size} rows at this threshold; lower min_size or raise threshold"
    )]
    NoWordLargeEnough { min_size: usize },
    /// Binary rows have too many bits.
    #[error("rows have {bytes} bytes; metric=hamming accepts at most {}", MAX_COLUMNS / 8)]
    TooManyBits { bytes: usize },
    /// A value of a binary row is no byte.
    #[error(
        "row {row}, column {column} is {value}, but metric=hamming needs packed bytes, \
         whole numbers from 0 to 255 or from -128 to 127"
    )]
    NotAByte { row: usize, column: usize, value: f32 },
    /// Binary rows hold only -1 and 1, so each value is one bit and not eight.
    #[error(
        "row {row}, column {column} is -1, but metric=hamming needs packed bytes; \
         pack signs with numpy.packbits(rows > 0, axis=1)"
    )]
    SignCodes { row: usize, column: usize },
    /// A value is no bit, where each column must be one.
    #[error(
        "row {row}, column {column} is {value}, but this criterion needs a column of 0 or 1 for \
         each bit; unpack the bytes first"
    )]
    NotABit { row: usize, column: usize, value: f32 },
    /// A value has no square root.
    #[error(
        "row {row}, column {column} is {value}, but normalize=rootsift refuses negative values; \
         use normalize=l2"
    )]
    Negative { row: usize, column: usize, value: f32 },
    /// A row has no direction.
    #[error(
        "row {row} is all zeros, so it has no angle to any other for metric=cosine; \
         remove it, or use normalize=l2"
    )]
    Zero { row: usize },
    /// Narrowing to `f32` has `moved` rows too far for their spread.
    #[error("{ROUNDING} {moved:.1e}, too much for their spread of {spread:.1e}; {CENTRE}")]
    RoundedPastSpread { moved: f64, spread: f64 },
    /// Narrowing to `f32` has `moved` rows too far for the threshold.
    #[error("{ROUNDING} {moved:.1e}, too much for threshold={threshold}; {CENTRE}")]
    RoundedPastThreshold { moved: f64, threshold: f64 },
}

const ROUNDING: &str =
    "visword computes on float32 values, and rounding these rows to float32 moves them by up to";
const CENTRE: &str = "subtract each column's mean before saving them, or convert them to float32 \
                      yourself to accept the rounding";
