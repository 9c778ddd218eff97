//! The first stage of a search: a selective match kernel over the inverted file.
//!
//! After Tolias, Avrithis and Jégou, "To aggregate or not to aggregate" (ICCV 2013). Each word that a
//! query shares with an image adds its idf times a kernel of the signatures' differing bits. Only
//! its best pair of rows does, so a repeated pattern counts once.

use std::cmp::Ordering;
use std::ops::Range;

use visword_core::Control;

use crate::index::{Index, LiveSegment};
use crate::segment::{IndexedImage, Segment};
use crate::sketch::Sketch;
use crate::tuning::{
    MAX_CORRESPONDENCES, MAX_HELD_HITS, SCORED_BITS, VERIFIED_BITS, WORDS_AHEAD, kernel,
};

/// A query's row, and a posting that is like it.
#[derive(Debug, Clone, Copy)]
pub struct Hit {
    /// The row's place among the query's words and signatures.
    pub probe: u32,
    pub posting: u32,
    pub owner: u16,
    pub bits: u8,
}

/// An image that shares something with a query.
pub struct Candidate<'a> {
    pub live: &'a LiveSegment,
    pub image: &'a IndexedImage,
    pub score: f32,
    /// Equal ones are in the order of their words, then of the query's rows, then of the image's.
    pub hits: Vec<Hit>,
}

impl Candidate<'_> {
    /// Puts its best hits first, and drops any beyond those that are verified.
    pub fn keep_best_hits(&mut self) {
        self.hits.sort_by_key(|hit| hit.bits);
        self.hits.truncate(MAX_CORRESPONDENCES);
    }
}

/// The higher score comes first, and then the lower name.
pub fn best_first(a: (f32, &str), b: (f32, &str)) -> Ordering {
    b.0.total_cmp(&a.0).then_with(|| a.1.cmp(b.1))
}

/// A sketch, arranged word by word and weighted for one index.
pub struct Query<'a> {
    pub sketch: &'a Sketch,
    /// Places among the sketch's words and signatures, in the order of the words.
    probes: Vec<u32>,
    terms: Vec<Term>,
    /// The idf of each of the sketch's words, over the mean for those that are nearest to a row.
    pub weights: Vec<f32>,
    distinct_words: f32,
    /// For each number of differing bits that is a hit.
    kernel: Vec<f32>,
}

/// One of a query's words.
struct Term {
    word: u32,
    weight: f32,
    probes: Range<usize>,
}

impl<'a> Query<'a> {
    pub fn new(sketch: &'a Sketch, index: &Index) -> Self {
        let keyed =
            sketch.words.iter().zip(0_u64..).map(|(&word, probe)| u64::from(word) << 32 | probe);
        let mut keyed: Vec<_> = keyed.collect();
        keyed.sort_unstable();
        let (images, step) = (index.images(), sketch.words_per_row() as u32);
        let (mut terms, mut start, mut own_words, mut own_idf) = (Vec::new(), 0, 0.0_f32, 0.0);
        for run in keyed.chunk_by(|a, b| a >> 32 == b >> 32) {
            let word = (run[0] >> 32) as u32;
            let idf = index.idf(word, images);
            if run.iter().any(|&probe| (probe as u32).is_multiple_of(step)) {
                (own_words, own_idf) = (own_words + 1.0, own_idf + idf);
            }
            terms.push(Term { word, weight: idf, probes: start..start + run.len() });
            start += run.len();
        }
        let kernel = (0..=VERIFIED_BITS).map(kernel).collect();
        let probes: Vec<_> = keyed.into_iter().map(|key| key as u32).collect();
        let mut weights = vec![0.0; probes.len()];
        for term in &mut terms {
            term.weight *= own_words / own_idf;
            probes[term.probes.clone()]
                .iter()
                .for_each(|&probe| weights[probe as usize] = term.weight);
        }
        Self { sketch, probes, terms, weights, distinct_words: own_words, kernel }
    }

