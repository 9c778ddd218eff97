//! Receiving a request's body, plain or as a form of files, within its limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::header::{CONTENT_TYPE, USER_AGENT};
use bytes::Bytes;
use bytesize::ByteSize;
use futures_util::{StreamExt, stream};

use super::body_options::BodyOptions;
use super::params::OptionNames;
use crate::descriptors::MAX_IMAGES;
use crate::formats::{MAX_NAME_BYTES, ReadOptions};
use crate::service::{BodyHints, BodyValues, Code, Decoded, Error, Service, Spool};

/// The form parser keeps in memory whatever it has read and not yet handed out.
const MAX_FORM_BACKLOG: usize = 2 << 20;

/// curl's `-d` drops line ends, and sends nothing at all for a file that is missing.
const CURL_ADVICE: &str = "with curl, send a file as --data-binary @FILE, not with -d";

/// A body that has not been read yet, so that a request's options can be refused first.
pub struct Incoming {
    service: Arc<Service>,
    length: Option<u64>,
    content_type: String,
    hints: BodyHints,
    query: String,
    body: Body,
}

impl FromRequest<Arc<Service>> for Incoming {
    type Rejection = Error;

    async fn from_request(request: Request, service: &Arc<Service>) -> Result<Self, Error> {
        let (mut parts, body) = request.into_parts();
        let (length, limit) = (body.size_hint().exact(), service.config().max_upload);
        if length > Some(limit) {
            return Err(too_large(limit));
        }
        let content_type = parts.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let content_type = content_type.unwrap_or_default().to_owned();
        let agent = parts.headers.get(USER_AGENT).map(|agent| agent.as_bytes());
        let is_curl = content_type == "application/x-www-form-urlencoded"
            || agent.is_some_and(|agent| agent.starts_with(b"curl/"));
        let OptionNames(option_names) = parts.extensions.remove().unwrap_or_default();
        let hints = BodyHints {
            advice_if_mangled: is_curl.then_some(CURL_ADVICE),
            values: Arc::new(BodyValues::new(option_names)),
            ..Default::default()
        };
        let query = parts.uri.query().unwrap_or_default().to_owned();
        Ok(Self { service: Arc::clone(service), length, content_type, hints, query, body })
    }
}

impl Incoming {
    /// Gives a plain body the name that its caller chose, whose extension may tell its format.
    pub fn named(mut self, name: Option<&str>) -> Self {
        self.hints.name = name.unwrap_or_default().to_owned();
        self
    }

    /// Makes a plain body the image `name`, as a file in a form is.
    pub fn of_image(mut self, name: &str) -> Self {
        self.hints.is_image = true;
        self.named(Some(name))
    }

    /// The options in this body. A route that receives it must check them after decoding.
    pub fn options(&self) -> BodyOptions {
        BodyOptions { query: self.query.clone(), values: Arc::clone(&self.hints.values) }
    }

    /// Receives and decodes rows that are to be stored.
    pub async fn decode_upload(self, read: ReadOptions) -> Result<(Decoded, BodyOptions), Error> {
        let service = Arc::clone(&self.service);
        let body_options = self.options();
        let decoded = service.decode(self.receive_upload().await?, read).await;
        Ok((decoded.map_err(|error| body_options.explain_error(error))?, body_options))
    }

    /// Receives rows that are to be stored.
    pub async fn receive_upload(self) -> Result<Spool, Error> {
        let spool = self.service.spool_upload(self.length, self.hints.clone()).await?;
        self.receive(spool).await
    }

    /// Receives rows that are to be looked up.
    pub async fn receive_queries(self) -> Result<Spool, Error> {
        let spool = self.service.spool_queries(self.length, self.hints.clone()).await?;
        self.receive(spool).await
    }

    /// Rejects any body, giving the `reason` and the options that it may have been meant to carry.
    pub async fn require_empty(self, reason: &str) -> Result<(), Error> {
        let names = self.hints.values.option_names().join(", ");
        match self.chunks().next().await? {
            None => Ok(()),
            Some(_) => Err(Error::invalid_parameter(format!(
                "{reason}; send no body, and put options in the URL's query ({names})"
            ))),
        }
    }

    /// Refuses a body, and options for reading one, beside a `parameter` that names stored rows.
    pub async fn refuse_with(self, parameter: &str, read: &ReadOptions) -> Result<(), Error> {
        let reason = format!("{parameter} brings its own rows");
        if *read != ReadOptions::default() {
            return Err(Error::invalid_parameter(format!(
                "{reason}; send no body with it, and no option for reading one, such as format, dim or array"
            )));
        }
        self.require_empty(&reason).await
    }

