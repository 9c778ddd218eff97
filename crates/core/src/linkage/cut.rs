//! From the tree to words.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::criterion::Criterion;
use super::dendrogram::Dendrogram;
use crate::batches::batches;
use crate::error::{Error, OptionError, RowsError};

/// Two clusters are well separated if ‖μA − μB‖² exceeds this many times σA² + σB². The halves of
/// an evenly filled line reach 6, and those of a Gaussian at most 3.5.
const MIN_SEPARATION: f64 = 8.0;
/// Fewer rows than this give no estimate of those variances.
const MIN_SEPARATED_ROWS: f64 = 8.0;
/// A gain of more than this many times σA² + σB² is clear of the noise. Chance alone gives about a half.
const MIN_CLEAR_GAIN: f64 = 24.0;

/// The label of a row that is in no word.
pub const UNLABELLED: i32 = -1;

/// The word of each row. Words are numbered in order of their first rows.
///
/// ```
/// # use visword_core::cluster::*;
/// let rows = visword_core::DescriptorsView::from_bytes(1, &[0, 2, 10, 13, 40])?;
/// let tree = cluster(rows, Criterion::Average, Method::Rounds, &Default::default())?.tree;
/// assert_eq!(tree.cut_at(3.0, 2), Labels { words: vec![0, 0, 1, 1, UNLABELLED], count: 2 });
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Labels {
    /// For each row, its word or [`UNLABELLED`].
    pub words: Vec<i32>,
    /// The number of words.
    pub count: usize,
}

impl Dendrogram {
    /// Makes every merge up to `height`, and keeps the clusters of at least `min_size` rows.
    ///
    /// ```
    /// # use visword_core::cluster::*;
    /// let rows = visword_core::DescriptorsView::from_bytes(1, &[0, 2, 10, 13, 40])?;
    /// let tree = cluster(rows, Criterion::Average, Method::Rounds, &Default::default())?.tree;
    /// assert_eq!(tree.cut_at(2.0, 1).words, [0, 0, 1, 2, 3]);
    /// # Ok::<(), visword_core::Error>(())
    /// ```
    pub fn cut_at(&self, height: f64, min_size: usize) -> Labels {
        self.cut_after(self.merges().partition_point(|merge| merge.height <= height), min_size)
    }

    /// Undoes the last `words - 1` merges of a whole tree. `words` is at most the distinct rows.
    ///
    /// ```
    /// # use visword_core::cluster::*;
    /// let rows = visword_core::DescriptorsView::from_bytes(1, &[0, 2, 10, 13, 40])?;
    /// let tree = cluster(rows, Criterion::Average, Method::Rounds, &Default::default())?.tree;
    /// assert_eq!(tree.cut_by_height(2)?.words, [0, 0, 0, 0, 1]);
    /// # Ok::<(), visword_core::Error>(())
    /// ```
    pub fn cut_by_height(&self, words: usize) -> Result<Labels, Error> {
        self.check_count(words)?;
        Ok(self.cut_after(self.rows() - words, 1))
    }

    fn check_count(&self, words: usize) -> Result<(), Error> {
        OptionError::out_of_range("words", "at least 1").raise_if(words == 0)?;
        match self.distinct_rows() {
            _ if !self.is_whole() => Err(Error::NoTree),
            rows if words > rows => {
                Err(RowsError::TooManyWords { words, rows, distinct: true }.into())
            }
            _ => Ok(()),
        }
    }

    /// Makes the first `merges`, and keeps the clusters of at least `min_size` rows. Unlike the
    /// other cuts, this can part identical rows.
    pub fn cut_after(&self, merges: usize, min_size: usize) -> Labels {
        let mut is_word = vec![false; self.rows() + self.merges().len()];
        is_word[..self.rows()].fill(min_size <= 1);
        for (merge, is_word) in self.merges().iter().take(merges).zip(&mut is_word[self.rows()..]) {
            *is_word = merge.size as usize >= min_size;
        }
        self.label(&is_word)
    }

    /// Cuts a whole tree into `words` words of similar sizes, at most one for each distinct row.
    ///
    /// The `words - 1` merges of the highest scores are marked, and the words are their sides that
    /// hold no marked merge. Rows that joined between marked merges are in no word.
    ///
    /// ```
    /// # use visword_core::cluster::*;
    /// let rows = visword_core::DescriptorsView::from_bytes(1, &[0, 2, 10, 13, 40])?;
    /// let tree = cluster(rows, Criterion::Average, Method::Rounds, &Default::default())?.tree;
    /// assert_eq!(tree.cut_balanced(3)?.words, [0, 0, 1, 1, 2]);
    /// # Ok::<(), visword_core::Error>(())
    /// ```
    pub fn cut_balanced(&self, words: usize) -> Result<Labels, Error> {
        self.cut_balanced_as(words, self.criterion())
    }

