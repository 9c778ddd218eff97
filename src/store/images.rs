//! The table of the collections' images.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::database::{bind, from_columns};
use super::lists::{NAMES_PER_QUERY, json_list};
use super::{CollectionRecord, Error, Page, Session};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ImageRecord {
    pub name: String,
    /// Below 2⁶³.
    pub stamp: u64,
    pub row_count: usize,
    pub has_keypoints: i64,
    pub width: u32,
    pub height: u32,
    /// These two are set when it is inserted.
    pub version: i64,
    pub place: i64,
    pub file: String,
    pub start: u64,
    pub length: u64,
}

from_columns!(ImageRecord {
    name,
    stamp: i64,
    row_count: i64,
    has_keypoints,
    width: i64,
    height: i64,
    version,
    place,
    file,
    start: i64,
    length: i64
});

impl ImageRecord {
    /// Whether `next` begins where this image ends, in the same pack.
    pub fn precedes(&self, next: &Self) -> bool {
        self.file == next.file && self.start + self.length == next.start
    }

    /// The bytes from the first of the `images` to the last. They are in one pack, in order.
    pub fn get_byte_range(images: &[Self]) -> Range<u64> {
        let last = &images[images.len() - 1];
        images[0].start..last.start + last.length
    }
}

impl Session {
    /// Those of the named images that there are, in the bytewise order of their names.
    pub async fn images_named(
        &mut self,
        id: &str,
        names: &[impl AsRef<str>],
    ) -> Result<Vec<ImageRecord>, Error> {
        let sql = "SELECT * FROM images WHERE collection_id = $2 AND name IN (SELECT value FROM {listed})";
        let mut images: Vec<ImageRecord> = self.fetch_all(sql, bind![json_list(names), id]).await?;
        images.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(images)
    }

    /// A page of a collection's images, in that order.
    pub async fn images(&mut self, id: &str, page: &Page) -> Result<Vec<ImageRecord>, Error> {
        let sql = "SELECT * FROM images WHERE collection_id = $1 AND name {bytewise} >= $2
                   ORDER BY name {bytewise} LIMIT $3";
        self.fetch_all(sql, bind![id, page.least_name(), page.fetch_limit()]).await
    }

    /// The first images that were added after the `last` one. Any that are added later come after them.
    pub async fn images_after(
        &mut self,
        id: &str,
        last: &ImageRecord,
    ) -> Result<Vec<ImageRecord>, Error> {
        let sql = "SELECT * FROM images WHERE collection_id = $1 AND (version, place) > ($2, $3)
                   ORDER BY version, place LIMIT $4";
        self.fetch_all(sql, bind![id, last.version, last.place, NAMES_PER_QUERY as i64]).await
    }

    pub async fn images_in_pack(&mut self, file: &str) -> Result<Vec<ImageRecord>, Error> {
        self.fetch_all("SELECT * FROM images WHERE file = $1 ORDER BY start", bind![file]).await
    }

    /// Adds images to a locked collection at its present version, and counts them in its record.
    pub async fn insert_images(
        &mut self,
        collection: &mut CollectionRecord,
        images: &[&ImageRecord],
    ) -> Result<(), Error> {
        let sql = "INSERT INTO images (collection_id, version, name, file, stamp, row_count,
                     has_keypoints, place, start, length, width, height)
                   SELECT $2, $3, {json} ->> 0, {json} ->> 1, CAST({json} ->> 2 AS BIGINT),
                     CAST({json} ->> 3 AS BIGINT), CAST({json} ->> 4 AS BIGINT), CAST({json} ->> 5 AS BIGINT),
                     CAST({json} ->> 6 AS BIGINT), CAST({json} ->> 7 AS BIGINT),
                     CAST({json} ->> 8 AS BIGINT), CAST({json} ->> 9 AS BIGINT)
                   FROM {listed}";
        for (batch, first) in images.chunks(NAMES_PER_QUERY).zip((0..).step_by(NAMES_PER_QUERY)) {
            let columns = batch.iter().zip(first..).map(|(it, place): (_, usize)| {
                json!([
                    it.name,
                    it.file,
                    it.stamp,
                    it.row_count,
                    it.has_keypoints,
                    place,
                    it.start,
                    it.length,
                    it.width,
                    it.height
                ])
            });
            let columns = columns.collect::<Value>().to_string();
            self.execute(sql, bind![columns, &collection.id, collection.version]).await?;
        }
        collection.images += images.len();
        collection.row_count += images.iter().map(|image| image.row_count).sum::<usize>();
        Ok(())
    }

    /// Removes any images with these `names` from a locked collection, in the same way. Returns them.
    pub async fn delete_images(
        &mut self,
        collection: &mut CollectionRecord,
        names: &[&str],
    ) -> Result<Vec<ImageRecord>, Error> {
        let delete = "DELETE FROM images WHERE collection_id = $2
                      AND name IN (SELECT value FROM {listed}) RETURNING *";
        let record = "INSERT INTO removals (collection_id, version, stamp)
                      SELECT $2, $3, CAST(value AS BIGINT) FROM {listed}";
        let mut all = Vec::new();
        for batch in names.chunks(NAMES_PER_QUERY).map(json_list) {
            let gone: Vec<ImageRecord> =
                self.fetch_all(delete, bind![batch, &collection.id]).await?;
            if !gone.is_empty() {
                let stamps = gone.iter().map(|image| image.stamp).collect::<Value>().to_string();
                self.execute(record, bind![stamps, &collection.id, collection.version]).await?;
            }
            all.extend(gone);
        }
        collection.images -= all.len();
        collection.removals += all.len();
        collection.row_count -= all.iter().map(|image| image.row_count).sum::<usize>();
        Ok(all)
    }

    /// Points the images that lie in the byte `range` of `source_pack` to their copies, which begin at
    /// `target_offset` in `target_pack`. Returns the number of those images.
    pub async fn move_images(
        &mut self,
        source_pack: &str,
        range: Range<u64>,
        target_pack: &str,
        target_offset: u64,
    ) -> Result<usize, Error> {
        let sql = "UPDATE images SET file = $4, start = start - $2 + $5
                   WHERE file = $1 AND start >= $2 AND start < $3";
        let [start, end, offset] =
            [range.start, range.end, target_offset].map(|value| value as i64);
        Ok(self.execute(sql, bind![source_pack, start, end, target_pack, offset]).await? as usize)
    }
}
