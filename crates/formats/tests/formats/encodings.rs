//! Encodings against their definitions, written out plainly.

use visword_core::control::Control;
use visword_core::descriptors::{Descriptors, Image};
use visword_core::vocabulary::{
    BuildOptions, EncodeOptions, Encoding, EncodingKind, Error, Metric, Normalize, Vocabulary,
    build,
};

use crate::support::*;

fn options(kind: EncodingKind) -> EncodeOptions {
    EncodeOptions { kind: Some(kind), ..Default::default() }
}

fn train(rows: &Descriptors, words: usize, normalize: Normalize) -> Vocabulary {
    let options =
        BuildOptions { words: Some(words), normalize: Some(normalize), ..Default::default() };
    build(rows, &options, &Control::new()).unwrap().vocabulary
}

fn scale_to_unit_length(values: &mut [f64]) {
    let length = values.iter().map(|value| value * value).sum::<f64>().sqrt();
    values.iter_mut().filter(|_| length > 0.0).for_each(|value| *value /= length);
}

fn normalized(row: &[f32], normalize: Normalize) -> Vec<f32> {
    let mut values: Vec<f64> = row.iter().map(|&value| value.into()).collect();
    if normalize == Normalize::Rootsift {
        values = values.into_iter().map(f64::sqrt).collect();
    }
    if normalize != Normalize::None {
        scale_to_unit_length(&mut values);
    }
    values.into_iter().map(|value| value as f32).collect()
}

fn by_definition(vocabulary: &Vocabulary, image: &[f32], kind: EncodingKind) -> Vec<f64> {
    let (dim, words) = (vocabulary.dim(), vocabulary.words().to_floats());
    let mut vector =
        vec![0.0; if kind == EncodingKind::Vlad { words.len() } else { vocabulary.len() }];
    for row in image.chunks(dim) {
        let row = normalized(row, vocabulary.settings().normalize);
        let offset =
            |word: usize, at: usize| f64::from(row[at]) - f64::from(words[word * dim + at]);
        let squared = |word| (0..dim).map(|at| offset(word, at).powi(2)).sum::<f64>();
        let mut ranked: Vec<_> = (0..vocabulary.len()).map(|word| (squared(word), word)).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let nearest = ranked[0].1;
        match kind {
            EncodingKind::Counts => vector[nearest] += 1.0,
            EncodingKind::Tfidf => vector[nearest] += f64::from(vocabulary.idf().unwrap()[nearest]),
            EncodingKind::Soft => {
                let share =
                    |rank: usize| (-ranked[rank].0 / (2.0 * vocabulary.sigma().powi(2))).exp();
                let total: f64 = (0..3).map(share).sum();
                (0..3).for_each(|rank| vector[ranked[rank].1] += share(rank) / total);
            }
            EncodingKind::Vlad => {
                (0..dim).for_each(|at| vector[nearest * dim + at] += offset(nearest, at))
            }
        }
    }
    if kind == EncodingKind::Vlad {
        vector.iter_mut().for_each(|value| *value = value.abs().sqrt().copysign(*value));
        vector.chunks_mut(dim).for_each(scale_to_unit_length);
    }
    if matches!(kind, EncodingKind::Tfidf | EncodingKind::Vlad) {
        scale_to_unit_length(&mut vector);
    }
    vector
}

#[track_caller]
fn assert_defined(vocabulary: &Vocabulary, rows: &Descriptors, kind: EncodingKind) {
    let (values, dim) = (rows.to_floats(), rows.dim());
    let encodings = vocabulary.encode(rows, &options(kind)).unwrap();
    assert_eq!(encodings.len(), rows.image_ranges().len());
    for (Encoding { words, weights }, image) in encodings.iter().zip(rows.image_ranges()) {
        let mut missing =
            by_definition(vocabulary, &values[image.start * dim..image.end * dim], kind);
        let width = missing.len() / vocabulary.len();
        assert!(words.is_sorted_by(|a, b| a < b) && weights.len() == words.len() * width);
        for (at, &weight) in weights.iter().enumerate() {
            let expected = &mut missing[words[at / width] as usize * width + at % width];
            *expected = (*expected - f64::from(weight)) / expected.abs().max(1.0);
        }
        assert!(missing.iter().all(|error| error.abs() < 1e-5), "{kind:?}, rows {image:?}");
    }
}

