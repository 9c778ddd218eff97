//! The lower-bound tree of Chen, Hung and others (ICCV 2001).
//!
//! Points are transformed so that their leading coordinates say the most, and arranged in a
//! hierarchy. For each child a node keeps a ball on the first 2^l coordinates, as in the paper, and
//! a bounding box. Either bounds the distance to every point below. Where the paper's leaves are
//! single points, these hold up to 512, which two int8 filters bound 16 at a time.

mod build;
mod hierarchy;
mod leaf;
mod leaf_filter;
mod node;
mod query;
mod search;
#[cfg(test)]
mod tests;
mod tree;
mod update;

pub use hierarchy::Layout;
pub use query::Query;
pub use tree::LbTree;
pub use update::Place;
