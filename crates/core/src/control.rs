//! How a caller watches and cancels a long computation.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

/// The computation stopped because [`Control::cancel`] was called.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

/// The stages of a build, in order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Sampling and normalising the rows.
    #[default]
    Preparing,
    /// Building the tree.
    Clustering,
    /// Turning the tree into words.
    Cutting,
    /// Moving the words to the means of their nearest rows.
    Refining,
    /// Building the words' index, and measuring them.
    Indexing,
}

impl Phase {
    /// Its name in lower case, as it is serialised.
    ///
    /// ```
    /// assert_eq!(visword_core::control::Phase::Cutting.name(), "cutting");
    /// ```
    pub fn name(self) -> &'static str {
        ["preparing", "clustering", "cutting", "refining", "indexing"][self as usize]
    }
}

/// How far a build has come.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Progress {
    /// What the build is doing.
    pub phase: Phase,
    /// The estimated share of the whole build's time that has passed. It never falls.
    pub fraction: f64,
}

/// Lets a program that runs many computations at once decide which of them gets the cores.
///
/// ```
/// use std::sync::{Arc, Mutex};
/// use visword_core::control::{Control, Scheduler};
///
/// #[derive(Debug, Default)]
/// struct OneAtATime(Mutex<()>);
///
/// impl Scheduler for OneAtATime {
///     fn run_batch(&self, batch: &mut dyn FnMut()) {
///         let _turn = self.0.lock();
///         batch();
///     }
/// }
/// assert!(Control::with_scheduler(Arc::new(OneAtATime::default())).check().is_ok());
/// ```
pub trait Scheduler: Debug + Send + Sync {
    /// Calls `batch` once: lookups that take all threads of the current pool for up to about 0.2 s.
    fn run_batch(&self, batch: &mut dyn FnMut()) {
        batch();
    }

    /// Called on whichever thread checks for cancellation. It may block for a moment.
    fn give_way(&self) {}
}

#[derive(Debug, Default)]
struct Shared {
    scheduler: Option<Arc<dyn Scheduler>>,
    cancelled: AtomicBool,
    progress: Mutex<Progress>,
}

/// A handle on one computation. Clones share its progress and its cancellation.
///
/// ```
/// use visword_core::{Control, DescriptorsView, Error, Vocabulary};
///
/// let (rows, control) = (DescriptorsView::from_bytes(1, &[2, 7, 9])?, Control::new());
/// let builder = Vocabulary::builder().control(control.clone());
/// builder.build(rows)?;
/// assert_eq!(control.progress().fraction, 1.0);
///
/// // Usually from another thread, while the build runs.
/// control.cancel();
/// assert!(control.check().is_err());
/// assert!(matches!(builder.build(rows), Err(Error::Cancelled)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Control {
    shared: Arc<Shared>,
    /// The stretch of the whole that this handle's reports cover.
    span: Range<f64>,
}

impl Default for Control {
    fn default() -> Self {
        Self { shared: Arc::default(), span: 0.0..1.0 }
    }
}

impl Control {
    /// A handle for a computation that has not begun.
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`Self::new`], for a computation that shares the cores as `scheduler` says.
    pub fn with_scheduler(scheduler: Arc<dyn Scheduler>) -> Self {
        let shared = Shared { scheduler: Some(scheduler), ..Shared::default() };
        Self { shared: Arc::new(shared), ..Self::default() }
    }

    /// Asks the computation to stop soon.
    pub fn cancel(&self) {
        self.shared.cancelled.store(true, Ordering::Relaxed);
    }

    /// Fails if the computation has been cancelled.
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.shared.cancelled.load(Ordering::Relaxed) {
            return Err(Cancelled);
        }
        if let Some(scheduler) = &self.shared.scheduler {
            scheduler.give_way();
        }
        Ok(())
    }

    /// Runs a brief parallel `batch` when the scheduler allows, unless cancelled by then.
    pub fn run_batch<T>(&self, mut batch: impl FnMut() -> T) -> Result<T, Cancelled> {
        let mut result = Err(Cancelled);
        let mut run = || result = self.check().map(|()| batch());
        match &self.shared.scheduler {
            Some(scheduler) => scheduler.run_batch(&mut run),
            None => run(),
        }
        result
    }

    /// How far the computation has come.
    pub fn progress(&self) -> Progress {
        *self.lock()
    }

    /// A handle for a step that covers `part` of this one's work.
    pub fn part(&self, part: Range<f64>) -> Self {
        Self {
            shared: Arc::clone(&self.shared),
            span: self.place(part.start)..self.place(part.end),
        }
    }

    /// A handle that can be cancelled but whose reports move nothing.
    pub fn muted(&self) -> Self {
        self.part(0.0..0.0)
    }

    /// Records that the computation has begun a phase.
    pub fn enter(&self, phase: Phase) {
        self.lock().phase = phase;
    }

    /// Records that `fraction` of this handle's work is done, and checks for cancellation.
    pub fn report(&self, fraction: f64) -> Result<(), Cancelled> {
        if !self.span.is_empty() {
            let mut progress = self.lock();
            progress.fraction = progress.fraction.max(self.place(fraction));
        }
        self.check()
    }

    /// A counter for `total` items of work that several threads do.
    pub(crate) fn counter(&self, total: usize) -> Counter<'_> {
        Counter { control: self, done: AtomicUsize::new(0), total }
    }

    fn place(&self, fraction: f64) -> f64 {
        self.span.start + fraction.clamp(0.0, 1.0) * (self.span.end - self.span.start)
    }

    fn lock(&self) -> MutexGuard<'_, Progress> {
        self.shared.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Counts finished items of work, and reports their share as progress.
pub(crate) struct Counter<'a> {
    control: &'a Control,
    done: AtomicUsize,
    total: usize,
}

impl Counter<'_> {
    /// Reports more items done, and checks for cancellation.
    pub fn add(&self, items: usize) -> Result<(), Cancelled> {
        let done = self.done.fetch_add(items, Ordering::Relaxed) + items;
        self.control.report(done as f64 / self.total as f64)
    }
}
