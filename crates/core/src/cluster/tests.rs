use proptest::prelude::*;

use super::*;
use crate::control::Control;
use crate::descriptors::Descriptors;
use crate::error::{Error, RowsError};
use crate::simd::Backend;
use crate::testing::{Cloud, Random, plain_squared_distance, seeded, sift};

const PLAIN: Method = Method::Chain { slice: None, threshold: None };
const SLICED: Method = Method::Chain { slice: Some(Slice::Probability(0.9)), threshold: None };
const EXACT_METHODS: [Method; 3] = [Method::Rounds, PLAIN, SLICED];

fn run(rows: &Descriptors, criterion: Criterion, method: Method) -> Clustering {
    cluster(rows, criterion, method, &Control::new()).unwrap()
}

/// The textbook method: a full matrix of distances, updated by Lance and Williams' formulas.
struct Naive {
    distances: Vec<Vec<f64>>,
    sizes: Vec<f64>,
    /// The live clusters' first rows, and for each first row its node.
    live: Vec<usize>,
    nodes: Vec<u32>,
    criterion: Criterion,
}

impl Naive {
    fn new(rows: &Descriptors, criterion: Criterion) -> Self {
        let values = rows.to_floats();
        let points: Vec<_> = values.chunks(rows.dim()).collect();
        let distances =
            points.iter().map(|a| points.iter().map(|b| plain_squared_distance(a, b)).collect());
        let count = points.len();
        let (live, nodes) = ((0..count).collect(), (0..count as u32).collect());
        Self { distances: distances.collect(), sizes: vec![1.0; count], live, nodes, criterion }
    }

    fn closest_pair(&self) -> (usize, usize) {
        let pairs = self
            .live
            .iter()
            .enumerate()
            .flat_map(|(at, &a)| self.live[at + 1..].iter().map(move |&b| (a, b)));
        pairs.min_by(|x, y| self.distances[x.0][x.1].total_cmp(&self.distances[y.0][y.1])).unwrap()
    }

    fn merge(&mut self, a: usize, b: usize) -> Merge {
        let (a_size, b_size, between) = (self.sizes[a], self.sizes[b], self.distances[a][b]);
        let children = [self.nodes[a].min(self.nodes[b]), self.nodes[a].max(self.nodes[b])];
        self.live.retain(|&other| other != b);
        for &other in &self.live {
            let (to_a, to_b, size) =
                (self.distances[a][other], self.distances[b][other], self.sizes[other]);
            let distance = match self.criterion {
                Criterion::Ward => {
                    ((a_size + size) * to_a + (b_size + size) * to_b - size * between)
                        / (a_size + b_size + size)
                }
                _ => (a_size * to_a + b_size * to_b) / (a_size + b_size),
            };
            (self.distances[a][other], self.distances[other][a]) = (distance, distance);
        }
        self.sizes[a] += b_size;
        self.nodes[a] = (2 * self.sizes.len() - self.live.len() - 1) as u32;
        Merge { children, height: self.criterion.height(between), size: self.sizes[a] as u32 }
    }
}

fn assert_close(a: f64, b: f64) {
    assert!((a - b).abs() <= 1e-7 * a.max(b), "{a} is not {b}");
}

/// Replays the tree on the naive matrix. Its heights rise, so it is a greedy tree if each merge is
/// of two clusters that are nearest to each other. This is all that can be asked where pairs tie.
fn assert_greedy(rows: &Descriptors, criterion: Criterion, tree: &Dendrogram) {
    assert!(tree.is_whole() && tree.merges().is_sorted_by(|a, b| a.height <= b.height));
    let mut naive = Naive::new(rows, criterion);
    for merge in tree.merges() {
        let [a, b] = merge
            .children
            .map(|child| *naive.live.iter().find(|&&id| naive.nodes[id] == child).unwrap());
        for own in [a, b] {
            let others = naive.live.iter().filter(|&&other| other != own);
            let nearest =
                others.map(|&other| naive.distances[own][other]).fold(f64::INFINITY, f64::min);
            assert_close(merge.height, criterion.height(nearest));
        }
        let replayed = naive.merge(a.min(b), a.max(b));
        assert_close(merge.height, replayed.height);
        assert_eq!(merge.size, replayed.size);
    }
}

