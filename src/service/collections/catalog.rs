//! Making, describing and deleting collections.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::descriptors::{Extractor, FeatureType, Shape};
use crate::formats::ReadOptions;
use crate::retrieval;
use crate::service::catalog::{IdempotentRequest, commit_with_key, holder_of, lock_vocabulary};
use crate::service::documents::{Document, StoredOptions, VocabularyDocument};
use crate::service::views::Timestamp;
use crate::service::{Code, Error, List, Service};
use crate::store::{CollectionRecord, ImageRecord, Page, ResourceKind, Session};
use crate::vocabulary::{BuildOptions, Metric, Normalize, Settings};

/// How a collection reads photos, and how it compares rows if it trains its own words.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CollectionOptions {
    /// Applied to every row. Use rootsift for OpenCV's SIFT. Default: rootsift for photos, otherwise none.
    #[param(inline)]
    normalize: Option<Normalize>,
    /// Use hamming for binary descriptors such as ORB. Default: l2, but rows that look like packed bits need it given.
    #[param(inline)]
    metric: Option<Metric>,
    /// The most rows to extract from each of its photos. Default: 1,000.
    #[param(minimum = 1, maximum = 100_000)]
    max_features: Option<usize>,
    /// The longest side, in pixels, at which its photos are searched. Default: 800.
    #[param(minimum = 64, maximum = 8192)]
    photo_size: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct CollectionDocument {
    /// How it trains: as it was made, or as it was last asked to.
    pub options: StoredOptions,
    /// Whether it was given its words, and so trains only on request.
    pub keeps_words: bool,
    /// Whether it made its vocabulary unasked, and deletes that when it is done with it.
    pub owns_vocabulary: bool,
    /// Its rows when it last began to train.
    pub trained_rows: usize,
    /// The number of words and their width, or 0 without any.
    pub words: usize,
    pub dim: usize,
    /// Whether any image had rows that are not bytes.
    pub has_floats: bool,
    /// How its photos are read: as it was told, or as its words' or its first photo was.
    pub extractor: Option<Extractor>,
    /// The kind of descriptor that it holds, once its words or an image have declared one.
    pub feature_type: Option<FeatureType>,
    /// What [`Self::without_words`] restores. Set by the first training.
    pub initial_settings: Option<InitialSettings>,
}

/// A collection's settings before its first rows filled in their defaults.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct InitialSettings {
    pub options: StoredOptions,
    pub extractor: Option<Extractor>,
}

impl Document for CollectionDocument {}

impl CollectionDocument {
    pub fn of(record: &CollectionRecord) -> Result<Self, Error> {
        Self::from_json(&record.document)
    }

    /// The document of a collection that trains its own words, as it was before its first rows.
    pub fn without_words(self) -> Self {
        let current_settings = InitialSettings { options: self.options, extractor: self.extractor };
        let InitialSettings { options, extractor } =
            self.initial_settings.unwrap_or(current_settings);
        Self {
            options,
            keeps_words: false,
            owns_vocabulary: false,
            trained_rows: 0,
            words: 0,
            dim: 0,
            has_floats: false,
            extractor,
            feature_type: None,
            initial_settings: None,
        }
    }

    /// The options of its next automatic training. Its first words have settled the metric.
    pub fn get_growth_options(&self) -> Result<BuildOptions, Error> {
        let options: BuildOptions = self.options.parse()?;
        let metric = options.metric.or((self.words > 0).then(Metric::default));
        Ok(BuildOptions { metric, ..options })
    }

    pub fn shape(&self, record: &CollectionRecord) -> Shape {
        Shape { rows: record.row_count, dim: self.dim, bytes: !self.has_floats }
    }
}

/// A changing set of named images that can be searched.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Collection {
    pub id: String,
    pub name: Option<String>,
    /// The vocabulary that it is indexed under. Null until one that trains its own words has rows.
    #[schema(required)]
    pub vocab_id: Option<String>,
    /// Whether it trains its own words, and again as it grows.
    pub trains: bool,
    pub normalize: Normalize,
    pub metric: Metric,
    /// The columns of a row, or 0 until it has words.
    pub dim: usize,
    /// The kind of descriptor that it holds. Present if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(inline)]
    pub feature_type: Option<FeatureType>,
    /// These two are present once it is settled how its photos are read.
    #[serde(flatten)]
    pub extractor: Option<Extractor>,
    pub images: usize,
    pub rows: usize,
    /// The size of its images and its index, without its vocabulary.
    pub stored_bytes: u64,
    pub created_at: Timestamp,
}

