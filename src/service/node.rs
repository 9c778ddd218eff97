//! The state that a node's requests and jobs share.

use std::sync::Arc;

use tokio::sync::{Notify, Semaphore};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::admission::{Ledger, Threads, Usage};
use super::catalog::{Cache, Names};
use super::collections::{Locks, MAX_CONCURRENT_ERASURES, MAX_CONCURRENT_MERGES, Outage};
use super::config::Config;
use super::jobs::{Running, Waiters};
use super::metrics::Metrics;
use crate::store::{self, Store};

/// One node of the service. The other files of `service` add its methods, by subject.
pub struct Service {
    pub(super) config: Config,
    pub(super) store: Store,
    pub(super) ledger: Arc<Ledger>,
    pub(super) threads: Arc<Threads>,
    pub(super) names: Names,
    pub(super) cache: Cache,
    pub(super) running: Running,
    pub(super) metrics: Metrics,
    /// For each lane.
    pub(super) job_queued: [Notify; 2],
    /// For the collections whose indexes are being loaded, and whose segments are being merged.
    pub(super) loading: Locks,
    pub(super) merging: Locks,
    /// For the collections that are receiving their first rows.
    pub(super) first_adds: Locks,
    /// For the collections that an image is being deleted from.
    pub(super) deleting: Locks<Option<Outage>>,
    /// For the packs that are being erased.
    pub(super) erasing: Locks,
    /// These bound the threads that merges and erasures hold, however many are due.
    pub(super) merge_slots: Semaphore,
    pub(super) erasure_slots: Semaphore,
    pub(super) waiters: Waiters,
    pub(super) stopping: CancellationToken,
    pub(super) tasks: TaskTracker,
}

impl Service {
    /// Opens the store. Nothing runs yet.
    pub(super) async fn open(config: Config) -> Result<Self, store::Error> {
        Ok(Self {
            store: Store::open(&config.location).await?,
            ledger: Arc::new(Ledger::new(Usage::capacity(&config))),
            threads: Arc::new(Threads::new(config.threads)),
            names: Names::default(),
            cache: Cache::new(config.cache_bytes()),
            running: Running::default(),
            metrics: Metrics::new(),
            job_queued: Default::default(),
            loading: Locks::default(),
            merging: Locks::default(),
            first_adds: Locks::default(),
            deleting: Locks::default(),
            erasing: Locks::default(),
            merge_slots: Semaphore::new(MAX_CONCURRENT_MERGES),
            erasure_slots: Semaphore::new(MAX_CONCURRENT_ERASURES),
            waiters: Waiters::default(),
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
            config,
        })
    }

    /// Where large bodies and answers wait.
    pub fn spool_folder(&self) -> &std::path::Path {
        self.store.spool()
    }

    pub fn config(&self) -> &Config {
        &self.config
    }
}
