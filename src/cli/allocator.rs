//! Keeps the C library's allocator from hoarding what has been freed.
//!
//! Left alone, glibc gives each thread an arena and lets each keep up to 64 MiB, so a service's
//! resident memory can reach three times what it holds. It reads its settings only at start-up.

/// Starts this program again in the same process, with the allocator set up for a service on
/// `threads` threads. It returns if there is nothing to set, or if that fails.
pub fn restart_with_settings(threads: usize) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::env;
        use std::os::unix::process::CommandExt;

        let settings = [
            // Larger blocks are mapped and unmapped; the smaller ones of builds and photos are reused.
            ("MALLOC_MMAP_THRESHOLD_", 4 << 20),
            ("MALLOC_TRIM_THRESHOLD_", 16 << 20),
            ("MALLOC_ARENA_MAX", (threads / 4).clamp(2, 8)),
        ];
        let unset = settings.into_iter().filter(|(name, _)| env::var_os(name).is_none());
        let unset: Vec<_> = unset.map(|(name, value)| (name, value.to_string())).collect();
        if !unset.is_empty()
            && let Ok(program) = env::current_exe()
        {
            let mut arguments = env::args_os();
            let mut command = std::process::Command::new(program);
            let error = command
                .arg0(arguments.next().unwrap_or_default())
                .args(arguments)
                .envs(unset)
                .exec();
            tracing::warn!(%error, "cannot set up the allocator; memory may pass --memory-limit");
        }
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    let _ = threads;
}
