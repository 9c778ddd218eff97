//! What stands above a table's first row: titles, column names and sizes.

use super::cells::{self, SEPARATORS};
use super::columns::{Columns, is_index};
use super::rows::{Layout, Rows};
use crate::error::{listed, quoted, refuse};
use crate::lines::Line;
use crate::{Error, Matrix, Result};

/// Text with no row of numbers this far in is not a table.
const MAX_BYTES: usize = 4 << 20;
const MAX_LINES: usize = 10_000;

struct Split<'a> {
    separator: char,
    cells: Vec<&'a str>,
}

impl<'a> Split<'a> {
    fn new(line: &'a str, separator: char) -> Self {
        Self { separator, cells: cells::split(line, separator) }
    }

    /// Splits at the first separator that leaves no words, or else at the one giving most numbers.
    fn best(line: &'a str) -> Self {
        let mut best: Option<Self> = None;
        for separator in SEPARATORS.into_iter().filter(|&at| at == ' ' || line.contains(at)) {
            let split = Self::new(line, separator);
            let ends_its_only_cell = line.trim_end_matches(' ').ends_with(separator);
            if split.cells.len() == 1 && separator != ' ' && !ends_its_only_cell {
                continue;
            }
            let (numbers, words) = split.count(&[]);
            if words == 0 {
                return split;
            }
            // "feature 1,feature 2" has more numbers between its spaces than between its commas.
            if Columns::from_names(&split.cells).is_some_and(|names| names.is_series) {
                return split;
            }
            best = best.filter(|best| best.count(&[]).0 >= numbers).or(Some(split));
        }
        best.expect("a space splits any line")
    }

    /// How many cells are numbers and how many are words, leaving out columns that are not `kept`.
    fn count(&self, kept: &[bool]) -> (usize, usize) {
        let cells = self.cells.iter().enumerate().filter(|(at, _)| kept.get(*at) != Some(&false));
        let filled = cells.map(|(_, cell)| cell).filter(|cell| !cell.is_empty());
        let numbers = filled.clone().filter(|cell| cells::is_number(cell)).count();
        (numbers, filled.count() - numbers)
    }

    fn refuse_as_row<T>(&self, line: usize, kept: &[bool]) -> Result<T> {
        let is_word = |(at, cell): (usize, &&str)| {
            kept.get(at) != Some(&false) && !cell.is_empty() && !cells::is_number(cell)
        };
        let column = self.cells.iter().enumerate().position(is_word).unwrap_or(0);
        refuse!(
            "line {line}, column {column}: {} is not a number; correct it, or start a title with \
             #. Labels are dropped under a header such as name,f0,f1,f2",
            quoted(self.cells[column])
        )
    }
}

/// The line that names the columns.
struct Names {
    columns: Columns,
    separator: char,
    are_quoted: bool,
}

impl Names {
    fn of(split: &Split, line: &str) -> Option<Self> {
        let (columns, separator) = (Columns::from_names(&split.cells)?, split.separator);
        Some(Self {
            columns,
            separator,
            are_quoted: line.matches('"').count() == 2 * split.cells.len(),
        })
    }

    /// The columns of `line` and its cells, if these can be their names.
    fn fitted_to<'a>(&self, line: &'a str) -> Option<(Columns, Split<'a>)> {
        let split = Some(Split::new(line, self.separator)).filter(|split| split.cells.len() > 1);
        let split = split.unwrap_or_else(|| Split::best(line));
        let (width, filled) = (self.columns.names.len(), split.cells.len());
        let with_empty_cells = match split.separator {
            ' ' => filled,
            separator => line.split(separator).count(),
        };
        if (filled..=with_empty_cells).contains(&width) {
            return Some((self.columns.clone(), split));
        }
        // R writes no name above its row names, and pandas can leave out its index's.
        let is_header = self.columns.is_series || self.are_quoted;
        let is_row_name = |cell: &str| !cells::is_number(cell) || cell.parse::<i64>().is_ok();
        (width + 1 == filled && is_header && is_row_name(split.cells[0]))
            .then(|| (self.columns.after_row_names(), split))
    }
}

#[derive(Default)]
pub(super) struct Heading {
    /// The lines so far, with their numbers.
    lines: Vec<(usize, Vec<u8>)>,
    bytes: usize,
    names: Option<Names>,
    has_labels: bool,
    /// Lines that mix numbers and words, and so may be damaged rows.
    mixed: Vec<(usize, String)>,
}

impl Heading {
    /// For a table whose first line is a row, whatever it looks like.
    pub fn skip(first: Line) -> Rows {
        let separator = Split::best(&String::from_utf8_lossy(first.text)).separator;
        Rows::new(Layout { separator, columns: None, heading: Vec::new() })
    }

    /// Whether the names so far announce a column that may hold text.
    pub fn has_labels(&self) -> bool {
        self.has_labels
    }

