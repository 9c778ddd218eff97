//! Starting a node, asking whether it is ready, and stopping it.

use std::sync::Arc;
use std::time::Duration;

use super::{Code, Config, Error, NodeRole, Service};
use crate::store;

const PING_TIMEOUT: Duration = Duration::from_secs(3);

impl Service {
    /// Opens the store, recovers from any crash, and starts the workers.
    pub async fn start(config: Config) -> Result<Arc<Self>, store::Error> {
        let service = Arc::new(Self::open(config).await?);
        service.recover().await;
        service.start_maintenance();
        if service.config.role != NodeRole::Api {
            service.tasks.spawn(Arc::clone(&service).dispatch());
        }
        Ok(service)
    }

    /// Fails readiness, answers everyone who waits for a job, and requeues running jobs.
    pub async fn stop_working(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Closes the database, once the last request has been answered.
    pub async fn close(&self) {
        self.store.database.close().await;
    }

    /// Whether this node should be sent requests.
    pub async fn ready(&self) -> Result<(), Error> {
        let not_ready = |cause| Error::new(Code::Unavailable, cause);
        if self.stopping.is_cancelled() {
            return Err(not_ready("this node is shutting down; try another"));
        }
        match tokio::time::timeout(PING_TIMEOUT, self.store.ping()).await {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(error)) => tracing::warn!(%error, "not ready"),
            Err(_) => tracing::warn!("not ready: the database or the file store is too slow"),
        }
        Err(not_ready(
            "the database or the file store does not answer, or refuses writes; see this node's log",
        ))
    }
}
