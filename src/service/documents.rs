//! The JSON documents in the database, which nodes of several versions read during an upgrade.
//!
//! A reader ignores fields that it does not know, and a writer leaves out those that are absent, so
//! a new field must be optional. Options are kept by name, since a node must be able to show one
//! that it does not know, and must never build as if it were not there.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::collections::{AddedImages, Task, TaskKind};
use super::{Code, Error};
use crate::descriptors::{Extractor, Shape};
use crate::formats::{Format, Summary};
use crate::vocabulary::{BuildOptions, Metric, Plan, Settings, Stats, Vocabulary};

/// A value that is stored as JSON.
pub trait Document: Serialize + DeserializeOwned {
    fn from_json(text: &str) -> Result<Self, Error> {
        Ok(serde_json::from_str(text)?)
    }

    fn to_json(&self) -> Result<String, Error> {
        Ok(to_value_without_nulls(self)?.to_string())
    }
}

impl Document for Input {}
impl Document for JobDocument {}
impl Document for JobFailure {}
impl Document for JobProgress {}
impl Document for VocabularyDocument {}

fn to_value_without_nulls(value: &impl Serialize) -> Result<Value, Error> {
    fn remove_nulls(value: &mut Value) {
        if let Value::Object(fields) = value {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
    }
    let mut value = serde_json::to_value(value)?;
    remove_nulls(&mut value);
    Ok(value)
}

/// Options or settings by name. One that is null is absent.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredOptions(Map<String, Value>);

/// Stored options hold a name or a value that only a newer version knows.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownOption(String);

impl From<UnknownOption> for Error {
    fn from(cause: UnknownOption) -> Self {
        let detail = format!("it has an option of a newer visword ({cause}); upgrade this node");
        Self::new(Code::StoredFileTooNew, detail)
    }
}

impl StoredOptions {
    pub fn new(options: &impl Serialize) -> Result<Self, Error> {
        Ok(serde_json::from_value(to_value_without_nulls(options)?)?)
    }

    /// The options that are present, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (&name[..], value))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// The options as a `T`, if that holds every one of them.
    pub fn parse<T: Serialize + DeserializeOwned>(&self) -> Result<T, UnknownOption> {
        let unknown = |error: serde_json::Error| UnknownOption(error.to_string());
        let present = self.iter().map(|(name, value)| (name, value.clone()));
        let parsed = serde_json::from_value(present.collect()).map_err(unknown)?;
        let kept = serde_json::to_value(&parsed).map_err(unknown)?;
        match self.iter().find(|(name, _)| kept.get(name).is_none()) {
            Some((name, _)) => Err(UnknownOption(format!("unknown field `{name}`"))),
            None => Ok(parsed),
        }
    }
}

/// How an upload was read.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Input {
    /// The file format, or `mixed` for files of several.
    pub format: String,
    pub rows: usize,
    pub dim: usize,
    /// The number of images, if the rows have image boundaries.
    pub images: Option<usize>,
    /// Whether every value is a whole number from 0 to 255.
    pub bytes: bool,
    /// Anything that was skipped or assumed.
    pub notes: Vec<String>,
    /// Present if there were photos: how their features were extracted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extractor: Option<Extractor>,
}

impl From<Summary> for Input {
    fn from(summary: Summary) -> Self {
        let format = summary.format_name();
        let Summary { shape: Shape { rows, dim, bytes }, images, notes, extractor, .. } = summary;
        Self { format, rows, dim, images, bytes, notes, extractor }
    }
}

impl Input {
    pub(super) fn summary(&self) -> Summary {
        let format = Format::from_name(&self.format);
        Summary {
            shape: self.shape(),
            images: self.images,
            format,
            notes: self.notes.clone(),
            extractor: self.extractor,
        }
    }

    pub(super) fn shape(&self) -> Shape {
        Shape { rows: self.rows, dim: self.dim, bytes: self.bytes }
    }
}

