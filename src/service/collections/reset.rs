//! A collection that trains its own words forgets them, and their width, when it has no rows. That
//! happens after its last rows are removed, and after a failure to add its first.

use super::catalog::{CollectionDocument, release_vocabulary};
use crate::service::documents::Document;
use crate::service::{Code, Error, Service};
use crate::store::CollectionRecord;

impl Service {
    /// Resets the collection `id` if it has self-trained words and no rows, unless a user's job other
    /// than `own_job_id` is still working with those words.
    pub(super) async fn reset_if_empty(
        &self,
        id: &str,
        own_job_id: Option<&str>,
    ) -> Result<(), Error> {
        if !has_unused_words(&self.collection_record(id).await?)? {
            return Ok(());
        }
        let (mut session, previous_record) = self.lock_collection(id).await?;
        let automatic_jobs = session.jobs_of_collection(id, true).await?;
        let mut other_jobs = session.jobs_of_collection(id, false).await?;
        other_jobs.retain(|job| Some(job.as_str()) != own_job_id && !automatic_jobs.contains(job));
        if !other_jobs.is_empty() || !has_unused_words(&previous_record)? {
            return Ok(session.commit().await?);
        }
        let mut released_files = Vec::new();
        for job in &automatic_jobs {
            released_files.extend(session.cancel_job(job).await?);
        }
        let record = CollectionRecord {
            document: CollectionDocument::of(&previous_record)?.without_words().to_json()?,
            vocab_id: None,
            version: previous_record.version + 1,
            ..previous_record.clone()
        };
        session.update_collection(&record).await?;
        released_files.extend(release_vocabulary(&mut session, &previous_record).await?);
        session.commit().await?;

        automatic_jobs.iter().for_each(|job| self.note_cancelled(job));
        self.forget_own_vocabulary(&previous_record)?;
        self.store.discard(released_files).await;
        Ok(())
    }

    /// As [`Self::reset_if_empty`], after a change whose outcome is final. If the reset fails, the
    /// next add repeats it.
    pub(crate) async fn reset_after_change(&self, id: &str, own_job_id: Option<&str>) {
        if let Err(error) = self.reset_if_empty(id, own_job_id).await
            && error.code != Code::CollectionNotFound
        {
            tracing::warn!(%error, collection = id, "cannot discard an empty collection's words");
        }
    }
}

fn has_unused_words(record: &CollectionRecord) -> Result<bool, Error> {
    Ok(record.row_count == 0
        && record.vocab_id.is_some()
        && !CollectionDocument::of(record)?.keeps_words)
}
