//! A stored matrix: a header with its images, any keypoints and thumbnails, and then its values. It ends the files of words, and
//! is all that a file of rows holds.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use super::envelope::{FIRST_VERSION, Kind, Reader, VERSION, Writer, damaged};
use super::stream::Piece;
use crate::descriptors::{
    DescriptorError, Descriptors, FeatureType, Image, Keypoint, MAX_COLUMNS, Rounding, Thumbnail,
    Values,
};
use crate::error::Error;

const ROWS: Kind = *b"ROWS";
/// The most bytes of values in a piece from a [`RowsReader`]. The widest row has fewer.
pub const PIECE_BYTES: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Header<Images> {
    dim: usize,
    bytes: bool,
    images: Option<Images>,
    #[serde(default, skip_serializing_if = "Rounding::is_exact")]
    rounding: Rounding,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    feature_type: Option<FeatureType>,
    /// Whether a section of keypoints follows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    keypoints: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bad_keypoints: Option<String>,
    /// The size of each image's photo. A section with its thumbnail follows for each that has one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    photos: Vec<Option<[u32; 2]>>,
}

/// An [`Image`] whose name is skipped.
#[derive(Deserialize)]
struct ImageSize {
    rows: usize,
}

impl<Images> Header<Images> {
    /// Reads so many `bytes` of the values.
    fn read_values(&self, reader: &mut Reader<impl Read>, bytes: usize) -> Result<Values, Error> {
        Ok(match self.bytes {
            true => Values::Bytes(reader.values(bytes)?),
            false => Values::Floats(reader.values(bytes)?),
        })
    }

    fn matrix_of(&self, values: Values) -> Result<Descriptors, Error> {
        let rows = Descriptors::new(self.dim, values).map_err(damaged)?;
        Ok(rows.with_rounding(self.rounding.clone()).with_feature_type(self.feature_type))
    }
}

pub fn put_matrix(writer: &mut Writer<impl Write>, rows: &Descriptors) -> io::Result<()> {
    let (keypoints, bad_keypoints) = match rows.keypoints() {
        Err(DescriptorError::Keypoints(cause)) => (None, Some(cause)),
        keypoints => (keypoints.unwrap_or_default(), None),
    };
    writer.json(&Header {
        dim: rows.dim(),
        bytes: rows.shape().bytes,
        images: rows.images(),
        rounding: rows.rounding().clone(),
        feature_type: rows.feature_type(),
        keypoints: keypoints.is_some(),
        bad_keypoints,
        photos: rows.thumbnails().iter().map(|it| Some(it.as_ref()?.full_size)).collect(),
    })?;
    if let Some(keypoints) = keypoints {
        writer.array_of(keypoints.iter().map(|&keypoint| <[f32; 4]>::from(keypoint)))?;
    }
    rows.thumbnails().iter().flatten().try_for_each(|thumbnail| writer.array(&thumbnail.jpeg))?;
    match rows.values() {
        Values::Bytes(bytes) => writer.array(bytes),
        Values::Floats(floats) => writer.array(floats),
    }
}

/// Reads the matrix that ends a file, and verifies the file.
pub fn finish_with_matrix(mut reader: Reader<impl Read>) -> Result<Descriptors, Error> {
    let header: Header<Vec<Image>> = reader.json()?;
    let keypoints = header.keypoints.then(|| reader.array::<[f32; 4]>()).transpose()?;
    let mut read = |full_size| reader.array().map(|jpeg| Thumbnail { full_size, jpeg });
    let thumbnails = header.photos.iter().map(|size| size.map(&mut read).transpose());
    let thumbnails = thumbnails.collect::<Result<_, _>>()?;
    let bytes = reader.section_length()?;
    let values = header.read_values(&mut reader, bytes)?;
    reader.finish()?;
    let rows = header.matrix_of(values)?.with_thumbnails(thumbnails);
    let rows = match (keypoints, header.bad_keypoints) {
        (Some(all), _) => {
            rows.with_keypoints(all.into_iter().map(Keypoint::from).collect()).map_err(damaged)?
        }
        (None, Some(cause)) => rows.with_bad_keypoints(cause),
        (None, None) => rows,
    };
    match header.images {
        Some(images) => rows.with_images(images).map_err(damaged),
        None => Ok(rows),
    }
}

