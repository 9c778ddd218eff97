//! A service in this process, on a runtime of its own.

use std::net::Ipv4Addr;
use std::sync::Arc;

use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use visword::http::{self, Access};
use visword::service::{Config, Faults, NodeLimits, NodeRole, Service};
use visword::store;

use super::{Client, PATIENCE, Site};

/// Dropping it is a crash: every task stops where it is.
pub struct Server {
    client: Client,
    runtime: Option<Runtime>,
    serving: Option<JoinHandle<()>>,
    shutdown: CancellationToken,
    pub site: Arc<Site>,
}

impl Server {
    pub fn start() -> Self {
        Self::with(|_| {})
    }

    pub fn with(adjust: impl FnOnce(&mut Config)) -> Self {
        Self::on(Site::configured(), adjust)
    }

    pub fn on(site: impl Into<Arc<Site>>, adjust: impl FnOnce(&mut Config)) -> Self {
        Self::try_on(site.into(), Access::new(None, None, Ipv4Addr::LOCALHOST.into()), adjust)
            .unwrap()
    }

    pub fn try_on(
        site: Arc<Site>,
        access: Access,
        adjust: impl FnOnce(&mut Config),
    ) -> Result<Self, store::Error> {
        let mut config = Config {
            location: site.location.clone(),
            role: NodeRole::All,
            workers: 1,
            threads: 2,
            max_upload: 1 << 30,
            memory_limit: 4 << 30,
            limits: NodeLimits::default(),
            faults: Faults::default(),
        };
        adjust(&mut config);
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let service = runtime.block_on(Service::start(config))?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let (client, shutdown) = (Client::new(listener.local_addr()?), CancellationToken::new());
        let serving = runtime.spawn(http::serve(
            listener,
            service,
            access,
            shutdown.clone().cancelled_owned(),
        ));
        Ok(Self { client, runtime: Some(runtime), serving: Some(serving), shutdown, site })
    }

    /// Does what SIGTERM does.
    pub fn begin_shutdown(&self) {
        self.shutdown.cancel();
    }

    pub fn stop(mut self) -> Arc<Site> {
        self.begin_shutdown();
        self.runtime.as_ref().unwrap().block_on(self.serving.take().unwrap()).unwrap();
        self.crash()
    }

    pub fn crash(self) -> Arc<Site> {
        Arc::clone(&self.site)
    }

    pub fn restart(self) -> Self {
        Self::on(self.stop(), |_| {})
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_timeout(PATIENCE);
    }
}

impl std::ops::Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
