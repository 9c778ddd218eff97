//! The answer to a file of queries: matches, encodings or an evaluation.

use std::fmt;
use std::io::{self, Write};

use visword_core::descriptors::Descriptors;
use visword_core::vocabulary::{EncodeOptions, Error, Limits, Vocabulary};
use visword_core::{Control, OptionError};

use super::encodings::EncodingsAnswer;
use super::matches::MatchesAnswer;
use super::output::{AnswerFormat, MAX_DEFERRED_BYTES, buffered};

/// An evaluation is five named numbers.
const MAX_EVALUATION_BYTES: u64 = 256;

/// A checked answer that is computed piece by piece as it is written.
///
/// ```
/// use visword_core::{Descriptors, Limits, Vocabulary};
/// use visword_formats::export::{Answer, AnswerFormat};
///
/// let vocabulary = Vocabulary::import(Descriptors::from_bytes(1, vec![0, 10])?, &Default::default())?;
/// let (queries, mut json) = (Descriptors::from_bytes(1, vec![8])?, Vec::new());
/// Answer::matches(&vocabulary, &queries, Limits::nearest(1), AnswerFormat::Json)?.write(&mut json)?;
/// assert_eq!(json, br#"{"words":[[1]],"distances":[[2.0]]}"#);
/// # Ok::<(), visword_core::Error>(())
/// ```
pub struct Answer<'a> {
    content: Content<'a>,
    control: Control,
}

impl fmt::Debug for Answer<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Answer")
            .field("size_bound", &self.size_bound())
            .finish_non_exhaustive()
    }
}

enum Content<'a> {
    Matches(MatchesAnswer<'a>),
    Encodings(EncodingsAnswer<'a>),
    Evaluation(&'a Vocabulary, &'a Descriptors),
}

impl<'a> Answer<'a> {
    fn new(content: Content<'a>) -> Self {
        Self { content, control: Control::new() }
    }

    /// The nearest words to each of `queries`.
    pub fn matches(
        vocabulary: &'a Vocabulary,
        queries: &'a Descriptors,
        limits: Limits,
        format: AnswerFormat,
    ) -> Result<Self, Error> {
        Ok(Self::new(Content::Matches(MatchesAnswer::new(vocabulary, queries, limits, format)?)))
    }

    /// The vector of each image in `rows`.
    pub fn encodings(
        vocabulary: &'a Vocabulary,
        rows: &'a Descriptors,
        options: &EncodeOptions,
        format: AnswerFormat,
    ) -> Result<Self, Error> {
        Ok(Self::new(Content::Encodings(EncodingsAnswer::new(vocabulary, rows, options, format)?)))
    }

    /// How well the vocabulary fits `rows`; see [`Vocabulary::evaluate`].
    pub fn evaluation(
        vocabulary: &'a Vocabulary,
        rows: &'a Descriptors,
        format: AnswerFormat,
    ) -> Result<Self, Error> {
        if format != AnswerFormat::Json {
            return Err(OptionError::out_of_range("the format of an evaluation", "JSON").into());
        }
        Ok(Self::new(Content::Evaluation(vocabulary, rows)))
    }

    /// Names the vocabulary in encodings that are written as JSON or `.npz`, so that stored vectors
    /// say which others they can be compared with. [`fingerprint`](super::fingerprint()) gives any vocabulary an id.
    pub fn with_vocab_id(mut self, id: &'a str) -> Self {
        if let Content::Encodings(encodings) = &mut self.content {
            encodings.vocab_id = Some(id);
        }
        self
    }

    /// Lets `control` cancel [`Self::write`].
    pub fn with_control(mut self, control: Control) -> Self {
        if let Content::Encodings(encodings) = &mut self.content {
            encodings.set_control(control.clone());
        }
        Self { control, ..self }
    }

    /// The most memory that [`Self::write`] holds, as for [`Vocabulary::lookup_memory`]. What has to
    /// wait for its place in a long answer is kept in the temporary folder.
    pub fn peak_memory(&self) -> u64 {
        let deferred = self.size_bound().min(MAX_DEFERRED_BYTES as u64);
        match &self.content {
            Content::Matches(matches) => matches.peak_memory() + deferred,
            Content::Encodings(encodings) => encodings.peak_memory() + 2 * deferred,
            Content::Evaluation(vocabulary, rows) => {
                vocabulary.lookup_memory(rows.rows(), 1)
                    + (vocabulary.len() * size_of::<usize>()) as u64
            }
        }
    }

    /// The most bytes that [`Self::write`] can write.
    pub fn size_bound(&self) -> u64 {
        match &self.content {
            Content::Matches(matches) => matches.size_bound(),
            Content::Encodings(encodings) => encodings.size_bound(),
            Content::Evaluation(..) => MAX_EVALUATION_BYTES,
        }
    }

    /// Computes the answer and writes it.
    pub fn write(&self, out: impl Write) -> Result<(), Error> {
        buffered(out, |out| match &self.content {
            Content::Matches(matches) => matches.write(out, &self.control),
            Content::Encodings(encodings) => encodings.write(out),
            Content::Evaluation(vocabulary, rows) => {
                let evaluation = vocabulary.evaluate(*rows, &self.control)?;
                Ok(serde_json::to_writer(out, &evaluation).map_err(io::Error::from)?)
            }
        })
    }
}
