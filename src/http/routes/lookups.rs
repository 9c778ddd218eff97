//! `POST /vocab/{id}/nearest`, `/encode` and `/evaluate`: a file of queries.

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::response::Response;
use bytesize::ByteSize;
use serde::de::DeserializeOwned;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::as_file::as_file;
use super::common::{File, JSON, NPY, Routes, VocabularyPath, answer_from};
use crate::descriptors::{Descriptors, DescriptorsView};
use crate::export::{Answer, AnswerFormat};
use crate::formats::ReadOptions;
use crate::http::App;
use crate::http::body::Incoming;
use crate::http::conditional::{IfMatch, Required, RequiredId};
use crate::http::negotiate::negotiate;
use crate::http::params::{InPath, Options, Unused};
use crate::http::streaming::stream_blocking;
use crate::service::{Code, Cost, Decoded, Error, Loaded, Service};
use crate::vocabulary::{self, EncodeOptions, EncodingKind, Evaluation, LookupOptions, Vocabulary};

const NPZ: &str = "application/x-npz";
const FORMATS: [(&str, AnswerFormat); 3] =
    [(JSON, AnswerFormat::Json), (NPY, AnswerFormat::Npy), (NPZ, AnswerFormat::Npz)];

const MAX_ANSWER: ByteSize = ByteSize::gib(16);
const MAX_JSON_ANSWER: ByteSize = ByteSize::gib(4);
/// An answer is admitted with its queries, since most need no more than this many bytes for each byte
/// of theirs, up to a limit. One that does need more keeps its place in the line.
const USUAL_ANSWER_FACTOR: u64 = 12;
const MAX_USUAL_ANSWER: u64 = 6 << 20;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(find_nearest_for_rows))
        .routes(routes!(encode_images))
        .routes(as_file(routes!(find_nearest_for_rows), "npy", NPY))
        .routes(as_file(routes!(encode_images), "npy", NPY))
        .routes(as_file(routes!(encode_images), "npz", NPZ))
        .routes(routes!(evaluate_on_rows))
}

/// For each row, its matches, nearest first.
#[derive(ToSchema)]
#[expect(dead_code, reason = "describes JSON that is written piece by piece")]
struct Matches {
    words: Vec<Vec<u32>>,
    distances: Vec<Vec<f64>>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "describes JSON that is written piece by piece")]
struct Encodings {
    /// The vocabulary that answered. Only vectors with the same `vocab_id` can be compared.
    vocab_id: String,
    images: Vec<Encoding>,
}

/// One image's vector: `words` and `weights` for its non-zero entries, or under `vlad`, `vector`.
#[derive(ToSchema)]
#[expect(dead_code, reason = "describes JSON that is written piece by piece")]
struct Encoding {
    name: String,
    rows: usize,
    words: Option<Vec<u32>>,
    weights: Option<Vec<f32>>,
    vector: Option<Vec<f32>>,
    /// Why a `tfidf` vector is all zeros.
    note: Option<String>,
}

/// Find the nearest words to each row of a file
///
/// `k` defaults to 1. With `Accept: application/x-npy` the answer is an n × k structured array with
/// fields `word` and `distance`, padded with -1 and infinity where a limit cut a row short.
#[utoipa::path(post, path = "/vocab/{id}/nearest", tag = "lookups",
    params(VocabularyPath, LookupOptions, ReadOptions, RequiredId, IfMatch),
    request_body(content = File, content_type = "application/octet-stream",
        description = "The queries"),
    responses((status = 200, description = "The matches",
        content((Matches = "application/json"), (File = "application/x-npy")))))]
async fn find_nearest_for_rows(
    service: App,
    InPath(path): InPath<VocabularyPath>,
    Options(options, read, required, ..): Options<LookupOptions, ReadOptions, RequiredId>,
    if_match: IfMatch,
    headers: HeaderMap,
    body: Incoming,
) -> Result<Response, Error> {
    let limits = options.limits(1)?;
    let required = Required::new(if_match, required);
    let batch =
        Batch { name: &path.id, required, body, read, wanted: negotiate(&headers, &FORMATS[..2]) };
    let resolve = |_: &Vocabulary, options: LookupOptions| options.limits(1).ok();
    batch
        .answer(&service, resolve, move |vocabulary, rows, format| {
            Answer::matches(vocabulary, rows, limits, format)
        })
        .await
}

/// Turn each image of a file into a vector
///
/// With `Accept: application/x-npy` the answer is a dense float32 array of images × length. With
/// `application/x-npz` it holds `vocab_id`, `names`, and `vectors` (`vlad`) or the arrays that
/// `scipy.sparse.load_npz` reads. The header `Visword-Vocab-Id` names the vocabulary in every format.
#[utoipa::path(post, path = "/vocab/{id}/encode", tag = "lookups",
    params(VocabularyPath, EncodeOptions, ReadOptions, RequiredId, IfMatch),
    request_body(content = File, content_type = "application/octet-stream",
        description = "The images' rows"),
    responses((status = 200, description = "The vectors",
        content((Encodings = "application/json"), (File = "application/x-npy"),
        (File = "application/x-npz")))))]
