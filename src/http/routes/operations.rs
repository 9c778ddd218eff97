//! Probes and metrics.

use axum::Json;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::common::Routes;
use crate::http::App;
use crate::service::Error;

/// The probes, which need no key.
pub fn probes() -> Routes {
    Routes::new().routes(routes!(check_health)).routes(routes!(check_readiness))
}

/// The routes that need a key and that every role serves.
pub fn monitoring() -> Routes {
    Routes::new().routes(routes!(get_metrics))
}

#[derive(Serialize, ToSchema)]
struct Health {
    #[schema(example = "ok")]
    status: &'static str,
}

/// Check that the process is alive
#[utoipa::path(get, path = "/healthz", tag = "operations",
    responses((status = 200, description = "It is", body = Health)))]
async fn check_health() -> Json<Health> {
    Json(Health { status: "ok" })
}

/// Check that the node can serve
///
/// Fails with 503 while the database or the file store does not answer, and during shutdown.
#[utoipa::path(get, path = "/readyz", tag = "operations",
    responses((status = 200, description = "It can", body = Health)))]
async fn check_readiness(service: App) -> Result<Json<Health>, Error> {
    service.ready().await?;
    Ok(check_health().await)
}

/// Get this node's metrics
#[utoipa::path(get, path = "/metrics", tag = "operations",
    responses((status = 200, description = "Prometheus' text format", body = String,
        content_type = "text/plain")))]
async fn get_metrics(service: App) -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/plain; version=0.0.4")], service.render_metrics().await)
}
