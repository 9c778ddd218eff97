//! How a node is set up.

use std::time::Duration;

use super::Faults;
use super::collections::{MAX_CONCURRENT_ERASURES, MAX_CONCURRENT_MERGES};
use crate::store::Location;

/// What a node does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum NodeRole {
    /// Answer requests and build vocabularies
    #[default]
    All,
    /// Only answer requests
    Api,
    /// Only build vocabularies
    Worker,
}

#[derive(Clone)]
pub struct Config {
    pub location: Location,
    pub role: NodeRole,
    /// Jobs at once.
    pub workers: usize,
    /// Threads for each job.
    pub threads: usize,
    /// The longest request body, in bytes.
    pub max_upload: u64,
    /// The bytes that jobs, uploads and loaded vocabularies may take together.
    pub memory_limit: u64,
    pub limits: NodeLimits,
    pub faults: Faults,
}

/// Bounds on a node's callers and jobs.
#[derive(Debug, Clone)]
pub struct NodeLimits {
    /// Uploads at once.
    pub uploads: usize,
    /// Lookups and exports at once, not counting the small ones that are answered inline.
    pub lookups: usize,
    pub queued_jobs: u64,
    /// Open connections.
    pub connections: usize,
    /// How long a connection may wait for the whole head of its next request.
    pub header_timeout: Duration,
    /// How long a body, or the reader of an answer, may be idle.
    pub idle_timeout: Duration,
    /// How long a worker may be silent before its job goes to another.
    pub lease: Duration,
}

impl Default for NodeLimits {
    fn default() -> Self {
        Self {
            uploads: 64,
            lookups: 256,
            queued_jobs: 10_000,
            connections: 4096,
            header_timeout: Duration::from_secs(75),
            idle_timeout: Duration::from_secs(60),
            lease: Duration::from_secs(20),
        }
    }
}

impl Config {
    /// The size that the runtime's blocking pool needs. Blocking tasks wait for other blocking tasks,
    /// so a pool that admitted work could fill would deadlock. Threads start only on demand.
    pub fn count_blocking_threads(&self) -> usize {
        /// A task's own thread, and two for each file that it reads or writes concurrently.
        const THREADS_PER_TASK: usize = 17;
        // The brief lane has one more worker.
        let background_task_count =
            self.workers + 1 + MAX_CONCURRENT_MERGES + MAX_CONCURRENT_ERASURES;
        THREADS_PER_TASK * (self.limits.uploads + self.limits.lookups + background_task_count)
    }

    pub(super) fn cache_bytes(&self) -> u64 {
        self.memory_limit / 4
    }
}
