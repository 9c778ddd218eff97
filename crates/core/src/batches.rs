//! Dividing work into batches, and choosing evenly spread items.

use std::ops::{Range, RangeInclusive};

/// How many items of a given `cost` fit in `budget`, within `allowed`.
pub fn batch_len(budget: u64, cost: u64, allowed: RangeInclusive<usize>) -> usize {
    (budget / cost.max(1)).clamp(*allowed.start() as u64, *allowed.end() as u64) as usize
}

/// A length of at most `most` that divides `count` items evenly among the current pool's threads.
pub fn even_batch_len(count: usize, most: usize) -> usize {
    let batches = count.div_ceil(most).max(1).next_multiple_of(rayon::current_num_threads());
    count.div_ceil(batches).max(1)
}

/// Divides `items` into consecutive ranges of `len`; the last may be shorter.
pub fn batches(items: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    items.clone().step_by(len).map(move |start| start..items.end.min(start + len))
}

/// The `at`-th of `taken` positions spread over `0..count`: one from each equal stretch, placed
/// irregularly, so that periodic data cannot hide from the sample.
#[inline]
pub fn spread(at: usize, taken: usize, count: usize) -> usize {
    let boundary = |at: usize| at as u64 * count as u64 / taken as u64;
    let (start, end) = (boundary(at), boundary(at + 1));
    // The fractional part of `at` times the golden ratio, in 32 bits.
    let fraction = (at as u32).wrapping_mul(0x9e37_79b9);
    (start + ((u64::from(fraction) * (end - start)) >> 32)) as usize
}