    /// For a tree whose heights are known to be of `criterion`, though it may not say so itself.
    pub(crate) fn cut_balanced_as(
        &self,
        words: usize,
        criterion: Criterion,
    ) -> Result<Labels, Error> {
        self.check_count(words)?;
        let (rows, merges) = (self.rows(), self.merges());
        // On a tie the later merge is marked. Identical rows are never parted.
        let scores = self.balance_scores(words, criterion);
        let rank = |index: usize| Reverse((scores[index].to_bits(), index as u32));
        let partable = rows - self.distinct_rows()..merges.len();
        // No merge can be marked that is outranked by `words` others in its own chunk.
        let best_of = |mut ranks: Vec<_>| {
            if words <= ranks.len() {
                ranks.select_nth_unstable(words - 1);
                ranks.truncate(words - 1);
            }
            ranks
        };
        let chunks: Vec<_> = batches(partable, (4 * words).max(1 << 16)).collect();
        let best = chunks.into_par_iter().map(|chunk| best_of(chunk.map(rank).collect()));
        let best = best.reduce(Vec::new, |a, b| best_of([a, b].concat()));

        let mut marked = vec![false; merges.len()];
        for Reverse((_, index)) in best {
            marked[index as usize] = true;
        }
        let mut holds_mark = vec![false; rows + merges.len()];
        let mut is_word = vec![false; rows + merges.len()];
        for (index, merge) in merges.iter().enumerate() {
            let children = merge.children.map(|child| child as usize);
            holds_mark[rows + index] =
                marked[index] | holds_mark[children[0]] | holds_mark[children[1]];
            if marked[index] {
                for child in children {
                    is_word[child] = !holds_mark[child];
                }
            }
        }
        is_word[rows + merges.len() - 1] = words == 1;
        Ok(self.label(&is_word))
    }

    /// How much each merge deserves to be undone in a cut into `words` words.
    ///
    /// For sides of a and b rows, let w = ab / (a + b). Undoing the merge lowers the squared error
    /// by w ‖μA − μB‖². The score is that gain times w, since the gain of a small side is mostly
    /// noise in many dimensions. Unless the gain is clear, below the w of two average words the score
    /// falls by a further eighth power of w. So size decides among the last words, which retrieve
    /// better for being even. Well-separated sides count as at least as large as a word.
    fn balance_scores(&self, words: usize, criterion: Criterion) -> Vec<f64> {
        #[derive(Clone, Copy)]
        struct Subtree {
            size: f64,
            variance: f64,
            best_score: f64,
        }
        let w_of_two_words = self.rows() as f64 / words as f64 / 2.0;
        // The first stands for every single row, which spares a branch that cannot be predicted.
        let mut subtrees = Vec::with_capacity(1 + self.merges().len());
        subtrees.push(Subtree { size: 1.0, variance: 0.0, best_score: 0.0 });
        let mut scores = Vec::with_capacity(self.merges().len());
        for merge in self.merges() {
            let [left, right] = merge
                .children
                .map(|child| subtrees[(child as usize + 1).saturating_sub(self.rows())]);
            let (a, b) = (left.size, right.size);
            let (w, variances) = (a * b / (a + b), left.variance + right.variance);
            let between_means = match criterion.distance(merge.height) {
                distance if criterion == Criterion::Ward => distance / (2.0 * w),
                distance => (distance - variances).max(0.0),
            };
            let gain = w * between_means;
            let can_judge = a + b >= MIN_SEPARATED_ROWS && variances > 0.0;
            let separation = if can_judge { between_means / variances } else { 0.0 };
            let own_score = if separation > MIN_SEPARATION {
                gain * w.max(w_of_two_words)
            } else if w * separation > MIN_CLEAR_GAIN {
                gain * w
            } else {
                // Squared by hand, since `powi` may round differently on another machine.
                let fullness = (w / w_of_two_words).min(1.0);
                gain * w * (0..3).fold(fullness, |power, _| power * power)
            };
            // If both sides hold a marked merge, this one must be marked, or it would add a word.
            let score = own_score.max(left.best_score.min(right.best_score));
            subtrees.push(Subtree {
                size: a + b,
                variance: (a * left.variance + b * right.variance + gain) / (a + b),
                best_score: score.max(left.best_score).max(right.best_score),
            });
            scores.push(score);
        }
        scores
    }

    /// Puts each row in the highest node above it that is a word.
    fn label(&self, is_word: &[bool]) -> Labels {
        const NONE: u32 = u32::MAX;
        let own = |(node, &is_word): (u32, &bool)| if is_word { node } else { NONE };
        let mut owners: Vec<u32> = (0..).zip(is_word).map(own).collect();
        for (index, merge) in self.merges().iter().enumerate().rev() {
            let owner = owners[self.rows() + index];
            if owner != NONE {
                for child in merge.children {
                    owners[child as usize] = owner;
                }
            }
        }
        let (mut numbers, mut count) = (vec![UNLABELLED; owners.len()], 0);
        let number = |&owner: &u32| {
            let Some(number) = numbers.get_mut(owner as usize) else { return UNLABELLED };
            if *number == UNLABELLED {
                *number = count as i32;
                count += 1;
            }
            *number
        };
        Labels { words: owners[..self.rows()].iter().map(number).collect(), count }
    }
}
