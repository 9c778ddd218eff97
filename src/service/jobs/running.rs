//! The jobs that run on this node.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use crate::control::Control;
use crate::descriptors::Descriptors;
use crate::service::documents::JobProgress;
use crate::service::{Decoded, lock};
use crate::store::Lease;

/// Below this fraction, the time so far says too little about the rest.
const LEAST_FRACTION_FOR_ETA: f64 = 0.01;

#[derive(Default)]
pub struct Running {
    attempts: Mutex<HashMap<Lease, Monitor>>,
    handover: Mutex<Handover>,
}

/// Lets a job that starts at once keep its decoded rows, instead of reading them back.
#[derive(Default)]
struct Handover {
    worker_is_idle: bool,
    job: Option<(String, Decoded)>,
}

/// A view of one attempt's computation.
#[derive(Clone)]
pub struct Monitor {
    pub control: Control,
    pub started: Instant,
}

impl Monitor {
    pub fn progress(&self) -> JobProgress {
        let progress = self.control.progress();
        let fraction = progress.fraction;
        let remaining = self.started.elapsed().as_secs_f64() * (1.0 - fraction) / fraction;
        JobProgress {
            phase: progress.phase.name().into(),
            fraction: (fraction * 1000.0).floor() / 1000.0,
            eta_seconds: (fraction >= LEAST_FRACTION_FOR_ETA)
                .then(|| (remaining * 10.0).ceil() / 10.0),
        }
    }
}

impl Running {
    pub fn begin(&self, lease: &Lease, control: Control) -> Monitor {
        let monitor = Monitor { control, started: Instant::now() };
        lock(&self.attempts).insert(lease.clone(), monitor.clone());
        monitor
    }

    pub fn end(&self, lease: &Lease) {
        lock(&self.attempts).remove(lease);
    }

    pub fn progress(&self, lease: &Lease) -> Option<JobProgress> {
        lock(&self.attempts).get(lease).map(Monitor::progress)
    }

    pub fn cancel(&self, job_id: &str) {
        let attempts = lock(&self.attempts);
        let of_job = attempts.iter().filter(|(lease, _)| lease.job_id == job_id);
        of_job.for_each(|(_, monitor)| monitor.control.cancel());
    }

    /// Says that a worker has nothing to do, until it calls [`Self::take_offer`].
    pub fn await_offer(&self) {
        lock(&self.handover).worker_is_idle = true;
    }

    pub fn offer_rows(&self, job_id: &str, upload: Decoded) {
        let mut handover = lock(&self.handover);
        if handover.worker_is_idle && handover.job.is_none() {
            handover.job = Some((job_id.to_owned(), upload));
        }
    }

    /// The job that was offered and its rows, whose memory is the job's to count from here on.
    pub fn take_offer(&self) -> Option<(String, Arc<Descriptors>)> {
        let handover = std::mem::take(&mut *lock(&self.handover));
        handover.job.map(|(job_id, upload)| (job_id, upload.rows))
    }
}
