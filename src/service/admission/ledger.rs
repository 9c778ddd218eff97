//! Who holds what, and who is next.
//!
//! Work is granted in order of arrival. Later work may go first only if it leaves room for the
//! oldest that waits, once all work older than that has ended. So nothing starves, and a large
//! request does not hold up small ones.

use std::collections::BTreeMap;
use std::sync::Mutex;

use tokio::sync::oneshot;

use super::cost::{Cost, Usage};
use crate::service::lock;

/// A place in the order of arrival. Work keeps it when it asks for more.
pub type Ticket = u64;

pub struct Ledger {
    pub capacity: Usage,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    next_ticket: Ticket,
    total: Usage,
    held: BTreeMap<Ticket, Usage>,
    waiting: BTreeMap<Ticket, Waiter>,
}

struct Waiter {
    cost: Cost,
    granted: oneshot::Sender<()>,
    /// The bytes that it lacks, if nothing else is in its way.
    shortfall: Option<u64>,
}

impl Ledger {
    pub fn new(capacity: Usage) -> Self {
        Self { capacity, state: Mutex::default() }
    }

    pub fn total(&self) -> Usage {
        lock(&self.state).total
    }

    pub fn held_by(&self, ticket: Ticket) -> Usage {
        lock(&self.state).held_by(ticket)
    }

    pub fn waiting(&self) -> usize {
        lock(&self.state).waiting.len()
    }

    pub fn new_ticket(&self) -> Ticket {
        let mut state = lock(&self.state);
        state.next_ticket += 1;
        state.next_ticket
    }

    /// Asks that `ticket` hold `cost` in place of what it holds. The receiver hears when it does.
    /// Counts of requests are not waited for: the error is how far they would pass their limits.
    pub fn request(&self, ticket: Ticket, cost: Cost) -> Result<oneshot::Receiver<()>, Usage> {
        let mut state = lock(&self.state);
        let (held, wanted) = (state.held_by(ticket), cost.usage(0));
        let counts = Usage { uploads: wanted.uploads, lookups: wanted.lookups, ..held };
        let excess = state.total - held + counts - self.capacity;
        if excess.uploads + excess.lookups > 0 {
            return Err(excess);
        }
        state.set(ticket, counts);
        let (granted, receiver) = oneshot::channel();
        state.waiting.insert(ticket, Waiter { cost, granted, shortfall: None });
        state.grant(self.capacity);
        Ok(receiver)
    }

    /// Makes `ticket` hold `usage` at once, and wait for nothing. It must be no more than it holds,
    /// or memory that is passing to it from another holder.
    pub fn set(&self, ticket: Ticket, usage: Usage) {
        let mut state = lock(&self.state);
        state.waiting.remove(&ticket);
        state.set(ticket, usage);
        state.grant(self.capacity);
    }

    /// The bytes that must be freed for `ticket` to be granted, if that is all that it waits for.
    pub fn shortfall(&self, ticket: Ticket) -> Option<u64> {
        lock(&self.state).waiting.get(&ticket)?.shortfall
    }
}

impl State {
    fn held_by(&self, ticket: Ticket) -> Usage {
        self.held.get(&ticket).copied().unwrap_or_default()
    }

    fn set(&mut self, ticket: Ticket, usage: Usage) {
        let before = if usage.is_zero() {
            self.held.remove(&ticket)
        } else {
            self.held.insert(ticket, usage)
        };
        self.total = self.total - before.unwrap_or_default() + usage;
    }

