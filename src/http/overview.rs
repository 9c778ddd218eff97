//! Small summaries by which to judge a vocabulary of any size.

use serde::Serialize;
use utoipa::ToSchema;

use crate::cluster::Dendrogram;
use crate::vocabulary::{Assignment, Settings, Vocabulary};

const MAX_BINS: usize = 40;
const CUT_POINTS: usize = 160;
const TOP_BRANCHES: usize = 20;
const MAX_MAP_WORDS: usize = 3000;

/// What the web page draws. An imported vocabulary has only a map.
#[derive(Debug, Serialize, ToSchema)]
pub struct Overview {
    /// Words by the number of rows that have them as their label, as in the vocabulary's `stats`.
    pub sizes: Vec<SizeBin>,
    /// The number of words at each of many thresholds, lowest first, among them the
    /// vocabulary's own. Empty without a tree.
    pub cuts: Vec<CutPoint>,
    /// The last merges of the tree.
    pub top: Option<Branch>,
    /// Evenly spaced words, on their two principal axes.
    pub map: Vec<MapPoint>,
    /// The values of word 0, as an example of a query.
    pub first_word: Vec<f32>,
}

/// The words that have from `min` to `max` rows.
#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct SizeBin {
    pub min: usize,
    pub max: usize,
    pub words: usize,
}

/// The words that a cut at `threshold` gives.
#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct CutPoint {
    pub threshold: f64,
    pub words: usize,
    /// How many of them have at least the vocabulary's `min_size` rows.
    pub words_with_min_size: usize,
}

/// A cluster, and its two halves unless the overview ends there.
#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Branch {
    pub height: f64,
    pub rows: usize,
    #[schema(no_recursion)]
    pub children: Vec<Branch>,
}

/// One word's place on the map.
#[derive(Debug, Serialize, ToSchema)]
pub struct MapPoint {
    pub word: usize,
    pub x: f64,
    pub y: f64,
    /// The rows that have it as their label.
    pub rows: Option<usize>,
}

impl Overview {
    /// The most memory that the labels of `rows` rows and the map take.
    pub fn peak_memory(vocabulary: &Vocabulary, rows: usize) -> u64 {
        (4 * rows + 16 * vocabulary.len()) as u64 + vocabulary.map_memory(MAX_MAP_WORDS)
    }

    /// `labels` and `tree` are those of the vocabulary's build, where it has them.
    pub fn new(
        vocabulary: &Vocabulary,
        labels: Option<&Assignment>,
        tree: Option<&Dendrogram>,
    ) -> Self {
        let sizes = labels.map_or_else(Vec::new, |labels| labels.sizes(vocabulary.len()));
        Self {
            sizes: bins(&sizes),
            cuts: tree.map_or_else(Vec::new, |tree| cuts(tree, vocabulary.settings())),
            top: tree.map(|tree| branch(tree, tree.rows() + tree.merges().len() - 1)),
            map: map(vocabulary, &sizes),
            first_word: vocabulary.words().select(0..1).to_floats(),
        }
    }
}

/// Bins of one width, but for the last, which takes the largest hundredth of the words.
fn bins(sizes: &[usize]) -> Vec<SizeBin> {
    let mut sorted = sizes.to_vec();
    sorted.sort_unstable();
    let (Some(&least), Some(&most)) = (sorted.first(), sorted.last()) else { return Vec::new() };
    let usual = sorted[sorted.len() * 99 / 100];
    let width = (usual - least + 1).div_ceil(MAX_BINS);
    let ranges = (least..=usual).step_by(width).map(|min| (min, (min + width - 1).min(usual)));
    let up_to = |max| sorted.partition_point(|&size| size <= max);
    let bin = |(min, max)| SizeBin {
        min,
        max,
        words: up_to(max) - sorted.partition_point(|&size| size < min),
    };
    ranges.chain((most > usual).then_some((usual + 1, most))).map(bin).collect()
}

/// Thresholds whose numbers of words are about evenly spaced on a logarithmic scale, and
/// `settings.threshold`.
fn cuts(tree: &Dendrogram, settings: &Settings) -> Vec<CutPoint> {
    let merges = tree.merges();
    let count_merges = |threshold: f64| merges.partition_point(|merge| merge.height <= threshold);
    let get_threshold = |step: usize| {
        let exponent = step as f64 / CUT_POINTS as f64;
        let word_count = (tree.distinct_rows() as f64).powf(exponent).round() as usize;
        let last_merge = (tree.rows() - word_count).checked_sub(1);
        last_merge.map_or(0.0, |index| rounded_up(merges[index].height))
    };
    let mut thresholds: Vec<_> = (0..=CUT_POINTS).rev().map(get_threshold).collect();
    thresholds.dedup_by_key(|threshold| count_merges(*threshold));
    // A tree of identical rows has a single cut.
    if thresholds.len() > 1 {
        thresholds.extend(settings.threshold);
        thresholds.sort_by(f64::total_cmp);
        thresholds.dedup();
    }

    let min_size = settings.min_size.unwrap_or(1);
    let has_min_size = |node: u32| {
        let merge_index = (node as usize).checked_sub(tree.rows());
        merge_index.map_or(1, |index| merges[index].size as usize) >= min_size
    };
    let mut words_with_min_size = if min_size <= 1 { tree.rows() } else { 0 };
    let mut merge_count = 0;
    let mut points = Vec::with_capacity(thresholds.len());
    for threshold in thresholds {
        let end = count_merges(threshold);
        for merge in &merges[merge_count..end] {
            words_with_min_size += usize::from(merge.size as usize >= min_size);
            words_with_min_size -=
                merge.children.iter().filter(|&&node| has_min_size(node)).count();
        }
        merge_count = end;
        points.push(CutPoint { threshold, words: tree.rows() - merge_count, words_with_min_size });
    }
    points
}

