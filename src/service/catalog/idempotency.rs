//! Creating a vocabulary, a collection or a dataset at most once for each idempotency key.
//!
//! Fingerprints are stored, and a retry may reach a node of another version. So the bytes that are
//! hashed for a given request must never change.

use std::io::{self, Write};

use crate::service::jobs::Hasher;
use crate::service::{Code, Error, Service};
use crate::store::{self, IdempotencyRecord, ResourceKind, Session};

/// A request that has an idempotency key.
pub struct IdempotentRequest {
    kind: ResourceKind,
    key: String,
    fingerprint: String,
}

impl IdempotentRequest {
    /// Returns `None` without a `key`. `write_request` writes everything that defines the resource.
    pub fn new(
        kind: ResourceKind,
        key: Option<String>,
        write_request: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Option<Self>, Error> {
        let Some(key) = key else { return Ok(None) };
        let mut hasher = Hasher::default();
        write_request(&mut hasher)?;
        Ok(Some(Self { kind, key, fingerprint: hasher.finish() }))
    }
}

/// Commits the `session` that has inserted the resource `resource_id`, with the key of `request`.
pub async fn commit_with_key(
    mut session: Session,
    request: Option<&IdempotentRequest>,
    resource_id: &str,
) -> Result<(), Error> {
    if let Some(IdempotentRequest { kind, key, fingerprint }) = request {
        let record =
            IdempotencyRecord { resource_id: resource_id.into(), fingerprint: fingerprint.clone() };
        session.insert_idempotency_key(*kind, key, &record).await.map_err(|error| match error {
            store::Error::Duplicate => {
                Error::new(Code::Busy, "a concurrent request used this Idempotency-Key; try again")
            }
            other => other.into(),
        })?;
    }
    Ok(session.commit().await?)
}

impl Service {
    /// Returns the resource that has the key of `request`, which `load` reads by its id. If there is
    /// none, runs `create`, which must call [`commit_with_key`].
    pub(crate) async fn create_once<T, F: Future<Output = Result<T, Error>>>(
        &self,
        request: Option<&IdempotentRequest>,
        load: impl Fn(String) -> F,
        create: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let Some(request) = request else { return create.await };
        if let Some(resource) = self.find_created(request, &load).await? {
            return Ok(resource);
        }
        match create.await {
            Ok(resource) => Ok(resource),
            // A concurrent request with the same key may have committed first.
            Err(error) => self.find_created(request, &load).await?.ok_or(error),
        }
    }

    async fn find_created<T, F: Future<Output = Result<T, Error>>>(
        &self,
        request: &IdempotentRequest,
        load: impl Fn(String) -> F,
    ) -> Result<Option<T>, Error> {
        let IdempotentRequest { kind, key, fingerprint } = request;
        let record = self.store.database.read().await?.find_idempotency_key(*kind, key).await?;
        let Some(record) = record else { return Ok(None) };
        if record.fingerprint != *fingerprint {
            let detail = format!(
                "this Idempotency-Key created {} {}, from a different request; use a new key",
                kind.as_str(),
                record.resource_id
            );
            return Err(Error::new(Code::IdempotencyMismatch, detail));
        }
        match load(record.resource_id).await {
            // The resource was deleted after its key was read, and the key with it.
            Err(error) if error.code.status() == 404 => Ok(None),
            result => result.map(Some),
        }
    }
}
