//! `/vocab/{id}/words`, `idf`, `labels` and `tree`.

use axum::response::Response;
use utoipa_axum::routes;

use super::common::{File, NPY, Routes, VocabularyPath, answer_from};
use crate::export::{self, WordsOptions};
use crate::http::App;
use crate::http::conditional::IfMatch;
use crate::http::params::{InPath, Options};
use crate::http::streaming::stream_blocking;
use crate::service::{Cost, Error, Loaded, VocabularyInfo};

const TREE_KIND: &str = "visword-tree";

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_words))
        .routes(routes!(get_idf))
        .routes(routes!(get_labels))
        .routes(routes!(get_tree))
}

/// Export the words
#[utoipa::path(get, path = "/vocab/{id}/words", tag = "vocabularies",
    params(VocabularyPath, WordsOptions, IfMatch),
    responses((status = 200, description = "The words, in the format asked for",
        content((Vec<Vec<f32>> = "application/json"), (File = "*/*")))))]
async fn get_words(
    service: App,
    InPath(path): InPath<VocabularyPath>,
    Options(options, ..): Options<WordsOptions>,
) -> Result<Response, Error> {
    options.validate()?;
    let Loaded { id, vocabulary } = service.load(&path.id).await?;
    let media_type = options.format.unwrap_or_default().media_type();
    let permit = service.admit(Cost::answer(options.peak_memory(&vocabulary))).await?;
    let words =
        stream_blocking(permit, move |out| Ok(export::write_words(&vocabulary, &options, out)?));
    Ok(answer_from(&id, media_type, words.await?))
}

/// Export each word's inverse document frequency
///
/// Answers 409 for a vocabulary that was trained without image boundaries.
#[utoipa::path(get, path = "/vocab/{id}/idf", tag = "vocabularies", params(VocabularyPath, IfMatch),
    responses((status = 200, description = "float32, one for each word",
        content((File = "application/x-npy")))))]
async fn get_idf(
    service: App,
    InPath(path): InPath<VocabularyPath>,
    _: Options,
) -> Result<Response, Error> {
    let Loaded { id, vocabulary } = service.load(&path.id).await?;
    let idf = stream_blocking(service.admit(Cost::answer(0)).await?, move |out| {
        Ok(export::write_idf(&vocabulary, out)?)
    });
    Ok(answer_from(&id, NPY, idf.await?))
}

/// Export each uploaded row's word
///
/// A label is the row's nearest word. After an unrefined cut by `threshold` or `height`, a training
/// row has its cluster instead.
#[utoipa::path(get, path = "/vocab/{id}/labels", tag = "vocabularies", params(VocabularyPath, IfMatch),
    responses((status = 200, description = "int32, one for each row; -1 only where `min_size` dropped its cluster",
        content((File = "application/x-npy")))))]
async fn get_labels(
    service: App,
    InPath(path): InPath<VocabularyPath>,
    _: Options,
) -> Result<Response, Error> {
    let (labels, permit) = service.labels(&path.id).await?;
    let id = labels.id.clone();
    let labels =
        stream_blocking(permit, move |out| labels.write(&service, &out.control.clone(), out));
    Ok(answer_from(&id, NPY, labels.await?))
}

/// Export the tree of merges
///
/// The header `Visword-Tree` says whether it is `exact`, and so SciPy's, or `partitioned`. If the
/// words were trained on a sample, its leaves are the sampled rows, in order. A job with
/// `from=` this vocabulary and `exact=true` builds the exact tree.
#[utoipa::path(get, path = "/vocab/{id}/tree", tag = "vocabularies", params(VocabularyPath, IfMatch),
    responses((status = 200, description = "float64, in the layout of SciPy's `linkage`",
        headers(("Visword-Tree" = String, description = "`exact` or `partitioned`")),
        content((File = "application/x-npy")))))]
async fn get_tree(
    service: App,
    InPath(path): InPath<VocabularyPath>,
    _: Options,
) -> Result<Response, Error> {
    let info = service.vocabulary(&path.id).await?;
    let permit = service.admit(Cost::answer(tree_memory(&info))).await?;
    let tree = service.tree(&info.id).await?;
    let is_partitioned = info.description.options.is_partitioned();
    let kind = [(TREE_KIND, if is_partitioned { "partitioned" } else { "exact" })];
    let linkage = stream_blocking(permit, move |out| Ok(export::write_tree(&tree, out)?));
    Ok(answer_from(&info.id, NPY, (kind, linkage.await?)))
}

/// The memory that a vocabulary's tree takes while it is exported.
pub(super) fn tree_memory(info: &VocabularyInfo) -> u64 {
    /// A tree as it is read, as it is held and in SciPy's layout.
    const BYTES_PER_ROW: u64 = 96;
    let description = &info.description;
    let sample = description.options.sample().unwrap_or(usize::MAX);
    let rows = description.stats.as_ref().map_or(0, |_| description.input.rows.min(sample));
    rows as u64 * BYTES_PER_ROW
}
