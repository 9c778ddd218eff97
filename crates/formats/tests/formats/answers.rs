//! Lookups and encodings as they are written.

use std::collections::HashSet;
use std::io::{Cursor, Read};

use serde_json::{Value, json};
use visword_core::control::Control;
use visword_core::vocabulary::{
    BuildOptions, EncodeOptions, EncodingKind, Error, ImportOptions, Limits, Metric, Normalize,
    Vocabulary, build, file,
};
use visword_formats::export::{Answer, AnswerFormat, fingerprint};

use crate::support::*;

fn written(answer: Result<Answer, Error>) -> Vec<u8> {
    let (answer, mut bytes) = (answer.unwrap(), Vec::new());
    answer.write(&mut bytes).unwrap();
    assert!(bytes.len() as u64 <= answer.size_bound());
    bytes
}

fn parsed(answer: Result<Answer, Error>) -> Value {
    serde_json::from_slice(&written(answer)).unwrap()
}

#[test]
fn matches_are_cut_short_in_json_and_padded_in_an_array() {
    let (vocabulary, queries) = (import("0\n2\n9\n", Metric::L2), read("1.5\n50\n").descriptors);
    let limits = Limits { max_distance: 2.0, ..Limits::nearest(5) };
    let answer = |format| Answer::matches(&vocabulary, &queries, limits, format);
    let expected = json!({"words": [[1, 0], []], "distances": [[0.5, 1.5], []]});
    assert_eq!(parsed(answer(AnswerFormat::Json)), expected);

    let record =
        |(word, distance): (i32, f32)| [word.to_le_bytes(), distance.to_le_bytes()].concat();
    let records = [(1, 0.5), (0, 1.5)].into_iter().chain([(-1, f32::INFINITY); 4]).flat_map(record);
    let header = visword_formats::npy::header("[('word', '<i4'), ('distance', '<f4')]", &[2, 3]);
    assert_eq!(written(answer(AnswerFormat::Npy)), [header, records.collect()].concat());
}

#[test]
fn any_number_of_queries_gets_a_list_each() {
    let vocabulary = import("0\n1\n2\n", Metric::L2);
    for count in [0, vocabulary.rows_per_batch(1) + 5] {
        let values: Vec<u8> = (0..count).map(|row| (row % 3) as u8).collect();
        let queries = read(npy(&[count, 1], &values)).descriptors;
        let answer =
            parsed(Answer::matches(&vocabulary, &queries, Limits::nearest(1), AnswerFormat::Json));
        let words: Vec<_> = values.chunks(1).collect();
        assert!(answer == json!({"words": words, "distances": vec![[0.0]; count]}));
    }
}

fn entry(archive: &[u8], name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = zip::ZipArchive::new(Cursor::new(archive)).unwrap();
    archive.by_name(&format!("{name}.npy")).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn encodings_agree_in_every_format() {
    let vocabulary = import("0\n10\n20\n", Metric::L2);
    let body = r#"{"images": [{"name": "\"é\"", "descriptors": [[21], [0], [23]]},
        {"name": "b", "descriptors": []}]}"#;
    let rows = read(body).descriptors;
    let answer = |kind, format| {
        Answer::encodings(&vocabulary, &rows, &EncodeOptions { kind, ..Default::default() }, format)
    };
    let expected = json!({"images": [
        {"name": "\"é\"", "rows": 3, "words": [0, 2], "weights": [1.0, 2.0]},
        {"name": "b", "rows": 0, "words": [], "weights": []},
    ]});
    assert_eq!(parsed(answer(None, AnswerFormat::Json)), expected);
    assert_eq!(
        written(answer(None, AnswerFormat::Npy)),
        npy(&[2, 3], &[1_f32, 0., 2., 0., 0., 0.])
    );

    let sparse = written(answer(None, AnswerFormat::Npz));
    assert_eq!(entry(&sparse, "shape"), npy(&[2], &[2_i64, 3]));
    assert_eq!(entry(&sparse, "indptr"), npy(&[3], &[0_i64, 2, 2]));
    assert_eq!(entry(&sparse, "indices"), npy(&[2], &[0_i32, 2]));
    assert_eq!(entry(&sparse, "data"), npy(&[2], &[1_f32, 2.0]));
    let letters = ['"', 'é', '"', 'b', '\0', '\0'].map(u32::from);
    assert!(entry(&sparse, "names").ends_with(bytemuck::cast_slice(&letters)));

    let vlad = Some(EncodingKind::Vlad);
    assert_eq!(
        parsed(answer(vlad, AnswerFormat::Json))["images"][0]["vector"],
        json!([0.0, 0.0, 1.0])
    );
    let vectors = entry(&written(answer(vlad, AnswerFormat::Npz)), "vectors");
    assert_eq!(vectors, npy(&[2, 3], &[0_f32, 0., 1., 0., 0., 0.]));
}

