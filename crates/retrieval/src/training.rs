//! How a collection trains its own words, and when it does so again.

use visword_core::descriptors::{FeatureType, Shape};
use visword_core::vocabulary::{BuildOptions, Plan, Settings};
use visword_core::{Control, Descriptors, RowsError, Vocabulary};

use crate::Error;
use crate::features::{Features, joint_shape};
use crate::tuning::{MAX_WORDS, ROWS_PER_WORD, SAMPLE_PER_WORD};

/// With fewer rows for each word, a word is no more than one of its rows.
const MIN_SAMPLE_PER_WORD: usize = 4;

fn words_for(rows: usize) -> usize {
    (rows / ROWS_PER_WORD).clamp(1, MAX_WORDS)
}

/// Whether words that were trained at `trained_rows` should be replaced at so many `rows`. Each time
/// the rows have doubled, so all retraining together costs about as much as the last one again.
pub fn is_outgrown(trained_rows: usize, rows: usize) -> bool {
    let may_grow = words_for(trained_rows) < MAX_WORDS;
    rows > 0 && rows >= 2 * trained_rows && may_grow
}

/// `options`, with the metric and the normalisation of the `earlier` words where they give none.
pub fn retraining_options(options: &BuildOptions, earlier: Option<&Settings>) -> BuildOptions {
    let metric = options.metric.or(earlier.map(|settings| settings.metric));
    let same_metric = earlier.filter(|settings| Some(settings.metric) == metric);
    let normalize = options.normalize.or(same_metric.map(|settings| settings.normalize));
    BuildOptions { metric, normalize, ..options.clone() }
}

/// Gathers an even sample of a collection's rows, image by image, and builds words from it.
#[derive(Debug)]
pub struct Trainer {
    options: BuildOptions,
    /// Whether the number of words may fall to that of the distinct rows.
    words_are_default: bool,
    /// That of all the rows, and of the sample.
    all: Shape,
    sample: Shape,
    seen: usize,
    feature_type: Option<FeatureType>,
    parts: Vec<Descriptors>,
}

impl Trainer {
    /// For rows of this `shape`. A default sample is made small enough for the `memory_limit`, if it can be.
    pub fn new(options: &BuildOptions, shape: Shape, memory_limit: u64) -> Result<Self, Error> {
        let words = options.words.unwrap_or(words_for(shape.rows));
        let with_sample = |rows: usize| {
            let words_are_default = options.words.is_none() && options.threshold.is_none();
            let fewer = words_are_default.then(|| words.min(rows / MIN_SAMPLE_PER_WORD).max(1));
            let options =
                BuildOptions { words: fewer.or(options.words), sample: None, ..options.clone() };
            let sample = Shape { rows: rows.min(shape.rows), ..shape };
            Self {
                options,
                words_are_default,
                all: shape,
                sample,
                seen: 0,
                feature_type: None,
                parts: Vec::new(),
            }
        };
        options.validate()?;
        let mut trainer = with_sample(
            options.sample.unwrap_or(words.saturating_mul(SAMPLE_PER_WORD).max(20_000)),
        );
        let fewest = options.words.unwrap_or(256).saturating_mul(MIN_SAMPLE_PER_WORD);
        while trainer.peak_memory()? > memory_limit
            && options.sample.is_none()
            && trainer.sample.rows > 2 * fewest
        {
            trainer = with_sample(trainer.sample.rows / 3 * 2);
        }
        Ok(trainer)
    }

    /// The build that it will run.
    pub fn plan(&self) -> Result<Plan, Error> {
        Ok(self.options.plan(self.sample, None)?)
    }

    /// The most memory that gathering and building take.
    pub fn peak_memory(&self) -> Result<u64, Error> {
        Ok(self.plan()?.peak_memory().max(2 * self.sample.size_in_bytes())
            + self.sample.size_in_bytes() / 4)
    }

    /// Takes its share of an image's rows.
    pub fn add(&mut self, image: &Features<'_>) -> Result<(), Error> {
        image.check_width(self.all.dim)?;
        self.feature_type = image.unify_feature_type(self.feature_type)?;
        let (first, rows) = (self.seen, image.rows.rows());
        self.seen += rows;
        // Row i of the sample is row ⌊i · all / sample⌋ of all.
        let (all, sample) = (self.all.rows as u128, self.sample.rows as u128);
        let [start, end] =
            [first, self.seen].map(|row| (row as u128 * sample).div_ceil(all).min(sample) as usize);
        if start < end {
            self.parts.push(
                image
                    .rows
                    .select((start..end).map(|at| (at as u128 * all / sample) as usize - first)),
            );
        }
        Ok(())
    }

    /// Refuses an image that the words could not look up, before there are any.
    pub fn check(&self, image: &Features<'_>) -> Result<(), Error> {
        image.check_width(self.all.dim)?;
        self.plan()?.check_values(image.rows).map_err(|error| image.blame(error))
    }

    /// Builds the words.
    pub fn finish(self, control: &Control) -> Result<Vocabulary, Error> {
        let sample =
            Descriptors::concat(&self.parts.iter().map(Descriptors::view).collect::<Vec<_>>())?
                .with_feature_type(self.feature_type);
        drop(self.parts);
        let build = |options: &BuildOptions| {
            options.plan(sample.shape(), None)?.build(&sample, None, control)
        };
        let built = match build(&self.options) {
            Err(visword_core::Error::UnsuitableRows(RowsError::TooManyWords { rows, .. }))
                if self.words_are_default =>
            {
                build(&BuildOptions { words: Some(rows), ..self.options })
            }
            built => built,
        }?;
        Ok(built.vocabulary)
    }
}

/// Words for all the `images`.
pub fn train(
    images: &[Features<'_>],
    options: &BuildOptions,
    memory_limit: u64,
    control: &Control,
) -> Result<Vocabulary, Error> {
    let mut trainer =
        Trainer::new(options, joint_shape(images.iter().map(Features::shape)), memory_limit)?;
    // So the words do not depend on the order of the images.
    let mut images = images.to_vec();
    images.sort_by_key(Features::name);
    for image in &images {
        trainer.check(image)?;
        trainer.add(image)?;
    }
    trainer.finish(control)
}
