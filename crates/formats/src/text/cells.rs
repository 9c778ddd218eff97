//! Splits a line into cells.

use std::borrow::Cow;

use crate::number::parse;

/// In the order tried: a comma may be a decimal mark between the first two. A space stands for
/// any run of white space.
pub(super) const SEPARATORS: [char; 4] = [';', '\t', ',', ' '];

/// How the errors start that spreadsheets write in place of a value.
const SHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

/// How many `#` in a line are looked at for the start of a comment.
const MAX_SIGNS: usize = 16;

pub(super) fn is_comment(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    text.starts_with(b"#") && !SHEET_ERRORS.iter().any(|error| text.starts_with(error.as_bytes()))
}

/// The cells of `line` without quotes, padding, a closing comment, or empty cells at the end.
pub(super) fn split(line: &str, separator: char) -> Vec<&str> {
    // In a label, such as "photo #1", the sign starts no comment.
    let is_in_label = |before: &str| {
        let cell = before.rsplit(separator).next().unwrap_or_default().trim();
        before.matches('"').count() % 2 == 1
            || separator != ' ' && !cell.is_empty() && !is_number(cell)
    };
    let comment = line
        .match_indices(" #")
        .take(MAX_SIGNS)
        .find(|&(at, _)| is_comment(&line.as_bytes()[at..]) && !is_in_label(&line[..at]));
    let line = comment.map_or(line, |(at, _)| &line[..at]);
    let mut in_quotes = false;
    let is_boundary = |letter: char| {
        in_quotes ^= letter == '"';
        !in_quotes && (letter == separator || (separator == ' ' && letter.is_ascii_whitespace()))
    };
    let mut cells: Vec<&str> = line
        .split(is_boundary)
        .filter(|cell| separator != ' ' || !cell.is_empty())
        .map(|cell| cell.trim().trim_matches('"').trim())
        .collect();
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells
}

/// Cuts the first or the last cell from `line`; returns it and the rest.
pub(super) fn cut(line: &[u8], separator: u8, first: bool) -> Option<(&[u8], &[u8])> {
    let line = if separator == b' ' { line.trim_ascii() } else { line };
    let mut in_quotes = false;
    let is_boundary = |&letter: &u8| {
        in_quotes ^= letter == b'"';
        !in_quotes && letter == separator
    };
    match first {
        true => line.iter().position(is_boundary).map(|at| (&line[..at], &line[at + 1..])),
        false => line.iter().rposition(is_boundary).map(|at| (&line[at + 1..], &line[..at])),
    }
}

/// `cell` with a point for a decimal comma and a hyphen for a typeset minus.
pub(super) fn plain_spelling(cell: &str) -> Cow<'_, str> {
    match cell.is_ascii() {
        true if !cell.contains(',') => cell.into(),
        true => cell.replace(',', ".").into(),
        false => cell.replace(',', ".").replace('\u{2212}', "-").into(),
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    parse(plain_spelling(cell).as_bytes()).is_some()
}

/// Whether the comma in `cell` could as well group thousands, as in 1,234.
pub(super) fn may_group_thousands(cell: &str) -> bool {
    cell.trim_start_matches('-').split_once(',').is_some_and(|(high, low)| {
        (1..=3).contains(&high.len()) && !high.starts_with('0') && low.len() == 3
    })
}