fn assert_same_tree(tree: &Dendrogram, expected: impl IntoIterator<Item = Merge>) {
    let expected: Vec<_> = expected.into_iter().collect();
    assert_eq!(tree.merges().len(), expected.len());
    for (merge, expected) in tree.merges().iter().zip(expected) {
        assert_eq!((merge.children, merge.size), (expected.children, expected.size));
        assert_close(merge.height, expected.height);
    }
}

fn naive_merges(rows: &Descriptors, criterion: Criterion) -> impl Iterator<Item = Merge> {
    let mut naive = Naive::new(rows, criterion);
    (1..rows.rows()).map(move |_| {
        let (a, b) = naive.closest_pair();
        naive.merge(a, b)
    })
}

fn criteria() -> impl Strategy<Value = Criterion> {
    prop::sample::select(&[Criterion::Average, Criterion::Ward][..])
}

fn widths() -> impl Strategy<Value = usize> {
    prop_oneof![1..4_usize, 1..140_usize]
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_merge_is_of_a_closest_pair(
        cloud in Cloud::any(), rows in 1..120_usize, dim in widths(), criterion in criteria(), seed: u64,
    ) {
        let rows = cloud.rows(rows, dim, seed);
        for method in EXACT_METHODS {
            assert_greedy(&rows, criterion, &run(&rows, criterion, method).tree);
        }
    }

    #[test]
    fn without_ties_every_method_gives_the_naive_tree(
        cloud in prop::sample::select(&Cloud::TIE_FREE[..]),
        rows in 1..120_usize, dim in widths(), criterion in criteria(), seed: u64,
    ) {
        let rows = cloud.rows(rows, dim, seed);
        for method in EXACT_METHODS {
            assert_same_tree(&run(&rows, criterion, method).tree, naive_merges(&rows, criterion));
        }
    }

    #[test]
    fn a_chain_that_stops_at_a_threshold_gives_the_cut_of_the_whole_tree(
        rows in 2..120_usize, dim in widths(), criterion in criteria(), at: prop::sample::Index, seed: u64,
    ) {
        let rows = Cloud::Decaying.rows(rows, dim, seed);
        let whole = run(&rows, criterion, Method::Rounds).tree;
        let height = at.get(whole.merges()).height;
        for slice in [None, Some(Slice::Epsilon(0.05)), Some(Slice::Epsilon(1e9))] {
            let forest = run(&rows, criterion, Method::Chain { slice, threshold: Some(height) }).tree;
            prop_assert_eq!(forest.cut_at(height, 1), whole.cut_at(height, 1));
        }
    }

    #[test]
    fn cuts_give_exactly_the_words_asked_for(
        cloud in Cloud::any(), rows in 1..200_usize, at: prop::sample::Index, seed: u64,
    ) {
        let tree = run(&cloud.rows(rows, 3, seed), Criterion::Average, Method::Rounds).tree;
        let words = 1 + at.index(tree.distinct_rows());
        prop_assert!(!tree.cut_by_height(words).unwrap().words.contains(&UNLABELLED));
        for labels in [tree.cut_by_height(words).unwrap(), tree.cut_balanced(words).unwrap()] {
            let mut seen = 0;
            for word in labels.words {
                prop_assert!(word <= seen, "words are numbered by first row");
                seen = seen.max(word + 1);
            }
            prop_assert_eq!((labels.count, seen as usize), (words, words));
        }
    }
}

/// Above 512 distinct rows there are principal axes, nodes, the coarse filter and rebuilds.
#[test]
fn every_merge_is_of_a_closest_pair_at_sizes_that_reach_the_index() {
    let mut reached = 0;
    for (cloud, seed) in Cloud::all().into_iter().zip(0..) {
        for (dim, criterion) in [
            (2, Criterion::Ward),
            (9, Criterion::Average),
            (50, Criterion::Ward),
            (100, Criterion::Average),
        ] {
            let rows = cloud.rows(1200, dim, seed);
            let tree = run(&rows, criterion, Method::Rounds).tree;
            assert_greedy(&rows, criterion, &tree);
            reached += usize::from(tree.distinct_rows() > 512);
        }
    }
    assert!(reached > 50, "{reached}");
}

#[test]
fn without_ties_a_large_tree_is_the_naive_one() {
    for criterion in [Criterion::Average, Criterion::Ward] {
        let rows = Cloud::Decaying.rows(700, 100, 1);
        assert_same_tree(
            &run(&rows, criterion, Method::Rounds).tree,
            naive_merges(&rows, criterion),
        );
    }
}

