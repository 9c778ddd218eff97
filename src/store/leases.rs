//! The table of jobs, as workers see it: a running job is leased by the database's clock.

use std::time::Duration;

use super::database::bind;
use super::{Error, JobRecord, Session};

/// The right to finish a job. No change made with it has any effect once the job has been cancelled
/// or has passed to a later attempt.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Lease {
    pub job_id: String,
    pub vocab_id: String,
    pub attempt: i64,
}

/// Each lane has a queue and workers of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Ordinary,
    /// For a collection's small jobs, which must not wait behind builds.
    Brief,
}

impl JobRecord {
    pub fn lease(&self) -> Lease {
        Lease { job_id: self.id.clone(), vocab_id: self.vocab_id.clone(), attempt: self.attempt }
    }
}

fn milliseconds(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}

impl Session {
    /// The ids of a lane's oldest queued jobs, oldest first.
    pub async fn queued_job_ids(&mut self, lane: Lane, limit: usize) -> Result<Vec<String>, Error> {
        let sql = "SELECT id FROM jobs LEFT JOIN collection_jobs ON job_id = id
                   WHERE state = 'queued' AND COALESCE(is_brief, 0) = $2 ORDER BY id LIMIT $1";
        self.fetch_strings(sql, bind![limit as i64, i64::from(lane == Lane::Brief)]).await
    }

    /// Those of these jobs that are queued or running. Only PostgreSQL can answer this.
    pub async fn unfinished_among(&mut self, ids: &[String]) -> Result<Vec<String>, Error> {
        let sql = "SELECT id FROM jobs
                   WHERE id = ANY(string_to_array($1, ',')) AND state IN ('queued', 'running')";
        self.fetch_strings(sql, bind![ids.join(",")]).await
    }

    /// Locks a job, if it is still queued and no other worker has locked it.
    pub async fn lock_queued_job(&mut self, id: &str) -> Result<Option<JobRecord>, Error> {
        let sql = "SELECT * FROM jobs WHERE id = $1 AND state = 'queued' {lock} {skip_locked}";
        self.fetch_optional(sql, bind![id]).await
    }

    /// Starts the next attempt at a job that [`Self::lock_queued_job`] locked.
    pub async fn claim(&mut self, id: &str, term: Duration) -> Result<JobRecord, Error> {
        let sql = "UPDATE jobs SET state = 'running', attempt = attempt + 1,
                     started_at = COALESCE(started_at, {now}), lease_until = {now} + $2
                   WHERE id = $1 RETURNING *";
        self.fetch_one(sql, bind![id, milliseconds(term)]).await
    }

    /// Returns whether the lease still holds.
    pub async fn renew(
        &mut self,
        lease: &Lease,
        term: Duration,
        progress: &str,
    ) -> Result<bool, Error> {
        let sql = "UPDATE jobs SET lease_until = {now} + $3, progress = $4
                   WHERE id = $1 AND attempt = $2 AND state = 'running'";
        let arguments = bind![&lease.job_id, lease.attempt, milliseconds(term), progress];
        Ok(self.execute(sql, arguments).await? > 0)
    }

    /// Returns whether the lease still held.
    pub async fn succeed(&mut self, lease: &Lease, document: &str) -> Result<bool, Error> {
        let sql = "UPDATE jobs SET state = 'succeeded', finished_at = {now}, document = $3
                   WHERE id = $1 AND attempt = $2 AND state = 'running'";
        self.end(sql, lease, document).await
    }

    async fn end(&mut self, sql: &'static str, lease: &Lease, text: &str) -> Result<bool, Error> {
        let parent = self.lock_parent(&lease.job_id).await?;
        match self.execute(sql, bind![&lease.job_id, lease.attempt, text]).await? {
            0 => Ok(false),
            _ => self.note_end(&lease.job_id, parent).await.map(|()| true),
        }
    }

    /// Returns the files that the job referred to.
    pub async fn fail(&mut self, lease: &Lease, error: &str) -> Result<Vec<String>, Error> {
        let sql = "UPDATE jobs SET state = 'failed', finished_at = {now}, error = $3
                   WHERE id = $1 AND attempt = $2 AND state = 'running'";
        match self.end(sql, lease, error).await? {
            false => Ok(Vec::new()),
            true => self.release(&lease.vocab_id).await,
        }
    }

    /// Puts the job back in its place in the queue, counting a death if its worker `died`.
    pub async fn requeue(&mut self, lease: &Lease, died: bool) -> Result<(), Error> {
        let sql = "UPDATE jobs SET state = 'queued', deaths = deaths + $3, started_at = NULL,
                     progress = NULL
                   WHERE id = $1 AND attempt = $2 AND state = 'running'";
        self.execute(sql, bind![&lease.job_id, lease.attempt, i64::from(died)]).await.map(drop)
    }

    /// Locks the running jobs whose leases have run out, or will within `margin`.
    pub async fn lapsed_jobs(&mut self, margin: Duration) -> Result<Vec<JobRecord>, Error> {
        let sql = "SELECT * FROM jobs WHERE state = 'running' AND lease_until - {now} < $1
                   {lock} {skip_locked}";
        self.fetch_all(sql, bind![milliseconds(margin)]).await
    }
}