#[test]
fn every_kind_of_encoding_names_its_vocabulary() {
    let rows = read("[[[1], [2]], [[50], [90]]]").descriptors;
    let vocabulary = build(&rows, &Default::default(), &Control::new()).unwrap().vocabulary;
    let id = "\"é";
    let letters = ['"', 'é'].map(u32::from);
    let header = visword_formats::npy::header("'<U2'", &[]);
    for kind in [EncodingKind::Counts, EncodingKind::Tfidf, EncodingKind::Soft, EncodingKind::Vlad]
    {
        let options = EncodeOptions { kind: Some(kind), ..Default::default() };
        let answer =
            |format| Ok(Answer::encodings(&vocabulary, &rows, &options, format)?.with_vocab_id(id));
        assert_eq!(parsed(answer(AnswerFormat::Json))["vocab_id"], id);
        let stored = entry(&written(answer(AnswerFormat::Npz)), "vocab_id");
        assert_eq!(stored, [&header[..], bytemuck::cast_slice(&letters)].concat());
    }
}

#[test]
fn a_fingerprint_changes_with_all_that_changes_an_encoding() {
    let words = || read("1,0\n1,5\n").descriptors;
    let imported = |options| Vocabulary::import(words(), &options).unwrap();
    let images = read("[[[1, 0]], [[1, 5]]]").descriptors;
    let two_words = BuildOptions { words: Some(2), ..Default::default() };
    let with_idf = build(&images, &two_words, &Control::new()).unwrap().vocabulary;
    assert_eq!(with_idf.words(), &words());

    let mut saved = Vec::new();
    file::write_vocabulary(&with_idf, &mut saved).unwrap();
    assert_eq!(fingerprint(&file::read_vocabulary(&saved[..]).unwrap()), fingerprint(&with_idf));

    let vocabularies = [
        imported(ImportOptions::default()),
        imported(ImportOptions { normalize: Some(Normalize::L2), ..Default::default() }),
        imported(ImportOptions { metric: Some(Metric::Hamming), ..Default::default() }),
        import("1,5\n1,0\n", Metric::L2),
        with_idf,
    ];
    let distinct: HashSet<String> = vocabularies.iter().map(fingerprint).collect();
    assert_eq!(distinct.len(), vocabularies.len());
    // Users have stored these. This one comes from Python's hashlib.
    assert_eq!(fingerprint(&vocabularies[0]), "4df7be3d19970f16775bd4bb1ee564fd");
}

#[test]
fn training_on_one_image_gives_counts_and_explains_its_zero_tfidf() {
    let image = read("[[[1], [2], [50], [90], [91]]]").descriptors;
    let options = BuildOptions { words: Some(3), ..Default::default() };
    let vocabulary = build(&image, &options, &Control::new()).unwrap().vocabulary;
    let encode = |kind| {
        let options = EncodeOptions { kind: Some(kind), ..Default::default() };
        parsed(Answer::encodings(&vocabulary, &image, &options, AnswerFormat::Json))["images"][0]
            .take()
    };
    assert_eq!(encode(EncodingKind::Counts)["weights"], json!([2.0, 1.0, 2.0]));
    let tfidf = encode(EncodingKind::Tfidf);
    assert_eq!(tfidf["weights"], json!([]));
    assert!(tfidf["note"].as_str().unwrap().contains("idf of 0"));
}
