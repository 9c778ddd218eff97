//! A search: score every image that shares a word, then verify the best and rank them again.

use rayon::prelude::*;
use serde::Serialize;
use visword_core::descriptors::Shape;
use visword_core::{Control, Vocabulary};

use crate::Error;
use crate::features::{Features, runs};
use crate::geometry::Affine;
use crate::index::Index;
use crate::options::SearchOptions;
use crate::scoring::{Candidate, Hit, Query, best_first};
use crate::segment::Stamp;
use crate::sketch::{Purpose, Sketch, batch_rows};
use crate::tuning::{
    HIT_SHARE, MAX_CORRESPONDENCES, MAX_HELD_HITS, POSTINGS_PER_TURN, QUERY_WORDS,
};
use crate::verification::Verifier;

/// An image that a search found.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
pub struct ImageMatch {
    /// Its name.
    pub image: String,
    /// Higher is better. It ranks the matches of one query; act on `verified`.
    pub score: f32,
    /// The pairs of keypoints that agree with `transform`. Null if geometry was not checked.
    #[cfg_attr(feature = "utoipa", schema(required))]
    pub inliers: Option<usize>,
    /// Whether so many agree that neither chance, an overlay nor a repeated pattern explains it.
    pub verified: bool,
    /// The affine map from the query's pixels to the image's, as two rows of three. Null if none was found.
    #[cfg_attr(feature = "utoipa", schema(required, value_type = Option<Vec<Vec<f32>>>))]
    pub transform: Option<Affine>,
    /// With `points=true`: each inlier's x and y in the query, then in the image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub points: Option<Vec<[f32; 4]>>,
    #[serde(skip)]
    pub(crate) stamp: Stamp,
}

/// The answer to one query.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
pub struct QueryMatches {
    /// The query's name.
    pub name: String,
    /// Its number of rows.
    pub rows: usize,
    /// Best first, and ties by name. An image that has nothing in common with the query is not among them.
    pub matches: Vec<ImageMatch>,
}

/// Searches of one index, with one set of options.
#[derive(Debug, Clone, Copy)]
pub struct Search<'a> {
    /// Where to search.
    pub index: &'a Index,
    /// That of the index. A collection has none until it has rows.
    pub vocabulary: Option<&'a Vocabulary>,
    /// They must be [valid](SearchOptions::validate).
    pub options: SearchOptions,
    /// Whether a query does not match the image of its own name.
    pub leaves_out_own: bool,
    /// Cancels the searches, and lets them take turns with others.
    pub control: &'a Control,
}

