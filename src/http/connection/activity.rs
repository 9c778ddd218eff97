//! Where a connection is in its exchange of a request and an answer.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::sync::Notify;

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// No request's head has arrived in full.
    Idle,
    /// The handler is running.
    Handling,
    /// The answer's body is being produced.
    Answering,
    /// hyper has the whole answer, and may not have sent it all.
    Ending,
}

pub struct State {
    pub phase: Phase,
    /// When the phase began.
    pub since: Instant,
    /// When hyper last had nothing more to send, or `None` while it has.
    pub flushed: Option<Instant>,
    /// How many of the next answer's first bytes have been sent ahead of it.
    pub sent_ahead: usize,
    /// The largest buffer that hyper has read into. It grows with the requests, and is kept.
    pub read_buffer: usize,
    /// How much of that buffer counts against the node's budget.
    pub charged: usize,
}

/// Shared by a connection's task and by the loop that accepts others.
pub struct Activity {
    state: Mutex<State>,
    /// How many of the node's connections are not idle.
    busy: Arc<AtomicUsize>,
    /// Asks the connection to close if it is still idle.
    pub eviction: Notify,
}

impl Activity {
    pub fn new(busy: Arc<AtomicUsize>) -> Self {
        let now = Instant::now();
        let state = State {
            phase: Phase::Idle,
            since: now,
            flushed: Some(now),
            sent_ahead: 0,
            read_buffer: 0,
            charged: 0,
        };
        Self { state: Mutex::new(state), busy, eviction: Notify::new() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn enter(&self, phase: Phase) {
        let mut state = self.state();
        match (state.phase == Phase::Idle, phase == Phase::Idle) {
            (true, false) => _ = self.busy.fetch_add(1, Ordering::Relaxed),
            (false, true) => _ = self.busy.fetch_sub(1, Ordering::Relaxed),
            _ => {}
        }
        (state.phase, state.since) = (phase, Instant::now());
    }

    /// Enters the phase `to` if the connection is in the phase `from`.
    pub fn advance(&self, from: Phase, to: Phase) {
        if self.state().phase == from {
            self.enter(to);
        }
    }

    pub fn idle_since(&self) -> Option<Instant> {
        let state = self.state();
        (state.phase == Phase::Idle).then_some(state.since)
    }
}
