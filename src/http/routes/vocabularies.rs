//! `/vocab`: listing, importing and deleting.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use utoipa_axum::routes;

use super::common::{File, JSON, Routes, VocabularyPath, answer_from};
use crate::formats::ReadOptions;
use crate::http::App;
use crate::http::body::Incoming;
use crate::http::conditional::IfMatch;
use crate::http::idempotency_key::IdempotencyKey;
use crate::http::params::{InPath, NameOption, Options, Paging};
use crate::service::{Error, List, Precondition, VocabularyInfo};
use crate::vocabulary::ImportOptions;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(import_vocabulary, list_vocabularies))
        .routes(routes!(get_vocabulary, delete_vocabulary))
        .routes(routes!(drop_rows))
}

/// Import a vocabulary
///
/// The body's rows become the words, in order. A `visword` export brings its own options.
#[utoipa::path(post, path = "/vocab", tag = "vocabularies",
    params(ImportOptions, NameOption, ReadOptions, IdempotencyKey),
    request_body(content = File, content_type = "application/octet-stream",
        description = "The words"),
    responses((status = 201, description = "The vocabulary", body = VocabularyInfo,
        headers(("Location" = String)))))]
async fn import_vocabulary(
    service: App,
    Options(options, name, read, ..): Options<ImportOptions, NameOption, ReadOptions>,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    body: Incoming,
) -> Result<impl IntoResponse, Error> {
    options.validate()?;
    read.validate()?;
    let name = name.into_text();
    let body_options = body.options();
    let spool = body.named(name.as_deref()).receive_upload().await?;
    let import = service.read_import(spool, read, options).await;
    let import = import.map_err(|error| body_options.explain_error(error))?;
    let settings = import.vocabulary.settings();
    let resolve = |options: ImportOptions| {
        Some((
            options.normalize.unwrap_or(settings.normalize),
            options.metric.unwrap_or(settings.metric),
            options.transform.unwrap_or(settings.transform),
        ))
    };
    body_options.compare(&import.input).accept(resolve).finish()?;
    let info = service.store_import(name, import, idempotency_key).await?;
    Ok((
        StatusCode::CREATED,
        [(LOCATION, format!("/vocab/{}", info.id))],
        answer_from(&info.id, JSON, Json(&info)),
    ))
}

/// List vocabularies
#[utoipa::path(get, path = "/vocab", tag = "vocabularies", params(Paging),
    responses((status = 200, description = "Vocabularies, newest first",
        body = List<VocabularyInfo>)))]
async fn list_vocabularies(
    service: App,
    Options(paging, ..): Options<Paging>,
) -> Result<Json<List<VocabularyInfo>>, Error> {
    service.vocabularies(&paging.page()?).await.map(Json)
}

/// Get a vocabulary's options and statistics
///
/// Answers 409 while its job is queued or running.
#[utoipa::path(get, path = "/vocab/{id}", tag = "vocabularies", params(VocabularyPath, IfMatch),
    responses((status = 200, description = "The vocabulary", body = VocabularyInfo)))]
async fn get_vocabulary(
    service: App,
    InPath(path): InPath<VocabularyPath>,
    IfMatch(precondition): IfMatch,
    _: Options,
) -> Result<Response, Error> {
    let info = service.vocabulary(&path.id).await?;
    precondition.check(Some(&info.id))?;
    Ok(answer_from(&info.id, JSON, Json(&info)))
}

/// Delete a vocabulary
///
/// Lookups under way finish. Answers 409 while an alias names it.
#[utoipa::path(delete, path = "/vocab/{id}", tag = "vocabularies", params(VocabularyPath, IfMatch),
    responses((status = 204, description = "Deleted")))]
async fn delete_vocabulary(
    service: App,
    InPath(path): InPath<VocabularyPath>,
    IfMatch(precondition): IfMatch,
    _: Options,
) -> Result<StatusCode, Error> {
    if precondition != Precondition::None {
        precondition.check(Some(&service.vocabulary(&path.id).await?.id))?;
    }
    service.delete_vocabulary(&path.id).await.map(|()| StatusCode::NO_CONTENT)
}

/// Drop a vocabulary's training rows
///
/// It keeps its id, its words, idf and tree, and the labels that its build stored. `from=`, and
/// labels that are looked up on request, answer 409 from then on. Dropping twice is harmless.
#[utoipa::path(delete, path = "/vocab/{id}/rows", tag = "vocabularies", params(VocabularyPath, IfMatch),
    responses((status = 204, description = "The vocabulary has no rows")))]
async fn drop_rows(
    service: App,
    InPath(path): InPath<VocabularyPath>,
    IfMatch(precondition): IfMatch,
    _: Options,
) -> Result<StatusCode, Error> {
    service.drop_rows(&path.id, &precondition).await.map(|()| StatusCode::NO_CONTENT)
}
