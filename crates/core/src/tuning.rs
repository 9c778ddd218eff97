//! The constants that set the speed of searching and clustering. None changes a lookup or an
//! exact tree.
//!
//! Each says what chose it: a cache size, a count of operations, or the section of
//! `benches/run.py`, in parentheses, whose input it serves.

// The transform.

/// The axes are fitted to this many points, and to at most an eighth of all, since the fit is serial
/// and counts toward every load. (`sizes`)
pub const AXIS_SAMPLE: std::ops::RangeInclusive<usize> = 256..=1024;
/// The most values in that sample, though it has at least `MIN_WIDE_AXIS_SAMPLE` points. That keeps
/// the fit of very wide rows quick and small. (`widths`)
pub const AXIS_SAMPLE_VALUES: u64 = 1 << 20;
pub const MIN_WIDE_AXIS_SAMPLE: usize = 24;
/// Passes of subspace iteration, and the axes tracked beyond those wanted so that the last of them
/// converge. Any orthonormal axes give valid bounds, so rough ones will do. (`lookups`)
pub const AXIS_PASSES: usize = 2;
pub const SPARE_AXES: usize = 8;
/// Points further out than this quantile are pulled in before the fit, or they would own the
/// axes. (`shapes`: one huge outlier)
pub const WINSOR_QUANTILE: f64 = 0.9;
/// Typical coordinates are scaled to this, which leaves float32 room to square far larger and far
/// smaller ones. (`shapes`: a geometric line)
pub const WORKING_MAGNITUDE: f64 = (1 << 18) as f64;

/// The leading axes for rows of this width: about half of the columns, which hold nine tenths of
/// SIFT's variance. The widest rows get fewer, since a fit costs columns × axes². (`widths`)
pub fn leading_axes(columns: usize) -> usize {
    match columns {
        ..=16 => 16,
        17..96 => 32,
        96..256 => 64,
        256..=8192 => 128,
        8193..=16_384 => 64,
        16_385.. => 32,
    }
}

// The grids.

/// How much wider than its sample the shared grid is, so that it holds the other points too.
pub const SHARED_GRID_ROOM: f32 = 1.2;
/// A leaf uses the shared grid if its points span this share of the cube: it loses one bit of
/// precision, and a query is quantised once for all such leaves. (`words`)
pub const MIN_SHARED_GRID_SPAN: f32 = 0.5;
/// Points this many times as far out as most are left off a grid, which they would blur.
/// (`shapes`: one huge outlier)
pub const OUTLIER_FACTOR: f32 = 8.0;
/// The share of the variance that the coarse filter's first level must hold for most panels to end
/// there. SIFT has 0.8 in 32 axes; first levels of 48 and 64 were no faster. (`words`, `widths`)
pub const COARSE_MIN_VARIANCE: f32 = 0.7;
/// Narrower rows cost so little in the fine filter that a coarse one cannot pay. (`shapes`)
pub const COARSE_MIN_COLUMNS: usize = 6;
/// The coarse cube leaves out this share of its sample at each end of each axis.
pub const COARSE_TAIL: f64 = 0.005;
/// On leading axes the cube is this share of the widest axis. Clamping the first few axes loses
/// less than rounding all of them more coarsely would. (`words`)
pub const COARSE_CUBE_SHARE: f32 = 0.85;
/// Where products are summed in 16 bits, this share of the points fit the ball that those allow.
pub const COARSE_BALL_QUANTILE: f64 = 0.9;
/// A leaf whose own grid is this many times finer than the coarse one skips the coarse filter,
/// which could not tell its points apart. (`shapes`: two tight blobs)
pub const COARSE_MAX_BLUR: f32 = 8.0;

/// The error, in steps, that every query allows a point's coarse codes on this many axes. Uniform
/// rounding has a deviation of 0.289 an axis, and its norm stays within 0.6 of the mean by four
/// standard deviations. A point with a larger error always passes.
pub fn coarse_allowed_error(axes: usize) -> f32 {
    0.289 * (axes as f32).sqrt() + 0.6
}