const KINDS: [EncodingKind; 4] =
    [EncodingKind::Counts, EncodingKind::Tfidf, EncodingKind::Soft, EncodingKind::Vlad];

#[test]
fn every_kind_follows_its_definition_on_real_photos() {
    let photos = photos();
    for normalize in [Normalize::None, Normalize::Rootsift] {
        let vocabulary = train(&photos, 40, normalize);
        KINDS.into_iter().for_each(|kind| assert_defined(&vocabulary, &photos, kind));
    }
}

#[test]
fn images_may_be_empty_or_larger_than_a_piece() {
    let sizes = [0, 3, 70_000, 0, 40_000, 1, 30_000, 0];
    let values = (0..sizes.iter().sum()).map(|at: usize| (at * at % 1009) as f32 + 0.5).collect();
    let images = sizes.map(|rows| Image { name: String::new(), rows }).to_vec();
    let rows = Descriptors::from_floats(1, values).unwrap().with_images(images).unwrap();
    let vocabulary = train(&rows, 5, Normalize::None);
    assert!(vocabulary.rows_per_batch(1) < 70_000);
    KINDS.into_iter().for_each(|kind| assert_defined(&vocabulary, &rows, kind));
}

#[test]
fn a_soft_row_spreads_exactly_one_however_far_it_is() {
    let vocabulary = import("0\n2\n", Metric::L2);
    let soft = |row: &str, sigma| {
        let options = EncodeOptions { k: Some(9), sigma, ..options(EncodingKind::Soft) };
        vocabulary.encode(&read(row).descriptors, &options).unwrap().remove(0)
    };
    assert_eq!(soft("1e6", Some(1.0)), Encoding { words: vec![1], weights: vec![1.0] });
    assert_eq!(soft("1", Some(1e-200)).weights, [0.5, 0.5]);
    assert_eq!(soft("1", None).weights, [0.5, 0.5]);
    assert_eq!(soft("0", Some(1e200)).weights, [0.5, 0.5]);
}

#[test]
fn rows_on_their_words_leave_no_residual() {
    let vocabulary = import("0.1\n7\n", Metric::L2);
    let rows = read("0.1\n0.1\n0.1\n5\n").descriptors;
    let expected = Encoding { words: vec![1], weights: vec![-1.0] };
    assert_eq!(vocabulary.encode(&rows, &options(EncodingKind::Vlad)).unwrap(), [expected]);
}

#[test]
fn binary_rows_count_towards_the_word_with_fewest_differing_bits() {
    let counts =
        import("0\n127\n", Metric::Hamming).encode(&read("128").descriptors, &Default::default());
    assert_eq!(counts.unwrap()[0].words, [0]);
}

#[test]
fn what_cannot_be_encoded_is_refused() {
    let encode =
        |rows, options| import("0\n9\n", Metric::Hamming).encode(&read(rows).descriptors, &options);
    assert!(matches!(encode("1", options(EncodingKind::Tfidf)), Err(Error::NoImages)));
    assert!(matches!(encode("1,2", options(EncodingKind::Counts)), Err(Error::UnsuitableRows(_))));
    let soft = options(EncodingKind::Soft);
    for options in [
        options(EncodingKind::Vlad),
        EncodeOptions { k: Some(2), ..Default::default() },
        EncodeOptions { sigma: Some(2.0), ..Default::default() },
        EncodeOptions { k: Some(0), ..soft },
        EncodeOptions { sigma: Some(0.0), ..soft },
        EncodeOptions { sigma: Some(f64::NAN), ..soft },
    ] {
        assert!(matches!(encode("1", options), Err(Error::InvalidOption(_))), "{options:?}");
    }
}
