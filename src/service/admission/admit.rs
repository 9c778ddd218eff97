//! Waiting for a permit, and making room for it.

use std::time::Duration;

use bytesize::ByteSize;
use tokio::time::{Instant, timeout};

use super::cost::{Cost, Kind, Usage};
use super::permit::Permit;
use crate::service::{Code, Error, Service};

/// How long a request waits for memory before it is told to come back.
const MEMORY_TIMEOUT: Duration = Duration::from_secs(10);
/// How often waiting work looks for loaded vocabularies that have fallen idle.
const EVICTION_PERIOD: Duration = Duration::from_millis(20);

impl Service {
    /// Waits until the node can afford `cost`. A request waits for up to 10 s, a job for ever.
    pub async fn admit(&self, cost: Cost) -> Result<Permit, Error> {
        let permit = Permit::new(&self.ledger, &self.threads);
        self.readmit(&permit, cost).await?;
        Ok(permit)
    }

    /// Makes `permit` hold `cost` in place of what it holds. It keeps its place in the order of arrival.
    pub async fn readmit(&self, permit: &Permit, cost: Cost) -> Result<(), Error> {
        self.check_possible(cost)?;
        let mut granted =
            self.ledger.request(permit.ticket, cost).map_err(|excess| self.too_many(excess))?;
        let deadline = Instant::now() + MEMORY_TIMEOUT;
        while granted.try_recv().is_err() {
            if cost.kind != Kind::Job && Instant::now() > deadline {
                let detail = "other work is using the memory this needs; try again shortly";
                return Err(Error::new(Code::Busy, detail));
            }
            if let Some(shortfall) = self.ledger.shortfall(permit.ticket) {
                self.make_room(cost, shortfall);
            }
            if timeout(EVICTION_PERIOD, &mut granted).await.is_ok() {
                break;
            }
        }
        Ok(())
    }

    /// A permit for memory that is in use already, under a permit that is about to end.
    pub(crate) fn take_over(&self, cost: Cost) -> Permit {
        let permit = Permit::new(&self.ledger, &self.threads);
        permit.settle(cost);
        permit
    }

    /// A permit for something that is only worth having if it is free now.
    pub(crate) fn admit_if_free(&self, cost: Cost) -> Option<Permit> {
        let permit = Permit::new(&self.ledger, &self.threads);
        self.ledger.request(permit.ticket, cost).ok()?.try_recv().ok().map(|()| permit)
    }

    /// The most memory that one request can be granted.
    pub(crate) fn max_request_bytes(&self) -> u64 {
        self.ledger.capacity.large
    }

    /// Loaded vocabularies can be loaded again, so they give way to work that needs their memory.
    fn make_room(&self, cost: Cost, shortfall: u64) {
        if self.cache.evict_idle(shortfall) || cost.kind == Kind::Request {
            return;
        }
        // If it would not fit beside them even with no request under way, a vocabulary that is
        // never idle would keep it out for ever.
        let beside = self.ledger.total().jobs + cost.bytes();
        if let Some(room) = self.ledger.capacity.large.checked_sub(beside) {
            self.cache.retire_down_to(room);
        }
    }

    /// Refuses a `cost` that could never be granted.
    pub(crate) fn check_possible(&self, cost: Cost) -> Result<(), Error> {
        if (cost.usage(0) - self.ledger.capacity).is_zero() {
            return Ok(());
        }
        let (needed, limit) = (ByteSize(cost.bytes()), ByteSize(self.config.memory_limit));
        let cure = match cost.kind {
            Kind::Request => "send or ask for less at a time, or raise --memory-limit",
            Kind::Loading | Kind::Job => "raise --memory-limit",
        };
        let detail =
            format!("this needs an estimated {needed} of memory and the limit is {limit}; {cure}");
        Err(Error::new(Code::OverMemoryLimit, detail))
    }

    fn too_many(&self, excess: Usage) -> Error {
        let Usage { uploads, lookups, .. } = self.ledger.capacity;
        let (limit, what) =
            if excess.uploads > 0 { (uploads, "uploads") } else { (lookups, "lookups") };
        Error::new(Code::Busy, format!("{limit} {what} are under way already; try again shortly"))
    }
}
