//! The word of each uploaded row.
//!
//! Looking every row up can cost more than the rest of a build, so a build keeps only the labels
//! that it came by anyway, and the others are looked up when someone asks for them.

use super::lookups::Vocabulary;
use super::stream::{RowStream, for_each_batch};
use crate::control::Control;
use crate::descriptors::DescriptorsView;
use crate::error::{Error, RowsError};
use crate::index::Match;

/// The label of a row that has not been looked up.
pub(super) const PENDING: i32 = -2;

/// What a build knows of which rows fall in which words.
///
/// ```
/// # use visword_core::*;
/// let rows = DescriptorsView::from_bytes(1, &[0, 1, 2, 9])?;
/// let Built { vocabulary, labels, .. } = Vocabulary::builder().words(2).build(rows)?;
/// assert_eq!(labels.look_up(&vocabulary, rows, 0, &Control::new())?, [0, 0, 0, 1]);
/// assert_eq!(labels.sizes(vocabulary.len()), [3, 1]);
///
/// // So few rows were all looked up during the build.
/// assert!(labels.is_complete() && labels.into_labels().is_some());
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Assignment {
    /// One for each row, or none if all are pending.
    pub(super) labels: Vec<i32>,
    /// While any label is pending, the rows in each word: counted, or else estimated.
    pub(super) sizes: Option<Vec<u32>>,
}

impl Assignment {
    /// Whether every row's label is known.
    pub fn is_complete(&self) -> bool {
        self.sizes.is_none()
    }

    /// Every row's label, if all are known.
    pub fn into_labels(self) -> Option<Vec<i32>> {
        self.is_complete().then_some(self.labels)
    }

    /// The rows in each of the vocabulary's `words`: exact, unless the build's
    /// [`Sizes`](super::Sizes) say that they are estimated.
    pub fn sizes(&self, words: usize) -> Vec<usize> {
        if let Some(sizes) = &self.sizes {
            return sizes.iter().map(|&size| size as usize).collect();
        }
        let mut sizes = vec![0; words];
        for &label in &self.labels {
            if let Some(size) = usize::try_from(label).ok().and_then(|word| sizes.get_mut(word)) {
                *size += 1;
            }
        }
        sizes
    }

    /// The labels of `rows`, which are the build's rows from `first_row` on.
    pub fn look_up<'a>(
        &self,
        vocabulary: &Vocabulary,
        rows: impl Into<DescriptorsView<'a>>,
        first_row: usize,
        control: &Control,
    ) -> Result<Vec<i32>, Error> {
        let rows = rows.into();
        vocabulary.check_queries(rows)?;
        self.look_up_checked(vocabulary, rows, first_row, control)
    }

    /// Gives the labels of all the build's `rows` to `emit`, in order and a batch at a time. The
    /// rows are not read if the assignment is [complete](Self::is_complete).
    pub fn look_up_streamed<S: RowStream>(
        &self,
        vocabulary: &Vocabulary,
        rows: &S,
        control: &Control,
        mut emit: impl FnMut(&[i32]) -> std::io::Result<()>,
    ) -> Result<(), S::Error> {
        if self.is_complete() {
            return Ok(emit(&self.labels).map_err(Error::from)?);
        }
        let (found, expected) = (rows.shape().dim, vocabulary.dim());
        if found != expected {
            return Err(Error::from(RowsError::Width { found, expected }).into());
        }
        let mut first_row = 0;
        for_each_batch(rows, |batch| {
            // The build has seen all the rows, and a few of them may look like sign codes by chance.
            match vocabulary.distance.check_values(batch, first_row) {
                Ok(()) | Err(RowsError::SignCodes { .. }) => {}
                Err(error) => return Err(error.into()),
            }
            emit(&self.look_up_checked(vocabulary, batch, first_row, control)?)?;
            first_row += batch.rows();
            Ok(())
        })
    }

    fn look_up_checked(
        &self,
        vocabulary: &Vocabulary,
        rows: DescriptorsView<'_>,
        first_row: usize,
        control: &Control,
    ) -> Result<Vec<i32>, Error> {
        let known = self.labels.get(first_row..).unwrap_or_default();
        if let Some(known) = known.get(..rows.rows()).filter(|known| !known.contains(&PENDING)) {
            return Ok(known.to_vec());
        }
        let nearest = vocabulary.nearest_each(rows, control)?;
        Ok(nearest.iter().enumerate().map(|(row, found)| label_of(known.get(row), found)).collect())
    }
}

/// A row's `known` label, or else its `nearest` word.
pub(super) fn label_of(known: Option<&i32>, nearest: &Match) -> i32 {
    known.copied().filter(|&label| label != PENDING).unwrap_or(nearest.word as i32)
}
