//! The tables of datasets and their parts.

use super::database::{bind, from_columns};
use super::{Error, FileRole, NewFile, Page, Session};

#[derive(Debug, Clone)]
pub struct DatasetRecord {
    pub id: String,
    pub name: Option<String>,
    pub created_at: i64,
    pub stored_bytes: i64,
}

from_columns!(DatasetRecord { id, name, created_at, stored_bytes });

#[derive(Debug, Clone)]
pub struct PartRecord {
    pub name: String,
    /// 0 for a part without rows.
    pub dim: i64,
    pub document: String,
}

from_columns!(PartRecord { name, dim, document });

impl Session {
    pub async fn insert_dataset(&mut self, name: Option<&str>) -> Result<DatasetRecord, Error> {
        let sql = "INSERT INTO datasets (id, name, created_at)
                   VALUES ($1, $2, {now}) RETURNING *, CAST(0 AS BIGINT) AS stored_bytes";
        self.fetch_one(sql, bind![super::new_id(), name]).await
    }

    pub async fn dataset(&mut self, id: &str) -> Result<Option<DatasetRecord>, Error> {
        let sql = "SELECT datasets.*, COALESCE(bytes, 0) AS stored_bytes
                   FROM datasets LEFT JOIN owner_sizes ON owner = id WHERE id = $1";
        self.fetch_optional(sql, bind![id]).await
    }

    /// Keeps the dataset from changing until the transaction ends. Returns whether it exists.
    pub async fn lock_dataset(&mut self, id: &str) -> Result<bool, Error> {
        Ok(!self
            .fetch_strings("SELECT id FROM datasets WHERE id = $1 {lock}", bind![id])
            .await?
            .is_empty())
    }

    pub async fn datasets(&mut self, page: &Page) -> Result<Vec<DatasetRecord>, Error> {
        let sql = "SELECT datasets.*, COALESCE(bytes, 0) AS stored_bytes
                   FROM datasets LEFT JOIN owner_sizes ON owner = id
                   WHERE id < $1 ORDER BY id DESC LIMIT $2";
        self.fetch_all(sql, bind![page.upper_bound(), page.fetch_limit()]).await
    }

    /// Returns the files that the dataset referred to, if there was one.
    pub async fn delete_dataset(&mut self, id: &str) -> Result<Option<Vec<String>>, Error> {
        match self.execute("DELETE FROM datasets WHERE id = $1", bind![id]).await? {
            0 => Ok(None),
            _ => self.release(id).await.map(Some),
        }
    }

    /// A page of a dataset's parts, in the bytewise order of their names.
    pub async fn parts(&mut self, dataset_id: &str, page: &Page) -> Result<Vec<PartRecord>, Error> {
        let sql = "SELECT * FROM parts WHERE dataset_id = $1 AND name {bytewise} >= $2
                   ORDER BY name {bytewise} LIMIT $3";
        self.fetch_all(sql, bind![dataset_id, page.least_name(), page.fetch_limit()]).await
    }

    pub async fn part(
        &mut self,
        dataset_id: &str,
        name: &str,
    ) -> Result<Option<PartRecord>, Error> {
        let sql = "SELECT * FROM parts WHERE dataset_id = $1 AND name = $2";
        self.fetch_optional(sql, bind![dataset_id, name]).await
    }

    /// Any one part that has rows.
    pub async fn part_with_rows(&mut self, dataset_id: &str) -> Result<Option<PartRecord>, Error> {
        // The order makes PostgreSQL use the index, where it would hope to be lucky with a scan.
        let sql = "SELECT * FROM parts WHERE dataset_id = $1 AND dim > 0 ORDER BY dim LIMIT 1";
        self.fetch_optional(sql, bind![dataset_id]).await
    }

    pub async fn insert_part(
        &mut self,
        dataset_id: &str,
        part: &PartRecord,
        file: &NewFile,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO parts (dataset_id, name, dim, document) VALUES ($1, $2, $3, $4)";
        self.execute(sql, bind![dataset_id, &part.name, part.dim, &part.document]).await?;
        self.add_file_ref(dataset_id, FileRole::Rows, &part.name, file).await
    }

    /// Returns the files that the part referred to: none if there was no such part.
    pub async fn delete_part(
        &mut self,
        dataset_id: &str,
        name: &str,
    ) -> Result<Vec<String>, Error> {
        let sql = "DELETE FROM parts WHERE dataset_id = $1 AND name = $2";
        self.execute(sql, bind![dataset_id, name]).await?;
        self.release_file(dataset_id, FileRole::Rows, name).await
    }
}
