//! The table of idempotency keys, for every resource but jobs.

use super::database::{bind, from_columns};
use super::{Error, Session};

/// What a request with an idempotency key creates. Each kind has its own namespace of keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResourceKind {
    Vocabulary,
    Collection,
    Dataset,
}

impl ResourceKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Vocabulary => "vocabulary",
            Self::Collection => "collection",
            Self::Dataset => "dataset",
        }
    }
}

#[derive(Debug, Clone)]
pub struct IdempotencyRecord {
    pub resource_id: String,
    /// The hash of the request that created the resource.
    pub fingerprint: String,
}

from_columns!(IdempotencyRecord { resource_id, fingerprint });

impl Session {
    /// Fails with [`Error::Duplicate`] if another resource of this `kind` has the `key`. If that one is
    /// not committed yet, this waits for its transaction.
    pub async fn insert_idempotency_key(
        &mut self,
        kind: ResourceKind,
        key: &str,
        record: &IdempotencyRecord,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO idempotency_keys
                     (kind, idempotency_key, fingerprint, vocab_id, collection_id, dataset_id)
                   VALUES ($1, $2, $3, $4, $5, $6)";
        let [vocab_id, collection_id, dataset_id] =
            [ResourceKind::Vocabulary, ResourceKind::Collection, ResourceKind::Dataset]
                .map(|column| (column == kind).then_some(record.resource_id.as_str()));
        let arguments =
            bind![kind.as_str(), key, &record.fingerprint, vocab_id, collection_id, dataset_id];
        self.execute(sql, arguments).await?;
        Ok(())
    }

    pub async fn find_idempotency_key(
        &mut self,
        kind: ResourceKind,
        key: &str,
    ) -> Result<Option<IdempotencyRecord>, Error> {
        let sql = "SELECT COALESCE(vocab_id, collection_id, dataset_id) AS resource_id, fingerprint
                   FROM idempotency_keys WHERE kind = $1 AND idempotency_key = $2";
        self.fetch_optional(sql, bind![kind.as_str(), key]).await
    }
}
