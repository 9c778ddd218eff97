//! A changing set of named images, in memory.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use visword_core::descriptors::{Extractor, FeatureType, Shape};
use visword_core::vocabulary::BuildOptions;
use visword_core::{Control, Descriptors, Vocabulary};

use crate::Error;
use crate::adding::{AddCounts, OnCollision};
use crate::answers::Pairing;
use crate::features::{Features, check_distinct, joint_shape};
use crate::index::{Index, LiveSegment};
use crate::merging::{MAX_SEGMENT_ROWS, choose_merge, is_time_to_purge};
use crate::options::{PairsOptions, SearchOptions};
use crate::pairs::index_all;
use crate::search::{ImageMatch, QueryMatches, Search};
use crate::segment::{Segment, Stamp};
use crate::sketch::{Purpose, Sketch};
use crate::training::{is_outgrown, retraining_options, train};

/// Named images that can be searched; the [crate](crate) has an example. A change that fails changes
/// nothing. Clones share their images, so a clone is a cheap snapshot to search while this one changes.
#[derive(Debug, Clone, Default)]
pub struct Collection {
    pub(crate) vocabulary: Option<Arc<Vocabulary>>,
    /// How it trains its own words, and its rows when it last did.
    pub(crate) options: BuildOptions,
    pub(crate) trained_rows: usize,
    /// Whether it was given its words, and so trains only on request.
    pub(crate) keeps_words: bool,
    pub(crate) extractor: Option<Extractor>,
    /// What [`Self::reset_if_empty`] restores. Set by the first training.
    pub(crate) initial_settings: Option<InitialSettings>,
    pub(crate) images: BTreeMap<String, StoredImage>,
    pub(crate) rows: usize,
    pub(crate) index: Index,
    pub(crate) next_stamp: Stamp,
    control: Control,
}

/// A collection's settings before its first rows filled in their defaults.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct InitialSettings {
    options: BuildOptions,
    extractor: Option<Extractor>,
}

#[derive(Debug, Clone)]
pub(crate) struct StoredImage {
    pub stamp: Stamp,
    pub rows: Arc<Descriptors>,
}

impl Collection {
    /// An empty collection that trains its own words with these `options`, and again as it grows.
    pub fn new(options: BuildOptions) -> Result<Self, Error> {
        Ok(options.validate().map(|()| Self { options, ..Self::default() })?)
    }

    /// An empty collection that uses these words.
    pub fn with_vocabulary(vocabulary: impl Into<Arc<Vocabulary>>) -> Self {
        let vocabulary = vocabulary.into();
        let extractor = vocabulary.settings().extractor();
        Self { vocabulary: Some(vocabulary), keeps_words: true, extractor, ..Self::default() }
    }

    /// How its photos were read, and later ones should be.
    pub fn extractor(&self) -> Option<Extractor> {
        self.extractor
    }

    /// Records how its photos are to be read. By default it adopts the extractor of its first photos.
    pub fn set_extractor(&mut self, extractor: Extractor) {
        self.extractor = Some(extractor);
    }

    /// The kind of descriptor that it holds, if that is known.
    pub fn feature_type(&self) -> Option<FeatureType> {
        self.index.feature_type.or_else(|| self.vocabulary.as_ref()?.settings().feature_type())
    }

    /// Lets `control` watch and cancel all later calls.
    pub fn set_control(&mut self, control: Control) {
        self.control = control;
    }

    /// Its words. One that trains its own has none until it has rows.
    pub fn vocabulary(&self) -> Option<&Arc<Vocabulary>> {
        self.vocabulary.as_ref()
    }

