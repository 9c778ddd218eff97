//! A change is carried through even if its caller hangs up.

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;

use crate::service::Error;

/// A handler's future is dropped when its caller has gone, which could stop a change between its
/// commit and the steps that follow. So a request that changes anything gets a task of its own.
pub async fn finish_changes(request: Request, next: Next) -> Result<Response, Error> {
    if request.method().is_safe() {
        return Ok(next.run(request).await);
    }
    tokio::spawn(next.run(request).in_current_span()).await.map_err(Error::internal)
}
