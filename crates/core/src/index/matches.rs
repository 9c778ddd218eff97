//! The limits of a lookup, and the matches that meet them.

use serde::Serialize;

use crate::error::OptionError;

/// Which words a lookup returns: those that meet all three limits.
///
/// ```
/// use visword_core::Limits;
///
/// let close = Limits { max_distance: 250.0, ..Limits::nearest(10) };
/// assert!(close.validate().is_ok() && Limits::nearest(0).validate().is_err());
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    /// At most this many.
    pub k: usize,
    /// At most this far away.
    pub max_distance: f64,
    /// At most this many times as far as the nearest.
    pub within: f64,
}

impl Limits {
    /// The `k` nearest, however far.
    pub fn nearest(k: usize) -> Self {
        Self { k, max_distance: f64::INFINITY, within: f64::INFINITY }
    }

    /// Refuses limits that every lookup would refuse.
    pub fn validate(self) -> Result<Self, OptionError> {
        let require = |is_met: bool, option, expected: &'static str| {
            OptionError::out_of_range(option, expected).raise_if(!is_met)
        };
        require(self.k >= 1, "k", "at least 1")?;
        require(self.max_distance >= 0.0, "max_distance", "a number, 0 or more")?;
        require(self.within >= 1.0, "within", "a number, 1 or more")?;
        Ok(self)
    }
}

/// A word that a lookup found.
///
/// ```
/// # use visword_core::*;
/// let vocabulary = Vocabulary::import(Descriptors::from_bytes(1, vec![10, 20])?, &Default::default())?;
/// assert_eq!(vocabulary.nearest(&[17.0], Limits::nearest(1))?, [Match { word: 1, distance: 3.0 }]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Match {
    /// Its row among the words.
    pub word: u32,
    /// From the normalised query, under the vocabulary's metric.
    pub distance: f64,
}

/// The matches of many queries, each nearest first.
///
/// ```
/// # use visword_core::*;
/// let vocabulary = Vocabulary::import(Descriptors::from_bytes(1, vec![10, 20])?, &Default::default())?;
/// let queries = DescriptorsView::from_bytes(1, &[17, 90])?;
/// let matches = vocabulary.nearest_batch(queries, 0..2, Limits { max_distance: 9.0, ..Limits::nearest(5) })?;
/// assert_eq!(matches.iter().map(<[Match]>::len).collect::<Vec<_>>(), [2, 0]);
/// assert_eq!((matches.rows(), matches.row(0)[1].word), (2, 0));
/// assert_eq!(matches.into_flat().len(), 2);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Matches {
    matches: Vec<Match>,
    ends: Vec<usize>,
}

impl Matches {
    /// The number of queries.
    pub fn rows(&self) -> usize {
        self.ends.len()
    }

    /// The matches of one query.
    ///
    /// # Panics
    ///
    /// As indexing a slice does, if there is no such query.
    pub fn row(&self, row: usize) -> &[Match] {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.matches[start..self.ends[row]]
    }

    /// The matches of each query in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Match]> {
        (0..self.rows()).map(|row| self.row(row))
    }

    /// Every query's matches, one query after another.
    pub fn into_flat(self) -> Vec<Match> {
        self.matches
    }

    /// With room for one match of each of so many `rows`.
    pub(super) fn with_capacity(rows: usize) -> Self {
        Self { matches: Vec::with_capacity(rows), ends: Vec::with_capacity(rows) }
    }

    pub(super) fn push_row(&mut self, matches: impl Iterator<Item = Match>) {
        // For a match or two, this is faster than `extend`.
        matches.for_each(|found| self.matches.push(found));
        self.ends.push(self.matches.len());
    }

    pub(crate) fn append(&mut self, other: Self) {
        if self.ends.is_empty() {
            *self = other;
            return;
        }
        self.ends.extend(other.ends.iter().map(|end| self.matches.len() + end));
        self.matches.extend(other.matches);
    }
}
