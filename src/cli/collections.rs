//! `visword index`, `visword search` and `visword pairs`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use indicatif::HumanCount;
use visword_local::{Failure, InputFile, InputFiles, Words, check_memory, find_stored_name};

use super::outputs::{Outputs, Target, TargetChecker};
use super::reporter::Reporter;
use super::run_args::{InputRows, RunArgs};
use super::words::WordsArgs;
use crate::control::Control;
use crate::formats::ReadOptions;
use crate::retrieval::{
    self, AddCounts, Collection, Features, OnCollision, PairsFormat, PairsOptions, Search,
    SearchOptions, StoredIndex,
};
use crate::vocabulary::BuildOptions;

const INDEX_EXAMPLES: &str = "\
Examples:
  visword index photos/ --out photos.vwindex
  visword index features/ --normalize rootsift --out photos.vwindex
  visword index database.db --vocab sift.visword --out photos.vwindex
  visword index new/ --from photos.vwindex --remove old.npz --out photos.vwindex
  visword index edited/ --from photos.vwindex --replace --out photos.vwindex";

const SEARCH_EXAMPLES: &str = "\
Examples:
  visword search photos.vwindex query.jpg -k 5
  visword search photos.vwindex queries/ --points --out matches.json";

const PAIRS_EXAMPLES: &str = "\
Examples:
  visword pairs database.db --out pairs.txt
  visword pairs features.h5 -k 40 --out pairs.txt
  visword pairs photos.vwindex --out pairs.json";

/// The words to use, or how to train them.
#[derive(Args)]
struct WordsChoice {
    /// Use these words: a .visword file, or bare words in any descriptor format [default: train words]
    #[arg(long, value_name = "VOCABULARY")]
    vocab: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Training")]
    options: BuildOptions,
}

impl WordsChoice {
    fn open(&self, memory_limit: u64) -> Result<Option<InputFile>, Failure> {
        let BuildOptions { normalize, metric, transform, .. } = self.options;
        if self.vocab.is_some()
            && self.options != (BuildOptions { normalize, metric, transform, ..Default::default() })
        {
            return Err(Failure::usage(
                "--vocab brings its own words; leave out the options that train some",
            ));
        }
        self.options.validate()?;
        self.vocab.as_ref().map(|path| InputFile::open(path, memory_limit)).transpose()
    }

    /// The words in `file`, if there is one.
    fn load(
        &self,
        file: Option<&InputFile>,
        run: &RunArgs,
        limit: u64,
    ) -> Result<Option<Words>, Failure> {
        let load = |file: &InputFile| {
            let read = || Ok(file.try_read(&ReadOptions::default(), limit)?);
            WordsArgs::of_build(&file.path, &self.options)
                .load(file, read, run.reporter)
                .map(|words| words.indexed_for(usize::MAX))
        };
        file.map(load).transpose()
    }

    /// Reads images that must suit any `words`.
    fn read(
        &self,
        words: Option<&Words>,
        inputs: InputFiles,
        run: &RunArgs,
        limit: u64,
    ) -> Result<InputRows, Failure> {
        let input_rows =
            run.read(inputs, words.and_then(|it| it.vocabulary.settings().extractor()), limit)?;
        if let Some(words) = words {
            words.check_scale(input_rows.rows.view())?;
        }
        Ok(input_rows)
    }
}

#[derive(Args)]
#[command(after_help = INDEX_EXAMPLES)]
pub struct IndexArgs {
    /// Photos, files of images, or folders of them
    #[arg(value_name = "FILE", required_unless_present = "from")]
    inputs: Vec<PathBuf>,
    /// Where the collection goes, as a .vwindex file
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
    /// Start from this collection, which may be --out. Any option of training retrains it
    #[arg(long, value_name = "INDEX", conflicts_with = "vocab")]
    from: Option<PathBuf>,
    /// Remove this image from it; may be repeated
    #[arg(long, value_name = "NAME", requires = "from")]
    remove: Vec<String>,
    /// Replace its images whose names hold other content, instead of failing
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    words: WordsChoice,
    #[command(flatten)]
    run: RunArgs,
}

