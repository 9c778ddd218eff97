//! The segments of a collection at one moment, without the images that have been removed.

use std::collections::HashSet;
use std::sync::Arc;

use visword_core::descriptors::{FeatureType, Keypoint};

use crate::segment::{Segment, Stamp};

/// A segment, and which of its images still count. Clones are cheap.
#[derive(Debug, Clone)]
pub struct LiveSegment {
    pub(crate) segment: Arc<Segment>,
    pub(crate) is_live: Arc<[bool]>,
    /// For each list, the live images that it has postings of.
    pub(crate) frequencies: Arc<[u16]>,
    live_images: usize,
}

impl LiveSegment {
    /// All of the segment's images but the `removed` ones.
    pub fn new(segment: Arc<Segment>, removed: &HashSet<Stamp>) -> Self {
        let is_live = segment.stamps().map(|stamp| !removed.contains(&stamp)).collect();
        Self::count(segment, is_live)
    }

    /// The same, with more images `removed`.
    pub fn without(&self, removed: &HashSet<Stamp>) -> Self {
        if removed.is_empty() {
            return self.clone();
        }
        let images = self.segment.stamps().zip(&*self.is_live);
        let is_live =
            images.map(|(stamp, &is_live)| is_live && !removed.contains(&stamp)).collect();
        if is_live == self.is_live {
            self.clone()
        } else {
            Self::count(Arc::clone(&self.segment), is_live)
        }
    }

    fn count(segment: Arc<Segment>, is_live: Arc<[bool]>) -> Self {
        let live_images = is_live.iter().filter(|&&is_live| is_live).count();
        let frequency = |list: std::ops::Range<usize>| {
            let images = segment.owners[list].chunk_by(|a, b| a == b);
            images.filter(|postings| is_live[usize::from(postings[0])]).count() as u16
        };
        let frequencies = segment.lists().map(frequency).collect();
        Self { segment, is_live, frequencies, live_images }
    }

    /// The segment, with the images that have been removed from it.
    pub fn segment(&self) -> &Arc<Segment> {
        &self.segment
    }

    /// The stamps of those.
    pub fn removed(&self) -> impl Iterator<Item = Stamp> {
        self.segment.stamps().zip(&*self.is_live).filter(|(_, is_live)| !**is_live).map(|it| it.0)
    }
}

/// What a search reads. Its answers depend on the live images, and not on which segments hold them.
#[derive(Debug, Clone, Default)]
pub struct Index {
    /// All were made under one vocabulary.
    pub segments: Vec<LiveSegment>,
    /// The kind of descriptor that the images hold, if it is known. Queries of another kind are rejected.
    pub feature_type: Option<FeatureType>,
}

impl Index {
    /// The number of live images.
    pub fn images(&self) -> usize {
        self.segments.iter().map(|live| live.live_images).sum()
    }

    /// The names of the live images, in no order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let images =
            self.segments.iter().flat_map(|live| live.segment.images.iter().zip(&*live.is_live));
        images.filter(|(_, is_live)| **is_live).map(|(image, _)| &image.name[..])
    }

    /// The rows of the largest image.
    pub fn most_rows(&self) -> usize {
        let images = self.segments.iter().flat_map(|live| &live.segment.images);
        images.map(|image| image.rows as usize).max().unwrap_or(0)
    }

    /// The number of rows that fall in a word, and the images and keypoints of the `count` largest.
    pub fn rows_of_word(&self, word: u32, count: usize) -> (usize, Vec<(&str, Keypoint)>) {
        let (mut total, mut largest) = (0, Vec::new());
        let cut = |all: &mut Vec<(&str, Keypoint)>| {
            all.sort_by(|a, b| b.1.scale.total_cmp(&a.1.scale).then(a.0.cmp(b.0)));
            all.truncate(count);
        };
        for LiveSegment { segment, is_live, .. } in &self.segments {
            let list = segment.words.place(word).map_or(0..0, |place| segment.list(place));
            for at in list.filter(|&at| is_live[usize::from(segment.owners[at])]) {
                let image = &segment.images[usize::from(segment.owners[at])];
                largest.extend(
                    image
                        .canvas
                        .map(|canvas| (&image.name[..], canvas.keypoint(segment.spots[at]))),
                );
                total += 1;
                if largest.len() > 2 * count {
                    cut(&mut largest);
                }
            }
        }
        cut(&mut largest);
        (total, largest)
    }

    /// ln((N + 1) / n), where n of the N live images have the word. It is above 0 even if all do.
    pub(crate) fn idf(&self, word: u32, images: usize) -> f32 {
        let of_segment =
            |live: &LiveSegment| Some(live.frequencies[live.segment.words.place(word)?]);
        let frequency: usize = self.segments.iter().filter_map(of_segment).map(usize::from).sum();
        libm::log((images + 1) as f64 / frequency.max(1) as f64) as f32
    }
}
