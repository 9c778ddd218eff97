//! Tables of numbers as NumPy, pandas, spreadsheets and people write them.

mod cells;
mod columns;
mod heading;
mod marks;
mod opening;
mod rows;
mod totals;

use std::io::{self, Write};

use serde::Serialize;

use self::heading::Heading;
use self::opening::Opening;
use crate::error::refuse;
use crate::lines::Lines;
use crate::{Matrix, Result, Source};

pub(super) fn read(source: &Source) -> Result<Matrix> {
    let mut lines = Lines::new(source)?;
    let mut matrix = Matrix::new(source.limit);
    let mut heading = Heading::default();
    let mut rows = None;
    let opening = opening::recognise(&source.head()?);
    let mut size_lines = if let Opening::Sizes { lines, .. } = opening { lines } else { 0 };
    while let Some(line) = if heading.has_labels() { lines.next_record()? } else { lines.next()? } {
        match (&rows, cells::is_comment(line.text)) {
            (Some(_), true) => continue,
            (Some(_), false) => {}
            (None, true) => heading.take_comment(line),
            (None, false) if size_lines > 0 => size_lines -= 1,
            (None, false) if matches!(opening, Opening::CountingRow) => {
                rows = Some(Heading::skip(line));
            }
            (None, false) => rows = heading.take(line, &mut matrix)?,
        }
        if let Some(rows) = &mut rows {
            rows.take(line, &mut matrix)?;
        }
    }
    match rows {
        Some(rows) => rows.finish(&mut matrix)?,
        None => heading.finish_without_rows(&mut matrix)?,
    }
    if let Opening::Sizes { rows, .. } = opening {
        if rows != matrix.rows() as u64 {
            refuse!(
                "line 1 is shorter than the rest: as a header it declares {rows} rows, but {} \
                 follow; the file is truncated or damaged",
                matrix.rows()
            );
        }
        matrix.note("skipped the header, which gives the table's size".into());
    }
    Ok(matrix)
}

/// Writes rows of `dim` values with commas and no header, in the fewest digits that read back.
pub fn write<T: Serialize>(values: &[T], dim: usize, out: impl Write) -> io::Result<()> {
    write_rows(values.chunks(dim), out)
}

pub(crate) fn write_rows(
    mut rows: impl Iterator<Item: Serialize>,
    mut out: impl Write,
) -> io::Result<()> {
    let mut line = Vec::new();
    rows.try_for_each(|row| {
        line.clear();
        serde_json::to_writer(&mut line, &row)?;
        let without_brackets = &line[1..line.len() - 1];
        out.write_all(without_brackets)?;
        out.write_all(b"\n")
    })
}
