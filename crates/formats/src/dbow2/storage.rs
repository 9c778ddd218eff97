//! A vocabulary as DBoW2's `save` writes it: a FileStorage with the lists `nodes` and `words`.

use std::collections::HashMap;

use super::descriptor;
use crate::error::refuse;
use crate::number::{as_size, parse, tokens};
use crate::opencv::Nodes;
use crate::{Error, Matrix, Result};

/// What an item of either list takes in memory, besides its descriptor.
const ITEM_BYTES: u64 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Nodes,
    Words,
    NodeId,
    WordId,
    Descriptor,
    Other,
}

pub(super) struct Vocabulary {
    open: Vec<Key>,
    /// The fields of the item that is being read.
    node_id: Option<u64>,
    word_id: Option<u64>,
    descriptor: Vec<u8>,
    /// Every node's descriptor, and the row of each node id.
    nodes: Matrix,
    rows: HashMap<u64, usize>,
    /// The word id and node id of each leaf.
    words: Vec<(u64, u64)>,
    limit: u64,
}

impl Vocabulary {
    pub fn new(limit: u64) -> Self {
        let (open, node_id, word_id, descriptor, rows, words) = Default::default();
        Self { open, node_id, word_id, descriptor, nodes: Matrix::new(limit), rows, words, limit }
    }

    pub fn into_words(mut self) -> Result<Matrix> {
        self.words.sort_unstable();
        let rows = self.words.iter().zip(0..).map(|(&(word, node), expected)| {
            self.rows.get(&node).copied().filter(|_| word == expected)
        });
        let Some(rows) = rows.collect::<Option<Vec<_>>>().filter(|rows| !rows.is_empty()) else {
            refuse!("the DBoW2 vocabulary lacks words, or their nodes; the file may be truncated");
        };
        let nodes = self.nodes.finish()?.0;
        let mut matrix = Matrix::new(self.limit);
        let words = nodes.select(rows.into_iter()).with_rounding(nodes.rounding().clone());
        matrix.append_rows("the vocabulary", words)?;
        Ok(matrix)
    }

    fn end_item(&mut self, list: Key) -> Result<()> {
        let descriptor = std::mem::take(&mut self.descriptor);
        match (list, self.node_id.take(), self.word_id.take()) {
            (Key::Nodes, Some(node), _) => {
                self.rows.insert(node, self.nodes.rows());
                let values: Vec<_> = tokens(&descriptor).collect();
                descriptor::add(&values, format_args!("node {node}"), &mut self.nodes)?;
            }
            (Key::Words, Some(node), Some(word)) => self.words.push((word, node)),
            _ => refuse!("a node or a word of the DBoW2 vocabulary lacks its id"),
        }
        self.nodes.check_size((self.rows.len() + self.words.len()) as u64 * ITEM_BYTES)
    }
}

impl Nodes for Vocabulary {
    fn enter(&mut self, name: &str) -> Result<()> {
        self.open.push(match name {
            "nodes" => Key::Nodes,
            "words" => Key::Words,
            "nodeId" => Key::NodeId,
            "wordId" => Key::WordId,
            "descriptor" => Key::Descriptor,
            _ => Key::Other,
        });
        Ok(())
    }

    fn number(&mut self, value: f64) -> Result<()> {
        match self.open.last() {
            Some(Key::NodeId) => self.node_id = as_size(value),
            Some(Key::WordId) => self.word_id = as_size(value),
            _ => {}
        }
        Ok(())
    }

    fn text(&mut self, text: &[u8]) -> Result<()> {
        if self.open.last() != Some(&Key::Descriptor) {
            return parse(text).map_or(Ok(()), |value| self.number(value));
        }
        // XML gives the string word by word, with its quotes.
        self.descriptor.extend(text.iter().filter(|&&letter| letter != b'"').chain(b" "));
        match self.descriptor.len() as u64 > self.limit {
            true => Err(Error::too_large(self.limit)),
            false => Ok(()),
        }
    }

    fn leave(&mut self) -> Result<()> {
        self.open.pop();
        match self.open[..] {
            [_root, _vocabulary, list @ (Key::Nodes | Key::Words)] => self.end_item(list),
            _ => Ok(()),
        }
    }
}
