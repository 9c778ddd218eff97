//! Accepting connections, timing out slow ones, and draining them at the end.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower::Service as _;

use super::Access;
use super::connection::{Capacity, Slot, Socket, caller_gone};
use super::router::{overload_router, router};
use crate::service::{NodeLimits, Service};

/// Below the 30 s after which Kubernetes kills a process.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);
/// A closing connection is read until it is silent for this long, or for the longer time in all.
const LINGER_SILENCE: Duration = Duration::from_millis(250);
const LINGER_TOTAL: Duration = Duration::from_secs(10);

/// Serves until `shutdown` completes; then requeues running jobs and finishes open requests.
pub async fn serve(
    mut listener: TcpListener,
    service: Arc<Service>,
    access: Access,
    shutdown: impl Future<Output = ()>,
) {
    let open = Connections::new(&service, access);
    open.accept_until(&mut listener, shutdown).await;

    tracing::info!("shutting down");
    // The port stays open meanwhile, so that a probe hears 503 and a late caller is still served.
    let late = Connections {
        keep_alive: false,
        closing: CancellationToken::new(),
        tasks: TaskTracker::new(),
        ..open.clone()
    };
    let drain = async {
        let finished = async {
            tokio::join!(service.stop_working(), open.close());
        };
        late.accept_until(&mut listener, finished).await;
        drop(listener);
        late.close().await;
        service.close().await;
    };
    if timeout(DRAIN_TIMEOUT, drain).await.is_err() {
        tracing::warn!("requests were still open after {DRAIN_TIMEOUT:?}");
    }
}

/// A group of connections that end together.
#[derive(Clone)]
struct Connections {
    router: Router,
    overload_router: Router,
    capacity: Arc<Capacity>,
    limits: NodeLimits,
    keep_alive: bool,
    closing: CancellationToken,
    tasks: TaskTracker,
}

impl Connections {
    fn new(service: &Arc<Service>, access: Access) -> Self {
        let limits = service.config().limits.clone();
        Self {
            router: router(service, access.clone()),
            overload_router: overload_router(service, access),
            capacity: Capacity::new(limits.connections),
            limits,
            keep_alive: true,
            closing: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }
    }

    async fn accept_until(&self, listener: &mut TcpListener, end: impl Future<Output = ()>) {
        let mut end = pin!(end);
        loop {
            tokio::select! {
                // This `accept` waits out errors such as too many open files.
                (stream, _) = Listener::accept(listener) => {
                    let slot = self.capacity.admit().await;
                    self.tasks.spawn(self.clone().serve(stream, slot));
                }
                () = &mut end => return,
            }
        }
    }

    /// Lets each connection finish the request that it is in, and waits for that.
    async fn close(&self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn serve(self, mut stream: TcpStream, slot: Slot) {
        let serve = async {
            if let Err(error) = self.answer_requests(&mut stream, &slot).await {
                tracing::debug!(%error, "a connection failed");
            }
            slot.retire();
            // Failing or timing out, either way the connection is over.
            let _ = timeout(LINGER_TOTAL, linger(stream)).await;
        };
        tokio::select! {
            // A request that has just arrived is read first, and saves its connection.
            biased;
            () = serve => {}
            () = slot.evicted() => {}
        }
    }

    async fn answer_requests(
        &self,
        stream: &mut TcpStream,
        slot: &Slot,
    ) -> Result<(), axum::BoxError> {
        stream.set_nodelay(true)?;
        let (reader, writer) = stream.split();
        let mut socket = TimeoutWriter::new(Socket::new(reader, writer.as_ref(), slot));
        socket.set_timeout(Some(self.limits.idle_timeout));
        let answer = service_fn(|request| {
            let router = if slot.begin_request() { &self.router } else { &self.overload_router };
            let response = router.clone().call(request);
            async { Ok::<_, Infallible>(slot.begin_answer(response.await?)) }
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(self.limits.header_timeout)
            .keep_alive(self.keep_alive)
            .half_close(true)
            .serve_connection(TokioIo::new(Box::pin(socket)), answer);
        let answer_all = async {
            let mut connection = pin!(connection);
            // A child token has a lock of its own, so that connections do not contend for one.
            let closing = self.closing.child_token();
            if let Some(result) = closing.run_until_cancelled(connection.as_mut()).await {
                return result;
            }
            connection.as_mut().graceful_shutdown();
            connection.await
        };
        tokio::select! {
            biased;
            result = answer_all => Ok(result?),
            // This drops the handler or the answer's body, which stops the work behind it.
            sign = caller_gone(writer.as_ref(), slot) => Err(sign.into()),
        }
    }
}

/// Closing a socket with unread bytes resets it, and a client that is still sending a refused body
/// would lose the answer that says why.
async fn linger(mut stream: TcpStream) -> std::io::Result<()> {
    stream.shutdown().await?;
    let mut discarded = Vec::with_capacity(64 << 10);
    while timeout(LINGER_SILENCE, stream.read_buf(&mut discarded)).await?? > 0 {
        discarded.clear();
    }
    Ok(())
}
