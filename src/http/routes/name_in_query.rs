//! Routes that take the name of an image, a part or an alias as a query parameter.
//!
//! Proxies and clients normalise paths: they merge slashes and resolve `..`, even when those are
//! percent-encoded. A name in a path can then select another resource. A query is forwarded unchanged.

use axum::Extension;
use utoipa::openapi::RefOr;
use utoipa::openapi::path::ParameterIn;

use super::common::Route;
use crate::http::openapi::iter_operations;
use crate::http::params::NameInQuery;

/// Serves the handlers of `route` at `path`, where they read their `ResourceName` from the query.
pub fn move_name_to_query(route: Route, path: &str) -> Route {
    let (schemas, mut paths, handlers) = route;
    for operation in iter_operations(&mut paths) {
        operation.operation_id.get_or_insert_default().push_str("_by_query");
        operation.summary.get_or_insert_default().push_str(", with its name in the query");
        for parameter in operation.parameters.iter_mut().flatten() {
            if let RefOr::T(parameter) = parameter
                && parameter.name == "name"
            {
                parameter.parameter_in = ParameterIn::Query;
            }
        }
    }
    paths.paths = paths.paths.into_values().map(|item| (path.to_owned(), item)).collect();
    (schemas, paths, handlers.layer(Extension(NameInQuery)))
}