/// Writes rows with their images and keypoints.
pub fn write_rows(rows: &Descriptors, out: impl Write) -> io::Result<()> {
    let has_keypoints = matches!(rows.keypoints(), Ok(Some(_))) || !rows.thumbnails().is_empty();
    let mut writer = Writer::new(out, ROWS, if has_keypoints { VERSION } else { FIRST_VERSION })?;
    put_matrix(&mut writer, rows)?;
    writer.finish()
}

/// Reads what [`write_rows`] wrote.
pub fn read_rows(input: impl Read) -> Result<Descriptors, Error> {
    finish_with_matrix(Reader::new(input, ROWS)?)
}

/// Reads what [`write_rows`] wrote, piece by piece and without keypoints. There is always at least one.
///
/// The first piece has the sizes of all the images. The last comes only once the file's checksum
/// has been verified, so nothing that follows from the others may be kept until then.
///
/// ```
/// use visword_core::Descriptors;
/// use visword_core::vocabulary::file::{RowsReader, write_rows};
///
/// let mut file = Vec::new();
/// write_rows(&Descriptors::from_bytes(128, vec![7; 128 * 10_000])?, &mut file)?;
/// let mut reader = RowsReader::new(&file[..])?;
/// assert_eq!(reader.next().unwrap()?.rows.rows(), 8192);
/// assert_eq!(reader.next().unwrap()?.rows.rows(), 1808);
/// assert!(reader.is_finished() && reader.total_rows() == 10_000 && !reader.has_images());
/// # Ok::<(), visword_core::Error>(())
/// ```
pub struct RowsReader<R> {
    /// Absent after the last piece or an error.
    reader: Option<Reader<R>>,
    header: Header<Vec<ImageSize>>,
    row_bytes: usize,
    total_bytes: usize,
    bytes_left: usize,
}

impl<R: Read> RowsReader<R> {
    /// Reads the header.
    pub fn new(input: R) -> Result<Self, Error> {
        let mut reader = Reader::new(input, ROWS)?;
        let header: Header<_> = reader.json()?;
        if header.dim > MAX_COLUMNS {
            return Err(damaged("its rows are impossibly wide"));
        }
        let skipped = usize::from(header.keypoints) + header.photos.iter().flatten().count();
        (0..skipped).try_for_each(|_| reader.skip_section())?;
        let row_bytes = header.dim.max(1) * if header.bytes { 1 } else { size_of::<f32>() };
        let total_bytes = reader.section_length()?;
        Ok(Self { reader: Some(reader), header, row_bytes, total_bytes, bytes_left: total_bytes })
    }

    /// The number of rows that the header declares.
    pub fn total_rows(&self) -> usize {
        self.total_bytes / self.row_bytes
    }

    /// Whether the rows have image boundaries.
    pub fn has_images(&self) -> bool {
        self.header.images.is_some()
    }

    /// Whether no piece is left.
    pub fn is_finished(&self) -> bool {
        self.reader.is_none()
    }

    fn read_piece(&mut self, mut reader: Reader<R>) -> Result<Piece, Error> {
        let whole_rows = PIECE_BYTES / self.row_bytes * self.row_bytes;
        let bytes = self.bytes_left.min(whole_rows);
        let values = self.header.read_values(&mut reader, bytes)?;
        self.bytes_left -= bytes;
        let reader =
            if self.bytes_left == 0 { reader.finish().map(|()| None)? } else { Some(reader) };
        let rows = self.header.matrix_of(values)?;
        self.reader = reader;
        let images = self.header.images.as_mut().map(std::mem::take).unwrap_or_default();
        Ok(Piece { rows, image_rows: images.into_iter().map(|image| image.rows).collect() })
    }
}

impl<R: Read> Iterator for RowsReader<R> {
    type Item = Result<Piece, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.reader.take().map(|reader| self.read_piece(reader))
    }
}

impl<R> std::fmt::Debug for RowsReader<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RowsReader").field("bytes_left", &self.bytes_left).finish_non_exhaustive()
    }
}
