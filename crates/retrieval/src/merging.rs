//! Which segments to merge, so that they stay few and each row is rewritten only a few times.

use std::collections::BTreeMap;

use crate::features::runs;
use crate::segment::{MAX_SEGMENT_IMAGES, SegmentSize};

/// Segments grow to this many rows, about 100 MB. A search holds the hits of one at a time.
pub const MAX_SEGMENT_ROWS: usize = 1 << 22;
/// This many segments of like size become one.
const FAN_IN: usize = 8;

/// How full a segment is, in rows. An image counts as enough rows to keep within the limit on images.
pub fn bulk(size: SegmentSize, max_rows: usize) -> usize {
    size.rows.max(size.images * max_rows.div_ceil(MAX_SEGMENT_IMAGES))
}

/// The places of some segments that should become one of at most `max_rows`, if there are any.
pub fn choose_merge(sizes: &[SegmentSize], max_rows: usize) -> Option<Vec<usize>> {
    let bulk = |&place: &usize| bulk(sizes[place], max_rows).max(1);
    // Tier t has the segments of which 2 · 8^t would fit in one.
    let mut tiers = BTreeMap::<_, Vec<_>>::new();
    for place in (0..sizes.len()).filter(|place| bulk(place) <= max_rows / 2) {
        tiers.entry((max_rows / 2 / bulk(&place)).ilog(FAN_IN)).or_default().push(place);
    }
    let is_due = |tier: &&Vec<usize>| {
        tier.len() >= FAN_IN || tier.iter().map(bulk).sum::<usize>() > max_rows
    };
    runs(tiers.values().rev().find(is_due)?, max_rows, bulk).next().map(<[_]>::to_vec)
}

/// Whether so many `removed` images, beside the `live` ones, are worth rewriting their segments for.
pub fn is_time_to_purge(removed: usize, live: usize) -> bool {
    removed > live / 8
}
