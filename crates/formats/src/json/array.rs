//! Nested JSON lists on their way to one array: a row, rows, or rows for each image.

use crate::arrays::{Content, Pick};
use crate::error::refuse;
use crate::{Error, Matrix, Result};
use visword_core::descriptors::MAX_COLUMNS;

/// What a JSON value turned out to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Found {
    Number,
    Row,
    Rows,
    Images,
    /// `[]` or `null`: an image without keypoints.
    Nothing,
    Text,
    /// An object, or a list of them. Its arrays are listed on their own.
    Objects,
}

/// The items of a list so far, which must all be of one kind.
#[derive(Default)]
pub(super) struct List {
    kind: Option<Found>,
    pub length: usize,
    /// For each `null` or `[]`: its position in the list, and the number of entries before it.
    pub blanks: Vec<(usize, usize)>,
}

pub(super) struct Array {
    pub values: Matrix,
    /// The rows of each image, if the lists are three deep.
    images: Vec<usize>,
    rows_in_images: usize,
    /// The first thing that is wrong. It only matters if this array is chosen.
    pub fault: Option<Error>,
}

impl Array {
    pub fn new(limit: u64) -> Self {
        Self { values: Matrix::new(limit), images: Vec::new(), rows_in_images: 0, fault: None }
    }

    #[inline]
    pub fn add(&mut self, list: &mut List, found: Found) -> Result<()> {
        list.length += 1;
        match found == Found::Number && list.kind == Some(found) && list.length <= MAX_COLUMNS {
            true => Ok(()),
            false => self.add_other(list, found),
        }
    }

    fn add_other(&mut self, list: &mut List, found: Found) -> Result<()> {
        let row = self.values.rows();
        let kind = if found == Found::Nothing { Found::Rows } else { found };
        match (*list.kind.get_or_insert(kind), found) {
            _ if self.fault.is_some() => Ok(()),
            (_, Found::Text) => refuse!("row {row} holds text or a boolean; write numbers"),
            (Found::Number, Found::Number) if list.length > MAX_COLUMNS => {
                refuse!("a row has more than {MAX_COLUMNS} columns; write a list of rows")
            }
            (Found::Number, Found::Number) | (Found::Row, Found::Row) => Ok(()),
            (Found::Objects, Found::Objects | Found::Nothing) => Ok(()),
            (Found::Rows, Found::Objects) if row == 0 => {
                list.kind = Some(found);
                Ok(())
            }
            (Found::Rows, Found::Rows | Found::Nothing) => {
                self.values.check_images(self.images.len() as u64 + 1)?;
                self.images.push(row - std::mem::replace(&mut self.rows_in_images, row));
                Ok(())
            }
            (Found::Rows, Found::Row) if row == 1 => refuse!("row 0 is empty; remove it"),
            (Found::Number | Found::Row, Found::Nothing) | (Found::Rows, Found::Number) => {
                refuse!("row {row} is empty or holds a null; remove that row or give it values")
            }
            _ => refuse!(
                "lists are nested unevenly or too deeply near row {row}; write a list of rows"
            ),
        }
    }

    /// Ends a list that began at `row`, and tells what it is.
    pub fn close(&mut self, list: &List, row: usize) -> (Found, Result<()>) {
        match list.kind {
            None => (Found::Nothing, Ok(())),
            Some(Found::Number) if self.fault.is_some() => (Found::Row, Ok(())),
            Some(Found::Number) => {
                let declared =
                    self.values.declare(format_args!("row {row}"), 1, list.length as u64);
                (Found::Row, declared.map(drop))
            }
            Some(Found::Row) => (Found::Rows, Ok(())),
            Some(Found::Rows | Found::Images) => (Found::Images, Ok(())),
            Some(other) => (other, Ok(())),
        }
    }

    /// How to list the array, given what its outermost value was.
    pub fn content(&self, found: Found) -> Content {
        let (rows, dim) = (self.values.rows() as u64, self.values.dim() as u64);
        Content::Numbers(match found {
            Found::Number | Found::Text | Found::Objects => return Content::Other,
            _ if self.fault.is_some() && self.values.len() == 0 => return Content::Other,
            _ if self.fault.is_some() => return Content::Unreadable,
            Found::Nothing => vec![0],
            Found::Row => vec![dim],
            Found::Rows => vec![rows, dim],
            Found::Images => vec![self.images.len() as u64, self.images[0] as u64, dim],
        })
    }

    pub fn load(self, pick: &Pick, content: &Content, matrix: &mut Matrix) -> Result<()> {
        let shape = match (self.fault, content) {
            (Some(fault), _) => return Err(fault.within(pick.part)),
            (None, Content::Numbers(shape)) => shape,
            _ => refuse!("{} is not a list of numbers; write a list of rows", pick.part),
        };
        let axes = pick.axes(shape)?;
        if self.images.iter().all(|&rows| rows == self.images[0]) {
            return matrix.append_array(pick.part, axes, self.values);
        }
        matrix.declare(pick.part, self.values.rows() as u64, self.values.dim() as u64)?;
        matrix.absorb(self.values)?;
        let mut images = self.images.into_iter().enumerate();
        images.try_for_each(|(at, rows)| matrix.add_image(at.to_string(), rows))
    }
}
