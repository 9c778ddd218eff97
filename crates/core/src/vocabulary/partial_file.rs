//! Atomic replacement of a file, by one writer at a time.
//!
//! A writer creates a hidden *partial file* beside the destination, holds an exclusive OS lock on it, and
//! renames it when it is complete. The partial file's name depends only on the destination's, so its lock
//! excludes every other writer of that destination, and the rename leaves no lock file behind.
//!
//! A partial file is renamed or removed only by the holder of its lock, after checking that the path still
//! refers to the locked file. An unlocked one is stale: its writer was killed.

use std::fs::{self, File, Metadata, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

const PREFIX: &str = ".visword-";
const SUFFIX: &str = ".partial";

/// The next content of a destination, and the exclusive right to replace it. Dropping it without
/// [`Self::commit`] removes the partial file.
#[derive(Debug)]
pub struct PartialFile {
    file: File,
    path: PathBuf,
    destination: PathBuf,
}

impl PartialFile {
    /// Creates the partial file of `destination`, blocking while another writer has it.
    pub fn create(destination: &Path) -> io::Result<Self> {
        loop {
            match Self::try_create(destination)? {
                Some(partial) => return Ok(partial),
                None => Self::wait_for_writer(destination)?,
            }
        }
    }

    /// As [`Self::create`], but returns `None` if another writer has the partial file.
    pub fn try_create(destination: &Path) -> io::Result<Option<Self>> {
        let destination = std::path::absolute(destination)?;
        let path = get_partial_path(&destination)?;
        remove_stale_siblings(&path);
        loop {
            // A stale file is never reused: it could be a hard link, or have other permissions.
            let file = match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    match remove_unless_locked(&path) {
                        Ok(()) => continue,
                        Err(TryLockError::WouldBlock) => return Ok(None),
                        Err(TryLockError::Error(error)) => return Err(error),
                    }
                }
                result => result?,
            };
            let partial = Self { file, path: path.clone(), destination: destination.clone() };
            // Another writer can take the new file for stale until it is locked. That blocks only briefly.
            match partial.file.lock() {
                Err(error) if error.kind() == ErrorKind::Unsupported => {}
                result => result?,
            }
            if is_file_at(&partial.file, &path)? {
                partial.copy_permissions()?;
                return Ok(Some(partial));
            }
        }
    }

    /// Blocks until the current writer of `destination`, if any, commits, fails or is killed. It can
    /// return early, so call it in a loop with [`Self::try_create`].
    pub fn wait_for_writer(destination: &Path) -> io::Result<()> {
        match File::open(get_partial_path(destination)?).and_then(|file| file.lock_shared()) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Interrupted) => {
                Ok(())
            }
            result => result,
        }
    }

    /// The file to write to.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Renames the partial file to the destination, and releases the lock. It does not sync the file.
    pub fn commit(self) -> io::Result<()> {
        if !is_file_at(&self.file, &self.path)? {
            let message = format!("another process removed {}", self.path.display());
            return Err(io::Error::other(message));
        }
        fs::rename(&self.path, &self.destination)
    }

    fn copy_permissions(&self) -> io::Result<()> {
        let Ok(replaced) = self.destination.metadata() else { return Ok(()) };
        if replaced.is_file() && replaced.permissions() != self.file.metadata()?.permissions() {
            self.file.set_permissions(replaced.permissions())?;
        }
        Ok(())
    }
}

impl Drop for PartialFile {
    fn drop(&mut self) {
        // After a commit, the path is free or belongs to the next writer.
        if is_file_at(&self.file, &self.path).unwrap_or(false) {
            fs::remove_file(&self.path).ok();
        }
        // Closing is not enough while a duplicate or a forked process shares the file descriptor.
        self.file.unlock().ok();
    }
}

/// The name has a fixed length, so it is valid however long the destination's is.
fn get_partial_path(destination: &Path) -> io::Result<PathBuf> {
    let name = destination.file_name().ok_or(ErrorKind::IsADirectory)?;
    let checksum = crc32fast::hash(name.as_encoded_bytes());
    Ok(destination.with_file_name(format!("{PREFIX}{checksum:08x}{SUFFIX}")))
}

/// Removes the partial file at `path`, if there is one. Fails with `WouldBlock` if it has a writer.
fn remove_unless_locked(path: &Path) -> Result<(), TryLockError> {
    let file = match open_for_locking(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        result => result.map_err(TryLockError::Error)?,
    };
    match file.try_lock() {
        // On a file system without locks, a live writer detects this removal when it commits.
        Err(TryLockError::Error(error)) if error.kind() == ErrorKind::Unsupported => {}
        result => result?,
    }
    if is_file_at(&file, path).map_err(TryLockError::Error)? {
        fs::remove_file(path).map_err(TryLockError::Error)?;
    }
    Ok(())
}

