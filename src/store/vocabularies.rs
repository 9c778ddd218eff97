//! The table of finished vocabularies.

use super::database::{bind, from_columns};
use super::{Error, Page, Session};

#[derive(Debug, Clone)]
pub struct VocabularyRecord {
    pub id: String,
    pub document: String,
    pub created_at: i64,
    pub stored_bytes: i64,
    /// Any one of the files of its training rows.
    pub rows_file: Option<String>,
}

from_columns!(VocabularyRecord { id, document, created_at, stored_bytes, rows_file });

/// A query for [`VocabularyRecord`]s that ends in `$clauses`.
macro_rules! select_records {
    ($clauses:literal) => {
        concat!(
            "SELECT vocabularies.*, COALESCE(bytes, 0) AS stored_bytes,
               (SELECT file FROM holds WHERE holds.owner = id AND role = 'rows'
                ORDER BY name LIMIT 1) AS rows_file
             FROM vocabularies LEFT JOIN owner_sizes ON owner = id ",
            $clauses
        )
    };
}

impl Session {
    pub async fn insert_vocabulary(
        &mut self,
        id: &str,
        document: &str,
    ) -> Result<VocabularyRecord, Error> {
        let sql = "INSERT INTO vocabularies (id, document, created_at) VALUES ($1, $2, {now})";
        self.execute(sql, bind![id, document]).await?;
        self.fetch_one(select_records!("WHERE id = $1"), bind![id]).await
    }

    /// Finds a vocabulary by its id or by an alias.
    pub async fn vocabulary(&mut self, name: &str) -> Result<Option<VocabularyRecord>, Error> {
        let sql = select_records!(
            "WHERE id = COALESCE((SELECT vocab_id FROM aliases WHERE name = $1), $1)"
        );
        self.fetch_optional(sql, bind![name]).await
    }

    /// Keeps a vocabulary from being deleted until the transaction ends. Returns whether it exists.
    pub async fn lock_vocabulary(&mut self, id: &str) -> Result<bool, Error> {
        let sql = "SELECT id FROM vocabularies WHERE id = $1 {lock}";
        Ok(!self.fetch_strings(sql, bind![id]).await?.is_empty())
    }

    pub async fn vocabularies(&mut self, page: &Page) -> Result<Vec<VocabularyRecord>, Error> {
        let sql = select_records!("WHERE id < $1 ORDER BY id DESC LIMIT $2");
        self.fetch_all(sql, bind![page.upper_bound(), page.fetch_limit()]).await
    }

    /// Returns the files that the vocabulary referred to.
    pub async fn delete_vocabulary(&mut self, id: &str) -> Result<Vec<String>, Error> {
        self.execute("DELETE FROM vocabularies WHERE id = $1", bind![id]).await?;
        self.release(id).await
    }
}