impl IndexArgs {
    pub fn run(self) -> Result<(), Failure> {
        let (started, Self { run, words, .. }) = (Instant::now(), &self);
        let (inputs, memory_limit) = run.start_on_images(&self.inputs)?;
        let inputs = inputs.with_utf8_names_required(true);
        let vocab = words.open(memory_limit)?;
        let target =
            TargetChecker::new(inputs.files.iter().chain(&vocab)).target(&self.out, false)?;
        // The lock must cover reading `--from`, or a concurrent update of it would be lost.
        let lock_output = || Outputs::lock([&target], run.reporter);
        let locked_outputs = self.from.is_some().then(lock_output).transpose()?;
        let earlier =
            self.from.as_ref().map(|path| InputFile::open(path, memory_limit)).transpose()?;
        // A retraining holds the images, a sample and both indexes.
        let stored = 2 * earlier.as_ref().map_or(0, InputFile::size);
        check_memory(stored, memory_limit)?;
        let (mut collection, InputRows { rows, extractor, unreadable_count }) = match &earlier {
            Some(file) => {
                let collection = file.read_collection(Collection::read)?;
                let read = run.read(inputs, collection.extractor(), memory_limit)?;
                (collection, read)
            }
            None => {
                let given = words.load(vocab.as_ref(), run, memory_limit)?;
                let read = words.read(given.as_ref(), inputs, run, memory_limit)?;
                let given = given.map(|given| Ok(Collection::with_vocabulary(given.vocabulary)));
                (given.unwrap_or_else(|| Collection::new(words.options.clone()))?, read)
            }
        };
        check_memory(
            stored + 2 * rows.shape().size_in_bytes() + 90 * rows.rows() as u64,
            memory_limit,
        )?;
        for name in &self.remove {
            let stored_name = find_stored_name(&collection, name)?;
            collection.remove(&stored_name);
        }
        let spinner = run.reporter.bar("Indexing", None);
        let mut counts = AddCounts::default();
        if rows.images().is_some() {
            let on_collision = OnCollision::from_replace(self.replace);
            counts = collection.add_images(&Features::all("", &rows)?, extractor, on_collision)?;
        }
        if earlier.is_some() && words.options != BuildOptions::default() {
            collection.retrain(&words.options)?;
        }
        drop(spinner);
        let mut outputs = locked_outputs.map_or_else(lock_output, Ok)?;
        let spinner = run.reporter.bar("Writing", None);
        outputs.write(&target, |out| Ok(collection.write(out)?))?;
        outputs.commit()?;
        drop(spinner);
        let [images, rows] =
            [collection.names().len(), collection.rows()].map(|count| HumanCount(count as u64));
        run.reporter.say(format_args!(
            "Indexed {images} images of {rows} rows in {:.2} s: {}.",
            started.elapsed().as_secs_f64(),
            format_change_counts(counts, unreadable_count, self.remove.len()),
        ));
        Ok(())
    }
}

/// Returns text such as `3 added, 0 replaced, 2 skipped (1 unchanged, 1 unreadable), 4 removed`.
fn format_change_counts(
    counts: AddCounts,
    unreadable_count: usize,
    removed_count: usize,
) -> String {
    let format_count = |count: usize, label: &str| format!("{} {label}", HumanCount(count as u64));
    let skip_reasons: Vec<_> = [(counts.skipped, "unchanged"), (unreadable_count, "unreadable")]
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .map(|(count, label)| format_count(count, label))
        .collect();
    let mut skipped = format_count(counts.skipped + unreadable_count, "skipped");
    if !skip_reasons.is_empty() {
        skipped = format!("{skipped} ({})", skip_reasons.join(", "));
    }
    let mut parts = vec![
        format_count(counts.added, "added"),
        format_count(counts.replaced, "replaced"),
        skipped,
    ];
    if removed_count > 0 {
        parts.push(format_count(removed_count, "removed"));
    }
    parts.join(", ")
}

#[derive(Args)]
#[command(after_help = SEARCH_EXAMPLES)]
pub struct SearchArgs {
    /// A .vwindex file
    #[arg(value_name = "INDEX")]
    index: PathBuf,
    /// Photos or files of images to search for, folders of them, or - for stdin
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    /// Where the matches go, as JSON
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    #[command(flatten)]
    options: SearchOptions,
    #[command(flatten)]
    run: RunArgs,
}

