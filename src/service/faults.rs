//! The risky moments, named so that a test can pause or fail the service at each.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FaultPoint {
    /// An upload is in the file store, and no record names it yet.
    UploadStored,
    /// A worker has leased a job and done nothing with it.
    JobClaimed,
    /// A vocabulary's files are in the store, and no record names them yet.
    FilesWritten,
    /// A vocabulary and its job's success have been committed, and no one has been told.
    Committed,
    /// A vocabulary's record is gone, and its files are still there.
    RecordDeleted,
    /// The removal of an image has been committed, and its pack is unchanged.
    ErasureQueued,
    /// The live images of a pack have been copied, and no record names the copy yet.
    PackCopied,
    /// A vocabulary is about to be read into the cache.
    Loading,
}

type Hook = dyn Fn(FaultPoint) -> BoxFuture<'static, Result<(), Error>> + Send + Sync;

/// What happens at each [`FaultPoint`]: by default, nothing.
#[derive(Clone, Default)]
pub struct Faults(Option<Arc<Hook>>);

impl Faults {
    pub fn new<F>(hook: impl Fn(FaultPoint) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), Error>> + Send + 'static,
    {
        Self(Some(Arc::new(move |point| Box::pin(hook(point)))))
    }

    pub(super) async fn reach(&self, point: FaultPoint) -> Result<(), Error> {
        match &self.0 {
            Some(hook) => hook(point).await,
            None => Ok(()),
        }
    }
}
