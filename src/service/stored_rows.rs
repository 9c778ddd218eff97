//! Reading the stored rows of a vocabulary or a dataset piece by piece, in bounded memory.
//!
//! A task on the async runtime opens the files and reads ahead, while a blocking thread computes.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::time::sleep;
use tracing::Instrument;

use super::storage::RETRY_DELAY;
use super::{Code, Error, Service, blocking};
use crate::control::Control;
use crate::descriptors::Shape;
use crate::store::{FileReader, FileRef, FileRole, Page};
use crate::vocabulary::file::{PIECE_BYTES, RowsReader};
use crate::vocabulary::{self, Piece, RowStream};

const FILES_PER_PAGE: u32 = 1000;
/// Small files are opened several at once, to hide the store's latency. A large one would leave the
/// connections of the others idle for too long.
const FILES_AT_ONCE: usize = 8;
const SMALL_FILE_BYTES: u64 = 8 << 20;
const PIECES_AHEAD: usize = 2;
/// How soon reading stops after it is cancelled.
const CANCEL_PERIOD: Duration = Duration::from_millis(100);

/// What to do while the database or the file store is unavailable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnOutage {
    Fail,
    /// Go on from the same row once it is back.
    Wait,
}

/// The rows of an owner's files, in the order of their names. Reading them blocks, so it belongs
/// off the async runtime.
#[derive(Clone)]
pub struct StoredRows {
    service: Arc<Service>,
    owner: String,
    shape: Shape,
    on_outage: OnOutage,
    control: Control,
    runtime: Handle,
    span: tracing::Span,
}

/// A file that is being read.
struct OpenFile {
    file_ref: FileRef,
    /// Absent before the first read, and after one that failed.
    reader: Option<RowsReader<FileReader>>,
    pieces_read: usize,
}

impl StoredRows {
    /// The rows must have this `shape`. Reading ends with an error once `control` is cancelled.
    pub fn new(
        service: &Arc<Service>,
        owner: &str,
        shape: Shape,
        on_outage: OnOutage,
        control: &Control,
    ) -> Self {
        Self {
            service: Arc::clone(service),
            owner: owner.to_owned(),
            shape,
            on_outage,
            control: control.clone(),
            runtime: Handle::current(),
            span: tracing::Span::current(),
        }
    }

    /// The most memory that reading rows of this shape takes: the pieces that are being read, waiting
    /// or in use.
    pub fn memory(shape: Shape) -> u64 {
        shape.size_in_bytes().min(((FILES_AT_ONCE + PIECES_AHEAD + 2) * PIECE_BYTES) as u64)
    }

    async fn send_all(&self, pieces: &mpsc::Sender<Result<Piece, Error>>) -> Result<(), Error> {
        let mut page = Page { after: None, limit: FILES_PER_PAGE };
        let (mut listed, mut rows) = (0, 0);
        loop {
            let file_refs = self.list(&page).await?;
            let is_last = file_refs.len() <= FILES_PER_PAGE as usize;
            page.after = file_refs.last().map(|last| last.name.clone());
            listed += file_refs.len() as u64;
            let are_small = self.shape.size_in_bytes() <= SMALL_FILE_BYTES * listed;
            let begin = |file_ref| async move {
                let mut file = OpenFile { file_ref, reader: None, pieces_read: 0 };
                self.read(&mut file).await.map(|first| (first, file))
            };
            let at_once = if are_small { FILES_AT_ONCE } else { 1 };
            let mut files = stream::iter(file_refs).map(begin).buffered(at_once);
            while let Some((mut piece, mut file)) = files.try_next().await? {
                loop {
                    rows += piece.rows.rows();
                    pieces.send(Ok(piece)).await.map_err(|_| vocabulary::Error::Cancelled)?;
                    if file.reader.as_ref().is_some_and(RowsReader::is_finished) {
                        break;
                    }
                    piece = self.read(&mut file).await?;
                }
            }
            if is_last {
                return if rows == self.shape.rows { Ok(()) } else { Err(missing_rows()) };
            }
        }
    }

    async fn list(&self, page: &Page) -> Result<Vec<FileRef>, Error> {
        loop {
            let listed = async {
                let mut session = self.service.store.database.read().await?;
                session.file_refs(&self.owner, FileRole::Rows, page).await
            };
            match listed.await {
                Ok(file_refs) => return Ok(file_refs),
                Err(error) => self.wait_out(error.into()).await?,
            }
        }
    }

    async fn read(&self, file: &mut OpenFile) -> Result<Piece, Error> {
        loop {
            match file.read(&self.service).await {
                Ok(piece) => return Ok(piece),
                Err(error) => self.wait_out(error).await?,
            }
        }
    }

    /// Returns after a pause if the step that failed should be tried again.
    async fn wait_out(&self, error: Error) -> Result<(), Error> {
        if error.code != Code::Unavailable || self.on_outage == OnOutage::Fail {
            return Err(error);
        }
        sleep(RETRY_DELAY).await;
        Ok(())
    }

    async fn cancelled(&self) {
        while self.control.check().is_ok() {
            sleep(CANCEL_PERIOD).await;
        }
    }
}

impl RowStream for StoredRows {
    type Error = Error;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn pieces(&self) -> impl Iterator<Item = Result<Piece, Error>> {
        let (rows, (sender, mut receiver)) = (self.clone(), mpsc::channel(PIECES_AHEAD));
        let read_ahead = async move {
            let sent = tokio::select! {
                sent = rows.send_all(&sender) => sent,
                () = rows.cancelled() => Err(vocabulary::Error::Cancelled.into()),
                () = sender.closed() => Ok(()),
            };
            if let Err(error) = sent {
                // The receiver may have gone.
                let _ = sender.send(Err(error)).await;
            }
        };
        self.runtime.spawn(read_ahead.instrument(self.span.clone()));
        std::iter::from_fn(move || receiver.blocking_recv())
    }
}

impl OpenFile {
    /// The next piece. After a failure the file is opened again, and read up to where it was.
    async fn read(&mut self, service: &Service) -> Result<Piece, Error> {
        let skipped = self.pieces_read;
        let (reader, piece) = match self.reader.take() {
            Some(reader) => blocking(move || read_after(reader, 0)).await?,
            None => {
                let input = service.store.files.open(&self.file_ref.file).await?;
                blocking(move || read_after(RowsReader::new(input)?, skipped)).await?
            }
        };
        // A part of a dataset is one image, unless it names its own. An upload has no name.
        let begins_image = skipped == 0 && !self.file_ref.name.is_empty() && !reader.has_images();
        let image_rows = if begins_image { vec![reader.total_rows()] } else { piece.image_rows };
        (self.reader, self.pieces_read) = (Some(reader), skipped + 1);
        Ok(Piece { rows: piece.rows, image_rows })
    }
}

/// The piece that follows the next `skipped` ones.
fn read_after(
    mut reader: RowsReader<FileReader>,
    skipped: usize,
) -> Result<(RowsReader<FileReader>, Piece), Error> {
    reader.by_ref().take(skipped).try_for_each(|piece| piece.map(drop))?;
    let piece = reader.next().ok_or_else(missing_rows)??;
    Ok((reader, piece))
}

fn missing_rows() -> Error {
    Error::damaged("rows are missing")
}
