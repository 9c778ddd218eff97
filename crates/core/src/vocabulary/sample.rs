//! Seeded samples that stay the same in every release.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// `count` of the numbers below `total`, each set equally likely, in order.
pub fn draw(total: usize, count: usize, seed: u64) -> Vec<usize> {
    // Only the raw stream is portable; a library's ranges and shuffles may change.
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut drawn = Vec::with_capacity(count);
    for number in 0..total {
        let below_remaining = (u128::from(random.next_u64()) * (total - number) as u128) >> 64;
        if (below_remaining as usize) < count - drawn.len() {
            drawn.push(number);
        }
    }
    drawn
}
