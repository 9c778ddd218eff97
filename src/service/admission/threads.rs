//! Which threads compute what.
//!
//! Lookups share the global pool. They take turns on it in brief batches, in order of arrival, and
//! hold no thread of it while they wait for a reader. Builds and indexing cannot be divided so, and
//! get pools of their own: a rayon thread that waits for part of one task runs another on top of its
//! stack, which in a shared pool could hold up a lookup for minutes.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use crate::control::{Control, Scheduler};
use crate::service::{Code, Error};

/// With two, one batch uses the threads that the other leaves idle, and neither can be held up by
/// more than one other.
const BATCHES_AT_ONCE: usize = 2;
/// Further requests that need a pool get one thread each, since that many keep all cores busy anyway.
const FULL_WIDTH_POOLS: usize = 4;

/// Beside batch lookups a build's thread rests for this many times as long as it has worked, which
/// leaves it a fifth of its speed.
const REST_PER_WORK: u32 = 4;
/// It never rests so long that a cancellation would be late, and looks this often whether it may go on.
const MAX_REST: Duration = Duration::from_millis(200);
const REST_STEP: Duration = Duration::from_millis(1);

#[derive(Debug)]
pub struct Threads {
    turns: Semaphore,
    full_width: Semaphore,
    /// Single lookups so far. They run where they arrive, and take no turn.
    single_lookups: AtomicU64,
    width: usize,
    runtime: Handle,
}

impl Threads {
    pub fn new(width: usize) -> Self {
        Self {
            turns: Semaphore::new(BATCHES_AT_ONCE),
            full_width: Semaphore::new(FULL_WIDTH_POOLS),
            single_lookups: AtomicU64::new(0),
            width,
            runtime: Handle::current(),
        }
    }

    pub(super) fn lookup_control(self: &Arc<Self>) -> Control {
        Control::with_scheduler(Arc::new(TakesTurns(Arc::clone(self))))
    }

    /// For a build, which gives way to this node's lookups. A lower priority would make it give way
    /// to every process on the machine.
    pub fn build_control(self: &Arc<Self>) -> Control {
        Control::with_scheduler(Arc::new(GivesWay(Arc::clone(self))))
    }

    pub fn note_lookup(&self) {
        self.single_lookups.fetch_add(1, Relaxed);
    }

    pub(super) fn on_own_pool<T: Send, E: Into<Error> + Send>(
        &self,
        work: impl FnOnce() -> Result<T, E> + Send,
    ) -> Result<T, Error> {
        let full_width = self.full_width.try_acquire();
        let width = if full_width.is_ok() { self.width } else { 1 };
        pool("request", width)?.install(work).map_err(Into::into)
    }

    fn has_batches(&self) -> bool {
        self.turns.available_permits() < BATCHES_AT_ONCE
    }
}

#[derive(Debug)]
struct TakesTurns(Arc<Threads>);

impl Scheduler for TakesTurns {
    fn run_batch(&self, batch: &mut dyn FnMut()) {
        let _turn = self.0.runtime.block_on(self.0.turns.acquire());
        batch();
    }
}

#[derive(Debug)]
struct GivesWay(Arc<Threads>);

impl Scheduler for GivesWay {
    fn give_way(&self) {
        thread_local! {
            /// When this thread last went on with its work, and the single lookups until then.
            static RESUMED: Cell<(Instant, u64)> = Cell::new((Instant::now(), 0));
        }
        // The task that keeps the lease checks for cancellation too, and must not block.
        if rayon::current_thread_index().is_none() {
            return;
        }
        let ((resumed, seen), now) = (RESUMED.get(), Instant::now());
        let lookups = self.0.single_lookups.load(Relaxed);
        if self.0.has_batches() {
            let rest = ((now - resumed) * REST_PER_WORK).min(MAX_REST);
            // A rest of less than a step is saved up.
            if rest < REST_STEP {
                return;
            }
            while self.0.has_batches() && now.elapsed() < rest {
                std::thread::sleep(REST_STEP);
            }
        } else if lookups != seen {
            std::thread::yield_now();
        }
        RESUMED.set((Instant::now(), lookups));
    }
}

/// Threads for one build.
pub fn build_pool(width: usize) -> Result<ThreadPool, Error> {
    pool("build", width)
}

/// The system may have no thread to spare, and that passes.
fn pool(name: &'static str, width: usize) -> Result<ThreadPool, Error> {
    let builder = ThreadPoolBuilder::new().num_threads(width);
    let built = builder.thread_name(move |index| format!("{name}-{index}")).build();
    built.map_err(|error| {
        tracing::warn!(%error, "cannot start threads");
        Error::new(Code::Unavailable, "the system has no threads to spare; try again shortly")
    })
}
