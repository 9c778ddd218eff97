//! The threads and the memory that calls may take.
//!
//! Each call that is under way has a pool of its own, since a rayon thread that waits for part of one
//! task runs another on top of its stack. Rayon's global pool would also hang a forked child.

use std::num::NonZeroU16;
use std::str::FromStr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytesize::ByteSize;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use visword_local::{Failure, available_memory};

use crate::error::raise;

#[derive(Clone, Copy, PartialEq)]
struct Limits {
    threads: usize,
    memory: u64,
}

struct Shared {
    limits: Option<Limits>,
    /// The process that has the threads of the `idle` pools.
    process: u32,
    idle: Vec<ThreadPool>,
}

/// It is locked only under the GIL, so no fork finds it locked.
fn shared(_: Python<'_>) -> MutexGuard<'static, Shared> {
    static SHARED: Mutex<Shared> =
        Mutex::new(Shared { limits: None, process: 0, idle: Vec::new() });
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    if std::mem::replace(&mut shared.process, process) != process {
        // Dropping them would take locks that the parent's threads may have held.
        std::mem::forget(std::mem::take(&mut shared.idle));
    }
    shared
}

impl Limits {
    fn new(threads: Option<&str>, memory: Option<&str>) -> Result<Self, Failure> {
        let threads = match setting::<NonZeroU16>(threads, "threads", "from 1 to 65535")? {
            Some(threads) => threads.get().into(),
            None => std::thread::available_parallelism().map_err(Failure::system)?.get(),
        };
        let memory = setting::<ByteSize>(memory, "memory_limit", "a size, such as 4GiB")?;
        Ok(Self { threads, memory: memory.map_or_else(available_memory, |size| Ok(size.0))? })
    }
}

/// The `given` value, or else that of the command line's environment variable.
fn setting<T: FromStr>(
    given: Option<&str>,
    name: &str,
    expected: &str,
) -> Result<Option<T>, Failure> {
    let variable = std::env::var(format!("VISWORD_{}", name.to_uppercase())).ok();
    let parse = |text: &str| {
        text.parse().map_err(|_| Failure::usage(format!("{name} must be {expected}, not {text}")))
    };
    given.or(variable.as_deref()).map(parse).transpose()
}

#[pyfunction]
pub fn configure(
    py: Python<'_>,
    threads: Option<&str>,
    memory_limit: Option<&str>,
) -> PyResult<()> {
    let mut shared = shared(py);
    shared.limits = Some(Limits::new(threads, memory_limit).map_err(raise)?);
    shared.idle.clear();
    Ok(())
}

/// What one call may take.
pub struct Lease {
    pub pool: ThreadPool,
    limits: Limits,
}

impl Lease {
    pub fn take(py: Python<'_>) -> Result<Self, Failure> {
        let mut shared = shared(py);
        let limits = shared.limits.map_or_else(|| Limits::new(None, None), Ok)?;
        shared.limits = Some(limits);
        let start = || {
            let pool = ThreadPoolBuilder::new().num_threads(limits.threads);
            pool.thread_name(|index| format!("visword-{index}")).build().map_err(Failure::system)
        };
        Ok(Self { pool: shared.idle.pop().map_or_else(start, Ok)?, limits })
    }

    pub fn memory_limit(&self) -> u64 {
        self.limits.memory
    }

    pub fn give_back(self, py: Python<'_>) {
        let mut shared = shared(py);
        if shared.limits == Some(self.limits) {
            shared.idle.push(self.pool);
        }
    }
}
