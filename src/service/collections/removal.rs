//! Removing images.

use std::sync::Arc;
use std::time::Instant;

use super::catalog::image_not_found;
use crate::service::{Error, Service};
use crate::store::{CollectionRecord, Session};

/// A failure of the database that a delete has run into.
pub struct Outage {
    seen_at: Instant,
    error: Error,
}

/// What a transaction has removed from a collection.
pub(super) struct Removal {
    pub image_count: usize,
    /// The packs that held those images. They are queued for erasure.
    pub packs: Vec<String>,
}

/// Removes any images with these `names` from a locked collection, at the version in `record`.
pub(super) async fn remove_images(
    session: &mut Session,
    record: &mut CollectionRecord,
    names: &[&str],
) -> Result<Removal, Error> {
    let images = session.delete_images(record, names).await?;
    let image_count = images.len();
    let mut packs: Vec<_> = images.into_iter().map(|image| image.file).collect();
    packs.sort_unstable();
    packs.dedup();
    session.release_emptied(&record.id, &packs).await?;
    session.queue_erasures(&record.id, &packs).await?;
    Ok(Removal { image_count, packs })
}

impl Service {
    /// Removes an image, and erases its descriptors and its thumbnail.
    pub async fn delete_image(self: &Arc<Self>, id: &str, name: &str) -> Result<(), Error> {
        let delete = || async {
            let (mut session, mut record) = self.lock_collection(id).await?;
            record.version += 1;
            let removal = remove_images(&mut session, &mut record, &[name]).await?;
            if removal.image_count == 0 {
                return Err(image_not_found(name));
            }
            session.update_collection(&record).await?;
            session.commit().await?;
            Ok((removal, record.row_count))
        };
        // The collection's record serialises these transactions anyway. Waiting here keeps a burst of
        // deletes from occupying every database connection.
        let lock = self.deleting.of(id);
        let arrived_at = Instant::now();
        let mut last_outage = lock.lock().await;
        // In an outage the waiting deletes fail together, and not after one timeout each.
        if let Some(outage) = last_outage.as_ref().filter(|outage| outage.seen_at > arrived_at) {
            return Err(outage.error.clone());
        }
        let result = self.retry_if_disk_full(delete).await;
        if let Err(error) = &result
            && error.is_transient()
        {
            *last_outage = Some(Outage { seen_at: Instant::now(), error: error.clone() });
        }
        drop(last_outage);
        let (removal, remaining_row_count) = result?;
        self.erase_packs(id, &removal.packs).await;
        if remaining_row_count == 0 {
            self.reset_after_change(id, None).await;
        }
        self.merge_later(id);
        Ok(())
    }
}
