//! The vocabulary that a command is given: a `.visword` file, or bare words in any format.

use std::path::{Path, PathBuf};

use clap::Args;

use visword_local::{Failure, InputFile, Words};

use super::reporter::Reporter;
use super::status::as_flags;
use crate::formats::{self, Format, ReadOptions, Upload};
use crate::vocabulary::{BuildOptions, ImportOptions};

#[derive(Args)]
pub struct WordsArgs {
    /// A .visword file, or bare words in any descriptor format
    #[arg(value_name = "VOCABULARY", help_heading = None)]
    pub vocabulary: PathBuf,
    #[command(flatten, next_help_heading = "For bare words (a .visword file has its own)")]
    options: ImportOptions,
}

/// How to read bare words, in a command whose `--format`, `--dim` and `--array` are for its queries.
#[derive(Args)]
pub struct WordsReadArgs {
    /// As --format, for bare words
    #[arg(long, value_name = "FORMAT", hide_possible_values = true)]
    words_format: Option<Format>,
    /// As --dim, for bare words
    #[arg(long, value_name = "DIM")]
    words_dim: Option<usize>,
    /// As --array, for bare words
    #[arg(long, value_name = "NAME")]
    words_array: Option<String>,
}

impl WordsReadArgs {
    /// Words that need options and have none of their own are read like the `queries`.
    pub fn read(
        &self,
        input: &InputFile,
        queries: &ReadOptions,
        limit: u64,
    ) -> Result<Upload, Failure> {
        let (format, dim, array) = (self.words_format, self.words_dim, self.words_array.clone());
        let (own, none) =
            (ReadOptions { format, dim, array, ..Default::default() }, ReadOptions::default());
        let upload = input.try_read(&own, limit).or_else(|error| match error {
            formats::Error::Advised { .. } if own == none && *queries != none => {
                input.try_read(queries, limit).map_err(|_| error)
            }
            _ => Err(error),
        });
        upload.map_err(|error| match error {
            formats::Error::Advised { .. } => Failure::from(error).spelt(&as_flags("--words-")),
            other => other.into(),
        })
    }
}

impl WordsArgs {
    /// For a command whose `options` could also have built the words.
    pub fn of_build(vocabulary: &Path, options: &BuildOptions) -> Self {
        let BuildOptions { normalize, metric, transform, .. } = *options;
        Self {
            vocabulary: vocabulary.to_owned(),
            options: ImportOptions { normalize, metric, transform },
        }
    }

    /// Loads a `.visword` file, or else has `read` read bare words.
    pub fn load(
        &self,
        input: &InputFile,
        read: impl FnOnce() -> Result<Upload, Failure>,
        reporter: Reporter,
    ) -> Result<Words, Failure> {
        Words::load(input, &self.options, || read().inspect(|upload| reporter.notes(&upload.notes)))
    }
}
