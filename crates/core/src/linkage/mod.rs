//! What every clustering method shares: the criterion, the tree of merges, and its cuts.

mod criterion;
mod cut;
mod dendrogram;
mod link;

pub use criterion::Criterion;
pub use cut::{Labels, UNLABELLED};
pub use dendrogram::{Dendrogram, Merge};
pub use link::{Link, sort_links};
