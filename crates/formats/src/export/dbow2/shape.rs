//! The shapes of tree that ORB-SLAM can load.

use visword_core::OptionError;

/// ORB-SLAM matches only features whose words share the ancestor this many levels up.
const LEVELS_UP: u32 = 4;

/// The most that `branching` to the power `depth` may be. The loader reserves room for a full tree,
/// however few nodes the file has, and aborts if it cannot. At this limit it reserves 5 GB.
const MAX_FULL_TREE_WORDS: usize = 1 << 24;

#[derive(Debug, Clone, Copy)]
pub struct Shape {
    /// The most children of a node, unless they are words.
    pub branching: usize,
    /// The level of the words, where the root's is 0.
    pub depth: u32,
    /// The most words that share a parent.
    pub leaf_branching: usize,
}

impl Shape {
    /// The defaults of `branching` and `depth` are those of the vocabulary that ORB-SLAM ships.
    pub fn new(
        branching: Option<usize>,
        depth: Option<u32>,
        leaf_branching: Option<usize>,
    ) -> Result<Self, OptionError> {
        let (branching, depth) = (branching.unwrap_or(10), depth.unwrap_or(6));
        let leaf_branching = leaf_branching.unwrap_or(256);
        let (option, expected) = if !(2..=20).contains(&branching) {
            ("branching", "from 2 to 20".into())
        } else if !(1..=10).contains(&depth) {
            ("depth", "from 1 to 10".into())
        } else if branching.saturating_pow(depth) > MAX_FULL_TREE_WORDS {
            let cure = format!(
                "branching={branching} and depth={depth} would make ORB-SLAM reserve too much \
                 memory to load the file; lower branching, or depth to {}",
                MAX_FULL_TREE_WORDS.ilog(branching)
            );
            return Err(OptionError::conflict("branching", "depth", cure));
        } else if leaf_branching < branching {
            ("leaf_branching", format!("at least branching, which is {branching}"))
        } else {
            return Ok(Self { branching, depth, leaf_branching });
        };
        Err(OptionError::out_of_range(option, expected))
    }

    /// The loader keeps pointers into the room that it reserved for a full tree, so a file must not
    /// have more words than that tree.
    pub fn check_room_for(self, words: usize) -> Result<(), OptionError> {
        let Self { branching, depth, .. } = self;
        let room = branching.pow(depth);
        if words <= room {
            return Ok(());
        }
        let expected = format!(
            "larger: branching={branching} and depth={depth} hold {room} words, not {words}"
        );
        Err(OptionError::out_of_range("branching or depth", expected))
    }

    /// The most words that fit below one inner node of `level`.
    pub fn capacity(self, level: u32) -> usize {
        self.branching.pow(self.depth - 1 - level).saturating_mul(self.leaf_branching)
    }

    /// Into how many nodes of `level` to divide the `words` below a node of the level above.
    ///
    /// Every division sends some rows away from their nearest word, and the choice among words that
    /// share a parent sends none. So words stay together if they can, except down to the level of
    /// ORB-SLAM's buckets, of which it needs many to match quickly.
    pub fn parts(self, level: u32, words: usize) -> usize {
        let makes_buckets = level + LEVELS_UP <= self.depth;
        if makes_buckets && words > self.branching {
            self.branching
        } else if words > self.leaf_branching {
            // Parts come out uneven. Aiming at half the limit saves most from a second division.
            (2 * words).div_ceil(self.leaf_branching).min(self.branching)
        } else {
            1
        }
    }
}
