//! Telling a caller that has gone from one that has only closed its sending half.
//!
//! Both send the same FIN. They differ once they are sent something: a closed socket answers with a
//! reset. So while a handler is still working, the first bytes of its status line are sent ahead,
//! and left out when hyper writes them. A client receives the same bytes as ever, which an interim
//! 1xx answer could not promise.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};
use tokio::net::TcpStream;
use tokio::net::tcp::ReadHalf;
use tokio::time::sleep;

use super::Slot;
use super::activity::{Activity, Phase};

/// How every answer begins, in HTTP/1.0 and 1.1.
const STATUS_START: &[u8; 7] = b"HTTP/1.";
/// When each of those bytes is sent, in milliseconds after the FIN. A quick answer is left whole. A
/// TCP proxy takes up to three bytes to pass a reset on. The last are for a caller that leaves later.
const PROBE_TIMES: [u64; STATUS_START.len()] = [150, 300, 450, 600, 3_000, 10_000, 30_000];
/// See [`has_left_stalled_answer`].
const STALL: Duration = Duration::from_millis(500);
const WATCH_PERIOD: Duration = Duration::from_millis(50);

/// A connection as hyper reads and writes it. [`caller_gone`] uses the stream at the same time.
pub struct Socket<'a> {
    reader: ReadHalf<'a>,
    writer: &'a TcpStream,
    activity: &'a Activity,
}

impl<'a> Socket<'a> {
    pub fn new(reader: ReadHalf<'a>, writer: &'a TcpStream, slot: &'a Slot) -> Self {
        Self { reader, writer, activity: &slot.activity }
    }
}

impl AsyncRead for Socket<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let mut state = self.activity.state();
        state.read_buffer = state.read_buffer.max(buffer.capacity());
        drop(state);
        Pin::new(&mut self.reader).poll_read(context, buffer)
    }
}

impl AsyncWrite for Socket<'_> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let mut state = self.activity.state();
        state.flushed = None;
        if state.sent_ahead > 0 {
            let skipped = state.sent_ahead.min(slices.iter().map(|slice| slice.len()).sum());
            state.sent_ahead -= skipped;
            return Poll::Ready(Ok(skipped));
        }
        drop(state);
        loop {
            ready!(self.writer.poll_write_ready(context))?;
            match self.writer.try_write_vectored(slices) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                written => return Poll::Ready(written),
            }
        }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper calls this whenever it has written all that it has.
    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.activity.state().flushed.get_or_insert_with(Instant::now);
        self.activity.advance(Phase::Ending, Phase::Idle);
        Poll::Ready(Ok(()))
    }

    /// The stream's owner shuts it down, once hyper is done.
    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

/// Completes, with the sign of it, when the caller can no longer receive an answer.
pub async fn caller_gone(stream: &TcpStream, slot: &Slot) -> io::Error {
    let Err(sign) = watch(stream, &slot.activity).await;
    sign
}

async fn watch(stream: &TcpStream, activity: &Activity) -> io::Result<std::convert::Infallible> {
    // Bytes that hyper has yet to read make the stream ready too.
    while !stream.ready(Interest::READABLE).await?.is_read_closed() {
        sleep(WATCH_PERIOD).await;
    }
    let fin = Instant::now();
    loop {
        if let Some(reset) = stream.take_error()? {
            return Err(reset);
        }
        if has_left_stalled_answer(activity, fin) {
            return Err(io::ErrorKind::ConnectionAborted.into());
        }
        probe_if_due(stream, activity, fin)?;
        sleep(WATCH_PERIOD).await;
    }
}

fn probe_if_due(stream: &TcpStream, activity: &Activity, fin: Instant) -> io::Result<()> {
    let mut state = activity.state();
    // Only then is a status line the next thing that hyper will write.
    let is_between_answers = state.phase == Phase::Handling && state.flushed.is_some();
    let waited = fin.max(state.since).elapsed();
    let due = PROBE_TIMES.get(state.sent_ahead).map(|&time| Duration::from_millis(time));
    if is_between_answers && due.is_some_and(|due| waited >= due) {
        match stream.try_write(&STATUS_START[state.sent_ahead..][..1]) {
            Ok(sent) => state.sent_ahead += sent,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// An answer under way is its own probe, unless it has nothing to send. Then the time of the FIN
/// decides: a client that half-closes does so right after its request, not well into the answer.
fn has_left_stalled_answer(activity: &Activity, fin: Instant) -> bool {
    let state = activity.state();
    state.phase == Phase::Answering
        && fin > state.since + STALL
        && state.flushed.is_some_and(|flushed| flushed < fin && fin.elapsed() > STALL)
}

#[cfg(test)]
mod tests {
    use axum::response::Response;
    use tokio::io::AsyncWriteExt;
    use tokio::net::TcpListener;
    use tokio::time::timeout;

    use super::*;
    use crate::http::connection::Capacity;

    /// Whether a caller counts as gone whose FIN comes so long into an answer that sends nothing.
    async fn is_gone(fin_after: Duration) -> io::Result<bool> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let mut client = TcpStream::connect(listener.local_addr()?).await?;
        let (stream, _) = listener.accept().await?;
        let slot = Capacity::new(1).admit().await;
        let _answer = slot.begin_answer(Response::default());
        sleep(fin_after).await;
        client.shutdown().await?;
        Ok(timeout(4 * STALL, caller_gone(&stream, &slot)).await.is_ok())
    }

    #[tokio::test]
    async fn in_a_stalled_answer_only_a_late_fin_is_a_hang_up() -> io::Result<()> {
        assert_eq!(tokio::try_join!(is_gone(Duration::ZERO), is_gone(2 * STALL))?, (false, true));
        Ok(())
    }
}
