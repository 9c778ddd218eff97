//! Exact nearest-neighbour search, shared by lookups and clustering.
//!
//! Everything here that is quantised or `f32` only discards points, by bounds that hold for every
//! input (`bounds.rs` has the proof). What survives goes to a [`Collector`], which decides in `f64`.
//!
//! A lookup goes from [`WordIndex`] to [`LbTree::search`], or for binary words to
//! [`HammingScan::search`], and from there to the kernels.

mod collector;
mod flat;
mod hamming;
mod lbtree;
mod matches;
mod progressive;
mod quantize;
mod signatures;
#[cfg(test)]
mod tests;
mod top_matches;
mod word_index;

pub use collector::{Collector, Work};
pub use hamming::HammingScan;
pub use lbtree::{Layout, LbTree, Place, Query};
pub use matches::{Limits, Match, Matches};
pub use progressive::Progressive;
pub use quantize::{Projection, Transform, principal_plane};
pub use signatures::Signatures;
pub use word_index::{Metric, WordIndex};
