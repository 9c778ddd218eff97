//! From an id or an alias to a vocabulary in memory, through the cache.

use std::sync::Arc;

use futures_util::FutureExt;
use tracing::Instrument;

use super::cache::Resident;
use super::vocabularies::find_vocabulary;
use crate::descriptors::Shape;
use crate::service::{Code, Cost, Error, FaultPoint, Service, blocking};
use crate::store::FileRole;
use crate::vocabulary::{ImportOptions, Vocabulary, file};

/// A vocabulary that is ready for lookups. It stays usable if it is deleted meanwhile.
#[derive(Clone)]
pub struct Loaded {
    pub id: Arc<str>,
    pub vocabulary: Arc<Resident>,
}

impl Service {
    /// The vocabulary with this id or alias.
    pub async fn load(self: &Arc<Self>, name: &str) -> Result<Loaded, Error> {
        self.threads.note_lookup();
        let mut id = self.resolve(name).await?;
        loop {
            let error = match self.load_by_id(&id).await {
                Ok(vocabulary) => return Ok(Loaded { id, vocabulary }),
                Err(error)
                    if matches!(error.code, Code::VocabularyNotFound | Code::StoredFileDamaged) =>
                {
                    error
                }
                Err(error) => return Err(error),
            };
            // It may have just been deleted, and its alias moved to another.
            let current = self.resolve_uncached(name).await?;
            if current == id {
                return Err(error);
            }
            id = current;
        }
    }

    async fn resolve(&self, name: &str) -> Result<Arc<str>, Error> {
        match self.names.id_of(name, self.store.is_shared()) {
            Some(id) => Ok(id),
            None => Box::pin(self.resolve_uncached(name)).await,
        }
    }

    async fn resolve_uncached(&self, name: &str) -> Result<Arc<str>, Error> {
        self.metrics.record_name_lookup();
        let generation = self.names.generation();
        let record = find_vocabulary(&mut self.store.database.read().await?, name).await?;
        let id = Arc::<str>::from(record.id);
        self.names.remember(name, &id, generation);
        Ok(id)
    }

    async fn load_by_id(self: &Arc<Self>, id: &Arc<str>) -> Result<Arc<Resident>, Error> {
        if let Some(vocabulary) = self.cache.get(id) {
            self.metrics.record_cache_hit();
            return Ok(vocabulary);
        }
        // A load has a task of its own, since others may wait for it after its first caller has left.
        let start = || {
            let (service, id) = (Arc::clone(self), Arc::clone(id));
            let load = async move {
                let loaded = service.read_and_index(&id).await.map(Arc::new);
                service.cache.finish_loading(&id, loaded.as_ref().ok());
                loaded
            };
            let task = tokio::spawn(load.in_current_span());
            async { task.await.map_err(Error::internal)? }.boxed().shared()
        };
        self.cache.get_or_load(id, start).await
    }

    async fn read_and_index(&self, id: &str) -> Result<Resident, Error> {
        self.metrics.record_cache_load();
        self.config.faults.reach(FaultPoint::Loading).await?;
        let description = self.vocabulary(id).await?.description;
        let metric = description.options.metric();
        let shape = Shape { rows: description.words, dim: description.dim, bytes: false };
        let peak = ImportOptions { metric, ..Default::default() }.peak_memory(shape);
        let permit = self.admit(Cost::resident(peak)).await?;
        let reader = self.read_vocabulary_file(id, FileRole::Words, Ok).await?;
        let reader = reader.ok_or_else(|| Error::damaged("it has no words"))?;
        blocking(move || {
            let words = file::read_words(reader)?;
            let vocabulary = Arc::new(permit.on_own_pool(|| words.index())?);
            permit.settle(Cost::resident(vocabulary.size_in_bytes() as u64));
            Ok(Resident { vocabulary, _permit: permit })
        })
        .await
    }

    /// Caches a vocabulary that has just been made, under a permit that is about to end.
    pub(crate) fn keep_loaded(&self, id: &str, vocabulary: Arc<Vocabulary>) {
        let permit = self.take_over(Cost::resident(vocabulary.size_in_bytes() as u64));
        self.cache.insert(id, &Arc::new(Resident { vocabulary, _permit: permit }));
    }
}