/// A query whose squared distance from a cube, in steps, is in this range is scaled toward it and
/// not clamped: from there its direction tells points apart better than the nearest corner does.
/// Past the end of the range the scaled arithmetic would overflow. (`shapes`: two tight blobs)
pub const FAR_OUTSIDE: std::ops::Range<f32> = 1e3..1e18;

// The LB-tree.

/// Words are split across axes down to this many, and agglomerated below that. A wholly
/// agglomerated tree read ten times as many nodes. (`poses`)
pub const AGGLOMERATED_POINTS: usize = 192;
/// The points sampled to choose an axis to split across.
pub const SPLIT_SAMPLE: usize = 48;
/// Points are split by their distance from the mean, and not across an axis, if the mean axis
/// deviates this share as much as the widest, and the distances by this share of their own mean.
/// (`shapes`: a dense core)
pub const RADIAL_MIN_FLATNESS: f32 = 0.6;
pub const RADIAL_MIN_DEVIATION: f32 = 0.35;
/// A node reads the fewest coordinates that hold this share of its children's differences. (`work`)
pub const NODE_LEVEL_SHARE: f32 = 0.9;
/// A query descends to the child with the least distance to its mean plus this many times the
/// distance to its bounding box. In effect, a box that holds the query always wins. (`poses`)
pub const BOX_WEIGHT: f32 = 4096.0;
/// Node bounds prune well if leaves of [`PRUNABLE_LEAF`] points keep at most this share of their
/// block's scatter. Elsewhere large leaves and the coarse filter are faster. (`poses`, `lookups`)
pub const PRUNABLE_SCATTER: f32 = 0.3;
pub const PRUNABLE_LEAF: usize = 32;
/// A leaf without a coarse filter should fit in the second-level cache. Smaller ones spend as long
/// putting a query on their grids as filtering. (`widths`)
pub const LEAF_BYTES: u64 = 192 << 10;
/// The most values in any leaf that has others beside it. A thread holds them as floats to build it.
pub const MAX_LEAF_VALUES: u64 = 1 << 20;
/// A leaf is compacted once that would free more than one panel in this many. (`words`)
pub const COMPACTION_SHARE: usize = 12;

// Searches.

/// Queries that are prepared and descend together, so that their cache misses overlap. (`poses`)
pub const DESCENT_GROUP: usize = 16;
/// Queries that pass over a leaf together while it is in the cache. 256 and 1,024 were a few percent
/// slower on AVX2. (`lookups`)
pub const TILE: usize = 512;
/// A thread's batch of queries, and the values in it: its prepared queries should stay in the
/// second-level cache.
pub const QUERIES_PER_TASK: std::ops::RangeInclusive<usize> = 16..=1024;
pub const QUERY_VALUES_PER_TASK: u64 = 1 << 17;
/// Lookups go to other threads once a plain scan would compare this many values. (`sizes`)
pub const MIN_PARALLEL_VALUES: u64 = 1 << 25;
/// A further match costs about as much as comparing this many values.
pub const VALUES_PER_MATCH: u64 = 1 << 10;
/// Long lookups go in batches, between which they can be cancelled. In the first, a plain scan would
/// compare this many values on each thread. Later ones grow or shrink toward `BATCH_TIME`.
pub const FIRST_BATCH_VALUES: u64 = 1 << 33;
pub const BATCH_TIME: std::time::Duration = std::time::Duration::from_millis(100);
/// The most panels of binary rows scanned against one limit: 32 KiB of ORB rows, which stay in the
/// first-level cache.
pub const HAMMING_RUN: usize = 64;
/// Binary rows are first bounded with half of the counting if the limit is at most this share of their
/// bits. Unrelated rows then differ in about 0.375 of them, so few panels pass. (`other-lookups`)
pub const MAX_FOLDED_LIMIT: f32 = 0.28;
/// Each progressive search wants this many times the matches of the last, so that repeating the
/// earlier ones adds a seventh to the work.
pub const PROGRESSIVE_GROWTH: usize = 8;

