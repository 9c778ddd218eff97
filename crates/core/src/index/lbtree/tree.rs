//! The tree's parts. `build.rs`, `search.rs` and `update.rs` have its methods.

use std::sync::Arc;

use super::leaf::Leaf;
use super::node::Node;
use crate::index::quantize::Projection;
use crate::key_rule::KeyRule;

/// The node above a node or leaf, and the lane that holds it there.
#[derive(Clone, Copy, Default)]
pub struct Parent {
    pub node: u32,
    pub lane: u8,
}

pub struct LbTree {
    pub(super) projection: Arc<Projection>,
    pub(super) rule: KeyRule,
    /// The root comes first.
    pub(super) nodes: Vec<Node>,
    pub(super) leaves: Vec<Leaf>,
    /// For each leaf, whether it lies where the nodes' bounds prune well, and so is small.
    pub(super) prunable: Vec<bool>,
    pub(super) node_parents: Vec<Parent>,
    pub(super) leaf_parents: Vec<Parent>,
}

impl LbTree {
    pub fn size_in_bytes(&self) -> usize {
        self.projection.size_in_bytes()
            + self.nodes.iter().map(Node::size_in_bytes).sum::<usize>()
            + self.leaves.iter().map(Leaf::size_in_bytes).sum::<usize>()
    }

    /// The path from a leaf up to the root.
    pub(super) fn ancestors(&self, leaf: u32) -> Vec<Parent> {
        let above =
            |parent: &Parent| (parent.node != 0).then(|| self.node_parents[parent.node as usize]);
        std::iter::successors(Some(self.leaf_parents[leaf as usize]), above).collect()
    }
}
