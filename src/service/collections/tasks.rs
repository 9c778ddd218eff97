//! The jobs of collections: retraining, and adding a dataset.
//!
//! A large dataset is divided into *shares*, which are jobs that callers never see. Any worker stages
//! one, and when all have ended the job itself adds what they list, in one transaction.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::catalog::CollectionDocument;
use super::packs::BATCH_BYTES;
use super::retraining::Retraining;
use super::staging::{Preconditions, Source, Staged};
use super::work::Work;
use crate::control::{Control, Phase};
use crate::descriptors::Descriptors;
use crate::retrieval::{Features, OnCollision};
use crate::service::documents::{Document, JobDocument, JobFailure, JobProgress};
use crate::service::{Code, Error, Service};
use crate::store::{CollectionJob, FileRef, FileRole, JobRecord, Lease, NewJob, Page, new_id};
use crate::vocabulary::envelope::{Kind, Reader, VERSION, Writer};
use crate::vocabulary::file;

const LISTING: Kind = *b"LIST";
const PARTS_PER_PAGE: u32 = 1000;

/// What a job does to a collection.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    pub collection_id: String,
    pub kind: TaskKind,
    /// The memory that any training must fit in.
    pub room: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskKind {
    Retrain {
        is_requested: bool,
    },
    Add {
        shares: Vec<Parts>,
        share_memory: u64,
    },
    Share {
        parts: Parts,
        parent_id: String,
        parent_owner: String,
    },
    /// A task of a newer version. Its job stays queued until a worker of that version claims it.
    #[serde(untagged)]
    Unknown(serde_json::Value),
}

/// Consecutive parts of a dataset.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Parts {
    /// The name of the part before them.
    pub after: Option<String>,
    pub count: usize,
}

impl Service {
    /// One attempt at a job that has a task, whose document is `text`.
    pub(crate) async fn run_task(
        self: &Arc<Self>,
        task: Task,
        text: String,
        lease: Lease,
        control: Control,
    ) -> Result<(), Error> {
        let (id, own) = (task.collection_id.clone(), lease.clone());
        let job_id = lease.job_id.clone();
        let run = move |work: &Work| {
            let job = JobDocument::from_json(&text)?;
            match &task.kind {
                &TaskKind::Retrain { is_requested } => {
                    let record = work.record()?;
                    // Growth goes by the options at present, which a request may have changed.
                    let options = if is_requested {
                        job.options.parse()?
                    } else {
                        CollectionDocument::of(&record)?.get_growth_options()?
                    };
                    let planned =
                        Retraining::new(&work.service.config, &record, options, None, task.room)?;
                    work.retrain(&Retraining { job: Some(text), is_requested, ..planned }, None)
                }
                TaskKind::Add { shares, share_memory } => {
                    work.add_dataset(&own, &job, &text, shares, *share_memory)
                }
                TaskKind::Share { parts, parent_id, parent_owner } => {
                    work.stage_share(&own, (&job, &text), parts, parent_id, parent_owner)
                }
                TaskKind::Unknown(kind) => {
                    Err(Error::internal(format!("claimed the unknown task {kind}")))
                }
            }
        };
        let result = self.work_on(&id, control, Some(lease), run).await;
        // A job that fails is marked so only after this returns. A transient error requeues it.
        let has_failed = result.as_ref().is_err_and(|error| !error.is_transient());
        self.reset_after_change(&id, has_failed.then_some(&job_id)).await;
        result
    }
}

impl Work {
    fn add_dataset(
        &self,
        lease: &Lease,
        job: &JobDocument,
        text: &str,
        shares: &[Parts],
        memory: u64,
    ) -> Result<(), Error> {
        let ended = self.wait(self.session()?.shares(&lease.job_id))?;
        if !ended.is_empty() {
            return self.commit_dataset(self.listed_by(lease, &ended)?, text);
        }
        self.wait(self.service.reset_if_empty(&self.id, Some(&lease.job_id)))?;
        let all = Parts { after: None, count: shares.iter().map(|share| share.count).sum() };
        let source: Source<'_> = &|visit| self.each_batch(&lease.vocab_id, &all, visit);
        let room = job.task.as_ref().map_or(0, |task| task.room);
        if let Some(mut retraining) =
            Retraining::before_adding(&self.service.config, &self.record()?, &job.input, room)?
        {
            retraining.options.metric = retraining.options.metric.or(job.parse_options()?.0.metric);
            self.retrain(&retraining, Some(source))?;
        }
        self.control.enter(Phase::Indexing);
        match shares {
            [] | [_] => self.commit_dataset(vec![self.stage(source, job.input.extractor)?], text),
            _ => self.share_out(lease, job, shares, memory),
        }
    }

    /// A dataset's images have names that its user chose, so they replace those in the collection.
    fn commit_dataset(&self, all_staged: Vec<Staged>, job_document: &str) -> Result<(), Error> {
        let preconditions =
            Preconditions { on_collision: OnCollision::Replace, skipped_images: &[] };
        match self.commit_staged(all_staged, &preconditions, Some(job_document))? {
            Some(_) => Ok(()),
            // A collection keeps its words while a job on it is unfinished, so this one was cancelled.
            None => Err(Error::new(Code::Unavailable, "the collection has discarded its words")),
        }
    }

