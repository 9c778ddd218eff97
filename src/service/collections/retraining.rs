//! New words for a collection that stays in use. Its images are indexed again beside the old segments,
//! and one transaction switches to the new ones.

use std::sync::Arc;

use super::catalog::{CollectionDocument, InitialSettings, release_vocabulary};
use super::indexing::Indexer;
use super::packs::batches;
use super::staging::Source;
use super::work::Work;
use crate::control::{Control, Phase};
use crate::descriptors::Shape;
use crate::formats::Summary;
use crate::retrieval::Features;
use crate::retrieval::parts::{Trainer, is_outgrown, joint_shape};
use crate::service::admission::build_pool;
use crate::service::documents::{Document, JobDocument, StoredOptions, VocabularyDocument};
use crate::service::{Config, Error, FaultPoint, Input};
use crate::store::{CollectionRecord, FileRole, ImageRecord, Page, SegmentRecord, Session, new_id};
use crate::vocabulary::{BuildOptions, Settings, Vocabulary, file};

/// Changes wait while the last images are indexed, so there may be only this many bytes of them. It
/// doubles each time that more have come, up to the second figure.
const STRAGGLER_BYTES: [u64; 2] = [2 << 20, 32 << 20];
const NAMES_PER_PAGE: u32 = 1000;

/// A retraining that has been planned.
pub(super) struct Retraining {
    pub options: BuildOptions,
    /// That of the rows to train on.
    pub shape: Shape,
    /// What the training must fit in, if it can.
    pub room: u64,
    /// What it and the indexing take.
    pub memory: u64,
    /// Those of the new words, with how their photos are read.
    pub settings: Settings,
    /// The document of the job whose whole purpose this is.
    pub job: Option<String>,
    /// Whether a user asked for it, and so owns the words and has chosen the options from now on.
    pub is_requested: bool,
}

/// Words and segments that are stored, and not in use yet.
struct NewIndex<'a> {
    vocabulary: &'a Arc<Vocabulary>,
    /// The vocabulary's file.
    words: String,
    segments: Vec<SegmentRecord>,
    /// The collection's version when their indexing began.
    as_of: i64,
}

impl Retraining {
    /// For a collection, and any rows that are about to be `added`.
    pub fn new(
        config: &Config,
        record: &CollectionRecord,
        options: BuildOptions,
        added: Option<&Input>,
        room: u64,
    ) -> Result<Self, Error> {
        let document = CollectionDocument::of(record)?;
        let (own, photos) = (document.shape(record), added.and_then(|added| added.extractor));
        let shape = joint_shape(added.map(Input::shape).into_iter().chain([own]));
        let trainer = Trainer::new(&options, shape, room)?;
        let settings = trainer.plan()?.settings().with_extractor(document.extractor.or(photos));
        let words = settings.words.unwrap_or(shape.rows / 10);
        let memory =
            trainer.peak_memory()? + config.indexing_memory(own, record.images.min(1 << 16), words);
        Ok(Self { options, shape, room, memory, settings, job: None, is_requested: false })
    }

    /// Rows that at least double a collection are worth new words at once, since they would be
    /// searched badly until a job had made some. The indexing costs at most as much again as theirs.
    pub fn before_adding(
        config: &Config,
        record: &CollectionRecord,
        added: &Input,
        room: u64,
    ) -> Result<Option<Self>, Error> {
        let document = CollectionDocument::of(record)?;
        let is_due = !document.keeps_words
            && added.rows >= record.row_count.max(1)
            && is_outgrown(document.trained_rows, record.row_count + added.rows);
        // Only its first rows decide how it normalises.
        let photos = added.extractor.filter(|_| record.vocab_id.is_none());
        if !is_due {
            return Ok(None);
        }
        let options = document.get_growth_options()?.for_extractor(photos);
        Self::new(config, record, options, Some(added), room).map(Some)
    }
}

impl Work {
    /// Trains on the collection's images and any that are about to be `added`, and switches to those words.
    pub fn retrain(&self, retraining: &Retraining, added: Option<Source<'_>>) -> Result<(), Error> {
        let before = self.record()?;
        let vocabulary = Arc::new(
            self.train(retraining, added)?.with_extractor(retraining.settings.extractor()),
        );
        let (words, copy) = (self.new_name(FileRole::Words), Arc::clone(&vocabulary));
        self.write(&words, move |out| file::write_vocabulary(&copy, out))?;
        self.control.enter(Phase::Indexing);
        loop {
            let (as_of, mut indexer) = (self.record()?, Indexer::new(self, Some(&vocabulary)));
            let (session, record) = self.index_all(&mut indexer)?;
            // Whoever has retrained it meanwhile had the same reason as this adding.
            if retraining.job.is_none() && record.vocab_id != before.vocab_id {
                return Ok(self.wait(session.commit())?);
            }
            // Removals that concern the new segments have been forgotten, so those are made again.
            if record.purged > as_of.version {
                self.wait(session.commit())?;
                continue;
            }
            let new = NewIndex {
                vocabulary: &vocabulary,
                words,
                segments: indexer.finish(None)?,
                as_of: as_of.version,
            };
            return self.switch(session, record, retraining, new);
        }
    }

