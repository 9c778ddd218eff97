//! Taking jobs from the queue, and requeuing those whose workers died.

use std::collections::HashSet;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, MaybeDone, OptionFuture, maybe_done};
use tokio::sync::{Notify, Semaphore};
use tokio::time::sleep;
use tracing::Instrument;

use super::attempt::Claim;
use crate::service::documents::{Document, JobDocument, JobFailure};
use crate::service::storage::RETRY_DELAY;
use crate::service::{Code, Cost, Error, Permit, Service};
use crate::store::{self, JobRecord, Lane, Session};

/// How often an idle worker looks for jobs that other nodes have queued.
const POLL: Duration = Duration::from_millis(100);
const MAX_DEATHS: i64 = 3;
/// How many queued jobs a worker looks through at a time for one that no other worker has locked.
const CANDIDATES: usize = 64;

/// The ids of queued jobs whose options only a newer worker knows.
type TooNew = HashSet<String>;

/// The oldest job's cost, and its place in the line for memory, which it keeps between looks at the queue.
type Admission<'a> = (Cost, MaybeDone<BoxFuture<'a, Result<Permit, Error>>>);

enum Queue {
    Claimed(Box<Claim>),
    Empty,
    /// The oldest job must wait for memory, and the others wait behind it.
    WaitingForMemory,
}

impl Service {
    /// Starts each lane's jobs in the order they came, as workers and memory allow, until the service stops.
    pub(crate) async fn dispatch(self: Arc<Self>) {
        // A lone node that started on a full disk may not have requeued its interrupted jobs yet.
        while !self.store.is_shared() && self.requeue_lapsed_jobs(Duration::MAX).await.is_err() {
            if self.stopping.run_until_cancelled(sleep(RETRY_DELAY)).await.is_none() {
                return;
            }
        }
        tokio::join!(
            self.serve_lane(Lane::Ordinary, self.config.workers),
            self.serve_lane(Lane::Brief, 1)
        );
    }

    /// Has each lane look at its queue.
    pub(crate) fn wake_workers(&self) {
        self.job_queued.iter().for_each(Notify::notify_one);
    }

    async fn serve_lane(self: &Arc<Self>, lane: Lane, workers: usize) {
        let workers = Arc::new(Semaphore::new(workers));
        let free_worker =
            || self.stopping.run_until_cancelled(Arc::clone(&workers).acquire_owned());
        let mut too_new = TooNew::new();
        while let Some(Ok(worker)) = free_worker().await {
            let Some(claim) = self.next_job(lane, &mut too_new).await else { break };
            let span =
                tracing::info_span!("job", id = claim.record.id, attempt = claim.record.attempt);
            let service = Arc::clone(self);
            let work = async move {
                service.run(*claim).await;
                drop(worker);
            };
            self.tasks.spawn(work.instrument(span));
        }
    }

    async fn next_job(&self, lane: Lane, too_new: &mut TooNew) -> Option<Box<Claim>> {
        let mut admission = None;
        while !self.stopping.is_cancelled() {
            let queue = self.try_claim(lane, too_new, &mut admission).await;
            match queue {
                Ok(Queue::Claimed(claim)) => return Some(claim),
                Ok(Queue::Empty) if lane == Lane::Ordinary => self.running.await_offer(),
                Ok(Queue::Empty | Queue::WaitingForMemory) => {}
                Err(ref error) => tracing::warn!(%error, "cannot take a job from the queue"),
            }
            if !matches!(queue, Ok(Queue::WaitingForMemory)) {
                admission = None;
            }
            let admitted = OptionFuture::from(admission.as_mut().map(|(_, permit)| permit));
            tokio::select! {
                () = self.job_queued[lane as usize].notified() => {}
                Some(()) = admitted => {}
                () = sleep(POLL), if self.store.is_shared() && queue.is_ok() => {}
                () = sleep(RETRY_DELAY), if queue.is_err() => {}
                () = self.stopping.cancelled() => {}
            }
        }
        None
    }

