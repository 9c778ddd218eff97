//! Blocking work and locks, beside the async runtime.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Error;
use crate::control::Control;

/// Runs `work` off the async runtime. A panic in it becomes an error.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}

/// No holder of these locks leaves its data half changed, so a panic does not spoil them.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stops a computation when whoever waits for it has left.
pub struct CancelOnDrop(pub Control);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
