//! The memory that work may take.

use bytesize::ByteSize;

use crate::Failure;

/// Resident memory stays within this much of the limit.
const BEYOND_LIMIT: u64 = 128 << 20;

/// The machine's memory, or the limit of this process's control group if that is lower, less what the
/// process may take beyond its limit.
pub fn available_memory() -> Result<u64, Failure> {
    let mut system = sysinfo::System::new().map_err(|error| {
        let cause = format!("cannot tell how much memory there is ({error}); give");
        Failure::system(cause).option("memory_limit")
    })?;
    system.refresh_memory();
    let own = sysinfo::Pid::from_u32(std::process::id());
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[own]), false);
    let groups =
        [system.cgroup_limits(), system.process(own).and_then(sysinfo::Process::cgroup_limits)];
    let total = groups
        .into_iter()
        .flatten()
        .map(|group| group.total_memory)
        .fold(system.total_memory(), u64::min);
    Ok(total.saturating_sub(BEYOND_LIMIT).max(total / 8))
}

/// Refuses work that `needs` more than the `limit`.
pub fn check_memory(needs: u64, limit: u64) -> Result<(), Failure> {
    if needs <= limit {
        return Ok(());
    }
    let (needs, limit) = (ByteSize(needs), ByteSize(limit));
    let cause =
        format!("this needs an estimated {needs} of memory and the limit is {limit}; raise");
    Err(Failure::memory(cause).option("memory_limit"))
}
