//! The DBoW2 export, read and descended as ORB-SLAM does.

use std::collections::HashSet;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use visword_core::control::Control;
use visword_core::descriptors::Descriptors;
use visword_core::vocabulary::{BuildOptions, Error, ImportOptions, Metric, Vocabulary, build};
use visword_formats::export::{WordsFormat, WordsOptions, write_words};

use crate::support::*;

type Bits = [u8; 32];

#[derive(Default)]
struct Node {
    level: u32,
    children: Vec<usize>,
    bits: Bits,
    /// Its number and weight.
    word: Option<(usize, f32)>,
}

fn options(branching: usize, depth: u32) -> WordsOptions {
    WordsOptions { branching: Some(branching), depth: Some(depth), ..defaults() }
}

fn defaults() -> WordsOptions {
    WordsOptions { format: Some(WordsFormat::Dbow2), ..Default::default() }
}

fn export(vocabulary: &Vocabulary, options: WordsOptions) -> Result<String, Error> {
    let mut bytes = Vec::new();
    let result = write_words(vocabulary, &options, &mut bytes);
    assert!(result.is_ok() || bytes.is_empty());
    result.map(|()| String::from_utf8(bytes).unwrap())
}

/// Exports a tree and reads it back, checking all that holds for every export.
fn load(vocabulary: &Vocabulary, options: WordsOptions) -> Vec<Node> {
    let (branching, depth) = (options.branching.unwrap_or(10), options.depth.unwrap_or(6));
    let text = export(vocabulary, options).unwrap();
    assert!(try_read(&text).unwrap().descriptors == *vocabulary.words());
    let mut lines = text.split('\n');
    assert_eq!(lines.next().unwrap(), format!("{branching} {depth} 0 0"));
    let (mut nodes, mut leaves) = (vec![Node::default()], Vec::new());
    for line in lines {
        let fields: Vec<f32> = line.split(' ').map(|field| field.parse().unwrap()).collect();
        let [parent, is_leaf, ref bytes @ .., weight] = fields[..] else { panic!("{line}") };
        let (id, parent) = (nodes.len(), &mut nodes[parent as usize]);
        parent.children.push(id);
        let level = parent.level + 1;
        assert_eq!((bytes.len(), is_leaf == 1.0), (32, level == depth));
        let word = (level == depth).then_some((leaves.len(), weight));
        if word.is_some() {
            assert!(weight > 0.0, "{line}");
            leaves.push(bytes.to_vec());
        }
        let bits = std::array::from_fn(|at| bytes[at] as u8);
        nodes.push(Node { level, children: Vec::new(), bits, word });
    }
    assert!(leaves.concat() == vocabulary.words().to_floats());
    for node in nodes.iter().filter(|node| node.word.is_none()) {
        let leaf_branching = options.leaf_branching.unwrap_or(256);
        let most = if node.level + 1 == depth { leaf_branching } else { branching };
        assert!((1..=most).contains(&node.children.len()));
    }
    let reserved = (branching.pow(depth + 1) - 1) / (branching - 1);
    assert!(nodes.len() <= reserved);
    nodes
}

fn distance(first: &Bits, second: &Bits) -> u32 {
    first.iter().zip(second).map(|(first, second)| (first ^ second).count_ones()).sum()
}

/// The nodes that `row` passes, from the root to a leaf.
fn descend(nodes: &[Node], row: &Bits) -> Vec<usize> {
    let nearest_child = |&node: &usize| {
        nodes[node].children.iter().copied().min_by_key(|&child| distance(row, &nodes[child].bits))
    };
    std::iter::successors(Some(0), nearest_child).collect()
}

fn leaf_of<'a>(nodes: &'a [Node], row: &Bits) -> &'a Node {
    &nodes[descend(nodes, row).pop().unwrap()]
}

fn random_rows(count: usize) -> Vec<Bits> {
    let mut rows = vec![[0; 32]; count];
    ChaCha8Rng::seed_from_u64(1).fill_bytes(rows.as_flattened_mut());
    rows
}

/// Binary rows of real photos. As in ORB, each bit compares two values, here of a SIFT row.
fn photo_rows() -> Vec<Bits> {
    let sift = try_read(include_bytes!("../../../../samples/sift.npy")).unwrap();
    let pairs = random_rows(32);
    let binary = |row: &Vec<f32>| {
        let value = |byte: usize, at: usize| row[usize::from(pairs[byte][at]) % 128];
        let is_set = |byte, bit: usize| value(byte, 2 * bit) < value(byte, 2 * bit + 1);
        std::array::from_fn(|byte| (0..8).map(|bit| u8::from(is_set(byte, bit)) << bit).sum())
    };
    rows(&sift).iter().map(binary).collect()
}

fn matrix(rows: &[Bits]) -> Descriptors {
    Descriptors::from_bytes(32, rows.concat()).unwrap()
}

fn import_binary(words: &[Bits]) -> Vocabulary {
    let options = ImportOptions { metric: Some(Metric::Hamming), ..Default::default() };
    Vocabulary::import(matrix(words), &options).unwrap()
}

fn train(rows: &Descriptors, words: usize) -> Vocabulary {
    let options =
        BuildOptions { words: Some(words), metric: Some(Metric::Hamming), ..Default::default() };
    build(rows, &options, &Control::new()).unwrap().vocabulary
}

