//! The list of commands, and the dispatch to each.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use visword_local::Failure;

use super::outputs::{Outputs, Target};
use super::{build, collections, export, features, info, lookups, partial, serve, status};

const EXAMPLES: &str = "\
Examples:
  visword                                  Serve the API and the web page at 127.0.0.1:8080
  visword build sift.npy --words 1000 --out sift.visword
  visword nearest sift.visword queries.npy -k 3
  visword encode sift.visword features/ --out counts.npz
  visword pairs database.db --out pairs.txt

Exit status: 0 done, 1 the system failed, 2 bad options, 3 bad input, 4 over the memory limit.";

#[derive(Parser)]
#[command(version, about, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten, next_help_heading = "Options of the service")]
    serve: serve::ServeArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Start the service (the default)
    Serve(serve::ServeArgs),
    /// Build a vocabulary from photos or descriptor files
    Build(build::BuildArgs),
    /// Find the nearest words to each row
    Nearest(lookups::NearestArgs),
    /// Turn each image's rows into one vector
    Encode(lookups::EncodeArgs),
    /// Measure a vocabulary on rows that it was not trained on
    Evaluate(lookups::EvaluateArgs),
    /// Make a collection of images that can be searched, or change one
    Index(collections::IndexArgs),
    /// Find a collection's best matches for each image
    Search(collections::SearchArgs),
    /// Choose the pairs of images that are worth matching, for COLMAP or hloc
    Pairs(collections::PairsArgs),
    /// Extract SIFT descriptors and keypoints from photos
    Features(features::FeaturesArgs),
    /// Write a vocabulary in another format
    Export(export::ExportArgs),
    /// Describe descriptor files, folders, vocabularies and collections, as JSON
    Info(info::InfoArgs),
    /// Check that the service on this machine is ready
    Health(serve::HealthArgs),
    /// Print a script that completes visword's commands and flags
    #[command(after_help = "Example:\n  source <(visword completions bash)")]
    Completions { shell: Shell },
}

/// Runs the command that the process was started with.
pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let result = match cli.command.unwrap_or(Command::Serve(cli.serve)) {
        Command::Serve(args) => serve::serve(args).map_err(Failure::system),
        Command::Build(args) => interruptibly(|| args.run()),
        Command::Nearest(args) => interruptibly(|| args.run()),
        Command::Encode(args) => interruptibly(|| args.run()),
        Command::Evaluate(args) => interruptibly(|| args.run()),
        Command::Index(args) => interruptibly(|| args.run()),
        Command::Search(args) => interruptibly(|| args.run()),
        Command::Pairs(args) => interruptibly(|| args.run()),
        Command::Features(args) => interruptibly(|| args.run()),
        Command::Export(args) => interruptibly(|| args.run()),
        Command::Info(args) => interruptibly(|| args.run()),
        Command::Health(args) => serve::health(&args).map_err(Failure::system),
        Command::Completions { shell } => print_completions(shell),
    };
    result.map_or_else(status::report, |()| ExitCode::SUCCESS)
}

fn interruptibly(command: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
    #[cfg(unix)]
    partial::remove_on_signals().map_err(Failure::system)?;
    command()
}

fn print_completions(shell: Shell) -> Result<(), Failure> {
    // The generator panics if it cannot write, so it is not given the pipe itself.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "visword", &mut script);
    Outputs::default().write(&Target::Stdout, |out| Ok(out.write_all(&script)?))
}