impl TryFrom<CollectionRecord> for Collection {
    type Error = Error;

    fn try_from(record: CollectionRecord) -> Result<Self, Error> {
        let document = CollectionDocument::of(&record)?;
        let options: BuildOptions = document.options.parse()?;
        Ok(Self {
            id: record.id,
            name: record.name,
            vocab_id: record.vocab_id,
            trains: !document.keeps_words,
            normalize: options.normalize.unwrap_or_default(),
            metric: options.metric.unwrap_or_default(),
            dim: document.dim,
            feature_type: document.feature_type,
            extractor: document.extractor,
            images: record.images,
            rows: record.row_count,
            stored_bytes: record.stored_bytes.max(0) as u64,
            created_at: record.created_at.into(),
        })
    }
}

/// An image of a collection.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Image)]
pub struct StoredImage {
    pub name: String,
    pub rows: usize,
    /// Whether it has keypoints, without which it is never verified.
    pub keypoints: bool,
    /// In pixels, if it was added as a photo. Only then does it have a thumbnail.
    pub width: Option<u32>,
    pub height: Option<u32>,
}

impl From<ImageRecord> for StoredImage {
    fn from(record: ImageRecord) -> Self {
        let [width, height] = [record.width, record.height].map(|side| (side > 0).then_some(side));
        Self {
            name: record.name,
            rows: record.row_count,
            keypoints: record.has_keypoints != 0,
            width,
            height,
        }
    }
}

impl Service {
    pub async fn create_collection(
        &self,
        name: Option<&str>,
        vocabulary: Option<&str>,
        options: CollectionOptions,
        idempotency_key: Option<String>,
    ) -> Result<Collection, Error> {
        // Absent options are left out, so that a new option changes no earlier fingerprint.
        let parameters = (name, vocabulary, StoredOptions::new(&options)?);
        let request = IdempotentRequest::new(ResourceKind::Collection, idempotency_key, |out| {
            Ok(serde_json::to_writer(out, &parameters)?)
        })?;
        let create = self.insert_collection(name, vocabulary, options, request.as_ref());
        let load = |id: String| async move { self.collection(&id).await };
        self.create_once(request.as_ref(), load, create).await
    }

    async fn insert_collection(
        &self,
        name: Option<&str>,
        vocabulary: Option<&str>,
        given: CollectionOptions,
        request: Option<&IdempotentRequest>,
    ) -> Result<Collection, Error> {
        let CollectionOptions { mut normalize, mut metric, max_features, photo_size } = given;
        let mut read = ReadOptions { max_features, photo_size, ..Default::default() };
        read.validate()?;
        let mut session = self.store.database.write().await?;
        let (mut vocab_id, mut words, mut dim) = (None, 0, 0);
        let mut feature_type = None;
        if let Some(vocabulary) = vocabulary {
            let record = lock_vocabulary(&mut session, vocabulary).await?;
            let document = VocabularyDocument::from_json(&record.document)?;
            let settings: Settings = document.options.parse()?;
            if *normalize.get_or_insert(settings.normalize) != settings.normalize
                || *metric.get_or_insert(settings.metric) != settings.metric
            {
                let detail =
                    "that vocabulary has another normalize or metric; with vocab, leave them out";
                return Err(Error::invalid_parameter(detail));
            }
            read = read.or_extractor(settings.extractor());
            feature_type = settings.feature_type();
            (vocab_id, words, dim) = (Some(record.id), document.words, document.dim);
        }
        let options = BuildOptions { normalize, metric, ..Default::default() };
        options.validate()?;
        let document = CollectionDocument {
            options: StoredOptions::new(&options)?,
            keeps_words: vocab_id.is_some(),
            owns_vocabulary: false,
            trained_rows: 0,
            words,
            dim,
            has_floats: false,
            extractor: (read != ReadOptions::default()).then(|| read.extractor()),
            feature_type,
            initial_settings: None,
        };
        let record =
            session.insert_collection(name, &document.to_json()?, vocab_id.as_deref()).await?;
        commit_with_key(session, request, &record.id).await?;
        record.try_into()
    }

