//! Judging a vocabulary on rows that it was not trained on.

use serde::{Deserialize, Serialize};

use super::lookups::Vocabulary;
use super::stats::{imbalance, mean_error};
use crate::batches::batches;
use crate::control::Control;
use crate::descriptors::DescriptorsView;
use crate::error::{Error, RowsError};

/// How well a vocabulary fits some rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
pub struct Evaluation {
    /// The rows that were looked up.
    pub rows: usize,
    /// The vocabulary's words.
    pub words: usize,
    /// From a row to its nearest word; under `hamming`, the mean number of differing bits, and under
    /// `cosine` the mean of 1 − cos.
    pub mean_squared_error: f64,
    /// 1 if the rows fall evenly among the words. Chance alone adds words / rows.
    pub imbalance: f64,
    /// The words that are nearest to none of the rows.
    pub unused_words: usize,
}

impl Vocabulary {
    /// Looks up every row, and measures the result.
    ///
    /// ```
    /// # use visword_core::*;
    /// let vocabulary = Vocabulary::import(Descriptors::from_bytes(1, vec![0, 50])?, &Default::default())?;
    /// let fit = vocabulary.evaluate(DescriptorsView::from_bytes(1, &[1, 3])?, &Control::new())?;
    /// assert_eq!((fit.mean_squared_error, fit.imbalance, fit.unused_words), (5.0, 2.0, 1));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn evaluate<'a>(
        &self,
        rows: impl Into<DescriptorsView<'a>>,
        control: &Control,
    ) -> Result<Evaluation, Error> {
        let rows = rows.into();
        if rows.rows() == 0 {
            return Err(RowsError::Empty.into());
        }
        self.check_queries(rows)?;
        let share = |row: usize| row as f64 / rows.rows() as f64;
        let (mut sizes, mut error) = (vec![0; self.len()], 0.0);
        for batch in batches(0..rows.rows(), self.rows_per_batch(1)) {
            let control = control.part(share(batch.start)..share(batch.end));
            let nearest = self.nearest_each(rows.slice(batch), &control)?;
            for found in &nearest {
                sizes[found.word as usize] += 1;
            }
            let distances: Vec<f64> = nearest.iter().map(|found| found.distance).collect();
            error += mean_error(&distances, self.distance.metric()) * share(distances.len());
        }
        Ok(Evaluation {
            rows: rows.rows(),
            words: self.len(),
            mean_squared_error: error,
            imbalance: imbalance(&sizes),
            unused_words: sizes.iter().filter(|&&size| size == 0).count(),
        })
    }
}
