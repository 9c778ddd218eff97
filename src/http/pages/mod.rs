//! The web page and the API reference: fixed files that use the API as any client does.

use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use rust_embed::Embed;

use crate::service::NodeRole;

/// Nothing inline, nothing from elsewhere, and no way from a string to markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

#[derive(Embed)]
#[folder = "src/http/pages/assets"]
struct Assets;

#[derive(Embed)]
#[folder = "samples/photos"]
struct SamplePhotos;

const HTML: &str = "text/html; charset=utf-8";

/// The files outside `/assets`: each one's route, media type and content.
const DOCUMENTS: [(&str, &str, &[u8]); 5] = [
    ("/samples/query.jpg", "image/jpeg", include_bytes!("../../../samples/query.jpg")),
    ("/", HTML, include_bytes!("index.html")),
    ("/docs", HTML, include_bytes!("docs.html")),
    ("/samples/sift.npy", "application/x-npy", include_bytes!("../../../samples/sift.npy")),
    ("/samples/query.csv", "text/csv", include_bytes!("../../../samples/query.csv")),
];

/// These need no key, and hold no data. A worker serves none of them.
pub fn routes<S: Clone + Send + Sync + 'static>(role: NodeRole) -> Router<S> {
    let mut router = Router::new();
    if role == NodeRole::Worker {
        return router;
    }
    for (route, media_type, content) in DOCUMENTS {
        router = router.route(route, get(async move || answer(media_type, content)));
    }
    for name in Assets::iter() {
        router =
            router.route(&format!("/assets/{name}"), get(async move || embedded::<Assets>(&name)));
    }
    for name in SamplePhotos::iter() {
        let route = format!("/samples/photos/{name}");
        router = router.route(&route, get(async move || embedded::<SamplePhotos>(&name)));
    }
    router.route("/samples/photos", get(async || Json(SamplePhotos::iter().collect::<Vec<_>>())))
}

fn embedded<Folder: Embed>(name: &str) -> Response {
    let file = Folder::get(name).expect("only embedded files have routes");
    answer(file.metadata.mimetype(), file.data)
}

fn answer(media_type: &str, content: impl IntoResponse) -> Response {
    let headers = [
        (CONTENT_TYPE, media_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-cache"),
    ];
    (headers, content).into_response()
}