    pub async fn collection(&self, id: &str) -> Result<Collection, Error> {
        self.collection_record(id).await?.try_into()
    }

    pub async fn collections(&self, page: &Page) -> Result<List<Collection>, Error> {
        let records = self.store.database.read().await?.collections(page).await?;
        List::new(records, page, |record| &record.id, Collection::try_from)
    }

    pub async fn images(&self, id: &str, page: &Page) -> Result<List<StoredImage>, Error> {
        let records = self.store.database.read().await?.images(id, page).await?;
        self.collection_record(id).await?;
        List::new(records, page, |record| &record.name, |record| Ok(record.into()))
    }

    pub async fn image(&self, id: &str, name: &str) -> Result<StoredImage, Error> {
        self.image_record(id, name).await.map(StoredImage::from)
    }

    /// Also cancels its jobs.
    pub async fn delete_collection(&self, id: &str) -> Result<(), Error> {
        let delete = || async {
            let (mut session, record) = self.lock_collection(id).await?;
            let (jobs, mut files) = (session.jobs_of_collection(id, false).await?, Vec::new());
            for job in &jobs {
                files.extend(session.cancel_job(job).await?);
            }
            files.extend(session.delete_collection(id).await?);
            files.extend(release_vocabulary(&mut session, &record).await?);
            Ok(session.commit().await.map(|()| (record, jobs, files))?)
        };
        let (record, jobs, files) = self.retry_if_disk_full(delete).await?;
        jobs.iter().for_each(|job| self.note_cancelled(job));
        self.cache.unload(id);
        self.forget_own_vocabulary(&record)?;
        self.store.discard(files).await;
        Ok(())
    }

    pub(super) async fn collection_record(&self, id: &str) -> Result<CollectionRecord, Error> {
        let record = self.store.database.read().await?.collection(id).await?;
        record.ok_or_else(|| self.collection_not_found(id))
    }

    pub(super) async fn image_record(&self, id: &str, name: &str) -> Result<ImageRecord, Error> {
        let record = self.store.database.read().await?.images_named(id, &[name]).await?.pop();
        match record {
            Some(record) => Ok(record),
            None => self.collection_record(id).await.and(Err(image_not_found(name))),
        }
    }

    /// A transaction during which no one else changes the collection.
    pub(super) async fn lock_collection(
        &self,
        id: &str,
    ) -> Result<(Session, CollectionRecord), Error> {
        let mut session = self.store.database.write().await?;
        let record = session.lock_collection(id).await?;
        Ok((session, record.ok_or_else(|| self.collection_not_found(id))?))
    }

    /// Another node may have deleted it, so this one lets go of its index too.
    pub(super) fn collection_not_found(&self, id: &str) -> Error {
        if self.cache.get::<super::snapshot::Snapshot>(id).is_some() {
            self.cache.unload(id);
        }
        Error::new(
            Code::CollectionNotFound,
            format!("there is no collection {id}; GET /collections lists them"),
        )
    }

    /// Follows a commit with [`release_vocabulary`].
    pub(super) fn forget_own_vocabulary(&self, earlier: &CollectionRecord) -> Result<(), Error> {
        if let Some(id) = own_vocabulary(earlier)? {
            self.names.forget();
            self.cache.unload(id);
        }
        Ok(())
    }
}

fn own_vocabulary(record: &CollectionRecord) -> Result<Option<&str>, Error> {
    let owns = CollectionDocument::of(record)?.owns_vocabulary;
    Ok(record.vocab_id.as_deref().filter(|_| owns))
}

/// Deletes the vocabulary that a collection had `earlier`, if it was its own and nothing else uses it.
/// Returns its files.
pub(super) async fn release_vocabulary(
    session: &mut Session,
    earlier: &CollectionRecord,
) -> Result<Vec<String>, Error> {
    let Some(id) = own_vocabulary(earlier)? else { return Ok(Vec::new()) };
    session.raise_revision().await?;
    session.lock_vocabulary(id).await?;
    match holder_of(session, id).await? {
        Some(_) => Ok(Vec::new()),
        None => Ok(session.delete_vocabulary(id).await?),
    }
}

pub(super) fn image_not_found(name: &str) -> Error {
    retrieval::Error::NoSuchImage(name.into()).into()
}
