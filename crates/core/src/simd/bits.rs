//! Hamming distances by population count.

use super::isa::{Ints, Isa, LANES, MAX_COUNTED_LINES, set_bits, unrolled};
use crate::tuning::MAX_FOLDED_LIMIT;

/// Appends `(position, distance)` for each row of `panels` that is at most `limit` bits from
/// `query`. A panel is one line for each 32 bits of a row.
#[inline(always)]
pub fn bits_within<I: Isa>(
    isa: I,
    panels: &[Ints],
    query: &[i32],
    limit: i32,
    found: &mut Vec<(u32, u32)>,
) {
    // Known lengths keep the query in registers: signatures, ORB and BRIEF, then BRISK and FREAK.
    if let Ok(query) = <&[i32; 4]>::try_from(query) {
        scan(isa, panels, query, limit, found);
    } else if let Ok(query) = <&[i32; 8]>::try_from(query) {
        scan(isa, panels, query, limit, found);
    } else if let Ok(query) = <&[i32; 16]>::try_from(query) {
        scan(isa, panels, query, limit, found);
    } else {
        scan(isa, panels, query, limit, found);
    }
}

#[inline(always)]
fn scan<I: Isa>(isa: I, panels: &[Ints], query: &[i32], limit: i32, found: &mut Vec<(u32, u32)>) {
    // With 512-bit registers, counting costs no more than folding.
    let is_tight =
        !I::HAS_32_REGISTERS && limit as f32 <= MAX_FOLDED_LIMIT * (32 * query.len()) as f32;
    for (panel, lines) in panels.chunks_exact(query.len()).enumerate() {
        if is_tight && isa.at_least(count::<I, 2>(isa, lines, query), limit + 1) == u16::MAX {
            continue;
        }
        let distances = count::<I, 1>(isa, lines, query);
        for lane in set_bits(!isa.at_least(distances, limit + 1)) {
            found.push(((panel * LANES + lane) as u32, isa.store_sums(distances).0[lane] as u32));
        }
    }
}

/// Counts the differing bits, after joining those of every `FOLD` lines by OR. Since
/// ones(a | b) ≤ ones(a) + ones(b), a fold of 2 bounds the distance with half of the counting.
#[inline(always)]
fn count<I: Isa, const FOLD: usize>(isa: I, lines: &[Ints], query: &[i32]) -> I::Sums {
    let mut total = isa.splat_sums(0);
    for (lines, query) in lines.chunks(MAX_COUNTED_LINES).zip(query.chunks(MAX_COUNTED_LINES)) {
        let mut counts = isa.splat_sums(0);
        for (lines, query) in lines.as_chunks::<FOLD>().0.iter().zip(query.as_chunks::<FOLD>().0) {
            let mut differing = Ints::default();
            for (line, bits) in lines.iter().zip(query) {
                differing = Ints(unrolled!(0; LANES, |i| differing.0[i] | (line.0[i] ^ bits)));
            }
            counts = isa.count_ones(counts, &differing);
        }
        total = isa.add_sums(total, isa.finish_counts(counts));
    }
    total
}
