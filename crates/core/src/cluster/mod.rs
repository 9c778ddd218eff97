//! Agglomerative clustering by reciprocal nearest neighbours, in linear memory.
//!
//! Pairs are ordered by (distance, lower id, higher id), a cluster's id being its first row. That
//! order is total and keeps every criterion reducible, so the exact methods give one tree, except
//! where two distances are equal to within float64's rounding.

mod chain;
mod clusters;
mod distinct;
mod doubles;
mod fast_rnn;
mod groups;
mod lloyd;
mod method;
mod neighbour;
mod partitioned;
mod run;
#[cfg(test)]
mod tests;

pub use doubles::cluster_doubles;
pub(crate) use lloyd::{Lloyd, Passes};
pub(crate) use method::validate_threshold;
pub use method::{Method, Slice};
pub(crate) use run::cluster_on;
pub use run::{Clustering, cluster};

pub use crate::linkage::{Criterion, Dendrogram, Labels, Merge, UNLABELLED};
