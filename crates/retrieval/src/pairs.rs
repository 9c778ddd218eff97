//! Every image's best partners among a fixed set, with each row looked up once.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;
use visword_core::{Control, Vocabulary};

use crate::features::{Features, check_distinct, runs};
use crate::index::{Index, LiveSegment};
use crate::merging::{MAX_SEGMENT_ROWS, bulk};
use crate::options::PairsOptions;
use crate::search::{QueryMatches, Search};
use crate::segment::{POSTING_BYTES, Segment, SegmentSize, Stamp};
use crate::sketch::{Purpose, Sketch};
use crate::{Error, SearchOptions};

/// Indexes `sketches` in segments of the largest size. Their stamps count up from `first`.
pub(crate) fn index_all(sketches: &[Sketch], first: Stamp) -> Vec<LiveSegment> {
    let stamped: Vec<_> = (first..).zip(sketches).collect();
    let bulk = |(_, sketch): &(Stamp, &Sketch)| {
        bulk(SegmentSize { images: 1, rows: sketch.rows }, MAX_SEGMENT_ROWS)
    };
    let groups: Vec<_> = runs(&stamped, MAX_SEGMENT_ROWS, bulk).collect();
    let live = |group| LiveSegment::new(Arc::new(Segment::new(group)), &HashSet::new());
    groups.into_par_iter().map(live).collect()
}

/// The memory that [`match_all`] holds for images of so many `rows` in all.
pub fn match_all_memory(rows: usize) -> u64 {
    Purpose::Searching.sketch_memory(rows) + rows as u64 * POSTING_BYTES as u64
}

/// Searches for each of the `images` among the others, and hands the answers to `take` in the order of
/// their names. They are those of a [`Collection`](crate::Collection) of these images.
pub fn match_all<E: From<Error>>(
    vocabulary: &Vocabulary,
    images: &[Features<'_>],
    options: PairsOptions,
    control: &Control,
    take: impl FnMut(QueryMatches) -> Result<(), E>,
) -> Result<(), E> {
    let options = SearchOptions::from(options);
    options.validate()?;
    check_distinct(images.iter().map(Features::name))?;
    let mut sketches = Sketch::of_all(vocabulary, images, Purpose::Searching, control)?;
    sketches.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    let index = &Index { segments: index_all(&sketches, 0), feature_type: None };
    Search { index, vocabulary: Some(vocabulary), options, leaves_out_own: true, control }
        .each_sketch(&sketches, take)
}
