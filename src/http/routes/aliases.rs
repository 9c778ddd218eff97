//! `/aliases`

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::common::Routes;
use super::name_in_query::move_name_to_query;
use crate::http::App;
use crate::http::conditional::{IfMatch, etag};
use crate::http::params::{Name, Options, Paging};
use crate::http::resource_name::ResourceName;
use crate::service::{Alias, Error, List};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_aliases))
        .routes(routes!(put_alias, get_alias, delete_alias))
        .routes(move_name_to_query(routes!(put_alias, get_alias, delete_alias), "/alias"))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct AliasTarget {
    /// The vocabulary that the alias is to name.
    #[param(value_type = String)]
    vocab: Name,
}

fn tagged(alias: Alias) -> Response {
    ([etag(&alias.vocab_id)], Json(alias)).into_response()
}

/// Set or switch an alias
///
/// An alias works wherever a vocabulary's id does. No request fails because of a switch, unless it
/// requires the former vocabulary. With `If-Match`, the alias moves only from that vocabulary.
#[utoipa::path(put, path = "/aliases/{name}", tag = "aliases", params(ResourceName, AliasTarget, IfMatch),
    responses((status = 200, description = "The alias", body = Alias)))]
async fn put_alias(
    service: App,
    IfMatch(precondition): IfMatch,
    Options(target, ..): Options<AliasTarget>,
    ResourceName { name }: ResourceName,
) -> Result<Response, Error> {
    service.put_alias(&name, &target.vocab, &precondition).await.map(tagged)
}

/// List aliases
#[utoipa::path(get, path = "/aliases", tag = "aliases", params(Paging),
    responses((status = 200, description = "Aliases, the last changed first", body = List<Alias>)))]
async fn list_aliases(
    service: App,
    Options(paging, ..): Options<Paging>,
) -> Result<Json<List<Alias>>, Error> {
    service.aliases(&paging.page()?).await.map(Json)
}

/// Get an alias
#[utoipa::path(get, path = "/aliases/{name}", tag = "aliases", params(ResourceName, IfMatch),
    responses((status = 200, description = "The alias", body = Alias)))]
async fn get_alias(
    service: App,
    IfMatch(precondition): IfMatch,
    _: Options,
    ResourceName { name }: ResourceName,
) -> Result<Response, Error> {
    let alias = service.alias(&name).await?;
    precondition.check(Some(&alias.vocab_id))?;
    Ok(tagged(alias))
}

/// Delete an alias
///
/// Its vocabulary stays.
#[utoipa::path(delete, path = "/aliases/{name}", tag = "aliases", params(ResourceName, IfMatch),
    responses((status = 204, description = "Deleted")))]
async fn delete_alias(
    service: App,
    IfMatch(precondition): IfMatch,
    _: Options,
    ResourceName { name }: ResourceName,
) -> Result<StatusCode, Error> {
    service.delete_alias(&name, &precondition).await.map(|()| StatusCode::NO_CONTENT)
}
