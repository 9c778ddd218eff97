//! A request's files as they arrive: in memory while they are small, otherwise on disk.

use std::sync::Arc;

use tempfile::TempPath;
use tokio::io::{AsyncWriteExt, BufWriter};

use super::BodyValues;
use crate::formats::Origin;
use crate::service::{Cost, Error, Permit, Service};
use crate::store::SPOOL_PREFIX;

/// The queries of a lookup are no upload up to this size, if there is room to keep them in memory.
const SMALL_BYTES: u64 = 256 << 10;
/// A body up to this size is kept in memory when there is room.
const MEDIUM_BYTES: u64 = 32 << 20;
const WRITE_BYTES: usize = 256 << 10;
/// Memory for the list of files is admitted in steps of this size.
const LIST_STEP: u64 = 256 << 10;

/// One file of a request.
pub struct SpooledFile {
    /// The file's name, if it came in a form.
    pub name: Option<String>,
    content: Content,
}

enum Content {
    Memory(Vec<u8>),
    Disk(TempPath),
}

impl SpooledFile {
    pub fn origin(&self) -> Origin<'_> {
        match &self.content {
            Content::Memory(bytes) => Origin::Memory(bytes),
            Content::Disk(path) => Origin::File(path),
        }
    }
}

/// What a request says about its body. All but `values` concern only a body that is not a form.
#[derive(Debug, Clone, Default)]
pub struct BodyHints {
    /// What the caller calls it. Its extension may tell the format.
    pub name: String,
    /// Whether it stands for one image, and so may be empty.
    pub is_image: bool,
    /// What to add if it is empty or has lost its line ends, which some clients bring about.
    pub advice_if_mangled: Option<&'static str>,
    /// Receives the members of JSON files that are named like the route's options.
    pub values: Arc<BodyValues>,
}

/// The files of one request. Dropping it removes them.
pub struct Spool {
    pub(crate) hints: BodyHints,
    pub(crate) files: Vec<SpooledFile>,
    pub(crate) size: u64,
    /// How many of the first bytes may stay in memory.
    room: u64,
    /// The last file, if that is on disk.
    open_file: Option<BufWriter<tokio::fs::File>>,
    /// The bytes that `files` takes, without their content.
    listed: u64,
    service: Arc<Service>,
    pub(super) upload: Option<Permit>,
    _buffer: Option<Permit>,
}

impl Service {
    /// A place for a body, whose `length` may be known.
    pub async fn spool_upload(
        self: &Arc<Self>,
        length: Option<u64>,
        hints: BodyHints,
    ) -> Result<Spool, Error> {
        let upload = self.admit(Cost::upload(0)).await?;
        Ok(Spool { upload: Some(upload), ..self.spool(length, hints) })
    }

    /// As [`Self::spool_upload`], except that a small body does not count as an upload.
    pub async fn spool_queries(
        self: &Arc<Self>,
        length: Option<u64>,
        hints: BodyHints,
    ) -> Result<Spool, Error> {
        let mut spool = self.spool(length, hints);
        if length.is_none_or(|length| length > spool.room.min(SMALL_BYTES)) {
            spool.upload = Some(self.admit(Cost::upload(0)).await?);
        }
        Ok(spool)
    }

    fn spool(self: &Arc<Self>, length: Option<u64>, hints: BodyHints) -> Spool {
        let sizes = [length.unwrap_or(MEDIUM_BYTES), SMALL_BYTES];
        let buffer = sizes[..if length.is_some() { 1 } else { 2 }]
            .iter()
            .filter(|&&size| size <= MEDIUM_BYTES)
            .find_map(|&size| self.admit_if_free(Cost::buffer(size)));
        Spool {
            hints,
            files: Vec::new(),
            size: 0,
            room: buffer.as_ref().map_or(0, Permit::bytes),
            open_file: None,
            listed: 0,
            service: Arc::clone(self),
            upload: None,
            _buffer: buffer,
        }
    }
}

impl Spool {
    /// The bytes in all files together.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Begins the next file: one of a form's, or without a name the whole body.
    pub async fn begin(&mut self, name: Option<String>) -> Result<(), Error> {
        self.finish().await?;
        let steps = self.listed / LIST_STEP;
        // Its entry, in a list that may be half empty, its name and its path on the disk.
        self.listed +=
            (2 * size_of::<SpooledFile>() + name.as_ref().map_or(0, String::len) + 128) as u64;
        if self.listed / LIST_STEP > steps
            && let Some(upload) = &self.upload
        {
            self.service.readmit(upload, Cost::upload(self.listed + LIST_STEP)).await?;
        }
        let capacity = if name.is_none() { self.room as usize } else { 0 };
        self.files
            .push(SpooledFile { name, content: Content::Memory(Vec::with_capacity(capacity)) });
        Ok(())
    }

    /// Adds to the file that was begun last.
    pub async fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let last = self.files.last_mut().ok_or_else(|| Error::internal("no file was begun"))?;
        self.size += bytes.len() as u64;
        if let Content::Memory(kept) = &mut last.content {
            if self.size <= self.room {
                kept.extend_from_slice(bytes);
                return Ok(());
            }
            let created = tempfile::Builder::new()
                .prefix(SPOOL_PREFIX)
                .tempfile_in(self.service.spool_folder())?;
            let (file, path) = created.into_parts();
            let file = self.open_file.insert(BufWriter::with_capacity(WRITE_BYTES, file.into()));
            file.write_all(kept).await?;
            last.content = Content::Disk(path);
        }
        if let Some(file) = &mut self.open_file {
            file.write_all(bytes).await?;
        }
        Ok(())
    }

    /// Completes the file that was begun last.
    pub(crate) async fn finish(&mut self) -> Result<(), Error> {
        if let Some(mut file) = self.open_file.take() {
            file.flush().await?;
        }
        Ok(())
    }
}
