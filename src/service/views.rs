//! What callers are told about jobs and vocabularies.

use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

use super::Error;
use super::collections::{AddedImages, TaskKind};
use super::documents::{
    Document, Input, JobDocument, JobFailure, JobProgress, StoredOptions, VocabularyDocument,
};
use crate::store::{JobRecord, JobState, Page, VocabularyRecord};
use crate::vocabulary::{Metric, Settings, Stats};

/// Stored settings, shown as [`Settings`] are, with any that only a newer version knows.
#[derive(Debug, Clone)]
pub struct ShownSettings(StoredOptions);

impl ShownSettings {
    pub fn is_partitioned(&self) -> bool {
        self.0.get("exact").is_some_and(|exact| exact == false)
    }

    pub fn metric(&self) -> Option<Metric> {
        Metric::deserialize(self.0.get("metric")?).ok()
    }

    pub fn sample(&self) -> Option<usize> {
        usize::deserialize(self.0.get("sample")?).ok()
    }
}

impl Serialize for ShownSettings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Ok(settings) = self.0.parse::<Settings>() {
            return settings.serialize(serializer);
        }
        let mut shown = serde_json::json!(Settings::default());
        for (name, value) in self.0.iter() {
            shown[name] = value.clone();
        }
        shown.serialize(serializer)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum JobKind {
    Build,
    Retrain,
    Add,
    /// Queued by a newer version.
    Unknown,
}

/// The building of a vocabulary, the retraining of a collection, or the adding of a dataset to one.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Job {
    pub id: String,
    pub name: Option<String>,
    pub state: JobState,
    pub kind: JobKind,
    /// The id that the vocabulary will have. Null if the job adds images.
    #[schema(required)]
    pub vocab_id: Option<String>,
    /// Null for a build.
    pub collection_id: Option<String>,
    pub progress: JobProgress,
    pub input: Input,
    #[schema(value_type = Settings)]
    pub options: ShownSettings,
    /// Present once a job that adds images has succeeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<AddedImages>,
    pub error: Option<JobFailure>,
    pub created_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
}

impl Job {
    /// `live` is the progress of a job that runs on this node, which is fresher than the record's.
    pub(super) fn new(record: JobRecord, live: Option<JobProgress>) -> Result<Self, Error> {
        let document = JobDocument::from_json(&record.document)?;
        let stored = record.progress.as_deref().map(JobProgress::from_json).transpose()?;
        let at = |phase: &str, fraction, eta_seconds| JobProgress {
            phase: phase.into(),
            fraction,
            eta_seconds,
        };
        let progress = match record.state {
            JobState::Queued => at("queued", 0.0, None),
            JobState::Running => live.or(stored).unwrap_or_else(|| at("preparing", 0.0, None)),
            JobState::Succeeded => at("done", 1.0, Some(0.0)),
            JobState::Failed | JobState::Cancelled => {
                at("done", stored.map_or(0.0, |progress| progress.fraction), None)
            }
        };
        let kind = match document.task.as_ref().map(|task| &task.kind) {
            None => JobKind::Build,
            Some(TaskKind::Retrain { .. }) => JobKind::Retrain,
            Some(TaskKind::Add { .. } | TaskKind::Share { .. }) => JobKind::Add,
            Some(TaskKind::Unknown(_)) => JobKind::Unknown,
        };
        Ok(Self {
            id: record.id,
            name: document.name,
            state: record.state,
            kind,
            vocab_id: (kind != JobKind::Add).then_some(record.vocab_id),
            collection_id: document.task.map(|task| task.collection_id),
            progress,
            input: document.input,
            options: ShownSettings(document.settings),
            result: document.result,
            error: record.error.as_deref().map(JobFailure::from_json).transpose()?,
            created_at: record.created_at.into(),
            started_at: record.started_at.map(Timestamp::from),
            finished_at: record.finished_at.map(Timestamp::from),
        })
    }
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Description {
    pub name: Option<String>,
    /// The number of words.
    pub words: usize,
    /// The columns of a word; under `hamming`, its bytes.
    pub dim: usize,
    #[schema(value_type = Settings)]
    pub options: ShownSettings,
    pub input: Input,
    /// Null for an imported vocabulary.
    pub stats: Option<Stats>,
}

/// A finished vocabulary.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Vocabulary)]
pub struct VocabularyInfo {
    pub id: String,
    #[serde(flatten)]
    pub description: Description,
    /// The size of its files. It may share its rows and its tree with others.
    pub stored_bytes: u64,
    /// Whether it keeps its training rows. False for an import.
    pub has_rows: bool,
    pub created_at: Timestamp,
}

impl TryFrom<VocabularyRecord> for VocabularyInfo {
    type Error = Error;

    fn try_from(record: VocabularyRecord) -> Result<Self, Error> {
        let VocabularyDocument { name, words, dim, options, input, stats } =
            Document::from_json(&record.document)?;
        let description =
            Description { name, words, dim, options: ShownSettings(options), input, stats };
        Ok(Self {
            id: record.id,
            description,
            stored_bytes: record.stored_bytes.max(0) as u64,
            has_rows: record.rows_file.is_some(),
            created_at: record.created_at.into(),
        })
    }
}

/// A time in UTC, to the millisecond.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(format = DateTime)]
pub struct Timestamp(String);

impl From<i64> for Timestamp {
    fn from(milliseconds: i64) -> Self {
        let time = DateTime::from_timestamp_millis(milliseconds).unwrap_or_default();
        Self(time.to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

/// One page of a list.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct List<T> {
    pub items: Vec<T>,
    /// The `after` of the next page; null on the last.
    pub next: Option<String>,
}

impl<T> List<T> {
    /// `records` has one more than the page's limit if another page follows.
    pub(super) fn new<R>(
        mut records: Vec<R>,
        page: &Page,
        cursor: impl Fn(&R) -> &String,
        item: impl Fn(R) -> Result<T, Error>,
    ) -> Result<Self, Error> {
        let more = records.len() > page.limit as usize;
        records.truncate(page.limit as usize);
        let next = records.last().filter(|_| more).map(cursor).cloned();
        Ok(Self { items: records.into_iter().map(item).collect::<Result<_, _>>()?, next })
    }
}
