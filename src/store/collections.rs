//! The table of collections.

use super::database::{bind, from_columns};
use super::lists::{NAMES_PER_QUERY, json_list};
use super::{Error, Page, Session};

#[derive(Debug, Clone)]
pub struct CollectionRecord {
    pub id: String,
    pub name: Option<String>,
    pub document: String,
    pub vocab_id: Option<String>,
    pub version: i64,
    pub purged: i64,
    pub images: usize,
    pub row_count: usize,
    pub removals: usize,
    pub created_at: i64,
    pub stored_bytes: i64,
}

from_columns!(CollectionRecord {
    id,
    name,
    document,
    vocab_id,
    version,
    purged,
    images: i64,
    row_count: i64,
    removals: i64,
    created_at,
    stored_bytes
});

/// A query for [`CollectionRecord`]s that ends in `$clauses`.
macro_rules! select_records {
    ($clauses:literal) => {
        concat!(
            "SELECT collections.*, COALESCE((SELECT bytes FROM owner_sizes WHERE owner = id), 0)
               AS stored_bytes FROM collections ",
            $clauses
        )
    };
}

impl Session {
    /// The vocabulary must be locked.
    pub async fn insert_collection(
        &mut self,
        name: Option<&str>,
        document: &str,
        vocab_id: Option<&str>,
    ) -> Result<CollectionRecord, Error> {
        let sql = "INSERT INTO collections (id, name, document, vocab_id, created_at)
                   VALUES ($1, $2, $3, $4, {now}) RETURNING *, CAST(0 AS BIGINT) AS stored_bytes";
        self.fetch_one(sql, bind![super::new_id(), name, document, vocab_id]).await
    }

    pub async fn collection(&mut self, id: &str) -> Result<Option<CollectionRecord>, Error> {
        self.fetch_optional(select_records!("WHERE id = $1"), bind![id]).await
    }

    /// Also keeps everyone else from changing it until the transaction ends.
    pub async fn lock_collection(&mut self, id: &str) -> Result<Option<CollectionRecord>, Error> {
        self.fetch_optional(select_records!("WHERE id = $1 {lock}"), bind![id]).await
    }

    pub async fn collections(&mut self, page: &Page) -> Result<Vec<CollectionRecord>, Error> {
        let sql = select_records!("WHERE id < $1 ORDER BY id DESC LIMIT $2");
        self.fetch_all(sql, bind![page.upper_bound(), page.fetch_limit()]).await
    }

    /// The id of any one collection that uses a vocabulary.
    pub async fn collection_using(&mut self, vocab_id: &str) -> Result<Option<String>, Error> {
        let sql = "SELECT id FROM collections WHERE vocab_id = $1 LIMIT 1";
        Ok(self.fetch_strings(sql, bind![vocab_id]).await?.pop())
    }

    /// Stores the changes to a record that was locked.
    pub async fn update_collection(&mut self, record: &CollectionRecord) -> Result<(), Error> {
        let sql = "UPDATE collections SET document = $2, vocab_id = $3, version = $4, purged = $5,
                     images = $6, row_count = $7, removals = $8
                   WHERE id = $1";
        let CollectionRecord { id, document, vocab_id, version, purged, .. } = record;
        let [images, rows, removals] =
            [record.images, record.row_count, record.removals].map(|count| count as i64);
        let arguments =
            bind![id, document, vocab_id.as_deref(), version, purged, images, rows, removals];
        self.execute(sql, arguments).await.map(drop)
    }

    /// Returns the files that the collection referred to.
    pub async fn delete_collection(&mut self, id: &str) -> Result<Vec<String>, Error> {
        self.execute("DELETE FROM collections WHERE id = $1", bind![id]).await?;
        self.release(id).await
    }

    /// As [`Self::release_unused`], for `packs` that images have been removed from. A pack with both an
    /// image and a segment has only that image in either, so the segment goes too.
    pub async fn release_emptied(
        &mut self,
        id: &str,
        packs: &[String],
    ) -> Result<Vec<String>, Error> {
        for batch in packs.chunks(NAMES_PER_QUERY) {
            self.delete_segments(batch).await?;
        }
        self.release_unused(id, packs).await
    }

    /// Lets go of those of a collection's `packs` that hold none of its images or segments any more,
    /// and returns them.
    pub async fn release_unused(
        &mut self,
        id: &str,
        packs: &[String],
    ) -> Result<Vec<String>, Error> {
        let sql = "DELETE FROM holds WHERE owner = $2 AND role = 'pack'
                   AND name IN (SELECT value FROM {listed})
                   AND NOT EXISTS (SELECT 1 FROM images WHERE images.file = holds.file)
                   AND NOT EXISTS (SELECT 1 FROM segments WHERE segments.file = holds.file)
                   RETURNING file";
        let mut files = Vec::new();
        for batch in packs.chunks(NAMES_PER_QUERY).map(json_list) {
            files.extend(self.fetch_strings(sql, bind![batch, id]).await?);
        }
        self.subtract_sizes(id, &files).await.map(|()| files)
    }
}
