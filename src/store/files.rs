//! Immutable files by name, streamed to and from blocking code.

use std::io::{self, BufReader, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::local::LocalFileSystem;
use object_store::memory::InMemory;
use object_store::{GetResultPayload, ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio_util::io::{StreamReader, SyncIoBridge};
use url::Url;

use super::download::Download;
use super::folder::is_nearly_full;
use super::upload::{BlockingUpload, MIN_PART_BYTES};
use super::{Error, new_id, s3};

/// An open file. Reading blocks, so it belongs off the async runtime.
pub type FileReader = Box<dyn Read + Send>;

pub struct Files {
    objects: Arc<dyn ObjectStore>,
    folder: Option<PathBuf>,
    /// No write has been tried on a remote store yet, or the last one found it unavailable.
    writes_in_doubt: AtomicBool,
}

impl Files {
    fn new(objects: impl ObjectStore, folder: Option<PathBuf>) -> Self {
        Self { objects: Arc::new(objects), folder, writes_in_doubt: AtomicBool::new(false) }
    }

    pub(super) fn in_memory() -> Self {
        Self::new(InMemory::new(), None)
    }

    pub(super) fn in_folder(path: &Path) -> Result<Self, Error> {
        std::fs::create_dir_all(path)?;
        let objects = LocalFileSystem::new_with_prefix(path)?.with_fsync(true);
        Ok(Self::new(objects, Some(path.to_owned())))
    }

    pub(super) fn at_url(url: &str) -> Result<Self, Error> {
        let bad_url =
            || Error::Failed("the store URL must be s3://BUCKET/PREFIX or file:///FOLDER".into());
        let url = Url::parse(url).map_err(|_| bad_url())?;
        match url.scheme() {
            "s3" => Ok(Self { writes_in_doubt: true.into(), ..Self::new(s3::open(&url)?, None) }),
            "file" => Self::in_folder(&url.to_file_path().map_err(|()| bad_url())?),
            _ => Err(bad_url()),
        }
    }

    /// Durably stores what `content` writes, or else nothing, and returns its length. `content` runs
    /// on a blocking thread.
    pub async fn write(
        &self,
        name: &str,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
    ) -> Result<u64, Error> {
        let upload = BlockingUpload::new(Arc::clone(&self.objects), name.into(), MIN_PART_BYTES);
        let written = tokio::task::spawn_blocking(move || upload.run(content));
        let written = written.await.map_err(io::Error::other)?.map_err(Error::from);
        let is_unavailable = matches!(written, Err(Error::Unavailable(_)));
        self.writes_in_doubt.store(is_unavailable, Ordering::Relaxed);
        let length = written?;
        if self.folder().is_some_and(is_nearly_full) {
            self.remove(vec![name.to_owned()]).await?;
            return Err(Error::Full);
        }
        Ok(length)
    }

    pub async fn open(&self, name: &str) -> Result<FileReader, Error> {
        let found = self.objects.get(&name.into()).await?;
        Ok(match found.payload {
            GetResultPayload::File(file, _) => Box::new(BufReader::new(file)),
            GetResultPayload::Stream(chunks) => {
                let objects = Arc::clone(&self.objects);
                let download = Download { objects, path: name.into(), rest: found.range, chunks };
                let chunks = download.into_stream().map_err(io::Error::other);
                Box::new(SyncIoBridge::new(StreamReader::new(chunks)))
            }
        })
    }

    /// A stretch of a file. It is [`Error::Missing`] if the file is too short for it.
    pub async fn read_range(&self, name: &str, range: Range<u64>) -> Result<Bytes, Error> {
        let path = name.into();
        match self.objects.get_range(&path, range.clone()).await {
            Ok(bytes) if bytes.len() as u64 == range.end - range.start => Ok(bytes),
            Err(error) if self.objects.head(&path).await?.size >= range.end => Err(error.into()),
            _ => Err(Error::Missing),
        }
    }

    /// Writes an empty file if writes are in doubt, since a store may allow reads and refuse writes.
    pub(super) async fn check_writes(&self) -> Result<(), Error> {
        if self.writes_in_doubt.load(Ordering::Relaxed) {
            let name = format!("{}.probe", new_id());
            self.objects.put(&name.as_str().into(), Bytes::new().into()).await?;
            self.writes_in_doubt.store(false, Ordering::Relaxed);
            if let Err(error) = self.remove(vec![name]).await {
                tracing::warn!(%error, "cannot remove files");
            }
        }
        Ok(())
    }

    pub(super) async fn read_small(&self, name: &str) -> Result<Bytes, Error> {
        Ok(self.objects.get(&name.into()).await?.bytes().await?)
    }

    pub(super) async fn list(&self) -> Result<Vec<ObjectMeta>, Error> {
        Ok(self.objects.list_with_delimiter(None).await?.objects)
    }

    pub(super) async fn remove(&self, names: Vec<String>) -> Result<(), Error> {
        let paths = stream::iter(names).map(|name| Ok(name.into()));
        let mut results = self.objects.delete_stream(paths.boxed());
        while let Some(result) = results.next().await {
            match result.map_err(Error::from) {
                Ok(_) | Err(Error::Missing) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The folder that holds the files, if they are in one.
    pub(super) fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }
}
