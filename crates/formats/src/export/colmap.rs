//! COLMAP's vocabulary file: a faiss index of the words, and a Hamming embedding for each.

use std::io::{self, Write};

use bytemuck::cast_slice;
use visword_core::descriptors::FeatureType;
use visword_core::vocabulary::{BuildOptions, Error, Metric, build};
use visword_core::{Control, Descriptors, OptionError, Vocabulary};

use crate::faiss;

pub(crate) const SIFT_DIM: usize = 128;
const EMBEDDING_BITS: usize = 64;
const FILE_VERSION: i32 = 2;
/// The feature types that COLMAP knows, indexed by its code for each.
pub(crate) const COLMAP_FEATURE_TYPES: [FeatureType; 5] = [
    FeatureType::ColmapSift,
    FeatureType::AlikedN16rot,
    FeatureType::AlikedN32,
    FeatureType::LomaB,
    FeatureType::LomaB128,
];
/// The length of COLMAP's descriptors.
const LENGTH: f32 = 512.0;
const HAS_EMBEDDING: u8 = 1;

pub(super) fn write(vocabulary: &Vocabulary, mut out: impl Write) -> Result<(), Error> {
    let is_sift = vocabulary.dim() == SIFT_DIM && vocabulary.settings().metric != Metric::Hamming;
    OptionError::Needs { option: "format=colmap", other: "words of 128 columns, as SIFT has" }
        .raise_if(!is_sift)?;
    let type_code = get_type_code(vocabulary)?;
    let words = match COLMAP_FEATURE_TYPES[type_code].is_sift() {
        true => at_colmaps_scale(vocabulary.words())?,
        false => Descriptors::from_floats(SIFT_DIM, vocabulary.words().to_floats())?,
    };
    let build = |words_wanted| {
        build(&words, &BuildOptions { words: words_wanted, ..Default::default() }, &Control::new())
    };
    // The default number is never more than that of the distinct words.
    let coarse = build(Some(lists(words.rows()))).or_else(|_| build(None))?;
    out.write_all(cast_slice(&[
        FILE_VERSION,
        SIFT_DIM as i32,
        EMBEDDING_BITS as i32,
        type_code as i32,
    ]))?;
    faiss::write_inverted(&words, coarse.vocabulary.words(), &coarse.labels, &mut out)?;
    Ok(write_embeddings(&words, out)?)
}

/// Returns COLMAP's code for the words' feature type, which it compares with that of its database.
/// Words of another or an unknown type are written as SIFT, unless they have negative values.
fn get_type_code(vocabulary: &Vocabulary) -> Result<usize, OptionError> {
    let feature_type = vocabulary.settings().feature_type();
    if let Some(code) =
        COLMAP_FEATURE_TYPES.iter().position(|&candidate| Some(candidate) == feature_type)
    {
        return Ok(code);
    }
    let has_negative_value =
        vocabulary.words().float_rows().any(|word| word.iter().any(|&value| value < 0.0));
    let other = "words of SIFT or of a known feature type; these have negative values, so build \
                 them from the COLMAP database, which records the type";
    OptionError::Needs { option: "format=colmap", other }.raise_if(has_negative_value)?;
    Ok(0)
}

/// COLMAP compares a row with every list's centre, and then with the words of 64 lists. With about this
/// many, the two take equally long.
pub(super) fn lists(words: usize) -> usize {
    (12 * words.isqrt()).min(words / 4).max(1)
}

/// Words that were trained on unit rows are a little shorter than those.
fn at_colmaps_scale(words: &Descriptors) -> Result<Descriptors, Error> {
    let are_unit =
        words.float_rows().all(|word| word.iter().map(|value| value * value).sum::<f32>() < 1.01);
    let mut values = words.to_floats();
    values.iter_mut().for_each(|value| *value *= if are_unit { LENGTH } else { 1.0 });
    Ok(Descriptors::from_floats(SIFT_DIM, values)?)
}

/// A row's bits say on which side of its word it lies, along each axis of a projection. COLMAP
/// computes the idf itself, from the images that it indexes.
fn write_embeddings(words: &Descriptors, mut out: impl Write) -> io::Result<()> {
    // Half of a Hadamard matrix, whose columns have the signs of a fixed random number.
    const SIGNS: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
    let entry = |axis: usize, column: usize| {
        let is_negative = ((axis & column).count_ones() + (SIGNS >> column & 1) as u32) % 2 == 1;
        (if is_negative { -1.0 } else { 1.0 }) / (SIFT_DIM as f32).sqrt()
    };
    let axes: [[f32; SIFT_DIM]; EMBEDDING_BITS] =
        std::array::from_fn(|axis| std::array::from_fn(|column| entry(axis, column)));
    out.write_all(cast_slice(&[words.rows() as i32, EMBEDDING_BITS as i32]))?;
    out.write_all(cast_slice(axes.as_flattened()))?;
    for word in words.float_rows() {
        let thresholds =
            axes.each_ref().map(|axis| axis.iter().zip(&*word).map(|(a, b)| a * b).sum::<f32>());
        let (idf, entries) = (0_f32, 0_u32);
        out.write_all(
            &[
                &[HAS_EMBEDDING][..],
                &idf.to_le_bytes(),
                cast_slice(&thresholds),
                &entries.to_le_bytes(),
            ]
            .concat(),
        )?;
    }
    let images = 0_i32;
    out.write_all(&images.to_le_bytes())
}