/// Trains the subtree of `parent` on the rows themselves, by k-majority, as DBoW2 does.
fn train_like_dbow2(nodes: &mut Vec<Node>, parent: usize, rows: &[Bits], k: usize, levels: u32) {
    let majority = |rows: &Vec<Bits>| -> Bits {
        let count =
            |byte: usize, bit: usize| rows.iter().filter(|row| row[byte] >> bit & 1 == 1).count();
        let is_set = |byte, bit| 2 * count(byte, bit) >= rows.len();
        std::array::from_fn(|byte| (0..8).map(|bit| u8::from(is_set(byte, bit)) << bit).sum())
    };
    let k = k.min(rows.len());
    let mut groups: Vec<_> = (0..k).map(|at| vec![rows[at * rows.len() / k]]).collect();
    for _ in 0..15 {
        let centres: Vec<Bits> = groups.iter().map(majority).collect();
        groups = vec![Vec::new(); centres.len()];
        for row in rows {
            let nearest = (0..centres.len()).min_by_key(|&at| distance(row, &centres[at]));
            groups[nearest.unwrap()].push(*row);
        }
        groups.retain(|group| !group.is_empty());
    }
    for group in groups {
        let child = nodes.len();
        nodes[parent].children.push(child);
        nodes.push(Node { bits: majority(&group), ..Default::default() });
        if levels > 1 {
            train_like_dbow2(nodes, child, &group, k, levels - 1);
        }
    }
}

#[test]
fn every_word_is_a_leaf_in_order_whatever_the_shape() {
    let shapes = [(1, 2, 1), (20, 20, 1), (81, 3, 4), (500, 10, 6), (512, 8, 3), (1024, 2, 10)];
    for (count, branching, depth) in shapes {
        for words in [random_rows(count), vec![[7; 32]; count]] {
            for leaf_branching in [None, Some(branching), Some(usize::MAX)] {
                let options = WordsOptions { leaf_branching, ..options(branching, depth) };
                load(&import_binary(&words), options);
            }
        }
    }
}

#[test]
fn by_default_each_word_descends_to_itself_through_one_of_a_hundred_buckets() {
    let words = random_rows(30_000);
    let nodes = load(&import_binary(&words), defaults());
    let mut buckets = HashSet::new();
    for (number, word) in words.iter().enumerate() {
        let path = descend(&nodes, word);
        assert_eq!(nodes[path[6]].word, Some((number, 1.0)));
        buckets.insert(path[6 - 4]);
    }
    assert_eq!(buckets.len(), 100);
}

#[test]
fn held_out_rows_end_nearer_than_in_a_tree_trained_as_dbow2_does() {
    let rows = photo_rows();
    let (held_out, training) = rows.split_at(1000);
    let total = |nodes: &[Node]| -> u32 {
        held_out.iter().map(|row| distance(row, &leaf_of(nodes, row).bits)).sum()
    };
    let mut trained = vec![Node::default()];
    train_like_dbow2(&mut trained, 0, training, 8, 3);
    let words = trained.iter().filter(|node| node.children.is_empty()).count();
    let exported = load(&train(&matrix(training), words), options(8, 3));
    let (exported, trained) = (total(&exported), total(&trained));
    assert!(exported < trained, "{exported} bits against {trained}");
}

#[test]
fn no_word_weighs_nothing() {
    let [a, b, c] = random_rows(3)[..] else { unreachable!() };
    let weights = |images: &[[Bits; 2]], words| {
        let rows = read(npy(&[images.len(), 2, 32], images.concat().as_flattened())).descriptors;
        let nodes = load(&train(&rows, words), defaults());
        [a, b, c].map(|row| leaf_of(&nodes, &row).word.unwrap().1)
    };
    assert_eq!(weights(&[[a, b]], 2), [1.0; 3]);
    let (in_two, in_one) = (1.5_f64.ln() as f32, 3_f64.ln() as f32);
    assert_eq!(weights(&[[a, b], [a, b], [a, c]], 3), [in_two / 2.0, in_two, in_one]);
}

#[test]
fn the_file_is_the_same_on_any_number_of_threads() {
    let vocabulary = import_binary(&photo_rows());
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| export(&vocabulary, defaults()).unwrap())
    };
    assert!(on(1) == on(3));
}

#[test]
fn an_export_that_cannot_be_made_or_loaded_says_why() {
    let binary = import_binary(&random_rows(9));
    let euclidean = ImportOptions { metric: Some(Metric::L2), ..Default::default() };
    let numbers = Vocabulary::import(matrix(&random_rows(9)), &euclidean).unwrap();
    for (branching, depth) in [(10, 7), (16, 6), (20, 5), (5, 10)] {
        load(&binary, options(branching, depth));
    }
    for (vocabulary, options, reason) in [
        (&import("1\n2\n", Metric::Hamming), defaults(), "32-byte"),
        (&numbers, defaults(), "metric=hamming"),
        (&binary, options(2, 3), "hold 8 words, not 9"),
        (&binary, options(21, 2), "branching must"),
        (&binary, options(10, 0), "depth must"),
        (&binary, options(10, 8), "depth to 7"),
        (&binary, options(10, 10), "depth to 7"),
        (&binary, options(17, 6), "depth to 5"),
        (&binary, options(20, 10), "depth to 5"),
        (&binary, WordsOptions { leaf_branching: Some(9), ..defaults() }, "leaf_branching must"),
        (&binary, WordsOptions { depth: Some(3), ..Default::default() }, "format=dbow2"),
        (&binary, WordsOptions { leaf_branching: Some(10), ..Default::default() }, "format=dbow2"),
    ] {
        let error = export(vocabulary, options).unwrap_err();
        assert!(
            matches!(&error, Error::InvalidOption(fault) if fault.to_string().contains(reason)),
            "{error}"
        );
    }
}
