//! Downloads that go on from where they broke off.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, TryStreamExt};
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore, Result};
use tokio::time::{Instant, sleep};

/// A download that brings no byte for this long after a break has failed.
const RESUME_TIMEOUT: Duration = Duration::from_secs(10);
const RESUME_DELAY: Duration = Duration::from_millis(250);

/// The store's client resumes only within its time for retries, which is short and counts from the
/// first request. Files never change, so the pieces of several requests fit together.
pub(super) struct Download {
    pub objects: Arc<dyn ObjectStore>,
    pub path: Path,
    /// The bytes of the file that are yet to come.
    pub rest: std::ops::Range<u64>,
    pub chunks: BoxStream<'static, Result<Bytes>>,
}

impl Download {
    pub fn into_stream(self) -> impl Stream<Item = Result<Bytes>> + Send + Unpin {
        Box::pin(stream::try_unfold(self, |mut download| async {
            Ok(download.next_chunk().await?.map(|chunk| (chunk, download)))
        }))
    }

    async fn next_chunk(&mut self) -> Result<Option<Bytes>> {
        let mut next = self.chunks.try_next().await;
        let broke = Instant::now();
        while let Err(error @ object_store::Error::Generic { .. }) = &next
            && broke.elapsed() < RESUME_TIMEOUT
        {
            if self.rest.is_empty() {
                return Ok(None);
            }
            tracing::debug!(%error, offset = self.rest.start, "resuming a download");
            sleep(RESUME_DELAY).await;
            next = self.resume().await;
        }
        let chunk = next?;
        self.rest.start += chunk.as_ref().map_or(0, Bytes::len) as u64;
        Ok(chunk)
    }

    async fn resume(&mut self) -> Result<Option<Bytes>> {
        let options = GetOptions::new().with_range(Some(self.rest.clone()));
        self.chunks = self.objects.get_opts(&self.path, options).await?.into_stream();
        self.chunks.try_next().await
    }
}
