use proptest::prelude::*;

use super::*;
use crate::cluster::{Criterion, Dendrogram, Method, cluster};
use crate::descriptors::Row;
use crate::key_rule::KeyRule;
use crate::simd::{Backend, SHORTLIST};
use crate::testing::{Cloud, seeded};

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_back_end_gives_the_same_bits(cloud in Cloud::any(), count in 2..90_usize, dim in 1..200_usize, seed: u64) {
        let matrix = cloud.rows(count, dim, seed);
        let rows: Vec<Row<'_>> = (0..count).map(|row| matrix.view().row(row)).collect();
        let results = |backend| {
            let lists = nearest(&rows[..count / 2], &rows[count / 2..], SHORTLIST, backend);
            let ranked = (0..count / 2 * SHORTLIST).map(|at| lists.get(at / SHORTLIST, at % SHORTLIST));
            (ranked.collect::<Vec<_>>(), merge_all(&matrix.view(), &vec![1; count], KeyRule::Additive, backend))
        };
        let expected = results(Backend::active());
        prop_assert_eq!(expected.1.len(), count - 1);
        for backend in Backend::available() {
            prop_assert!(results(backend) == expected, "{}", backend.name());
        }
    }

    #[test]
    fn the_nearest_is_nearly_as_near_as_any(
        cloud in prop::sample::select(&[Cloud::Isotropic, Cloud::Offset, Cloud::Bytes, Cloud::Tiny, Cloud::Huge, Cloud::TwoTightBlobs, Cloud::HugeOutlier][..]),
        count in 4..300_usize, dim in 1..200_usize, seed: u64,
    ) {
        let (matrix, backend) = (cloud.rows(count + 40, dim, seed), Backend::active());
        let rows: Vec<Row<'_>> = (0..count + 40).map(|row| matrix.view().row(row)).collect();
        let (points, queries) = rows.split_at(count);
        let lists = nearest(queries, points, 1, backend);
        for (at, &query) in queries.iter().enumerate() {
            let distance = |point: usize| backend.squared_distance(query, points[point]);
            let least = (0..count).map(distance).fold(f64::INFINITY, f64::min);
            prop_assert!(distance(lists.get(at, 0).0) <= 1.25 * least);
        }
    }
}

#[test]
fn on_floats_the_merges_are_those_of_the_exact_tree() {
    let rows = Cloud::Isotropic.rows(150, 5, 0);
    let exact =
        cluster(&rows, Criterion::Average, Method::Rounds, &Default::default()).unwrap().tree;
    let links = merge_all(&rows.view(), &[1; 150], KeyRule::Additive, Backend::active());
    let children =
        |tree: &Dendrogram| tree.merges().iter().map(|merge| merge.children).collect::<Vec<_>>();
    assert_eq!(children(&Dendrogram::from_links(150, links, Criterion::Average)), children(&exact));
}
