//! Adding the images of a request.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::catalog::{CollectionDocument, StoredImage};
use super::packs::batches;
use super::retraining::Retraining;
use super::staging::{AddedImages, Preconditions, Source};
use super::work::Work;
use crate::retrieval::parts::{check_distinct, joint_shape};
use crate::retrieval::{self, Features, OnCollision};
use crate::service::{Code, Cost, Decoded, Error, Input, Service};
use crate::store::ImageRecord;

impl Service {
    /// Adds the one image of an `upload` under this `name`.
    pub async fn put_image(
        self: &Arc<Self>,
        id: &str,
        name: &str,
        upload: Decoded,
        on_collision: OnCollision,
    ) -> Result<(StoredImage, AddedImages), Error> {
        let name = name.to_owned();
        self.run_add(id, upload, move |work, upload| {
            let image = Features::one(&name, &upload.rows)?;
            let counts = work.add_upload(upload, &[image], on_collision)?;
            let (width, height) =
                image.thumbnail().map(|thumbnail| <(_, _)>::from(thumbnail.full_size)).unzip();
            let rows = image.shape().rows;
            let keypoints = image.has_keypoints();
            Ok((StoredImage { name, rows, keypoints, width, height }, counts))
        })
        .await
    }

    /// Adds all the images of an `upload`, or none.
    pub async fn add_images(
        self: &Arc<Self>,
        id: &str,
        upload: Decoded,
        on_collision: OnCollision,
    ) -> Result<AddedImages, Error> {
        if upload.rows.images().is_none() {
            let detail = "the file names no images; PUT it to images/NAME, or send files in a form";
            return Err(Error::new(Code::UnsuitableName, detail));
        }
        self.run_add(id, upload, move |work, upload| {
            let mut images = Features::all("", &upload.rows)?;
            // So the words that are trained on them do not depend on their order.
            images.sort_by_key(Features::name);
            work.add_upload(upload, &images, on_collision)
        })
        .await
    }

    /// Runs `add`, and leaves no self-trained words in a collection that has no rows afterwards.
    async fn run_add<T: Send + 'static>(
        self: &Arc<Self>,
        id: &str,
        upload: Decoded,
        add: impl FnOnce(&Work, &Decoded) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        // Adds to an empty collection run one at a time, since each would discard the words that
        // the others have just trained.
        let lock = self.first_adds.of(id);
        let mut guard = None;
        if self.is_awaiting_first_rows(id).await? {
            let acquired_guard = lock.lock().await;
            self.reset_if_empty(id, None).await?;
            guard = self.is_awaiting_first_rows(id).await?.then_some(acquired_guard);
        }
        let may_leave_no_rows = upload.input.rows == 0;
        let control = upload.permit.control();
        let result = self.work_on(id, control, None, move |work| add(work, &upload)).await;
        if may_leave_no_rows || result.is_err() {
            self.reset_after_change(id, None).await;
        }
        drop(guard);
        result
    }

    async fn is_awaiting_first_rows(&self, id: &str) -> Result<bool, Error> {
        let record = self.collection_record(id).await?;
        Ok(record.row_count == 0 && !CollectionDocument::of(&record)?.keeps_words)
    }
}

impl Work {
    fn add_upload(
        &self,
        upload: &Decoded,
        images: &[Features<'_>],
        on_collision: OnCollision,
    ) -> Result<AddedImages, Error> {
        check_distinct(images.iter().map(Features::name))?;
        // An attempt is repeated only if another request has changed one of these names, or has
        // emptied the collection.
        loop {
            if let Some(counts) = self.try_add_upload(upload, images, on_collision)? {
                return Ok(counts);
            }
        }
    }

    fn try_add_upload(
        &self,
        upload: &Decoded,
        images: &[Features<'_>],
        on_collision: OnCollision,
    ) -> Result<Option<AddedImages>, Error> {
        let record = self.record()?;
        let document = CollectionDocument::of(&record)?;
        for image in images {
            if document.dim > 0 {
                image.check_width(document.dim)?;
            }
            image.unify_feature_type(document.feature_type)?;
        }
        let config = &self.service.config;
        let upload_cost = Cost::rows(&upload.rows);
        let admit = |bytes| {
            self.wait(self.service.readmit(&upload.permit, upload_cost + Cost::memory(bytes)))
        };
        let admit_indexing = |word_count| {
            admit(config.indexing_memory(upload.rows.shape(), images.len(), word_count))
        };

        admit_indexing(document.words)?;
        let skipped_images = self.find_unchanged(images, on_collision)?;
        let skipped_names: HashSet<_> =
            skipped_images.iter().map(|image| &image.name[..]).collect();
        let mut changed_images = images.to_vec();
        changed_images.retain(|image| !skipped_names.contains(image.name()));
        if changed_images.is_empty() {
            return Ok(Some(AddedImages { added: 0, replaced: 0, skipped: images.len() }));
        }

        let source: Source<'_> = &|visit| visit(&changed_images);
        let row_count = joint_shape(changed_images.iter().map(Features::shape)).rows;
        let input = Input { rows: row_count, ..upload.input.clone() };
        let memory_budget = config.memory_limit.saturating_sub(upload_cost.bytes()) / 2;
        if let Some(retraining) = Retraining::before_adding(config, &record, &input, memory_budget)?
        {
            admit(retraining.memory)?;
            self.retrain(&retraining, Some(source))?;
            admit_indexing(CollectionDocument::of(&self.record()?)?.words)?;
        }
        let staged = self.stage(source, input.extractor)?;
        let preconditions = Preconditions { on_collision, skipped_images: &skipped_images };
        self.commit_staged(vec![staged], &preconditions, None)
    }

    /// Returns the stored images that have the name and the content of one of `images`. With
    /// `Reject`, it fails if any other of the names is in use.
    fn find_unchanged(
        &self,
        images: &[Features<'_>],
        on_collision: OnCollision,
    ) -> Result<Vec<ImageRecord>, Error> {
        let images_by_name: HashMap<_, _> =
            images.iter().map(|image| (image.name(), image)).collect();
        let names: Vec<_> = images.iter().map(Features::name).collect();
        let stored_images = self.wait(self.session()?.images_named(&self.id, &names))?;
        let (candidates, mut collisions): (Vec<_>, Vec<_>) = stored_images
            .into_iter()
            .partition(|stored| stored.row_count == images_by_name[&stored.name[..]].shape().rows);
        let mut unchanged_images = Vec::new();
        for records in batches(&candidates) {
            let batch = match self.read_remaining(records) {
                // Replacing an image is how its damaged pack is repaired.
                Err(error)
                    if error.code == Code::StoredFileDamaged
                        && on_collision == OnCollision::Replace =>
                {
                    continue;
                }
                batch => batch?,
            };
            for (record, content) in batch.0 {
                match images_by_name[&record.name[..]].has_same_content(&content)? {
                    true => unchanged_images.push(record),
                    false => collisions.push(record),
                }
            }
        }
        if on_collision == OnCollision::Reject && !collisions.is_empty() {
            let mut names: Vec<_> = collisions.into_iter().map(|image| image.name).collect();
            names.sort_unstable();
            return Err(retrieval::Error::NameCollisions(names).into());
        }
        Ok(unchanged_images)
    }
}
