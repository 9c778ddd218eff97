//! `visword build`.

use std::io;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use indicatif::HumanCount;
use visword_local::{BuildRows, Failure, InputFile, Request};

use super::export::{Export, WordsOutArgs};
use super::outputs::{Outputs, Target, TargetChecker, write_json};
use super::run_args::RunArgs;
use crate::cluster::Dendrogram;
use crate::export;
use crate::vocabulary::{BuildOptions, Built, Error, Settings};

const EXAMPLES: &str = "\
Examples:
  visword build sift.npy --words 1000 --out sift.visword
  visword build features/ --normalize rootsift --out sift.visword --out words.faiss
  visword build database.db --threshold 400 --out sift.visword --labels labels.npy --tree tree.npy
  visword build sift.npy --from sift.visword --from-tree tree.npy --words 500 --out small.visword
  visword build orb/*.yml --metric hamming --words 10000 --out ORBvoc.txt";

const CUTTING_AGAIN: &str = "Cutting again";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct BuildArgs {
    /// Photos or descriptor files, folders of them, or - for stdin. Of several files, each is one image
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    options: BuildOptions,
    /// An earlier build of the same rows, as .visword. Its options are the defaults
    #[arg(long, value_name = "VOCABULARY", requires = "from_tree", help_heading = CUTTING_AGAIN)]
    from: Option<PathBuf>,
    /// That build's --tree. It is cut again if it serves, and otherwise the rows are clustered
    #[arg(long, value_name = "FILE", requires = "from", help_heading = CUTTING_AGAIN)]
    from_tree: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Output")]
    out: WordsOutArgs,
    /// Write each row's word as int32 .npy; -1 only where --min-size dropped its cluster
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Write the tree as .npy, in the layout of SciPy's linkage. By default it is then exact
    #[arg(long, value_name = "FILE")]
    tree: Option<PathBuf>,
    /// Write each word's inverse document frequency as float32 .npy
    #[arg(long, value_name = "FILE")]
    idf: Option<PathBuf>,
    /// Write word sizes, the error and the time of each phase as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
}

/// What a build can write besides its words.
#[derive(Clone, Copy)]
enum Extra {
    Labels,
    Tree,
    Idf,
    Stats,
}

impl BuildArgs {
    pub fn run(self) -> Result<(), Failure> {
        let started = Instant::now();
        self.options.validate()?;
        let memory_limit = self.run.start()?;
        let inputs = self.run.find_inputs(&self.inputs, memory_limit)?;
        let parent_files = [&self.from, &self.from_tree].into_iter().flatten();
        let parent_files: Vec<_> = parent_files
            .map(|path| InputFile::open(path, memory_limit))
            .collect::<Result<_, _>>()?;
        let mut checker = TargetChecker::new(inputs.files.iter().chain(&parent_files));
        let (exports, extras) = (self.out.check(&mut checker)?, self.check_extras(&mut checker)?);
        let (parent, parent_tree) = read_parent(&parent_files)?.unzip();

        let RunArgs { read, reporter, .. } = &self.run;
        let read_options = read.or_extractor(parent.as_ref().and_then(Settings::extractor));
        let mut rows = reporter.reading(inputs, |inputs, control| {
            BuildRows::read(inputs, &read_options, memory_limit, control)
        })?;
        let (wants_tree, wants_labels) = (self.tree.is_some(), self.labels.is_some());
        let request =
            Request { options: &self.options, parent: parent.as_ref(), wants_tree, wants_labels };
        let plan = rows.plan(&request, memory_limit)?;
        reporter.notes(&rows.summary.notes);
        self.check_outputs(&exports, &plan.settings(), &rows)?;

        let built = reporter.watch(|control| {
            if wants_labels {
                return rows.build_with_labels(&plan, parent_tree, control);
            }
            let Built { vocabulary, tree, stats, .. } = rows.build(&plan, parent_tree, control)?;
            Ok(Built { vocabulary, labels: Vec::new(), tree, stats })
        })?;
        let export_targets = exports.iter().map(|export| &export.target);
        let extra_targets = extras.iter().map(|(_, target)| target);
        let mut outputs = Outputs::lock(export_targets.chain(extra_targets), *reporter)?;
        exports.iter().try_for_each(|export| export.write(&built.vocabulary, &mut outputs))?;
        for (extra, target) in extras {
            outputs.write(&target, |out| extra.write(&built, out))?;
        }
        outputs.commit()?;
        reporter.say(summary(&built, rows.summary.shape.rows, started));
        Ok(())
    }

    fn check_extras(&self, checker: &mut TargetChecker) -> Result<Vec<(Extra, Target)>, Failure> {
        let asked = [
            (Extra::Labels, &self.labels),
            (Extra::Tree, &self.tree),
            (Extra::Idf, &self.idf),
            (Extra::Stats, &self.stats),
        ];
        let mut extras = Vec::new();
        for (extra, path) in asked {
            let Some(path) = path else { continue };
            let is_text = matches!(extra, Extra::Stats);
            let format = if is_text { "json" } else { "npy" };
            if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case(format)) {
                return Err(Failure::usage(format_args!("it is written as .{format}")).at(path));
            }
            extras.push((extra, checker.target(path, is_text)?));
        }
        Ok(extras)
    }

    /// Refuses, before a build that may take minutes, outputs that it could not give.
    fn check_outputs(
        &self,
        exports: &[Export],
        settings: &Settings,
        rows: &BuildRows<'_>,
    ) -> Result<(), Failure> {
        if self.tree.is_some() && !settings.keeps_tree() {
            return Err(Failure::usage(
                "--tree needs a whole tree, but a chain stops at --threshold; use fast-rnn",
            ));
        }
        if self.idf.is_some() && rows.summary.images.is_none() {
            return Err(Error::NoImages.into());
        }
        exports.iter().try_for_each(|export| export.dry_run(settings, |count| rows.first(count)))
    }
}

impl Extra {
    fn write(self, built: &Built, out: &mut dyn io::Write) -> Result<(), Error> {
        match self {
            Self::Labels => export::write_labels(&built.labels, out),
            Self::Tree => export::write_tree(built.tree.as_ref().ok_or(Error::NoTree)?, out),
            Self::Idf => export::write_idf(&built.vocabulary, out),
            Self::Stats => write_json(&built.stats, out),
        }
    }
}

/// The settings and the tree in the files of `--from` and `--from-tree`, if they were given.
fn read_parent(files: &[InputFile]) -> Result<Option<(Settings, Dendrogram)>, Failure> {
    let [parent, tree] = files else { return Ok(None) };
    let vocabulary = parent.read_vocabulary()?.ok_or_else(|| {
        Failure::input("--from needs a .visword file, which records how its tree was built")
            .at(&parent.path)
    })?;
    Ok(Some((vocabulary.settings().clone(), tree.read_tree()?)))
}

fn summary(built: &Built, rows: usize, started: Instant) -> String {
    let count = |count: usize| HumanCount(count as u64);
    let sizes = &built.stats.sizes;
    format!(
        "Built {} words from {} rows in {:.2} s. Rows in a word: {}{} to {}, median {}.",
        count(built.vocabulary.len()),
        count(rows),
        started.elapsed().as_secs_f64(),
        if sizes.estimated { "about " } else { "" },
        count(sizes.min),
        count(sizes.max),
        sizes.median,
    )
}
