//! Staging images in files that no record refers to, and the transaction that then adds them all.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::catalog::CollectionDocument;
use super::indexing::Indexer;
use super::packs::{Packer, batches};
use super::removal::remove_images;
use super::work::Work;
use crate::descriptors::{Extractor, FeatureType, Shape};
use crate::retrieval::parts::check_distinct;
use crate::retrieval::{Features, OnCollision};
use crate::service::documents::{Document, JobDocument};
use crate::service::{Error, FaultPoint};
use crate::store::{ImageRecord, NewFile, SegmentRecord, Session};
use crate::vocabulary;

/// The outcome of adding images.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct AddedImages {
    /// The number of images that were stored, under a new name or not.
    pub added: usize,
    /// How many of those replaced other content.
    pub replaced: usize,
    /// The number of images that were not stored, since their names held the same content already.
    pub skipped: usize,
}

/// What an add has assumed about the collection. It commits only if that still holds.
pub(super) struct Preconditions<'a> {
    /// With `Reject`, no staged image's name is in use.
    pub on_collision: OnCollision,
    /// Stored images that equal some of the request's, which were therefore not staged.
    pub skipped_images: &'a [ImageRecord],
}

/// Hands images to a visitor, some at a time. It can do so again.
pub(super) type Source<'a> =
    &'a dyn Fn(&mut dyn FnMut(&[Features<'_>]) -> Result<(), Error>) -> Result<(), Error>;

/// Images that are stored and indexed, and in no collection yet.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Staged {
    /// The vocabulary of the segments.
    vocab_id: Option<String>,
    has_floats: bool,
    /// How they were read, if they are photos.
    extractor: Option<Extractor>,
    feature_type: Option<FeatureType>,
    images: Vec<ImageRecord>,
    segments: Vec<SegmentRecord>,
    pub packs: Vec<NewFile>,
}

impl Work {
    pub fn stage(&self, source: Source<'_>, extractor: Option<Extractor>) -> Result<Staged, Error> {
        let loaded = self.vocabulary()?;
        // Dataset parts of format version 2 do not declare their type, but photos have an extractor.
        let mut feature_type = extractor.and(Some(FeatureType::Sift));
        let (mut packer, mut indexer) =
            (Packer::new(self), Indexer::new(self, loaded.as_ref().map(|it| &**it.vocabulary)));
        let (mut records, mut has_floats) = (Vec::new(), false);
        source(&mut |images| {
            if let Some(loaded) = &loaded {
                images.iter().try_for_each(|image| image.check(&loaded.vocabulary))?;
            }
            let first = records.len();
            for image in images {
                feature_type = image.unify_feature_type(feature_type)?;
                has_floats |= matches!(image.shape(), Shape { rows: 1.., bytes: false, .. });
                records.push(packer.add(image)?);
            }
            indexer.add(images, records[first..].iter().map(|record| record.stamp))
        })?;
        let segments = indexer.finish(Some(&mut packer))?;
        packer.flush()?;
        let vocab_id = loaded.map(|loaded| loaded.id.to_string());
        self.with_packs(Staged {
            vocab_id,
            has_floats,
            extractor,
            feature_type: feature_type
                .filter(|_| records.iter().any(|record| record.row_count > 0)),
            images: records,
            segments,
            packs: Vec::new(),
        })
    }

    /// Waits for the packs of its images and segments, and lists no others.
    fn with_packs(&self, mut staged: Staged) -> Result<Staged, Error> {
        let images = staged.images.iter().map(|image| &image.file[..]);
        let mut used: HashSet<_> =
            images.chain(staged.segments.iter().map(|it| &it.file[..])).collect();
        staged.packs.retain(|pack| used.remove(&pack.name[..]));
        staged.packs.extend(self.written(|name| used.contains(name))?);
        Ok(staged)
    }

    /// Indexes staged images under the collection's present words.
    fn restage(&self, staged: Staged) -> Result<Staged, Error> {
        let loaded = self.vocabulary()?;
        let vocab_id = loaded.as_ref().map(|loaded| loaded.id.to_string());
        if vocab_id == staged.vocab_id {
            return Ok(staged);
        }
        let mut indexer = Indexer::new(self, loaded.as_ref().map(|it| &**it.vocabulary));
        batches(&staged.images)
            .try_for_each(|batch| indexer.add_stored(&self.read_images(batch)?))?;
        self.with_packs(Staged { vocab_id, segments: indexer.finish(None)?, ..staged })
    }

