//! Checks each bound directly: with the limit set to a pair's exact key, every stage must let it by.

use std::sync::Arc;

use proptest::prelude::*;

use super::leaf_filter::LeafScratch;
use super::query::PreparedQuery;
use super::{Layout, LbTree, Place, Query};
use crate::descriptors::{Descriptors, Points, Row};
use crate::index::{Projection, Transform};
use crate::key_rule::KeyRule;
use crate::simd::{Backend, ChildBounds, LANES};
use crate::testing::{Cloud, Random, seeded};

struct Weighted {
    rows: Descriptors,
    weights: Vec<f64>,
}

impl Points for Weighted {
    fn dim(&self) -> usize {
        self.rows.dim()
    }

    fn point(&self, id: u32) -> Row<'_> {
        self.rows.view().row(id as usize)
    }

    fn weight(&self, id: u32) -> f64 {
        self.weights[id as usize]
    }
}

/// How many pairs each stage let by at their exact keys, and refused at a quarter of them.
#[derive(Debug, Default)]
struct Checked {
    passed: [usize; 3],
    refused: [usize; 3],
}

/// Whether the nodes, the coarse filter and the fine filter each let a point by.
fn stages(tree: &LbTree, query: &mut PreparedQuery, id: u32, place: Place) -> [bool; 3] {
    let (mut scratch, mut bounds) = (LeafScratch::default(), ChildBounds::default());
    let nodes = tree.ancestors(place.leaf).iter().all(|parent| {
        tree.bound_children(parent.node, query, &mut bounds, &mut scratch.work);
        bounds.open >> parent.lane & 1 == 1
    });
    let (panel, mut panels) = (1 << (place.position as usize / LANES * 2), [u64::MAX]);
    tree.filter_coarsely(place.leaf, &[&query.coarse.query], &mut panels, &mut scratch);
    tree.filter_finely(place.leaf, panel, query, 0, &mut scratch);
    [nodes, panels[0] & panel != 0, scratch.hits.ids().contains(&id)]
}

fn check(cloud: Cloud, dim: usize, rule: KeyRule, backend: Backend, seed: u64) -> Checked {
    const STORED: u32 = 900;
    let (rows, mut random) = (cloud.rows(STORED as usize + 24, dim, seed), Random::new(seed));
    let typical = backend.squared_distance(rows.view().row(2), rows.view().row(4));
    let weight = |_| match (rule, random.below(3)) {
        (KeyRule::Additive, share) => typical * share as f64 * random.uniform(),
        (KeyRule::Ward, power) => 0.5 / (1 + random.below(100_usize.pow(power as u32))) as f64,
    };
    let points = Weighted { weights: (0..rows.rows()).map(weight).collect(), rows };
    let projection = Arc::new(Projection::fit(&points, STORED as usize, Transform::Pca, backend));
    let ids: Vec<u32> = (0..STORED).collect();
    let mut tree = LbTree::build(
        Arc::clone(&projection),
        rule,
        &points,
        &ids,
        Layout::Split,
        &Default::default(),
    )
    .unwrap();
    // Some points arrive later, as merged clusters do.
    let arrivals = tree
        .places()
        .step_by(4 * LANES)
        .zip(STORED..)
        .map(|((_, place), id)| (place, Some(id)))
        .collect();
    tree.update(&points, arrivals);
    // The coarse filter answers for a whole panel, so one point is left in each.
    for (_, place) in tree.places().collect::<Vec<_>>() {
        if !(place.position as usize).is_multiple_of(LANES) {
            tree.leaves[place.leaf as usize].clear(place.position as usize);
        }
    }

    let (mut checked, mut query) = (Checked::default(), PreparedQuery::default());
    for own in (0..8).chain(STORED..STORED + 24) {
        query.prepare(
            &projection,
            rule,
            Query { row: points.point(own), weight: points.weight(own) },
        );
        query.prepare_coarse(&projection);
        for (id, place) in tree.places() {
            let squared_distance = backend.squared_distance(points.point(own), points.point(id));
            let key = rule.key(squared_distance, points.weight(own), points.weight(id));
            query.set_limit(&projection, key);
            assert_eq!(stages(&tree, &mut query, id, place), [true; 3], "from {own} to {id}");
            query.set_limit(&projection, key / 4.0);
            for (stage, passes) in stages(&tree, &mut query, id, place).into_iter().enumerate() {
                checked.passed[stage] += 1;
                checked.refused[stage] += usize::from(!passes);
            }
        }
    }
    checked
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn no_bound_exceeds_an_exact_key(
        cloud in Cloud::any(),
        dim in prop_oneof![1..9_usize, 9..140_usize, 256..300_usize],
        rule in prop::sample::select(&[KeyRule::Additive, KeyRule::Ward][..]),
        backend in prop::sample::select(Backend::available()),
        seed: u64,
    ) {
        prop_assert!(check(cloud, dim, rule, backend, seed).passed.iter().all(|&pairs| pairs > 1000));
    }
}

#[test]
fn every_stage_refuses_pairs_under_both_rules() {
    for rule in [KeyRule::Additive, KeyRule::Ward] {
        for backend in Backend::available() {
            let checked = check(Cloud::Curves, 128, rule, backend, 1);
            assert!(checked.refused.iter().all(|&pairs| pairs > 20), "{rule:?}: {checked:?}");
        }
    }
}