    /// The `count` best images of one segment but the one that is `left_out`, with their hits if
    /// those are wanted. After a cancellation they mean nothing.
    pub fn best_of<'s>(
        &self,
        live: &'s LiveSegment,
        count: usize,
        wants_hits: bool,
        left_out: Option<&str>,
        control: &Control,
    ) -> Vec<Candidate<'s>> {
        let images = &live.segment.images;
        let mut pool = Pool::new(images.len());
        let (mut held, most_held) = (Vec::new(), if wants_hits { MAX_HELD_HITS } else { 0 });
        let limit = if wants_hits { VERIFIED_BITS } else { SCORED_BITS };
        self.scan(&live.segment, limit, control, |term, hits| {
            pool.begin(term);
            hits.iter().for_each(|hit| pool.add(hit.owner, self.kernel[usize::from(hit.bits)]));
            if held.len() < most_held {
                held.extend_from_slice(hits);
            }
        });
        let mut candidates = self.select(live, pool.finish(), count, left_out);
        let mut places = vec![u16::MAX; images.len()];
        candidates.iter().zip(0..).for_each(|((owner, _), place)| places[*owner] = place);
        let mut share_out = |hits: &[Hit]| {
            for &hit in hits {
                let place = usize::from(places[usize::from(hit.owner)]);
                let Some((_, candidate)) = candidates.get_mut(place) else { continue };
                if candidate.hits.len() == 2 * MAX_CORRESPONDENCES {
                    candidate.keep_best_hits();
                }
                candidate.hits.push(hit);
            }
        };
        match held.len() < MAX_HELD_HITS {
            true => share_out(&held),
            false => self.scan(&live.segment, limit, control, |_, hits| share_out(hits)),
        }
        candidates.into_iter().map(|(_, candidate)| candidate).collect()
    }

    /// The best images by their `sums`, each with its number in the segment.
    fn select<'s>(
        &self,
        live: &'s LiveSegment,
        sums: Vec<f32>,
        count: usize,
        left_out: Option<&str>,
    ) -> Vec<(usize, Candidate<'s>)> {
        let images = &live.segment.images;
        let is_candidate = |&(owner, sum): &(usize, f32)| {
            sum > 0.0 && live.is_live[owner] && Some(&images[owner].name[..]) != left_out
        };
        let score = |(owner, sum): (usize, f32)| {
            (owner, sum / (self.distinct_words * images[owner].distinct_words.max(1) as f32).sqrt())
        };
        let mut best: Vec<_> =
            sums.into_iter().enumerate().filter(is_candidate).map(score).collect();
        if best.len() > count {
            let key = |&(owner, score): &(usize, f32)| (score, &images[owner].name[..]);
            best.select_nth_unstable_by(count, |a, b| best_first(key(a), key(b)));
            best.truncate(count);
        }
        let candidate = |owner: usize, score| Candidate {
            live,
            image: &images[owner],
            score,
            hits: Vec::new(),
        };
        best.into_iter().map(|(owner, score)| (owner, candidate(owner, score))).collect()
    }

    /// Hands over the postings within `limit` bits of each probe, word by word.
    fn scan(
        &self,
        segment: &Segment,
        limit: u32,
        control: &Control,
        mut take: impl FnMut(&Term, &[Hit]),
    ) {
        /// A long list is taken in stretches, which bounds the hits in hand and the time to a cancellation.
        const STRETCH: usize = 1 << 14;
        let list_of = |term: &Term| Some(segment.list(segment.words.place(term.word)?));
        let shared: Vec<_> =
            self.terms.iter().filter_map(|term| Some((term, list_of(term)?))).collect();
        let (mut hits, mut found) = (Vec::new(), Vec::new());
        for (at, (term, list)) in shared.iter().enumerate() {
            if let Some((_, later)) = shared.get(at + WORDS_AHEAD) {
                segment
                    .signatures
                    .prefetch(later.clone(), bytemuck::cast_slice(&segment.owners[later.clone()]));
            }
            for &probe in &self.probes[term.probes.clone()] {
                for start in list.clone().step_by(STRETCH) {
                    if control.check().is_err() {
                        return;
                    }
                    let stretch = start..list.end.min(start + STRETCH);
                    segment.signatures.within(
                        stretch,
                        self.sketch.signatures[probe as usize],
                        limit,
                        &mut found,
                    );
                    hits.clear();
                    hits.extend(found.iter().map(|&(posting, bits)| Hit {
                        probe,
                        posting,
                        owner: segment.owners[posting as usize],
                        bits: bits as u8,
                    }));
                    take(term, &hits);
                }
            }
        }
    }
}

/// Adds up each image's best kernel in each word. It does so in the order of the words, so a sum has
/// the same bits in whichever segment its image is.
struct Pool {
    images: Vec<Tally>,
    word: u32,
    weight: f32,
}

/// An image's sum over earlier words, and its best in the last word that it had a hit in.
#[derive(Clone, Copy, Default)]
struct Tally {
    sum: f32,
    best: f32,
    word: u32,
}

impl Pool {
    fn new(images: usize) -> Self {
        Self { images: vec![Tally::default(); images], word: 0, weight: 0.0 }
    }

    fn begin(&mut self, term: &Term) {
        (self.word, self.weight) = (term.word, term.weight);
    }

    #[inline]
    fn add(&mut self, owner: u16, kernel: f32) {
        let tally = &mut self.images[usize::from(owner)];
        let (closed, open) =
            if tally.word == self.word { (0.0, tally.best) } else { (tally.best, 0.0) };
        let value = self.weight * kernel;
        *tally = Tally {
            sum: tally.sum + closed,
            best: if value > open { value } else { open },
            word: self.word,
        };
    }

    fn finish(self) -> Vec<f32> {
        self.images.iter().map(|tally| tally.sum + tally.best).collect()
    }
}
