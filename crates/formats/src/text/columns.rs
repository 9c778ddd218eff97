//! What a table's column names say: which columns hold the descriptor, and which only label it.

use std::collections::HashMap;

use super::cells;

/// From this width on, the line 0, 1, 2... or 1, 2, 3... is column names and not a row.
const MIN_NUMBERED_COLUMNS: usize = 8;
/// So many names with one stem are a series, even if most names are not.
const MIN_SERIES: usize = 4;
/// Names of a first column that labels the rows.
const INDEX_NAMES: [&str; 4] = ["", "unnamed: 0", "index", "id"];
/// Beside one of these, even a few counting numbers are names.
const LABEL_NAMES: [&str; 8] =
    ["label", "class", "target", "name", "image", "file", "filename", "path"];

#[derive(Clone)]
pub(super) struct Columns {
    pub names: Vec<String>,
    /// Whether each column is part of the descriptor.
    pub kept: Vec<bool>,
    /// Whether the kept names form a series, such as f0, f1, f2.
    pub is_series: bool,
    /// Whether that series is of bare numbers, as pandas names columns.
    pub is_numbered: bool,
}

impl Columns {
    /// The cells of a line as names, unless they are too sparse for that, or could be a row.
    pub fn from_names(cells: &[&str]) -> Option<Self> {
        let [first, rest @ ..] = cells else { return None };
        let is_indexed = is_index(first);
        let series = find_series(cells);
        if rest.is_empty() || series.is_none() && rest.contains(&"") {
            return None;
        }
        let is_series = series.is_some();
        let kept =
            series.unwrap_or_else(|| (0..cells.len()).map(|at| at > 0 || !is_indexed).collect());
        let numbers: Vec<&str> = cells.iter().copied().filter(|it| cells::is_number(it)).collect();
        let is_numbered = !numbers.is_empty();
        if is_numbered && !are_names(&numbers, cells) {
            return None;
        }
        let mut columns = Self {
            names: cells.iter().map(|&name| name.into()).collect(),
            kept,
            is_series,
            is_numbered,
        };
        if is_numbered && !is_series {
            columns.kept = cells.iter().map(|cell| cells::is_number(cell)).collect();
        }
        Some(columns)
    }

    /// These columns after one of row names, for which R and pandas may write no name.
    pub fn after_row_names(&self) -> Self {
        let mut columns = self.clone();
        columns.names.insert(0, String::new());
        columns.kept.insert(0, false);
        columns
    }

    pub fn dim(&self) -> usize {
        self.kept.iter().filter(|&&kept| kept).count()
    }

    /// The places of the kept columns in the order of their numbers, if they are one series and
    /// stand in another order, as after sorting f0, f1, f10, f2.
    pub fn order(&self) -> Option<Vec<usize>> {
        let kept = self.names.iter().zip(&self.kept).filter(|(_, kept)| **kept);
        let kept: Vec<&str> = kept.map(|(name, _)| &name[..]).collect();
        let (before, after) = stem(kept.first()?)?;
        let number = |name: &&str| name.strip_prefix(before)?.strip_suffix(after)?.parse().ok();
        let numbers: Vec<u64> = kept.iter().map(number).collect::<Option<_>>()?;
        let mut order: Vec<usize> = (0..kept.len()).collect();
        order.sort_by_key(|&at| numbers[at]);
        let are_distinct = order.windows(2).all(|pair| numbers[pair[0]] != numbers[pair[1]]);
        (are_distinct && !order.is_sorted()).then_some(order)
    }

    /// The names of the columns that are dropped.
    pub fn dropped(&self) -> Vec<String> {
        let columns = self.names.iter().zip(&self.kept);
        columns.filter(|(_, kept)| !**kept).map(|(name, _)| name.clone()).collect()
    }
}

pub(super) fn is_index(name: &str) -> bool {
    is_among(&INDEX_NAMES, name)
}

fn is_among(names: &[&str], name: &str) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether the `numbers` among a line's cells count the columns in a way that no row would.
fn are_names(numbers: &[&str], cells: &[&str]) -> bool {
    let Ok(start) = numbers[0].parse::<usize>() else { return false };
    let count_up = numbers.iter().zip(start..=usize::MAX).all(|(name, at)| name.parse() == Ok(at));
    let is_indexed = is_index(cells[0]);
    let is_labelled = cells.iter().any(|cell| is_among(&LABEL_NAMES, cell));
    count_up
        && match start {
            _ if cells.len() >= MIN_NUMBERED_COLUMNS => {
                numbers.len() >= MIN_SERIES && (start <= 1 || is_indexed || is_labelled)
            }
            0 => is_indexed || is_labelled && numbers.len() > 1,
            1 => (is_labelled || is_indexed && !cells[0].is_empty()) && numbers.len() > 1,
            _ => false,
        }
}

/// Which names belong to a series: the same text around different numbers. Series of like length,
/// such as x1...x8 and y1...y8, are all kept.
fn find_series(names: &[&str]) -> Option<Vec<bool>> {
    let stems: Vec<_> = names.iter().map(|name| stem(name)).collect();
    let mut lengths = HashMap::new();
    stems.iter().flatten().for_each(|stem| *lengths.entry(stem).or_insert(0_usize) += 1);
    let longest = lengths.values().copied().max()?;
    let named = names.iter().filter(|name| !is_index(name)).count();
    let is_long = |length: usize| 4 * length >= longest;
    let is_series = longest >= MIN_SERIES || longest > 1 && 2 * longest > named;
    is_series.then(|| stems.iter().map(|it| it.is_some_and(|it| is_long(lengths[&it]))).collect())
}

/// What stands before and after the last number in `name`.
fn stem(name: &str) -> Option<(&str, &str)> {
    let end = name.rfind(|letter: char| letter.is_ascii_digit())? + 1;
    let before = name[..end].trim_end_matches(|letter: char| letter.is_ascii_digit());
    // pandas calls an index that it reads back "Unnamed: 0".
    (!before.starts_with("Unnamed: ")).then_some((before, &name[end..]))
}
