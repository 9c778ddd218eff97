//! The directory entries that were not read, and the notes that report them.

use std::path::{Path, PathBuf};

use crate::Failure;
use crate::directory::DirectoryListing;

/// The most paths that the note on other files shows.
const MAX_EXAMPLE_COUNT: usize = 3;

/// What was skipped in the directory arguments.
#[derive(Debug, Default)]
pub struct SkippedFiles {
    /// For each unreadable photo or subdirectory, a message with its path and the cause.
    pub unreadable: Vec<String>,
    /// The files that are not photos, including broken links.
    pub other_file_count: usize,
    /// The thumbnail and trash directories.
    pub system_directory_count: usize,
    example_paths: Vec<String>,
    mixed_directory_notes: Vec<String>,
}

impl SkippedFiles {
    /// Returns one note for all other files and system directories, and one for each unreadable photo.
    pub fn format_notes(&self) -> Vec<String> {
        let mut notes = self.mixed_directory_notes.clone();
        let mut counts = Vec::new();
        match self.other_file_count {
            0 => {}
            1 => counts.push("1 file that is not a photo".into()),
            count => counts.push(format!("{count} files that are not photos")),
        }
        match self.system_directory_count {
            0 => {}
            1 => counts.push("1 thumbnail or trash directory".into()),
            count => counts.push(format!("{count} thumbnail or trash directories")),
        }
        if !counts.is_empty() {
            let entry_count = self.other_file_count + self.system_directory_count;
            let ellipsis = if entry_count > MAX_EXAMPLE_COUNT { ", ..." } else { "" };
            let examples = self.example_paths.join(", ");
            notes.push(format!("skipped {} ({examples}{ellipsis})", counts.join(" and ")));
        }
        notes.extend(self.unreadable.iter().map(|message| format!("skipped {message}")));
        notes
    }

    pub(crate) fn add_other_file(&mut self, path: &Path) {
        self.other_file_count += 1;
        self.add_example(path);
    }

    /// Records the entries of a photo directory that are not regular files.
    pub(crate) fn add_photo_directory(&mut self, listing: DirectoryListing) {
        self.add_system_directories(&listing);
        for (path, _) in &listing.broken_links {
            self.add_other_file(path);
        }
        self.unreadable.extend(listing.access_failures.iter().map(Failure::format_plain_message));
    }

    /// Records a descriptor directory. Only system directories are skipped there, so a broken link or
    /// an inaccessible entry is an error.
    pub(crate) fn add_descriptor_directory(
        &mut self,
        listing: DirectoryListing,
        first_photo: Option<PathBuf>,
    ) -> Result<(), Failure> {
        self.add_system_directories(&listing);
        if let Some(photo) = first_photo {
            self.mixed_directory_notes.push(format!(
                "{} holds more descriptor files than photos, so every file was read, including the photo {}",
                listing.path.display(),
                photo.display(),
            ));
        }
        listing.check_complete()
    }

    fn add_system_directories(&mut self, listing: &DirectoryListing) {
        self.system_directory_count += listing.system_directories.len();
        for path in &listing.system_directories {
            self.add_example(path);
        }
    }

    fn add_example(&mut self, path: &Path) {
        if self.example_paths.len() < MAX_EXAMPLE_COUNT {
            self.example_paths.push(path.display().to_string());
        }
    }
}