#[test]
fn ties_give_the_same_tree_on_every_back_end() {
    for (rows, criterion) in [
        (Cloud::Lattice.rows(3000, 8, 0), Criterion::Average),
        (Cloud::Lattice.rows(3000, 8, 1), Criterion::Ward),
        (Cloud::Bits.rows(1500, 64, 2), Criterion::AverageBits),
    ] {
        let tree = |backend| {
            cluster_on(backend, rows.view(), criterion, Method::Rounds, &Control::new())
                .unwrap()
                .tree
        };
        let trees: Vec<_> = Backend::available().into_iter().map(tree).collect();
        assert!(trees[0].distinct_rows() > 1000 && trees.iter().all(|tree| *tree == trees[0]));
    }
}

#[test]
fn real_sift_gives_the_tree_of_the_plain_chain_for_far_fewer_distances() {
    let rows = sift().select(0..2500);
    for criterion in [Criterion::Average, Criterion::Ward] {
        let (fast, plain) = (run(&rows, criterion, Method::Rounds), run(&rows, criterion, PLAIN));
        assert_eq!(fast.tree, plain.tree);
        assert!(
            fast.distances * 10 < plain.distances,
            "{} against {}",
            fast.distances,
            plain.distances
        );
    }
}

#[test]
fn hard_shapes_take_a_bounded_number_of_distances_a_row() {
    for cloud in
        Cloud::all().into_iter().filter(|cloud| ![Cloud::OneHot, Cloud::Geometric].contains(cloud))
    {
        for dim in [1, 3, 64] {
            let distances =
                run(&cloud.rows(4000, dim, 2), Criterion::Average, Method::Rounds).distances;
            assert!(distances < 4000 * 600, "{cloud:?} in {dim} columns took {distances}");
        }
    }
}

#[test]
fn slices_save_the_papers_share_of_distances_in_three_columns() {
    let rows = Cloud::Isotropic.rows(1000, 3, 3);
    let distances = |slice| {
        run(&rows, Criterion::Average, Method::Chain { slice, threshold: Some(0.4) }).distances
    };
    assert!(distances(Some(Slice::Epsilon(0.1))) as f64 * 3.15 < distances(None) as f64);
}

#[test]
fn exact_ties_go_to_the_lowest_ids() {
    // Means of these stay exact in binary, so the naive method sees the very same ties.
    for rows in [
        Cloud::EvenLine.rows(64, 1, 0),
        Descriptors::from_bytes(1, vec![5, 9, 5, 1, 9, 5]).unwrap(),
    ] {
        for method in EXACT_METHODS {
            assert_same_tree(
                &run(&rows, Criterion::Average, method).tree,
                naive_merges(&rows, Criterion::Average),
            );
        }
    }
}

#[test]
fn a_grid_in_any_order_gives_a_whole_tree() {
    let mut random = Random::new(4);
    let mut points: Vec<[u8; 2]> = (0..16).map(|at| [at / 4, at % 4]).collect();
    for _ in 0..100 {
        (1..16).for_each(|at| points.swap(at, random.below(at + 1)));
        let rows = Descriptors::from_bytes(2, points.concat()).unwrap();
        for method in EXACT_METHODS {
            assert_greedy(&rows, Criterion::Average, &run(&rows, Criterion::Average, method).tree);
        }
    }
}

#[test]
fn heights_of_bits_count_bits() {
    let rows = Cloud::Bits.rows(1200, 256, 5);
    assert_greedy(
        &rows,
        Criterion::AverageBits,
        &run(&rows, Criterion::AverageBits, Method::Rounds).tree,
    );
}

#[test]
fn the_balanced_cut_leaves_out_a_stray_row_but_not_a_far_one() {
    let tree = |first| {
        let rows =
            Descriptors::from_bytes(1, [first].into_iter().chain(0..6).chain(20..26).collect());
        run(&rows.unwrap(), Criterion::Average, Method::Rounds).tree
    };
    let labels = |first, low, high| [vec![first], vec![low; 6], vec![high; 6]].concat();
    assert_eq!(tree(45).cut_balanced(2).unwrap().words, labels(UNLABELLED, 0, 1));
    assert_eq!(tree(45).cut_by_height(2).unwrap().words, labels(0, 1, 1));
    assert_eq!(tree(45).cut_at(5.0, 2).words, labels(UNLABELLED, 0, 1));
    assert_eq!(tree(200).cut_balanced(2).unwrap().words, labels(0, 1, 1));
}

