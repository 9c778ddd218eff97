//! Streaming a file to the store from blocking code, in parts that grow with the file.

use std::io::{self, Write};
use std::sync::Arc;

use object_store::path::Path;
use object_store::{MultipartUpload, ObjectStore, ObjectStoreExt};
use tokio::runtime::Handle;
use tokio::task::JoinSet;

/// A longer file goes to the store in parts of at least this size.
pub(super) const MIN_PART_BYTES: u64 = 8 << 20;
/// A part is at least 1/1024 of the bytes before it. A file of 5 TiB then has fewer than the 10,000
/// parts that S3 allows, and none over its 5 GiB.
const PART_SIZE_DIVISOR: u64 = 1024;
const MAX_CONCURRENT_PARTS: usize = 2;

/// The size of the part that starts at `offset`.
fn compute_part_size(offset: u64, min_part_bytes: u64) -> u64 {
    (offset / PART_SIZE_DIVISOR).max(min_part_bytes)
}

/// An upper bound on the memory that writing a file of `file_bytes` takes: the parts in flight, the
/// one that is being filled, and a copy of that while its buffer grows.
pub fn estimate_write_memory(file_bytes: u64) -> u64 {
    let buffer_count = MAX_CONCURRENT_PARTS as u64 + 2;
    file_bytes.min(buffer_count * compute_part_size(file_bytes, MIN_PART_BYTES))
}

/// Hands bytes to the store a part at a time, so that a large file is never in memory twice.
pub(super) struct BlockingUpload {
    objects: Arc<dyn ObjectStore>,
    path: Path,
    min_part_bytes: u64,
    runtime: Handle,
    /// Starts once the file has outgrown its first part.
    multipart: Option<Box<dyn MultipartUpload>>,
    parts_in_flight: JoinSet<object_store::Result<()>>,
    part: Vec<u8>,
    /// Where `part` starts in the file.
    offset: u64,
}

impl BlockingUpload {
    /// Must be called within the async runtime.
    pub fn new(objects: Arc<dyn ObjectStore>, path: Path, min_part_bytes: u64) -> Self {
        Self {
            objects,
            path,
            min_part_bytes,
            runtime: Handle::current(),
            multipart: None,
            parts_in_flight: JoinSet::new(),
            part: Vec::new(),
            offset: 0,
        }
    }

    /// Stores what `content` writes, or else nothing, and returns its length.
    pub fn run(
        mut self,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<u64> {
        let runtime = self.runtime.clone();
        let result = content(&mut self)
            .and_then(|()| runtime.block_on(self.complete()).map_err(io::Error::other));
        if result.is_err()
            && let Err(error) = runtime.block_on(self.abort())
        {
            tracing::debug!(%error, "cannot abort an upload to the file store");
        }
        result
    }

    fn part_size(&self) -> usize {
        compute_part_size(self.offset, self.min_part_bytes) as usize
    }

    async fn send_part(&mut self) -> object_store::Result<()> {
        self.wait_for_parts(MAX_CONCURRENT_PARTS - 1).await?;
        let multipart = match &mut self.multipart {
            Some(multipart) => multipart,
            None => self.multipart.insert(self.objects.put_multipart(&self.path).await?),
        };
        self.offset += self.part.len() as u64;
        self.parts_in_flight.spawn(multipart.put_part(std::mem::take(&mut self.part).into()));
        Ok(())
    }

    /// Waits until at most `max_in_flight` parts are still being sent.
    async fn wait_for_parts(&mut self, max_in_flight: usize) -> object_store::Result<()> {
        while self.parts_in_flight.len() > max_in_flight
            && let Some(result) = self.parts_in_flight.join_next().await
        {
            result??;
        }
        Ok(())
    }

    async fn complete(&mut self) -> object_store::Result<u64> {
        let length = self.offset + self.part.len() as u64;
        if self.multipart.is_some() {
            self.send_part().await?;
            self.wait_for_parts(0).await?;
        }
        match &mut self.multipart {
            Some(multipart) => multipart.complete().await?,
            None => self.objects.put(&self.path, std::mem::take(&mut self.part).into()).await?,
        };
        Ok(length)
    }

    async fn abort(&mut self) -> object_store::Result<()> {
        self.parts_in_flight.shutdown().await;
        match &mut self.multipart {
            Some(multipart) => multipart.abort().await,
            None => Ok(()),
        }
    }
}

impl Write for BlockingUpload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !bytes.is_empty() && self.part.len() == self.part_size() {
            self.runtime.clone().block_on(self.send_part()).map_err(io::Error::other)?;
            self.part = Vec::with_capacity(self.part_size());
        }
        let byte_count = bytes.len().min(self.part_size() - self.part.len());
        self.part.extend_from_slice(&bytes[..byte_count]);
        Ok(byte_count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use object_store::memory::InMemory;

    use super::*;

    #[test]
    fn largest_s3_object_fits_the_part_limits_and_the_memory_estimate() {
        let mut offset = 0;
        let mut part_count = 0;
        while offset < 5 << 40 {
            let part_size = compute_part_size(offset, MIN_PART_BYTES);
            assert!((5 << 20..=5 << 30).contains(&part_size), "{part_size} bytes at {offset}");
            offset += part_size;
            part_count += 1;
            let buffered_bytes = offset.min((MAX_CONCURRENT_PARTS as u64 + 1) * part_size);
            assert!(buffered_bytes <= estimate_write_memory(offset));
        }
        assert!(part_count <= 10_000, "{part_count} parts");
        assert_eq!(estimate_write_memory(8 << 30), 32 << 20);
    }

    #[tokio::test]
    async fn file_is_stored_whole_as_its_parts_grow() {
        const MIN_PART_BYTES: u64 = 16;
        for length in [0, 16, 17, 32, 200_000] {
            let objects = Arc::new(InMemory::new());
            let upload = BlockingUpload::new(objects.clone(), "file".into(), MIN_PART_BYTES);
            let expected: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
            let content = expected.clone();
            let write_content = move |out: &mut dyn Write| {
                // `write` accepts at most the rest of a part, so each call here fills one.
                let mut offset = 0;
                let mut part_count = 0;
                while offset < content.len() {
                    offset += out.write(&content[offset..])?;
                    part_count += 1;
                }
                assert!(part_count <= 10_000, "{part_count} parts");
                Ok(())
            };
            let written = tokio::task::spawn_blocking(move || upload.run(write_content)).await;
            assert_eq!(written.unwrap().unwrap(), length);
            let stored = objects.get(&"file".into()).await.unwrap().bytes().await.unwrap();
            assert_eq!(stored, expected);
        }
    }

    #[tokio::test]
    async fn failed_upload_leaves_no_file() {
        let directory = tempfile::tempdir().unwrap();
        let objects = object_store::local::LocalFileSystem::new_with_prefix(&directory).unwrap();
        let upload = BlockingUpload::new(Arc::new(objects), "file".into(), 16);
        let write_content = |out: &mut dyn Write| {
            out.write_all(&[0; 100])?;
            Err(io::Error::other("content failed"))
        };
        let written = tokio::task::spawn_blocking(move || upload.run(write_content)).await;
        assert_eq!(written.unwrap().unwrap_err().to_string(), "content failed");
        assert_eq!(directory.path().read_dir().unwrap().count(), 0);
    }
}
