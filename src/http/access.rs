//! Who may do what: API keys and, where there are none, a guard against other sites' pages.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method};
use axum::middleware::Next;
use axum::response::Response;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::service::{Code, Error};

/// The routes that take a POST and yet change nothing.
const READING_POSTS: [&str; 7] = [
    "/collections/{id}/search",
    "/vocab/{id}/nearest",
    "/vocab/{id}/nearest.npy",
    "/vocab/{id}/encode",
    "/vocab/{id}/encode.npy",
    "/vocab/{id}/encode.npz",
    "/vocab/{id}/evaluate",
];

/// Keys are compared by their hashes, so that not even their length shows in the timing.
type KeyHash = [u8; 32];

fn hash(key: &[u8]) -> KeyHash {
    Sha256::digest(key).into()
}

/// The rules for callers. It has no `Debug`, to keep keys out of logs.
#[derive(Clone)]
pub struct Access {
    api_key: Option<KeyHash>,
    read_key: Option<KeyHash>,
    loopback_only: bool,
}

impl Access {
    /// The rules for a service that listens on `address`.
    pub fn new(api_key: Option<&str>, read_key: Option<&str>, address: IpAddr) -> Self {
        let [api_key, read_key] =
            [api_key, read_key].map(|key| key.map(|key| hash(key.as_bytes())));
        Self { api_key, read_key, loopback_only: address.to_canonical().is_loopback() }
    }

    /// Whether anyone on the network could use the service.
    pub fn is_open_to_all(&self) -> bool {
        !self.has_key() && !self.loopback_only
    }

    fn has_key(&self) -> bool {
        self.api_key.is_some() || self.read_key.is_some()
    }

    fn check_key(&self, headers: &HeaderMap, only_reads: bool) -> Result<(), Error> {
        if !self.has_key() {
            return Ok(());
        }
        let given = bearer_token(headers).map(hash).ok_or_else(|| {
            Error::new(Code::Unauthorized, "a key is needed; send it as Authorization: Bearer KEY")
        })?;
        let matches = |key: Option<KeyHash>| key.is_some_and(|key| key.ct_eq(&given).into());
        match (matches(self.api_key), matches(self.read_key)) {
            (true, _) => Ok(()),
            (false, true) if only_reads => Ok(()),
            (false, true) => Err(Error::new(
                Code::ReadOnlyKey,
                "the read key allows only reads, lookups, encodings and searches; use the API key",
            )),
            (false, false) => Err(Error::new(Code::Unauthorized, "the key is wrong; check it")),
        }
    }

    /// Refuses cross-site requests, which show in `Origin`, and DNS rebinding, which shows in `Host`.
    fn check_site(&self, headers: &HeaderMap) -> Result<(), Error> {
        if self.has_key() {
            return Ok(());
        }
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(HOST);
        let is_own = |origin: &str| {
            origin
                .split_once("://")
                .zip(host)
                .is_some_and(|((_, site), host)| site.eq_ignore_ascii_case(host))
        };
        let foreign = match text(ORIGIN) {
            _ if self.loopback_only && !host.is_none_or(is_loopback) => "Host",
            Some(origin) if !is_own(origin) => "Origin",
            _ => return Ok(()),
        };
        let cure = "set --api-key to allow it";
        Err(Error::new(
            Code::ForeignOrigin,
            format!("the {foreign} header names another site; {cure}"),
        ))
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, token) =
        headers.get(AUTHORIZATION)?.as_bytes().split_at_checked("bearer ".len())?;
    scheme.eq_ignore_ascii_case(b"bearer ").then(|| token.trim_ascii())
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let address = authority.host().trim_matches(['[', ']']).parse::<IpAddr>();
        authority.host().eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|address| address.to_canonical().is_loopback())
    })
}

pub async fn refuse_other_sites(
    access: State<Arc<Access>>,
    request: Request,
    next: Next,
) -> Result<Response, Error> {
    access.check_site(request.headers())?;
    Ok(next.run(request).await)
}

/// Whether a request changes nothing, so that the read key allows it.
pub fn is_read_only(method: &Method, route: &str) -> bool {
    method.is_safe() || method == Method::POST && READING_POSTS.contains(&route)
}

pub async fn require_key(
    access: State<Arc<Access>>,
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response, Error> {
    access.check_key(request.headers(), is_read_only(request.method(), route.as_str()))?;
    Ok(next.run(request).await)
}
