use proptest::prelude::*;

use super::*;
use crate::descriptors::{Descriptors, MAX_COLUMNS, Row};
use crate::simd::Backend;
use crate::testing::{Cloud, Random, plain_squared_distance, seeded, sift};

fn tree_of(words: Descriptors, transform: Transform, backend: Backend) -> WordIndex {
    WordIndex::new(words, Metric::L2, transform, Layout::Agglomerated, backend, &Default::default())
        .unwrap()
}

/// Applies the limits to every word's distance.
fn scan(distances: impl Iterator<Item = f64>, limits: Limits) -> Vec<Match> {
    let mut all: Vec<Match> =
        distances.zip(0..).map(|(distance, word)| Match { word, distance }).collect();
    all.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    let nearest = all[0].distance;
    let close =
        |found: &Match| limits.within.is_infinite() || found.distance <= limits.within * nearest;
    all.into_iter()
        .filter(|found| found.distance <= limits.max_distance && close(found))
        .take(limits.k)
        .collect()
}

/// Holds batches, single queries and the iterator to a scan by `distance`, bit for bit.
fn assert_as_scan(
    tree: &WordIndex,
    queries: &Descriptors,
    limits: Limits,
    distance: impl Fn(Row<'_>, Row<'_>) -> f64,
) {
    let words = tree.words();
    let (batch, _) = tree.search(queries.view(), limits);
    assert_eq!(batch.rows(), queries.rows());
    for (row, found) in batch.iter().enumerate() {
        let query = queries.view().row(row);
        let expected =
            scan((0..words.rows()).map(|word| distance(query, words.view().row(word))), limits);
        assert_eq!(found, expected, "row {row} in a batch");
        assert_eq!(
            tree.search(queries.view().slice(row..row + 1), limits).0.into_flat(),
            expected,
            "row {row} alone"
        );
        if row % 8 == 0 {
            assert_eq!(
                Progressive::new(tree, queries.select(row..row + 1), limits).collect::<Vec<_>>(),
                expected
            );
        }
    }
}

/// The kernel's own tests hold it to a plain sum; using it here makes even near-ties comparable.
fn euclidean(a: Row<'_>, b: Row<'_>) -> f64 {
    Backend::active().squared_distance(a, b).sqrt()
}

/// Rows like the words, some of the words themselves, and rows far outside their range.
fn queries_for(cloud: Cloud, words: &Descriptors, seed: u64) -> Descriptors {
    let (dim, mut random) = (words.dim(), Random::new(seed));
    let mut values = cloud.rows(16, dim, !seed).to_floats();
    values.extend(words.select((0..4).map(|_| random.below(words.rows()))).to_floats());
    for scale in [0.0, 1e-38, 3.0, 1e4, 1e38] {
        values.extend((0..dim).map(|_| (random.normal() * scale) as f32));
    }
    Descriptors::from_floats(dim, values).unwrap()
}

fn any_limits(
    typical: f64,
    (k, max_distance, within): (usize, Option<f64>, Option<f64>),
) -> Limits {
    let max_distance = max_distance.map_or(f64::INFINITY, |share| share * typical);
    Limits { k, max_distance, within: within.unwrap_or(f64::INFINITY) }
}

fn limit_parts() -> impl Strategy<Value = (usize, Option<f64>, Option<f64>)> {
    let k = prop::sample::select(&[1, 1, 1, 2, 10, 100, usize::MAX][..]);
    let factors =
        |values: &'static [f64]| prop::option::weighted(0.3, prop::sample::select(values));
    (k, factors(&[0.0, 0.5, 1.0]), factors(&[1.0, 1.1, 3.0]))
}

proptest! {
    #![proptest_config(seeded(330))]

    #[test]
    fn every_lookup_equals_a_scan(
        cloud in Cloud::any(),
        count in prop_oneof![1..40_usize, 40..400_usize, 600..1500_usize],
        dim in prop_oneof![1..5_usize, 1..150_usize, 48..130_usize, 256..270_usize],
        axes in prop::sample::select(&[Transform::Pca, Transform::Pca, Transform::Haar, Transform::None][..]),
        backend in prop::sample::select(Backend::available()),
        parts in limit_parts(),
        repeats: bool,
        seed: u64,
    ) {
        let distinct = cloud.rows(count, dim, seed);
        let words = distinct.select((0..count).map(|word| if repeats { word % count.div_ceil(3) } else { word }));
        let queries = queries_for(cloud, &words, seed);
        let limits = any_limits(euclidean(queries.view().row(0), words.view().row(0)), parts);
        assert_as_scan(&tree_of(words, axes, backend), &queries, limits, euclidean);
    }

    #[test]
    fn every_hamming_lookup_equals_a_scan(
        count in 1..400_usize,
        dim in prop_oneof![Just(32), Just(64), 1..70_usize],
        backend in prop::sample::select(Backend::available()),
        parts in limit_parts(),
        seed: u64,
    ) {
        let bits = |a: Row<'_>, b: Row<'_>| {
            a.as_bytes().iter().zip(b.as_bytes()).map(|(a, b)| f64::from((a ^ b).count_ones())).sum()
        };
        let tree = WordIndex::temporary(Cloud::Bytes.rows(count, dim, seed), Metric::Hamming, backend, &Default::default()).unwrap();
        assert_as_scan(&tree, &Cloud::Bytes.rows(10, dim, !seed), any_limits(dim as f64 * 3.0, parts), bits);
    }
}

