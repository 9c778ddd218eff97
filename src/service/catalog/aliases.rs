//! Names that can be moved from one vocabulary to another.

use serde::Serialize;
use utoipa::ToSchema;

use super::precondition::Precondition;
use super::vocabularies::lock_vocabulary;
use crate::service::views::Timestamp;
use crate::service::{Code, Error, List, Service};
use crate::store::{AliasRecord, Page, is_id};

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Alias {
    pub name: String,
    pub vocab_id: String,
    pub updated_at: Timestamp,
}

impl From<AliasRecord> for Alias {
    fn from(record: AliasRecord) -> Self {
        Self { name: record.name, vocab_id: record.vocab_id, updated_at: record.updated_at.into() }
    }
}

impl Service {
    /// Points an alias, new or not, at the vocabulary with the id or alias `target`.
    pub async fn put_alias(
        &self,
        name: &str,
        target: &str,
        precondition: &Precondition,
    ) -> Result<Alias, Error> {
        if is_id(name) {
            return Err(Error::invalid_parameter(
                "an alias cannot look like an id; choose another name",
            ));
        }
        let mut session = self.store.database.write().await?;
        session.raise_revision().await?;
        let vocabulary = lock_vocabulary(&mut session, target).await?;
        // Raising the revision keeps every other change of an alias waiting until the commit.
        let current = session.alias(name).await?;
        precondition.check(current.as_ref().map(|record| record.vocab_id.as_str()))?;
        let record = session.put_alias(name, &vocabulary.id).await?;
        session.commit().await?;
        self.names.forget();
        Ok(record.into())
    }

    pub async fn alias(&self, name: &str) -> Result<Alias, Error> {
        let record = self.store.database.read().await?.alias(name).await?;
        record.map(Alias::from).ok_or_else(|| not_found(name))
    }

    pub async fn aliases(&self, page: &Page) -> Result<List<Alias>, Error> {
        let records = self.store.database.read().await?.aliases(page).await?;
        List::new(records, page, |record| &record.position, |record| Ok(record.into()))
    }

    pub async fn delete_alias(&self, name: &str, precondition: &Precondition) -> Result<(), Error> {
        let delete = || async {
            let mut session = self.store.database.write().await?;
            session.raise_revision().await?;
            let current = session.alias(name).await?.ok_or_else(|| not_found(name))?;
            precondition.check(Some(&current.vocab_id))?;
            session.delete_alias(name).await?;
            Ok(session.commit().await?)
        };
        self.retry_if_disk_full(delete).await?;
        self.names.forget();
        Ok(())
    }
}

fn not_found(name: &str) -> Error {
    Error::new(Code::AliasNotFound, format!("there is no alias {name}; GET /aliases lists them"))
}
