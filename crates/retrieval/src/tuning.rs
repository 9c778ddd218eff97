//! The constants that were chosen by measuring recall and speed. None is part of a stored file.

/// A collection's own words get this many rows each. More lengthen the lists that a search scans;
/// fewer part the rows of one point.
pub const ROWS_PER_WORD: usize = 80;
/// Up to about 50,000 images, more words would slow the lookups more than they shorten the lists.
pub const MAX_WORDS: usize = 65_536;
pub const SAMPLE_PER_WORD: usize = 32;
/// The nearest words under which a query's row is compared.
pub const QUERY_WORDS: usize = 7;

/// A pair of rows adds to the first score if their signatures differ in at most this many bits, and
/// may be an inlier up to that many.
pub const SCORED_BITS: u32 = 44;
pub const VERIFIED_BITS: u32 = 54;

/// What a pair of rows adds to the first score, before idf.
pub fn kernel(bits: u32) -> f32 {
    let likeness = 1.0 - bits as f32 / 50.0;
    if bits <= SCORED_BITS { likeness * likeness } else { 0.0 }
}

/// What it weighs as an inlier, before idf. Geometry has vouched for it, so likeness matters little.
pub fn inlier_weight(bits: u32) -> f32 {
    (1.0 - bits as f32 / 96.0).sqrt()
}

/// The best correspondences that each propose a similarity by their scales and angles.
pub const SINGLE_SEEDS: usize = 40;
/// The best of which every two propose one by their positions, with scales and angles and without.
pub const PAIRED_SEEDS: usize = 8;
pub const PAIRED_SEEDS_ALONE: usize = 20;
/// How far an inlier may lie from a proposal and from a fitted map, as shares of the diagonal.
pub const LOOSE_TOLERANCE: f32 = 0.08;
pub const TOLERANCE: f32 = 0.035;
/// The same for a flat scene, in which most inliers lie this near.
pub const FLAT_TOLERANCE: f32 = 0.008;
/// How far an inlier's changes of angle and scale may differ from the map's, in a spot's steps: 22°
/// and three quarters of an octave.
pub const MAX_TURN_GAP: u8 = 16;
pub const MAX_ZOOM_GAP: u8 = 6;
/// A map may squeeze one direction this much more than another, and make one view this much wider.
pub const MAX_SQUEEZE: f32 = 3.0;
pub const MAX_ZOOM: f32 = 16.0;
/// The inliers within a square of this share of the query's diagonal count as the root of their number.
pub const CELL: f32 = 0.05;
/// The weight of the inliers beside the first score.
pub const GEOMETRY_WEIGHT: f32 = 16.0;
/// An image with more rows has more inliers by chance, so they are divided by this power of its rows.
pub const ROWS_EXPONENT: f32 = 0.2;
/// What a verified match has at least, with scales and angles and with positions alone.
pub const VERIFIED: Bar = Bar { inliers: (10.0, 0.01), evidence: (5.0, 0.02) };
pub const VERIFIED_ALONE: Bar = Bar { inliers: (12.0, 0.02), evidence: (6.0, 0.028) };

/// Each is a floor, and a further share of the correspondences for those that agree by chance. Where
/// keypoints crowd, as ORB's do, chance gives many inliers but little evidence.
pub struct Bar {
    pub inliers: (f32, f32),
    pub evidence: (f32, f32),
}

/// A fit with fewer inliers is not tested for a pixel alignment.
pub const MIN_INLIERS_TO_ALIGN: usize = 8;
/// Every two of this many inliers propose an alignment. Their angles change by at most
/// `MAX_SEED_ROTATION` quantization steps, which is 5.6°.
pub const ALIGNMENT_SEEDS: usize = 12;
pub const MAX_SEED_ROTATION: u8 = 4;
/// The tolerance while an alignment is fitted, as a fraction of the diagonal.
pub const ALIGNMENT_TOLERANCE: f32 = 0.002;
/// An alignment must pass one of these tests: a tolerance, and the minimum correspondences within it
/// as a count and as a fraction of the fit's inliers. Translucent overlays need the second.
pub const ALIGNMENT_TESTS: [(f32, usize, f32); 2] = [(0.001, 5, 0.25), (0.002, 6, 0.5)];
/// An alignment whose scale is not 1 is certain only if it passes this test. An uncertain one is
/// ignored if the images are equally wide. Both tolerances are relative.
pub const STRICT_ALIGNMENT_TEST: (f32, usize, f32) = (0.001, 12, 0.6);
pub const EQUAL_WIDTH_TOLERANCE: f32 = 0.1;
pub const UNIT_SCALE_TOLERANCE: f32 = 0.01;
/// A cell agrees if its neighbourhood has this fraction of the possible inliers.
pub const MIN_LOCAL_INLIERS: f32 = 0.15;
/// In a copy, this fraction of the shared cells agree.
pub const MIN_AGREEING_CELLS: f32 = 0.6;
/// In a copy, every large window has this fraction of its expected inliers.
pub const MIN_WINDOW_INLIERS: f32 = 0.1;
/// The maximum number of fits for one candidate. Each but the first follows an overlay's removal.
pub const MAX_FITS: usize = 4;
/// Removing overlays leaves at least this fraction of the first-stage score.
pub const MIN_SCORE_FACTOR: f32 = 0.05;

/// An inlier is ambiguous if another partner's Hamming distance is at most `AMBIGUITY_MARGIN_BITS`
/// greater, and at most `MAX_REPEAT_BITS`, which chance rarely gives.
pub const AMBIGUITY_MARGIN_BITS: u32 = 8;
pub const MAX_REPEAT_BITS: u32 = 36;
/// Partners within this fraction of the diagonal are detections of the same point.
pub const MIN_PARTNER_SEPARATION: f32 = 0.01;
/// A verified match that is not a copy has this many unambiguous inliers.
pub const MIN_UNAMBIGUOUS_INLIERS: usize = 8;
/// It needs one more for each ambiguous pair beyond half of all pairs, up to this many.
pub const MAX_EXTRA_UNAMBIGUOUS_INLIERS: usize = 22;
/// Between photos, up to this fraction of the outliers have the inliers' changes of angle and scale.
/// Text has more, and each further one requires `EVIDENCE_PER_CONSISTENT_OUTLIER`.
pub const CHANCE_CONSISTENT_FRACTION: f32 = 0.35;
pub const EVIDENCE_PER_CONSISTENT_OUTLIER: f32 = 0.2;

/// How far outside the interdecile box of an image's keypoints a keypoint may lie, in multiples of
/// that box's longer side: to count toward the image's size, and to have its position stored.
pub const MAX_LAYOUT_DISTANCE: f32 = 3.0;
pub const MAX_QUANTIZED_DISTANCE: f32 = 16.0;

/// Only this many of an image's hits are verified, the best ones.
pub const MAX_CORRESPONDENCES: usize = 4096;

/// The values in a batch of lookups.
pub const BATCH_VALUES: usize = 1 << 22;
/// Lists are prefetched this many words before they are scanned.
pub const WORDS_AHEAD: usize = 4;
/// Past this many hits in a segment, it is scanned again for those of its best images.
pub const MAX_HELD_HITS: usize = 1 << 18;
/// About one posting in this many is a hit.
pub const HIT_SHARE: usize = 4;
/// A thread compares about this many postings, in 0.1 s, before other lookups get a turn.
pub const POSTINGS_PER_TURN: usize = 1 << 25;
