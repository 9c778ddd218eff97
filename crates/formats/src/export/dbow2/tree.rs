//! A tree over binary words, for DBoW2's greedy descent: at each level, a row goes to the nearest
//! child, and at equal distances to the first.

use rayon::prelude::*;

use super::k_majority::{Bits, Group, divide};
use super::shape::Shape;

pub struct Node {
    /// 0 for the root, and otherwise a position in [`Tree::inner`], counted from 1.
    pub parent: usize,
    pub bits: Bits,
}

pub struct Tree {
    /// Level by level, without the root.
    pub inner: Vec<Node>,
    /// One for each word, in order.
    pub leaves: Vec<Node>,
}

/// Puts every word at `shape.depth`, below nodes with one child where no division is needed. The
/// shape must have room for the words.
pub fn grow(words: &[Bits], shape: Shape) -> Tree {
    let mut inner = Vec::new();
    // The nodes of the deepest level so far, each with the words below it.
    let mut frontier = vec![(0, (0..words.len()).collect::<Vec<_>>())];
    for level in 1..shape.depth {
        let children: Vec<_> = frontier
            .into_par_iter()
            .flat_map_iter(|(parent, members)| {
                let parts = shape.parts(level, members.len());
                let groups = divide(words, &members, parts, shape.capacity(level));
                groups.into_iter().map(move |group| (parent, group))
            })
            .collect();
        frontier = Vec::with_capacity(children.len());
        for (parent, Group { centre, members }) in children {
            inner.push(Node { parent, bits: centre });
            frontier.push((inner.len(), members));
        }
    }
    let mut leaves: Vec<_> = words.iter().map(|&bits| Node { parent: 0, bits }).collect();
    for (parent, members) in frontier {
        members.into_iter().for_each(|word| leaves[word].parent = parent);
    }
    Tree { inner, leaves }
}
