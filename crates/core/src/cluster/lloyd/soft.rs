//! The soft pass, which ends refinement after the balanced cut.
//!
//! With few rows to a word, a mean is a noisy estimate of where the word belongs. So each row also
//! votes for its next nearest words, with weights exp(−(d² − d₁²) / (τ d₁²)) that sum to 1, where d₁
//! is the distance to its nearest and τ is about 1 / √(rows per word). A word then moves from its mean
//! toward the mean of its votes, by no more than its noise justifies.

use rayon::prelude::*;

use super::regions::Region;
use crate::cluster::groups::Groups;
use crate::dense::Shortlists;
use crate::descriptors::{DescriptorsView, length};
use crate::simd::{Backend, SHORTLIST, Vote};
use crate::tuning::{MIN_VOTE, SOFT_TEMPERATURE};

/// What a region's rows say of one candidate.
#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    /// The weights of the rows that it is nearest to.
    own_weight: f32,
    /// Where its votes end.
    end: u32,
}

/// The votes of one region's rows, candidate after candidate.
pub struct Ballot {
    votes: Vec<Vote>,
    tallies: Vec<Tally>,
}

impl Ballot {
    pub fn new(region: &Region<'_>, shortlists: &Shortlists, rows_per_word: f64) -> Self {
        let sharpness = (rows_per_word.sqrt() / SOFT_TEMPERATURE) as f32;
        let mut tallies = vec![Tally::default(); region.candidates.len()];
        let mut unsorted = vec![(0, Vote::default()); region.rows.len() * SHORTLIST];
        let mut count = 0;
        for (at, &row) in region.rows.iter().enumerate() {
            let ranked: [_; SHORTLIST] = std::array::from_fn(|rank| shortlists.get(at, rank));
            let (nearest, least) = ranked[0];
            let scale = (sharpness / least).min(f32::MAX);
            let weights = ranked.map(|(_, distance)| decay((distance - least) * scale));
            let share = weights.iter().sum::<f32>().recip();
            tallies[nearest].own_weight += share;
            for ((candidate, _), weight) in ranked.into_iter().zip(weights) {
                unsorted[count] = (candidate as u32, Vote { row, weight: weight * share });
                count += usize::from(weight * share >= MIN_VOTE);
            }
        }
        // A counting sort, after which each tally's `end` is where its votes end.
        for &(candidate, _) in &unsorted[..count] {
            tallies[candidate as usize].end += 1;
        }
        let mut start = 0;
        for tally in &mut tallies {
            (tally.end, start) = (start, start + tally.end);
        }
        let mut votes = vec![Vote::default(); count];
        for &(candidate, vote) in &unsorted[..count] {
            let end = &mut tallies[candidate as usize].end;
            votes[*end as usize] = vote;
            *end += 1;
        }
        Self { votes, tallies }
    }

    fn votes_for(&self, candidate: usize) -> &[Vote] {
        let start = candidate.checked_sub(1).map_or(0, |before| self.tallies[before].end);
        &self.votes[start as usize..self.tallies[candidate].end as usize]
    }
}

/// Close to exp(−x), and unlike the library's the same bits on every machine.
#[inline]
fn decay(x: f32) -> f32 {
    (0..4).fold((1.0 - x / 16.0).max(0.0), |power, _| power * power)
}

/// One pass's ballots, and what they were cast on.
pub struct Election<'a> {
    pub rows: DescriptorsView<'a>,
    /// For each word, the sum of its rows' squared distances from their mean.
    pub scatters: &'a [f64],
    pub regions: &'a [Region<'a>],
    pub ballots: &'a [Ballot],
    /// The rows that each word is nearest to.
    pub groups: &'a Groups,
    pub backend: Backend,
}

impl Election<'_> {
    /// Moves each of `means` toward its votes. Words of one neighbourhood go together, since they
    /// share their voters.
    pub fn shift(&self, means: &mut [f32], neighbourhood_of_word: &[i32]) {
        // Every pair of a region and a candidate that has votes there, grouped by word.
        let (mut words, mut places) = (Vec::new(), Vec::new());
        for (region, ballot) in self.regions.iter().zip(self.ballots) {
            for (at, &word) in region
                .candidates
                .iter()
                .enumerate()
                .filter(|&(at, _)| !ballot.votes_for(at).is_empty())
            {
                words.push(word as i32);
                places.push((ballot, at));
            }
        }
        let by_word = Groups::new(&words, self.groups.len());
        let mut means: Vec<_> = means.chunks_exact_mut(self.rows.dim()).enumerate().collect();
        means.par_sort_unstable_by_key(|&(word, _)| (neighbourhood_of_word[word], word));
        means.into_par_iter().with_min_len(16).for_each_init(Vec::new, |sums, (word, mean)| {
            let places = by_word.get(word).iter().map(|&at| places[at as usize]);
            self.shift_one(word, mean, places, sums);
        });
    }

    /// The votes' mean lies δ from the word's own, and a share ρ of their weight is from its own n
    /// rows, whose variance is s². By Stein's unbiased estimate, moving by α δ changes the expected
    /// squared error by α² ‖δ‖² − 2α (1 − ρ) s² / n, and the α that minimises that is taken. So a word
    /// that stands for a separate cluster stays where it is.
    fn shift_one<'b>(
        &self,
        word: usize,
        mean: &mut [f32],
        places: impl Iterator<Item = (&'b Ballot, usize)> + Clone,
        sums: &mut Vec<f32>,
    ) {
        let n = self.groups.get(word).len() as f64;
        if n < 2.0 {
            return;
        }
        for vote in places.clone().flat_map(|(ballot, at)| ballot.votes_for(at)).take(128) {
            self.rows.row(vote.row as usize).prefetch();
        }
        sums.clear();
        sums.resize(mean.len(), 0.0);
        let (mut weight, mut own_weight) = (0.0, 0.0);
        for (ballot, at) in places {
            let votes = ballot.votes_for(at);
            self.backend.add_votes(self.rows, votes, mean, sums);
            weight += f64::from(votes.iter().map(|vote| vote.weight).sum::<f32>());
            own_weight += f64::from(ballot.tallies[at].own_weight);
        }
        let variance = self.scatters[word] / (n - 1.0);
        let squared_shift = length(sums).powi(2) / (weight * weight);
        let alpha = (1.0 - own_weight / weight) * variance / n / squared_shift;
        // It is NaN or 0 if the sums overflowed, or if no other word's rows voted.
        if alpha > 0.0 && squared_shift > 0.0 {
            let factor = (alpha.min(1.0) / weight) as f32;
            for (value, sum) in mean.iter_mut().zip(&*sums) {
                *value += sum * factor;
            }
        }
    }
}
