//! Keeps the totals that spreadsheets add to a table from being read as rows.

use crate::{Matrix, Result};

/// What labels a line of totals, alone or as its first or last word.
const TOTALS: [&str; 10] = [
    "total", "totals", "subtotal", "sum", "summe", "gesamt", "ergebnis", "totale", "totaal",
    "somme",
];
/// What labels other summaries. These are also ordinary words, so only the whole label counts.
const SUMMARIES: [&str; 10] =
    ["mean", "average", "avg", "median", "min", "max", "std", "stdev", "count", "all"];
/// A sheet shows its sums rounded.
const TOLERANCE: f64 = 2e-3;
/// With fewer rows or columns, a row may be the sum of the others by chance.
const MIN_SUMMED: usize = 4;

pub(super) fn is_summary(label: &[u8]) -> bool {
    let is_among = |list: &[&str], word: &[u8]| {
        list.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(word))
    };
    let mut words = label.split(|letter| b" :\"".contains(letter)).filter(|word| !word.is_empty());
    match (words.next(), words.next_back()) {
        (Some(only), None) => is_among(&TOTALS, only) || is_among(&SUMMARIES, only),
        (Some(first), Some(last)) => is_among(&TOTALS, first) || is_among(&TOTALS, last),
        _ => false,
    }
}

/// Passes rows on to the matrix, but holds back those that may yet prove to be totals.
///
/// A label alone does not shrink_to_fit it, since "average" can be a class and "total" a word. A labelled
/// line is dropped if it is the sum of the rows above it, or if no row follows and its label is
/// used only once. The last line is dropped whatever its label if it is the sum of all others.
#[derive(Default)]
pub(super) struct Totals {
    /// The last row without such a label, and its line.
    last: Option<(usize, Vec<f64>)>,
    /// The labelled lines after it.
    labelled: Vec<(usize, Vec<u8>, Vec<f64>)>,
    labels_of_rows: Vec<Vec<u8>>,
    /// The sums of all the rows passed on, and what they were at the last subtotal.
    sums: Vec<f64>,
    sums_before: Vec<f64>,
    rows: usize,
    /// The first line that was dropped, and how many were.
    dropped: Option<(usize, usize)>,
}

impl Totals {
    /// Takes the `values` of a line, and leaves a spare buffer in their place.
    pub fn take(
        &mut self,
        line: usize,
        label: Option<&[u8]>,
        values: &mut Vec<f64>,
        matrix: &mut Matrix,
    ) -> Result<()> {
        let spare = self.pass_last(matrix)?;
        let values = std::mem::replace(values, spare);
        match label {
            Some(_) if self.is_sum(&values, &[]) || self.is_sum(&values, &self.sums_before) => {
                self.sums_before.clone_from(&self.sums);
                self.drop_line(line);
                return Ok(());
            }
            Some(label) if !self.labels().any(|known| known == label) => {
                self.labelled.push((line, label.to_vec(), values));
                if self.labelled.len() > SUMMARIES.len() {
                    self.pass_labelled(matrix)?;
                }
            }
            _ => {
                self.pass_labelled(matrix)?;
                self.last = Some((line, values));
            }
        }
        Ok(())
    }

    pub fn drop_line(&mut self, line: usize) {
        self.dropped.get_or_insert((line, 0)).1 += 1;
    }

    pub fn finish(mut self, matrix: &mut Matrix) -> Result<()> {
        if let Some((line, values)) = &self.last
            && self.rows.min(values.len()) >= MIN_SUMMED
            && values.iter().any(|&value| value != values[0])
            && self.is_sum(values, &[])
        {
            self.drop_line(*line);
        } else {
            self.pass_last(matrix)?;
        }
        if self.rows == 0 {
            self.pass_labelled(matrix)?;
        }
        std::mem::take(&mut self.labelled).iter().for_each(|(line, ..)| self.drop_line(*line));
        match self.dropped {
            Some((line, 1)) => matrix.note(format!("skipped the totals on line {line}")),
            Some((line, count)) => {
                matrix.note(format!("skipped {count} lines of totals, from line {line}"));
            }
            None => {}
        }
        Ok(())
    }

    fn labels(&self) -> impl Iterator<Item = &Vec<u8>> {
        self.labels_of_rows.iter().chain(self.labelled.iter().map(|(_, label, _)| label))
    }

    /// Whether `values` are the sums so far, less `before`.
    fn is_sum(&self, values: &[f64], before: &[f64]) -> bool {
        let before = before.iter().chain(std::iter::repeat(&0.0));
        let sums = self.sums.iter().zip(before).map(|(sum, before)| sum - before);
        // Each column is held to its own scale, so that one of large values cannot hide the rest.
        let is_close = |(sum, value): (f64, &f64)| (sum - value).abs() <= TOLERANCE * sum.abs();
        let close = sums.clone().zip(values).filter(|&pair| is_close(pair)).count();
        sums.clone().any(|sum| sum != 0.0) && 10 * close >= 9 * values.len()
    }

    fn pass_last(&mut self, matrix: &mut Matrix) -> Result<Vec<f64>> {
        let Some((_, values)) = self.last.take() else { return Ok(Vec::new()) };
        self.pass(&values, matrix)?;
        Ok(values)
    }

    fn pass_labelled(&mut self, matrix: &mut Matrix) -> Result<()> {
        for (_, label, values) in std::mem::take(&mut self.labelled) {
            if self.labels_of_rows.len() < TOTALS.len() + SUMMARIES.len() {
                self.labels_of_rows.push(label);
            }
            self.pass(&values, matrix)?;
        }
        Ok(())
    }

    fn pass(&mut self, values: &[f64], matrix: &mut Matrix) -> Result<()> {
        self.sums.resize(values.len(), 0.0);
        self.sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        self.rows += 1;
        matrix.extend(values)
    }
}
