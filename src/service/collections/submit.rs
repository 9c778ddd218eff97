//! Checking a collection's jobs, and queuing them.

use bytesize::ByteSize;

use super::catalog::CollectionDocument;
use super::retraining::Retraining;
use super::tasks::{Parts, Task, TaskKind};
use crate::descriptors::Shape;
use crate::formats::Summary;
use crate::retrieval;
use crate::retrieval::parts::{is_outgrown, retraining_options};
use crate::service::catalog::each_part;
use crate::service::documents::{JobDocument, StoredOptions};
use crate::service::jobs::Draft;
use crate::service::{Code, Error, Input, Service};
use crate::store::{CollectionJob, CollectionRecord, FileRole, JobRecord, Session};
use crate::vocabulary::{BuildOptions, Settings};

/// A job on at most this many values takes a few seconds. A share has about as many.
const BRIEF_VALUES: usize = 1 << 26;
const MAX_SHARES: usize = 256;

/// Narrow rows cost about as much as those of 128 columns, and so does an image.
fn values(shape: Shape, images: usize) -> usize {
    (shape.rows + 100 * images) * shape.dim.max(128)
}

impl Service {
    /// For `POST /jobs?collection=`.
    pub(crate) async fn queue_retraining(
        &self,
        draft: &Draft,
        id: &str,
    ) -> Result<JobRecord, Error> {
        let (mut session, record) = self.lock_collection(id).await?;
        let earlier: BuildOptions = CollectionDocument::of(&record)?.options.parse()?;
        let earlier = Settings {
            normalize: earlier.normalize.unwrap_or_default(),
            metric: earlier.metric.unwrap_or_default(),
            ..Settings::default()
        };
        let options = retraining_options(&draft.submission.options, Some(&earlier));
        let job = self.insert_retraining(&mut session, draft, &record, options, true).await?;
        Ok(session.commit().await.map(|()| job)?)
    }

    /// Queues the retraining of a locked collection that has outgrown its own words, and notes that in
    /// its `document`. Returns whether it did.
    pub(super) async fn queue_growth(
        &self,
        session: &mut Session,
        record: &CollectionRecord,
        document: &mut CollectionDocument,
    ) -> Result<bool, Error> {
        let is_due = !document.keeps_words && is_outgrown(document.trained_rows, record.row_count);
        if !is_due || !session.jobs_of_collection(&record.id, true).await?.is_empty() {
            return Ok(false);
        }
        // If this one fails, the next is at twice the size.
        document.trained_rows = record.row_count;
        let draft =
            Draft::unasked(format!("growth of {}", record.name.as_ref().unwrap_or(&record.id)));
        match self
            .insert_retraining(session, &draft, record, document.get_growth_options()?, false)
            .await
        {
            Err(error)
                if matches!(
                    error.code,
                    Code::OverMemoryLimit | Code::Busy | Code::UnsuitableRows
                ) =>
            {
                tracing::warn!(%error, collection = record.id, "the collection keeps the words that it has outgrown");
                Ok(false)
            }
            queued => queued.map(|_| true),
        }
    }

    async fn insert_retraining(
        &self,
        session: &mut Session,
        draft: &Draft,
        record: &CollectionRecord,
        options: BuildOptions,
        is_requested: bool,
    ) -> Result<JobRecord, Error> {
        let planned =
            Retraining::new(&self.config, record, options, None, self.config.memory_limit / 2)?;
        // The rows may grow before it starts, but its memory may not.
        let task = Task {
            collection_id: record.id.clone(),
            kind: TaskKind::Retrain { is_requested },
            room: planned.room.min(planned.memory),
        };
        let input =
            Summary { shape: planned.shape, images: Some(record.images), ..Summary::default() }
                .into();
        let job = document(draft, input, &planned.options, &planned.settings, task)?;
        let is_brief = values(planned.shape, record.images) <= BRIEF_VALUES
            && planned
                .settings
                .words
                .is_some_and(|words| words * 20 <= planned.shape.rows.max(20_000))
            && planned.options.exact != Some(true)
            && planned.options.algorithm.is_none();
        let link = CollectionJob {
            collection_id: &record.id,
            parent_id: None,
            is_brief,
            is_automatic: !is_requested,
        };
        self.insert_task(session, draft, &job, planned.memory, link).await
    }

