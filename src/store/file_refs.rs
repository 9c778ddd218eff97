//! References from owners to stored files, in the table `holds`. Sharing a file costs a reference,
//! never a copy.

use super::database::{bind, from_columns};
use super::lists::json_list;
use super::{Error, Page, Session};

/// What a file is to its owner.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    /// Training rows. An upload has the empty name; a dataset's parts have their own.
    Rows,
    Words,
    Labels,
    Tree,
    /// Images and segments of a collection, under the name of the file.
    Pack,
    /// What a share of a job has stored, under the share's id.
    Listing,
}

impl FileRole {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Rows => "rows",
            Self::Words => "words",
            Self::Labels => "labels",
            Self::Tree => "tree",
            Self::Pack => "pack",
            Self::Listing => "listing",
        }
    }
}

#[derive(Debug, Clone)]
pub struct FileRef {
    pub name: String,
    pub file: String,
}

from_columns!(FileRef { name, file });

/// A file that has been written, and that no record refers to yet.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct NewFile {
    pub name: String,
    pub bytes: u64,
}

impl Session {
    /// Adds the first reference to a file. The `name` tells several in one role apart.
    pub async fn add_file_ref(
        &mut self,
        owner: &str,
        role: FileRole,
        name: &str,
        file: &NewFile,
    ) -> Result<(), Error> {
        let sql = "INSERT INTO holds (owner, role, name, file) VALUES ($1, $2, $3, $4)";
        self.execute(sql, bind![owner, role.as_str(), name, &file.name]).await?;
        self.record_size(&file.name, file.bytes).await?;
        self.add_to_sum(owner, file.bytes).await
    }

    /// Gives `to` references to the files of `from`, whose record must be locked. Returns how many.
    pub async fn copy_file_refs(
        &mut self,
        from: &str,
        to: &str,
        role: FileRole,
    ) -> Result<u64, Error> {
        let sql = "INSERT INTO holds (owner, role, name, file)
                   SELECT $1, role, name, file FROM holds WHERE owner = $2 AND role = $3";
        let copied = self.execute(sql, bind![to, from, role.as_str()]).await?;
        self.recount(to).await.map(|()| copied)
    }

    /// A page of an owner's files in one role, in the bytewise order of their names.
    pub async fn file_refs(
        &mut self,
        owner: &str,
        role: FileRole,
        page: &Page,
    ) -> Result<Vec<FileRef>, Error> {
        let sql = "SELECT name, file FROM holds
                   WHERE owner = $1 AND role = $2 AND name {bytewise} >= $3
                   ORDER BY name {bytewise} LIMIT $4";
        self.fetch_all(sql, bind![owner, role.as_str(), page.least_name(), page.fetch_limit()])
            .await
    }

    /// The file in a role that has at most one.
    pub async fn file(&mut self, owner: &str, role: FileRole) -> Result<Option<String>, Error> {
        let sql = "SELECT file FROM holds WHERE owner = $1 AND role = $2";
        Ok(self.fetch_strings(sql, bind![owner, role.as_str()]).await?.pop())
    }

    /// The length of that file, if it has been measured.
    pub async fn file_size(&mut self, owner: &str, role: FileRole) -> Result<Option<u64>, Error> {
        let sql = "SELECT bytes FROM holds JOIN file_sizes USING (file)
                   WHERE owner = $1 AND role = $2";
        let found: Option<(i64,)> = self.fetch_optional(sql, bind![owner, role.as_str()]).await?;
        Ok(found.map(|(bytes,)| bytes.unsigned_abs()))
    }

    /// Removes all of an owner's references, and returns their files for [`super::Store::discard`].
    pub async fn release(&mut self, owner: &str) -> Result<Vec<String>, Error> {
        let sql = "DELETE FROM holds WHERE owner = $1 RETURNING file";
        let files = self.fetch_strings(sql, bind![owner]).await?;
        self.subtract_sizes(owner, &files).await.map(|()| files)
    }

    /// As [`Self::release`], for the references in one role.
    pub async fn release_role(
        &mut self,
        owner: &str,
        role: FileRole,
    ) -> Result<Vec<String>, Error> {
        let sql = "DELETE FROM holds WHERE owner = $1 AND role = $2 RETURNING file";
        let files = self.fetch_strings(sql, bind![owner, role.as_str()]).await?;
        self.subtract_sizes(owner, &files).await.map(|()| files)
    }

    /// As [`Self::release`], for one reference.
    pub(super) async fn release_file(
        &mut self,
        owner: &str,
        role: FileRole,
        name: &str,
    ) -> Result<Vec<String>, Error> {
        let sql = "DELETE FROM holds WHERE owner = $1 AND role = $2 AND name = $3 RETURNING file";
        let files = self.fetch_strings(sql, bind![owner, role.as_str(), name]).await?;
        self.subtract_sizes(owner, &files).await.map(|()| files)
    }

    /// Those of the `files` that no record refers to.
    pub(super) async fn unreferenced(&mut self, files: &[String]) -> Result<Vec<String>, Error> {
        let sql = "SELECT value FROM {listed}
                   WHERE NOT EXISTS (SELECT 1 FROM holds WHERE file = value)";
        self.fetch_strings(sql, bind![json_list(files)]).await
    }
}
