//! Finding and deleting vocabularies, and reading their stored files.

use super::precondition::Precondition;
use crate::cluster::Dendrogram;
use crate::service::{Code, Error, FaultPoint, Job, List, Service, VocabularyInfo, blocking};
use crate::store::{self, FileReader, FileRole, JobState, Page, Session, VocabularyRecord};
use crate::vocabulary::{self, file};

impl Service {
    pub async fn vocabulary(&self, name: &str) -> Result<VocabularyInfo, Error> {
        find_vocabulary(&mut self.store.database.read().await?, name).await?.try_into()
    }

    pub async fn vocabularies(&self, page: &Page) -> Result<List<VocabularyInfo>, Error> {
        let records = self.store.database.read().await?.vocabularies(page).await?;
        List::new(records, page, |record| &record.id, VocabularyInfo::try_from)
    }

    pub async fn tree(&self, id: &str) -> Result<Dendrogram, Error> {
        let tree = self.read_vocabulary_file(id, FileRole::Tree, file::read_tree).await?;
        Ok(tree.ok_or(vocabulary::Error::NoTree)?)
    }

    pub async fn delete_vocabulary(&self, name: &str) -> Result<(), Error> {
        let delete = || async {
            let mut session = self.store.database.write().await?;
            session.raise_revision().await?;
            let id = lock_vocabulary(&mut session, name).await?.id;
            if let Some(detail) = holder_of(&mut session, &id).await? {
                return Err(Error::new(Code::VocabularyInUse, detail));
            }
            let files = session.delete_vocabulary(&id).await?;
            Ok(session.commit().await.map(|()| (id, files))?)
        };
        let (id, files) = self.retry_if_disk_full(delete).await?;
        self.names.forget();
        self.cache.unload(&id);
        self.config.faults.reach(FaultPoint::RecordDeleted).await?;
        self.store.discard(files).await;
        Ok(())
    }

    /// Lets go of a vocabulary's training rows, if it has any. Their files stay while a dataset, a
    /// job or another vocabulary needs them.
    pub async fn drop_rows(&self, name: &str, precondition: &Precondition) -> Result<(), Error> {
        let release = || async {
            let mut session = self.store.database.write().await?;
            let id = lock_vocabulary(&mut session, name).await?.id;
            precondition.check(Some(&id))?;
            let files = session.release_role(&id, FileRole::Rows).await?;
            Ok(session.commit().await.map(|()| files)?)
        };
        self.store.discard(self.retry_if_disk_full(release).await?).await;
        Ok(())
    }

    /// Reads one of a vocabulary's files, if it has one in that role.
    pub(crate) async fn read_vocabulary_file<T: Send + 'static>(
        &self,
        id: &str,
        role: FileRole,
        parse: fn(FileReader) -> Result<T, vocabulary::Error>,
    ) -> Result<Option<T>, Error> {
        let file = self.store.database.read().await?.file(id, role).await?;
        let opened = match file {
            Some(file) => self.store.files.open(&file).await.map(Some),
            None => Ok(None),
        };
        if matches!(opened, Ok(None) | Err(store::Error::Missing)) {
            // If the vocabulary has just been deleted, that is the answer.
            self.vocabulary(id).await?;
        }
        let reader = opened?;
        blocking(move || Ok(reader.map(parse).transpose()?)).await
    }
}

/// The vocabulary with this id or alias, or else what has become of it.
pub(crate) async fn find_vocabulary(
    session: &mut Session,
    name: &str,
) -> Result<VocabularyRecord, Error> {
    // The job is read first. If it were read second, one that succeeded between the two queries
    // would look as if its vocabulary had been deleted.
    let job = session.job_building(name).await?;
    if let Some(record) = session.vocabulary(name).await? {
        return Ok(record);
    }
    let Some(job) = job else {
        return Err(match session.job(name).await? {
            Some(record) => explain_job_id(&Job::new(record, None)?),
            None => not_found(name),
        });
    };
    let (id, state) = (&job.id, job.state.as_str());
    Err(match job.state {
        JobState::Queued | JobState::Running => Error::new(
            Code::VocabularyNotReady,
            format!(
                "vocabulary {name} is still building: its job is {state}; \
                 wait with GET /jobs/{id}?wait=60"
            ),
        ),
        JobState::Succeeded => Error::new(
            Code::VocabularyNotFound,
            format!("vocabulary {name} has been deleted; build it again"),
        ),
        JobState::Failed | JobState::Cancelled => Error::new(
            Code::VocabularyNotFound,
            format!(
                "vocabulary {name} was never built: its job ended as {state}; see GET /jobs/{id}"
            ),
        ),
    })
}

/// Like [`find_vocabulary`], and keeps it from being deleted until the transaction ends.
pub async fn lock_vocabulary(session: &mut Session, name: &str) -> Result<VocabularyRecord, Error> {
    loop {
        let record = find_vocabulary(session, name).await?;
        if session.lock_vocabulary(&record.id).await? {
            return Ok(record);
        }
    }
}

/// What keeps a locked vocabulary from being deleted, and the cure.
pub async fn holder_of(session: &mut Session, id: &str) -> Result<Option<String>, Error> {
    if let Some(alias) = session.alias_of(id).await? {
        return Ok(Some(format!(
            "alias {} names vocabulary {id}; move or delete it first",
            alias.name
        )));
    }
    let describe = |collection| {
        format!("collection {collection} uses vocabulary {id}; retrain or delete it first")
    };
    Ok(session.collection_using(id).await?.map(describe))
}

/// The answer to a request for `what`, which needs rows that the vocabulary has dropped.
pub fn rows_dropped(id: &str, what: &str) -> Error {
    let detail = format!(
        "vocabulary {id} has dropped its training rows, which {what} needs; POST them to /jobs to \
         build again, or to its /nearest for their words"
    );
    Error::new(Code::NoRows, detail)
}

/// The error for a job's id in place of a vocabulary's.
fn explain_job_id(job: &Job) -> Error {
    let hint = match &job.vocab_id {
        Some(vocab_id) => format!("use its vocab_id, {vocab_id}"),
        None => "that job adds images to a collection, and has no vocab_id".into(),
    };
    let detail = format!("{} is the id of a job, not of a vocabulary; {hint}", job.id);
    Error::new(Code::VocabularyNotFound, detail)
}

fn not_found(name: &str) -> Error {
    let detail = format!(
        "there is no vocabulary or alias {name}: it was deleted or never existed; \
         GET /vocab lists them"
    );
    Error::new(Code::VocabularyNotFound, detail)
}
