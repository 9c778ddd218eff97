//! Merging a collection's segments in the background, on the node that has changed it.
//!
//! A merge changes no answer, so it needs no lease: if another node has replaced one of its segments
//! first, or this one stops, it is simply lost, and the next change starts it again.

use std::sync::Arc;

use super::catalog::CollectionDocument;
use super::indexing::size_of_segment;
use super::work::Work;
use crate::control::Control;
use crate::retrieval::parts::{Segment, SegmentSize, choose_merge, is_time_to_purge};
use crate::service::{CancelOnDrop, Code, Cost, Error, Service};
use crate::store::{CollectionRecord, NewFile, SegmentRecord, Session};

/// The number of collections whose segments a node merges concurrently.
pub const MAX_CONCURRENT_MERGES: usize = 4;

impl Service {
    pub(super) fn merge_later(self: &Arc<Self>, id: &str) {
        let lock = self.merging.of(id);
        // One that waits will see this change too.
        if Arc::strong_count(&lock) > 2 {
            return;
        }
        let (service, id) = (Arc::clone(self), id.to_owned());
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(async move {
            let (_turn, running) = (lock.lock().await, CancelOnDrop(Control::new()));
            let _slot = service.merge_slots.acquire().await;
            if let Err(error) =
                service.work_on(&id, running.0.clone(), None, Work::merge_what_is_due).await
                && error.code != Code::CollectionNotFound
            {
                tracing::warn!(%error, collection = id, "cannot merge segments yet");
            }
        }));
    }
}

impl Work {
    fn merge_what_is_due(&self) -> Result<(), Error> {
        loop {
            // The segments are read second, so they hold at least the images of that version.
            let record = self.record()?;
            let segments = self.wait(self.session()?.segments(&self.id))?;
            let sizes: Vec<_> = segments.iter().map(size_of_segment).collect();
            match choose_merge(&sizes, self.service.config.max_segment_rows()) {
                Some(places) => {
                    _ = self.merge(
                        &record,
                        &places.into_iter().map(|at| &segments[at]).collect::<Vec<_>>(),
                    )?
                }
                None if is_time_to_purge(record.removals, record.images) => {
                    return self.purge(&record, &segments);
                }
                None => return Ok(()),
            }
        }
    }

    /// Rewrites the segments that hold removed images, and then forgets those removals.
    fn purge(&self, start: &CollectionRecord, segments: &[SegmentRecord]) -> Result<(), Error> {
        if self.has_jobs(&mut self.session()?)? {
            return Ok(());
        }
        for segment in segments {
            if !self.merge(start, &[segment])? {
                return Ok(());
            }
        }
        let (mut session, mut record) = self.lock()?;
        // A retraining needs the removals since it began, and so do the segments of one that has just ended.
        if record.vocab_id == start.vocab_id && !self.has_jobs(&mut session)? {
            self.wait(session.purge_removals(&mut record, start.version))?;
            self.wait(session.update_collection(&record))?;
        }
        Ok(self.wait(session.commit())?)
    }

    fn has_jobs(&self, session: &mut Session) -> Result<bool, Error> {
        Ok(!self.wait(session.jobs_of_collection(&self.id, false))?.is_empty())
    }

    /// Returns whether the `sources` have become one segment, or none, without the images that were
    /// removed up to the `start`.
    fn merge(&self, start: &CollectionRecord, sources: &[&SegmentRecord]) -> Result<bool, Error> {
        self.check()?;
        let size: SegmentSize = sources.iter().copied().map(size_of_segment).sum();
        let (words, stored) =
            (CollectionDocument::of(start)?.words, sources.iter().map(|it| it.length).sum());
        let merged = size.memory(words) + 4 * words as u64 + 48 * start.removals as u64;
        let _permit =
            self.wait(self.service.admit(Cost::memory(stored + merged) + Cost::storing(stored)))?;

        let files: Vec<_> = sources.iter().map(|source| source.file.clone()).collect();
        let removed = self.wait(self.session()?.removals_from(&self.id, &files))?;
        let mut segments = Vec::new();
        for source in sources {
            match self.wait(self.service.read_segment(source)) {
                Ok(segment) => segments.push(segment),
                Err(_) if !self.wait(self.service.has_segment(&self.id, &source.file))? => {
                    return Ok(false);
                }
                Err(error) => return Err(error),
            }
        }
        if matches!(&segments[..], [only] if !only.stamps().any(|stamp| removed.contains(&stamp))) {
            // No removals are found for a segment that has gone meanwhile.
            return self.wait(self.service.has_segment(&self.id, &files[0]));
        }
        let merged = Segment::merge(&segments.iter().collect::<Vec<_>>(), &removed);
        drop(segments);
        let new = Vec::from_iter(
            (merged.size().images > 0).then(|| self.write_segment(merged)).transpose()?,
        );

        let ((mut session, mut record), mut kept) = (self.lock()?, Vec::new());
        record.version += 1;
        let Some(released) =
            self.replace_segments(&mut session, &record, &files, &new, start.version, &mut kept)?
        else {
            return Ok(false);
        };
        self.wait(session.update_collection(&record))?;
        self.commit(session, &kept, released).map(|()| true)
    }

    /// Puts `new` segments in place of the `old` files of a locked collection, adds their packs to
    /// those that are `kept`, and returns the packs that it lets go. If an old one has gone, it
    /// returns nothing, and the transaction must not be committed.
    pub fn replace_segments(
        &self,
        session: &mut Session,
        record: &CollectionRecord,
        old: &[String],
        new: &[SegmentRecord],
        as_of: i64,
        kept: &mut Vec<NewFile>,
    ) -> Result<Option<Vec<String>>, Error> {
        if !self.wait(session.delete_segments(old))? {
            return Ok(None);
        }
        new.iter()
            .try_for_each(|segment| self.wait(session.insert_segment(record, segment, as_of)))?;
        let packs = self.written(|name| new.iter().any(|segment| segment.file == name))?;
        self.hold(session, &self.id, &packs)?;
        kept.extend(packs);
        Ok(Some(self.wait(session.release_unused(&self.id, old))?))
    }
}
