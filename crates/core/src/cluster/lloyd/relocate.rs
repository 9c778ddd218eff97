//! Moves words that are nearly redundant to where one word covers two clusters.
//!
//! Lloyd passes cannot do this, and a partitioned tree makes it necessary: the border of a cell can
//! part a small cluster, whose pieces then become two words or join other clusters.

use rayon::prelude::*;

use super::regions::Region;
use crate::cluster::groups::Groups;
use crate::descriptors::{DescriptorsView, Row};
use crate::simd::Backend;
use crate::tuning::{FEW_ROWS_PER_WORD, MIN_RELOCATION_BENEFIT, MIN_RELOCATION_RATIO};

/// Joining two words, and how much that would raise the squared error.
#[derive(Clone, Copy)]
struct Join {
    cost: f64,
    words: [u32; 2],
}

/// Dividing a word, and how much that would lower the squared error.
struct Division {
    gain: f64,
    word: u32,
    /// The rows that would leave it.
    leaving: Vec<u32>,
}

/// Words, each at the mean of its rows.
pub struct Relocation<'a> {
    pub rows: DescriptorsView<'a>,
    pub means: DescriptorsView<'a>,
    pub groups: &'a Groups,
    /// For each word, the sum of its rows' squared distances from it.
    pub scatters: &'a [f64],
    pub backend: Backend,
}

