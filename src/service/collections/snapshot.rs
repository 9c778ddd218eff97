//! A collection's index in memory, brought up to date by loading only the segments that are new.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use tracing::Instrument;

use super::catalog::CollectionDocument;
use super::damage::log_damage;
use super::indexing::size_of_segment;
use crate::retrieval::parts::{Index, LiveSegment};
use crate::service::catalog::Loaded;
use crate::service::{Code, Cost, Error, Permit, Service, blocking};
use crate::store::{CollectionRecord, Manifest, SegmentRecord};

const LOADS_AT_ONCE: usize = 4;

/// It stays usable whatever becomes of the collection.
pub(super) struct Snapshot {
    version: i64,
    vocab_id: Option<String>,
    pub index: Index,
    /// For each of the index's segments: its file, and the permit for its memory.
    held: Vec<(String, Arc<Permit>)>,
    /// One error for each image that is missing from the index because its pack is damaged.
    pub damage: Vec<Error>,
}

impl Snapshot {
    /// Whether it can serve a search at this `version`. One with damage is loaded again each time, so
    /// that a restored file takes effect at once.
    fn is_current(&self, version: i64) -> bool {
        self.version >= version && self.damage.is_empty()
    }
}

impl Service {
    /// The index with every change that was committed before the call, and its vocabulary.
    pub(super) async fn snapshot(
        self: &Arc<Self>,
        id: &str,
    ) -> Result<(Arc<Snapshot>, Option<Loaded>), Error> {
        let mut record = self.collection_record(id).await?;
        loop {
            let error = match self.snapshot_since(&record).await {
                Err(error)
                    if matches!(error.code, Code::StoredFileDamaged | Code::VocabularyNotFound) =>
                {
                    error
                }
                loaded => return loaded,
            };
            // A merge or a retraining may have just removed what was to be read.
            let earlier = std::mem::replace(&mut record, self.collection_record(id).await?);
            if record.version == earlier.version {
                return Err(error);
            }
        }
    }

    async fn snapshot_since(
        self: &Arc<Self>,
        record: &CollectionRecord,
    ) -> Result<(Arc<Snapshot>, Option<Loaded>), Error> {
        let snapshot = match self.cache.get::<Snapshot>(&record.id) {
            Some(snapshot) if snapshot.is_current(record.version) => snapshot,
            _ => {
                // A load has a task of its own, since others may wait for it after its caller has left.
                let (service, record) = (Arc::clone(self), record.clone());
                let task =
                    tokio::spawn(async move { service.catch_up(&record).await }.in_current_span());
                task.await.map_err(Error::internal)??
            }
        };
        let loaded = match &snapshot.vocab_id {
            Some(id) => Some(self.load(id).await?),
            None => None,
        };
        Ok((snapshot, loaded))
    }

    async fn catch_up(self: &Arc<Self>, record: &CollectionRecord) -> Result<Arc<Snapshot>, Error> {
        let (id, lock) = (&record.id, self.loading.of(&record.id));
        let _turn = lock.lock().await;
        let earlier = self.cache.get::<Snapshot>(id);
        let known = earlier.as_ref().map_or(0, |earlier| earlier.version);
        if let Some(snapshot) =
            earlier.clone().filter(|snapshot| snapshot.is_current(record.version))
        {
            return Ok(snapshot);
        }
        let manifest = self.store.database.read().await?.manifest(id, known).await?;
        let Manifest { version, vocab_id, segments, removed } =
            manifest.ok_or_else(|| self.collection_not_found(id))?;
        // It is read after the manifest, so its feature type covers every image of that.
        let CollectionDocument { words, feature_type, .. } =
            CollectionDocument::of(&self.collection_record(id).await?)?;
        let memory = move |segment: &SegmentRecord| {
            size_of_segment(segment).memory(words).max(segment.length)
        };
        self.check_possible(Cost::resident(segments.iter().map(memory).sum()))?;

        // Only what is still needed is held from here on, so the rest can make room.
        let pieces =
            earlier.iter().flat_map(|earlier| earlier.held.iter().zip(&earlier.index.segments));
        let mut pieces: HashMap<_, _> = pieces
            .map(|((file, permit), live)| (file.clone(), (live.clone(), Arc::clone(permit))))
            .collect();
        let plan: Vec<_> =
            segments.into_iter().map(|segment| (pieces.remove(&segment.file), segment)).collect();
        let logged_damage =
            earlier.as_ref().map_or_else(Vec::new, |earlier| earlier.damage.clone());
        drop((earlier, pieces));

        let removed = Arc::new(removed);
        let load = |(known, record): (Option<(LiveSegment, Arc<Permit>)>, SegmentRecord)| {
            let (service, removed) = (Arc::clone(self), Arc::clone(&removed));
            async move {
                let (live, permit) = match known {
                    Some(known) if removed.is_empty() => known,
                    Some((live, permit)) => {
                        (blocking(move || Ok(live.without(&removed))).await?, permit)
                    }
                    None => {
                        let permit = service.admit(Cost::resident(memory(&record))).await?;
                        let segment = match service.read_segment(&record).await {
                            Ok(segment) => Arc::new(segment),
                            Err(error) => {
                                return service.skip_segment(id, &record, error).await.map(Err);
                            }
                        };
                        permit.settle(Cost::resident(segment.size_in_bytes()));
                        (
                            blocking(move || Ok(LiveSegment::new(segment, &removed))).await?,
                            Arc::new(permit),
                        )
                    }
                };
                Ok::<_, Error>(Ok((live, (record.file, permit))))
            }
        };
        let loads: Vec<_> =
            stream::iter(plan).map(load).buffered(LOADS_AT_ONCE).try_collect().await?;
        let damage: Vec<_> = loads.iter().filter_map(|load| load.as_ref().err().cloned()).collect();
        for error in damage.iter().filter(|error| !logged_damage.contains(error)) {
            log_damage(id, error);
        }
        let (segments, held): (Vec<LiveSegment>, _) = loads.into_iter().flatten().unzip();
        let bytes = segments.iter().map(|live| live.segment().size_in_bytes()).sum();
        let snapshot = Arc::new(Snapshot {
            version,
            vocab_id,
            index: Index { segments, feature_type },
            held,
            damage,
        });
        self.cache.keep(id, &snapshot, bytes);
        Ok(snapshot)
    }

    /// Decides whether searches can go on without a `segment` whose read failed with `error`. They can
    /// if it shares a damaged pack with its only image, which is then lost, and `error` is returned as
    /// `Ok`. Any other segment can be rebuilt, and searches fail until it has been.
    async fn skip_segment(
        &self,
        id: &str,
        segment: &SegmentRecord,
        error: Error,
    ) -> Result<Error, Error> {
        if error.code != Code::StoredFileDamaged || !self.has_segment(id, &segment.file).await? {
            return Err(error);
        }
        if segment.start == 0 {
            log_damage(id, &error);
            return Err(error);
        }
        Ok(error)
    }
}
