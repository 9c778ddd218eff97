//! The data folder of a lone node.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::Error;

/// The ballast file is disk space set aside so that the database can still record a delete when the disk is full.
const BALLAST_BYTES: u64 = 4 << 20;
/// Ballast is freed a step at a time, since whatever filled the disk may take each step too.
const BALLAST_STEP_BYTES: u64 = 256 << 10;

/// With less than this free, the disk counts as full: the rest is for the database.
const LEAST_FREE_BYTES: u64 = 1 << 20;

pub(super) fn is_nearly_full(folder: &Path) -> bool {
    fs4::available_space(folder).is_ok_and(|free| free < LEAST_FREE_BYTES)
}

/// A data folder that no other process is using.
pub(super) struct DataFolder {
    root: PathBuf,
    lock: File,
}

impl DataFolder {
    pub fn lock(path: &Path) -> Result<Self, Error> {
        let unusable = |error: io::Error| {
            Error::Failed(format!("cannot use the data folder {}: {error}", path.display()))
        };
        fs::create_dir_all(path).map_err(unusable)?;
        let root = path.canonicalize().map_err(unusable)?;
        let lock = File::create(root.join("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Failed(format!(
                "the data folder {} is in use by another visword process; \
                 stop that one or choose another --data-dir",
                path.display()
            )),
            TryLockError::Error(error) => unusable(error),
        })?;
        let folder = Self { root, lock };
        fs::create_dir_all(folder.spool()).map_err(unusable)?;
        if fs4::available_space(&folder.root).is_ok_and(|free| free < BALLAST_STEP_BYTES) {
            // SQLite needs some room even to open.
            folder.free_ballast();
        }
        Ok(folder)
    }

    pub fn database(&self) -> PathBuf {
        self.root.join("visword.db")
    }

    pub fn files(&self) -> PathBuf {
        self.root.join("files")
    }

    pub fn spool(&self) -> PathBuf {
        self.root.join("spool")
    }

    fn open_ballast(&self) -> io::Result<(File, u64)> {
        // On Windows, `set_len` needs write access, which a file that is open for appending lacks.
        let path = self.root.join("reserve");
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        file.metadata().map(|metadata| (file, metadata.len()))
    }

    /// Frees one step of the ballast. Returns whether there was any left.
    pub fn free_ballast(&self) -> bool {
        self.open_ballast().is_ok_and(|(file, length)| {
            length > 0 && file.set_len(length.saturating_sub(BALLAST_STEP_BYTES)).is_ok()
        })
    }

    /// Sets the space aside again, unless that would take most of what is left.
    pub fn restore_ballast(&self) {
        let restored = self.open_ballast().and_then(|(file, length)| {
            match length < BALLAST_BYTES && fs4::available_space(&self.root)? > 2 * BALLAST_BYTES {
                true => fs4::FileExt::allocate(&file, BALLAST_BYTES),
                false => Ok(()),
            }
        });
        if let Err(error) = restored {
            tracing::debug!(%error, "cannot restore the ballast file");
        }
    }
}

impl Drop for DataFolder {
    fn drop(&mut self) {
        // Closing alone would leave the lock with any child process that is just being started.
        if let Err(error) = self.lock.unlock() {
            tracing::debug!(%error, "cannot unlock the data folder");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn disk_reserve_shrinks_by_one_step_and_is_restored() -> Result<(), Error> {
        let directory = tempfile::tempdir()?;
        let data_directory = DataFolder::lock(directory.path())?;
        let read_length = || directory.path().join("reserve").metadata().map(|file| file.len());
        data_directory.restore_ballast();
        assert!(data_directory.free_ballast());
        assert_eq!(read_length()?, BALLAST_BYTES - BALLAST_STEP_BYTES);
        data_directory.restore_ballast();
        assert_eq!(read_length()?, BALLAST_BYTES);
        Ok(())
    }
}