    /// Commits the change of a locked collection to a `new` index.
    fn switch(
        &self,
        mut session: Session,
        earlier: CollectionRecord,
        retraining: &Retraining,
        new: NewIndex<'_>,
    ) -> Result<(), Error> {
        let job = retraining.job.as_deref().zip(self.lease.as_ref());
        let vocab_id = job.map_or_else(new_id, |(_, lease)| lease.vocab_id.clone());
        let (mut released, mut name) = (Vec::new(), earlier.name.clone());
        if let Some((document, _)) = job {
            name =
                JobDocument::from_json(document)?.name.filter(|_| retraining.is_requested).or(name);
            released = self.succeed(
                &mut session,
                &JobDocument::replace_field(document, "settings", new.vocabulary.settings())?,
            )?;
        }
        // Any that growth has started would only undo this.
        let needless = self.wait(session.jobs_of_collection(&self.id, true))?;
        needless.iter().try_for_each(|job| self.wait(session.cancel_job(job)).map(drop))?;

        let input = Summary { shape: retraining.shape, ..Summary::default() }.into();
        let description = VocabularyDocument::new(name, new.vocabulary, input, None)?;
        self.wait(session.insert_vocabulary(&vocab_id, &description.to_json()?))?;
        let mut kept = self.written(|file| file == new.words)?;
        kept.iter().try_for_each(|file| {
            self.wait(session.add_file_ref(&vocab_id, FileRole::Words, "", file))
        })?;

        let mut record = CollectionRecord {
            version: earlier.version + 1,
            vocab_id: Some(vocab_id.clone()),
            ..earlier.clone()
        };
        let old: Vec<_> = self
            .wait(session.segments(&self.id))?
            .into_iter()
            .map(|segment| segment.file)
            .collect();
        released.extend(
            self.replace_segments(
                &mut session,
                &record,
                &old,
                &new.segments,
                new.as_of,
                &mut kept,
            )?
            .unwrap_or_default(),
        );
        self.wait(session.purge_removals(&mut record, new.as_of))?;
        let mut document = CollectionDocument::of(&earlier)?;
        if earlier.vocab_id.is_none() {
            let options = document.options.clone();
            document.initial_settings =
                Some(InitialSettings { options, extractor: document.extractor });
        }
        let document = CollectionDocument {
            options: StoredOptions::new(&retraining.options)?,
            owns_vocabulary: !retraining.is_requested,
            trained_rows: retraining.shape.rows,
            words: new.vocabulary.len(),
            dim: new.vocabulary.dim(),
            ..document
        };
        record.document = document.to_json()?;
        self.wait(session.update_collection(&record))?;
        released.extend(self.wait(release_vocabulary(&mut session, &earlier))?);
        self.commit(session, &kept, released)?;

        needless.iter().for_each(|job| self.service.note_cancelled(job));
        self.service.forget_own_vocabulary(&earlier)?;
        self.service.keep_loaded(&vocab_id, Arc::clone(new.vocabulary));
        self.service.merge_later(&self.id);
        Ok(())
    }

    /// The images are read in the order of their names, so the words do not depend on how they came.
    fn train(
        &self,
        retraining: &Retraining,
        added: Option<Source<'_>>,
    ) -> Result<Vocabulary, Error> {
        let mut trainer = Trainer::new(&retraining.options, retraining.shape, retraining.room)?;
        let mut take = |images: &[Features<'_>]| {
            Ok(images
                .iter()
                .try_for_each(|image| trainer.check(image).and_then(|()| trainer.add(image)))?)
        };
        let mut page = Page { after: None, limit: NAMES_PER_PAGE };
        loop {
            let records = self.wait(self.session()?.images(&self.id, &page))?;
            let Some(last) = records.last() else { break };
            page.after = Some(last.name.clone());
            batches(&records)
                .try_for_each(|batch| take(&self.read_remaining(batch)?.features()?))?;
        }
        added.map(|source| source(&mut take)).transpose()?;
        // A build cannot take turns, so even a request's has threads of its own.
        let control =
            if self.lease.is_some() { self.control.part(0.0..0.3) } else { Control::new() };
        Ok(build_pool(self.service.config.threads)?.install(|| trainer.finish(&control))?)
    }

    /// Indexes every image, also those that come meanwhile, and returns with the collection locked.
    fn index_all(&self, indexer: &mut Indexer<'_>) -> Result<(Session, CollectionRecord), Error> {
        let (mut last, mut done, [mut allowed, most]) =
            (ImageRecord::default(), 0, STRAGGLER_BYTES);
        let length =
            |records: &[ImageRecord]| records.iter().map(|record| record.length).sum::<u64>();
        loop {
            let records = self.wait(self.session()?.images_after(&self.id, &last))?;
            let total = self.record()?.images;
            for batch in batches(&records) {
                indexer.add_stored(&self.read_remaining(batch)?)?;
                done += batch.len();
                let _ = self.control.part(0.3..1.0).report(done as f64 / total.max(done) as f64);
            }
            last = records.last().cloned().unwrap_or(last);
            if length(&records) > allowed || records.len() >= NAMES_PER_PAGE as usize {
                continue;
            }
            indexer.flush()?;
            self.await_writes(0)?;
            self.wait(self.service.config.faults.reach(FaultPoint::FilesWritten))?;
            let (mut session, record) = self.lock()?;
            let stragglers = self.wait(session.images_after(&self.id, &last))?;
            let rest = stragglers
                .last()
                .map(|last| self.wait(session.images_after(&self.id, last)))
                .transpose()?;
            if rest.is_none_or(|rest| rest.is_empty()) && length(&stragglers) <= allowed {
                batches(&stragglers)
                    .try_for_each(|batch| indexer.add_stored(&self.read_images(batch)?))?;
                return Ok((session, record));
            }
            self.wait(session.commit())?;
            allowed = most.min(2 * allowed);
        }
    }
}
