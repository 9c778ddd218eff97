//! The text vocabulary that ORB-SLAM's DBoW2 loads: a header, then one node a line.

mod k_majority;
mod shape;
mod tree;

use std::io::Write;

use self::k_majority::Bits;
pub(super) use self::shape::Shape;
use super::output::Output;
use visword_core::{Error, OptionError, Vocabulary};

/// DBoW2's codes for L1 scoring and tf-idf weighting.
const SCORING_AND_WEIGHTING: &str = "0 0";

/// `packed` holds the vocabulary's words, if they are binary.
pub(super) fn write(
    vocabulary: &Vocabulary,
    packed: Option<&[u8]>,
    shape: Shape,
    out: &mut Output,
) -> Result<(), Error> {
    let Some(packed) = packed.filter(|_| vocabulary.dim() == size_of::<Bits>()) else {
        let other = "32-byte binary words; build from ORB rows with metric=hamming";
        return Err(OptionError::Needs { option: "format=dbow2", other }.into());
    };
    shape.check_room_for(vocabulary.len())?;
    let tree = tree::grow(packed.as_chunks().0, shape);

    // The loader numbers words in the order of their lines.
    let inner = tree.inner.iter().map(|node| (node, false, 0.0));
    let leaves = tree.leaves.iter().zip(weights(vocabulary));
    write!(out, "{} {} {SCORING_AND_WEIGHTING}", shape.branching, shape.depth)?;
    for (node, is_leaf, weight) in inner.chain(leaves.map(|(node, weight)| (node, true, weight))) {
        // The line end comes first, since the loader would take a final one for one more node.
        write!(out, "\n{} {}", node.parent, u8::from(is_leaf))?;
        node.bits.iter().try_for_each(|byte| write!(out, " {byte}"))?;
        write!(out, " {weight}")?;
    }
    Ok(())
}

/// Each word's idf, but never 0: DBoW2 leaves the features of such a word out of matching.
///
/// An idf of 0 becomes half the least positive one, which keeps the words' order. Where there is no
/// positive idf, every word weighs 1.
fn weights(vocabulary: &Vocabulary) -> Vec<f32> {
    let Some(idf) = vocabulary.idf() else { return vec![1.0; vocabulary.len()] };
    let least = idf.iter().copied().filter(|idf| idf.is_normal()).reduce(f32::min);
    let floor = least.map_or(1.0, |least| least / 2.0);
    idf.iter().map(|idf| idf.max(floor)).collect()
}