/// All that a worker needs to know about a job, besides its files.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JobDocument {
    pub name: Option<String>,
    pub input: Input,
    /// What the caller gave, which is what a worker goes by.
    pub options: StoredOptions,
    /// The options with their defaults filled in. They are only shown.
    pub settings: StoredOptions,
    /// The settings of the vocabulary whose tree is cut again.
    pub parent: Option<StoredOptions>,
    /// The sample with which the job fitted the memory limit of the node that accepted it. Every
    /// worker trains on that, whatever its own limit is.
    pub fitted_sample: Option<usize>,
    /// What it does to a collection. A job without one only builds a vocabulary.
    pub task: Option<Task>,
    /// Whether rows that look like packed bits need an explicit metric. Jobs of format version 2 were
    /// accepted without that check, and run as they were accepted.
    #[serde(default)]
    pub checks_metric: bool,
    /// What a job that adds a dataset has done, once it has succeeded.
    pub result: Option<AddedImages>,
}

impl JobDocument {
    /// The job's options and its parent's settings, unless the job needs a newer worker.
    pub fn parse_options(&self) -> Result<(BuildOptions, Option<Settings>), UnknownOption> {
        if let Some(Task { kind: TaskKind::Unknown(kind), .. }) = &self.task {
            return Err(UnknownOption(format!("unknown task {kind}")));
        }
        let mut options: BuildOptions = self.options.parse()?;
        if !self.checks_metric && self.parent.is_none() {
            options.metric.get_or_insert(Metric::L2);
        }
        // The node that queued the job accepted these values, so it must allow more than this one.
        options.validate().map_err(|error| UnknownOption(error.to_string()))?;
        Ok((options, self.parent.as_ref().map(StoredOptions::parse).transpose()?))
    }

    pub fn plan(&self) -> Result<Plan, Error> {
        let (options, parent) = self.parse_options()?;
        Ok(options.plan_fitted(self.input.shape(), parent.as_ref(), self.fitted_sample)?)
    }

    /// The document `text` with the field `name` set to `value`. Fields that this version does not know
    /// are kept.
    pub fn replace_field(text: &str, name: &str, value: &impl Serialize) -> Result<String, Error> {
        let mut fields: Map<String, Value> = serde_json::from_str(text)?;
        fields.insert(name.into(), to_value_without_nulls(value)?);
        Ok(serde_json::to_string(&fields)?)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct JobProgress {
    /// `queued`, `preparing`, `clustering`, `cutting`, `refining`, `indexing` or `done`.
    pub phase: String,
    /// The estimated share of the job's time that has passed.
    pub fraction: f64,
    /// Null until there is something to go by.
    pub eta_seconds: Option<f64>,
}

/// Why a job failed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = Failure)]
pub struct JobFailure {
    // As text, since a newer worker may have codes that this node does not know.
    #[schema(value_type = Code)]
    code: String,
    /// The cause and the cure, for people.
    detail: String,
}

impl From<&Error> for JobFailure {
    fn from(error: &Error) -> Self {
        Self { code: error.code.name(), detail: error.detail.clone() }
    }
}

impl From<JobFailure> for Error {
    fn from(failure: JobFailure) -> Self {
        Self::new(
            serde_json::from_value(failure.code.into()).unwrap_or(Code::Internal),
            failure.detail,
        )
    }
}

/// What is known about a finished vocabulary without loading it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct VocabularyDocument {
    pub name: Option<String>,
    pub words: usize,
    pub dim: usize,
    pub options: StoredOptions,
    pub input: Input,
    /// Absent for an imported vocabulary.
    pub stats: Option<Stats>,
}

impl VocabularyDocument {
    pub fn new(
        name: Option<String>,
        vocabulary: &Vocabulary,
        input: Input,
        stats: Option<Stats>,
    ) -> Result<Self, Error> {
        let options = StoredOptions::new(vocabulary.settings())?;
        Ok(Self { name, words: vocabulary.len(), dim: vocabulary.dim(), options, input, stats })
    }
}
