//! The nearest words to each of many rows.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use visword_core::{Control, OptionError};

use super::output::{AnswerFormat, Deferred, Output, json_word_bytes};
use crate::npy;
use visword_core::descriptors::Descriptors;
use visword_core::vocabulary::{Error, Limits, Match, Vocabulary};

const DESCR: &str = "[('word', '<i4'), ('distance', '<f4')]";
/// The longest positive `f64` in JSON, with its comma.
const JSON_DISTANCE_BYTES: u64 = 25;
/// More than the header of an array, or the keys of the JSON object.
const FRAME_BYTES: u64 = 256;

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct Record {
    word: i32,
    distance: f32,
}

/// Fills a row that a limit cut short.
const PADDING: Record = Record { word: -1, distance: f32::INFINITY };

pub(super) struct MatchesAnswer<'a> {
    vocabulary: &'a Vocabulary,
    queries: &'a Descriptors,
    limits: Limits,
    as_json: bool,
}

impl<'a> MatchesAnswer<'a> {
    pub fn new(
        vocabulary: &'a Vocabulary,
        queries: &'a Descriptors,
        limits: Limits,
        format: AnswerFormat,
    ) -> Result<Self, Error> {
        if format == AnswerFormat::Npz {
            return Err(OptionError::out_of_range(
                "the format of nearest words",
                "JSON or .npy, not .npz",
            )
            .into());
        }
        vocabulary.check_queries(queries)?;
        let limits = Limits { k: limits.k.min(vocabulary.len()), ..limits };
        Ok(Self { vocabulary, queries, limits, as_json: format == AnswerFormat::Json })
    }

    pub fn size_bound(&self) -> u64 {
        let k = self.limits.k as u64;
        let row = match self.as_json {
            true => k * (json_word_bytes(self.vocabulary) + JSON_DISTANCE_BYTES) + 4,
            false => k * size_of::<Record>() as u64,
        };
        row.saturating_mul(self.queries.rows() as u64).saturating_add(FRAME_BYTES)
    }

    pub fn peak_memory(&self) -> u64 {
        self.vocabulary.lookup_memory(self.queries.rows(), self.limits.k)
    }

    pub fn write(&self, out: &mut Output, control: &Control) -> Result<(), Error> {
        if self.as_json { self.write_json(out, control) } else { self.write_npy(out, control) }
    }

    fn write_npy(&self, out: &mut Output, control: &Control) -> Result<(), Error> {
        out.write_all(&npy::header(DESCR, &[self.queries.rows(), self.limits.k]))?;
        self.for_each_row(control, |_, matches| {
            let record =
                |found: &Match| Record { word: found.word as i32, distance: found.distance as f32 };
            (0..self.limits.k).try_for_each(|rank| {
                out.write_all(bytemuck::bytes_of(&matches.get(rank).map_or(PADDING, record)))
            })
        })
    }

    fn write_json(&self, out: &mut Output, control: &Control) -> Result<(), Error> {
        let mut distances = Deferred::new();
        out.write_all(br#"{"words":["#)?;
        self.for_each_row(control, |row, matches| {
            write_list(row, matches.iter().map(|found| found.word), out)?;
            write_list(row, matches.iter().map(|found| found.distance), &mut distances.0)
        })?;
        out.write_all(br#"],"distances":["#)?;
        distances.copy_to(out)?;
        Ok(out.write_all(b"]}")?)
    }

    fn for_each_row(
        &self,
        control: &Control,
        mut take: impl FnMut(usize, &[Match]) -> io::Result<()>,
    ) -> Result<(), Error> {
        let (rows, batch) = (self.queries.rows(), self.vocabulary.rows_per_batch(self.limits.k));
        for start in (0..rows).step_by(batch) {
            let range = start..rows.min(start + batch);
            let matches = self.vocabulary.nearest_batch_with(
                self.queries,
                range.clone(),
                self.limits,
                control,
            )?;
            range.zip(matches.iter()).try_for_each(|(row, matches)| take(row, matches))?;
        }
        Ok(())
    }
}

/// Writes one row's list within a list of them.
fn write_list(
    row: usize,
    items: impl Iterator<Item: Serialize>,
    out: &mut impl Write,
) -> io::Result<()> {
    if row > 0 {
        out.write_all(b",")?;
    }
    Ok(serde_json::Serializer::new(out).collect_seq(items)?)
}
