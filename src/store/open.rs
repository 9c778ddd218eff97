//! A database and its file store, opened together.

use std::path::{Path, PathBuf};

use super::folder::DataFolder;
use super::{Database, Error, Files};

/// Where a service keeps its data. It has no `Debug`, since URLs can hold passwords.
#[derive(Clone)]
pub enum Location {
    /// Nothing outlives the process.
    Memory,
    /// SQLite and files in a folder that one process owns.
    Folder(PathBuf),
    /// PostgreSQL and a file store, used by any number of nodes.
    Shared { database_url: String, store_url: String, spool: PathBuf },
}

/// A database and the file store that belongs to it.
pub struct Store {
    pub database: Database,
    pub files: Files,
    pub(super) folder: Option<DataFolder>,
    pub(super) spool: PathBuf,
}

impl Store {
    pub async fn open(location: &Location) -> Result<Self, Error> {
        let store = match location {
            Location::Memory => Self {
                database: Database::in_memory().await?,
                files: Files::in_memory(),
                folder: None,
                spool: std::env::temp_dir(),
            },
            Location::Folder(path) => {
                let folder = DataFolder::lock(path)?;
                Self {
                    database: Database::sqlite(&folder.database()).await?,
                    files: Files::in_folder(&folder.files())?,
                    spool: folder.spool(),
                    folder: Some(folder),
                }
            }
            Location::Shared { database_url, store_url, spool } => {
                std::fs::create_dir_all(spool)?;
                Self {
                    files: Files::at_url(store_url)?,
                    database: Database::postgres(database_url).await?,
                    folder: None,
                    spool: spool.clone(),
                }
            }
        };
        store.pair().await?;
        store.restore_ballast();
        Ok(store)
    }

    /// Whether other nodes may be changing this store.
    pub fn is_shared(&self) -> bool {
        self.database.is_shared()
    }

    /// The folder for request bodies that are too large for memory.
    pub fn spool(&self) -> &Path {
        &self.spool
    }

    /// Frees some of the space that was set aside for a full disk. Returns whether any was left.
    pub fn free_ballast(&self) -> bool {
        self.folder.as_ref().is_some_and(DataFolder::free_ballast)
    }

    pub(super) fn restore_ballast(&self) {
        if let Some(folder) = &self.folder {
            folder.restore_ballast();
        }
    }
}
