//! Rows that are read piece by piece, because they may not fit in memory.

use crate::batches::batch_len;
use crate::descriptors::{Descriptors, DescriptorsView, Row, Shape, Values};
use crate::error::{Error, RowsError};

/// Rows are looked up in batches of at most this many values, and at most this many rows.
const VALUES_PER_BATCH: u64 = 1 << 20;
const MAX_BATCH_ROWS: usize = 1 << 16;

/// Some consecutive rows of a [`RowStream`].
#[derive(Debug, Clone, PartialEq)]
pub struct Piece {
    /// The rows, with their rounding. Any image boundaries in them are ignored.
    pub rows: Descriptors,
    /// How many rows each of the stream's next images has. These need not end where the piece does.
    pub image_rows: Vec<usize>,
}

/// Keeps the sizes of the images, and drops their names.
impl From<Descriptors> for Piece {
    fn from(rows: Descriptors) -> Self {
        let image_rows = rows.images().unwrap_or_default().iter().map(|image| image.rows).collect();
        Self { rows: rows.without_images(), image_rows }
    }
}

impl Piece {
    /// Makes all the rows one image, unless they have images of their own.
    pub fn of_images(rows: Descriptors) -> Self {
        match rows.images() {
            Some(_) => rows.into(),
            None => Self { image_rows: vec![rows.rows()], rows },
        }
    }
}

/// Rows that can be read from the start several times. How they are divided into pieces changes no
/// result.
///
/// ```
/// use visword_core::descriptors::{Descriptors, Shape};
/// use visword_core::vocabulary::{Piece, RowStream};
/// use visword_core::{Control, Error, Vocabulary};
///
/// /// A hundred images of three rows each.
/// struct Photos;
///
/// impl RowStream for Photos {
///     type Error = Error;
///
///     fn shape(&self) -> Shape {
///         Shape { rows: 300, dim: 1, bytes: true }
///     }
///
///     fn pieces(&self) -> impl Iterator<Item = Result<Piece, Error>> {
///         (0..100).map(|photo| Ok(Piece::of_images(Descriptors::from_bytes(1, vec![photo; 3])?)))
///     }
/// }
///
/// let plan = Vocabulary::builder().words(4).sample(50).plan(Photos.shape())?;
/// let built = plan.build_streamed(&Photos, None, &Control::new())?;
/// assert_eq!(built.vocabulary.idf().unwrap().len(), 4);
/// assert_eq!(built.labels.sizes(4).iter().sum::<usize>(), 300);
/// # Ok::<(), Error>(())
/// ```
pub trait RowStream {
    /// Why reading failed. Whatever reads the stream reports its own errors as this too.
    type Error: From<Error>;

    /// The shape of all the pieces together.
    fn shape(&self) -> Shape;

    /// Reads the rows from the start. The iterator may be dropped early, and is after an error.
    fn pieces(&self) -> impl Iterator<Item = Result<Piece, Self::Error>>;
}

/// How many rows of `dim` columns are looked up at once.
pub(super) fn batch_rows(dim: usize) -> usize {
    batch_len(VALUES_PER_BATCH, dim as u64, 1..=MAX_BATCH_ROWS)
}

/// Visits every piece with the number of its first row. Refuses a stream that does not have the
/// shape that it claims.
pub(super) fn for_each_piece<S: RowStream>(
    stream: &S,
    mut visit: impl FnMut(usize, Piece) -> Result<(), Error>,
) -> Result<(), S::Error> {
    let (shape, mut seen) = (stream.shape(), 0);
    let other_rows = |found| Error::from(RowsError::OtherRows { found, expected: shape.rows });
    for piece in stream.pieces() {
        let piece = piece?;
        let (rows, dim) = (piece.rows.rows(), piece.rows.dim());
        if rows > 0 && dim != shape.dim {
            return Err(Error::from(RowsError::Width { found: dim, expected: shape.dim }).into());
        }
        if seen + rows > shape.rows {
            return Err(other_rows(seen + rows).into());
        }
        visit(seen, piece)?;
        seen += rows;
    }
    if seen == shape.rows { Ok(()) } else { Err(other_rows(seen).into()) }
}

/// Visits every row, in batches of at most [`batch_rows`]. Small pieces are joined, since lookups
/// are fastest by the thousand.
pub(super) fn for_each_batch<S: RowStream>(
    stream: &S,
    mut visit: impl FnMut(DescriptorsView<'_>) -> Result<(), Error>,
) -> Result<(), S::Error> {
    let shape = stream.shape();
    let most = batch_rows(shape.dim).min(shape.rows);
    let mut batch = RowBuffer::new(Shape { rows: most, ..shape });
    for_each_piece(stream, |first_row, piece| {
        let (rows, mut taken) = (piece.rows.view(), 0);
        while taken < rows.rows() {
            let end = rows.rows().min(taken + most - batch.view().rows());
            batch.push(rows.slice(taken..end).values());
            taken = end;
            if batch.view().rows() == most || first_row + end == shape.rows {
                visit(batch.view())?;
                batch.clear();
            }
        }
        Ok(())
    })
}

/// Rows that are copied out of pieces.
pub(super) struct RowBuffer {
    dim: usize,
    values: Values,
}

impl RowBuffer {
    /// Has room for rows of this shape.
    pub fn new(shape: Shape) -> Self {
        let count = shape.rows * shape.dim;
        let values = match shape.bytes {
            true => Values::Bytes(Vec::with_capacity(count)),
            false => Values::Floats(Vec::with_capacity(count)),
        };
        Self { dim: shape.dim, values }
    }

    /// Appends the values of whole rows.
    pub fn push(&mut self, rows: Row<'_>) {
        match (&mut self.values, rows) {
            (Values::Bytes(held), Row::Bytes(more)) => held.extend_from_slice(more),
            (Values::Floats(held), Row::Floats(more)) => held.extend_from_slice(more),
            (Values::Floats(held), _) => {
                let start = held.len();
                held.resize(start + rows.len(), 0.0);
                rows.copy_to(&mut held[start..]);
            }
            (Values::Bytes(_), _) => {
                self.values = Values::Floats(self.view().to_floats());
                self.push(rows);
            }
        }
    }

    pub fn finish(self) -> Descriptors {
        Descriptors::unchecked(self.dim, self.values)
    }

    fn view(&self) -> DescriptorsView<'_> {
        let values = match &self.values {
            Values::Bytes(bytes) => Row::Bytes(bytes),
            Values::Floats(floats) => Row::Floats(floats),
        };
        DescriptorsView::unchecked(self.dim, values)
    }

    fn clear(&mut self) {
        match &mut self.values {
            Values::Bytes(bytes) => bytes.clear(),
            Values::Floats(floats) => floats.clear(),
        }
    }
}
