//! The matrix that every reader fills: it grows with the values read, within the limits.

use std::fmt::Display;
use std::io::{BufRead, Read};

use crate::axes::Axes;
use crate::element::Element;
use crate::error::{check_image_name, quoted, refuse};
use crate::frames::{Found, KeypointList};
use crate::rounding::{Meter, Order};
use crate::transpose::to_row_major;
use crate::{Error, Result};
use visword_core::descriptors::{
    DescriptorError, Descriptors, Extractor, FeatureType, Image, MAX_COLUMNS, MAX_IMAGES, MAX_ROWS,
    Values, all_bytes, to_byte,
};

/// Values converted at a time: few enough to stay in the cache.
const BATCH: usize = 4096;
/// What an image takes in memory besides the letters of its name.
const IMAGE_BYTES: u64 = 64;

#[derive(Debug)]
pub(crate) struct Matrix {
    /// Bytes until a value is not one.
    values: Values,
    /// Values on their way into `values`: first as they were read, then narrowed.
    wide: Vec<f64>,
    pending: Vec<f32>,
    rounding: Meter,
    /// Rows fix the width. Until there are any it is a guess, or 0.
    dim: usize,
    has_rows: bool,
    images: Option<Vec<Image>>,
    rows_in_images: usize,
    bytes_in_images: u64,
    keypoints: KeypointList,
    feature_type: Option<FeatureType>,
    /// How the rows were extracted from photos, if the file records that.
    pub extractor: Option<Extractor>,
    limit: u64,
    notes: Vec<String>,
}

impl Matrix {
    pub fn new(limit: u64) -> Self {
        Self {
            values: Values::Bytes(Vec::new()),
            wide: Vec::new(),
            pending: Vec::new(),
            rounding: Meter::default(),
            dim: 0,
            has_rows: false,
            images: None,
            rows_in_images: 0,
            bytes_in_images: 0,
            keypoints: KeypointList::default(),
            feature_type: None,
            extractor: None,
            limit,
            notes: Vec::new(),
        }
    }

    /// The number of values so far.
    pub fn len(&self) -> usize {
        self.wide.len() + count_of(&self.values)
    }

    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The values, once they are [flushed](Self::shrink_to_fit).
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The memory that the values take, once they are [flushed](Self::shrink_to_fit).
    pub fn size_in_bytes(&self) -> usize {
        let each = if matches!(self.values, Values::Bytes(_)) { 1 } else { size_of::<f32>() };
        count_of(&self.values) * each + self.rounding.size_in_bytes()
    }

    pub fn has_images(&self) -> bool {
        self.images.is_some()
    }

    pub fn keypoint_bytes(&self) -> u64 {
        self.keypoints.size_in_bytes()
    }

