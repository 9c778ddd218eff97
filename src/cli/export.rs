//! `visword export`, and the writing of words, which `visword build` shares.

use std::path::{Path, PathBuf};

use clap::Args;
use visword_local::{Failure, InputFile};

use super::outputs::{Outputs, Target, TargetChecker};
use super::run_args::RunArgs;
use super::words::WordsArgs;
use crate::descriptors::Descriptors;
use crate::export::{WordsFormat, WordsOptions, write_words};
use crate::vocabulary::{ImportOptions, Settings, Vocabulary};

const EXAMPLES: &str = "\
Examples:
  visword export sift.visword --out words.faiss
  visword export orb.visword --out ORBvoc.txt
  visword export sift.visword --export csv | head";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ExportArgs {
    #[command(flatten)]
    out: WordsOutArgs,
    #[command(flatten)]
    words: WordsArgs,
    #[command(flatten)]
    run: RunArgs,
}

impl ExportArgs {
    pub fn run(self) -> Result<(), Failure> {
        let memory_limit = self.run.start()?;
        let input = InputFile::open(&self.words.vocabulary, memory_limit)?;
        let exports = self.out.check(&mut TargetChecker::new([&input]))?;
        let read_words = || Ok(input.try_read(&self.run.read, memory_limit)?);
        let words = self.words.load(&input, read_words, self.run.reporter)?;
        let mut outputs =
            Outputs::lock(exports.iter().map(|export| &export.target), self.run.reporter)?;
        exports.iter().try_for_each(|export| export.write(&words.vocabulary, &mut outputs))?;
        outputs.commit()
    }
}

#[derive(Args)]
pub struct WordsOutArgs {
    /// Where the words go; may be repeated. The extension picks the format: .visword (with options
    /// and idf), .npy, .json, .csv, .fvecs, .faiss, .yml (OpenCV), .txt (DBoW2) or .bin (COLMAP)
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    out: Vec<PathBuf>,
    #[command(flatten)]
    options: WordsOptions,
}

/// One file of words that is to be written.
pub struct Export {
    pub target: Target,
    options: WordsOptions,
}

impl WordsOutArgs {
    pub fn check(&self, checker: &mut TargetChecker) -> Result<Vec<Export>, Failure> {
        let formats: Vec<_> =
            self.out.iter().map(|path| self.format_of(path)).collect::<Result<_, _>>()?;
        // The layout flags belong to the DBoW2 files among the outputs, and need one.
        let has_tree = formats.contains(&WordsFormat::Dbow2);
        WordsOptions { format: has_tree.then_some(WordsFormat::Dbow2), ..self.options }
            .validate()?;
        let export = |(path, format): (&PathBuf, WordsFormat)| {
            use WordsFormat::*;
            let layout = if format == Dbow2 { self.options } else { WordsOptions::default() };
            Ok(Export {
                target: checker.target(path, matches!(format, Json | Csv | Opencv | Dbow2))?,
                options: WordsOptions { format: Some(format), ..layout },
            })
        };
        self.out.iter().zip(formats).map(export).collect()
    }

    fn format_of(&self, path: &Path) -> Result<WordsFormat, Failure> {
        match self.options.format.or_else(|| WordsFormat::from_path(path)) {
            None if path.extension().is_some() => Err(Failure::usage(
                "the extension names no format; use .visword, .npy, .json, .csv, .fvecs, .faiss, \
                 .yml, .txt or .bin, or give --export",
            )
            .at(path)),
            format => Ok(format.unwrap_or_default()),
        }
    }
}

impl Export {
    /// Only DBoW2 refuses some words. It is tried on rows like the words that a build would give.
    pub fn dry_run(
        &self,
        settings: &Settings,
        first_rows: impl FnOnce(usize) -> Result<Descriptors, Failure>,
    ) -> Result<(), Failure> {
        if self.options.format != Some(WordsFormat::Dbow2) {
            return Ok(());
        }
        let options = ImportOptions { metric: Some(settings.metric), ..Default::default() };
        let words = Vocabulary::import(first_rows(settings.words.unwrap_or(1))?, &options)?;
        Ok(write_words(&words, &self.options, std::io::sink())?)
    }

    pub fn write(&self, vocabulary: &Vocabulary, outputs: &mut Outputs) -> Result<(), Failure> {
        outputs.write(&self.target, |out| write_words(vocabulary, &self.options, out))
    }
}
