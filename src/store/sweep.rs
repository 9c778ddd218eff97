//! Removing the files that no record refers to.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::database::bind;
use super::lists::NAMES_PER_QUERY;
use super::{Error, Store, is_id};

/// How the names of spooled request bodies begin.
pub const SPOOL_PREFIX: &str = crate::formats::TEMPORARY_PREFIX;

/// How long a file may wait for the record that will refer to it.
const GRACE: Duration = Duration::from_secs(3600);

impl Store {
    /// Removes those of `files` that no record refers to. Any that cannot be removed are left to the sweep.
    pub async fn discard(&self, files: Vec<String>) {
        if let Err(error) = self.remove_unreferenced(files).await {
            tracing::warn!(%error, "cannot remove unused files yet");
        }
        self.restore_ballast();
    }

    async fn remove_unreferenced(&self, files: Vec<String>) -> Result<(), Error> {
        // The connection is released between batches, so that other queries are not held up.
        for batch in files.chunks(NAMES_PER_QUERY) {
            let unreferenced = self.database.read().await?.unreferenced(batch).await?;
            self.files.remove(unreferenced).await?;
        }
        Ok(())
    }

    /// Removes what crashes left behind, sparing recent files and those of running jobs. Of nodes that
    /// share a store, only one goes through it in each `period`.
    pub async fn sweep(&self, period: Duration) -> Result<(), Error> {
        let cutoff = SystemTime::now() - GRACE;
        if self.is_shared() && !self.claim_sweep(period).await? {
            return Ok(self.remove_spooled(cutoff).await?);
        }
        self.sweep_before(cutoff).await
    }

    /// Returns whether a sweep was due. The next is then due after `period`.
    async fn claim_sweep(&self, period: Duration) -> Result<bool, Error> {
        let sql = "INSERT INTO chores (name, due_at) VALUES ('sweep', {now} + $1)
                   ON CONFLICT (name) DO UPDATE SET due_at = {now} + $1 WHERE chores.due_at <= {now}";
        let mut session = self.database.write().await?;
        let claimed = session.execute(sql, bind![period.as_millis() as i64]).await? > 0;
        session.commit().await.map(|()| claimed)
    }

    /// Like [`Self::sweep`], before any request. A node that owns its folder spares no recent file,
    /// since no one else can be writing one.
    pub async fn sweep_at_start(&self) -> Result<(), Error> {
        match self.folder {
            Some(_) => self.sweep_before(SystemTime::now() + GRACE).await,
            None => Ok(()),
        }
    }

    async fn sweep_before(&self, cutoff: SystemTime) -> Result<(), Error> {
        let (mut sizes, mut old) = (Vec::new(), Vec::new());
        for file in self.files.list().await? {
            let name = file.location.to_string();
            if SystemTime::from(file.last_modified) < cutoff {
                old.push(name.clone());
            }
            sizes.push((name, file.size));
        }
        // A job that commits between this query and the next is seen by both. In the other order it
        // would be seen by neither, and lose its files.
        let building = self.database.read().await?.vocabularies_being_built().await?;
        let building: HashSet<_> = building.into_iter().collect();
        old.retain(|name| id_prefix(name).is_some_and(|id| !building.contains(id)));
        self.remove_unreferenced(old).await?;
        self.remove_unfinished(cutoff).await?;
        self.restore_ballast();

        for batch in sizes.chunks(NAMES_PER_QUERY) {
            self.measure(batch).await?;
        }
        self.correct_sizes().await
    }

    async fn remove_spooled(&self, cutoff: SystemTime) -> io::Result<()> {
        remove_old(&self.spool, cutoff, |name| name.starts_with(SPOOL_PREFIX)).await
    }

    /// Removes spooled bodies, and the half-written files that a folder store does not list.
    async fn remove_unfinished(&self, cutoff: SystemTime) -> io::Result<()> {
        self.remove_spooled(cutoff).await?;
        let Some(folder) = self.files.folder() else { return Ok(()) };
        remove_old(folder, cutoff, |name| id_prefix(name).is_some() && name.contains('#')).await
    }
}

/// The id that a file's name starts with. A file without one is not ours to remove.
fn id_prefix(file: &str) -> Option<&str> {
    file.split_once('.').map(|(id, _)| id).filter(|id| is_id(id))
}

async fn remove_old(folder: &Path, cutoff: SystemTime, chosen: fn(&str) -> bool) -> io::Result<()> {
    let mut entries = tokio::fs::read_dir(folder).await?;
    while let Some(entry) = entries.next_entry().await? {
        if !entry.file_name().to_str().is_some_and(chosen) {
            continue;
        }
        let modified = entry.metadata().await.and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time < cutoff)
            && let Err(error) = tokio::fs::remove_file(entry.path()).await
        {
            tracing::debug!(%error, path = %entry.path().display(), "cannot remove a leftover");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{FileRole, Location, NewFile, NewJob, new_id};

    #[tokio::test]
    async fn only_old_unreferenced_files_of_ours_are_swept() -> Result<(), Error> {
        let folder = tempfile::tempdir()?;
        let store = Store::open(&Location::Folder(folder.path().into())).await?;
        let vocab_id = new_id();
        let (referenced, orphan) = (format!("{}.rows", new_id()), format!("{}.rows", new_id()));
        let unfinished = format!("{vocab_id}.1.words");
        for name in [&referenced, &orphan, &unfinished, "notes.txt"] {
            store.files.write(name, |out| out.write_all(b"x")).await?;
        }
        let mut session = store.database.write().await?;
        let referenced = NewFile { name: referenced, bytes: 1 };
        session.add_file_ref(&vocab_id, FileRole::Rows, "", &referenced).await?;
        let job = NewJob { vocab_id: &vocab_id, document: "{}", memory: 0, idempotency: None };
        let job = session.insert_job(job).await?;
        session.claim(&job.id, GRACE).await?;
        session.commit().await?;

        store.sweep(GRACE).await?;
        assert_eq!(store.files.list().await?.len(), 5);
        store.sweep_at_start().await?;
        assert_eq!(store.files.list().await?.len(), 4);
        assert!(matches!(store.files.read_small(&orphan).await, Err(Error::Missing)));
        Ok(())
    }
}