impl Search<'_> {
    /// Hands the answer to each of the `queries` to `take`, in order. All are checked first.
    pub fn each<E: From<Error>>(
        &self,
        queries: &[Features<'_>],
        mut take: impl FnMut(QueryMatches) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(vocabulary) = self.vocabulary else {
            return queries.iter().try_for_each(|query| {
                take(QueryMatches {
                    name: query.name.into(),
                    rows: query.rows.rows(),
                    matches: Vec::new(),
                })
            });
        };
        self.check_queries(queries)?;
        for batch in runs(queries, batch_rows(vocabulary.dim()), |query| query.rows.rows().max(1)) {
            let sketches = Sketch::of_all(vocabulary, batch, Purpose::Searching, self.control)?;
            self.each_sketch(&sketches, &mut take)?;
        }
        Ok(())
    }

    /// Rejects `queries` that do not suit the vocabulary or the images' feature type.
    pub fn check_queries(&self, queries: &[Features<'_>]) -> Result<(), Error> {
        for query in queries {
            if let Some(vocabulary) = self.vocabulary {
                query.check(vocabulary)?;
            }
            query.unify_feature_type(self.index.feature_type)?;
        }
        Ok(())
    }

    pub(crate) fn each_sketch<E: From<Error>>(
        &self,
        sketches: &[Sketch],
        mut take: impl FnMut(QueryMatches) -> Result<(), E>,
    ) -> Result<(), E> {
        let all_rows = self.index.segments.iter().map(|live| live.segment.size().rows).sum();
        // Verifying an image costs about as much as ten postings for each row.
        let rows_per_turn = POSTINGS_PER_TURN
            / (self.postings_per_row(all_rows) + 10 * self.options.verify() + 100);
        let cost = |sketch: &Sketch| sketch.rows.max(self.options.k()).min(rows_per_turn).max(1);
        for turn in runs(sketches, rows_per_turn.max(1) * rayon::current_num_threads(), cost) {
            let search = || turn.par_iter().map(|sketch| self.one(sketch)).collect::<Vec<_>>();
            self.control
                .run_batch(search)
                .map_err(Error::from)?
                .into_iter()
                .try_for_each(&mut take)?;
        }
        Ok(self.control.check().map_err(Error::from)?)
    }

    /// The postings among so many `rows` that a query's row is compared with, on average.
    fn postings_per_row(&self, rows: usize) -> usize {
        let words = self.vocabulary.map_or(1, Vocabulary::len);
        QUERY_WORDS.min(words) * rows.div_ceil(words)
    }

    /// About the most memory that queries of `all_rows` take, the largest of which has `most_rows`.
    pub fn memory(&self, all_rows: usize, most_rows: usize, threads: usize) -> u64 {
        let Some(vocabulary) = self.vocabulary else { return 0 };
        let batch = all_rows.min(batch_rows(vocabulary.dim()).max(most_rows));
        let sketches = Purpose::Searching.sketch_memory(batch)
            + Purpose::Searching.lookup_memory(Shape {
                rows: batch,
                dim: vocabulary.dim(),
                bytes: false,
            });
        let sizes = self.index.segments.iter().map(|live| live.segment.size());
        let (images, rows) =
            sizes.fold((0, 0), |most, size| (most.0.max(size.images), most.1.max(size.rows)));
        let hits = most_rows * self.postings_per_row(rows) / HIT_SHARE;
        let hits =
            hits.min(MAX_HELD_HITS) + hits.min(self.options.verify() * 2 * MAX_CORRESPONDENCES);
        // A list that has just grown is half empty.
        let scanning = 2 * hits * size_of::<Hit>() + 32 * images + 40 * QUERY_WORDS * most_rows;
        let points = if self.options.points == Some(true) { 16 * batch } else { 0 };
        let answers = self.options.k().min(self.index.images()) * (points + 1024);
        sketches + (threads * scanning + answers) as u64
    }

    fn one(&self, sketch: &Sketch) -> QueryMatches {
        let verify = if sketch.canvas.is_some() { self.options.verify() } else { 0 };
        let (query, count) = (Query::new(sketch, self.index), self.options.k().max(verify));
        let own = self.leaves_out_own.then_some(&sketch.name[..]);
        let best_of = |live| query.best_of(live, count, verify > 0, own, self.control);
        let best = |mut all: Vec<_>, more| {
            all.extend(more);
            all.sort_by(|a: &Candidate<'_>, b| {
                best_first((a.score, &a.image.name), (b.score, &b.image.name))
            });
            all.truncate(count);
            all
        };
        let candidates =
            self.index.segments.par_iter().map(best_of).fold(Vec::new, best).reduce(Vec::new, best);

        let verifier = if verify > 0 { Verifier::new(&query) } else { None };
        let verify_candidate = |(rank, candidate): (usize, Candidate<'_>)| {
            let mut image_match = ImageMatch {
                image: candidate.image.name.clone(),
                score: candidate.score,
                inliers: None,
                verified: false,
                transform: None,
                points: None,
                stamp: candidate.image.stamp,
            };
            let verifier =
                verifier.as_ref().filter(|_| rank < verify && self.control.check().is_ok());
            let Some(result) = verifier.and_then(|verifier| verifier.verify(candidate)) else {
                return (image_match, 1.0);
            };
            image_match.score = image_match.score * result.score_factor + result.geometry_score;
            image_match.inliers = Some(result.points.len());
            image_match.verified = result.is_verified;
            image_match.transform = result.transform;
            image_match.points = (self.options.points == Some(true)).then_some(result.points);
            (image_match, result.score_factor)
        };
        let (mut matches, score_factors): (Vec<_>, Vec<f32>) =
            candidates.into_par_iter().enumerate().with_min_len(8).map(verify_candidate).unzip();
        // An unchecked image may have an overlay too, and must not outrank the checked ones by it.
        let min_score_factor = score_factors.into_iter().fold(1.0, f32::min);
        for image_match in matches.iter_mut().skip(verify) {
            image_match.score *= min_score_factor;
        }
        matches.sort_by(|a, b| best_first((a.score, &a.image), (b.score, &b.image)));
        matches.truncate(self.options.k());
        QueryMatches { name: sketch.name.clone(), rows: sketch.rows, matches }
    }
}