#[test]
fn the_balanced_cut_finds_small_blobs_beside_large_ones() {
    let blob_of_row: Vec<i32> =
        (0..).zip([1500, 30, 600, 40, 200, 60]).flat_map(|(blob, rows)| vec![blob; rows]).collect();
    for (dim, criterion) in
        [(2, Criterion::Average), (3, Criterion::Ward), (32, Criterion::Average)]
    {
        let mut values = Cloud::Isotropic.rows(blob_of_row.len(), dim, 1).to_floats();
        for (row, &blob) in values.chunks_mut(dim).zip(&blob_of_row) {
            row[0] += 30.0 * (blob % 2) as f32;
            row[1] += 30.0 * (blob / 2) as f32;
        }
        let tree =
            run(&Descriptors::from_floats(dim, values).unwrap(), criterion, Method::Rounds).tree;
        assert!(tree.cut_balanced(6).unwrap().words == blob_of_row, "{dim} columns");
    }
}

#[test]
fn the_balanced_cut_makes_few_small_words_of_sift() {
    let rows = sift();
    let tree = run(&rows, Criterion::Average, Method::Rounds).tree;
    let labels = tree.cut_balanced(rows.rows() / 10).unwrap();
    let size = |word: usize| labels.words.iter().filter(|&&label| label == word as i32).count();
    let small = (0..labels.count).filter(|&word| size(word) < 4).count();
    assert!(small <= labels.count / 100, "{small} of {} words", labels.count);
}

#[test]
fn cosine_heights_are_one_minus_the_cosine() {
    let rows = Descriptors::from_floats(2, vec![3.0, 0.0, 0.0, 0.5, 7.0, 0.0, 4.0, 3.0]).unwrap();
    for method in EXACT_METHODS.into_iter().chain([Method::Partitioned]) {
        let tree = run(&rows, Criterion::AverageCosine, method).tree;
        let expected = [([0, 2], 0.0, 2), ([3, 4], 0.2, 3), ([1, 5], 0.8, 4)];
        assert_same_tree(
            &tree,
            expected.map(|(children, height, size)| Merge { children, height, size }),
        );
    }
}

#[test]
fn the_partitioned_build_gives_a_valid_tree_in_linear_work() {
    for (cloud, criterion) in
        [(Cloud::Decaying, Criterion::Average), (Cloud::HubInSphere, Criterion::Ward)]
    {
        let work = [14_000, 42_000].map(|rows| {
            let Clustering { tree, distances } =
                run(&cloud.rows(rows, 8, 6), criterion, Method::Partitioned);
            let merges = tree.merges().iter().map(|merge| (merge.children, merge.height));
            assert_eq!(Dendrogram::from_merges(merges).unwrap().with_criterion(criterion), tree);
            assert_eq!((tree.rows(), tree.distinct_rows()), (rows, rows));
            distances
        });
        assert!(work[1] < 4 * work[0], "{work:?}");
    }
}

#[test]
fn every_method_stops_when_it_is_cancelled_while_it_runs() {
    for (method, criterion, rows) in [
        (Method::Rounds, Criterion::Average, Cloud::Isotropic.rows(30_000, 64, 0)),
        (Method::Rounds, Criterion::AverageBits, Cloud::Bits.rows(30_000, 64, 0)),
        (Method::Partitioned, Criterion::Ward, Cloud::Isotropic.rows(300_000, 16, 0)),
        (PLAIN, Criterion::Average, Cloud::Isotropic.rows(10_000, 16, 0)),
        (SLICED, Criterion::Average, Cloud::Isotropic.rows(10_000, 16, 0)),
    ] {
        let control = Control::new();
        let result = std::thread::scope(|scope| {
            let clustering = scope.spawn(|| cluster(&rows, criterion, method, &control));
            while control.progress().fraction == 0.0 && !clustering.is_finished() {
                std::thread::yield_now();
            }
            control.cancel();
            clustering.join().unwrap()
        });
        // Progress goes on being reported for as long as the method runs.
        let fraction = control.progress().fraction;
        assert!(
            matches!(result, Err(Error::Cancelled)) && 0.0 < fraction && fraction < 0.8,
            "{method:?} at {fraction}"
        );
    }
}

