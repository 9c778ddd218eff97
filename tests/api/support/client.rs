//! Requests, and checks on their answers.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use reqwest::Method;
use reqwest::blocking::{Body, RequestBuilder};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{Array, PATIENCE, assert_error_is_documented, text};

#[derive(Clone)]
pub struct Client {
    pub address: SocketAddr,
    http: reqwest::blocking::Client,
}

impl Client {
    pub fn new(address: SocketAddr) -> Self {
        super::install_tls_provider();
        let builder = reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]);
        Self { address, http: builder.timeout(PATIENCE).build().unwrap() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("http://{}{path}", self.address))
    }

    pub fn get(&self, path: &str) -> Reply {
        self.request(Method::GET, path).into()
    }

    pub fn post(&self, path: &str, body: impl Into<Body>) -> Reply {
        self.request(Method::POST, path).body(body).into()
    }

    pub fn post_accepting(&self, media_type: &str, path: &str, body: impl Into<Body>) -> Reply {
        self.request(Method::POST, path).header("accept", media_type).body(body).into()
    }

    pub fn post_with_key(&self, key: &str, path: &str, body: impl Into<Body>) -> Reply {
        self.request(Method::POST, path).header("idempotency-key", key).body(body).into()
    }

    pub fn put(&self, path: &str, body: impl Into<Body>) -> Reply {
        self.request(Method::PUT, path).body(body).into()
    }

    pub fn delete(&self, path: &str) -> Reply {
        self.request(Method::DELETE, path).into()
    }

    /// Queues a job, and returns its path and its vocabulary's.
    #[track_caller]
    pub fn submit(&self, options: &str, body: impl Into<Body>) -> (String, String) {
        let reply = self.post(&format!("/jobs?{options}"), body).status(202);
        (reply.header("location"), format!("/vocab/{}", text(&reply.json()["vocab_id"])))
    }

    /// The job at `path`, once it has ended.
    #[track_caller]
    pub fn ended(&self, path: &str) -> Value {
        self.get(&format!("{path}?wait=60")).ok()
    }

    #[track_caller]
    pub fn await_success(&self, path: &str) -> Value {
        let job = self.ended(path);
        assert_eq!(job["state"], "succeeded", "{job}");
        job
    }

    /// Builds a vocabulary, and returns its path.
    #[track_caller]
    pub fn build(&self, options: &str, body: impl Into<Body>) -> String {
        let (job, vocabulary) = self.submit(options, body);
        self.await_success(&job);
        vocabulary
    }

    /// Imports a vocabulary, and returns its path.
    #[track_caller]
    pub fn import(&self, options: &str, body: impl Into<Body>) -> String {
        self.post(&format!("/vocab?{options}"), body).status(201).header("location")
    }

    #[track_caller]
    pub fn download(&self, path: &str) -> Vec<u8> {
        self.get(path).status(200).body
    }

    #[track_caller]
    pub fn array(&self, path: &str) -> Array {
        Array::parse(&self.download(path))
    }

    #[track_caller]
    pub fn items(&self, path: &str) -> Vec<Value> {
        self.get(path).ok()["items"].as_array().unwrap().clone()
    }

    /// The value of the series that starts so, or 0 if there is none yet.
    pub fn metric(&self, series: &str) -> f64 {
        let all = String::from_utf8(self.download("/metrics")).unwrap();
        let line = all.lines().find(|line| line.starts_with(series));
        line.map_or(0.0, |line| line.rsplit(' ').next().unwrap().parse().unwrap())
    }

    /// Opens a connection and sends a request's head, with `headers` each ending in CRLF.
    pub fn begin(&self, method: &str, path: &str, headers: &str) -> Wire {
        self.connect().send(format!(
            "{method} {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{headers}\r\n"
        ))
    }

    pub fn connect(&self) -> Wire {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Wire(stream)
    }
}

/// A bare connection, for requests that stop half way.
pub struct Wire(pub TcpStream);

impl Wire {
    pub fn send(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.write_all(bytes.as_ref()).unwrap();
        self
    }

    /// All that the service sends before it closes the connection.
    pub fn rest(mut self) -> String {
        let mut bytes = Vec::new();
        self.0.read_to_end(&mut bytes).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> String {
        let answer = self.rest();
        assert!(answer.starts_with(&format!("HTTP/1.1 {status} ")), "{answer}");
        answer
    }
}

pub struct Reply {
    pub code: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl From<RequestBuilder> for Reply {
    fn from(request: RequestBuilder) -> Self {
        let (client, request) = request.build_split();
        let request = request.unwrap();
        let method = request.method().clone();
        let path = request.url().path().to_owned();
        let response = client.execute(request).unwrap();
        let (code, headers) = (response.status().as_u16(), response.headers().clone());
        let body: Vec<u8> = response.bytes().unwrap().into();
        // The response to `HEAD`, or to a request that cannot be parsed, has no body.
        if code >= 400 && !body.is_empty() {
            assert_error_is_documented(&method, &path, &serde_json::from_slice(&body).unwrap());
        }
        Self { code, headers, body }
    }
}

impl Reply {
    #[track_caller]
    pub fn status(self, expected: u16) -> Self {
        assert_eq!(self.code, expected, "{}", String::from_utf8_lossy(&self.body));
        self
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> String {
        self.headers[name].to_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        self.status(200).json()
    }

    #[track_caller]
    pub fn array(self) -> Array {
        Array::parse(&self.status(200).body)
    }

    /// Checks that this is a problem of that status and code, whose detail has all the `mentions`.
    #[track_caller]
    pub fn problem(self, status: u16, code: &str, mentions: &[&str]) -> Self {
        let reply = self.status(status);
        assert_eq!(reply.header("content-type"), "application/problem+json");
        let problem = reply.json();
        assert!(problem["code"] == code && problem["status"] == status, "{problem}");
        for mention in mentions {
            assert!(text(&problem["detail"]).contains(mention), "{problem} lacks {mention:?}");
        }
        reply
    }
}
