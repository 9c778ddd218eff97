//! Accepting a job: everything is checked, and durable, before the caller hears of it.

use std::sync::Arc;

use super::fingerprint::Fingerprinter;
use super::memory::stored_memory;
use crate::descriptors::{MAX_IMAGES, MAX_ROWS};
use crate::service::catalog::{describe_parts, lock_vocabulary, rows_dropped};
use crate::service::documents::{Document, JobDocument, StoredOptions, VocabularyDocument};
use crate::service::{Code, Decoded, Error, Input, Job, Service, blocking};
use crate::store::{self, FileRole, JobRecord, JobState, NewJob, Session, new_id};
use crate::vocabulary::{self, BuildOptions, Plan, Settings};

/// Where a job's rows come from.
pub enum RowSource {
    Upload(Decoded),
    /// The rows of a vocabulary, by id or alias, and its tree if that serves.
    Vocabulary(String),
    Dataset(String),
    /// A collection's rows, for its new words.
    Collection(String),
    /// A dataset's images, to be added to a collection.
    Images {
        dataset: String,
        collection: String,
    },
}

#[derive(Default)]
pub struct Submission {
    pub name: Option<String>,
    pub options: BuildOptions,
    pub idempotency_key: Option<String>,
}

/// A job on its way into the queue.
pub(crate) struct Draft {
    pub submission: Submission,
    pub vocab_id: String,
    /// Set when there is an idempotency key.
    fingerprint: Option<String>,
}

impl Draft {
    /// For a job that the service itself starts.
    pub fn unasked(name: String) -> Self {
        let submission = Submission { name: Some(name), ..Default::default() };
        Self { submission, vocab_id: new_id(), fingerprint: None }
    }
}

impl Service {
    pub async fn submit(&self, submission: Submission, source: RowSource) -> Result<Job, Error> {
        // Keypoints are no use to a build, and no part of a fingerprint.
        let source = match source {
            RowSource::Upload(upload) => RowSource::Upload(upload.without_keypoints()),
            stored => stored,
        };
        let (fingerprint, source) = match submission.idempotency_key {
            Some(_) => {
                fingerprint(&submission, source).await.map(|(hash, source)| (Some(hash), source))?
            }
            None => (None, source),
        };
        let draft = Draft { submission, vocab_id: new_id(), fingerprint };
        if let Some(earlier) = self.earlier_job(&draft).await? {
            return Ok(earlier);
        }
        let queued = match source {
            RowSource::Upload(upload) => self.queue_upload(&draft, upload).await,
            RowSource::Vocabulary(parent) => self.queue_recut(&draft, &parent).await,
            RowSource::Dataset(id) => self.queue_dataset(&draft, &id).await,
            RowSource::Collection(id) => self.queue_retraining(&draft, &id).await,
            RowSource::Images { dataset, collection } => {
                self.queue_adding(&draft, &collection, &dataset).await
            }
        };
        match queued {
            Ok(record) => {
                tracing::info!(job = record.id, "job queued");
                self.wake_workers();
                Job::new(record, None)
            }
            // A request with the same key may have got in first.
            Err(error) => self.earlier_job(&draft).await?.ok_or(error),
        }
    }

    /// The settings that a job would get from these `options`, for the rows of `input`.
    pub fn resolve_settings(
        &self,
        options: BuildOptions,
        input: &Input,
    ) -> Result<Settings, Error> {
        let submission = Submission { options, ..Default::default() };
        let draft = Draft { submission, vocab_id: new_id(), fingerprint: None };
        let settings = self.draft_document(&draft, input.clone(), None)?.settings.parse()?;
        // These two say where `sample` came from, which does not change the job.
        Ok(Settings { sample_is_default: false, sample_is_fitted: false, ..settings })
    }

    async fn earlier_job(&self, draft: &Draft) -> Result<Option<Job>, Error> {
        let Some(key) = &draft.submission.idempotency_key else { return Ok(None) };
        match self.store.database.read().await?.job_with_key(key).await? {
            Some(record) if record.fingerprint == draft.fingerprint => {
                self.describe_job(record).map(Some)
            }
            Some(record) => Err(Error::new(
                Code::IdempotencyMismatch,
                format!(
                    "this Idempotency-Key made job {}, from other rows or options; use a new key",
                    record.id
                ),
            )),
            None => Ok(None),
        }
    }

    async fn queue_upload(&self, draft: &Draft, upload: Decoded) -> Result<JobRecord, Error> {
        let job = self.draft_document(draft, upload.input.clone(), None)?;
        let (plan, rows) = (job.plan()?, Arc::clone(&upload.rows));
        let held =
            blocking(move || Ok(plan.check_rows(&rows).map(|()| plan.held_memory(&rows))?));
        // A job that starts at once keeps the decoded rows, if they fit beside its build.
        let held = Some(held.await?).filter(|&held| held <= self.config.memory_limit);

        let file = self.store_rows(&upload.rows).await?;
        let transaction = async {
            let mut session = self.store.database.write().await?;
            session.add_file_ref(&draft.vocab_id, FileRole::Rows, "", &file).await?;
            self.enqueue(session, draft, &job, held.unwrap_or(0)).await
        };
        let record = self.commit_or_discard(&file, transaction).await?;
        if held.is_some() {
            self.running.offer_rows(&record.id, upload);
        }
        Ok(record)
    }

