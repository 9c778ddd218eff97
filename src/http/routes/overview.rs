//! `/vocab/{id}/overview`.

use std::io;

use axum::response::Response;
use utoipa_axum::routes;

use super::common::{JSON, Routes, VocabularyPath, answer_from};
use super::exports::tree_memory;
use crate::http::App;
use crate::http::conditional::IfMatch;
use crate::http::overview::Overview;
use crate::http::params::{InPath, Options};
use crate::http::streaming::stream_blocking;
use crate::service::{Code, Cost, Error, Loaded};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_overview))
}

/// Summarise word sizes, cuts and the top of the tree
///
/// The answer stays small however large the vocabulary is.
#[utoipa::path(get, path = "/vocab/{id}/overview", tag = "vocabularies", params(VocabularyPath, IfMatch),
    responses((status = 200, description = "The summaries", body = Overview)))]
async fn get_overview(
    service: App,
    InPath(path): InPath<VocabularyPath>,
    _: Options,
) -> Result<Response, Error> {
    let Loaded { id, vocabulary } = service.load(&path.id).await?;
    let info = service.vocabulary(&id).await?;
    let memory =
        tree_memory(&info) + Overview::peak_memory(&vocabulary, info.description.input.rows);
    let permit = service.admit(Cost::answer(memory)).await?;
    let labels = unless(Code::NoLabels, service.assignment(&id).await)?;
    let tree = unless(Code::NoTree, service.tree(&id).await)?;
    let overview = stream_blocking(permit, move |out| {
        let overview = Overview::new(&vocabulary, labels.as_ref(), tree.as_ref());
        Ok(serde_json::to_writer(out, &overview).map_err(io::Error::from)?)
    });
    Ok(answer_from(&id, JSON, overview.await?))
}

fn unless<T>(absent: Code, found: Result<T, Error>) -> Result<Option<T>, Error> {
    match found {
        Err(error) if error.code == absent => Ok(None),
        found => found.map(Some),
    }
}
