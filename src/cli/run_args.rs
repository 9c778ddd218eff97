//! The flags that every command on local files has.

use std::path::PathBuf;

use clap::Args;
use visword_local::{Failure, InputFiles};

use super::reporter::Reporter;
use super::resources::ResourceArgs;
use crate::control::Control;
use crate::descriptors::{Descriptors, Extractor};
use crate::formats::ReadOptions;

/// How directories of photos are read.
#[derive(Args)]
pub struct DirectoryArgs {
    /// Fail and list the photos of a directory that cannot be read, instead of skipping them
    #[arg(long)]
    strict: bool,
}

impl DirectoryArgs {
    /// Finds the files that will be read. Skipped files are not inputs, so an output may replace one.
    pub fn find_inputs(
        &self,
        paths: &[PathBuf],
        options: &ReadOptions,
        memory_limit: u64,
    ) -> Result<InputFiles, Failure> {
        let mut inputs = InputFiles::find(paths, memory_limit)?.with_strict(self.strict);
        inputs.select_files(options, memory_limit, &Control::new())?;
        Ok(inputs)
    }
}

/// The joined rows of a command's inputs.
pub struct InputRows {
    pub rows: Descriptors,
    /// How the photos were read, if there were any.
    pub extractor: Option<Extractor>,
    /// The photos and subdirectories that were skipped because they cannot be read.
    pub unreadable_count: usize,
}

/// How files are read, and how much of the machine is taken.
#[derive(Args)]
pub struct RunArgs {
    #[command(flatten, next_help_heading = "Input")]
    pub read: ReadOptions,
    #[command(flatten)]
    directory: DirectoryArgs,
    #[command(flatten, next_help_heading = "Running")]
    resources: ResourceArgs,
    #[command(flatten)]
    pub reporter: Reporter,
}

impl RunArgs {
    /// Checks the flags and starts the threads. Returns the memory limit.
    pub fn start(&self) -> Result<u64, Failure> {
        self.read.validate()?;
        self.resources.start_threads()
    }

    /// Finds the files that will be read from `paths`.
    pub fn find_inputs(&self, paths: &[PathBuf], memory_limit: u64) -> Result<InputFiles, Failure> {
        self.directory.find_inputs(paths, &self.read, memory_limit)
    }

    /// As [`Self::start`], and finds the files, each of which is an image.
    pub fn start_on_images(&self, paths: &[PathBuf]) -> Result<(InputFiles, u64), Failure> {
        let memory_limit = self.start()?;
        Ok((self.find_inputs(paths, memory_limit)?.into_images(), memory_limit))
    }

    /// Reads photos as a `stored` extractor did, unless flags say otherwise. Prints the notes.
    pub fn read(
        &self,
        inputs: InputFiles,
        stored: Option<Extractor>,
        memory_limit: u64,
    ) -> Result<InputRows, Failure> {
        let options = self.read.or_extractor(stored);
        let (rows, read, skipped) = self.reporter.read(inputs, &options, memory_limit)?;
        self.reporter.notes(&read.notes);
        Ok(InputRows {
            rows,
            extractor: read.extractor,
            unreadable_count: skipped.unreadable.len(),
        })
    }
}
