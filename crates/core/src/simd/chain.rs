//! The nearest-neighbour chain on a full matrix of keys. Nothing is fused, so every back end rounds
//! alike.

use bytemuck::cast_slice_mut;

use super::isa::{Floats, Isa, LANES, Vector};
use crate::key_rule::KeyRule;

/// Keys are capped below the diagonal's `f32::MAX`, so that no cluster is its own nearest.
pub const MAX_KEY: f32 = f32::MAX / 2.0;

/// The keys between the clusters `0..count`.
pub struct KeyMatrix {
    pub rule: KeyRule,
    pub count: usize,
    /// The blocks from one row to the next. It is odd, so that a column does not fall into one set
    /// of the cache.
    pub stride: usize,
    pub keys: Vec<Floats>,
    pub sizes: Vec<Floats>,
}

/// A merge of `high` into `low`, and their key.
pub type DenseMerge = (u32, u32, f32);

/// Appends every merge to `merges`, children first.
///
/// A merge rewrites one row, but not its column, whose entries are a cache line each. A row takes in
/// the columns of newer rows only when the chain comes to it, by which time most have merged again.
#[inline(always)]
pub fn merge_all<I: Isa>(isa: I, matrix: &mut KeyMatrix, merges: &mut Vec<DenseMerge>) {
    let (count, width) = (matrix.count, matrix.stride * LANES);
    // Each live cluster's number, and all ones for padding and for clusters that have merged away.
    let mut tags: Vec<u32> = (0..count as u32).collect();
    tags.resize(count.next_multiple_of(LANES), u32::MAX);
    let tag_bits = count.next_power_of_two() as u32 - 1;
    // The live clusters that merges made, oldest first, and the merges that each row has taken in.
    let mut made: Vec<(usize, usize)> = Vec::with_capacity(count);
    let mut seen = vec![0; count];
    let mut chain: Vec<usize> = Vec::with_capacity(count);
    let mut in_chain = vec![false; count];
    while merges.len() + 1 < count {
        if chain.is_empty() {
            // A merge keeps the lower cluster, so the first one is always live.
            chain.push(0);
            in_chain[0] = true;
        }
        let tip = chain[chain.len() - 1];
        let keys: &mut [f32] = cast_slice_mut(&mut matrix.keys);
        for &row in &chain[chain.len().saturating_sub(2)..] {
            let since = std::mem::replace(&mut seen[row], merges.len());
            for &(newer, _) in made.iter().rev().take_while(|&&(_, merge)| merge >= since) {
                keys[row * width + newer] = keys[newer * width + row];
            }
        }
        let row = &keys[tip * width..][..tags.len()];
        // Keys order as their bits do. With the tag in their lowest, one minimum finds the position too.
        let tagged = row.iter().zip(&tags).map(|(key, tag)| key.to_bits() & !tag_bits | tag);
        let nearest = (tagged.fold(u32::MAX, u32::min) & tag_bits) as usize;
        match chain[..] {
            // Only rounding can lead back to a cluster deeper in the chain.
            [.., previous, _] if row[previous] <= row[nearest] || in_chain[nearest] => {
                let (low, high, key) = (tip.min(previous), tip.max(previous), row[previous]);
                merge_rows(isa, matrix, low, high, key);
                tags[high] = u32::MAX;
                made.retain(|&(cluster, _)| cluster != low && cluster != high);
                made.push((low, merges.len()));
                merges.push((low as u32, high as u32, key));
                seen[low] = merges.len();
                (in_chain[low], in_chain[high]) = (false, false);
                chain.truncate(chain.len() - 2);
            }
            _ => {
                chain.push(nearest);
                in_chain[nearest] = true;
            }
        }
    }
}

/// Turns the row `low` into the keys from its union with `high`, by Lance and Williams' formula.
#[inline(always)]
fn merge_rows<I: Isa>(isa: I, matrix: &mut KeyMatrix, low: usize, high: usize, between: f32) {
    let sizes: &mut [f32] = cast_slice_mut(&mut matrix.sizes);
    let (a, b) = (sizes[low], sizes[high]);
    sizes[low] = a + b;
    let (before, after) = matrix.keys.split_at_mut(high * matrix.stride);
    let row = &mut before[low * matrix.stride..][..matrix.sizes.len()];
    for ((own, other), sizes) in row.iter_mut().zip(&*after).zip(&matrix.sizes) {
        let keys = match matrix.rule {
            KeyRule::Additive => {
                isa.load(own) * isa.splat(a / (a + b)) + isa.load(other) * isa.splat(b / (a + b))
            }
            KeyRule::Ward => {
                let (a, b, c) = (isa.splat(a), isa.splat(b), isa.load(sizes));
                let total = (a + c) * isa.load(own) + (b + c) * isa.load(other);
                ((total - (c * isa.splat(between)).min(isa.splat(f32::MAX))) / (a + b + c))
                    .max(isa.splat(0.0))
            }
        };
        *own = keys.min(isa.splat(MAX_KEY)).store();
    }
    cast_slice_mut(row)[low] = f32::MAX;
}
