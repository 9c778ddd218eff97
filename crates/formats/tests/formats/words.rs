//! Exported words.

use visword_core::control::Control;
use visword_core::descriptors::Descriptors;
use visword_core::vocabulary::{
    BuildOptions, EncodeOptions, EncodingKind, Error, ImportOptions, Limits, Metric, Normalize,
    Vocabulary, build, file,
};
use visword_formats::export::{WordsFormat, WordsOptions, write_words};

use crate::support::*;

fn export(vocabulary: &Vocabulary, options: WordsOptions) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let result = write_words(vocabulary, &options, &mut bytes);
    assert!(result.is_ok() || bytes.is_empty());
    result.map(|()| bytes)
}

fn as_format(format: WordsFormat) -> WordsOptions {
    WordsOptions { format: Some(format), ..Default::default() }
}

fn train(rows: &Descriptors, options: BuildOptions) -> Vocabulary {
    build(rows, &options, &Control::new()).unwrap().vocabulary
}

#[test]
fn exported_words_import_with_the_same_ids_and_lookups() {
    use WordsFormat::*;
    let photos = photos();
    for metric in [Metric::L2, Metric::Hamming] {
        let metric = Some(metric);
        let built = train(&photos, BuildOptions { words: Some(30), metric, ..Default::default() });
        let look_up = |vocabulary: &Vocabulary| {
            let matches = vocabulary.nearest_batch(&photos, 0..50, Limits::nearest(2)).unwrap();
            matches.iter().flatten().map(|found| (found.word, found.distance)).collect::<Vec<_>>()
        };
        for format in [Npy, Json, Csv, Fvecs, Faiss, Opencv] {
            let words = read(export(&built, as_format(format)).unwrap()).descriptors;
            assert!(words.to_floats() == built.words().to_floats(), "{format:?}");
            let imported =
                Vocabulary::import(words, &ImportOptions { metric, ..Default::default() });
            assert_eq!(look_up(&imported.unwrap()), look_up(&built), "{format:?}");
        }
    }
}

#[test]
fn awkward_values_survive_the_text_formats() {
    let counting: Vec<f32> = (0_u8..8).map(f32::from).collect();
    let extremes = [1e-7, -1e-45, f32::MAX, 0.1, 16_777_216.0, 1e20, -0.5, f32::MIN_POSITIVE];
    let words = Descriptors::from_floats(8, [&counting[..], &extremes].concat()).unwrap();
    let vocabulary = Vocabulary::import(words.clone(), &ImportOptions::default()).unwrap();
    for format in [WordsFormat::Json, WordsFormat::Csv, WordsFormat::Opencv] {
        assert_eq!(read(export(&vocabulary, as_format(format)).unwrap()).descriptors, words);
    }
}

#[test]
fn words_are_float32_unless_binary() {
    let exported = |metric| export(&import("3\n200\n", metric), WordsOptions::default()).unwrap();
    assert_eq!(exported(Metric::L2), npy(&[2, 1], &[3_f32, 200.0]));
    assert_eq!(exported(Metric::Hamming), npy(&[2, 1], &[3_u8, 200]));
}

#[test]
fn a_visword_export_encodes_identically() {
    let (photos, normalize) = (photos(), Some(Normalize::Rootsift));
    let built = train(&photos, BuildOptions { words: Some(30), normalize, ..Default::default() });
    let copy = file::read_vocabulary(&export(&built, as_format(WordsFormat::Visword)).unwrap()[..])
        .unwrap();
    for kind in [EncodingKind::Tfidf, EncodingKind::Soft, EncodingKind::Vlad] {
        let options = EncodeOptions { kind: Some(kind), ..Default::default() };
        assert!(
            copy.encode(&photos, &options).unwrap() == built.encode(&photos, &options).unwrap()
        );
    }
}
