//! Following, cancelling and removing jobs.

use std::collections::HashSet;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::service::{Code, Error, Job, List, Service};
use crate::store::{JobRecord, JobState, Page, is_id};

impl Service {
    pub async fn job(&self, id: &str) -> Result<Job, Error> {
        let record = self.store.database.read().await?.job(id).await?;
        self.describe_job(record.ok_or_else(|| {
            Error::new(Code::JobNotFound, format!("there is no job {id}; GET /jobs lists them"))
        })?)
    }

    /// The job, once it has ended or `timeout` has run out.
    pub async fn wait_for_job(&self, id: &str, timeout: Duration) -> Result<Job, Error> {
        let deadline = Instant::now() + timeout;
        let mut waiter = self.waiters.add(id);
        loop {
            let job = self.job(id).await?;
            if job.state.has_ended() || Instant::now() >= deadline || self.stopping.is_cancelled() {
                return Ok(job);
            }
            tokio::select! {
                () = waiter.woken() => {}
                () = sleep_until(deadline) => {}
                () = self.stopping.cancelled() => {}
            }
        }
    }

    /// Wakes those who wait for a job that has ended on another node. One query serves them all.
    pub(crate) async fn poll_awaited_jobs(&self) -> Result<(), Error> {
        let mut awaited = self.waiters.job_ids();
        awaited.retain(|id| is_id(id));
        if awaited.is_empty() {
            return Ok(());
        }
        let unfinished = self.store.database.read().await?.unfinished_among(&awaited).await?;
        let unfinished: HashSet<_> = unfinished.into_iter().collect();
        for id in awaited.iter().filter(|id| !unfinished.contains(*id)) {
            self.waiters.wake(id);
        }
        Ok(())
    }

    pub async fn jobs(&self, state: Option<JobState>, page: &Page) -> Result<List<Job>, Error> {
        let records = self.store.database.read().await?.jobs(state, page).await?;
        List::new(records, page, |record| &record.id, |record| self.describe_job(record))
    }

    pub async fn cancel_job(&self, id: &str) -> Result<Job, Error> {
        let cancel = || async {
            let mut session = self.store.database.write().await?;
            let files = session.cancel_job(id).await?;
            Ok(session.commit().await.map(|()| files)?)
        };
        let files = self.retry_if_disk_full(cancel).await?;
        let job = self.job(id).await?;
        if job.state != JobState::Cancelled {
            let detail = format!(
                "job {id} has {} already, so there is nothing to cancel",
                job.state.as_str()
            );
            return Err(Error::new(Code::JobEnded, detail));
        }
        self.running.cancel(id);
        self.store.discard(files).await;
        self.note_cancelled(id);
        if let Some(collection_id) = &job.collection_id {
            self.reset_after_change(collection_id, None).await;
        }
        Ok(job)
    }

    pub async fn delete_job(&self, id: &str) -> Result<(), Error> {
        let delete = || async {
            let mut session = self.store.database.write().await?;
            let deleted = session.delete_ended_job(id).await?;
            Ok(session.commit().await.map(|()| deleted)?)
        };
        if self.retry_if_disk_full(delete).await? {
            return Ok(());
        }
        self.job(id).await?;
        Err(Error::new(Code::JobNotEnded, format!("job {id} has not ended; cancel it first")))
    }

    pub(crate) fn describe_job(&self, record: JobRecord) -> Result<Job, Error> {
        let live = self.running.progress(&record.lease());
        Job::new(record, live)
    }

    /// Follows the commit that cancels a job.
    pub(crate) fn note_cancelled(&self, id: &str) {
        self.running.cancel(id);
        // The job may have been the one that the others were queued behind.
        self.wake_workers();
        self.notify_job_ended(id);
    }

    pub(crate) fn notify_job_ended(&self, id: &str) {
        self.waiters.wake(id);
    }
}