    fn grant(&mut self, capacity: Usage) {
        // Once someone must wait: what it needs, and what is held by all who came after it.
        let mut promised: Option<Usage> = None;
        for (ticket, mut waiter) in std::mem::take(&mut self.waiting) {
            let (held, needed) = (self.held_by(ticket), waiter.cost.usage(0));
            let room = |used: Usage| capacity - (used - held);
            let free = room(self.total);
            let (lacking, spare) = (needed - free, promised.map_or(capacity, room));
            // What it holds already delays no one further.
            let would_delay = !(needed - spare).is_zero() && !(needed - held).is_zero();
            if !would_delay && (lacking.is_zero() || (needed - held).is_zero()) {
                let extra = waiter.cost.extra_within(free).min(waiter.cost.extra_within(spare));
                let usage = waiter.cost.usage(extra);
                promised = promised.map(|promised| promised - held + usage);
                self.set(ticket, usage);
                // If it has left, its permit gives this back.
                let _ = waiter.granted.send(());
                continue;
            }
            // A job that waits for other jobs to end holds up no request meanwhile.
            let awaits_own_kind = lacking.jobs + lacking.receiving + lacking.buffered > 0;
            waiter.shortfall = (!would_delay && !awaits_own_kind).then(|| lacking.shortfall());
            if promised.is_none() && !awaits_own_kind {
                promised =
                    Some(needed + self.held.range(ticket + 1..).map(|(_, held)| *held).sum());
            }
            self.waiting.insert(ticket, waiter);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    fn ledger() -> Ledger {
        let (memory, large, jobs) = (164 * MIB, 148 * MIB, 100 * MIB);
        Ledger::new(Usage { memory, large, jobs, lookups: 2, ..Usage::default() })
    }

    fn ask(ledger: &Ledger, cost: Cost) -> Ticket {
        let ticket = ledger.new_ticket();
        ledger.request(ticket, cost).unwrap();
        ticket
    }

    fn mebibytes<const N: usize>(ledger: &Ledger, tickets: [Ticket; N]) -> [u64; N] {
        tickets.map(|ticket| ledger.held_by(ticket).memory / MIB)
    }

    #[test]
    fn later_work_goes_first_only_if_it_delays_no_one() {
        let ledger = ledger();
        let request = |size: u64| ask(&ledger, Cost::memory(size * MIB));
        let (first, job) = (request(60), ask(&ledger, Cost::job(100 * MIB)));
        let (harmless, harmful, small) = (request(40), request(20), request(8));
        assert_eq!(mebibytes(&ledger, [first, job, harmless, harmful, small]), [60, 0, 40, 0, 8]);
        assert_eq!([job, harmful].map(|ticket| ledger.shortfall(ticket)), [Some(52 * MIB), None]);
        ledger.set(first, Usage::default());
        assert_eq!(mebibytes(&ledger, [job, harmful]), [100, 0]);
        ledger.set(harmless, Usage::default());
        assert_eq!(mebibytes(&ledger, [harmful]), [20]);
    }

    #[test]
    fn a_job_behind_another_job_holds_up_no_request() {
        let ledger = ledger();
        let jobs = [10, 100].map(|size| ask(&ledger, Cost::job(size * MIB)));
        let request = ask(&ledger, Cost::memory(130 * MIB));
        assert_eq!(mebibytes(&ledger, [jobs[0], jobs[1], request]), [10, 0, 130]);
    }

    #[test]
    fn work_that_grows_keeps_its_place() {
        let ledger = ledger();
        let [growing, other, later] =
            [20, 120, 100].map(|size| ask(&ledger, Cost::memory(size * MIB)));
        ledger.request(growing, Cost::memory(100 * MIB)).unwrap();
        ledger.set(other, Usage::default());
        assert_eq!(mebibytes(&ledger, [growing, later]), [100, 0]);
    }

    #[test]
    fn optional_memory_leaves_room_for_small_requests() {
        let ledger = ledger();
        let greedy = [(); 2].map(|()| ask(&ledger, Cost::decoding(3 * MIB..=3000 * MIB)));
        assert_eq!(mebibytes(&ledger, greedy), [148, 8]);
    }

    #[test]
    fn a_count_past_its_limit_is_refused_at_once() {
        let ledger = ledger();
        let _granted_and_waiting = [140, 140].map(|size| ask(&ledger, Cost::answer(size * MIB)));
        assert_eq!(ledger.request(ledger.new_ticket(), Cost::answer(0)).unwrap_err().lookups, 1);
    }
}