impl SearchArgs {
    pub fn run(self) -> Result<(), Failure> {
        self.options.validate()?;
        let (inputs, memory_limit) = self.run.start_on_images(&self.inputs)?;
        let file = InputFile::open(&self.index, memory_limit)?;
        let target =
            TargetChecker::new(inputs.files.iter().chain([&file])).target(&self.out, true)?;
        let StoredIndex { vocabulary, index, extractor } =
            file.read_collection(StoredIndex::read)?;
        let InputRows { rows, .. } = self.run.read(inputs, extractor, memory_limit)?;
        let (queries, vocabulary) = (Features::all("0", &rows)?, vocabulary.as_ref());
        let search = Search {
            index: &index,
            vocabulary,
            options: self.options,
            leaves_out_own: false,
            control: &Control::new(),
        };
        search.check_queries(&queries)?;
        let bar = self
            .run
            .reporter
            .quiet_if(target.is_terminal())
            .bar("Searching", Some(queries.len() as u64));
        write_found(&target, self.run.reporter, |out| {
            retrieval::write_matches::<retrieval::Error>(&mut *out, &[], |take| {
                search.each(&queries, |answer| take(answer).map(|()| bar.inc(1)))
            })?;
            Ok(writeln!(out)?)
        })
    }
}

#[derive(Args)]
#[command(after_help = PAIRS_EXAMPLES)]
pub struct PairsArgs {
    /// A COLMAP database, hloc features, photos, other files of images or folders of them, or one .vwindex file
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    /// Where the pairs go: as lines of two names, or as JSON if it ends in .json
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    /// The format of the pairs, whatever the extension
    #[arg(long, value_name = "FORMAT")]
    export: Option<PairsFormat>,
    #[command(flatten)]
    options: PairsOptions,
    #[command(flatten)]
    words: WordsChoice,
    #[command(flatten)]
    run: RunArgs,
}

impl PairsArgs {
    pub fn run(self) -> Result<(), Failure> {
        let Self { run, words, options, .. } = &self;
        SearchOptions::from(*options).validate()?;
        let (inputs, memory_limit) = run.start_on_images(&self.inputs)?;
        let vocab = words.open(memory_limit)?;
        let target =
            TargetChecker::new(inputs.files.iter().chain(&vocab)).target(&self.out, true)?;
        let format = self.export.unwrap_or(if is_json(&self.out) {
            PairsFormat::Json
        } else {
            PairsFormat::Text
        });
        let bar = |images: usize| {
            run.reporter.quiet_if(target.is_terminal()).bar("Pairing", Some(images as u64))
        };

        if let [file] = &inputs.files[..]
            && file.is_collection()
        {
            if vocab.is_some() || words.options != BuildOptions::default() {
                return Err(Failure::usage(
                    "it brings its own words; leave out the options for others",
                )
                .at(&file.path));
            }
            let collection = file.read_collection(Collection::read)?;
            format.check(collection.names())?;
            let bar = bar(collection.names().len());
            return write_found(&target, run.reporter, |out| {
                format.write(out, |take| {
                    collection.match_all(*options, |answer| take(answer).map(|()| bar.inc(1)))
                })
            });
        }
        let given = words.load(vocab.as_ref(), run, memory_limit)?;
        let InputRows { rows, extractor: photos, .. } =
            words.read(given.as_ref(), inputs, run, memory_limit)?;
        let images = Features::all("0", &rows)?;
        format.check(images.iter().map(Features::name))?;
        retrieval::parts::check_distinct(images.iter().map(Features::name))?;
        let held = rows.shape().size_in_bytes() + 16 * rows.rows() as u64;
        check_memory(held + retrieval::match_all_memory(rows.rows()), memory_limit)?;
        let training = words.options.for_extractor(photos);
        let vocabulary = match given {
            Some(given) => given.vocabulary,
            None => run.reporter.watch(|control| {
                retrieval::train(&images, &training, memory_limit - held, control).map(Arc::new)
            })?,
        };
        images.iter().try_for_each(|image| image.check(&vocabulary))?;
        let (bar, control) = (bar(images.len()), Control::new());
        write_found(&target, run.reporter, |out| {
            format.write(out, |take| {
                retrieval::match_all(&vocabulary, &images, *options, &control, |answer| {
                    take(answer).map(|()| bar.inc(1))
                })
            })
        })
    }
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

/// Writes what a search finds. Its images have been checked, so only the core can fail.
fn write_found(
    target: &Target,
    reporter: Reporter,
    content: impl FnOnce(&mut dyn Write) -> Result<(), retrieval::Error>,
) -> Result<(), Failure> {
    Outputs::only(target, reporter, |out| {
        content(out).map_err(|error| match error {
            retrieval::Error::Core(error) => error,
            other => std::io::Error::other(other).into(),
        })
    })
}
