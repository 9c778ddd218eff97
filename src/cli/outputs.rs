//! Where results go: checked before the work starts, and written all or not at all.

use std::collections::BTreeSet;
use std::fs::OpenOptions;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use serde::Serialize;
use visword_local::{Failure, InputFile, is_dash};

use super::partial::PendingOutput;
use super::reporter::Reporter;
use crate::vocabulary::Error;

/// A place that has been found fit to write to.
#[derive(Clone, PartialEq)]
pub enum Target {
    Stdout,
    /// A pipe or a device, which is written in place.
    Stream(PathBuf),
    /// A file, by its absolute path without links.
    File(PathBuf),
}

impl Target {
    fn path(&self) -> &Path {
        match self {
            Self::Stdout => Path::new("stdout"),
            Self::Stream(path) | Self::File(path) => path,
        }
    }

    pub fn is_terminal(&self) -> bool {
        *self == Self::Stdout && io::stdout().is_terminal()
    }

    fn locate(path: &Path) -> io::Result<Self> {
        match path.metadata() {
            _ if is_dash(path) => Ok(Self::Stdout),
            Ok(found) if found.is_dir() => Err(ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => Ok(Self::Stream(path.to_owned())),
            Ok(found) if found.permissions().readonly() => Err(ErrorKind::PermissionDenied.into()),
            Ok(_) => path.canonicalize().map(Self::File),
            Err(error) => {
                let path = std::path::absolute(path)?;
                let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
                Ok(Self::File(folder.canonicalize()?.join(name)))
            }
        }
    }
}

/// Hands out targets that are neither an input nor each other.
pub struct TargetChecker<'a> {
    inputs: Vec<&'a InputFile>,
    taken: Vec<Target>,
}

impl<'a> TargetChecker<'a> {
    pub fn new(inputs: impl IntoIterator<Item = &'a InputFile>) -> Self {
        Self { inputs: inputs.into_iter().collect(), taken: Vec::new() }
    }

    /// Fails now if writing to `path` would fail, or do harm, after the work.
    pub fn target(&mut self, path: &Path, is_text: bool) -> Result<Target, Failure> {
        let target = Target::locate(path).map_err(|error| unwritable(path, error))?;
        if self.taken.contains(&target) {
            return Err(Failure::usage("two outputs go there; give each its own").at(target.path()));
        }
        if target.is_terminal() && !is_text {
            return Err(Failure::usage(
                "a binary file would go to the terminal; give --out FILE, or redirect it",
            ));
        }
        if let Target::File(file) = &target {
            if self.is_input(file) {
                return Err(Failure::usage("it is an input too; choose another output").at(path));
            }
            PendingOutput::try_create(file).map_err(|error| unwritable(path, error))?;
        }
        self.taken.push(target.clone());
        Ok(target)
    }

    fn is_input(&self, file: &Path) -> bool {
        let handle_of = |input: &&InputFile| match &input.path {
            path if is_dash(path) => Handle::stdin().ok(),
            // Opening a named pipe again would wait for ever.
            path => path.is_file().then(|| Handle::from_path(path).ok())?,
        };
        Handle::from_path(file)
            .is_ok_and(|file| self.inputs.iter().filter_map(handle_of).any(|input| input == file))
    }
}

fn unwritable(path: &Path, error: io::Error) -> Failure {
    Failure::system(format_args!("cannot write {}: {error}", path.display()))
}

/// The results of one command. No file changes until [`Self::commit`].
#[derive(Default)]
pub struct Outputs(Vec<PendingOutput>);

impl Outputs {
    /// Takes the write locks of the files among `targets`, waiting for any other writer.
    pub fn lock<'a>(
        targets: impl IntoIterator<Item = &'a Target>,
        reporter: Reporter,
    ) -> Result<Self, Failure> {
        // Every process locks in sorted order, so two with the same outputs cannot deadlock.
        let paths: BTreeSet<_> = (targets.into_iter())
            .filter(|target| matches!(target, Target::File(_)))
            .map(Target::path)
            .collect();
        let mut outputs = Self::default();
        for path in paths {
            let report_wait = || {
                reporter.notes(&[format!(
                    "waiting for another process that is writing {}",
                    path.display()
                )]);
            };
            let output = PendingOutput::create(path, report_wait);
            outputs.0.push(output.map_err(|error| unwritable(path, error))?);
        }
        Ok(outputs)
    }

    /// Locks, writes and commits a single `target`.
    pub fn only(
        target: &Target,
        reporter: Reporter,
        content: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
    ) -> Result<(), Failure> {
        let mut outputs = Self::lock([target], reporter)?;
        outputs.write(target, content)?;
        outputs.commit()
    }

    /// Writes `content` to `target`. A file must have been passed to [`Self::lock`].
    pub fn write(
        &mut self,
        target: &Target,
        content: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
    ) -> Result<(), Failure> {
        let written = self.open(target).map_err(Error::Io).and_then(|out| {
            let mut out = BufWriter::new(out);
            content(&mut out)?;
            Ok(out.flush()?)
        });
        match written {
            // The reader has had all that it wants, as `head` does.
            Err(Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            Err(Error::Io(error)) => Err(unwritable(target.path(), error)),
            other => Ok(other?),
        }
    }

    fn open(&mut self, target: &Target) -> io::Result<Box<dyn Write + '_>> {
        Ok(match target {
            Target::Stdout => Box::new(io::stdout().lock()),
            Target::Stream(path) => Box::new(OpenOptions::new().write(true).open(path)?),
            Target::File(path) => {
                let output = self.0.iter().find(|output| output.destination == *path);
                Box::new(&output.expect("a file is locked before it is written").file)
            }
        })
    }

    pub fn commit(self) -> Result<(), Failure> {
        PendingOutput::commit(&self.0)
            .map_err(|error| Failure::system(format_args!("cannot finish writing: {error}")))
    }
}

pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> Result<(), Error> {
    serde_json::to_writer_pretty(&mut *out, value).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}
