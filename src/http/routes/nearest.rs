//! `GET /vocab/{id}/nearest`: one query.

use std::io::{self, Write};

use axum::http::HeaderMap;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::common::{JSON, Routes, VocabularyPath, answer_from};
use crate::http::App;
use crate::http::conditional::{IfMatch, Required, RequiredId};
use crate::http::negotiate::negotiate;
use crate::http::params::{InPath, Options};
use crate::http::streaming::{ChunkWriter, stream_blocking};
use crate::service::{Code, Cost, Error, Loaded};
use crate::vocabulary::{Limits, LookupOptions, Match, Vocabulary};

const NDJSON: &str = "application/x-ndjson";

/// A search within both bounds takes about as long as handing it to another thread would.
const MAX_INLINE_VALUES: usize = 1 << 23;
const MAX_INLINE_MATCHES: usize = 128;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(find_nearest))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct VectorOption {
    /// The descriptor, as numbers with commas between them.
    #[param(example = "0,12,3.5")]
    vector: String,
}

#[derive(Serialize, ToSchema)]
struct Nearest {
    /// Nearest first. Equal distances go to the lower word id.
    matches: Vec<Found>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Match)]
struct Found {
    word: u32,
    distance: f64,
}

impl From<Match> for Found {
    fn from(Match { word, distance }: Match) -> Self {
        Self { word, distance }
    }
}

/// Find the nearest words to one descriptor
///
/// `k` defaults to 1, or to all with `max_distance` or `within`. With
/// `Accept: application/x-ndjson` it defaults to all, and matches stream as they are found.
#[utoipa::path(get, path = "/vocab/{id}/nearest", tag = "lookups",
    params(VocabularyPath, VectorOption, LookupOptions, RequiredId, IfMatch),
    responses((status = 200, description = "The matches",
        content((Nearest = "application/json"), (Found = "application/x-ndjson")))))]
async fn find_nearest(
    service: App,
    InPath(path): InPath<VocabularyPath>,
    Options(query, options, required, ..): Options<VectorOption, LookupOptions, RequiredId>,
    if_match: IfMatch,
    headers: HeaderMap,
) -> Result<Response, Error> {
    let (media_type, streams) = negotiate(&headers, &[(JSON, false), (NDJSON, true)]);
    let limits = options.limits(if streams || options.is_limited() { usize::MAX } else { 1 })?;
    let vector = parse_vector(&query.vector)?;
    let Loaded { id, vocabulary } = service.load(&path.id).await?;
    Required::new(if_match, required).check(&id)?;

    let is_cheap = vocabulary.len() * vocabulary.dim() <= MAX_INLINE_VALUES
        && limits.k.min(vocabulary.len()) <= MAX_INLINE_MATCHES;
    if is_cheap && !streams {
        let mut answer = Vec::with_capacity(128);
        write_json(&vocabulary, &vector, limits, &mut answer)?;
        return Ok(answer_from(&id, media_type, answer));
    }
    let memory = vocabulary.lookup_memory(1, limits.k);
    let answer =
        stream_blocking(service.admit(Cost::answer(memory)).await?, move |out| match streams {
            true => stream_lines(&vocabulary, &vector, limits, out),
            false => write_json(&vocabulary, &vector, limits, out),
        });
    Ok(answer_from(&id, media_type, answer.await?))
}

fn write_json(
    vocabulary: &Vocabulary,
    vector: &[f32],
    limits: Limits,
    out: impl Write,
) -> Result<(), Error> {
    let matches = vocabulary.nearest(vector, limits)?.into_iter().map(Found::from).collect();
    Ok(serde_json::to_writer(out, &Nearest { matches }).map_err(io::Error::from)?)
}

fn stream_lines(
    vocabulary: &Vocabulary,
    vector: &[f32],
    limits: Limits,
    out: &mut ChunkWriter,
) -> Result<(), Error> {
    for (count, found) in (1_usize..).zip(vocabulary.search(vector, limits)?) {
        serde_json::to_writer(&mut *out, &Found::from(found)).map_err(io::Error::from)?;
        out.write_all(b"\n")?;
        // The first matches go out at once, and later ones in ever larger groups.
        if count.is_power_of_two() {
            out.send()?;
        }
    }
    Ok(())
}

fn parse_vector(text: &str) -> Result<Vec<f32>, Error> {
    let mut vector = Vec::with_capacity(text.len() / 2 + 1);
    let mut rest = text;
    loop {
        let (value, tail) = match fast_float2::parse_partial::<f64, _>(rest) {
            Ok((value, length)) if rest[length..].starts_with(',') => {
                (Some(value), Some(&rest[length + 1..]))
            }
            _ => {
                let (field, tail) =
                    rest.split_once(',').map_or((rest, None), |(field, tail)| (field, Some(tail)));
                // A query reads the plus sign of 1e+5 as a space.
                (fast_float2::parse(field.trim().replace(' ', "+")).ok(), tail)
            }
        };
        vector.push(check_value(value, vector.len())?);
        let Some(tail) = tail else { return Ok(vector) };
        rest = tail;
    }
}

fn check_value(value: Option<f64>, column: usize) -> Result<f32, Error> {
    let (code, fault) = match value {
        Some(value) if (value as f32).is_finite() => return Ok(value as f32),
        Some(value) if value.is_finite() => (Code::UnsuitableRows, "is outside the float32 range"),
        Some(_) => (Code::UnsuitableRows, "is NaN or infinite"),
        None => (Code::InvalidParameter, "is not a number"),
    };
    Err(Error::new(
        code,
        format!("column {column} of vector {fault}; give finite numbers with commas between them"),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_are_read_as_people_write_them() {
        assert_eq!(parse_vector("0,12,-3.5").unwrap(), [0.0, 12.0, -3.5]);
        assert_eq!(parse_vector("1e 2, .5 ,2E-1,1e+1").unwrap(), [100.0, 0.5, 0.2, 10.0]);
        for (text, column) in
            [("", 0), ("1,,2", 1), ("1,2,", 2), ("1 2", 0), ("1,nan", 1), ("1e39", 0)]
        {
            assert!(
                parse_vector(text).unwrap_err().detail.starts_with(&format!("column {column} ")),
                "{text}"
            );
        }
    }
}