    /// `numpy.savetxt` writes its header as a comment.
    pub fn take_comment(&mut self, line: Line) {
        let text = String::from_utf8_lossy(line.text);
        let text = text.trim_start().trim_start_matches('#');
        let names = Names::of(&Split::best(text), text);
        if let Some(names) = names.filter(|it| it.columns.is_series && !it.columns.is_numbered) {
            self.names = Some(names);
        }
    }

    /// Skips `line`, or returns the reader of the rows that start with it.
    pub fn take(&mut self, line: Line, matrix: &mut Matrix) -> Result<Option<Rows>> {
        let text = String::from_utf8_lossy(line.text);
        let (columns, split) = match self.names.as_ref().and_then(|names| names.fitted_to(&text)) {
            Some((columns, split)) => (Some(columns), split),
            None => (None, Split::best(&text)),
        };
        let kept = columns.as_ref().map_or(&[][..], |columns| &columns.kept);
        let own = Names::of(&split, &text);
        match (split.count(kept), &columns) {
            _ if split.cells.is_empty() => return Ok(None),
            (_, Some(above)) if above.names == split.cells => {}
            (_, None) if own.is_some() => self.names = own,
            // Units may stand below the names, and names below a title that is as wide.
            ((0, _), _) if own.as_ref().is_some_and(|own| own.columns.is_series) => {
                self.names = own
            }
            ((0, _), _) => {}
            ((_, 0), _)
                if own.as_ref().is_some_and(|own| own.columns.dim() < split.cells.len()) =>
            {
                self.names = own;
            }
            ((_, 0), _) => return self.start_rows(&split, columns, matrix).map(Some),
            (_, Some(above)) if above.is_series => return split.refuse_as_row(line.number, kept),
            _ => self.mixed.push((line.number, text.to_string())),
        }
        self.has_labels = self.names.as_ref().is_some_and(|it| it.columns.kept.contains(&false));
        self.lines.push((line.number, line.text.to_vec()));
        self.bytes += line.text.len();
        if self.bytes > MAX_BYTES || self.lines.len() > MAX_LINES {
            self.refuse_without_rows()
        } else {
            Ok(None)
        }
    }

    fn start_rows(
        &mut self,
        first: &Split,
        columns: Option<Columns>,
        matrix: &mut Matrix,
    ) -> Result<Rows> {
        let width = first.cells.len();
        let kept = columns.as_ref().map_or(&[][..], |columns| &columns.kept);
        for (line, text) in &self.mixed {
            let split = Split::new(text, first.separator);
            let (numbers, words) = split.count(&[]);
            let mostly_a_row = numbers > words && 2 * numbers >= width;
            if mostly_a_row || (numbers > 0 && split.cells.len() == width) {
                return split.refuse_as_row(*line, kept);
            }
        }
        self.note(matrix);
        match columns.as_ref().map(Columns::dropped).unwrap_or_default() {
            dropped if dropped.is_empty() => {}
            dropped if dropped.len() == 1 && !kept[0] && is_index(&dropped[0]) => {
                matrix.note("dropped the first column, which the header marks as an index".into());
            }
            dropped => matrix.note(format!(
                "dropped the columns outside the series of names: {}",
                listed(&dropped)
            )),
        }
        let heading = std::mem::take(&mut self.lines).into_iter().map(|(_, text)| text).collect();
        Ok(Rows::new(Layout { separator: first.separator, columns, heading }))
    }

    /// Accepts a file with nothing in it, or a table of no rows.
    pub fn finish_without_rows(&self, matrix: &mut Matrix) -> Result<()> {
        match &self.names {
            _ if self.lines.is_empty() => Ok(()),
            Some(Names { columns, .. })
                if self.mixed.is_empty() && (columns.is_series || columns.is_numbered) =>
            {
                self.note(matrix);
                matrix.declare("the header", 0, columns.dim() as u64).map(drop)
            }
            _ => self.refuse_without_rows(),
        }
    }

    fn first_line(&self) -> String {
        let (number, text) = &self.lines[0];
        format!("line {number}, {}", quoted(text))
    }

    fn note(&self, matrix: &mut Matrix) {
        match self.lines.len() {
            0 => {}
            1 => matrix.note(format!("skipped the header: {}", self.first_line())),
            lines => {
                matrix.note(format!("skipped {lines} header lines from {}", self.first_line()))
            }
        }
    }

    fn refuse_without_rows<T>(&self) -> Result<T> {
        for (line, text) in &self.mixed {
            let split = Split::best(text);
            let (numbers, words) = split.count(&[]);
            if numbers >= words {
                return split.refuse_as_row(*line, &[]);
            }
        }
        Err(Error::Unrecognised(format!(
            "the text has no rows of numbers (it starts with {}); use CSV with one descriptor a \
             line, JSON with nothing before its first bracket, or .npy",
            self.first_line()
        )))
    }
}
