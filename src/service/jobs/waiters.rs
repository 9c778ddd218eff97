//! The callers on this node that wait for a job to end.

use std::collections::HashMap;
use std::sync::Mutex;

use tokio::sync::watch;

use crate::service::lock;

/// One channel for each awaited job, by its id.
#[derive(Default)]
pub struct Waiters(Mutex<HashMap<String, watch::Sender<()>>>);

impl Waiters {
    pub fn add<'a>(&'a self, job_id: &'a str) -> Waiter<'a> {
        let wakes = lock(&self.0).entry(job_id.to_owned()).or_default().subscribe();
        Waiter { waiters: self, job_id, wakes: Some(wakes) }
    }

    pub fn job_ids(&self) -> Vec<String> {
        lock(&self.0).keys().cloned().collect()
    }

    pub fn wake(&self, job_id: &str) {
        if let Some(channel) = lock(&self.0).get(job_id) {
            channel.send_replace(());
        }
    }
}

pub struct Waiter<'a> {
    waiters: &'a Waiters,
    job_id: &'a str,
    /// Absent only while the waiter is dropped.
    wakes: Option<watch::Receiver<()>>,
}

impl Waiter<'_> {
    /// Completes if the job may have ended since the waiter was added, or was last woken.
    pub async fn woken(&mut self) {
        if let Some(wakes) = &mut self.wakes {
            // The sender lives as long as any receiver.
            let _ = wakes.changed().await;
        }
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        let mut channels = lock(&self.waiters.0);
        self.wakes = None;
        if channels.get(self.job_id).is_some_and(watch::Sender::is_closed) {
            channels.remove(self.job_id);
        }
    }
}
