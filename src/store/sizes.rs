//! The bytes in each stored file, and their sum for each dataset and vocabulary.
//!
//! Both change in the transaction that changes the references. Nodes of version 0.1.0 do not keep
//! them, so the sweep measures the files that have no size and corrects the sums that are wrong.

use std::collections::HashSet;

use super::database::bind;
use super::lists::{NAMES_PER_QUERY, json_list};
use super::{Error, Session, Store};

/// The bytes in the file store.
#[derive(Debug, Clone, Copy)]
pub struct StoredBytes {
    /// Each file counts once.
    pub files: u64,
    /// In the rest, a file counts for each of its owners.
    pub datasets: u64,
    pub vocabularies: u64,
    pub collections: u64,
}

impl Session {
    pub async fn stored_bytes(&mut self) -> Result<StoredBytes, Error> {
        let sql = "SELECT
                     (SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM file_sizes),
                     (SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT)
                      FROM datasets JOIN owner_sizes ON owner = id),
                     (SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT)
                      FROM vocabularies JOIN owner_sizes ON owner = id),
                     (SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT)
                      FROM collections JOIN owner_sizes ON owner = id)";
        let sums: (i64, i64, i64, i64) = self.fetch_one(sql, bind![]).await?;
        let [files, datasets, vocabularies, collections] =
            <[i64; 4]>::from(sums).map(|sum| sum.max(0) as u64);
        Ok(StoredBytes { files, datasets, vocabularies, collections })
    }

    pub(super) async fn record_size(&mut self, file: &str, bytes: u64) -> Result<(), Error> {
        let sql = "INSERT INTO file_sizes (file, bytes) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.execute(sql, bind![file, bytes as i64]).await.map(drop)
    }

    /// Also locks the owner's sum until the transaction ends.
    pub(super) async fn add_to_sum(&mut self, owner: &str, bytes: u64) -> Result<(), Error> {
        let sql = "INSERT INTO owner_sizes (owner, bytes) VALUES ($1, $2)
                   ON CONFLICT (owner) DO UPDATE SET bytes = owner_sizes.bytes + $2";
        self.execute(sql, bind![owner, bytes as i64]).await.map(drop)
    }

    /// Sums an owner's files anew.
    pub(super) async fn recount(&mut self, owner: &str) -> Result<(), Error> {
        // With the lock, any change that the next statement does not see is added after it.
        self.add_to_sum(owner, 0).await?;
        let sql = "UPDATE owner_sizes SET bytes = (
                     SELECT CAST(COALESCE(SUM(file_sizes.bytes), 0) AS BIGINT)
                     FROM holds JOIN file_sizes USING (file) WHERE holds.owner = $1)
                   WHERE owner = $1";
        self.execute(sql, bind![owner]).await?;
        self.forget_if_empty(owner).await
    }

    /// Accounts for the references to `files` that an owner has just lost.
    pub(super) async fn subtract_sizes(
        &mut self,
        owner: &str,
        files: &[String],
    ) -> Result<(), Error> {
        let subtract = "UPDATE owner_sizes SET bytes = bytes - (
                          SELECT CAST(COALESCE(SUM(file_sizes.bytes), 0) AS BIGINT)
                          FROM file_sizes WHERE file IN (SELECT value FROM {listed}))
                        WHERE owner = $2";
        let forget = "DELETE FROM file_sizes WHERE file IN (SELECT value FROM {listed})
                      AND NOT EXISTS (SELECT 1 FROM holds WHERE holds.file = file_sizes.file)";
        for batch in files.chunks(NAMES_PER_QUERY).map(json_list) {
            self.execute(subtract, bind![&batch, owner]).await?;
            self.execute(forget, bind![&batch]).await?;
        }
        if files.is_empty() { Ok(()) } else { self.forget_if_empty(owner).await }
    }

    async fn forget_if_empty(&mut self, owner: &str) -> Result<(), Error> {
        let sql = "DELETE FROM owner_sizes WHERE owner = $1
                   AND NOT EXISTS (SELECT 1 FROM holds WHERE owner = $1)";
        self.execute(sql, bind![owner]).await.map(drop)
    }
}

impl Store {
    /// Records the lengths of those of the `files` that have a holder but no size.
    pub(super) async fn measure(&self, files: &[(String, u64)]) -> Result<(), Error> {
        let sql = "SELECT value FROM {listed}
                   WHERE NOT EXISTS (SELECT 1 FROM file_sizes WHERE file = value)
                   AND EXISTS (SELECT 1 FROM holds WHERE file = value)";
        let names: Vec<&String> = files.iter().map(|(name, _)| name).collect();
        let unmeasured =
            self.database.read().await?.fetch_strings(sql, bind![json_list(&names)]).await?;
        if unmeasured.is_empty() {
            return Ok(());
        }
        let unmeasured: HashSet<_> = unmeasured.into_iter().collect();
        let mut session = self.database.write().await?;
        for (name, bytes) in files.iter().filter(|(name, _)| unmeasured.contains(name)) {
            session.record_size(name, *bytes).await?;
        }
        session.commit().await
    }

    /// Corrects every sum that is wrong, and forgets the sizes of files without a holder.
    pub(super) async fn correct_sizes(&self) -> Result<(), Error> {
        let wrong = "SELECT owner FROM (
                       SELECT owner, bytes FROM holds JOIN file_sizes USING (file)
                       UNION ALL SELECT owner, -bytes FROM owner_sizes) AS differences
                     GROUP BY owner HAVING SUM(bytes) <> 0";
        let owners = self.database.read().await?.fetch_strings(wrong, bind![]).await?;
        for owner in owners {
            let mut session = self.database.write().await?;
            session.recount(&owner).await?;
            session.commit().await?;
        }
        let unheld = "SELECT file FROM file_sizes
                      WHERE NOT EXISTS (SELECT 1 FROM holds WHERE holds.file = file_sizes.file)";
        let files = self.database.read().await?.fetch_strings(unheld, bind![]).await?;
        for batch in files.chunks(NAMES_PER_QUERY).map(json_list) {
            let mut session = self.database.write().await?;
            let sql = "DELETE FROM file_sizes WHERE file IN (SELECT value FROM {listed})";
            session.execute(sql, bind![batch]).await?;
            session.commit().await?;
        }
        Ok(())
    }
}
