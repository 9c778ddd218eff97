//! The cap on connections, which keeps file descriptors and memory for work, and room for new callers.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::HeaderValue;
use axum::http::header::CONNECTION;
use axum::response::Response;
use hyper::body::{Frame, SizeHint};
use tokio::sync::Notify;
use tokio::time::timeout;

use super::activity::{Activity, Phase};

/// A connection is spared for this long, since its request may be on the way or not yet read.
const LEAST_IDLE: Duration = Duration::from_millis(100);
/// How soon a caller that found no room tries again, if no connection closes before.
const RETRY_DELAY: Duration = Duration::from_millis(10);
/// One connection in this many is kept for probes and refusals, which are quick.
const SPARE_SHARE: usize = 8;
/// The size of hyper's read buffer for small requests, and what larger ones may take together on
/// connections that stay open.
const SMALL_BUFFER_BYTES: usize = 8 << 10;
const BUFFER_BUDGET_BYTES: usize = 16 << 20;

pub struct Capacity {
    limit: usize,
    open: Mutex<HashMap<u64, Arc<Activity>>>,
    next_id: AtomicU64,
    busy: Arc<AtomicUsize>,
    buffer_bytes: AtomicUsize,
    closed: Notify,
    /// A caller is waiting, and no connection is idle enough to give way.
    is_crowded: AtomicBool,
}

impl Capacity {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self {
            limit,
            open: Mutex::default(),
            next_id: AtomicU64::new(0),
            busy: Arc::default(),
            buffer_bytes: AtomicUsize::new(0),
            closed: Notify::new(),
            is_crowded: AtomicBool::new(false),
        })
    }

    /// Makes room for a connection, if need be by closing the one that has been idle for longest.
    pub async fn admit(self: &Arc<Self>) -> Slot {
        while self.open().len() >= self.limit {
            match self.longest_idle() {
                Some(activity) => activity.eviction.notify_one(),
                None => self.is_crowded.store(true, Ordering::Relaxed),
            }
            let _ = timeout(RETRY_DELAY, self.closed.notified()).await;
        }
        self.is_crowded.store(false, Ordering::Relaxed);
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let activity = Arc::new(Activity::new(Arc::clone(&self.busy)));
        self.open().insert(id, Arc::clone(&activity));
        Slot { capacity: Arc::clone(self), id, activity }
    }

    fn open(&self) -> MutexGuard<'_, HashMap<u64, Arc<Activity>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn longest_idle(&self) -> Option<Arc<Activity>> {
        let open = self.open();
        let idle = open.values().filter_map(|activity| Some((activity.idle_since()?, activity)));
        let (since, activity) = idle.min_by_key(|(since, _)| *since)?;
        (since.elapsed() >= LEAST_IDLE).then(|| Arc::clone(activity))
    }
}

/// One connection's place under the cap.
pub struct Slot {
    capacity: Arc<Capacity>,
    id: u64,
    pub(super) activity: Arc<Activity>,
}

impl Slot {
    /// Notes that a request has arrived. Returns whether there is room for it to take long.
    pub fn begin_request(&self) -> bool {
        self.activity.enter(Phase::Handling);
        let Capacity { limit, busy, .. } = &*self.capacity;
        busy.load(Ordering::Relaxed) <= limit - limit.div_ceil(SPARE_SHARE)
    }

    /// Notes that the handler has answered, and follows the answer to its end.
    pub fn begin_answer(&self, mut response: Response) -> Response<Answer> {
        self.activity.enter(Phase::Answering);
        // Callers that never pause would otherwise keep their connections for ever.
        if self.capacity.is_crowded.load(Ordering::Relaxed) || !self.may_keep_buffer() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response.map(|body| Answer { body, activity: Arc::clone(&self.activity) })
    }

    /// Charges the read buffer's growth to the budget, and returns whether it fits.
    fn may_keep_buffer(&self) -> bool {
        let mut state = self.activity.state();
        let growth = state.read_buffer.saturating_sub(SMALL_BUFFER_BYTES) - state.charged;
        state.charged += growth;
        let total = &self.capacity.buffer_bytes;
        growth == 0 || total.fetch_add(growth, Ordering::Relaxed) + growth <= BUFFER_BUDGET_BYTES
    }

    /// Notes that the connection will answer no more requests.
    pub fn retire(&self) {
        self.activity.enter(Phase::Idle);
    }

    /// Completes when this connection is idle and must make room for another.
    pub async fn evicted(&self) {
        loop {
            self.activity.eviction.notified().await;
            if self.activity.idle_since().is_some() {
                return;
            }
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.retire();
        self.capacity.buffer_bytes.fetch_sub(self.activity.state().charged, Ordering::Relaxed);
        self.capacity.open().remove(&self.id);
        self.capacity.closed.notify_one();
    }
}

/// A body that tells its connection when hyper is done with it.
pub struct Answer {
    body: Body,
    activity: Arc<Activity>,
}

impl HttpBody for Answer {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        self.activity.advance(Phase::Answering, Phase::Ending);
    }
}