fn open_for_locking(path: &Path) -> io::Result<File> {
    if !path.symlink_metadata()?.is_file() {
        return Err(io::Error::other(format!("{} is not a regular file", path.display())));
    }
    // NFS grants an exclusive lock only to a writable handle, which another user's file may not allow.
    File::options().read(true).write(true).open(path).or_else(|_| File::open(path))
}

/// Removes the stale partial files of all destinations in the directory of `partial_path`, as far as
/// permitted. Consecutive writes to one directory list it only once.
fn remove_stale_siblings(partial_path: &Path) {
    static LAST_DIRECTORY_HASH: AtomicU64 = AtomicU64::new(0);

    let Some(directory) = partial_path.parent() else { return };
    let mut hasher = DefaultHasher::new();
    directory.hash(&mut hasher);
    if LAST_DIRECTORY_HASH.swap(hasher.finish(), Ordering::Relaxed) == hasher.finish() {
        return;
    }
    let Ok(entries) = directory.read_dir() else { return };
    for entry in entries.flatten() {
        let name = entry.file_name();
        let is_partial =
            name.to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX));
        // Only a lock proves that the file is stale, so none is removed where locks are unsupported.
        if is_partial
            && let Ok(file) = open_for_locking(&entry.path())
            && file.try_lock().is_ok()
            && is_file_at(&file, &entry.path()).unwrap_or(false)
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// Whether `path` still refers to the open `file`.
fn is_file_at(file: &File, path: &Path) -> io::Result<bool> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        metadata => Ok(get_file_id(&metadata?) == get_file_id(&file.metadata()?)),
    }
}

#[cfg(unix)]
fn get_file_id(metadata: &Metadata) -> impl Eq + use<> {
    use std::os::unix::fs::MetadataExt;

    (metadata.dev(), metadata.ino())
}

/// The standard library has no stable file index on other platforms.
#[cfg(not(unix))]
fn get_file_id(metadata: &Metadata) -> impl Eq + use<> {
    (metadata.created().ok(), metadata.modified().ok(), metadata.len())
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::thread;

    use super::*;
    use crate::vocabulary::envelope::save;

    fn count_entries(directory: &Path) -> usize {
        directory.read_dir().unwrap().count()
    }

    #[test]
    fn concurrent_read_modify_writes_lose_no_update() {
        let directory = tempfile::tempdir().unwrap();
        let destination = directory.path().join("counter");
        fs::write(&destination, "0").unwrap();
        let increment_counter = || {
            let partial = PartialFile::create(&destination).unwrap();
            let count: usize = fs::read_to_string(&destination).unwrap().parse().unwrap();
            write!(partial.file(), "{}", count + 1).unwrap();
            partial.commit().unwrap();
        };
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..100).for_each(|_| increment_counter()));
            }
        });
        assert_eq!(fs::read_to_string(&destination).unwrap(), "800");
        assert_eq!(count_entries(directory.path()), 1);
    }

    #[test]
    fn save_removes_stale_partial_files_and_keeps_locked_ones() {
        let directory = tempfile::tempdir().unwrap();
        let get_path = |name| get_partial_path(&directory.path().join(name)).unwrap();
        fs::write(get_path("saved"), "stale content").unwrap();
        fs::write(get_path("killed"), "stale content").unwrap();
        let locked_file = File::create(get_path("running")).unwrap();
        locked_file.lock().unwrap();

        let destination = directory.path().join("saved");
        save(&destination, |mut out| out.write_all(b"new")).unwrap();
        assert_eq!(fs::read(&destination).unwrap(), b"new");
        assert!(get_path("running").exists());
        assert_eq!(count_entries(directory.path()), 2);
    }

    #[test]
    fn failed_save_keeps_destination_and_removes_partial_file() {
        let directory = tempfile::tempdir().unwrap();
        let destination = directory.path().join("n".repeat(255));
        save(&destination, |mut out| out.write_all(b"old")).unwrap();
        save(&destination, |_| Err(ErrorKind::StorageFull.into())).unwrap_err();
        assert_eq!(fs::read(&destination).unwrap(), b"old");
        assert_eq!(count_entries(directory.path()), 1);
    }

    #[cfg(unix)]
    #[test]
    fn link_at_partial_path_is_not_followed() {
        let directory = tempfile::tempdir().unwrap();
        let destination = directory.path().join("saved");
        let link_target = directory.path().join("unrelated");
        fs::write(&link_target, "content").unwrap();
        std::os::unix::fs::symlink(&link_target, get_partial_path(&destination).unwrap()).unwrap();
        let error = PartialFile::create(&destination).unwrap_err();
        assert!(error.to_string().contains("not a regular file"), "{error}");
        assert_eq!(fs::read(&link_target).unwrap(), b"content");
    }
}
