//! Lists the files of a directory tree.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::{Failure, InputFile};

/// Desktop metadata, which is ignored without a note, as hidden files are.
const IGNORED_NAMES: [&str; 3] = ["Thumbs.db", "desktop.ini", "__MACOSX"];
/// Thumbnail, trash and snapshot directories that are not hidden, compared without case.
const SYSTEM_DIRECTORY_NAMES: [&str; 15] = [
    // Synology
    "@eaDir",
    "@tmp",
    "#recycle",
    "#snapshot",
    // QNAP and NetApp
    "@__thumb",
    "@Recycle",
    "@Recently-Snapshot",
    "~snapshot",
    // Windows
    "$RECYCLE.BIN",
    "RECYCLER",
    "System Volume Information",
    // Linux and AFP shares
    "lost+found",
    "Network Trash Folder",
    "Temporary Items",
    // Video thumbnails on a Sony memory card
    "THMBNL",
];
/// The extension of Lightroom's preview directories.
const PREVIEW_DIRECTORY_EXTENSION: &str = "lrdata";

/// The result of walking one directory argument.
#[derive(Default)]
pub(crate) struct DirectoryListing {
    pub path: PathBuf,
    /// The indices of its regular files in the list that was passed to [`Self::walk`].
    pub file_range: Range<usize>,
    /// The thumbnail and trash directories, which were not entered.
    pub system_directories: Vec<PathBuf>,
    /// Symbolic links that have no target or form a loop.
    pub broken_links: Vec<(PathBuf, Failure)>,
    /// Entries that could not be listed or opened, and so may be or contain photos.
    pub access_failures: Vec<Failure>,
}

impl DirectoryListing {
    /// Appends the regular files below `root` to `files`, ordered by name. Fails if there are none.
    pub fn walk(
        root: &Path,
        files: &mut Vec<InputFile>,
        memory_limit: u64,
    ) -> Result<Self, Failure> {
        let mut listing = Self { path: root.to_owned(), ..Self::default() };
        let first_index = files.len();
        let walker = WalkDir::new(root).follow_links(true).min_depth(1).sort_by_file_name();
        let mut entries = walker.into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Err(error) => listing.add_error(&error),
                Ok(entry) if entry.file_type().is_dir() => {
                    if !listing.visit_directory(&entry) {
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) if entry.file_type().is_file() && !is_ignored(entry.path()) => {
                    match InputFile::open(entry.path(), memory_limit) {
                        Ok(file) => files.push(file),
                        Err(failure) => listing.access_failures.push(failure),
                    }
                }
                Ok(_) => {}
            }
        }
        listing.file_range = first_index..files.len();
        if listing.file_range.is_empty() {
            listing.check_complete()?;
            return Err(Failure::input("the folder holds no files").at(root));
        }
        Ok(listing)
    }

    /// Fails if the walk met a broken link or an inaccessible entry.
    pub fn check_complete(self) -> Result<(), Failure> {
        let link_failures = self.broken_links.into_iter().map(|(_, failure)| failure);
        self.access_failures.into_iter().chain(link_failures).next().map_or(Ok(()), Err)
    }

    /// Returns whether to enter the directory, and otherwise records why not.
    fn visit_directory(&mut self, entry: &DirEntry) -> bool {
        let path = entry.path();
        if is_ignored(path) {
            return false;
        }
        if is_system_directory(path) {
            self.system_directories.push(path.to_owned());
            return false;
        }
        if entry.path_is_symlink() && is_link_to_ancestor(entry) {
            let failure = Failure::input("the link points to a directory that contains it");
            self.broken_links.push((path.to_owned(), failure.at(path)));
            return false;
        }
        true
    }

    fn add_error(&mut self, error: &walkdir::Error) {
        let failure = Failure::input(error);
        let is_denied =
            error.io_error().is_some_and(|cause| cause.kind() == ErrorKind::PermissionDenied);
        match error.path().filter(|_| error.depth() > 0) {
            Some(path) if is_ignored(path) => {}
            Some(path) if path.is_symlink() && !is_denied => {
                self.broken_links.push((path.to_owned(), failure));
            }
            _ => self.access_failures.push(failure),
        }
    }
}

fn is_ignored(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || IGNORED_NAMES.contains(&&*name)
}

fn is_system_directory(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    SYSTEM_DIRECTORY_NAMES.iter().any(|system_name| name.eq_ignore_ascii_case(system_name))
        || path.extension().is_some_and(|extension| extension == PREVIEW_DIRECTORY_EXTENSION)
}

/// Whether `link` resolves to a directory above one that is being walked. `walkdir` detects such a loop
/// only on reaching the root again, after listing the root's siblings.
fn is_link_to_ancestor(link: &DirEntry) -> bool {
    let Ok(target) = link.path().canonicalize() else { return false };
    let mut open_directories = link.path().ancestors().skip(1).take(link.depth());
    open_directories
        .any(|directory| directory.canonicalize().is_ok_and(|path| path.starts_with(&target)))
}
