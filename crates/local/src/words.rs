//! The vocabulary that a user gives: a `.visword` file, or bare words in any format.

use std::sync::Arc;

use visword_core::vocabulary::{ImportOptions, Metric, Settings};
use visword_core::{Descriptors, DescriptorsView, Vocabulary};
use visword_formats::Upload;

use crate::{Failure, InputFile};

/// Narrower rows are coordinates of some kind, whose lengths say nothing.
pub(crate) const MIN_DESCRIPTOR_WIDTH: usize = 16;

#[derive(Clone)]
pub struct Words {
    pub vocabulary: Arc<Vocabulary>,
    /// Whether the words seem normalised, and nothing said how to normalise queries.
    scale_is_in_doubt: bool,
}

impl From<Arc<Vocabulary>> for Words {
    fn from(vocabulary: Arc<Vocabulary>) -> Self {
        Self { vocabulary, scale_is_in_doubt: false }
    }
}

impl Words {
    /// Loads a `.visword` file, or else has `read` read bare words. Lookups are slow until the words are
    /// [indexed](Self::indexed_for).
    pub fn load(
        input: &InputFile,
        options: &ImportOptions,
        read: impl FnOnce() -> Result<Upload, Failure>,
    ) -> Result<Self, Failure> {
        options.validate()?;
        let words = match input.read_vocabulary()? {
            Some(vocabulary) => check_agreement(options, vocabulary.settings())
                .map(|()| Arc::new(vocabulary).into()),
            None => read().and_then(|Upload { descriptors, format, .. }| {
                let bits = format.holds_bits(descriptors.shape()).then_some(Metric::Hamming);
                let options = ImportOptions { metric: options.metric.or(bits), ..*options };
                Self::import(descriptors, &options)
            }),
        };
        words.map_err(|failure| failure.at(&input.path))
    }

    /// Prepares words that were just loaded for so many `queries`.
    pub fn indexed_for(self, queries: usize) -> Self {
        let index = |vocabulary: Vocabulary| Arc::new(vocabulary.indexed_for(queries));
        Self {
            vocabulary: Arc::try_unwrap(self.vocabulary).map_or_else(|shared| shared, index),
            ..self
        }
    }

    /// Takes bare words, unless their metric is in doubt.
    pub fn import(words: Descriptors, options: &ImportOptions) -> Result<Self, Failure> {
        let shape = words.shape();
        let scale_is_in_doubt = options.normalize.is_none()
            && options.metric != Some(Metric::Cosine)
            && !shape.bytes
            && shape.dim >= MIN_DESCRIPTOR_WIDTH
            && lengths(words.view()).all(|length| length < 1.01);
        Ok(Self { vocabulary: Arc::new(Vocabulary::import(words, options)?), scale_is_in_doubt })
    }

    /// Bare words forget that they were built from normalised rows. Raw queries would then get
    /// answers that look right and are not.
    pub fn check_scale(&self, queries: DescriptorsView<'_>) -> Result<(), Failure> {
        if self.scale_is_in_doubt
            && lengths(queries).find(|&length| length > 0.0).is_some_and(|length| length > 2.0)
        {
            return Err(Failure::usage(
                "the words seem normalised and the queries do not; give the",
            )
            .option("normalize")
            .then(" that the words were built with (rootsift, l2 or none)"));
        }
        Ok(())
    }
}

fn check_agreement(given: &ImportOptions, stored: &Settings) -> Result<(), Failure> {
    let option = if given.normalize.is_some_and(|given| given != stored.normalize) {
        "normalize"
    } else if given.metric.is_some_and(|given| given != stored.metric) {
        "metric"
    } else if given.transform.is_some_and(|given| given != stored.transform) {
        "transform"
    } else {
        return Ok(());
    };
    Err(Failure::usage("it was built with another").option(option).then("; leave that out"))
}

fn lengths(rows: DescriptorsView<'_>) -> impl Iterator<Item = f32> {
    let mut values = vec![0.0; rows.dim()];
    (0..rows.rows()).map(move |row| {
        rows.copy_row(row, &mut values);
        values.iter().map(|value| value * value).sum::<f32>().sqrt()
    })
}
