//! The points that pass a filter, packed side by side, and the choice of the best among them.

use bytemuck::{Pod, cast, cast_slice_mut};

use super::isa::{Floats, Ints, Isa, LANES, Vector};

/// Parallel arrays. Each runs at least a block past `len`, so whole blocks can be stored.
#[derive(Default)]
pub struct Hits {
    bounds: Vec<f32>,
    ids: Vec<u32>,
    owners: Vec<u32>,
    pub len: usize,
}

impl Hits {
    /// Makes room for `more` hits.
    #[inline]
    pub fn reserve(&mut self, more: usize) {
        let room = self.len + more + LANES;
        if self.ids.len() < room {
            self.bounds.resize(2 * room, 0.0);
            self.ids.resize(2 * room, 0);
            self.owners.resize(2 * room, 0);
        }
    }

    pub fn ids(&self) -> &[u32] {
        &self.ids[..self.len]
    }

    /// For each hit, the number that its search was given.
    pub fn owners(&self) -> &[u32] {
        &self.owners[..self.len]
    }

    /// Appends the marked lanes.
    #[inline(always)]
    pub(super) fn push<I: Isa>(
        &mut self,
        isa: I,
        lanes: u16,
        bounds: Floats,
        ids: [u32; LANES],
        owner: u32,
    ) {
        // Where compressing is not one instruction, it costs more than a mispredicted branch.
        if !I::HAS_32_REGISTERS && lanes == 0 {
            return;
        }
        let span = self.len..self.len + LANES;
        append(isa, bounds, lanes, &mut self.bounds[span.clone()]);
        append(isa, ids, lanes, &mut self.ids[span.clone()]);
        self.owners[span].fill(owner);
        self.len += lanes.count_ones() as usize;
    }
}

/// Writes the marked lanes of a `block` to the front of `out`, which is as long.
#[inline(always)]
pub(super) fn append<I: Isa, T: Pod>(isa: I, block: impl Pod, lanes: u16, out: &mut [T]) {
    let out = cast_slice_mut(out).try_into().expect("there is room for a block");
    isa.compress(isa.load_sums(&cast::<_, Ints>(block)), lanes, out);
}

/// Moves to `taken` about the `wanted` lowest of the hits from `start` on that are within
/// `limit`. Returns whether any within the limit are left.
#[inline(always)]
pub fn take_best<I: Isa>(
    isa: I,
    hits: &mut Hits,
    start: usize,
    limit: f32,
    wanted: usize,
    taken: &mut Vec<u32>,
) -> bool {
    let end = start + (hits.len - start).next_multiple_of(LANES);
    hits.bounds[hits.len..][..LANES].fill(f32::INFINITY);
    let bounds = hits.bounds[start..end].as_chunks_mut::<LANES>().0;
    let within = count(isa, bounds, limit);
    let cutoff = match wanted {
        _ if within <= wanted.saturating_add(wanted / 2) => limit,
        1 => least(isa, bounds),
        _ => bisect(isa, bounds, limit, wanted),
    };
    taken.resize(within + LANES, 0);
    let mut len = 0;
    for (bounds, &ids) in bounds.iter_mut().zip(hits.ids[start..].as_chunks::<LANES>().0) {
        let lanes = isa.at_most(isa.load(&Floats(*bounds)), cutoff);
        append(isa, ids, lanes, &mut taken[len..][..LANES]);
        len += lanes.count_ones() as usize;
        *bounds = bounds.map(|bound| if bound <= cutoff { f32::INFINITY } else { bound });
    }
    taken.truncate(len);
    len < within
}

#[inline(always)]
fn count<I: Isa>(isa: I, bounds: &[[f32; LANES]], limit: f32) -> usize {
    let mut count = 0;
    for &bounds in bounds {
        count += isa.at_most(isa.load(&Floats(bounds)), limit).count_ones() as usize;
    }
    count
}

/// The smallest of values that are not negative.
#[inline(always)]
pub(super) fn least<I: Isa>(isa: I, values: &[[f32; LANES]]) -> f32 {
    let mut least = isa.splat(f32::INFINITY);
    for &values in values {
        least = least.min(isa.load(&Floats(values)));
    }
    least.least()
}

/// A cutoff, at most `limit`, with `wanted` bounds under it or not many more.
#[inline(always)]
fn bisect<I: Isa>(isa: I, bounds: &[[f32; LANES]], limit: f32, wanted: usize) -> f32 {
    const MAX_STEPS: usize = 10;
    let (mut low, mut high) = (least(isa, bounds), limit);
    let mut cutoff = bounds[0][0].max(bounds[0][1]).min(low.midpoint(high));
    for _ in 0..MAX_STEPS {
        match count(isa, bounds, cutoff) {
            count if count < wanted => low = cutoff,
            count if count > wanted + wanted / 2 => high = cutoff,
            _ => return cutoff,
        }
        cutoff = low.midpoint(high).min(cutoff * 2.0);
    }
    high
}
