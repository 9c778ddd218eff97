//! What admitted work holds.

use std::sync::Arc;

use super::cost::{Cost, Usage};
use super::ledger::{Ledger, Ticket};
use super::threads::Threads;
use crate::control::Control;
use crate::service::Error;

/// The right to run, and to hold some memory, until this is dropped.
pub struct Permit {
    ledger: Arc<Ledger>,
    threads: Arc<Threads>,
    pub(super) ticket: Ticket,
}

impl Permit {
    /// A place in the order of arrival, which holds nothing yet.
    pub(super) fn new(ledger: &Arc<Ledger>, threads: &Arc<Threads>) -> Self {
        Self {
            ledger: Arc::clone(ledger),
            threads: Arc::clone(threads),
            ticket: ledger.new_ticket(),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.ledger.held_by(self.ticket).memory
    }

    /// Holds `cost` from now on, without waiting: that memory is in use already.
    pub fn settle(&self, cost: Cost) {
        self.ledger.set(self.ticket, cost.usage(0));
    }

    /// For lookups, which take turns on the shared threads batch by batch. It blocks, so it belongs
    /// off the async runtime.
    pub fn control(&self) -> Control {
        self.threads.lookup_control()
    }

    /// Does long `work` that cannot take turns, on threads that nothing else needs. It blocks.
    pub fn on_own_pool<T: Send, E: Into<Error> + Send>(
        &self,
        work: impl FnOnce() -> Result<T, E> + Send,
    ) -> Result<T, Error> {
        self.threads.on_own_pool(work)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.ledger.set(self.ticket, Usage::default());
    }
}
