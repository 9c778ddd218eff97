//! Steps that every user of the store takes in the same way.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use super::{Code, Error, FaultPoint, Service, blocking};
use crate::descriptors::Descriptors;
use crate::store::{FileReader, NewFile, new_id};
use crate::vocabulary::{self, file};

/// How long to wait before storage that did not answer is tried again.
pub(super) const RETRY_DELAY: Duration = Duration::from_secs(1);

impl Service {
    /// Puts what `content` writes in the file store.
    pub(super) async fn store_file(
        &self,
        name: String,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
    ) -> Result<NewFile, Error> {
        Ok(NewFile { bytes: self.store.files.write(&name, content).await?, name })
    }

    pub(super) async fn store_rows(&self, rows: &Arc<Descriptors>) -> Result<NewFile, Error> {
        let rows = Arc::clone(rows);
        self.store_file(format!("{}.rows", new_id()), move |out| file::write_rows(&rows, out)).await
    }

    /// Runs the transaction that adds the first reference to a new `file`, and removes the file if it fails.
    pub(super) async fn commit_or_discard<T>(
        &self,
        file: &NewFile,
        transaction: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let result = async {
            self.config.faults.reach(FaultPoint::UploadStored).await?;
            transaction.await
        }
        .await;
        // A commit whose answer was lost may still have happened, so its file is left to the sweep.
        if result.as_ref().is_err_and(|error| error.code != Code::Unavailable) {
            self.store.discard(vec![file.name.clone()]).await;
        }
        result
    }

    pub(super) async fn read_stored<T: Send + 'static>(
        &self,
        file: &str,
        parse: fn(FileReader) -> Result<T, vocabulary::Error>,
    ) -> Result<T, Error> {
        let reader = self.store.files.open(file).await?;
        blocking(move || Ok(parse(reader)?)).await
    }

    /// Runs a `change` that frees space, and which must therefore work on a full disk too: each time
    /// that it fails for lack of space, some of the ballast is freed.
    pub(super) async fn retry_if_disk_full<T, F>(&self, change: impl Fn() -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        loop {
            match change().await {
                Err(error) if error.code == Code::DiskFull && self.store.free_ballast() => {}
                result => return result,
            }
        }
    }
}
