//! A table's rows, once its separator and its columns are known.

use std::borrow::Cow;

use super::cells;
use super::columns::Columns;
use super::marks::DecimalMarks;
use super::totals::{Totals, is_summary};
use crate::error::refuse;
use crate::lines::Line;
use crate::number::{parse_finite, parse_run};
use crate::{Matrix, Result};

/// A first column that counts this far does not do so by chance.
const MIN_COUNTED: f64 = 8.0;

/// What the top of a table says about its rows.
pub(super) struct Layout {
    pub separator: char,
    pub columns: Option<Columns>,
    /// The lines above the first row. They come again where files were joined.
    pub heading: Vec<Vec<u8>>,
}

/// What a line below the heading is.
enum Kind {
    Row,
    Empty,
    Heading,
    /// Totals that are not shaped like a row.
    Summary,
}

pub(super) struct Rows {
    layout: Layout,
    /// How many columns are dropped before and after the kept ones, if those lie side by side.
    margins: Option<(usize, usize)>,
    /// Where each value of a row is found, if the columns are out of order.
    order: Option<Vec<usize>>,
    values: Vec<f64>,
    /// A dropped cell of this line that says "Total" or the like.
    summary_label: Option<Vec<u8>>,
    /// The first row's line and width.
    first: Option<(usize, usize)>,
    empty_rows: usize,
    repeated_headings: usize,
    /// The first column's last value, for as long as it has counted the rows.
    counter: Option<f64>,
    marks: DecimalMarks,
    totals: Totals,
}

impl Rows {
    pub fn new(mut layout: Layout) -> Self {
        let kept = layout.columns.as_ref().map_or(&[][..], |columns| &columns.kept);
        let before = kept.iter().take_while(|&&kept| !kept).count();
        let after = kept[before..].iter().rev().take_while(|&&kept| !kept).count();
        let side_by_side = kept[before..kept.len() - after].iter().all(|&kept| kept);
        layout.heading.sort_unstable();
        Self {
            order: layout.columns.as_ref().and_then(Columns::order),
            layout,
            margins: side_by_side.then_some((before, after)),
            values: Vec::new(),
            summary_label: None,
            first: None,
            empty_rows: 0,
            repeated_headings: 0,
            counter: None,
            marks: DecimalMarks::default(),
            totals: Totals::default(),
        }
    }

    pub fn take(&mut self, mut line: Line, matrix: &mut Matrix) -> Result<()> {
        // Joining files leaves the byte-order mark of each.
        line.text = line.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line.text);
        match self.parse(line)? {
            Kind::Row => return self.add_row(line.number, matrix),
            Kind::Empty => self.empty_rows += 1,
            Kind::Heading => self.repeated_headings += 1,
            Kind::Summary => self.totals.drop_line(line.number),
        }
        Ok(())
    }

    fn add_row(&mut self, number: usize, matrix: &mut Matrix) -> Result<()> {
        let width = self.values.len();
        let (first, expected) = *self.first.get_or_insert((number, width));
        if width != expected {
            refuse!("line {number} has {width} values, {expected} expected as on line {first}");
        }
        self.counter = self.values.first().copied().filter(|&value| match number == first {
            true => value == 0.0 || value == 1.0,
            false => self.counter == Some(value - 1.0),
        });
        if let Some(order) = self.order.as_ref().filter(|order| order.len() == width) {
            self.values = order.iter().map(|&at| self.values[at]).collect();
        }
        matrix.declare(format_args!("line {number}"), 1, width as u64)?;
        self.totals.take(number, self.summary_label.as_deref(), &mut self.values, matrix)
    }

    fn parse(&mut self, line: Line) -> Result<Kind> {
        if self.layout.heading.binary_search_by(|text| text[..].cmp(line.text)).is_ok() {
            return Ok(Kind::Heading);
        }
        self.summary_label = None;
        if self.parse_plain(line.text).is_some() {
            return Ok(Kind::Row);
        }
        let text = String::from_utf8_lossy(line.text);
        let cells = cells::split(&text, self.layout.separator);
        let names = self.layout.columns.as_ref().map(|columns| &columns.names[..]);
        // The names above row names are one short.
        if names.is_some_and(|names| names == cells || names[0].is_empty() && names[1..] == cells) {
            return Ok(Kind::Heading);
        }
        let Some(first) = cells.iter().find(|cell| !cell.is_empty()) else {
            return Ok(Kind::Empty);
        };
        let parsed = self.parse_cells(&cells, line.number);
        let fits = parsed.is_ok() && self.first.is_none_or(|(_, width)| width == self.values.len());
        match !fits && is_summary(first.as_bytes()) {
            true => Ok(Kind::Summary),
            false => parsed.map(|()| Kind::Row),
        }
    }

    /// The quick way, for a line of plain numbers and separators between its dropped columns.
    fn parse_plain(&mut self, mut text: &[u8]) -> Option<()> {
        let (separator, (before, after)) = (self.layout.separator as u8, self.margins?);
        for column in 0..before + after {
            let label;
            (label, text) = cells::cut(text, separator, column < before)?;
            if is_summary(label) {
                return None;
            }
        }
        self.values.clear();
        let mut respelled = Cow::Borrowed(text);
        if self.marks.decimal_commas && separator != b',' {
            respelled = text.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect();
        }
        let rest = parse_run(&respelled, separator, &mut self.values);
        // The first row's width is checked against the names, the general way.
        let plain = rest.is_empty() && self.first?.1 == self.values.len();
        self.marks.points |= plain && !self.marks.points && text.contains(&b'.');
        plain.then_some(())
    }

    /// The general way.
    fn parse_cells(&mut self, cells: &[&str], number: usize) -> Result<()> {
        let kept = self.layout.columns.as_ref().map_or(&[][..], |columns| &columns.kept);
        let width = cells.len().max(kept.iter().rposition(|&kept| kept).map_or(0, |last| last + 1));
        self.values.clear();
        for column in 0..width {
            let cell = cells.get(column).copied();
            if kept.get(column) == Some(&false) {
                let label = cell.map(str::as_bytes).filter(|label| is_summary(label));
                self.summary_label = label.map(<[u8]>::to_vec).or(self.summary_label.take());
                continue;
            }
            // A short line below the first is refused for its width.
            let Some(cell) = cell.or(self.first.is_none().then_some("")) else { break };
            // The second attempt only fails, but quotes the cell as it was written.
            let plain = cells::plain_spelling(cell);
            match parse_finite(plain.as_bytes()).or_else(|_| parse_finite(cell.as_bytes())) {
                Ok(value) => self.values.push(value),
                Err(fault) => {
                    refuse!("line {number}, column {column}: {fault}; correct or remove that line")
                }
            }
            self.marks.observe(cell, number);
        }
        Ok(())
    }

    pub fn finish(self, matrix: &mut Matrix) -> Result<()> {
        self.totals.finish(matrix)?;
        if self.order.is_some() {
            matrix.note("put the columns in the order of the numbers in their names".into());
        }
        if self.empty_rows > 0 {
            matrix.note(format!("skipped lines whose cells are all empty: {}", self.empty_rows));
        }
        if self.repeated_headings > 0 {
            matrix
                .note(format!("skipped lines that repeat the header: {}", self.repeated_headings));
        }
        let is_first_kept = self.layout.columns.is_none_or(|it| it.kept[0] && !it.is_series);
        if self.counter >= Some(MIN_COUNTED) && matrix.dim() > 1 && is_first_kept {
            matrix.note(
                "kept the first column, which counts the rows; remove it if it is an index".into(),
            );
        }
        self.marks.check(self.layout.separator)
    }
}
