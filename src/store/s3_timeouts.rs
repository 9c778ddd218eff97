//! Time-outs for S3 that cut a silent transfer and spare a slow one.

use std::time::Duration;

use async_trait::async_trait;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};
use tokio::time::timeout;

/// How long the store may be silent.
const SILENCE: Duration = Duration::from_secs(30);
/// An upload gets time for its bytes at this rate. Its progress cannot be watched, since socket
/// buffers and proxies swallow megabytes at once. TCP's own time-outs notice a dead peer sooner.
const SLOWEST_BYTES_PER_SECOND: u64 = 10_000;

#[derive(Debug)]
pub(super) struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        // A large file may take any time, so long as its bytes keep coming.
        let options = options.clone().with_timeout_disabled();
        let connect = |options| ReqwestConnector::default().connect(&options);
        Ok(HttpClient::new(Clients {
            uploads: connect(options.clone().with_read_timeout_disabled())?,
            others: connect(options.with_read_timeout(SILENCE))?,
        }))
    }
}

/// reqwest's read time-out runs while a request is still being sent, so uploads do without it.
#[derive(Debug)]
struct Clients {
    uploads: HttpClient,
    others: HttpClient,
}

#[async_trait]
impl HttpService for Clients {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if request.method() != "PUT" {
            return self.others.execute(request).await;
        }
        let bytes = request.body().content_length() as u64;
        let upload = async {
            let (head, body) = self.uploads.execute(request).await?.into_parts();
            Ok(HttpResponse::from_parts(head, body.bytes().await?.into()))
        };
        timeout(SILENCE + Duration::from_secs(bytes / SLOWEST_BYTES_PER_SECOND), upload)
            .await
            .map_err(|elapsed| HttpError::new(HttpErrorKind::Timeout, elapsed))?
    }
}