/// The next number of four digits, which a person can read and type.
fn rounded_up(height: f64) -> f64 {
    if height == 0.0 {
        return 0.0;
    }
    let exponent = height.log10().floor() as i32 - 3;
    let digits = (height / 10_f64.powi(exponent)).ceil();
    // Parsing gives the same number as a person's typing would, which multiplying may not.
    format!("{digits}e{exponent}").parse().map_or(height, |rounded: f64| rounded.max(height))
}

fn branch(tree: &Dendrogram, node: usize) -> Branch {
    let Some(index) = node.checked_sub(tree.rows()) else {
        return Branch { height: 0.0, rows: 1, children: Vec::new() };
    };
    let merge = tree.merges()[index];
    let is_shown = tree.merges().len() - index < TOP_BRANCHES;
    let children = merge.children.iter().filter(|_| is_shown);
    Branch {
        height: merge.height,
        rows: merge.size as usize,
        children: children.map(|&child| branch(tree, child as usize)).collect(),
    }
}

fn map(vocabulary: &Vocabulary, sizes: &[usize]) -> Vec<MapPoint> {
    let point =
        |(word, [x, y]): (usize, [f64; 2])| MapPoint { word, x, y, rows: sizes.get(word).copied() };
    vocabulary.map(MAX_MAP_WORDS).into_iter().map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::descriptors::Descriptors;

    fn overview_of(dim: usize, values: Vec<f32>, words: usize) -> (Overview, Dendrogram) {
        let rows = Descriptors::from_floats(dim, values).unwrap();
        let built = Vocabulary::builder().words(words).build(&rows).unwrap();
        let tree = built.tree.unwrap();
        (Overview::new(&built.vocabulary, Some(&built.labels), Some(&tree)), tree)
    }

    #[test]
    fn each_threshold_gives_the_words_that_it_promises() {
        let values = (0..3000_u32).map(|at| (at * at % 1013) as f32 * 0.037).collect();
        let (overview, tree) = overview_of(2, values, 200);
        for point in &overview.cuts {
            assert_eq!(tree.cut_at(point.threshold, 1).count, point.words);
        }
        assert_eq!(overview.cuts[0].words, tree.distinct_rows());
        assert_eq!(overview.cuts.last().unwrap().words, 1);
        assert_eq!(overview.sizes.iter().map(|bin| bin.words).sum::<usize>(), 200);

        fn ends(branch: &Branch) -> Vec<usize> {
            match &branch.children[..] {
                [] => vec![branch.rows],
                children => children.iter().flat_map(ends).collect(),
            }
        }
        let ends = ends(&overview.top.unwrap());
        assert_eq!((ends.len(), ends.iter().sum()), (TOP_BRANCHES, 1500));
    }

    #[test]
    fn cuts_apply_min_size_and_include_vocabulary_threshold() {
        let values = (0..3000_u32).map(|index| (index * index % 1013) as f32 * 0.037).collect();
        let (_, tree) = overview_of(2, values, 200);
        let settings =
            Settings { threshold: Some(1.23456), min_size: Some(9), ..Default::default() };
        let points = cuts(&tree, &settings);
        assert!(points.iter().any(|point| Some(point.threshold) == settings.threshold));
        for point in points {
            assert_eq!(point.words, tree.cut_at(point.threshold, 1).count);
            assert_eq!(point.words_with_min_size, tree.cut_at(point.threshold, 9).count);
        }
    }

    #[test]
    fn the_map_keeps_distances_within_a_plane() {
        let corner = |x: f32, y: f32| [x, 7.0, y, 7.0];
        let values = [corner(0.0, 0.0), corner(30.0, 0.0), corner(0.0, 40.0)].concat();
        let map = overview_of(4, values, 3).0.map;
        assert!(((map[1].x - map[2].x).hypot(map[1].y - map[2].y) - 50.0).abs() < 1e-3);
    }

    #[test]
    fn one_row_of_one_column_has_an_overview() {
        let (overview, _) = overview_of(1, vec![3.5], 1);
        assert_eq!(overview.sizes, [SizeBin { min: 1, max: 1, words: 1 }]);
        assert_eq!(overview.cuts, [CutPoint { threshold: 0.0, words: 1, words_with_min_size: 1 }]);
        assert_eq!((overview.map[0].x, overview.map[0].y), (0.0, 0.0));
    }

    #[test]
    fn a_giant_word_does_not_squeeze_the_others_into_one_bin() {
        let sizes: Vec<_> = (0..300).map(|word| 1 + word % 3).chain([90_000]).collect();
        let bins: Vec<_> = bins(&sizes).iter().map(|bin| (bin.max, bin.words)).collect();
        assert_eq!(bins, [(1, 100), (2, 100), (3, 100), (90_000, 1)]);
    }
}
