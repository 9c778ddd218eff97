//! `visword nearest`, `visword encode` and `visword evaluate`.

use std::cell::LazyCell;
use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use visword_local::{Failure, InputFile};

use super::outputs::{Outputs, TargetChecker};
use super::run_args::{InputRows, RunArgs};
use super::words::{WordsArgs, WordsReadArgs};
use crate::export::{Answer, AnswerFormat, fingerprint};
use crate::vocabulary::{EncodeOptions, Limits, LookupOptions};

const NEAREST_EXAMPLES: &str = "\
Examples:
  visword nearest sift.visword queries.npy -k 3
  visword nearest words.npy queries.npy --normalize rootsift --out matches.npy
  echo 0,12,3.5 | visword nearest words.csv - -k 100 --max-distance 20";

const ENCODE_EXAMPLES: &str = "\
Examples:
  visword encode sift.visword photo.npy
  visword encode sift.visword features/ --kind tfidf --out tfidf.npz
  visword encode sift.visword features.h5 --kind vlad --out vlad.npy";

const EVALUATE_EXAMPLES: &str = "\
Examples:
  visword evaluate sift.visword held-out.npy
  visword evaluate kmeans.faiss held-out/ --normalize rootsift --out fit.json";

#[derive(Args)]
#[command(after_help = NEAREST_EXAMPLES)]
pub struct NearestArgs {
    #[command(flatten)]
    options: LookupOptions,
    #[command(flatten)]
    batch: BatchArgs,
}

impl NearestArgs {
    pub fn run(self) -> Result<(), Failure> {
        let limits = self.options.limits(1)?;
        self.batch.run(Task::Nearest(limits))
    }
}

#[derive(Args)]
#[command(after_help = ENCODE_EXAMPLES)]
pub struct EncodeArgs {
    #[command(flatten)]
    options: EncodeOptions,
    #[command(flatten)]
    batch: BatchArgs,
}

impl EncodeArgs {
    pub fn run(self) -> Result<(), Failure> {
        self.options.validate()?;
        self.batch.run(Task::Encode(self.options))
    }
}

#[derive(Args)]
#[command(after_help = EVALUATE_EXAMPLES)]
pub struct EvaluateArgs {
    #[command(flatten)]
    batch: BatchArgs,
}

impl EvaluateArgs {
    pub fn run(self) -> Result<(), Failure> {
        self.batch.run(Task::Evaluate)
    }
}

enum Task {
    Nearest(Limits),
    Encode(EncodeOptions),
    Evaluate,
}

/// Files of rows that are put to a vocabulary.
#[derive(Args)]
struct BatchArgs {
    /// Where the answer goes. The extension picks the format: .json; .npy for matches and encodings; .npz for encodings
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    /// The format of the answer, whatever the extension [default: json]
    #[arg(long, value_name = "FORMAT")]
    export: Option<AnswerFormat>,
    /// Fail unless the vocabulary has this id, the vocab_id in an earlier answer of visword encode
    #[arg(long, value_name = "ID")]
    vocab_id: Option<String>,
    #[command(flatten)]
    words: WordsArgs,
    #[command(flatten)]
    words_read: WordsReadArgs,
    /// Photos or descriptor files, folders of them, or - for stdin
    #[arg(value_name = "FILE", required = true, help_heading = None)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
}

impl BatchArgs {
    fn run(&self, task: Task) -> Result<(), Failure> {
        let (format, memory_limit) = (self.format()?, self.run.start()?);
        let is_text = format == AnswerFormat::Json;
        let words = InputFile::open(&self.words.vocabulary, memory_limit)?;
        let mut inputs = self.run.find_inputs(&self.inputs, memory_limit)?.into_images();
        if !matches!(task, Task::Encode(_)) {
            // Matches and evaluations contain no image names.
            inputs = inputs.with_utf8_names_required(false);
        }
        let target =
            TargetChecker::new(inputs.files.iter().chain([&words])).target(&self.out, is_text)?;

        let read_words = || self.words_read.read(&words, &self.run.read, memory_limit);
        let words = self.words.load(&words, read_words, self.run.reporter)?;
        let InputRows { rows, .. } =
            self.run.read(inputs, words.vocabulary.settings().extractor(), memory_limit)?;
        let words = words.indexed_for(rows.rows());
        let vocabulary = &words.vocabulary;
        // Hashing reads every word, so a lookup does it only on request.
        let id = LazyCell::new(|| fingerprint(vocabulary));
        if self.vocab_id.as_ref().is_some_and(|required| *required != *id) {
            let mismatch = format!(
                "its id is {}, not the one in --vocab-id; give the vocabulary that made your \
                 vectors, or encode your images again with this one",
                *id
            );
            return Err(Failure::input(mismatch).at(&self.words.vocabulary));
        }
        let answer = match &task {
            Task::Nearest(limits) => Answer::matches(vocabulary, &rows, *limits, format)?,
            Task::Encode(options) => {
                Answer::encodings(vocabulary, &rows, options, format)?.with_vocab_id(&id)
            }
            Task::Evaluate => Answer::evaluation(vocabulary, &rows, format)?,
        };
        words.check_scale(rows.view())?;
        if matches!(task, Task::Encode(_)) && format == AnswerFormat::Npy {
            let note = format!("vocab_id is {}; .npz and .json store it, and .npy cannot", *id);
            self.run.reporter.notes(&[note]);
        }

        // Only an array's size is known beforehand.
        let size = (format == AnswerFormat::Npy).then(|| answer.size_bound());
        // A bar would cut into an answer that goes to the terminal.
        let bar = self.run.reporter.quiet_if(target.is_terminal()).bar("Searching", size);
        Outputs::only(&target, self.run.reporter, |out| {
            let mut out = bar.wrap_write(out);
            answer.write(&mut out)?;
            Ok(if is_text { writeln!(out) } else { Ok(()) }?)
        })
    }

    fn format(&self) -> Result<AnswerFormat, Failure> {
        match (self.export, self.out.extension()) {
            (Some(format), _) => Ok(format),
            (None, None) => Ok(AnswerFormat::Json),
            (None, Some(extension)) => AnswerFormat::from_str(&extension.to_string_lossy(), true)
                .map_err(|_| {
                    let cure = "use .json, .npy or .npz, or give --export";
                    Failure::usage(format_args!("the extension names no format; {cure}"))
                        .at(&self.out)
                }),
        }
    }
}