    /// For `POST /collections/{id}/images?dataset=`.
    pub(crate) async fn queue_adding(
        &self,
        draft: &Draft,
        id: &str,
        dataset: &str,
    ) -> Result<JobRecord, Error> {
        self.reset_if_empty(id, None).await?;
        let mut session = self.lock_dataset(dataset).await?;
        let record =
            session.lock_collection(id).await?.ok_or_else(|| self.collection_not_found(id))?;
        let (collection, mut all, mut largest) =
            (CollectionDocument::of(&record)?, Summary::default(), 0);
        each_part(&mut session, dataset, |part| {
            all.add(&part.input.summary());
            // While a part is read, its keypoints are there twice.
            largest = largest.max(part.input.shape().size_in_bytes() + 32 * part.input.rows as u64);
        })
        .await?;
        let (shape, images) = (all.shape, all.images.unwrap_or(0));
        if shape.rows > 0 && collection.dim > 0 && shape.dim != collection.dim {
            let name = format!("of dataset {dataset}");
            return Err(retrieval::Error::Width {
                name,
                found: shape.dim,
                expected: collection.dim,
            }
            .into());
        }
        let total = values(shape, images);
        let (share, mut shares, mut filled) =
            (BRIEF_VALUES.max(total / MAX_SHARES), vec![Parts::default()], 0);
        each_part(&mut session, dataset, |part| {
            filled += values(part.input.shape(), part.input.images.unwrap_or(1));
            shares.last_mut().into_iter().for_each(|last| last.count += 1);
            if filled >= share {
                shares.push(Parts { after: Some(part.name), count: 0 });
                filled = 0;
            }
        })
        .await?;
        shares.retain(|share| share.count > 0);

        let room = self.config.memory_limit.saturating_sub(largest) / 2;
        let retraining =
            Retraining::before_adding(&self.config, &record, &all.clone().into(), room)?;
        let (words, training) = retraining
            .as_ref()
            .map_or((collection.words, 0), |it| (it.settings.words.unwrap_or(0), it.memory));
        let share_memory =
            largest + self.config.indexing_memory(shape, images / shares.len().max(1), words);
        let memory = largest + training.max(self.config.indexing_memory(shape, images, words));
        let task = Task {
            collection_id: id.to_owned(),
            kind: TaskKind::Add { shares, share_memory },
            room: room.min(memory),
        };
        let options: BuildOptions = collection.options.parse()?;
        let settings = Settings {
            normalize: options.normalize.unwrap_or_default(),
            metric: options.metric.unwrap_or_default(),
            ..Settings::default()
        };
        let job = document(draft, all.into(), &options, &settings, task)?;
        session.copy_file_refs(dataset, &draft.vocab_id, FileRole::Rows).await?;
        let link = CollectionJob {
            collection_id: id,
            parent_id: None,
            is_brief: total < BRIEF_VALUES,
            is_automatic: false,
        };
        let job = self.insert_task(&mut session, draft, &job, memory, link).await?;
        Ok(session.commit().await.map(|()| job)?)
    }

    async fn insert_task(
        &self,
        session: &mut Session,
        draft: &Draft,
        job: &JobDocument,
        memory: u64,
        link: CollectionJob<'_>,
    ) -> Result<JobRecord, Error> {
        self.check_task_memory(memory)?;
        let record = self.insert_draft(session, draft, job, memory).await?;
        Ok(session.link_job(&record.id, link).await.map(|()| record)?)
    }

    /// Refuses a task that could not run even alone.
    pub(crate) fn check_task_memory(&self, memory: u64) -> Result<(), Error> {
        let (needed, limit) = (ByteSize(memory), ByteSize(self.config.memory_limit));
        let detail = format!(
            "the job needs an estimated {needed} of memory and the limit is {limit}; ask for fewer words, \
             use smaller parts, or raise --memory-limit"
        );
        if needed <= limit { Ok(()) } else { Err(Error::new(Code::OverMemoryLimit, detail)) }
    }
}

fn document(
    draft: &Draft,
    input: Input,
    options: &BuildOptions,
    settings: &Settings,
    task: Task,
) -> Result<JobDocument, Error> {
    let (options, settings) = (StoredOptions::new(options)?, StoredOptions::new(settings)?);
    let name = draft.submission.name.clone();
    Ok(JobDocument {
        name,
        input,
        options,
        settings,
        parent: None,
        fitted_sample: None,
        task: Some(task),
        checks_metric: true,
        result: None,
    })
}
