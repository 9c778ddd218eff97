//! Decimal marks.

use super::cells;
use crate::error::{Result, quoted, refuse};

/// The evidence on whether commas within numbers mark decimals or group thousands.
#[derive(Default)]
pub(super) struct DecimalMarks {
    pub points: bool,
    /// The first number with a comma, and its line.
    comma: Option<(String, usize)>,
    /// Whether some comma can only be a decimal mark.
    pub decimal_commas: bool,
}

impl DecimalMarks {
    pub fn observe(&mut self, cell: &str, line: usize) {
        self.points = self.points || cell.contains('.');
        if !self.decimal_commas && cell.contains(',') {
            self.comma.get_or_insert_with(|| (quoted(cell), line));
            self.decimal_commas = !cells::may_group_thousands(cell);
        }
    }

    pub fn check(self, separator: char) -> Result<()> {
        match self.comma {
            Some((cell, line)) if self.points => refuse!(
                "line {line} has a comma in {cell}, but other numbers have a point; use one \
                 decimal mark and no thousands separator"
            ),
            Some((cell, line)) if !self.decimal_commas && separator != ';' => refuse!(
                "line {line}: the comma in {cell} may mark decimals or thousands; use a decimal \
                 point and no thousands separator"
            ),
            _ => Ok(()),
        }
    }
}
