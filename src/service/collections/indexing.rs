//! From images to stored segments, in bounded memory.

use std::io::Read;

use super::damage::ReadError;
use super::packs::{Batch, PACK_BYTES, Packer, pack_memory};
use super::work::Work;
use crate::descriptors::Shape;
use crate::retrieval::parts::{
    MAX_SEGMENT_ROWS, Purpose, Segment, SegmentSize, Sketch, Stamp, bulk, runs,
};
use crate::retrieval::{self, Features};
use crate::service::{Config, Error, Service, blocking};
use crate::store::{FileRole, SegmentRecord};
use crate::vocabulary::Vocabulary;

impl Config {
    /// Making a segment takes twice its memory, so under a low limit segments are smaller.
    pub(super) fn max_segment_rows(&self) -> usize {
        (self.memory_limit / 512).clamp(1 << 16, MAX_SEGMENT_ROWS as u64) as usize
    }

    /// The most memory that storing and indexing so many `images` takes, whose rows have this `shape`.
    pub(super) fn indexing_memory(&self, shape: Shape, images: usize, words: usize) -> u64 {
        /// An image's record and its name, in several lists.
        const RECORD_BYTES: u64 = 512;
        let rows = shape.rows.min(self.max_segment_rows());
        let segment =
            SegmentSize { images: images.min(rows.max(1)), rows }.memory(words) + 4 * words as u64;
        let lookups =
            Purpose::Indexing.sketch_memory(rows) + Purpose::Indexing.lookup_memory(shape);
        // Keypoints, and about as much again for any thumbnails.
        let keypoints = 48 * shape.rows as u64;
        segment
            + lookups
            + pack_memory(shape.size_in_bytes() + keypoints)
            + RECORD_BYTES * images as u64
    }
}

pub(super) fn size_of_segment(record: &SegmentRecord) -> SegmentSize {
    SegmentSize { images: record.images, rows: record.row_count }
}

/// Looks images up, and writes a segment whenever it has enough.
pub(super) struct Indexer<'a> {
    work: &'a Work,
    vocabulary: Option<&'a Vocabulary>,
    sketches: Vec<(Stamp, Sketch)>,
    /// How full a segment of those would be.
    bulk: usize,
    segments: Vec<SegmentRecord>,
}

impl<'a> Indexer<'a> {
    /// Without a `vocabulary` no image may have rows.
    pub fn new(work: &'a Work, vocabulary: Option<&'a Vocabulary>) -> Self {
        Self { work, vocabulary, sketches: Vec::new(), bulk: 0, segments: Vec::new() }
    }

    pub fn add(
        &mut self,
        images: &[Features<'_>],
        stamps: impl IntoIterator<Item = Stamp>,
    ) -> Result<(), Error> {
        let (most, control) = (self.work.service.config.max_segment_rows(), &self.work.control);
        let bulk = |rows| bulk(SegmentSize { images: 1, rows }, most);
        let mut stamps = stamps.into_iter();
        for images in runs(images, most / 4, |image| bulk(image.shape().rows)) {
            let sketches = match self.vocabulary {
                Some(words) => self
                    .work
                    .compute(|| Sketch::of_all(words, images, Purpose::Indexing, control))?,
                None => images.iter().map(|image| Sketch::blank(image.name())).collect(),
            };
            for (sketch, stamp) in sketches.into_iter().zip(&mut stamps) {
                if self.bulk + bulk(sketch.rows()) > most {
                    self.flush()?;
                }
                self.bulk += bulk(sketch.rows());
                self.sketches.push((stamp, sketch));
            }
        }
        Ok(())
    }

    pub fn add_stored(&mut self, batch: &Batch) -> Result<(), Error> {
        self.add(&batch.features()?, batch.0.iter().map(|(record, _)| record.stamp))
    }

    fn take_segment(&mut self) -> Option<Segment> {
        self.bulk = 0;
        let sketches = std::mem::take(&mut self.sketches);
        let stamped: Vec<_> = sketches.iter().map(|(stamp, sketch)| (*stamp, sketch)).collect();
        (!stamped.is_empty()).then(|| Segment::new(&stamped))
    }

    /// Writes what it has in hand as a segment.
    pub fn flush(&mut self) -> Result<(), Error> {
        let written = self.take_segment().map(|segment| self.work.write_segment(segment));
        self.segments.extend(written.transpose()?);
        Ok(())
    }

    /// All its segments. A lone image shares the `pack` that holds its rows, so that adding it
    /// writes one file; the two are also removed together.
    pub fn finish(mut self, pack: Option<&mut Packer<'_>>) -> Result<Vec<SegmentRecord>, Error> {
        if let Some(pack) = pack.filter(|_| self.segments.is_empty() && self.sketches.len() == 1)
            && let Some(segment) = self.take_segment()
        {
            let (file, range) = pack.append(|out| Ok(segment.write(out)?))?;
            return Ok(vec![describe(segment.size(), file, range.start, range.end - range.start)]);
        }
        self.flush().map(|()| self.segments)
    }
}

fn describe(size: SegmentSize, file: String, start: u64, length: u64) -> SegmentRecord {
    SegmentRecord { file, start, length, images: size.images, row_count: size.rows }
}

impl Work {
    /// Stores a segment in a pack of its own.
    pub fn write_segment(&self, segment: Segment) -> Result<SegmentRecord, Error> {
        let (name, size) = (self.new_name(FileRole::Pack), segment.size());
        self.write(&name, move |out| segment.write(out))?;
        let length = self.written(|file| file == name)?.iter().map(|file| file.bytes).sum();
        Ok(describe(size, name, 0, length))
    }
}

impl Service {
    /// Damage is not logged, since the segment may only have been merged away.
    pub(super) async fn read_segment(&self, record: &SegmentRecord) -> Result<Segment, Error> {
        let cause = match self.try_read_segment(record).await {
            Ok(segment) => return Ok(segment),
            Err(ReadError::Other(error)) => return Err(error),
            Err(cause) => cause,
        };
        let images = self.store.database.read().await?.images_in_pack(&record.file).await?;
        Err(if images.is_empty() {
            cause.for_segment(&record.file)
        } else {
            cause.for_images(&images)
        })
    }

    async fn try_read_segment(&self, record: &SegmentRecord) -> Result<Segment, ReadError> {
        let SegmentRecord { file, start, length, .. } = record;
        let input: Box<dyn Read + Send> = match *start == 0 && *length > PACK_BYTES as u64 {
            true => self.store.files.open(file).await?,
            false => Box::new(std::io::Cursor::new(
                self.store.files.read_range(file, *start..start + length).await?,
            )),
        };
        let segment = blocking(move || Ok(Segment::read(input))).await.map_err(ReadError::Other)?;
        segment.map_err(|error| match error {
            retrieval::Error::Core(error) => error.into(),
            other => ReadError::Other(other.into()),
        })
    }

    /// Whether the collection `id` still has the segment in `file`.
    pub(super) async fn has_segment(&self, id: &str, file: &str) -> Result<bool, Error> {
        let segments = self.store.database.read().await?.segments(id).await?;
        Ok(segments.iter().any(|segment| segment.file == file))
    }
}
