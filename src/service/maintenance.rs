//! What a node does at its start and then periodically.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Error, NodeRole, Service};

const METRICS_PERIOD: Duration = Duration::from_secs(1);
const SWEEP_PERIOD: Duration = Duration::from_secs(600);
const ERASURE_PERIOD: Duration = Duration::from_secs(30);
const LEASE_PERIOD: Duration = Duration::from_secs(1);
const WAITERS_PERIOD: Duration = Duration::from_millis(100);
const THREADS_PERIOD: Duration = Duration::from_secs(1);
/// Well within the two seconds in which a delete or an alias switch must reach every node.
const NAMES_PERIOD: Duration = Duration::from_millis(250);

impl Service {
    /// Undoes what a crash left. A lone node knows that no running job has a worker.
    pub(super) async fn recover(&self) {
        if self.store.is_shared() {
            return;
        }
        let requeued = self.requeue_lapsed_jobs(Duration::MAX).await;
        let swept = self.store.sweep_at_start().await.map_err(Error::from);
        if let Err(error) = requeued.and(swept) {
            tracing::error!(%error, "cannot recover from the last run");
        }
    }

    pub(super) fn start_maintenance(self: &Arc<Self>) {
        self.every(METRICS_PERIOD, |service| async move {
            service.metrics.fold_samples();
            Ok(())
        });
        // When tokio cannot start a thread, it queues blocking work until more comes. This keeps one
        // thread alive, and gets the queue moving once a shortage has passed.
        self.every(THREADS_PERIOD, |_| async {
            let nothing = tokio::task::spawn_blocking(|| {});
            if tokio::time::timeout(2 * THREADS_PERIOD, nothing).await.is_err() {
                tracing::warn!("work is waiting, since the system has no thread to spare");
            }
            Ok(())
        });
        self.every(
            SWEEP_PERIOD,
            |service| async move { Ok(service.store.sweep(SWEEP_PERIOD).await?) },
        );
        self.every(ERASURE_PERIOD, |service| async move { service.erase_pending_packs().await });
        if !self.store.is_shared() {
            return;
        }
        self.every(LEASE_PERIOD, |service| async move {
            // After an outage all leases have lapsed, so live workers get time to renew theirs.
            service.store.database.read().await?.revision().await?;
            tokio::time::sleep(service.config.limits.lease / 8).await;
            service.requeue_lapsed_jobs(Duration::ZERO).await
        });
        if self.config.role != NodeRole::Worker {
            self.every(WAITERS_PERIOD, |service| async move { service.poll_awaited_jobs().await });
            self.every(NAMES_PERIOD, |service| async move {
                let asked = Instant::now();
                let revision = service.store.database.read().await?.revision().await?;
                service.names.confirm(revision, asked);
                Ok(())
            });
        }
    }

    /// Runs a `task` now and after each `period`, until the service stops.
    fn every<F>(self: &Arc<Self>, period: Duration, task: fn(Arc<Self>) -> F)
    where
        F: Future<Output = Result<(), Error>> + Send + 'static,
    {
        let service = Arc::clone(self);
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(async move {
            loop {
                if let Err(error) = task(Arc::clone(&service)).await {
                    tracing::debug!(%error, "a periodic task failed, and will be tried again");
                }
                tokio::time::sleep(period).await;
            }
        }));
    }
}
