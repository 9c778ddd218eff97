//! The partial files of this process, which are removed on Ctrl-C and SIGTERM.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::vocabulary::partial_file::PartialFile;

/// Locks the uncommitted files, which are keyed by destination. Dropping an entry removes its file.
fn lock_registry() -> MutexGuard<'static, BTreeMap<PathBuf, PartialFile>> {
    static REGISTRY: Mutex<BTreeMap<PathBuf, PartialFile>> = Mutex::new(BTreeMap::new());
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A handle to a registered [`PartialFile`], which is removed on drop unless it is committed.
pub struct PendingOutput {
    pub file: File,
    pub destination: PathBuf,
}

impl PendingOutput {
    /// Returns `None` if another process is writing `destination`, which is absolute and not a link.
    pub fn try_create(destination: &Path) -> io::Result<Option<Self>> {
        let mut registry = lock_registry();
        let Some(partial) = PartialFile::try_create(destination)? else { return Ok(None) };
        let file = partial.file().try_clone()?;
        registry.insert(destination.to_owned(), partial);
        Ok(Some(Self { file, destination: destination.to_owned() }))
    }

    /// As [`Self::try_create`], but calls `on_wait` once and blocks if there is another writer.
    pub fn create(destination: &Path, on_wait: impl FnOnce()) -> io::Result<Self> {
        let mut on_wait = Some(on_wait);
        loop {
            if let Some(output) = Self::try_create(destination)? {
                return Ok(output);
            }
            if let Some(on_wait) = on_wait.take() {
                on_wait();
            }
            // The registry is unlocked here, so a signal can end the wait.
            PartialFile::wait_for_writer(destination)?;
        }
    }

    /// Renames all of `outputs` to their destinations, with no signal in between.
    pub fn commit(outputs: &[Self]) -> io::Result<()> {
        // Waiting for the disk is slow, and needed only where a power cut would cost an older file.
        let mut replacing = outputs.iter().filter(|output| output.destination.exists());
        replacing.try_for_each(|output| output.file.sync_data())?;
        let mut registry = lock_registry();
        let mut partials = outputs.iter().filter_map(|output| registry.remove(&output.destination));
        partials.try_for_each(PartialFile::commit)
    }
}

impl Drop for PendingOutput {
    fn drop(&mut self) {
        lock_registry().remove(&self.destination);
    }
}

/// Makes Ctrl-C and SIGTERM remove the unfinished files before they end the process.
#[cfg(unix)]
pub fn remove_on_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let watch = move || {
        let signal = signals.forever().next()?;
        let mut registry = lock_registry();
        registry.clear();
        // A shell stops its script only if the signal itself ends the process. No signal can end
        // the first process of a container.
        if std::process::id() == 1 {
            std::process::exit(128 + signal);
        }
        signal_hook::low_level::emulate_default_handler(signal).ok()
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}