async fn encode_images(
    service: App,
    InPath(path): InPath<VocabularyPath>,
    Options(options, read, required, ..): Options<EncodeOptions, ReadOptions, RequiredId>,
    if_match: IfMatch,
    headers: HeaderMap,
    body: Incoming,
) -> Result<Response, Error> {
    options.validate()?;
    let required = Required::new(if_match, required);
    let batch =
        Batch { name: &path.id, required, body, read, wanted: negotiate(&headers, &FORMATS) };
    batch
        .answer(&service, resolve_encoding, move |vocabulary, rows, format| {
            Answer::encodings(vocabulary, rows, &options, format)
        })
        .await
}

/// Returns the effective `kind`, `k` and `sigma`, or `None` for invalid `options`.
fn resolve_encoding(
    vocabulary: &Vocabulary,
    options: EncodeOptions,
) -> Option<(EncodingKind, usize, f64)> {
    let no_rows = DescriptorsView::from_bytes(vocabulary.dim(), &[]).ok()?;
    let words_per_row = vocabulary.encoder(no_rows, &options).ok()?.most_words(1);
    let sigma = options.sigma.unwrap_or(vocabulary.sigma());
    Some((options.kind.unwrap_or_default(), words_per_row, sigma))
}

/// Measure a vocabulary on the rows of a file
///
/// Compare vocabularies on rows that none of them was trained on: the error in `stats` is that of the
/// training rows, which flatters small words.
#[utoipa::path(post, path = "/vocab/{id}/evaluate", tag = "lookups",
    params(VocabularyPath, ReadOptions, RequiredId, IfMatch),
    request_body(content = File, content_type = "application/octet-stream",
        description = "The rows"),
    responses((status = 200, description = "The fit", body = Evaluation)))]
async fn evaluate_on_rows(
    service: App,
    InPath(path): InPath<VocabularyPath>,
    Options(read, required, ..): Options<ReadOptions, RequiredId>,
    if_match: IfMatch,
    body: Incoming,
) -> Result<Response, Error> {
    let required = Required::new(if_match, required);
    let batch = Batch { name: &path.id, required, body, read, wanted: FORMATS[0] };
    let resolve = |_: &Vocabulary, _: Unused| Some(());
    batch
        .answer(&service, resolve, |vocabulary, rows, format| {
            Answer::evaluation(vocabulary, rows, format)
        })
        .await
}

/// A request that puts a file to a vocabulary.
struct Batch<'a> {
    name: &'a str,
    required: Required,
    body: Incoming,
    read: ReadOptions,
    wanted: (&'static str, AnswerFormat),
}

impl Batch<'_> {
    /// `resolve` fills in the defaults of the route's own options, to check those in the body.
    async fn answer<T: DeserializeOwned, V: PartialEq, F>(
        self,
        service: &Arc<Service>,
        resolve: impl Fn(&Vocabulary, T) -> Option<V>,
        prepare: F,
    ) -> Result<Response, Error>
    where
        F: for<'a> Fn(
            &'a Vocabulary,
            &'a Descriptors,
            AnswerFormat,
        ) -> Result<Answer<'a>, vocabulary::Error>,
        F: Send + 'static,
    {
        let (media_type, format) = self.wanted;
        self.read.validate()?;
        let Loaded { id, vocabulary } = service.load(self.name).await?;
        self.required.check(&id)?;
        let body_options = self.body.options();
        let spool = self.body.receive_queries().await?;
        let usual = Cost::answer((USUAL_ANSWER_FACTOR * spool.size()).min(MAX_USUAL_ANSWER));
        let read = self.read.or_extractor(vocabulary.settings().extractor());
        let decoded = service.decode_for(spool, read, usual).await;
        let Decoded { rows, input, permit, .. } =
            decoded.map_err(|error| body_options.explain_error(error))?;
        body_options
            .compare(&input)
            .accept(|options| resolve(&vocabulary, options))
            .accept(|required: RequiredId| Some(required.vocab_id.unwrap_or(id.to_string())))
            .finish()?;
        let (service, vocab_id) = (Arc::clone(service), Arc::clone(&id));
        let answer = stream_blocking(permit, move |out| {
            let answer = prepare(&vocabulary, &rows, format)?.with_vocab_id(&vocab_id);
            check_size(ByteSize(answer.size_bound()), format)?;
            out.readmit(&service, Cost::rows(&rows) + Cost::answer(answer.peak_memory()))?;
            Ok(answer.with_control(out.control.clone()).write(out)?)
        });
        Ok(answer_from(&id, media_type, answer.await?))
    }
}

fn check_size(size: ByteSize, format: AnswerFormat) -> Result<(), Error> {
    let limit = if format == AnswerFormat::Json { MAX_JSON_ANSWER } else { MAX_ANSWER };
    if size <= limit {
        return Ok(());
    }
    let detail = format!(
        "the answer could reach {size}, over the limit of {limit} for its media type; \
         send fewer rows or images at a time, or lower k"
    );
    Err(Error::new(Code::AnswerTooLarge, detail))
}
