//! Brute force on a few hundred points, where it is several times faster than an index.
//!
//! Unlike the index, this decides on rounded points, though with the same bits on every CPU. So it
//! serves only where near-ties may go either way: the partitioned build, refinement after the
//! balanced cut, and the shape of an LB-tree.

mod frame;
mod matrix;
mod nearest;
#[cfg(test)]
mod tests;

pub use matrix::merge_all;
pub use nearest::{MAX_POINTS, Shortlists, nearest, neighbours};
