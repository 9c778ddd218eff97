//! Gathers a FileStorage's matrices as its nodes stream by.

use super::nodes::{Nodes, split_type};
use crate::arrays::{self, Content, Convention, Entry, names};
use crate::error::{quoted, refuse};
use crate::number::{as_size, parse};
use crate::{Error, Matrix, Result, Source};
use visword_core::descriptors::MAX_COLUMNS;

/// What a node means to the matrix that may be its parent.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Data,
    Rows,
    Cols,
    Sizes,
    Channels,
    TypeId,
    Other,
}

struct Node {
    /// An item of a list is named by its position.
    name: String,
    is_item: bool,
    field: Field,
    items: usize,
    has_content: bool,
    /// How many arrays had been listed when the node began.
    listed_before: usize,
    is_matrix: bool,
    rows: Option<u64>,
    cols: Option<u64>,
    channels: u64,
    values: Matrix,
    /// The first text among the values. It only matters if this matrix is chosen.
    not_a_number: Option<String>,
}

impl Node {
    fn dim(&self) -> Option<u64> {
        self.cols.map(|cols| cols.saturating_mul(self.channels))
    }

    fn shape(&self) -> Result<Vec<u64>> {
        if let Some(text) = &self.not_a_number {
            refuse!("it holds {text}; write it as numbers");
        }
        match (self.rows, self.dim()) {
            (Some(rows @ 1..), Some(dim @ 1..)) => Ok(vec![rows, dim]),
            // OpenCV's versions give an empty matrix sizes of 0, of -1, or none.
            (_, dim) if self.values.len() == 0 => Ok(vec![0, dim.unwrap_or(0)]),
            _ => refuse!("it lacks a valid `rows` or `cols`"),
        }
    }
}

pub(super) struct Matrices {
    open: Vec<Node>,
    entries: Vec<Entry>,
    values: Vec<Option<Result<Matrix>>>,
    limit: u64,
    /// The memory that `entries` and `values` take.
    held: u64,
}

impl Matrices {
    pub fn new(limit: u64) -> Self {
        Self { open: Vec::new(), entries: Vec::new(), values: Vec::new(), limit, held: 0 }
    }

    pub fn finish(mut self, source: &Source) -> Result<Matrix> {
        if self.entries.is_empty() {
            refuse!("the file holds no opencv-matrix; write the descriptors with cv::FileStorage");
        }
        arrays::read(source, &self.entries, Convention::RowsFirst, |pick, matrix| {
            let values = self.values[pick.index].take().expect("an array is picked once");
            let values = values.map_err(|error| error.within(pick.part))?;
            let axes = pick.axes(self.entries[pick.index].shape().unwrap_or_default())?;
            matrix.append_array(pick.part, axes, values)
        })
    }

    fn list(&mut self, mut node: Node, shape: Result<Vec<u64>>) -> Result<()> {
        // A list of matrices lends its name to each, and their positions name the images.
        let (parents, list) = match self.open.split_last() {
            Some((list, parents)) if node.is_item => (parents, Some(list)),
            _ => (&self.open[..], None),
        };
        let group = parents.iter().fold(String::new(), |path, it| arrays::join(&path, &it.name));
        let (group, name) = match list {
            Some(list) => (arrays::join(&group, &node.name), list.name.clone()),
            None => (group, node.name),
        };
        node.values.shrink_to_fit()?;
        let overhead = size_of::<Entry>() + size_of::<Matrix>() + group.len() + name.len();
        self.held += (overhead + node.values.size_in_bytes()) as u64;
        if self.held > self.limit {
            return Err(Error::too_large(self.limit));
        }
        let content = shape.as_ref().map_or(Content::Unreadable, |it| Content::Numbers(it.clone()));
        self.entries.push(Entry { group, name, content });
        self.values.push(Some(shape.map(|_| node.values)));
        Ok(())
    }
}

impl Nodes for Matrices {
    fn enter(&mut self, name: &str) -> Result<()> {
        let field = match name {
            "data" => Field::Data,
            "rows" => Field::Rows,
            "cols" => Field::Cols,
            "sizes" => Field::Sizes,
            "dt" => Field::Channels,
            "type_id" => Field::TypeId,
            _ => Field::Other,
        };
        let (is_item, mut name) = (name.is_empty(), name.to_owned());
        if let Some(parent) = self.open.last_mut() {
            parent.has_content = true;
            if is_item {
                name = parent.items.to_string();
                parent.items += 1;
            }
            if let (Field::Data, Some(dim)) = (field, parent.dim()) {
                parent.values.expect_width(dim.min(MAX_COLUMNS as u64) as usize);
            }
        }
        self.open.push(Node {
            name,
            is_item,
            field,
            items: 0,
            has_content: false,
            listed_before: self.entries.len(),
            is_matrix: false,
            rows: None,
            cols: None,
            channels: 1,
            values: Matrix::new(self.limit - self.held),
            not_a_number: None,
        });
        Ok(())
    }

    fn tag(&mut self, tag: &[u8]) {
        if let Some(node) = self.open.last_mut() {
            node.is_matrix = is_matrix_tag(tag);
        }
    }

    #[inline]
    fn number(&mut self, value: f64) -> Result<()> {
        match &mut self.open[..] {
            [.., parent, Node { field: Field::Data, .. }] => return parent.values.push(value),
            [.., parent, Node { field: Field::Rows, .. }] => parent.rows = as_size(value),
            [.., parent, Node { field: Field::Cols, .. }] => parent.cols = as_size(value),
            // The last size is the width, and all before it count rows.
            [.., parent, Node { field: Field::Sizes, .. }] => {
                let rows =
                    parent.rows.zip(parent.cols).map(|(rows, more)| rows.saturating_mul(more));
                (parent.rows, parent.cols) = (rows.or(Some(1)), as_size(value));
            }
            [.., node] => node.has_content = true,
            [] => {}
        }
        Ok(())
    }

    fn text(&mut self, text: &[u8]) -> Result<()> {
        if let Some(value) = parse(text).or_else(|| parse_special(text)) {
            return self.number(value);
        }
        let [.., parent, node] = &mut self.open[..] else { return Ok(()) };
        match node.field {
            Field::Data => drop(parent.not_a_number.get_or_insert_with(|| quoted(text))),
            Field::TypeId => parent.is_matrix = is_matrix_tag(text),
            Field::Channels => parent.channels = split_type(text).0,
            _ => node.has_content = true,
        }
        Ok(())
    }

    fn leave(&mut self) -> Result<()> {
        let Some(node) = self.open.pop() else { return Ok(()) };
        let shape = if node.is_matrix {
            node.shape()
        } else if !node.name.eq_ignore_ascii_case(names::DESCRIPTORS)
            || self.entries.len() > node.listed_before
        {
            return Ok(());
        } else if node.has_content {
            // Another matrix must not be read in its place.
            let cause = Error::Invalid("it is not an opencv-matrix".into());
            Err(cause.advise("write one, or for JSON lists give", [("format", "json")]))
        } else {
            Ok(vec![0])
        };
        self.list(node, shape)
    }
}

fn is_matrix_tag(tag: &[u8]) -> bool {
    matches!(tag, b"opencv-matrix" | b"opencv-nd-matrix")
}

fn parse_special(text: &[u8]) -> Option<f64> {
    [(".nan", f64::NAN), (".inf", f64::INFINITY), ("-.inf", f64::NEG_INFINITY)]
        .into_iter()
        .find_map(|(name, value)| text.eq_ignore_ascii_case(name.as_bytes()).then_some(value))
}
