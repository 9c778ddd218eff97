//! A set of words that tells each one's place among them in constant time.

use bytemuck::{Pod, Zeroable};

const WORDS_PER_BLOCK: u32 = u32::BITS;

#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Block {
    present: u32,
    /// The members in earlier blocks.
    before: u32,
}

#[derive(Debug, Clone, Default)]
pub struct WordSet(Vec<Block>);

impl WordSet {
    /// From a bit for each word, lowest first.
    pub fn from_bits(bits: impl IntoIterator<Item = u32>) -> Self {
        let block = |before: &mut u32, present: u32| {
            let next = before.saturating_add(present.count_ones());
            Some(Block { present, before: std::mem::replace(before, next) })
        };
        Self(bits.into_iter().scan(0, block).collect())
    }

    pub fn from_words(words: impl Iterator<Item = u32>) -> Self {
        let mut bits = Vec::new();
        for word in words {
            let block = (word / WORDS_PER_BLOCK) as usize;
            bits.resize(bits.len().max(block + 1), 0);
            bits[block] |= 1 << (word % WORDS_PER_BLOCK);
        }
        Self::from_bits(bits)
    }

    pub fn bits(&self) -> impl ExactSizeIterator<Item = u32> {
        self.0.iter().map(|block| block.present)
    }

    pub fn len(&self) -> usize {
        self.0.last().map_or(0, |last| last.before as usize + last.present.count_ones() as usize)
    }

    /// How many members are below `word`, if it is one.
    #[inline]
    pub fn place(&self, word: u32) -> Option<usize> {
        let block = self.0.get((word / WORDS_PER_BLOCK) as usize)?;
        let bit = 1 << (word % WORDS_PER_BLOCK);
        (block.present & bit != 0)
            .then(|| (block.before + (block.present & (bit - 1)).count_ones()) as usize)
    }

    /// The members, in order.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        (0..self.0.len() as u32 * WORDS_PER_BLOCK).filter(|&word| self.place(word).is_some())
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}
