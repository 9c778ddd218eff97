//! A node's metrics, with the gauges that are read when they are asked for.

use super::Service;
use super::admission::Usage;
use super::metrics::Metrics;
use crate::store::{self, JobState, StoredBytes};

impl Service {
    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    pub async fn render_metrics(&self) -> String {
        let metrics = &self.metrics;
        // The node's own figures matter most when the database is unavailable.
        if let Ok(([queued, running], bytes)) = self.read_totals().await {
            metrics.set("visword_jobs_queued", "Jobs waiting, on all nodes", queued);
            metrics.set("visword_jobs_running", "Jobs running, on all nodes", running);
            let StoredBytes { files, datasets, vocabularies, collections } = bytes;
            metrics.set("visword_stored_bytes", "All stored files, each counted once", files);
            metrics.set("visword_dataset_stored_bytes", "The sum over all datasets", datasets);
            let help = "The sum over all vocabularies, which may share files";
            metrics.set("visword_vocabulary_stored_bytes", help, vocabularies);
            metrics.set(
                "visword_collection_stored_bytes",
                "The sum over all collections",
                collections,
            );
        }
        let Usage { memory, uploads, lookups, .. } = self.ledger.total();
        metrics.set(
            "visword_memory_waiting",
            "Jobs and requests waiting for memory",
            self.ledger.waiting() as u64,
        );
        metrics.set("visword_uploads_active", "Uploads under way", uploads);
        metrics.set(
            "visword_lookups_active",
            "Batch lookups, streams and exports under way",
            lookups,
        );
        metrics.set(
            "visword_cache_bytes",
            "Memory of loaded vocabularies and indexes",
            self.cache.bytes(),
        );
        metrics.set("visword_cache_vocabularies", "Loaded vocabularies", self.cache.vocabularies());
        metrics.set(
            "visword_memory_reserved_bytes",
            "Memory reserved by jobs and requests",
            memory.saturating_sub(self.cache.bytes()),
        );
        metrics.set("visword_memory_limit_bytes", "The memory limit", self.config.memory_limit);
        metrics.render()
    }

    /// The queued and the running jobs, and the stored bytes.
    async fn read_totals(&self) -> Result<([u64; 2], StoredBytes), store::Error> {
        let mut session = self.store.database.read().await?;
        let jobs = [
            session.count_jobs(JobState::Queued).await?,
            session.count_jobs(JobState::Running).await?,
        ];
        Ok((jobs, session.stored_bytes().await?))
    }
}