// Fast-RNN.

/// The clusters on a neighbour list. Lists of 6, 12 and 24 were no faster. (`words`)
pub const LISTED: usize = 8;
/// A cluster's turn to be scanned is first guessed from this many neighbours in the LB-tree.
pub const GUESS_NEIGHBOURS: usize = 3;
/// A scan takes one waiting cluster in this many, within these sizes. Larger scans fill tiles
/// better; smaller ones meet fewer clusters. (`words`)
pub const SCAN_SHARE: usize = 16;
pub const SCAN_SIZES: std::ops::RangeInclusive<usize> = 1024..=1 << 15;
/// A scan takes no cluster expected to merge at over this many times the largest distance so far.
/// (`shapes`: a dense core)
pub const SCAN_LOOK_AHEAD: f64 = 2.0;
/// In values that a plain scan would compare, a task is worth another thread's time, yet short
/// enough to notice a cancellation.
pub const SCAN_TASK_VALUES: std::ops::RangeInclusive<u64> = 1 << 22..=1 << 35;
/// The LB-tree is rebuilt when the live clusters fall below this share of those that it was built
/// on, since its balls only ever grow. (`words`)
pub const REBUILD_SHARE: f64 = 0.45;
/// Stale clusters are all refreshed once the merges since the last time are one in this many of the
/// live clusters. (`words`, `shapes`: a hub in a sphere)
pub const REFRESH_SHARE: usize = 8;
/// Clusters refreshed at a time, which bounds the memory for their results, and the fewest that are
/// worth another thread's time.
pub const REFRESH_BATCH: usize = 1 << 12;
pub const MIN_REFRESH_TASK: usize = 64;
/// A chain is followed this far; a longer one is left to the work under way at its tip.
/// (`shapes`: a geometric line)
pub const MAX_CHAIN_WALK: usize = 32;
/// In a scan of at most `MAX_HUB_SCAN` clusters, the largest is taken for a hub if it has
/// `MIN_HUB_ROWS`, and gets a list of `HUB_LISTED`. (`shapes`: a hub in a sphere, a dense core)
pub const MAX_HUB_SCAN: usize = 256;
pub const MIN_HUB_ROWS: u32 = 64;
pub const HUB_LISTED: usize = 96;
/// Rows go to the sliced chain if their largest and smallest tenths differ by this factor. The
/// projection's floats span 2⁹⁸. (`shapes`: one column over 60 decades)
pub const MAX_MAGNITUDE_RANGE: f64 = (1_u64 << 60) as f64;
/// They go to the plain chain if this share of a sample is tied as a row's nearest.
/// (`shapes`: one-hot rows)
pub const MAX_TIED_SHARE: f64 = 0.125;
pub const DEGENERATE_SAMPLE: usize = 256;
/// That chain's search goes to other threads once it compares this many values, some 20 µs of work.
pub const MIN_PARALLEL_CHAIN_VALUES: usize = 1 << 17;

// Brute force. From here on a constant may change the words of a build, but no promise about them.

/// The widths that are tried as int8 codes. Floats are as fast on narrower rows, and wider ones would
/// get under three steps a column.
pub const CODED_COLUMNS: std::ops::RangeInclusive<usize> = 16..=4096;

/// Codes are trusted if three quarters of the points are this far from their nearest, in squared
/// steps. Rounding then changes such a distance by at most about 4%, and adds at most a twelfth to all.
pub fn min_coded_distance(columns: usize) -> f32 {
    400.0 + 2.0 * columns as f32
}

// The partitioned build. (`partitioned`, `quality`)

/// The most clusters in a cell; the mean is about half. 448 took a tenth longer for the same words.
pub const MAX_CELL: usize = 320;
/// The most clusters in the one cell of the last level, whose matrix takes 4 MiB.
pub const LAST_CELL: usize = 1024;
/// The share of a cell's clusters that survive it. The borders of cells do less harm if more survive,
/// which is affordable above the first level and for narrow rows.
pub const LATER_SURVIVORS: f64 = 0.4;

