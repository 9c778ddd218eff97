//! Datasets: a large upload gathered part by part.

use std::sync::Arc;

use futures_util::{Stream, stream};
use serde::Serialize;
use utoipa::ToSchema;

use super::idempotency::{IdempotentRequest, commit_with_key};
use crate::formats::Summary;
use crate::service::documents::Document;
use crate::service::views::Timestamp;
use crate::service::{Code, Decoded, Error, Input, List, Service};
use crate::store::{DatasetRecord, Page, PartRecord, ResourceKind, Session};

/// How many parts are read at a time, where all are needed.
const PARTS_PER_PAGE: u32 = 1000;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Dataset {
    pub id: String,
    pub name: Option<String>,
    /// The size of its parts' files, which vocabularies may share.
    pub stored_bytes: u64,
    pub created_at: Timestamp,
}

impl From<DatasetRecord> for Dataset {
    fn from(record: DatasetRecord) -> Self {
        let DatasetRecord { id, name, created_at, stored_bytes } = record;
        Self { id, name, stored_bytes: stored_bytes.max(0) as u64, created_at: created_at.into() }
    }
}

/// What a dataset's parts hold together.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct DatasetTotals {
    pub rows: usize,
    /// 0 while there are no rows.
    pub dim: usize,
    pub images: usize,
}

impl DatasetTotals {
    pub fn add(&mut self, part: &Input) {
        self.rows += part.rows;
        self.dim = if part.rows > 0 { part.dim } else { self.dim };
        self.images += part.images.unwrap_or(1);
    }
}

/// A dataset with what it holds.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct DatasetContents {
    #[serde(flatten)]
    pub dataset: Dataset,
    #[serde(flatten)]
    #[schema(inline)]
    pub totals: DatasetTotals,
    /// In the order of their names, which is the order of their rows in a job. Empty with `parts=false`.
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Part {
    pub name: String,
    #[serde(flatten)]
    pub input: Input,
}

impl TryFrom<PartRecord> for Part {
    type Error = Error;

    fn try_from(record: PartRecord) -> Result<Self, Error> {
        Ok(Self { input: Input::from_json(&record.document)?, name: record.name })
    }
}

impl Service {
    pub async fn create_dataset(
        &self,
        name: Option<&str>,
        idempotency_key: Option<String>,
    ) -> Result<Dataset, Error> {
        let request = IdempotentRequest::new(ResourceKind::Dataset, idempotency_key, |out| {
            Ok(serde_json::to_writer(out, &name)?)
        })?;
        let create = async {
            let mut session = self.store.database.write().await?;
            let record = session.insert_dataset(name).await?;
            commit_with_key(session, request.as_ref(), &record.id).await?;
            Ok(record.into())
        };
        let load = |id: String| async move { self.dataset(&id).await };
        self.create_once(request.as_ref(), load, create).await
    }

    pub async fn dataset(&self, id: &str) -> Result<Dataset, Error> {
        let record = self.store.database.read().await?.dataset(id).await?;
        record.map(Dataset::from).ok_or_else(|| dataset_not_found(id))
    }

    /// A page of a dataset's parts, in the order of their names.
    pub async fn parts(&self, id: &str, page: &Page) -> Result<List<Part>, Error> {
        let parts = read_parts(&mut self.store.database.read().await?, id, page).await?;
        // Asked second, so that the parts of a dataset that is deleted meanwhile do not just end.
        self.dataset(id).await.map(|_| parts)
    }

    /// All of a dataset's parts, in at least one page. Each is read when it is wanted.
    pub fn part_pages(
        self: &Arc<Self>,
        id: &str,
    ) -> impl Stream<Item = Result<List<Part>, Error>> + use<> {
        let (service, id) = (Arc::clone(self), id.to_owned());
        stream::try_unfold(Some(page_after(None)), move |page| {
            let (service, id) = (Arc::clone(&service), id.clone());
            async move {
                let Some(page) = page else { return Ok(None) };
                let parts = service.parts(&id, &page).await?;
                let next = parts.next.clone().map(|name| page_after(Some(name)));
                Ok(Some((parts, next)))
            }
        })
    }

    pub async fn datasets(&self, page: &Page) -> Result<List<Dataset>, Error> {
        let records = self.store.database.read().await?.datasets(page).await?;
        List::new(records, page, |record| &record.id, |record| Ok(record.into()))
    }

