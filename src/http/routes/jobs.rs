//! `/jobs`

use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::IntoResponse;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::common::{File, Routes};
use crate::formats::ReadOptions;
use crate::http::App;
use crate::http::body::Incoming;
use crate::http::idempotency_key::IdempotencyKey;
use crate::http::params::{InPath, Name, NameOption, Options, Paging};
use crate::service::{Error, Job, List, RowSource, Service, Submission};
use crate::store::JobState;
use crate::vocabulary::BuildOptions;

const MAX_WAIT_SECONDS: f64 = 60.0;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_job, list_jobs))
        .routes(routes!(get_job, delete_job))
        .routes(routes!(cancel_job))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct JobPath {
    /// A job's id.
    #[param(value_type = String)]
    id: Name,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct StoredRows {
    /// Instead of a body: cut the tree of this vocabulary (an id or an alias) again.
    #[param(value_type = Option<String>)]
    from: Option<Name>,
    /// Instead of a body: train on this dataset, as it stands now.
    #[param(value_type = Option<String>)]
    dataset: Option<Name>,
    /// Instead of a body: train on this collection's rows, index them again and switch to the new words.
    #[param(value_type = Option<String>)]
    collection: Option<Name>,
}

impl StoredRows {
    /// The stored rows that the request names, and the parameter that names them.
    fn source(self) -> Result<Option<(RowSource, &'static str)>, Error> {
        let mut given = [
            self.from.map(|parent| (RowSource::Vocabulary(parent.0), "from")),
            self.dataset.map(|id| (RowSource::Dataset(id.0), "dataset")),
            self.collection.map(|id| (RowSource::Collection(id.0), "collection")),
        ]
        .into_iter()
        .flatten();
        match (given.next(), given.next()) {
            (Some((_, first)), Some((_, second))) => Err(Error::invalid_parameter(format!(
                "{first} and {second} conflict; give one of them"
            ))),
            (only, _) => Ok(only),
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WaitOption {
    /// Hold the answer until the job ends, for at most this many seconds.
    #[param(minimum = 0, maximum = 60)]
    wait: Option<f64>,
}

impl WaitOption {
    pub fn timeout(&self) -> Result<Duration, Error> {
        let seconds = self.wait.unwrap_or(0.0);
        if !(0.0..=MAX_WAIT_SECONDS).contains(&seconds) {
            let detail = format!(
                "wait must be from 0 to {MAX_WAIT_SECONDS} seconds; ask again to wait longer"
            );
            return Err(Error::invalid_parameter(detail));
        }
        Ok(Duration::from_secs_f64(seconds.abs()))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct StateFilter {
    /// Only jobs in this state.
    #[param(inline)]
    state: Option<JobState>,
}

/// Build a vocabulary
///
/// Answers once the rows are checked and durable.
#[utoipa::path(post, path = "/jobs", tag = "jobs",
    params(BuildOptions, StoredRows, NameOption, WaitOption, ReadOptions, IdempotencyKey),
    request_body(content = Option<File>, content_type = "application/octet-stream",
        description = "The training rows"),
    responses((status = 202, description = "The job", body = Job, headers(("Location" = String)))))]
async fn create_job(
    service: App,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    Options(options, stored, name, wait, read): Options<
        BuildOptions,
        StoredRows,
        NameOption,
        WaitOption,
        ReadOptions,
    >,
    body: Incoming,
) -> Result<impl IntoResponse, Error> {
    options.validate()?;
    read.validate()?;
    let timeout = wait.timeout()?;
    let submission = Submission { name: name.into_text(), options, idempotency_key };
    let job = match stored.source()? {
        Some((source, parameter)) => {
            body.refuse_with(parameter, &read).await?;
            service.submit(submission, source).await?
        }
        None => {
            let body = body.named(submission.name.as_deref());
            let (upload, body_options) = body.decode_upload(read).await?;
            body_options
                .compare(&upload.input)
                .accept(|options| service.resolve_settings(options, &upload.input).ok())
                .accept(|wait: WaitOption| wait.timeout().ok())
                .finish()?;
            service.submit(submission, RowSource::Upload(upload)).await?
        }
    };
    Ok(accepted(&service, job, timeout).await)
}

/// The answer to a request that has made a job, once that has ended or `timeout` has run out.
pub async fn accepted(
    service: &Service,
    mut job: Job,
    timeout: Duration,
) -> impl IntoResponse + use<> {
    if !timeout.is_zero() {
        // The job is accepted, whatever becomes of the waiting.
        job = service.wait_for_job(&job.id, timeout).await.unwrap_or(job);
    }
    (StatusCode::ACCEPTED, [(LOCATION, format!("/jobs/{}", job.id))], Json(job))
}

/// List jobs
#[utoipa::path(get, path = "/jobs", tag = "jobs", params(StateFilter, Paging),
    responses((status = 200, description = "Jobs, newest first", body = List<Job>)))]
async fn list_jobs(
    service: App,
    Options(filter, paging, ..): Options<StateFilter, Paging>,
) -> Result<Json<List<Job>>, Error> {
    service.jobs(filter.state, &paging.page()?).await.map(Json)
}

/// Get a job, or wait for it
#[utoipa::path(get, path = "/jobs/{id}", tag = "jobs", params(JobPath, WaitOption),
    responses((status = 200, description = "The job", body = Job)))]
async fn get_job(
    service: App,
    InPath(path): InPath<JobPath>,
    Options(wait, ..): Options<WaitOption>,
) -> Result<Json<Job>, Error> {
    service.wait_for_job(&path.id, wait.timeout()?).await.map(Json)
}

/// Cancel a job
///
/// Cancelling twice is harmless. A job that has succeeded or failed answers 409.
#[utoipa::path(post, path = "/jobs/{id}/cancel", tag = "jobs", params(JobPath),
    responses((status = 200, description = "The cancelled job", body = Job)))]
async fn cancel_job(
    service: App,
    InPath(path): InPath<JobPath>,
    _: Options,
) -> Result<Json<Job>, Error> {
    service.cancel_job(&path.id).await.map(Json)
}

/// Remove an ended job
///
/// Its vocabulary stays.
#[utoipa::path(delete, path = "/jobs/{id}", tag = "jobs", params(JobPath),
    responses((status = 204, description = "Removed")))]
async fn delete_job(
    service: App,
    InPath(path): InPath<JobPath>,
    _: Options,
) -> Result<StatusCode, Error> {
    service.delete_job(&path.id).await.map(|()| StatusCode::NO_CONTENT)
}