    fn share_out(
        &self,
        lease: &Lease,
        job: &JobDocument,
        shares: &[Parts],
        memory: u64,
    ) -> Result<(), Error> {
        let (mut session, _) = self.lock()?;
        self.require_lease(self.wait(session.park(lease))?)?;
        self.wait(session.set_progress(&lease.job_id, &progress(0, shares.len())?))?;
        for parts in shares {
            let (parent_id, parent_owner) = (lease.job_id.clone(), lease.vocab_id.clone());
            let kind = TaskKind::Share { parts: parts.clone(), parent_id, parent_owner };
            let task = Some(Task { collection_id: self.id.clone(), kind, room: 0 });
            let document = &JobDocument { task, ..job.clone() }.to_json()?;
            let share = self.wait(session.insert_job(NewJob {
                vocab_id: &new_id(),
                document,
                memory,
                idempotency: None,
            }))?;
            let link = CollectionJob {
                collection_id: &self.id,
                parent_id: Some(&lease.job_id),
                is_brief: false,
                is_automatic: false,
            };
            self.wait(session.link_job(&share.id, link))?;
        }
        self.wait(session.commit())?;
        self.service.wake_workers();
        Ok(())
    }

    /// What it stores belongs to its parent, and so goes if that fails or is cancelled.
    fn stage_share(
        &self,
        lease: &Lease,
        (job, text): (&JobDocument, &str),
        parts: &Parts,
        parent_id: &str,
        owner: &str,
    ) -> Result<(), Error> {
        let staged =
            self.stage(&|visit| self.each_batch(owner, parts, visit), job.input.extractor)?;
        let (name, mut kept) = (self.new_name(FileRole::Listing), staged.packs.clone());
        self.write(&name, move |out| {
            let mut writer = Writer::new(out, LISTING, VERSION)?;
            writer.json(&staged).and_then(|()| writer.finish())
        })?;
        let listing = self.written(|file| file == name)?;

        let mut session = self.wait(self.service.store.database.write())?;
        self.succeed(&mut session, text)?;
        self.hold(&mut session, owner, &kept)?;
        listing.iter().try_for_each(|file| {
            self.wait(session.add_file_ref(owner, FileRole::Listing, &lease.job_id, file))
        })?;
        let shares = self.wait(session.shares(parent_id))?;
        let ended = shares.iter().filter(|share| share.state.has_ended()).count();
        self.wait(session.set_progress(parent_id, &progress(ended, shares.len())?))?;
        kept.extend(listing);
        self.commit(session, &kept, Vec::new())
    }

    /// What a job's `shares` have staged, or the first failure among them.
    fn listed_by(&self, lease: &Lease, shares: &[JobRecord]) -> Result<Vec<Staged>, Error> {
        if let Some(failure) = shares.iter().find_map(|share| share.error.as_deref()) {
            return Err(JobFailure::from_json(failure)?.into());
        }
        let page = Page { after: None, limit: shares.len() as u32 };
        let listings =
            self.wait(self.session()?.file_refs(&lease.vocab_id, FileRole::Listing, &page))?;
        if listings.len() != shares.len() {
            return self.check().and(Err(Error::damaged("a share's listing is missing")));
        }
        let read = |listing: &FileRef| {
            let mut reader =
                Reader::new(self.wait(self.service.store.files.open(&listing.file))?, LISTING)?;
            let staged = reader.json()?;
            Ok(reader.finish().map(|()| staged)?)
        };
        listings.iter().map(read).collect()
    }

    /// Reads `parts` of an `owner`, and hands over the images of a few at a time.
    fn each_batch(
        &self,
        owner: &str,
        parts: &Parts,
        visit: &mut dyn FnMut(&[Features<'_>]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut page, mut left) =
            (Page { after: parts.after.clone(), limit: PARTS_PER_PAGE }, parts.count);
        let (mut batch, mut bytes) = (Vec::<(String, Descriptors)>::new(), 0);
        while left > 0 {
            let files = self.wait(self.session()?.file_refs(owner, FileRole::Rows, &page))?;
            // They go when the job is cancelled.
            self.require_lease(!files.is_empty())?;
            for FileRef { name, file } in files.into_iter().take(left) {
                self.check()?;
                let rows = file::read_rows(self.wait(self.service.store.files.open(&file))?)?;
                (left, bytes, page.after) =
                    (left - 1, bytes + rows.shape().size_in_bytes() + 256, Some(name.clone()));
                batch.push((name, rows));
                if left == 0 || bytes >= BATCH_BYTES as u64 {
                    let images = batch.iter().map(|(name, rows)| Features::all(name, rows));
                    visit(&images.collect::<Result<Vec<_>, _>>()?.concat())?;
                    (batch, bytes) = Default::default();
                }
            }
        }
        Ok(())
    }
}

fn progress(ended: usize, shares: usize) -> Result<String, Error> {
    let fraction = (1000 * ended / (shares + 1)) as f64 / 1000.0;
    JobProgress { phase: Phase::Indexing.name().into(), fraction, eta_seconds: None }.to_json()
}