    async fn try_claim<'a>(
        &'a self,
        lane: Lane,
        too_new: &mut TooNew,
        admission: &mut Option<Admission<'a>>,
    ) -> Result<Queue, store::Error> {
        let offer = (lane == Lane::Ordinary).then(|| self.running.take_offer()).flatten();
        let mut session = self.store.database.write().await?;
        let Some(next) = lock_next_job(&mut session, lane, too_new).await? else {
            return session.commit().await.map(|()| Queue::Empty);
        };
        // A job above the limit is claimed all the same, to be failed with the reason.
        let memory = if next.memory > self.config.memory_limit { 0 } else { next.memory };
        let cost = if lane == Lane::Brief { Cost::brief_job(memory) } else { Cost::job(memory) };
        admission.take_if(|(asked, _)| *asked != cost);
        let (_, permit) =
            admission.get_or_insert_with(|| (cost, maybe_done(self.admit(cost).boxed())));
        let _ = futures_util::poll!(&mut *permit);
        let Some(Ok(permit)) = Pin::new(permit).take_output() else {
            return session.commit().await.map(|()| Queue::WaitingForMemory);
        };
        let record = session.claim(&next.id, self.config.limits.lease).await?;
        session.commit().await?;
        let rows = offer.filter(|(job_id, _)| *job_id == record.id).map(|(_, rows)| rows);
        Ok(Queue::Claimed(Box::new(Claim { record, rows, permit })))
    }

    /// Requeues the jobs whose leases end within `margin`, or fails them at their third death.
    pub(crate) async fn requeue_lapsed_jobs(&self, margin: Duration) -> Result<(), Error> {
        let died = JobFailure::from(&Error::new(
            Code::WorkerDied,
            "the job's worker died three times; if it ran out of memory, lower --memory-limit \
             to what the machine can spare",
        ))
        .to_json()?;
        let requeue = || async {
            let mut session = self.store.database.write().await?;
            let (lapsed, mut files) = (session.lapsed_jobs(margin).await?, Vec::new());
            for job in &lapsed {
                match job.deaths + 1 < MAX_DEATHS {
                    true => session.requeue(&job.lease(), true).await?,
                    false => files.extend(session.fail(&job.lease(), &died).await?),
                }
            }
            Ok(session.commit().await.map(|()| (lapsed, files))?)
        };
        let (lapsed, files) = self.retry_if_disk_full(requeue).await?;
        self.store.discard(files).await;
        for job in lapsed {
            tracing::warn!(job = job.id, deaths = job.deaths + 1, "a job's worker has died");
            self.wake_workers();
        }
        Ok(())
    }
}

/// Locks the oldest queued job that this version can run and that no other worker has locked.
///
/// A job that is `too_new` is read once, and then never locked again, so that it is always free for
/// a newer worker.
async fn lock_next_job(
    session: &mut Session,
    lane: Lane,
    too_new: &mut TooNew,
) -> Result<Option<JobRecord>, store::Error> {
    loop {
        let queued = session.queued_job_ids(lane, too_new.len() + CANDIDATES).await?;
        let (passed, candidates): (Vec<_>, Vec<_>) =
            queued.into_iter().partition(|id| too_new.contains(id));
        let known = passed.len();
        // This forgets the jobs that have left the queue.
        *too_new = passed.into_iter().collect();
        for id in candidates {
            let Some(job) = session.lock_queued_job(&id).await? else { continue };
            // A damaged document is claimed, so that its job fails and does not wait for ever.
            match JobDocument::from_json(&job.document).map(|document| document.parse_options()) {
                Ok(Err(cause)) => {
                    tracing::warn!(job = id, %cause, "leaving a job to a newer worker");
                    too_new.insert(id);
                }
                Ok(Ok(_)) | Err(_) => return Ok(Some(job)),
            }
        }
        if too_new.len() == known {
            return Ok(None);
        }
    }
}
