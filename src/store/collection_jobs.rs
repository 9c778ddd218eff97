//! Which jobs belong to a collection, which are brief, and which are shares of another.

use super::database::bind;
use super::{Error, JobRecord, Lease, Session};

/// What a job is to its collection.
#[derive(Debug, Clone, Copy)]
pub struct CollectionJob<'a> {
    pub collection_id: &'a str,
    /// The job that this is a share of. Callers never see a share.
    pub parent_id: Option<&'a str>,
    /// Whether it takes the [`Lane::Brief`](super::Lane::Brief).
    pub is_brief: bool,
    /// Whether the collection's growth started it.
    pub is_automatic: bool,
}

impl Session {
    pub async fn link_job(&mut self, job_id: &str, link: CollectionJob<'_>) -> Result<(), Error> {
        let sql =
            "INSERT INTO collection_jobs (job_id, collection_id, parent_id, is_brief, is_automatic)
                   VALUES ($1, $2, $3, $4, $5)";
        let [is_brief, is_automatic] = [link.is_brief, link.is_automatic].map(i64::from);
        self.execute(sql, bind![job_id, link.collection_id, link.parent_id, is_brief, is_automatic])
            .await
            .map(drop)
    }

    /// The ids of a collection's unfinished jobs: of all, or `only_automatic` ones.
    pub async fn jobs_of_collection(
        &mut self,
        id: &str,
        only_automatic: bool,
    ) -> Result<Vec<String>, Error> {
        let sql = "SELECT job_id FROM collection_jobs
                   WHERE collection_id = $1 AND parent_id IS NULL AND is_automatic >= $2";
        self.fetch_strings(sql, bind![id, i64::from(only_automatic)]).await
    }

    /// A job's shares, in order.
    pub async fn shares(&mut self, job_id: &str) -> Result<Vec<JobRecord>, Error> {
        let sql = "SELECT jobs.* FROM jobs JOIN collection_jobs ON job_id = id WHERE parent_id = $1 ORDER BY id";
        self.fetch_all(sql, bind![job_id]).await
    }

    /// Leaves a job running without a worker until its shares have ended. Returns whether the lease still held.
    pub async fn park(&mut self, lease: &Lease) -> Result<bool, Error> {
        // A later attempt keeps this one's heartbeat from giving it a lease again.
        let sql = "UPDATE jobs SET lease_until = NULL, attempt = attempt + 1
                   WHERE id = $1 AND attempt = $2 AND state = 'running'";
        Ok(self.execute(sql, bind![&lease.job_id, lease.attempt]).await? > 0)
    }

    pub async fn set_progress(&mut self, job_id: &str, progress: &str) -> Result<(), Error> {
        self.execute("UPDATE jobs SET progress = $2 WHERE id = $1", bind![job_id, progress])
            .await
            .map(drop)
    }

    /// Comes before a job ends. With its parent locked, of two shares that end at once one is the last.
    pub(super) async fn lock_parent(&mut self, job_id: &str) -> Result<Option<String>, Error> {
        let sql = "SELECT id FROM jobs WHERE id = (SELECT parent_id FROM collection_jobs WHERE job_id = $1) {lock}";
        Ok(self.fetch_strings(sql, bind![job_id]).await?.pop())
    }

    /// Comes after. The last share queues its `parent` again, and any other job takes its shares with it.
    pub(super) async fn note_end(
        &mut self,
        job_id: &str,
        parent: Option<String>,
    ) -> Result<(), Error> {
        if let Some(parent) = parent {
            let sql = "UPDATE jobs SET state = 'queued' WHERE id = $1 AND state = 'running' AND NOT EXISTS (
                         SELECT 1 FROM collection_jobs JOIN jobs AS shares ON shares.id = job_id
                         WHERE parent_id = $1 AND shares.state IN ('queued', 'running'))";
            return self.execute(sql, bind![parent]).await.map(drop);
        }
        let sql = "DELETE FROM jobs WHERE id IN (SELECT job_id FROM collection_jobs WHERE parent_id = $1)";
        self.execute(sql, bind![job_id]).await?;
        self.execute(
            "DELETE FROM collection_jobs WHERE job_id = $1 OR parent_id = $1",
            bind![job_id],
        )
        .await
        .map(drop)
    }
}