    /// The names of its images, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.images.keys().map(String::as_str)
    }

    /// The rows of all its images.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// An image's rows and keypoints.
    pub fn get(&self, name: &str) -> Option<&Descriptors> {
        self.images.get(name).map(|image| &*image.rows)
    }

    /// Adds or replaces one image. Returns whether its name is new.
    pub fn add(&mut self, name: &str, rows: &Descriptors) -> Result<bool, Error> {
        let counts = self.add_images(&[Features::one(name, rows)?], None, OnCollision::Replace)?;
        Ok(counts.added == 1)
    }

    /// Adds or replaces all of the `images`, or none. If they outgrow the collection's own words, it
    /// trains again first.
    pub fn add_all(&mut self, images: &[Features<'_>]) -> Result<(), Error> {
        self.add_images(images, None, OnCollision::Replace)?;
        Ok(())
    }

    /// Adds all of the `images`, or none, and skips those that it holds already. If they are photos,
    /// `extractor` says how they were read, and the collection's first words default to RootSIFT.
    pub fn add_images(
        &mut self,
        images: &[Features<'_>],
        extractor: Option<Extractor>,
        on_collision: OnCollision,
    ) -> Result<AddCounts, Error> {
        check_distinct(images.iter().map(Features::name))?;
        // A format version 2 file keeps its words after its last image has been removed.
        self.reset_if_empty();
        let mut feature_type = self.feature_type();
        let mut changed_images = Vec::new();
        let mut collisions = Vec::new();
        for image in images {
            image.check_name_length()?;
            if let Some(vocabulary) = &self.vocabulary {
                image.check(vocabulary)?;
            }
            feature_type = image.unify_feature_type(feature_type)?;
            match self.get(image.name) {
                Some(stored) if image.has_same_content(stored)? => continue,
                Some(_) => collisions.push(image.name.to_owned()),
                None => {}
            }
            changed_images.push(*image);
        }
        if on_collision == OnCollision::Reject && !collisions.is_empty() {
            return Err(Error::NameCollisions(collisions));
        }
        self.insert_images(&changed_images, extractor)?;
        self.index.feature_type = feature_type;
        self.extractor = self.extractor.or(extractor);
        self.reset_if_empty();
        Ok(AddCounts {
            added: changed_images.len() - collisions.len(),
            replaced: collisions.len(),
            skipped: images.len() - changed_images.len(),
        })
    }

    /// Indexes checked `images`, which replace those of their names, and trains first if that is due.
    fn insert_images(
        &mut self,
        images: &[Features<'_>],
        extractor: Option<Extractor>,
    ) -> Result<(), Error> {
        let replaced: Vec<_> =
            images.iter().filter_map(|image| self.images.get(image.name)).collect();
        let removed_row_count = replaced.iter().map(|image| image.rows.rows()).sum::<usize>();
        let added_row_count = joint_shape(images.iter().map(Features::shape)).rows;
        let row_count = self.rows - removed_row_count + added_row_count;
        let replaced = replaced.iter().map(|image| image.stamp).collect();
        if !self.keeps_words && is_outgrown(self.trained_rows, row_count) {
            let options = match &self.vocabulary {
                Some(vocabulary) => retraining_options(&self.options, Some(vocabulary.settings())),
                None => self.options.for_extractor(extractor),
            };
            return self.rebuild(options, images, self.extractor.or(extractor));
        }
        let sketches = match &self.vocabulary {
            Some(vocabulary) => {
                Sketch::of_all(vocabulary, images, Purpose::Indexing, &self.control)?
            }
            None => images.iter().map(|image| Sketch::blank(image.name)).collect(),
        };
        let stored = stored(images, self.next_stamp)?;
        self.images.extend(stored);
        self.index.segments.extend(index_all(&sketches, self.next_stamp));
        self.rows = row_count;
        self.next_stamp += images.len() as Stamp;
        self.tidy(&replaced);
        Ok(())
    }

    /// Removes an image. Returns whether there was one. With its last rows, a collection that trains
    /// its own words forgets them.
    pub fn remove(&mut self, name: &str) -> bool {
        let Some(image) = self.images.remove(name) else { return false };
        self.rows -= image.rows.rows();
        self.tidy(&HashSet::from([image.stamp]));
        self.reset_if_empty();
        true
    }

    /// Trains new words on its rows, and indexes them again. The metric and the normalisation stay,
    /// unless `options` has others.
    pub fn retrain(&mut self, options: &BuildOptions) -> Result<(), Error> {
        let options =
            retraining_options(options, self.vocabulary.as_deref().map(Vocabulary::settings));
        self.rebuild(options, &[], self.extractor)
    }

    /// Discards self-trained words, and the settings that came with the rows, once no rows are left.
    fn reset_if_empty(&mut self) {
        if self.rows > 0 || self.keeps_words {
            return;
        }
        if let Some(InitialSettings { options, extractor }) = self.initial_settings.take() {
            self.options = options;
            self.extractor = extractor;
        }
        self.vocabulary = None;
        self.trained_rows = 0;
        self.index.feature_type = None;
    }

    /// Starts again from its images and the `added` ones, which replace those of their names.
    fn rebuild(
        &mut self,
        options: BuildOptions,
        added: &[Features<'_>],
        extractor: Option<Extractor>,
    ) -> Result<(), Error> {
        let mut images = self.images.clone();
        images.extend(stored(added, 0)?);
        images.values_mut().zip(0..).for_each(|(image, stamp)| image.stamp = stamp);
        let all = features(&images)?;
        let vocabulary = train(&all, &options, u64::MAX, &self.control.part(0.0..0.5))?
            .with_extractor(extractor);
        let sketches = Sketch::of_all(&vocabulary, &all, Purpose::Indexing, &self.control)?;
        let Shape { rows, .. } = joint_shape(all.iter().map(Features::shape));
        self.index.segments = index_all(&sketches, 0);
        let previous_options = std::mem::replace(&mut self.options, options);
        if self.vocabulary.is_none() {
            self.initial_settings =
                Some(InitialSettings { options: previous_options, extractor: self.extractor });
        }
        (self.rows, self.trained_rows, self.next_stamp) = (rows, rows, images.len() as Stamp);
        (self.vocabulary, self.images) = (Some(Arc::new(vocabulary)), images);
        Ok(())
    }

    /// Takes the `removed` images out of the index, and merges what is due.
    fn tidy(&mut self, removed: &HashSet<Stamp>) {
        let merge = |sources: &[LiveSegment]| {
            let removed = sources.iter().flat_map(LiveSegment::removed).collect();
            let segments: Vec<_> = sources.iter().map(|live| &**live.segment()).collect();
            LiveSegment::new(Arc::new(Segment::merge(&segments, &removed)), &HashSet::new())
        };
        let segments = &mut self.index.segments;
        for live in segments.iter_mut().filter(|_| !removed.is_empty()) {
            *live = live.without(removed);
            let gone = live.removed().count();
            if is_time_to_purge(gone, live.segment().size().images - gone) {
                *live = merge(std::slice::from_ref(live));
            }
        }
        segments.retain(|live| live.segment().size().images > 0);
        let sizes =
            |all: &[LiveSegment]| all.iter().map(|live| live.segment().size()).collect::<Vec<_>>();
        while let Some(places) = choose_merge(&sizes(segments), MAX_SEGMENT_ROWS) {
            let sources: Vec<_> =
                places.into_iter().rev().map(|place| segments.swap_remove(place)).collect();
            segments.push(merge(&sources));
        }
    }

    /// Its searches with these `options`, for many queries at once.
    pub fn searches(&self, options: SearchOptions) -> Result<Search<'_>, Error> {
        let (index, vocabulary, control) = (&self.index, self.vocabulary.as_deref(), &self.control);
        options.validate().map(|()| Search {
            index,
            vocabulary,
            options,
            leaves_out_own: false,
            control,
        })
    }

    /// The best images for the one image of `rows`.
    pub fn search(
        &self,
        rows: &Descriptors,
        options: SearchOptions,
    ) -> Result<Vec<ImageMatch>, Error> {
        only_answer(self.searches(options)?, Features::one("0", rows)?)
    }

    /// The best images for one of its own, other than that one.
    pub fn search_image(
        &self,
        name: &str,
        options: SearchOptions,
    ) -> Result<Vec<ImageMatch>, Error> {
        let rows = self.get(name).ok_or_else(|| Error::NoSuchImage(name.into()))?;
        only_answer(
            Search { leaves_out_own: true, ..self.searches(options)? },
            Features::one(name, rows)?,
        )
    }

    /// Searches for each of its images among the others, and hands the answers to `take` in the order
    /// of their names.
    pub fn match_all<E: From<Error>>(
        &self,
        options: PairsOptions,
        take: impl FnMut(QueryMatches) -> Result<(), E>,
    ) -> Result<(), E> {
        Search { leaves_out_own: true, ..self.searches(options.into())? }
            .each(&features(&self.images)?, take)
    }

    /// Each image with its best partners, and no pair twice.
    pub fn pairs(&self, options: PairsOptions) -> Result<Vec<[String; 2]>, Error> {
        let (mut pairing, mut pairs) = (Pairing::default(), Vec::new());
        self.match_all(options, |answer| {
            pairs.extend(pairing.add(&answer).into_iter().map(|pair| pair.map(String::from)));
            Ok::<_, Error>(())
        })?;
        Ok(pairs)
    }
}

fn stored(images: &[Features<'_>], first: Stamp) -> Result<Vec<(String, StoredImage)>, Error> {
    let copy = |(stamp, image): (Stamp, &Features<'_>)| {
        Ok((image.name.to_owned(), StoredImage { stamp, rows: Arc::new(image.to_descriptors()?) }))
    };
    (first..).zip(images).map(copy).collect()
}

fn features(images: &BTreeMap<String, StoredImage>) -> Result<Vec<Features<'_>>, Error> {
    images.iter().map(|(name, image)| Features::one(name, &image.rows)).collect()
}

fn only_answer(search: Search<'_>, query: Features<'_>) -> Result<Vec<ImageMatch>, Error> {
    let mut matches = Vec::new();
    search.each(&[query], |answer| {
        matches = answer.matches;
        Ok::<_, Error>(())
    })?;
    Ok(matches)
}
