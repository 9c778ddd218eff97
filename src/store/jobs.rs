//! The table of jobs, as callers see it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::database::{bind, from_columns};
use super::{Error, Page, Session};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum JobState {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

impl JobState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }

    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

impl TryFrom<String> for JobState {
    type Error = serde_json::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        serde_json::from_value(text.into())
    }
}

#[derive(Debug, Clone)]
pub struct JobRecord {
    pub id: String,
    /// The owner of its files: the vocabulary that it builds, or for any other job just an id.
    pub vocab_id: String,
    pub state: JobState,
    pub document: String,
    pub memory: u64,
    pub fingerprint: Option<String>,
    pub attempt: i64,
    pub deaths: i64,
    pub progress: Option<String>,
    pub error: Option<String>,
    pub created_at: i64,
    pub started_at: Option<i64>,
    pub finished_at: Option<i64>,
}

from_columns!(JobRecord {
    id,
    vocab_id,
    state: String,
    document,
    memory: i64,
    fingerprint,
    attempt,
    deaths,
    progress,
    error,
    created_at,
    started_at,
    finished_at
});

pub struct NewJob<'a> {
    pub vocab_id: &'a str,
    pub document: &'a str,
    /// The bytes that the build is expected to need.
    pub memory: u64,
    /// The caller's key, and a fingerprint of the request.
    pub idempotency: Option<(&'a str, &'a str)>,
}

impl Session {
    /// Fails with [`Error::Duplicate`] if another job has the idempotency key.
    pub async fn insert_job(&mut self, job: NewJob<'_>) -> Result<JobRecord, Error> {
        let sql = "INSERT INTO jobs (id, vocab_id, state, document, memory, idempotency_key,
                     fingerprint, created_at)
                   VALUES ($1, $2, 'queued', $3, $4, $5, $6, {now}) RETURNING *";
        let (key, fingerprint) = job.idempotency.unzip();
        let memory = i64::try_from(job.memory).unwrap_or(i64::MAX);
        let id = super::new_id();
        self.fetch_one(sql, bind![id, job.vocab_id, job.document, memory, key, fingerprint]).await
    }

    pub async fn job(&mut self, id: &str) -> Result<Option<JobRecord>, Error> {
        self.fetch_optional("SELECT * FROM jobs WHERE id = $1", bind![id]).await
    }

    pub async fn job_with_key(&mut self, key: &str) -> Result<Option<JobRecord>, Error> {
        self.fetch_optional("SELECT * FROM jobs WHERE idempotency_key = $1", bind![key]).await
    }

    pub async fn job_building(&mut self, vocab_id: &str) -> Result<Option<JobRecord>, Error> {
        self.fetch_optional("SELECT * FROM jobs WHERE vocab_id = $1", bind![vocab_id]).await
    }

    pub async fn jobs(
        &mut self,
        state: Option<JobState>,
        page: &Page,
    ) -> Result<Vec<JobRecord>, Error> {
        let sql =
            "SELECT * FROM jobs WHERE id < $1 AND state = COALESCE($2, state) AND NOT EXISTS (
                     SELECT 1 FROM collection_jobs WHERE job_id = id AND parent_id IS NOT NULL)
                   ORDER BY id DESC LIMIT $3";
        self.fetch_all(
            sql,
            bind![page.upper_bound(), state.map(JobState::as_str), page.fetch_limit()],
        )
        .await
    }

    pub async fn count_jobs(&mut self, state: JobState) -> Result<u64, Error> {
        let sql = "SELECT COUNT(*) FROM jobs WHERE state = $1";
        Ok(self.fetch_one::<(i64,)>(sql, bind![state.as_str()]).await?.0.unsigned_abs())
    }

    /// Cancels the job unless it has ended, and returns the files that it referred to.
    pub async fn cancel_job(&mut self, id: &str) -> Result<Vec<String>, Error> {
        let sql = "UPDATE jobs SET state = 'cancelled', finished_at = {now}
                   WHERE id = $1 AND state IN ('queued', 'running') RETURNING vocab_id";
        match self.fetch_strings(sql, bind![id]).await?.first() {
            Some(vocab_id) => {
                self.note_end(id, None).await?;
                self.release(vocab_id).await
            }
            None => Ok(Vec::new()),
        }
    }

    /// Returns whether there was such a job, and it had ended.
    pub async fn delete_ended_job(&mut self, id: &str) -> Result<bool, Error> {
        let sql = "DELETE FROM jobs WHERE id = $1 AND state NOT IN ('queued', 'running')";
        Ok(self.execute(sql, bind![id]).await? > 0)
    }

    pub(super) async fn vocabularies_being_built(&mut self) -> Result<Vec<String>, Error> {
        self.fetch_strings("SELECT vocab_id FROM jobs WHERE state = 'running'", bind![]).await
    }
}
