//! How much of the machine a command may take.

use std::num::NonZeroU16;

use bytesize::ByteSize;
use clap::Args;

use visword_local::{Failure, available_memory};

#[derive(Args)]
pub struct ResourceArgs {
    /// Threads for computing [default: the machine's or the container's cores]
    #[arg(long, env = "VISWORD_THREADS", value_name = "N")]
    threads: Option<NonZeroU16>,
    /// The memory that work may take [default: the machine's or the container's, less 128 MiB]
    #[arg(long, env = "VISWORD_MEMORY_LIMIT", value_name = "SIZE")]
    memory_limit: Option<ByteSize>,
}

impl ResourceArgs {
    pub fn threads(&self) -> std::io::Result<usize> {
        Ok(self.threads.map_or_else(std::thread::available_parallelism, |n| Ok(n.into()))?.get())
    }

    pub fn memory_limit(&self) -> Result<u64, Failure> {
        self.memory_limit.map_or_else(available_memory, |limit| Ok(limit.0))
    }

    /// Starts the threads of a command on local files, and returns its memory limit.
    pub fn start_threads(&self) -> Result<u64, Failure> {
        let threads = self.threads().map_err(Failure::system)?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        pool.build_global().map_err(Failure::system)?;
        self.memory_limit()
    }
}

/// Raises the limit on open files as far as allowed, and returns how many of the `wanted`
/// connections fit. Half of the limit is kept for the files and sockets that their work opens.
pub fn connection_limit(wanted: usize) -> std::io::Result<usize> {
    let open_files = rlimit::increase_nofile_limit(u64::MAX)?;
    Ok(usize::try_from(open_files / 2).map_or(wanted, |fitting| fitting.min(wanted)))
}
