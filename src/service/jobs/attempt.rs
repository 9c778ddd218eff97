//! One attempt at a job: load, build, write the files, commit.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::time::sleep;

use super::build::{BuildOutput, BuildRows, run_build};
use super::running::Monitor;
use crate::cluster::Dendrogram;
use crate::descriptors::Descriptors;
use crate::service::documents::{Document, JobDocument, JobFailure, VocabularyDocument};
use crate::service::storage::RETRY_DELAY;
use crate::service::stored_rows::{OnOutage, StoredRows};
use crate::service::{Code, Error, FaultPoint, Permit, Service, blocking};
use crate::store::{FileRole, JobRecord, Lease, NewFile};
use crate::vocabulary::{self, Plan, file};

/// Often enough that a cancellation on another node is felt within a second.
const HEARTBEAT: Duration = Duration::from_millis(400);
/// How long a service that is stopping waits for a finished build to be stored.
const STORING_GRACE: Duration = Duration::from_secs(3);
const OUTPUT_FILES: [FileRole; 3] = [FileRole::Words, FileRole::Labels, FileRole::Tree];

/// A job that this node has leased.
pub(crate) struct Claim {
    pub record: JobRecord,
    /// The rows, if they are still in memory from the upload.
    pub rows: Option<Arc<Descriptors>>,
    pub permit: Permit,
}

struct Attempt<'a> {
    service: &'a Arc<Service>,
    lease: Lease,
    monitor: Monitor,
}

impl Service {
    pub(crate) async fn run(self: &Arc<Self>, claim: Claim) {
        let lease = claim.record.lease();
        let attempt = Attempt {
            service: self,
            monitor: self.running.begin(&lease, self.threads.build_control()),
            lease,
        };
        let work = AssertUnwindSafe(attempt.work(&claim.record, claim.rows)).catch_unwind();
        let outcome = tokio::select! {
            outcome = work => outcome.unwrap_or_else(|_| Err(Error::internal("the job panicked"))),
            never = attempt.keep_lease() => match never {},
        };
        drop(claim.permit);
        let ending = attempt.record_outcome(outcome).await;
        let elapsed = attempt.monitor.started.elapsed();
        tracing::info!(seconds = elapsed.as_secs_f64(), "job {ending}");
        self.metrics.record_job(ending, elapsed);
        self.running.end(&attempt.lease);
        self.notify_job_ended(&attempt.lease.job_id);
        // The last share of a job has queued that again.
        self.wake_workers();
    }
}

