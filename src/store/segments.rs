//! The tables of the collections' segments, and of the images that have been removed from them.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::database::{bind, from_columns};
use super::lists::json_list;
use super::{CollectionRecord, Error, Session};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SegmentRecord {
    pub file: String,
    pub start: u64,
    pub length: u64,
    pub images: usize,
    pub row_count: usize,
}

from_columns!(SegmentRecord { file, start: i64, length: i64, images: i64, row_count: i64 });

/// A collection's index at one version.
#[derive(Debug)]
pub struct Manifest {
    pub version: i64,
    pub vocab_id: Option<String>,
    pub segments: Vec<SegmentRecord>,
    /// The stamps of removed images.
    pub removed: HashSet<u64>,
}

impl Session {
    /// For a reader that has the manifest of the `known` version, or of 0. It gets the removals since
    /// then, and those that concern the segments that are new to it.
    pub async fn manifest(&mut self, id: &str, known: i64) -> Result<Option<Manifest>, Error> {
        // One statement sees one moment. Its first column says what each record is.
        let sql = "SELECT 'collection', COALESCE(vocab_id, ''), version, version, version, version
                   FROM collections WHERE id = $1
                   UNION ALL SELECT 'segment', file, start, length, images, row_count
                   FROM segments WHERE collection_id = $1
                   UNION ALL SELECT 'removal', '', stamp, stamp, stamp, stamp
                   FROM removals WHERE collection_id = $1 AND version > (SELECT MIN(since) FROM (
                     SELECT CAST($2 AS BIGINT) AS since
                     UNION ALL SELECT as_of FROM segments WHERE collection_id = $1 AND version > $2) AS versions)";
        let records: Vec<(String, String, i64, i64, i64, i64)> =
            self.fetch_all(sql, bind![id, known]).await?;
        let (mut collection, mut segments, mut removed) = (None, Vec::new(), HashSet::new());
        for (kind, text, first, length, images, rows) in records {
            match &kind[..] {
                "collection" => collection = Some((first, Some(text).filter(|id| !id.is_empty()))),
                "segment" => {
                    let (start, length) = (first as u64, length as u64);
                    segments.push(SegmentRecord {
                        file: text,
                        start,
                        length,
                        images: images as usize,
                        row_count: rows as usize,
                    });
                }
                _ => _ = removed.insert(first as u64),
            }
        }
        Ok(collection.map(|(version, vocab_id)| Manifest { version, vocab_id, segments, removed }))
    }

    /// Oldest first.
    pub async fn segments(&mut self, id: &str) -> Result<Vec<SegmentRecord>, Error> {
        self.fetch_all(
            "SELECT * FROM segments WHERE collection_id = $1 ORDER BY version, file",
            bind![id],
        )
        .await
    }

    /// The stamps of the removed images that these segments may hold.
    pub async fn removals_from(
        &mut self,
        id: &str,
        segments: &[String],
    ) -> Result<HashSet<u64>, Error> {
        let sql = "SELECT stamp FROM removals WHERE collection_id = $2 AND version >
                     (SELECT MIN(as_of) FROM segments WHERE file IN (SELECT value FROM {listed}))";
        let stamps: Vec<(i64,)> = self.fetch_all(sql, bind![json_list(segments), id]).await?;
        Ok(stamps.into_iter().map(|(stamp,)| stamp as u64).collect())
    }

    /// Adds a segment to a locked collection at its present version. It holds no image that was
    /// removed up to the version `as_of`.
    pub async fn insert_segment(
        &mut self,
        collection: &CollectionRecord,
        segment: &SegmentRecord,
        as_of: i64,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO segments (collection_id, version, as_of, file, start, length, images, row_count)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
        let (start, length) = (segment.start as i64, segment.length as i64);
        let (images, rows) = (segment.images as i64, segment.row_count as i64);
        let arguments = bind![
            &collection.id,
            collection.version,
            as_of,
            &segment.file,
            start,
            length,
            images,
            rows
        ];
        self.execute(sql, arguments).await.map(drop)
    }

    /// Returns whether all of them were there.
    pub async fn delete_segments(&mut self, files: &[String]) -> Result<bool, Error> {
        let sql = "DELETE FROM segments WHERE file IN (SELECT value FROM {listed})";
        Ok(self.execute(sql, bind![json_list(files)]).await? == files.len() as u64)
    }

    /// Forgets a locked collection's removals up to a `version`, which no segment needs any more.
    pub async fn purge_removals(
        &mut self,
        collection: &mut CollectionRecord,
        version: i64,
    ) -> Result<(), Error> {
        let sql = "DELETE FROM removals WHERE collection_id = $1 AND version <= $2";
        collection.removals -= self.execute(sql, bind![&collection.id, version]).await? as usize;
        collection.purged = collection.purged.max(version);
        Ok(())
    }
}
