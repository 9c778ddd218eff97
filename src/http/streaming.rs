//! Answers that are computed as they are sent.
//!
//! The producer has a thread of its own, off the async runtime, which sleeps while the reader
//! is slow.

use std::io::{self, Write};
use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::runtime::Handle;
use tokio::sync::mpsc;

use crate::control::Control;
use crate::service::{CancelOnDrop, Cost, Error, Permit, Service};

/// A chunk that is being filled, those ahead, and those in the connection's own buffer stay within
/// what `Cost::answer` allows for them.
const CHUNK_BYTES: usize = 128 << 10;
const CHUNKS_AHEAD: usize = 2;

enum Message {
    Chunk(Bytes),
    /// The last bytes, or the reason why there are none.
    End(Result<Bytes, Error>),
}

/// Where a producer writes. Writing fails once the caller has left.
pub struct ChunkWriter {
    buffer: Vec<u8>,
    messages: mpsc::Sender<Message>,
    /// For the lookups behind the answer. It is cancelled if the caller leaves.
    pub control: Control,
    permit: Arc<Permit>,
}

impl ChunkWriter {
    /// Waits until the answer's permit holds `cost`, for a producer that has only now learnt it.
    pub fn readmit(&self, service: &Service, cost: Cost) -> Result<(), Error> {
        Handle::current().block_on(service.readmit(&self.permit, cost))
    }

    /// Sends what has been written so far. From then on, the answer can no longer be an error.
    pub fn send(&mut self) -> io::Result<()> {
        let capacity = self.buffer.len();
        let chunk = std::mem::replace(&mut self.buffer, Vec::with_capacity(capacity));
        self.messages
            .blocking_send(Message::Chunk(chunk.into()))
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for ChunkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() == CHUNK_BYTES {
            self.send()?;
        }
        let taken = bytes.len().min(CHUNK_BYTES - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs `producer`, and keeps its `permit` until the answer has been read.
///
/// An answer that fits one chunk is sent whole, with its length. An error after the first chunk
/// breaks the connection, so that it cannot be taken for the end.
pub async fn stream_blocking(
    permit: Permit,
    producer: impl FnOnce(&mut ChunkWriter) -> Result<(), Error> + Send + 'static,
) -> Result<Body, Error> {
    let (messages, mut receiver) = mpsc::channel(CHUNKS_AHEAD);
    let (span, control, permit) = (tracing::Span::current(), permit.control(), Arc::new(permit));
    let reading = (CancelOnDrop(control.clone()), Arc::clone(&permit));
    tokio::task::spawn_blocking(move || {
        let mut writer = ChunkWriter { buffer: Vec::new(), messages, control, permit };
        let end = span.in_scope(|| producer(&mut writer)).map(|()| writer.buffer.into());
        drop(writer.permit);
        // The caller may have left.
        let _ = writer.messages.blocking_send(Message::End(end));
    });
    let first = match next(&mut receiver).await {
        Message::Chunk(first) => first,
        Message::End(whole) => return whole.map(Body::from),
    };
    let rest = stream::unfold(Some((receiver, reading)), |state| async {
        let (mut receiver, reading) = state?;
        Some(match next(&mut receiver).await {
            Message::Chunk(chunk) => (Ok(chunk), Some((receiver, reading))),
            Message::End(last) => (last, None),
        })
    });
    Ok(Body::from_stream(stream::iter([Ok(first)]).chain(rest)))
}

async fn next(receiver: &mut mpsc::Receiver<Message>) -> Message {
    receiver
        .recv()
        .await
        .unwrap_or_else(|| Message::End(Err(Error::internal("an answer's producer panicked"))))
}