    /// Adds `all_staged` in one transaction, together with the success of the job whose document is
    /// `job_document`. Returns `None`, and changes nothing, if the `preconditions` no longer hold or
    /// the collection has lost its words.
    pub fn commit_staged(
        &self,
        mut all_staged: Vec<Staged>,
        preconditions: &Preconditions<'_>,
        job_document: Option<&str>,
    ) -> Result<Option<AddedImages>, Error> {
        self.wait(self.service.config.faults.reach(FaultPoint::UploadStored))?;
        check_distinct(list_images(&all_staged).map(|image| &image.name[..]))?;
        let has_rows = list_images(&all_staged).any(|image| image.row_count > 0);
        let (mut session, mut record) = loop {
            let (session, record) = self.lock()?;
            if has_rows && record.vocab_id.is_none() {
                return Ok(None);
            }
            if all_staged.iter().all(|staged| staged.vocab_id == record.vocab_id) {
                break (session, record);
            }
            // It has been retrained meanwhile.
            self.wait(session.commit())?;
            all_staged = all_staged
                .into_iter()
                .map(|staged| self.restage(staged))
                .collect::<Result<_, _>>()?;
        };
        let mut document = CollectionDocument::of(&record)?;
        for staged in &all_staged {
            document.has_floats |= staged.has_floats;
            document.extractor = document.extractor.or(staged.extractor);
            document.feature_type = FeatureType::unify(document.feature_type, staged.feature_type)
                .map_err(vocabulary::Error::from)?;
        }

        let images: Vec<_> = list_images(&all_staged).collect();
        let names: Vec<_> = images.iter().map(|image| &image.name[..]).collect();
        record.version += 1;
        let removal = self.wait(remove_images(&mut session, &mut record, &names))?;
        let has_collision =
            preconditions.on_collision == OnCollision::Reject && removal.image_count > 0;
        if has_collision || !self.are_stored(&mut session, preconditions.skipped_images)? {
            return Ok(None);
        }
        self.wait(session.insert_images(&mut record, &images))?;
        for segment in all_staged.iter().flat_map(|staged| &staged.segments) {
            self.wait(session.insert_segment(&record, segment, record.version))?;
        }
        let packs: Vec<_> = all_staged.iter().flat_map(|staged| staged.packs.clone()).collect();
        self.hold(&mut session, &self.id, &packs)?;

        let counts = AddedImages {
            added: images.len(),
            replaced: removal.image_count,
            skipped: preconditions.skipped_images.len(),
        };
        let mut released_files = Vec::new();
        if let Some(job_document) = job_document {
            let job_document = JobDocument::replace_field(job_document, "result", &counts)?;
            released_files = self.succeed(&mut session, &job_document)?;
        }
        let has_queued_job =
            self.wait(self.service.queue_growth(&mut session, &record, &mut document))?;
        record.document = document.to_json()?;
        self.wait(session.update_collection(&record))?;
        self.commit(session, &packs, released_files)?;
        if has_queued_job {
            self.service.wake_workers();
        }
        self.erase_afterwards(removal.packs);
        self.service.merge_later(&self.id);
        Ok(Some(counts))
    }

    /// Whether none of these `images` has been replaced or removed.
    fn are_stored(&self, session: &mut Session, images: &[ImageRecord]) -> Result<bool, Error> {
        if images.is_empty() {
            return Ok(true);
        }
        let names: Vec<_> = images.iter().map(|image| &image.name).collect();
        let stored = self.wait(session.images_named(&self.id, &names))?;
        let stored_ids: HashSet<_> = stored.iter().map(|image| image.stamp).collect();
        Ok(images.iter().all(|image| stored_ids.contains(&image.stamp)))
    }
}

fn list_images(all_staged: &[Staged]) -> impl Iterator<Item = &ImageRecord> {
    all_staged.iter().flat_map(|staged| &staged.images)
}
