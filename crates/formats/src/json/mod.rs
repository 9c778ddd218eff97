//! JSON: a row, a list of rows, or objects that hold such lists by name.

mod array;
mod members;
pub(super) mod refusal;
mod walker;

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeSeed;
use serde::{Serialize, Serializer};
use serde_json::Deserializer;

use self::array::{Found, List};
pub use self::members::read_scalar_members;
use self::refusal::unreadable;
use self::walker::Walker;
use crate::arrays::{self, Convention, Pick};
use crate::error::{quoted, refuse};
use crate::source::read_up_to;
use crate::{Error, Matrix, Result, Source};

/// Text up to this long is parsed in memory, which is twice as fast as from a stream.
const MAX_HELD_BYTES: usize = 16 << 20;

pub(super) fn read(source: &Source) -> Result<Matrix> {
    let held = read_up_to(source.text()?, MAX_HELD_BYTES)?;
    let (found, walker) = if held.len() < MAX_HELD_BYTES {
        walk(Deserializer::from_slice(&held), source)?
    } else {
        drop(held);
        walk(Deserializer::from_reader(source.text()?), source)?
    };
    let Walker { entries, arrays: mut values, array, .. } = walker;
    if found != Found::Objects {
        let mut matrix = Matrix::new(source.limit);
        let pick = Pick { index: 0, part: "the list", is_image: false, columns_first: false };
        let content = array.content(found);
        array.load(&pick, &content, &mut matrix)?;
        return Ok(matrix);
    }
    arrays::read(source, &entries, Convention::RowsFirst, |pick, matrix| {
        match values[pick.index].take() {
            Some(array) => array.load(pick, &entries[pick.index].content, matrix),
            None => refuse!("{} is not a list of numbers; write a list of rows", pick.part),
        }
    })
}

/// Reads the whole text, and tells what its outermost value is.
fn walk<'de>(
    mut parser: Deserializer<impl serde_json::de::Read<'de>>,
    source: &Source,
) -> Result<(Found, Walker)> {
    let mut walker = Walker::new(source.limit);
    // Several values in a row, as in JSON Lines, are read as the items of one list.
    let mut list = List::default();
    loop {
        let first = walker.entries.len();
        let found = match walker.deserialize(&mut parser) {
            Ok(found) => found,
            Err(error) => return Err(explain(walker, error, source)?),
        };
        let is_last = match parser.end() {
            Err(error) if error.is_io() => return Err(io::Error::from(error).into()),
            end => end.is_ok(),
        };
        match found {
            Found::Number => {
                refuse!("the JSON has a number outside any list; write a list of rows")
            }
            _ if is_last && list.length == 0 => return Ok((found, walker)),
            _ => walker.add(&mut list, found, first)?,
        }
        if is_last {
            return Ok((walker.close(&list, 0, 0)?, walker));
        }
    }
}

fn explain(walker: Walker, error: serde_json::Error, source: &Source) -> Result<Error> {
    if let Some(refusal) = walker.refusal.take() {
        return Ok(refusal);
    }
    let mut row = format!("row {}", walker.array.values.rows());
    if let Some(key) = walker.key {
        row += &format!(" of {}", quoted(key));
    }
    if !error.is_syntax() {
        return Ok(unreadable(error).within(row));
    }
    // Python writes NaN and Infinity bare, which is not JSON.
    let text = text_at(source, error.line(), error.column())?;
    let fault = match text[..] {
        [b'N', b'a', b'N', ..] => "NaN",
        [b'I', b'n', b'f', ..] => "infinite value",
        [b'/' | b'`', ..] => refuse!("JSON has no comments or fences; remove {}", quoted(text)),
        _ => return Ok(unreadable(error).within(format_args!("{row}, near {}", quoted(text)))),
    };
    let line = error.line();
    Ok(Error::Invalid(format!(
        "{fault} at {row}, on line {line}; remove that row or give it a value"
    )))
}

/// A little of the text from a line and column, both counted from 1.
fn text_at(source: &Source, line: usize, column: usize) -> Result<Vec<u8>> {
    let mut text = source.text()?;
    (1..line).try_for_each(|_| text.skip_until(b'\n').map(drop))?;
    io::copy(&mut (&mut text).take(column.saturating_sub(1) as u64), &mut io::sink())?;
    read_up_to(text, 20)
}

/// Writes a list of rows of `dim` values, in the fewest digits that read back.
pub fn write<T: Serialize>(values: &[T], dim: usize, out: impl Write) -> io::Result<()> {
    write_rows(values.chunks(dim), out)
}

pub(crate) fn write_rows(rows: impl Iterator<Item: Serialize>, out: impl Write) -> io::Result<()> {
    Ok(serde_json::Serializer::new(out).collect_seq(rows)?)
}