    async fn receive(self, mut spool: Spool) -> Result<Spool, Error> {
        match multer::parse_boundary(&self.content_type) {
            Ok(boundary) => {
                let options = self.options();
                receive_form(self.chunks(), boundary, &mut spool, &options.values)
                    .await
                    .map_err(|error| options.explain_error(error))?;
            }
            Err(_) => {
                let mut chunks = self.chunks();
                spool.begin(None).await?;
                while let Some(chunk) = chunks.next().await? {
                    spool.write(&chunk).await?;
                }
            }
        }
        Ok(spool)
    }

    fn chunks(self) -> Chunks {
        let config = self.service.config();
        let (limit, idle_timeout) = (config.max_upload, config.limits.idle_timeout);
        Chunks { stream: self.body.into_data_stream(), received: 0, limit, idle_timeout }
    }
}

struct Chunks {
    stream: BodyDataStream,
    received: u64,
    limit: u64,
    idle_timeout: Duration,
}

impl Chunks {
    async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        let next =
            tokio::time::timeout(self.idle_timeout, self.stream.next()).await.map_err(|_| {
                let detail =
                    format!("no part of the body came for {:?}; send it again", self.idle_timeout);
                Error::new(Code::RequestTimeout, detail)
            })?;
        let chunk = next.transpose().map_err(|error| {
            Error::new(
                Code::MalformedRequest,
                format!("the body broke off ({error}); send it again"),
            )
        })?;
        self.received += chunk.as_ref().map_or(0, Bytes::len) as u64;
        if self.received > self.limit { Err(too_large(self.limit)) } else { Ok(chunk) }
    }
}

fn too_large(limit: u64) -> Error {
    let cure = "send it in parts to a dataset, or raise --max-upload";
    Error::new(Code::TooLarge, format!("the body is over the limit of {}; {cure}", ByteSize(limit)))
}

async fn receive_form(
    chunks: Chunks,
    boundary: String,
    spool: &mut Spool,
    values: &BodyValues,
) -> Result<(), Error> {
    let backlog = &AtomicUsize::new(0);
    let source = stream::try_unfold(chunks, |mut chunks| async move {
        // The parser reads for as long as bytes are at hand, unless it is made to pause.
        tokio::task::yield_now().await;
        let Some(chunk) = chunks.next().await? else { return Ok(None) };
        if backlog.fetch_add(chunk.len(), Ordering::Relaxed) > MAX_FORM_BACKLOG {
            return Err(bad_form("no part begins where one should"));
        }
        Ok(Some((chunk, chunks)))
    });
    let mut form = multer::Multipart::new(source, boundary);
    let mut files = 0;
    while let Some(mut field) = form.next_field().await.map_err(form_error)? {
        let option_name = values.option_names().iter().find(|&&name| field.name() == Some(name));
        if let (Some(name), None) = (option_name, field.file_name()) {
            let mut value = Vec::new();
            while let Some(chunk) = field.chunk().await.map_err(form_error)? {
                backlog.store(0, Ordering::Relaxed);
                value.extend(chunk.iter().take(MAX_NAME_BYTES + 1 - value.len()));
            }
            values.insert(name, &String::from_utf8_lossy(&value));
            continue;
        }
        files += 1;
        if files > MAX_IMAGES {
            return Err(Error::new(
                Code::InvalidFile,
                format!("at most {MAX_IMAGES} files are accepted"),
            ));
        }
        spool.begin(Some(file_name(&field)?)).await?;
        while let Some(chunk) = field.chunk().await.map_err(form_error)? {
            backlog.store(0, Ordering::Relaxed);
            spool.write(&chunk).await?;
        }
    }
    if files == 0 { Err(bad_form("it has no files")) } else { Ok(()) }
}

fn file_name(field: &multer::Field<'_>) -> Result<String, Error> {
    match field.file_name() {
        Some(name) if name.len() <= MAX_NAME_BYTES => Ok(name.to_owned()),
        Some(name) => Err(Error::new(
            Code::InvalidFile,
            format!("a file's name has {} bytes; an image's may have {MAX_NAME_BYTES}", name.len()),
        )),
        None => Err(Error::invalid_parameter(format!(
            "the form's field `{}` has no file name; send files in the form and options in the URL's query",
            field.name().unwrap_or_default()
        ))),
    }
}

fn form_error(error: multer::Error) -> Error {
    match error {
        multer::Error::StreamReadFailed(cause) => match cause.downcast::<Error>() {
            Ok(own) => *own,
            Err(cause) => {
                cause.downcast::<multer::Error>().map_or_else(bad_form, |inner| form_error(*inner))
            }
        },
        other => bad_form(other),
    }
}

fn bad_form(cause: impl std::fmt::Display) -> Error {
    let cure = "send each file as a part with a file name";
    Error::new(Code::MalformedRequest, format!("the form cannot be read: {cause}; {cure}"))
}
