//! The table of aliases.

use super::database::{bind, from_columns};
use super::{Error, Page, Session};

#[derive(Debug, Clone)]
pub struct AliasRecord {
    pub name: String,
    pub vocab_id: String,
    /// An id that orders aliases by their last change.
    pub position: String,
    pub updated_at: i64,
}

from_columns!(AliasRecord { name, vocab_id, position, updated_at });

impl Session {
    pub async fn put_alias(&mut self, name: &str, vocab_id: &str) -> Result<AliasRecord, Error> {
        let sql = "INSERT INTO aliases (name, vocab_id, position, updated_at)
                   VALUES ($1, $2, $3, {now})
                   ON CONFLICT (name) DO UPDATE SET vocab_id = excluded.vocab_id,
                     position = excluded.position, updated_at = excluded.updated_at
                   RETURNING *";
        self.fetch_one(sql, bind![name, vocab_id, super::new_id()]).await
    }

    pub async fn alias(&mut self, name: &str) -> Result<Option<AliasRecord>, Error> {
        self.fetch_optional("SELECT * FROM aliases WHERE name = $1", bind![name]).await
    }

    pub async fn aliases(&mut self, page: &Page) -> Result<Vec<AliasRecord>, Error> {
        let sql = "SELECT * FROM aliases WHERE position < $1 ORDER BY position DESC LIMIT $2";
        self.fetch_all(sql, bind![page.upper_bound(), page.fetch_limit()]).await
    }

    /// One of the aliases that name a vocabulary.
    pub async fn alias_of(&mut self, vocab_id: &str) -> Result<Option<AliasRecord>, Error> {
        self.fetch_optional("SELECT * FROM aliases WHERE vocab_id = $1 LIMIT 1", bind![vocab_id])
            .await
    }

    /// Returns whether there was such an alias.
    pub async fn delete_alias(&mut self, name: &str) -> Result<bool, Error> {
        Ok(self.execute("DELETE FROM aliases WHERE name = $1", bind![name]).await? > 0)
    }
}