/// The same on the first level.
pub fn first_survivors(columns: usize) -> f64 {
    if columns <= 64 { LATER_SURVIVORS } else { 0.1 }
}

/// A cell stops merging where the linkage distance jumps by this factor, but leaves at most
/// `MAX_SURVIVORS`. On SIFT, neighbouring distances differ by a few percent.
pub const MIN_HEIGHT_JUMP: f64 = 1.25;
pub const MAX_SURVIVORS: f64 = 0.7;
/// Jumps leave at most this many values on a level, so that a large build stays near its estimate of
/// memory. Two float32 copies of them take 128 MiB. (`ten-million`)
pub const MAX_SURVIVING_VALUES: f64 = (1 << 24) as f64;
/// The most cells made in one step: a step costs its fan-out, and about as much again to round a row.
pub const MAX_FAN_OUT: usize = 64;
/// The rows sampled to place each centre of a split, so that all of them form one matrix.
pub const PLACING_SAMPLE: usize = 7;
/// Lloyd passes then move the centres, on this many rows for each and at most one row in
/// `SPLIT_SAMPLE_SHARE`, so that they add at most a quarter to the split.
pub const SPLIT_PASSES: usize = 3;
pub const SPLIT_SAMPLE_PER_CENTRE: usize = 200;
pub const SPLIT_SAMPLE_SHARE: usize = 12;

// Refinement. (`partitioned`, `few-words`, `quality`)

/// With no more words than this, every row tries them all.
pub const MAX_WORDS_TRIED_WHOLE: usize = 1024;
/// The most words in a neighbourhood, and the other neighbourhoods that each is a candidate in. On
/// SIFT, 1 gives 0.2% more error than 2, and 4 gives 0.2% less in a third more time.
pub const MAX_NEIGHBOURHOOD: usize = 128;
pub const OTHER_NEIGHBOURHOODS: usize = 2;
/// The temperature of a soft pass is this over √(rows per word). Of 0.7, 1 and 1.4, the last was best
/// for SIFT at 10 rows, and the second at 30.
pub const SOFT_TEMPERATURE: f64 = 1.25;
/// Lighter votes are dropped. Keeping those down to 0.01 lowers SIFT's error by only 0.04%.
pub const MIN_VOTE: f32 = 0.03;
/// With fewer rows to a word than this, refinement seldom takes more than a pass or two.
pub const FEW_ROWS_PER_WORD: usize = 40;
/// Words are relocated where dividing gains this many times what joining costs, and if together
/// that saves this share of the error.
pub const MIN_RELOCATION_RATIO: f64 = 1.1;
pub const MIN_RELOCATION_BENEFIT: f64 = 5e-4;
/// With few rows to a word, a sample of rows tries all words after the first pass. If that lowers its
/// error by this share, every row does so from then on.
pub const STRAY_SAMPLE: usize = 512;
pub const MIN_STRAY_GAIN: f64 = 0.015;
/// Such a pass may take this many products, about 0.1 s, and they end once one gains less than this share.
pub const MAX_MENDING_PRODUCTS: u64 = 1 << 35;
pub const MIN_MENDING_GAIN: f64 = 2e-3;

/// Passes end once one lowers the error by less than this share. With few rows to a word in many
/// dimensions, what later passes gain on the training rows does not carry over to others: at ten
/// rows, three passes over SIFT give no less held-out error than one.
pub fn min_pass_gain(rows_per_word: f64, columns: usize) -> f64 {
    (8.0 * (columns as f64 / 128.0).min(1.0) / (rows_per_word * rows_per_word)).max(2e-4)
}

/// Up to this many words, of up to this many columns, are searched by a flat scan and not by a tree.
pub const MAX_FLAT_WORDS: usize = 256;
pub const MAX_FLAT_COLUMNS: usize = 1024;

/// Building an index takes about as long as measuring every word for this many queries.
pub const MAX_UNINDEXED_QUERIES: usize = 16;
