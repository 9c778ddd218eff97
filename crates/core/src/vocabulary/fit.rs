//! Training on a sample, where the build that the options describe would not fit in memory.

use super::builder::DEFAULT_ROWS_PER_WORD;
use super::options::BuildOptions;
use super::plan::Plan;
use super::settings::Settings;
use crate::descriptors::Shape;
use crate::error::Error;

/// A limit that leaves room for fewer rows is more likely a mistake than a wish for so few words.
const MIN_FITTED_ROWS: usize = 1000;

impl BuildOptions {
    /// The sample that brings a build's `memory` within `limit`, for [`Self::plan_fitted`].
    ///
    /// There is none if the build fits as it is, or cannot be made to. It cannot if the options
    /// give a sample or ask for an exact tree or its clusters, or if fewer than ten rows would be
    /// left for each word. Where it can, the sample leaves a quarter of the limit for other work.
    ///
    /// ```
    /// use visword_core::descriptors::Shape;
    /// use visword_core::vocabulary::{BuildOptions, Plan};
    ///
    /// let (options, limit) = (BuildOptions::default(), 1 << 30);
    /// let shape = Shape { rows: 100_000_000, dim: 128, bytes: true };
    /// let memory = |plan: &Plan| plan.streamed_memory(0);
    /// let sample = options.sample_to_fit(shape, None, limit, memory)?;
    /// let plan = options.plan_fitted(shape, None, sample)?;
    /// assert!(plan.settings().sample_is_fitted && memory(&plan) <= limit);
    /// # Ok::<(), visword_core::Error>(())
    /// ```
    pub fn sample_to_fit(
        &self,
        shape: Shape,
        parent: Option<&Settings>,
        limit: u64,
        memory: impl Fn(&Plan) -> u64,
    ) -> Result<Option<usize>, Error> {
        let unfitted = self.plan(shape, parent)?;
        if memory(&unfitted) <= limit || !unfitted.may_fit_sample {
            return Ok(None);
        }
        let for_words = self.words.unwrap_or(0).saturating_mul(DEFAULT_ROWS_PER_WORD);
        let (fewest, too_many) = (for_words.max(MIN_FITTED_ROWS), unfitted.training_rows());
        let fits = |rows: usize, limit: u64| {
            (fewest..too_many).contains(&rows)
                && self.plan_fitted(shape, parent, Some(rows)).is_ok_and(|it| memory(&it) <= limit)
        };
        // With the parent's own sample, its tree can be cut again.
        let of_parent = parent.filter(|parent| parent.sample_is_fitted).and_then(|it| it.sample);
        let roomy = limit / 4 * 3;
        Ok(of_parent
            .filter(|&rows| fits(rows, limit))
            .or_else(|| largest(fewest, too_many, |rows| fits(rows, roomy)))
            .or_else(|| largest(fewest, too_many, |rows| fits(rows, limit))))
    }

    /// As [`Self::plan`], with any `sample` that [`Self::sample_to_fit`] chose. The other defaults
    /// follow from it, so the words are those of a build that asks for that sample.
    pub fn plan_fitted(
        &self,
        shape: Shape,
        parent: Option<&Settings>,
        sample: Option<usize>,
    ) -> Result<Plan, Error> {
        self.plan_with(shape, parent, |mut builder| {
            (builder.sample, builder.sample_is_fitted) =
                (sample.or(builder.sample), sample.is_some());
            builder
        })
    }

    /// The largest `sample` with which the build's `memory` is within `limit`, to suggest to a user
    /// whose options do not fit.
    pub fn largest_sample(
        &self,
        shape: Shape,
        parent: Option<&Settings>,
        limit: u64,
        memory: impl Fn(&Plan) -> u64,
    ) -> Option<usize> {
        largest(self.words.unwrap_or(1), shape.rows, |rows| {
            let options = Self { sample: Some(rows), ..self.clone() };
            options.plan(shape, parent).is_ok_and(|plan| memory(&plan) <= limit)
        })
    }
}

/// Bisects `fewest..too_many` for a number that `fits` where the next does not.
fn largest(fewest: usize, mut too_many: usize, fits: impl Fn(usize) -> bool) -> Option<usize> {
    let mut fitting = Some(fewest).filter(|&rows| rows < too_many && fits(rows))?;
    while too_many - fitting > 1 {
        let rows = fitting.midpoint(too_many);
        *(if fits(rows) { &mut fitting } else { &mut too_many }) = rows;
    }
    Some(fitting)
}
