//! The ways of finding a tree.

use crate::error::OptionError;

/// How the merges are found.
///
/// ```
/// use visword_core::cluster::{Criterion, Method, Slice, cluster};
///
/// let rows = visword_core::DescriptorsView::from_bytes(1, &[2, 7, 9])?;
/// let chain = Method::Chain { slice: Some(Slice::Epsilon(3.0)), threshold: None };
/// let tree = |method| cluster(rows, Criterion::Ward, method, &Default::default()).unwrap().tree;
/// assert_eq!(tree(chain), tree(Method::Rounds));
/// # Ok::<(), visword_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    /// Fast-RNN: every reciprocal pair at once, on all threads.
    Rounds,
    /// The fast-RNN paper's algorithms: one chain at a time, on one thread.
    Chain {
        /// With a slice this is the paper's Algorithm 2, and without one its Algorithm 1.
        slice: Option<Slice>,
        /// Merges above this height are not made.
        threshold: Option<f64>,
    },
    /// Cell by cell, in about linear time. The only method whose tree is not the exact one.
    Partitioned,
}

/// The half-width of the sliced chain's first slice. It never changes the tree; see [`Method`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Slice {
    /// This half-width.
    Epsilon(f64),
    /// The thinnest slice that holds a point with this probability.
    Probability(f64),
}

impl Method {
    pub(crate) fn validate(self) -> Result<(), OptionError> {
        let Self::Chain { slice, threshold } = self else { return Ok(()) };
        threshold.map_or(Ok(()), validate_threshold)?;
        match slice {
            Some(Slice::Epsilon(epsilon)) => {
                OptionError::out_of_range("epsilon", "a finite number above 0")
                    .raise_if(!(epsilon.is_finite() && epsilon > 0.0))
            }
            Some(Slice::Probability(chance)) => {
                OptionError::out_of_range("slice_probability", "above 0 and below 1")
                    .raise_if(!(chance > 0.0 && chance < 1.0))
            }
            None => Ok(()),
        }
    }
}

pub(crate) fn validate_threshold(threshold: f64) -> Result<(), OptionError> {
    OptionError::out_of_range("threshold", "a finite number, 0 or more")
        .raise_if(!(0.0..f64::INFINITY).contains(&threshold))
}