    /// The number of whole rows so far.
    pub fn rows(&self) -> usize {
        if self.has_rows { self.len() / self.dim } else { 0 }
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    /// Checks the shape that `part` of the file has or declares; returns its number of values.
    pub fn declare(&mut self, part: impl Display, rows: u64, dim: u64) -> Result<usize> {
        if dim > MAX_COLUMNS as u64 || (dim == 0 && rows > 0) {
            refuse!("{part} has {dim} columns; from 1 to {MAX_COLUMNS} are accepted");
        }
        if rows > MAX_ROWS as u64 {
            refuse!("{part} has {rows} rows; at most {MAX_ROWS} are accepted");
        }
        if !self.has_rows && dim > 0 {
            (self.dim, self.has_rows) = (dim as usize, rows > 0);
            self.expect_width(self.dim);
        }
        if rows > 0 && dim != self.dim as u64 {
            refuse!("{part} has {dim} columns, {} expected; rows must be equally wide", self.dim);
        }
        self.check_size(rows * dim)?;
        Ok((rows * dim) as usize)
    }

    /// Records the `feature_type` of the rows of `part`, unless earlier rows have another type.
    pub fn declare_feature_type(
        &mut self,
        part: &str,
        feature_type: Option<FeatureType>,
    ) -> Result<()> {
        self.feature_type = FeatureType::unify(self.feature_type, feature_type)
            .map_err(|error| Error::from(error).within(part))?;
        Ok(())
    }

    /// Tells which column each value is in, before the shape can be checked.
    pub fn expect_width(&mut self, dim: usize) {
        self.rounding.set_width(dim);
    }

    /// Checks a declared number of images before any is made.
    pub fn check_images(&self, count: u64) -> Result<()> {
        if count > MAX_IMAGES as u64 {
            refuse!("{count} images; at most {MAX_IMAGES} are accepted");
        }
        self.check_size(count * IMAGE_BYTES)
    }

    pub fn check_size(&self, bytes: u64) -> Result<()> {
        match bytes.saturating_add(self.bytes_in_images + self.keypoint_bytes()) > self.limit {
            true => Err(Error::too_large(self.limit)),
            false => Ok(()),
        }
    }

    /// Names the next `rows` rows.
    pub fn add_image(&mut self, name: String, rows: usize) -> Result<()> {
        let images = self.images.get_or_insert_default();
        if images.len() == MAX_IMAGES {
            return Err(DescriptorError::TooManyImages(MAX_IMAGES + 1).into());
        }
        self.rows_in_images += rows;
        self.bytes_in_images += IMAGE_BYTES + name.len() as u64;
        images.push(Image { name, rows });
        self.check_size(self.len() as u64)
    }

    /// Gives the rows added since the last image a name that was read from the file.
    pub fn end_image(&mut self, name: String) -> Result<()> {
        check_image_name(&name)?;
        self.add_image(name, self.rows() - self.rows_in_images)
    }

    /// Gives the rows from `first_row` on, which are those of `part`, the keypoints that were `found`.
    pub fn add_keypoints(&mut self, part: &str, first_row: usize, found: Found) -> Result<()> {
        self.keypoints.add(part, first_row..self.rows(), found);
        let each = if matches!(self.values, Values::Bytes(_)) { 1 } else { size_of::<f32>() };
        self.check_size((self.len() * each) as u64)
    }

    #[inline]
    pub fn push(&mut self, value: f64) -> Result<()> {
        self.wide.push(value);
        if self.wide.len() < BATCH { Ok(()) } else { self.flush() }
    }

    pub fn extend(&mut self, values: &[f64]) -> Result<()> {
        self.wide.extend_from_slice(values);
        if self.wide.len() < BATCH { Ok(()) } else { self.flush() }
    }

    /// Appends rows that were read before, and returns their images.
    pub fn append_rows(&mut self, part: &str, rows: Descriptors) -> Result<Option<Vec<Image>>> {
        let first_row = self.rows();
        let count = self.declare(part, rows.rows() as u64, rows.dim() as u64)?;
        self.declare_feature_type(part, rows.feature_type().filter(|_| count > 0))?;
        self.rounding.include(rows.rounding(), count);
        let keypoints = match rows.keypoints() {
            Err(DescriptorError::Keypoints(cause)) => Some(Err(cause)),
            keypoints => keypoints?.map(|keypoints| Ok(keypoints.to_vec())),
        };
        let (values, images) = rows.into_parts();
        self.append(values)?;
        keypoints.map(|found| self.add_keypoints(part, first_row, found)).transpose()?;
        Ok(images)
    }

    /// Appends the array `part`, with any images of its own. `fill` gets the number of values, and
    /// appends them in the order in which they are stored.
    pub fn read_array(
        &mut self,
        part: &str,
        axes: Axes,
        fill: impl FnOnce(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        self.check_images(axes.images.unwrap_or(0))?;
        let count = self.declare(part, axes.total_rows(), axes.dim)?;
        self.flush()?;
        let start = self.len();
        self.rounding.set_order(Order { start, run: axes.run().max(1) as usize });
        fill(self, count)?;
        self.flush()?;
        self.rounding.set_order(Order::default());
        if self.len() - start != count {
            refuse!("{part} declares {count} values, but holds {}", self.len() - start);
        }
        match &mut self.values {
            Values::Bytes(bytes) => to_row_major(&mut bytes[start..], axes),
            Values::Floats(floats) => to_row_major(&mut floats[start..], axes),
        }
        let Some(images) = axes.images else { return Ok(()) };
        self.images.get_or_insert_default();
        (0..images).try_for_each(|at| self.add_image(at.to_string(), axes.rows as usize))
    }

    /// Like [`Self::read_array`], for values that were read before their shape was known.
    pub fn append_array(&mut self, part: &str, axes: Axes, mut values: Self) -> Result<()> {
        if axes.columns_first {
            values.flush()?;
            values.rounding.forget_columns(axes.dim.min(MAX_COLUMNS as u64) as usize);
        }
        self.read_array(part, axes, |matrix, _| matrix.absorb(values))
    }

    /// Appends the values of `other`, which are rows of this matrix's width.
    pub fn absorb(&mut self, mut other: Self) -> Result<()> {
        other.flush()?;
        self.rounding.absorb(other.rounding, count_of(&other.values));
        self.append(other.values)
    }

    /// Appends `values` without ever holding them twice.
    fn append(&mut self, values: Values) -> Result<()> {
        match values {
            _ if self.len() == 0 => self.values = values,
            Values::Bytes(bytes) => self.append_encoded(bytes, Element::U8)?,
            Values::Floats(floats) => {
                drain(floats, |piece| {
                    self.extend_encoded(bytemuck::cast_slice(piece), Element::F32)
                })?;
            }
        }
        Ok(())
    }

    /// Appends the binary values in `encoded`, and frees them as it goes.
    pub fn append_encoded(&mut self, encoded: Vec<u8>, element: Element) -> Result<()> {
        drain(encoded, |piece| self.extend_encoded(piece, element))
    }

    /// Appends the binary values in `encoded`.
    pub fn extend_encoded(&mut self, encoded: &[u8], element: Element) -> Result<()> {
        self.flush()?;
        if let (Element::U8, Values::Bytes(bytes)) = (element, &mut self.values) {
            grow(bytes, encoded.len(), self.limit)?;
            bytes.extend_from_slice(encoded);
            return Ok(());
        }
        encoded.chunks(BATCH * element.size()).try_for_each(|batch| {
            match element.fits_f32() {
                true => element.decode_narrow(batch, &mut self.pending),
                false => element.decode(batch, &mut self.wide),
            }
            self.flush()
        })
    }

    /// Appends binary values until `input` ends; returns how many bytes it held.
    pub fn read_all(&mut self, mut input: impl BufRead, element: Element) -> Result<u64> {
        let mut total = 0;
        loop {
            let buffered = input.fill_buf()?;
            let mut count = buffered.len() - buffered.len() % element.size();
            if count > 0 {
                self.extend_encoded(&buffered[..count], element)?;
                input.consume(count);
            } else {
                let mut straddling = Vec::new();
                count = (&mut input).take(element.size() as u64).read_to_end(&mut straddling)?;
                if count < element.size() {
                    return Ok(total + count as u64);
                }
                self.extend_encoded(&straddling, element)?;
            }
            total += count as u64;
        }
    }

    /// Appends the `count` binary values that make up the rest of `input`.
    pub fn read_rest(
        &mut self,
        input: &mut dyn BufRead,
        element: Element,
        count: usize,
    ) -> Result<()> {
        let expected = count as u64 * element.size() as u64;
        self.check_size(expected)?;
        let found = self.read_all(input.take(expected), element)?;
        if found < expected {
            refuse!("truncated: {expected} data bytes expected, {found} found");
        }
        if !input.fill_buf()?.is_empty() {
            refuse!("more follows the {expected} data bytes declared; save one array a file");
        }
        Ok(())
    }

    /// Narrows and stores the values that wait.
    fn flush(&mut self) -> Result<()> {
        self.rounding.measure(count_of(&self.values), &self.wide);
        self.pending.extend(self.wide.iter().map(|&value| value as f32));
        self.wide.clear();
        let pending = &self.pending;
        match &mut self.values {
            Values::Bytes(bytes) if all_bytes(pending) => {
                grow(bytes, pending.len(), self.limit)?;
                bytes.extend(pending.iter().copied().map(to_byte));
            }
            Values::Bytes(bytes) => {
                let mut floats = Vec::new();
                grow(&mut floats, bytes.len() + pending.len(), self.limit)?;
                floats.extend(bytes.iter().map(|&byte| f32::from(byte)));
                floats.extend_from_slice(pending);
                self.values = Values::Floats(floats);
            }
            Values::Floats(floats) => {
                grow(floats, pending.len(), self.limit)?;
                floats.extend_from_slice(pending);
            }
        }
        self.pending.clear();
        Ok(())
    }

    /// Stores the last values, and frees all spare room.
    pub fn shrink_to_fit(&mut self) -> Result<()> {
        self.flush()?;
        (self.wide, self.pending) = Default::default();
        match &mut self.values {
            Values::Bytes(bytes) => bytes.shrink_to_fit(),
            Values::Floats(floats) => floats.shrink_to_fit(),
        }
        Ok(())
    }

    /// The checked descriptors, and the notes on them.
    pub fn finish(mut self) -> Result<(Descriptors, Vec<String>)> {
        self.shrink_to_fit()?;
        let overflowed = self.rounding.has_overflowed();
        let rounding = self.rounding.finish(self.dim, count_of(&self.values));
        let descriptors = Descriptors::new(self.dim, self.values)
            .map_err(|error| explain(error, overflowed, self.images.as_deref()))?
            .with_rounding(rounding)
            .with_feature_type(self.feature_type);
        let descriptors = match self.keypoints.finish(descriptors.rows()) {
            Some(Ok(keypoints)) => descriptors.with_keypoints(keypoints)?,
            Some(Err(cause)) => descriptors.with_bad_keypoints(cause),
            None => descriptors,
        };
        Ok(match self.images {
            Some(images) => (descriptors.with_images(images)?, self.notes),
            None => (descriptors, self.notes),
        })
    }
}

fn count_of(values: &Values) -> usize {
    match values {
        Values::Bytes(bytes) => bytes.len(),
        Values::Floats(floats) => floats.len(),
    }
}

fn grow<T>(values: &mut Vec<T>, more: usize, limit: u64) -> Result<()> {
    if ((values.len() + more) * size_of::<T>()) as u64 > limit {
        return Err(Error::too_large(limit));
    }
    values.try_reserve(more).map_err(|_| {
        Error::TooLarge("the file does not fit in memory; split it into smaller ones".into())
    })
}

/// Passes `values` on in pieces and frees each, which a `Vec` can only do at its end.
fn drain<T>(mut values: Vec<T>, mut take: impl FnMut(&[T]) -> Result<()>) -> Result<()> {
    const PIECE: usize = 1 << 20;
    if values.len() <= PIECE {
        return take(&values);
    }
    values.reverse();
    while !values.is_empty() {
        let start = values.len().saturating_sub(PIECE);
        values[start..].reverse();
        take(&values[start..])?;
        values.truncate(start);
        values.shrink_to_fit();
    }
    Ok(())
}

/// Adds to a bad value's error what only the reader knows: its image, and that it was once finite.
fn explain(error: DescriptorError, overflowed: bool, images: Option<&[Image]>) -> Error {
    let (mut row, error) = match error {
        DescriptorError::Infinite { row, column } if overflowed => {
            let place = format!("row {row}, column {column}");
            (row, Error::Invalid(format!("the value at {place} is outside the float32 range")))
        }
        DescriptorError::Infinite { row, .. } | DescriptorError::NotANumber { row, .. } => {
            (row, error.into())
        }
        _ => return error.into(),
    };
    for image in images.unwrap_or_default() {
        if row < image.rows {
            return error.within(format_args!("image {}, its row {row}", quoted(&image.name)));
        }
        row -= image.rows;
    }
    error
}
