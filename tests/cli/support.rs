//! A folder to run commands in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub use serde_json::{Value, json};
use tempfile::TempDir;
use visword::descriptors::Descriptors;
use visword::formats::{ReadOptions, read_file};

/// Two pairs of rows, far apart. Their two words are (0, 1) and (51, 50).
pub const PAIRS: &str = "0,0\n0,2\n50,50\n52,50\n";

pub struct Folder(TempDir);

impl Folder {
    /// A folder with `pairs.csv` and the project's samples.
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("pairs.csv", PAIRS);
        for name in ["sift.npy", "photos.npz", "query.csv"] {
            let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("samples").join(name);
            folder.write(name, fs::read(sample).unwrap());
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn rows(&self, name: &str) -> Descriptors {
        read_file(&self.path(name), &ReadOptions::default(), u64::MAX).unwrap().descriptors
    }

    /// Every name in the folder, hidden ones too.
    pub fn names(&self) -> Vec<PathBuf> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        names.sort();
        names
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_visword"));
        command.current_dir(&self.0).env_clear().args(line.split_whitespace());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Done {
        Done::of(self.command(line).output().unwrap())
    }

    /// Checks that a command fails with `status`, says `mention`, and changes no name.
    #[track_caller]
    pub fn refuses(&self, line: &str, status: i32, mention: &str) {
        let before = self.names();
        let output = self.command(line).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}: {said}");
        assert!(said.starts_with("error: ") && said.contains(mention), "{line}: {said}");
        assert_eq!((output.stdout, self.names()), (vec![], before), "{line}");
    }
}

/// What a command that succeeded wrote.
pub struct Done {
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Done {
    #[track_caller]
    pub fn of(output: Output) -> Self {
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{}: {stderr}", output.status);
        Self { stdout: output.stdout, stderr }
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.stdout).unwrap()
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.stdout).unwrap()
    }
}
