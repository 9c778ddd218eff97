//! Erasing the descriptors and thumbnails of removed images.
//!
//! The transaction that removes an image also queues its pack in `pending_erasures`. Erasure copies
//! the pack's live images to a new pack, and removes the old one. The request that removed the image
//! does that before it responds, and a periodic task completes what a crash or an outage interrupted.
//!
//! Invariant: every referenced pack that holds a removed image is queued. So a copy is committed only
//! if all of its images are still live.

use std::ops::Range;

use super::damage::ReadError;
use crate::service::{Code, Cost, Error, FaultPoint, Service};
use crate::store::{FileRole, ImageRecord, NewFile, new_id};

/// The number of packs that a node copies concurrently.
pub const MAX_CONCURRENT_ERASURES: usize = 4;

impl Service {
    /// Erases queued `packs` of the collection `id`. A pack that fails stays queued.
    pub(super) async fn erase_packs(&self, id: &str, packs: &[String]) {
        if !packs.is_empty()
            && let Err(error) = self.try_erase_packs(id, packs).await
        {
            tracing::warn!(%error, collection = id, "cannot erase removed images yet");
        }
    }

    /// Erases every queued pack.
    pub(crate) async fn erase_pending_packs(&self) -> Result<(), Error> {
        let mut last_pack = String::new();
        loop {
            let mut page = self.store.database.read().await?.list_erasures(&last_pack).await?;
            let Some((pack, _)) = page.last() else { return Ok(()) };
            last_pack = pack.clone();
            page.sort_by(|left, right| left.1.cmp(&right.1));
            for erasures in page.chunk_by(|left, right| left.1 == right.1) {
                let packs: Vec<_> = erasures.iter().map(|(pack, _)| pack.clone()).collect();
                self.erase_packs(&erasures[0].1, &packs).await;
            }
        }
    }

    async fn try_erase_packs(&self, id: &str, packs: &[String]) -> Result<(), Error> {
        self.config.faults.reach(FaultPoint::ErasureQueued).await?;
        let occupied_packs = self.store.database.read().await?.find_occupied_packs(packs).await?;
        let mut result = Ok(());
        for pack in &occupied_packs {
            result = result.and(self.evacuate_pack(id, pack).await);
        }
        self.store.complete_erasures(packs).await?;
        result
    }

    /// Moves the live images of `pack` to a new pack, and drops the collection's reference to `pack`.
    async fn evacuate_pack(&self, id: &str, pack: &str) -> Result<(), Error> {
        // Concurrent removals from one pack share one copy.
        let lock = self.erasing.of(pack);
        let _guard = lock.lock().await;
        let _slot = self.erasure_slots.acquire().await;
        let mut images = self.list_pack(pack).await?;
        // Each repetition follows the removal or the move of an image, so the loop ends.
        while !images.is_empty() {
            let result = self.move_to_new_pack(id, pack, &images).await;
            let remaining_images = self.list_pack(pack).await?;
            if remaining_images.len() == images.len() {
                return result;
            }
            images = remaining_images;
        }
        Ok(())
    }

    async fn list_pack(&self, pack: &str) -> Result<Vec<ImageRecord>, Error> {
        Ok(self.store.database.read().await?.images_in_pack(pack).await?)
    }

    /// Copies `images` from `pack`, and commits the copy unless one of them has left `pack` meanwhile.
    async fn move_to_new_pack(
        &self,
        id: &str,
        pack: &str,
        images: &[ImageRecord],
    ) -> Result<(), Error> {
        let ranges: Vec<_> =
            images.chunk_by(ImageRecord::precedes).map(ImageRecord::get_byte_range).collect();
        let pack_length = ImageRecord::get_byte_range(images).end;
        let permit = self.admit(Cost::memory(pack_length) + Cost::storing(pack_length)).await?;
        let content = self.store.files.read_range(pack, 0..pack_length).await;
        let content = content.map_err(|error| ReadError::from(error).for_images(images))?;
        let chunks: Vec<_> = ranges
            .iter()
            .map(|range| content.slice(range.start as usize..range.end as usize))
            .collect();
        let name = format!("{}.{}", new_id(), FileRole::Pack.as_str());
        let copy = self
            .store_file(name, move |out| chunks.iter().try_for_each(|chunk| out.write_all(chunk)))
            .await?;
        drop((content, permit));

        let result = self.commit_copy(id, pack, ranges, images.len(), &copy).await;
        // A commit whose response was lost may still have happened, so its file is left to the sweep.
        if !result.as_ref().is_err_and(|error| error.code == Code::Unavailable) {
            self.store.discard(vec![copy.name]).await;
        }
        result
    }

    /// Points the images in these `ranges` of `pack` to `copy`, if there are still `image_count`.
    async fn commit_copy(
        &self,
        id: &str,
        pack: &str,
        ranges: Vec<Range<u64>>,
        image_count: usize,
        copy: &NewFile,
    ) -> Result<(), Error> {
        self.config.faults.reach(FaultPoint::PackCopied).await?;
        let (mut session, _) = self.lock_collection(id).await?;
        let mut moved_count = 0;
        let mut offset = 0;
        for range in ranges {
            let length = range.end - range.start;
            moved_count += session.move_images(pack, range, &copy.name, offset).await?;
            offset += length;
        }
        if moved_count == image_count {
            session.add_file_ref(id, FileRole::Pack, &copy.name, copy).await?;
            session.release_unused(id, &[pack.to_owned()]).await?;
            session.commit().await?;
        }
        Ok(())
    }
}