impl Relocation<'_> {
    /// The rows' `labels` after relocating words, if that would lower the error noticeably.
    pub fn labels(&self, labels: &[i32], regions_of_words: &[Region<'_>]) -> Option<Vec<i32>> {
        let min_benefit = MIN_RELOCATION_BENEFIT * self.scatters.iter().sum::<f64>();
        let mut joins = None;
        let mut try_dividing = |words: &[u32], least: f64| {
            let mut divisions: Vec<Division> =
                words.par_iter().filter_map(|&word| self.divide(word)).collect();
            divisions.sort_by(|a, b| b.gain.total_cmp(&a.gain));
            if divisions.iter().map(|division| division.gain).sum::<f64>() <= least {
                return None;
            }
            let (benefit, moves) =
                self.pair_up(joins.get_or_insert_with(|| self.joins(regions_of_words)), divisions);
            (benefit > least).then_some(moves)
        };
        // Dividing every word costs about a pass. Where there will be few, the likeliest go first.
        if self.rows.rows() < FEW_ROWS_PER_WORD * self.groups.len() {
            try_dividing(&self.likeliest_to_divide(), min_benefit / 2.0)?;
        }
        try_dividing(&Vec::from_iter(0..self.groups.len() as u32), min_benefit).map(|moves| {
            let mut labels = labels.to_vec();
            for (Join { words: [freed, kept], .. }, division) in moves {
                for &row in self.groups.get(freed as usize) {
                    labels[row as usize] = kept as i32;
                }
                for row in division.leaving {
                    labels[row as usize] = freed as i32;
                }
            }
            labels
        })
    }

    fn size(&self, word: u32) -> f64 {
        self.groups.get(word as usize).len() as f64
    }

    /// Each word's cheapest join with one of its nearest, cheapest first.
    fn joins(&self, regions: &[Region<'_>]) -> Vec<Join> {
        let in_region = |region: &Region<'_>| {
            let nearest = region.search_words(self.means, self.backend);
            let cheapest = |(at, &word): (usize, &u32)| {
                let others =
                    (0..3).filter_map(|rank| region.candidates.get(nearest.get(at, rank).0));
                let joins = others.filter(|&&other| other != word).map(|&other| {
                    let distance = self.backend.squared_distance(
                        self.means.row(word as usize),
                        self.means.row(other as usize),
                    );
                    Join {
                        cost: ward_weight(self.size(word), self.size(other)) * distance,
                        words: [word, other],
                    }
                });
                joins.min_by(|a, b| a.cost.total_cmp(&b.cost))
            };
            region.rows.iter().enumerate().filter_map(cheapest).collect::<Vec<_>>()
        };
        let mut joins: Vec<Join> = regions.par_iter().flat_map_iter(in_region).collect();
        joins.par_sort_unstable_by_key(|join| (join.cost.to_bits(), join.words));
        joins
    }

    /// The words of the greatest scatter, and those of the greatest variance.
    fn likeliest_to_divide(&self) -> Vec<u32> {
        let mut words: Vec<u32> = (0..self.groups.len() as u32).collect();
        let taken = (4 + words.len() / 128).min(words.len());
        let mut likeliest = Vec::new();
        for per_row in [0.0, 1.0] {
            let measure =
                |word: u32| self.scatters[word as usize] / (1.0 + per_row * self.size(word));
            words.select_nth_unstable_by(taken - 1, |&a, &b| {
                measure(b).total_cmp(&measure(a)).then(a.cmp(&b))
            });
            likeliest.extend(&words[..taken]);
        }
        likeliest.sort_unstable();
        likeliest.dedup();
        likeliest
    }

    /// Pairs the best divisions with the cheapest joins for as long as that pays, using
    /// no word twice. Returns the error saved, and the pairs.
    fn pair_up(&self, joins: &[Join], divisions: Vec<Division>) -> (f64, Vec<(Join, Division)>) {
        let (mut is_used, mut joins) = (vec![false; self.groups.len()], joins.iter());
        let (mut benefit, mut moves) = (0.0, Vec::new());
        for division in divisions {
            if std::mem::replace(&mut is_used[division.word as usize], true) {
                continue;
            }
            let is_free = |join: &&Join| join.words.iter().all(|&word| !is_used[word as usize]);
            let Some(join) =
                joins.find(is_free).filter(|join| division.gain > MIN_RELOCATION_RATIO * join.cost)
            else {
                break;
            };
            for word in join.words {
                is_used[word as usize] = true;
            }
            benefit += division.gain - join.cost;
            moves.push((*join, division));
        }
        (benefit, moves)
    }

    /// Divides a word by 2-means, starting from its mean and its furthest row.
    fn divide(&self, word: u32) -> Option<Division> {
        const PASSES: usize = 3;
        let (members, dim) = (self.groups.get(word as usize), self.rows.dim());
        let distance = |row: u32, centre: &[f64]| {
            self.backend.squared_distance(self.rows.row(row as usize), Row::Doubles(centre))
        };
        let mut centres = [vec![0.0; dim], vec![0.0; dim]];
        self.backend.accumulate(self.means.row(word as usize), 1.0, &mut centres[0]);
        let furthest = members.iter().max_by_key(|&&row| distance(row, &centres[0]).to_bits())?;
        self.backend.accumulate(self.rows.row(*furthest as usize), 1.0, &mut centres[1]);
        let mut sides: [Vec<u32>; 2] = Default::default();
        for _ in 0..PASSES {
            sides = <(Vec<u32>, Vec<u32>)>::into(
                members
                    .iter()
                    .partition(|&&row| distance(row, &centres[0]) <= distance(row, &centres[1])),
            );
            for (side, centre) in
                sides.iter().zip(&mut centres).filter(|(side, _)| !side.is_empty())
            {
                centre.fill(0.0);
                for &row in side {
                    self.backend.accumulate(
                        self.rows.row(row as usize),
                        (side.len() as f64).recip(),
                        centre,
                    );
                }
            }
        }
        let apart =
            self.backend.squared_distance(Row::Doubles(&centres[0]), Row::Doubles(&centres[1]));
        let gain = ward_weight(sides[0].len() as f64, sides[1].len() as f64) * apart;
        // Even within one cluster, a second mean fits its own rows better by about the rows' variance,
        // and new rows worse by as much.
        let variance =
            (self.scatters[word as usize] - gain).max(0.0) / (members.len() as f64 - 2.0).max(1.0);
        let [_, leaving] = sides;
        (leaving.len() > 1 && gain > 2.0 * variance).then_some(Division {
            gain: gain - 2.0 * variance,
            word,
            leaving,
        })
    }
}

/// Joining clusters of a and b rows raises the squared error by this times ‖μA − μB‖².
fn ward_weight(a: f64, b: f64) -> f64 {
    a * b / (a + b).max(1.0)
}
