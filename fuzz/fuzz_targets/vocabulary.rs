//! The stored files, given a right checksum. A vocabulary that loads must also answer.

#![no_main]

use visword_core::vocabulary::{EncodeOptions, EncodingKind, Error, Limits, file};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let content = &input[..input.len().saturating_sub(4)];
    let sealed = &[content, &crc32fast::hash(content).to_le_bytes()].concat()[..];
    let _ = (file::read_rows(sealed), file::read_labels(sealed));
    let _ = file::read_tree(sealed).map(|tree| tree.to_scipy());
    let vocabulary = match file::read_vocabulary(sealed) {
        Ok(vocabulary) => vocabulary,
        Err(error) => return assert!(matches!(error, Error::Damaged(_) | Error::TooNew { .. })),
    };
    let words = vocabulary.words();
    // Normalisation may refuse the words as queries.
    let Ok(matches) = vocabulary.nearest_batch(words, 0..words.rows(), Limits::nearest(1)) else {
        return;
    };
    assert!(matches.iter().all(|row| row.len() == 1 && row[0].distance.is_finite()));
    for kind in [EncodingKind::Tfidf, EncodingKind::Soft, EncodingKind::Vlad] {
        let options = EncodeOptions { kind: Some(kind), ..Default::default() };
        for encoding in vocabulary.encode(words, &options).unwrap_or_default() {
            assert!(encoding.weights.iter().all(|weight| weight.is_finite()), "{kind:?}");
        }
    }
});