#[test]
fn bad_arguments_are_errors() {
    let attempt = |dim, values: &[u8], criterion, method| {
        cluster(
            &Descriptors::from_bytes(dim, values.to_vec()).unwrap(),
            criterion,
            method,
            &Control::new(),
        )
    };
    let unsuitable = |result: Result<Clustering, Error>| match result {
        Err(Error::UnsuitableRows(error)) => error,
        other => panic!("{other:?}"),
    };
    assert_eq!(unsuitable(attempt(4, &[], Criterion::Ward, Method::Rounds)), RowsError::Empty);
    assert_eq!(
        unsuitable(attempt(1, &[1, 200], Criterion::AverageBits, Method::Rounds)),
        RowsError::NotABit { row: 1, column: 0, value: 200.0 }
    );
    assert_eq!(
        unsuitable(attempt(1, &[1, 0], Criterion::AverageCosine, PLAIN)),
        RowsError::Zero { row: 1 }
    );
    let no_slice = Method::Chain { slice: Some(Slice::Epsilon(f64::NAN)), threshold: None };
    assert!(matches!(attempt(1, &[1, 2], Criterion::Ward, no_slice), Err(Error::InvalidOption(_))));

    let tree = attempt(1, &[1, 1, 9], Criterion::Average, Method::Rounds).unwrap().tree;
    let stopped = Method::Chain { slice: None, threshold: Some(1.0) };
    let forest = attempt(1, &[1, 1, 9], Criterion::Average, stopped).unwrap().tree;
    for cut in [Dendrogram::cut_balanced, Dendrogram::cut_by_height] {
        assert!(matches!(cut(&tree, 0), Err(Error::InvalidOption(_))));
        assert!(matches!(
            cut(&tree, 3),
            Err(Error::UnsuitableRows(RowsError::TooManyWords { rows: 2, .. }))
        ));
        assert!(matches!(cut(&forest, 1), Err(Error::NoTree)));
    }
}

#[test]
fn rows_that_no_bound_can_prune_take_no_more_distances_than_the_plain_chain() {
    for rows in [
        Cloud::OneHot.rows(400, 400, 0),
        Cloud::Geometric.rows(2000, 1, 0),
        Cloud::Geometric.rows(2000, 5, 0),
    ] {
        for criterion in [Criterion::Average, Criterion::Ward] {
            let (fast, plain) =
                (run(&rows, criterion, Method::Rounds), run(&rows, criterion, PLAIN));
            assert!(
                fast.distances <= plain.distances,
                "{} against {}",
                fast.distances,
                plain.distances
            );
            assert_greedy(&rows, criterion, &fast.tree);
        }
    }
}

#[test]
fn the_partitioned_build_copes_with_every_shape() {
    for (cloud, seed) in Cloud::all().into_iter().zip(0..) {
        for (dim, criterion) in
            [(1, Criterion::Ward), (20, Criterion::Average), (70, Criterion::Ward)]
        {
            let tree = run(&cloud.rows(2500, dim, seed), criterion, Method::Partitioned).tree;
            let merges = tree.merges().iter().map(|merge| (merge.children, merge.height));
            assert_eq!(
                Dendrogram::from_merges(merges).unwrap().with_criterion(criterion),
                tree,
                "{cloud:?}"
            );
        }
    }
}

/// Two groups, each far narrower than `f32` can tell at its distance from the other.
#[test]
fn doubles_give_the_tree_of_their_exact_differences() {
    let (near, dim, mut random) = (300, 5, Random::new(3));
    let fine: Vec<f32> = (0..near * dim).map(|_| random.below(1 << 20) as f32).collect();
    let fine = Descriptors::from_floats(dim, fine).unwrap();
    for (unit, criterion) in [(1e-200, Criterion::Ward), (1.0, Criterion::Average)] {
        let unit = libm::scalbn(1.0, libm::ilogb(unit));
        let placed = |offset: f64| {
            fine.to_floats().into_iter().map(move |value| (f64::from(value) + offset) * unit)
        };
        let values: Vec<f64> = placed(2e15).chain(placed(3e15).take(dim)).collect();
        let tree = cluster_doubles(dim, &values, criterion, &Control::new()).unwrap().tree;
        for (merge, expected) in tree.merges().iter().zip(naive_merges(&fine, criterion)) {
            let shifted = expected.children.map(|node| node + u32::from(node >= near as u32));
            assert_eq!(merge.children, shifted);
            assert_close(merge.height / unit, expected.height);
        }
    }
}
