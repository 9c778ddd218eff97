//! The routes that need a key and that a worker node does not serve.

use axum::middleware::from_fn;

use super::common::Routes;
use super::{
    aliases, collections, datasets, exports, jobs, lookups, nearest, overview, pictures, search,
    vocabularies,
};
use crate::http::conditional::check_answer;
use crate::http::hang_up::finish_changes;

pub fn api() -> Routes {
    let changing = jobs::routes()
        .merge(datasets::routes())
        .merge(vocabularies::routes())
        .merge(aliases::routes())
        .merge(collections::routes());
    let exporting = exports::routes().merge(overview::routes());
    changing
        .route_layer(from_fn(finish_changes))
        .merge(exporting.route_layer(from_fn(check_answer)))
        .merge(nearest::routes())
        .merge(lookups::routes())
        .merge(search::routes())
        .merge(pictures::routes())
}