#[test]
fn real_sift_is_answered_as_by_a_plain_scan_with_few_distances() {
    let (words, queries) = (sift().select(0..4000), sift().select(4000..4200));
    let (word_values, query_values) = (words.to_floats(), queries.to_floats());
    for backend in Backend::available() {
        let tree = tree_of(words.clone(), Transform::Pca, backend);
        let (found, work) = tree.search(queries.view(), Limits::nearest(1));
        for (found, query) in found.iter().zip(query_values.chunks(128)) {
            let distances =
                word_values.chunks(128).map(|word| plain_squared_distance(query, word).sqrt());
            assert_eq!(found, scan(distances, Limits::nearest(1)));
        }
        assert!(work.distances < 200 * 10 && work.fine_points < 200 * 1200, "{work:?}");
    }
}

#[test]
fn balls_spare_most_words_of_smooth_data_and_haar_spares_more_than_no_transform() {
    let mut random = Random::new(1);
    let mut walks = Vec::new();
    for _ in 0..8200 {
        let (level, slope) = (random.normal(), random.normal());
        walks.extend((0..256).map(|at| {
            (level + slope * (f64::from(at) / 50.0).sin() + random.normal() / 50.0) as f32
        }));
    }
    let walks = Descriptors::from_floats(256, walks).unwrap();
    let [haar, columns] = [Transform::Haar, Transform::None].map(|axes| {
        let tree = tree_of(walks.select(0..8000), axes, Backend::active());
        let work = tree.search(walks.view().slice(8000..8200), Limits::nearest(1)).1;
        work.coarse_points.max(work.fine_points) / 200
    });
    assert!(haar < 8000 / 20 && haar < columns, "{haar} and {columns} words a query");
}

#[test]
fn the_widest_rows_do_not_overflow() {
    let dim = MAX_COLUMNS;
    let words =
        Descriptors::from_bytes(dim, [0, 255, 100].map(|value| vec![value; dim]).concat()).unwrap();
    for backend in Backend::available() {
        let tree = tree_of(words.clone(), Transform::Pca, backend);
        assert_as_scan(&tree, &words, Limits::nearest(2), euclidean);
        assert_eq!(
            tree.search(words.view(), Limits::nearest(3)).0.row(0)[2].distance,
            255.0 * 256.0
        );
    }
}

#[test]
fn very_wide_rows_are_projected_without_overflow() {
    let words = Cloud::Bits
        .rows(530, 8192, 1)
        .view()
        .map_rows(|row| row.iter_mut().for_each(|bit| *bit *= 255.0));
    let tree = tree_of(words.clone(), Transform::Pca, Backend::active());
    assert_as_scan(&tree, &words.select(0..3), Limits::nearest(3), euclidean);
}

/// Far from the medians, float32 cannot tell these words apart, so only the margins keep the nearest.
#[test]
fn the_flat_scan_is_exact_where_its_sums_cancel() {
    for (backend, dim) in Backend::available().into_iter().flat_map(|it| [(it, 3), (it, 1000)]) {
        let mut random = Random::new(4);
        let mut rows = |count: usize| {
            let offset = |at: usize| if (at / dim).is_multiple_of(3) { 3000.0 } else { 0.0 };
            let values = (0..count * dim).map(|at| (offset(at) + random.normal()) as f32);
            Descriptors::from_floats(dim, values.collect()).unwrap()
        };
        let (index, queries) = (tree_of(rows(100), Transform::Pca, backend), rows(40));
        assert_as_scan(&index, &queries, Limits::nearest(2), euclidean);
    }
}

#[test]
fn the_flat_scan_takes_about_one_distance_for_each_match_beside_an_outlier() {
    let mut values = sift().select(0..64).to_floats();
    values[0] = 1e12;
    let words = Descriptors::from_floats(128, values).unwrap();
    let index = tree_of(words, Transform::Pca, Backend::active());
    let work = index.search(sift().view().slice(100..1100), Limits::nearest(3)).1;
    assert!(work.distances < 3050, "{work:?}");
}

#[test]
fn words_without_an_index_are_measured_one_by_one_until_they_get_one() {
    let (words, queries) = (sift().select(0..900), sift().select(900..920));
    let plain = WordIndex::plain(words, Metric::L2, Backend::active());
    assert_as_scan(&plain, &queries, Limits { within: 1.1, ..Limits::nearest(5) }, euclidean);
    let distances =
        |index: &WordIndex| index.search(queries.view(), Limits::nearest(1)).1.distances;
    assert_eq!(distances(&plain), 900 * 20);
    assert!(distances(&plain.indexed(Transform::Pca, &Default::default()).unwrap()) < 10 * 20);
}