    async fn queue_recut(&self, draft: &Draft, parent: &str) -> Result<JobRecord, Error> {
        let mut session = self.store.database.write().await?;
        let parent = lock_vocabulary(&mut session, parent).await?;
        let VocabularyDocument { input, options, stats, .. } =
            VocabularyDocument::from_json(&parent.document)?;
        if session.copy_file_refs(&parent.id, &draft.vocab_id, FileRole::Rows).await? == 0 {
            return Err(match stats {
                Some(_) => rows_dropped(&parent.id, "from="),
                // It was imported, or is a collection's.
                None => vocabulary::Error::NoTree.into(),
            });
        }
        let job = self.draft_document(draft, input, Some(options))?;
        if job.parent.is_some() {
            session.copy_file_refs(&parent.id, &draft.vocab_id, FileRole::Tree).await?;
        }
        self.enqueue(session, draft, &job, 0).await
    }

    async fn queue_dataset(&self, draft: &Draft, id: &str) -> Result<JobRecord, Error> {
        let mut session = self.lock_dataset(id).await?;
        let input = describe_parts(&mut session, id).await?;
        if input.rows > MAX_ROWS || input.images > Some(MAX_IMAGES) {
            let detail = format!("a job takes at most {MAX_ROWS} rows in {MAX_IMAGES} images");
            return Err(Error::new(Code::UnsuitableRows, detail + "; delete some of the parts"));
        }
        let job = self.draft_document(draft, input, None)?;
        session.copy_file_refs(id, &draft.vocab_id, FileRole::Rows).await?;
        self.enqueue(session, draft, &job, 0).await
    }

    /// Checks the job's options against its rows' shape and the memory limit, and chooses a sample
    /// if the job needs one to fit.
    fn draft_document(
        &self,
        draft: &Draft,
        mut input: Input,
        parent: Option<StoredOptions>,
    ) -> Result<JobDocument, Error> {
        let Submission { name, options, .. } = &draft.submission;
        let inherited = parent.as_ref().map(StoredOptions::parse).transpose()?;
        let options = &options.for_extractor(input.extractor.filter(|_| parent.is_none()));
        let (shape, limit) = (input.shape(), self.config.memory_limit);
        let memory = |plan: &Plan| stored_memory(plan, &input);
        let fitted_sample = options.sample_to_fit(shape, inherited.as_ref(), limit, memory)?;
        let plan = options.plan_fitted(shape, inherited.as_ref(), fitted_sample)?;
        self.check_memory(&plan, options, inherited.as_ref(), &input)?;
        let (mut summary, settings) =
            (input.summary(), plan.settings().with_extractor(input.extractor));
        inherited.iter().for_each(|earlier| summary.forget_build(earlier));
        summary.note_build(options, &settings);
        input.notes = summary.notes;
        // A job that clusters its parent's rows again is stored as an ordinary one.
        let (options, parent) = match &inherited {
            Some(inherited) if !plan.reuses_tree() => (&options.inheriting(inherited), None),
            _ => (options, parent),
        };
        let (options, settings) = (StoredOptions::new(options)?, StoredOptions::new(&settings)?);
        Ok(JobDocument {
            name: name.clone(),
            input,
            options,
            settings,
            parent,
            fitted_sample,
            task: None,
            checks_metric: true,
            result: None,
        })
    }

    /// `held_memory` is what the job needs if it is handed its rows, or 0 if it will not be.
    async fn enqueue(
        &self,
        mut session: Session,
        draft: &Draft,
        job: &JobDocument,
        held_memory: u64,
    ) -> Result<JobRecord, Error> {
        let memory = stored_memory(&job.plan()?, &job.input).max(held_memory);
        let record = self.insert_draft(&mut session, draft, job, memory).await?;
        Ok(session.commit().await.map(|()| record)?)
    }

    pub(crate) async fn insert_draft(
        &self,
        session: &mut Session,
        draft: &Draft,
        job: &JobDocument,
        memory: u64,
    ) -> Result<JobRecord, Error> {
        let limit = self.config.limits.queued_jobs;
        if session.count_jobs(JobState::Queued).await? >= limit {
            let detail = format!("{limit} jobs are queued already; try again when some have run");
            return Err(Error::new(Code::Busy, detail));
        }
        let job = NewJob {
            vocab_id: &draft.vocab_id,
            document: &job.to_json()?,
            memory,
            idempotency: draft
                .submission
                .idempotency_key
                .as_deref()
                .zip(draft.fingerprint.as_deref()),
        };
        session.insert_job(job).await.map_err(|error| match error {
            store::Error::Duplicate => Error::new(Code::Busy, "the key is in use; try again"),
            other => other.into(),
        })
    }
}

/// The fingerprint of a request, and its `source` again.
async fn fingerprint(
    submission: &Submission,
    source: RowSource,
) -> Result<(String, RowSource), Error> {
    let request = Fingerprinter::new(submission.name.clone(), &submission.options)?;
    Ok(match source {
        RowSource::Vocabulary(ref name) => (request.of_stored_rows("from", name)?, source),
        RowSource::Dataset(ref id) => (request.of_stored_rows("dataset", id)?, source),
        RowSource::Collection(ref id) => (request.of_stored_rows("collection", id)?, source),
        RowSource::Images { ref dataset, ref collection } => {
            (request.of_stored_rows(collection, dataset)?, source)
        }
        RowSource::Upload(upload) => {
            let (hash, upload) = blocking(move || request.of_upload(upload)).await?;
            (hash, RowSource::Upload(upload))
        }
    })
}