impl Attempt<'_> {
    async fn work(&self, record: &JobRecord, rows: Option<Arc<Descriptors>>) -> Result<(), Error> {
        // A service that stops does not wait for the computation, which may be slow to notice.
        let (document, stopping) = (&record.document, &self.service.stopping);
        if let Some(task) = JobDocument::from_json(document)?.task {
            let work = async {
                self.service.config.faults.reach(FaultPoint::JobClaimed).await?;
                self.service.check_task_memory(record.memory)?;
                let (lease, control) = (self.lease.clone(), self.monitor.control.clone());
                self.service.run_task(task, document.clone(), lease, control).await
            };
            return stopping.run_until_cancelled(work).await.ok_or_else(|| self.interrupt())?;
        }
        let built = stopping.run_until_cancelled(self.build(document, rows)).await;
        let (job, output) = built.ok_or_else(|| self.interrupt())??;
        tokio::select! {
            stored = self.store(&job, document, &output) => stored?,
            () = stopping.cancelled().then(|()| sleep(STORING_GRACE)) => return Err(self.interrupt()),
        }
        self.service.keep_loaded(&self.lease.vocab_id, output.vocabulary);
        Ok(())
    }

    /// Ends the attempt without failing the job.
    fn interrupt(&self) -> Error {
        self.monitor.control.cancel();
        vocabulary::Error::Cancelled.into()
    }

    /// Renews the lease, and stops the build when the lease is lost or the service stops.
    async fn keep_lease(&self) -> Infallible {
        while self.service.stopping.run_until_cancelled(sleep(HEARTBEAT)).await.is_some() {
            match self.renew().await {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => tracing::debug!(%error, "cannot renew the lease"),
            }
        }
        self.monitor.control.cancel();
        std::future::pending().await
    }

    async fn renew(&self) -> Result<bool, Error> {
        let progress = self.monitor.progress().to_json()?;
        let mut session = self.service.store.database.write_lease().await?;
        let held = session.renew(&self.lease, self.service.config.limits.lease, &progress).await?;
        session.commit().await?;
        Ok(held)
    }

    fn is_cancelled(&self) -> bool {
        self.monitor.control.check().is_err()
    }

    /// Repeats a `step` while storage is unavailable, so that an outage does not cost a long build.
    async fn retry_while_unavailable<T, F>(&self, step: impl Fn() -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        loop {
            match step().await {
                Err(error) if error.code == Code::Unavailable && !self.is_cancelled() => {
                    sleep(RETRY_DELAY).await;
                }
                result => return result,
            }
        }
    }

    async fn load_parent_tree(&self, plan: &Plan) -> Result<Option<Dendrogram>, Error> {
        if !plan.reuses_tree() {
            return Ok(None);
        }
        let database = &self.service.store.database;
        let tree = database.read().await?.file(&self.lease.vocab_id, FileRole::Tree).await?;
        let tree = tree.ok_or(vocabulary::Error::NoTree)?;
        self.service.read_stored(&tree, file::read_tree).await.map(Some)
    }

    async fn build(
        &self,
        document: &str,
        rows: Option<Arc<Descriptors>>,
    ) -> Result<(JobDocument, BuildOutput), Error> {
        let (service, control) = (self.service, self.monitor.control.clone());
        service.config.faults.reach(FaultPoint::JobClaimed).await?;
        let job = JobDocument::from_json(document)?;
        let plan = service.plan_within_limit(&job)?;
        let tree = self.retry_while_unavailable(|| self.load_parent_tree(&plan)).await?;
        let stored = || {
            let (owner, shape) = (&self.lease.vocab_id, job.input.shape());
            BuildRows::Stored(StoredRows::new(service, owner, shape, OnOutage::Wait, &control))
        };
        let (rows, threads) = (rows.map_or_else(stored, BuildRows::Held), service.config.threads);
        let extractor = job.input.extractor;
        let output =
            blocking(move || run_build(&plan, &rows, tree.as_ref(), extractor, threads, &control));
        Ok((job, output.await?))
    }

    async fn store(
        &self,
        job: &JobDocument,
        document: &str,
        output: &BuildOutput,
    ) -> Result<(), Error> {
        let faults = &self.service.config.faults;
        let files = self.retry_while_unavailable(|| self.write_files(output)).await?;
        faults.reach(FaultPoint::FilesWritten).await?;
        self.retry_while_unavailable(|| self.commit(job, document, output, &files)).await?;
        faults.reach(FaultPoint::Committed).await
    }

    /// The attempt's number keeps a worker that lost its lease away from its successor's files.
    fn file_name(&self, role: FileRole) -> String {
        format!("{}.{}.{}", self.lease.vocab_id, self.lease.attempt, role.as_str())
    }

    async fn write_files(&self, output: &BuildOutput) -> Result<Vec<(FileRole, NewFile)>, Error> {
        let service = self.service;
        let [words_file, labels_file, tree_file] = OUTPUT_FILES.map(|role| self.file_name(role));
        let (vocabulary, labels) = (Arc::clone(&output.vocabulary), Arc::clone(&output.labels));
        // All three are awaited even if one fails, so that none appears after the clean-up.
        let (words, labels, tree) = tokio::join!(
            service.store_file(words_file, move |out| file::write_vocabulary(&vocabulary, out)),
            service.store_file(labels_file, move |out| file::write_assignment(&labels, out)),
            async {
                let tree = output.tree.clone()?;
                Some(service.store_file(tree_file, move |out| file::write_tree(&tree, out)).await)
            },
        );
        let files = [words?, labels?].into_iter().chain(tree.transpose()?);
        Ok(OUTPUT_FILES.into_iter().zip(files).collect())
    }

    /// Makes the vocabulary and the job's success visible together, if the lease still holds.
    async fn commit(
        &self,
        job: &JobDocument,
        document: &str,
        output: &BuildOutput,
        files: &[(FileRole, NewFile)],
    ) -> Result<(), Error> {
        let BuildOutput { vocabulary, stats, .. } = output;
        let document = JobDocument::replace_field(document, "settings", vocabulary.settings())?;
        let description = VocabularyDocument::new(
            job.name.clone(),
            vocabulary,
            job.input.clone(),
            Some(stats.clone()),
        )?;
        let id = &self.lease.vocab_id;

        let mut session = self.service.store.database.write().await?;
        if !session.succeed(&self.lease, &document).await? {
            return Err(self.interrupt());
        }
        session.insert_vocabulary(id, &description.to_json()?).await?;
        // An older node may have queued the job with a share in a tree that did not serve.
        let unused_tree = match output.tree {
            Some(_) => session.release_role(id, FileRole::Tree).await?,
            None => Vec::new(),
        };
        for (role, file) in files {
            session.add_file_ref(id, *role, "", file).await?;
        }
        session.commit().await?;
        if !unused_tree.is_empty() {
            self.service.store.discard(unused_tree).await;
        }
        Ok(())
    }

    /// Records an attempt that did not commit, and names how the attempt ended.
    async fn record_outcome(&self, outcome: Result<(), Error>) -> &'static str {
        let Err(error) = outcome else { return "succeeded" };
        // What is unavailable now, such as a thread, may be there for the next attempt.
        let may_pass = error.is_transient();
        if may_pass && !self.is_cancelled() {
            sleep(RETRY_DELAY).await;
        }
        let failure = (!self.is_cancelled() && !may_pass).then_some(&error);
        let Service { store, stopping, .. } = &**self.service;
        let mut files = loop {
            match self.service.retry_if_disk_full(|| self.fail_or_requeue(failure)).await {
                Ok(files) => break files,
                Err(error) => tracing::warn!(%error, "cannot record the end of a job"),
            }
            if stopping.run_until_cancelled(sleep(RETRY_DELAY)).await.is_none() {
                return "abandoned";
            }
        };
        files.extend(OUTPUT_FILES.map(|role| self.file_name(role)));
        store.discard(files).await;
        failure.inspect(|error| tracing::warn!(%error, "a job has failed"));
        if failure.is_some() { "failed" } else { "interrupted" }
    }

    /// Fails the job or queues it again; neither has any effect once the lease is lost.
    async fn fail_or_requeue(&self, failure: Option<&Error>) -> Result<Vec<String>, Error> {
        let mut session = self.service.store.database.write().await?;
        let files = match failure {
            Some(error) => session.fail(&self.lease, &JobFailure::from(error).to_json()?).await?,
            None => session.requeue(&self.lease, false).await.map(|()| Vec::new())?,
        };
        Ok(session.commit().await.map(|()| files)?)
    }
}
