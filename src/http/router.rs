//! The routes of each role, and the middleware around them.

use std::sync::Arc;

use axum::Router;
use axum::http::{Method, Uri};
use axum::middleware::from_fn_with_state;
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::request_id::{MakeRequestUuid, PropagateRequestIdLayer, SetRequestIdLayer};

use super::access::{self, Access};
use super::state::App;
use super::{observe, openapi, pages, problem, routes};
use crate::service::{Code, Error, NodeRole, Service};

pub fn router(service: &Arc<Service>, access: Access) -> Router {
    let keyed = match service.config().role {
        NodeRole::Worker => routes::monitoring(),
        NodeRole::All | NodeRole::Api => routes::monitoring().merge(routes::api()),
    };
    let open = Router::from(openapi::public_routes()).merge(pages::routes(service.config().role));
    assemble(service, access, open.fallback(no_route), keyed)
}

/// For a node whose connections are nearly all busy: it answers probes, and refuses the rest.
pub fn overload_router(service: &Arc<Service>, access: Access) -> Router {
    let refuse = async || {
        Error::new(Code::Busy, "too many requests are open on this node; try again shortly")
    };
    assemble(service, access, Router::from(routes::probes()).fallback(refuse), routes::monitoring())
}

fn assemble(
    service: &Arc<Service>,
    access: Access,
    open: Router<Arc<Service>>,
    keyed: routes::Routes,
) -> Router {
    let access = Arc::new(access);
    let keyed = Router::from(keyed)
        .route_layer(from_fn_with_state(Arc::clone(&access), access::require_key));
    let around = ServiceBuilder::new()
        .layer(SetRequestIdLayer::x_request_id(MakeRequestUuid))
        .layer(PropagateRequestIdLayer::x_request_id())
        .layer(from_fn_with_state(Arc::clone(service), observe::observe))
        .layer(CatchPanicLayer::custom(problem::for_panic))
        .layer(from_fn_with_state(access, access::refuse_other_sites));
    open.merge(keyed)
        .method_not_allowed_fallback(wrong_method)
        .layer(around)
        .with_state(Arc::clone(service))
}

async fn no_route(service: App, uri: Uri) -> Error {
    let cure = match service.config().role {
        NodeRole::Worker => "this node is a worker, so ask an API node",
        NodeRole::All | NodeRole::Api => "/openapi.yaml lists the routes",
    };
    Error::new(Code::RouteNotFound, format!("nothing is served at {}; {cure}", uri.path()))
}

async fn wrong_method(method: Method, uri: Uri) -> Error {
    let detail =
        format!("{} does not take {method}; the Allow header lists what it takes", uri.path());
    Error::new(Code::MethodNotAllowed, detail)
}