    pub async fn delete_dataset(&self, id: &str) -> Result<(), Error> {
        let delete = || async {
            let mut session = self.store.database.write().await?;
            let files = session.delete_dataset(id).await?.ok_or_else(|| dataset_not_found(id))?;
            Ok(session.commit().await.map(|()| files)?)
        };
        self.store.discard(self.retry_if_disk_full(delete).await?).await;
        Ok(())
    }

    /// Adds or replaces a part. Also returns whether it is new.
    pub async fn put_part(
        &self,
        id: &str,
        name: &str,
        upload: Decoded,
    ) -> Result<(Part, bool), Error> {
        let Decoded { rows, input, .. } = &upload;
        let dim = if input.rows > 0 { input.dim as i64 } else { 0 };
        let record = PartRecord { name: name.into(), dim, document: input.to_json()? };
        let file = self.store_rows(rows).await?;
        let transaction = async {
            let mut session = self.lock_dataset(id).await?;
            let replaced = session.delete_part(id, name).await?;
            check_width(&record, session.part_with_rows(id).await?)?;
            session.insert_part(id, &record, &file).await?;
            Ok(session.commit().await.map(|()| replaced)?)
        };
        let replaced = self.commit_or_discard(&file, transaction).await?;
        let is_new = replaced.is_empty();
        self.store.discard(replaced).await;
        Ok((Part { name: record.name, input: upload.input }, is_new))
    }

    pub async fn part(&self, id: &str, name: &str) -> Result<Part, Error> {
        self.dataset(id).await?;
        let record = self.store.database.read().await?.part(id, name).await?;
        record.ok_or_else(|| part_not_found(id, name))?.try_into()
    }

    pub async fn delete_part(&self, id: &str, name: &str) -> Result<(), Error> {
        let delete = || async {
            let mut session = self.lock_dataset(id).await?;
            let files = session.delete_part(id, name).await?;
            if files.is_empty() {
                return Err(part_not_found(id, name));
            }
            Ok(session.commit().await.map(|()| files)?)
        };
        self.store.discard(self.retry_if_disk_full(delete).await?).await;
        Ok(())
    }

    /// A transaction during which no one else changes the dataset.
    pub(crate) async fn lock_dataset(&self, id: &str) -> Result<Session, Error> {
        let mut session = self.store.database.write().await?;
        match session.lock_dataset(id).await? {
            true => Ok(session),
            false => Err(dataset_not_found(id)),
        }
    }
}

fn page_after(after: Option<String>) -> Page {
    Page { after, limit: PARTS_PER_PAGE }
}

async fn read_parts(session: &mut Session, id: &str, page: &Page) -> Result<List<Part>, Error> {
    List::new(session.parts(id, page).await?, page, |record| &record.name, Part::try_from)
}

/// Describes the parts of a dataset that `session` has locked, taken together.
pub async fn describe_parts(session: &mut Session, id: &str) -> Result<Input, Error> {
    let mut all = Summary::default();
    each_part(session, id, |part| all.add(&part.input.summary())).await.map(|()| all.into())
}

/// Hands over each of the parts of such a dataset, in order.
pub async fn each_part(
    session: &mut Session,
    id: &str,
    mut take: impl FnMut(Part),
) -> Result<(), Error> {
    let mut after = None;
    loop {
        let List { items, next } = read_parts(session, id, &page_after(after)).await?;
        items.into_iter().for_each(&mut take);
        if next.is_none() {
            return Ok(());
        }
        after = next;
    }
}

fn check_width(part: &PartRecord, other: Option<PartRecord>) -> Result<(), Error> {
    match other {
        Some(other) if part.dim > 0 && part.dim != other.dim => Err(Error::new(
            Code::UnsuitableRows,
            format!(
                "{} has {} columns, {} expected as in {}; a dataset takes one kind of descriptor",
                part.name, part.dim, other.dim, other.name
            ),
        )),
        _ => Ok(()),
    }
}

fn dataset_not_found(id: &str) -> Error {
    Error::new(Code::DatasetNotFound, format!("there is no dataset {id}; GET /datasets lists them"))
}

fn part_not_found(id: &str, name: &str) -> Error {
    Error::new(
        Code::PartNotFound,
        format!("there is no part {name}; GET /datasets/{id} lists them"),
    )
}
