//! What goes to stderr besides errors: notes, summaries, and progress bars on a terminal.

use std::fmt::Display;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use clap::Args;
use clap::builder::BoolishValueParser;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use visword_local::{Failure, InputFiles, SkippedFiles};

use super::stderr::say;
use crate::control::{Control, Phase};
use crate::descriptors::Descriptors;
use crate::formats::{ReadOptions, Summary};

const REFRESH: Duration = Duration::from_millis(100);
const STEPS: u64 = 1000;

#[derive(Args, Clone, Copy)]
pub struct Reporter {
    /// Print nothing on stderr but errors
    #[arg(short, long, env = "VISWORD_QUIET", value_parser = BoolishValueParser::new())]
    quiet: bool,
}

impl Reporter {
    pub fn quiet_if(self, quiet: bool) -> Self {
        Self { quiet: self.quiet || quiet }
    }

    pub fn say(self, line: impl Display) {
        if !self.quiet {
            say(line);
        }
    }

    pub fn notes(self, notes: &[String]) {
        notes.iter().for_each(|note| self.say(format_args!("note: {note}")));
    }

    /// A bar over `length` steps, or a spinner if that is unknown. It vanishes when dropped.
    pub fn bar(self, doing: &'static str, length: Option<u64>) -> ProgressBar {
        let template = match length {
            Some(_) => "{msg:<10} {wide_bar:.cyan} {percent:>3}%  {elapsed}",
            None => "{msg:<10} {spinner:.cyan} {elapsed}",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let target =
            if self.quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let bar = ProgressBar::with_draw_target(length, target)
            .with_style(style)
            .with_message(doing)
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(REFRESH);
        }
        bar
    }

    /// Reads all the rows of some files.
    pub fn read(
        self,
        inputs: InputFiles,
        options: &ReadOptions,
        memory_limit: u64,
    ) -> Result<(Descriptors, Summary, SkippedFiles), Failure> {
        self.reading(inputs, |inputs, control| {
            inputs.read_with_skipped(options, memory_limit, control)
        })
    }

    /// Has `read` read some files, with a bar if there are several.
    pub fn reading<T>(self, inputs: InputFiles, read: impl FnOnce(InputFiles, &Control) -> T) -> T {
        let bar = self.bar("Reading", (inputs.files.len() > 1).then_some(STEPS));
        follow(&bar, |_| {}, |control| read(inputs, control))
    }

    /// Runs a build, with a bar that follows its phases.
    pub fn watch<T>(self, build: impl FnOnce(&Control) -> T) -> T {
        let bar = self.bar("", Some(STEPS));
        follow(&bar, |phase| bar.set_message(format!("{phase:?}")), build)
    }
}

/// Moves a `bar` with the progress of some `work`.
fn follow<T>(
    bar: &ProgressBar,
    show_phase: impl Fn(Phase) + Send,
    work: impl FnOnce(&Control) -> T,
) -> T {
    let control = &Control::new();
    if bar.is_hidden() {
        return work(control);
    }
    std::thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
                let progress = control.progress();
                show_phase(progress.phase);
                bar.set_position((progress.fraction * STEPS as f64) as u64);
            }
        });
        work(control)
    })
}
