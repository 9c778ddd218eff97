use super::*;
use crate::cluster::{Criterion, Method, cluster};
use crate::control::Control;
use crate::descriptors::Descriptors;
use crate::index::{Metric, WordIndex};
use crate::linkage::Labels;
use crate::simd::Backend;
use crate::testing::{Cloud, blobs, sift};

fn refined(rows: &Descriptors, labels: &Labels, most: usize, passes: Passes) -> Descriptors {
    let mut lloyd = Lloyd::new(rows.view(), rows.view(), labels, Metric::L2, Backend::active());
    lloyd.run(most, passes, &Control::new()).unwrap();
    lloyd.finish().0
}

fn error(words: Descriptors, rows: &Descriptors) -> f64 {
    let index =
        WordIndex::temporary(words, Metric::L2, Backend::active(), &Control::new()).unwrap();
    index
        .nearest_each(rows.view(), |found| found.distance.powi(2), &Control::new())
        .unwrap()
        .iter()
        .sum()
}

/// The held-out error after one soft pass over that after one hard pass.
fn soft_over_hard(all: &Descriptors, trained: usize, words: usize) -> f64 {
    let (rows, held_out) = (all.select(0..trained), all.select(trained..all.rows()));
    let tree = cluster(&rows, Criterion::Average, Method::Rounds, &Control::new());
    let labels = tree.unwrap().tree.cut_balanced(words).unwrap();
    let [soft, hard] = [Passes::LocalThenSoft, Passes::Local]
        .map(|passes| error(refined(&rows, &labels, 1, passes), &held_out));
    soft / hard
}

#[test]
fn a_soft_pass_lowers_the_held_out_error_of_sift() {
    let ratio = soft_over_hard(&sift(), 3500, 350);
    assert!(ratio < 0.98, "{ratio}");
}

#[test]
fn a_soft_pass_does_no_harm_on_blobs_or_in_few_dimensions() {
    for (rows, words) in [
        (blobs(8000, 128, 300, 0.7, 1), 300),
        (blobs(8000, 128, 30, 0.5, 2), 30),
        (blobs(8000, 8, 300, 4.0, 3), 300),
        (Cloud::Isotropic.rows(20_000, 1, 4), 300),
        (Cloud::Isotropic.rows(20_000, 3, 5), 300),
        (Cloud::Curves.rows(20_000, 12, 6), 300),
    ] {
        let ratio = soft_over_hard(&rows, 3000, words);
        assert!(ratio < 1.002, "{ratio} in {} columns", rows.dim());
    }
}

#[test]
fn a_word_is_relocated_from_a_cluster_with_two_to_one_without() {
    let values = [0, 100, 200].into_iter().flat_map(|start| start..start + 10);
    let rows = Descriptors::from_bytes(1, values.collect()).unwrap();
    let labels = Labels { words: [vec![0; 5], vec![1; 5], vec![2; 20]].concat(), count: 3 };
    let sorted = |passes| {
        let mut words = refined(&rows, &labels, 5, passes).to_floats();
        words.sort_by(f32::total_cmp);
        words
    };
    assert_eq!(sorted(Passes::Exact), [2.0, 7.0, 154.5]);
    assert_eq!(sorted(Passes::LocalThenSoft), [4.5, 104.5, 204.5]);
}

#[test]
fn local_passes_come_close_to_exact_ones_among_many_words() {
    let rows = Cloud::Decaying.rows(15_000, 24, 0);
    let tree = cluster(&rows, Criterion::Ward, Method::Partitioned, &Control::new());
    let labels = tree.unwrap().tree.cut_by_height(1500).unwrap();
    let [none, local, exact] = [(0, Passes::Exact), (3, Passes::Local), (3, Passes::Exact)]
        .map(|(most, passes)| error(refined(&rows, &labels, most, passes), &rows));
    assert!(local - exact < 0.25 * (none - exact), "{none}, {local}, {exact}");
}
