//! Work without the GIL, while its caller's thread attends to signals and progress.

use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use visword_core::Control;
use visword_local::Failure;

use crate::error::raise;
use crate::resources::Lease;

const POLL: Duration = Duration::from_millis(50);

/// A function of the share of the work that is done.
pub type Progress = Option<Py<PyAny>>;

/// What running work must heed.
pub struct Task {
    pub control: Control,
    pub memory_limit: u64,
    /// The notes on the input, of which [`run`] turns some into Python warnings.
    notes: Arc<Mutex<Vec<String>>>,
}

impl Task {
    pub fn new(memory_limit: u64) -> Self {
        Self { control: Control::new(), memory_limit, notes: Arc::default() }
    }

    pub fn add_notes(&self, notes: &[String]) {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(notes);
    }

    fn emit_warnings(&self, py: Python<'_>) -> PyResult<()> {
        let notes = std::mem::take(&mut *self.notes.lock().unwrap_or_else(PoisonError::into_inner));
        if !notes.is_empty() {
            py.import("visword._warnings")?.call_method1("emit_note_warnings", (notes,))?;
        }
        Ok(())
    }

    /// For a step that covers `part` of the progress.
    pub fn part(&self, part: Range<f64>) -> Self {
        Self { control: self.control.part(part), notes: Arc::clone(&self.notes), ..*self }
    }
}

/// An exception from a signal's handler or from `progress` cancels the work, and is raised once that has stopped.
pub fn run<T: Send>(
    py: Python<'_>,
    progress: Progress,
    work: impl FnOnce(&Task) -> Result<T, Failure> + Send,
) -> PyResult<T> {
    let lease = Lease::take(py).map_err(raise)?;
    let task = &Task::new(lease.memory_limit());
    let attend = |py: Python<'_>| {
        py.check_signals()?;
        let done = task.control.progress().fraction;
        progress.iter().try_for_each(|show| show.call1(py, (done,)).map(drop))
    };
    let outcome = py.detach(|| {
        lease.pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move |_| drop(sender.send(work(task))));
            loop {
                match receiver.recv_timeout(POLL) {
                    Err(RecvTimeoutError::Timeout) => {}
                    // The sender is gone only after a panic, which the scope passes on.
                    ended => return ended.map_err(Failure::system).flatten().map_err(raise),
                }
                // An interpreter that is shutting down has no signals to give.
                Python::try_attach(attend)
                    .unwrap_or(Ok(()))
                    .inspect_err(|_| task.control.cancel())?;
            }
        })
    });
    lease.give_back(py);
    let value = outcome?;
    task.emit_warnings(py)?;
    Ok(value)
}
