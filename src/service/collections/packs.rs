//! The images' rows, keypoints and thumbnails, which a collection keeps in packs of a few megabytes.

use std::ops::Range;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use uuid::Uuid;

use super::damage::{ReadError, log_damage};
use super::work::{WRITES_AT_ONCE, Work};
use crate::descriptors::Descriptors;
use crate::retrieval::Features;
use crate::retrieval::parts::runs;
use crate::service::{Code, Error};
use crate::store::{FileRole, ImageRecord};
use crate::vocabulary::file;

/// Removing an image rewrites the rest of its pack, so packs are small.
pub(super) const PACK_BYTES: usize = 4 << 20;
/// Stored images are read and looked up this many bytes at a time.
pub(super) const BATCH_BYTES: usize = 4 << 20;
const READS_AT_ONCE: usize = 8;

/// The most memory that reading and writing packs of images take, whose rows have `bytes` in all.
pub(super) fn pack_memory(bytes: u64) -> u64 {
    // The store copies what it is handed, and what is read is parsed into a copy.
    (4 * bytes).min((2 * (WRITES_AT_ONCE + 1) * PACK_BYTES + 2 * BATCH_BYTES) as u64)
}

/// Fills packs, and writes each one that is full.
pub(super) struct Packer<'a> {
    work: &'a Work,
    name: String,
    bytes: Vec<u8>,
}

impl<'a> Packer<'a> {
    pub fn new(work: &'a Work) -> Self {
        Self { work, name: work.new_name(FileRole::Pack), bytes: Vec::new() }
    }

    /// Packs an image under a new stamp.
    pub fn add(&mut self, image: &Features<'_>) -> Result<ImageRecord, Error> {
        let rows = image.to_descriptors()?;
        let (file, range) = self.append(|out| Ok(file::write_rows(&rows, out)?))?;
        let [width, height] = image.thumbnail().map_or([0; 2], |thumbnail| thumbnail.full_size);
        Ok(ImageRecord {
            name: image.name().to_owned(),
            // Each half of a random id has a few fixed bits, but in other places.
            stamp: <[u64; 2]>::from(Uuid::new_v4().as_u64_pair()).into_iter().fold(0, |a, b| a ^ b)
                >> 1,
            row_count: rows.rows(),
            has_keypoints: image.has_keypoints().into(),
            width,
            height,
            file,
            start: range.start,
            length: range.end - range.start,
            ..Default::default()
        })
    }

    /// Returns the pack that `content` has gone into, and its place there.
    pub fn append(
        &mut self,
        content: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>,
    ) -> Result<(String, Range<u64>), Error> {
        if self.bytes.len() >= PACK_BYTES {
            self.flush()?;
        }
        let start = self.bytes.len() as u64;
        content(&mut self.bytes).map(|()| (self.name.clone(), start..self.bytes.len() as u64))
    }

    /// Begins to write the pack in hand.
    pub fn flush(&mut self) -> Result<(), Error> {
        let Self { work, name, bytes } = std::mem::replace(self, Self::new(self.work));
        if bytes.is_empty() { Ok(()) } else { work.write(&name, move |out| out.write_all(&bytes)) }
    }
}

/// Stored images that have been read.
pub(super) struct Batch(pub Vec<(ImageRecord, Descriptors)>);

impl Batch {
    pub fn features(&self) -> Result<Vec<Features<'_>>, Error> {
        self.0.iter().map(|(record, rows)| Ok(Features::one(&record.name, rows)?)).collect()
    }
}

pub(super) fn batches(records: &[ImageRecord]) -> impl Iterator<Item = &[ImageRecord]> {
    runs(records, BATCH_BYTES, |record| record.length as usize)
}

impl Work {
    /// Reads images whose packs cannot be removed meanwhile.
    pub fn read_images(&self, records: &[ImageRecord]) -> Result<Batch, Error> {
        self.try_read_images(records).inspect_err(|error| log_damage(&self.id, error))
    }

    fn try_read_images(&self, records: &[ImageRecord]) -> Result<Batch, Error> {
        self.check()?;
        let parse = |(record, bytes): (&ImageRecord, Bytes)| match file::read_rows(&bytes[..]) {
            Ok(rows) => Ok((record.clone(), rows)),
            Err(error) => Err(ReadError::from(error).for_images(std::slice::from_ref(record))),
        };
        records
            .iter()
            .zip(self.read_bytes(records)?)
            .map(parse)
            .collect::<Result<_, _>>()
            .map(Batch)
    }

    /// Reads images that may have been moved or removed since they were listed, and leaves out the latter.
    pub fn read_remaining(&self, records: &[ImageRecord]) -> Result<Batch, Error> {
        let mut records = records.to_vec();
        loop {
            let error = match self.try_read_images(&records) {
                Err(error) if error.code == Code::StoredFileDamaged => error,
                read => return read,
            };
            let names: Vec<_> = records.iter().map(|record| &record.name).collect();
            let now = self.wait(self.session()?.images_named(&self.id, &names))?;
            let find = |old: &ImageRecord| {
                let at = now.binary_search_by(|new| new.name.cmp(&old.name)).ok()?;
                Some(now[at].clone()).filter(|new| new.stamp == old.stamp)
            };
            let now: Vec<_> = records.iter().filter_map(find).collect();
            if now.iter().map(|it| &it.file).eq(records.iter().map(|it| &it.file)) {
                log_damage(&self.id, &error);
                return Err(error);
            }
            records = now;
        }
    }

    /// Neighbours in a pack are fetched together.
    fn read_bytes(&self, records: &[ImageRecord]) -> Result<Vec<Bytes>, Error> {
        let files = &self.service.store.files;
        let read = async |run: &[ImageRecord]| {
            let bytes = files.read_range(&run[0].file, ImageRecord::get_byte_range(run)).await;
            let mut bytes = bytes.map_err(|error| ReadError::from(error).for_images(run))?;
            Ok::<Vec<_>, Error>(
                run.iter().map(|record| bytes.split_to(record.length as usize)).collect(),
            )
        };
        let runs = records.chunk_by(ImageRecord::precedes);
        self.wait(stream::iter(runs).map(read).buffered(READS_AT_ONCE).try_concat())
    }
}
