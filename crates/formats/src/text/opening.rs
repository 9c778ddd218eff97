//! A table's first lines, when they are nothing but numbers. Only the lines below can tell whether
//! they are rows, sizes or column names.

use super::cells::{self, SEPARATORS};
use crate::number::{as_size, parse};
use crate::source::HEAD_BYTES;

pub(super) enum Opening {
    /// These many lines declare the number of rows, and perhaps their width.
    Sizes {
        lines: usize,
        rows: u64,
    },
    /// The first line counts like column names, and is a row all the same.
    CountingRow,
    Other,
}

/// Looks at the start of a text.
pub(super) fn recognise(head: &[u8]) -> Opening {
    let lines = head.split(|byte| b"\r\n".contains(byte));
    let lines = lines.filter(|line| !line.trim_ascii().is_empty() && !cells::is_comment(line));
    let lines: Vec<Option<Vec<f64>>> = lines.take(3).map(numbers).collect();
    let counts_on = |before: f64, row: &[f64]| {
        row.iter().zip(1..).all(|(&it, at)| it == before + f64::from(at))
    };
    match &lines[..] {
        // A lone query, or a table that goes on counting, as `arange(...).reshape(...)` does.
        [Some(only)] if head.len() < HEAD_BYTES && counts_on(0.0, only) => Opening::CountingRow,
        [Some(first), Some(second), ..]
            if first.len() == second.len()
                && counts_on(first[0] - 1.0, first)
                && counts_on(first[first.len() - 1], second) =>
        {
            Opening::CountingRow
        }
        [Some(first), Some(row), ..] if first.len() <= 2 && row.len() > first.len() => {
            sizes(first, row.len(), 1)
        }
        [Some(first), Some(second), Some(row)]
            if first.len() + second.len() == 2 && row.len() > 1 =>
        {
            sizes(&[first[0], second[0]], row.len(), 2)
        }
        _ => Opening::Other,
    }
}

fn sizes(numbers: &[f64], width: usize, lines: usize) -> Opening {
    let sizes: Option<Vec<u64>> = numbers.iter().copied().map(as_size).collect();
    match sizes.as_deref() {
        Some(&[rows]) => Opening::Sizes { lines, rows },
        Some(&[rows, dim] | &[dim, rows]) if dim == width as u64 => Opening::Sizes { lines, rows },
        _ => Opening::Other,
    }
}

/// The values of a line, if it has nothing else.
fn numbers(line: &[u8]) -> Option<Vec<f64>> {
    let line = str::from_utf8(line).ok()?;
    let separators = SEPARATORS.into_iter().filter(|&it| it == ' ' || line.contains(it));
    let mut splits = separators.map(|separator| cells::split(line, separator));
    let number = |cell: &&str| parse(cells::plain_spelling(cell).as_bytes());
    splits
        .find_map(|cells| cells.iter().map(number).collect())
        .filter(|row: &Vec<f64>| !row.is_empty())
}
