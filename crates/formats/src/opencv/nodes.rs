//! The stream of nodes that each of FileStorage's three syntaxes is turned into.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::element::{Element, Kind};
use crate::error::{Result, quoted, refuse};
use crate::number::{as_size, parse};

const MAX_DEPTH: usize = 64;
/// Base64 data starts with its type, padded to this length.
const BINARY_HEADER_BYTES: usize = 24;

/// What is told of a file's nodes, in order.
pub(crate) trait Nodes {
    /// Starts a node. Maps and lists in a list have no name; its scalars are not nodes.
    fn enter(&mut self, name: &str) -> Result<()>;
    /// Gives the current node a type.
    fn tag(&mut self, _tag: &[u8]) {}
    fn number(&mut self, value: f64) -> Result<()>;
    /// Adds a scalar, which may be a number, to the current node.
    fn text(&mut self, text: &[u8]) -> Result<()>;
    fn leave(&mut self) -> Result<()>;
}

/// Passes nodes on, within the limit on depth and with Base64 turned into numbers.
pub(super) struct Checked<N> {
    nodes: N,
    depth: usize,
    binary: Option<Binary>,
}

impl<N: Nodes> Checked<N> {
    pub fn new(nodes: N) -> Self {
        Self { nodes, depth: 0, binary: None }
    }

    pub fn finish(self) -> Result<N> {
        match self.depth {
            0 => Ok(self.nodes),
            _ => refuse!("the file is truncated"),
        }
    }
}

impl<N: Nodes> Nodes for Checked<N> {
    fn enter(&mut self, name: &str) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            refuse!("nodes are nested more than {MAX_DEPTH} deep");
        }
        self.nodes.enter(name)
    }

    fn tag(&mut self, tag: &[u8]) {
        self.binary = (tag == b"binary").then(Binary::default);
        self.nodes.tag(tag);
    }

    #[inline]
    fn number(&mut self, value: f64) -> Result<()> {
        self.nodes.number(value)
    }

    #[inline]
    fn text(&mut self, text: &[u8]) -> Result<()> {
        match &mut self.binary {
            Some(binary) => text.chunks(1 << 16).try_for_each(|it| binary.add(it, &mut self.nodes)),
            None => self.nodes.text(text),
        }
    }

    fn leave(&mut self) -> Result<()> {
        self.depth = self.depth.saturating_sub(1);
        self.binary = None;
        self.nodes.leave()
    }
}

/// A node in Base64. Its text may be cut anywhere, so some letters and bytes wait for the next piece.
#[derive(Default)]
struct Binary {
    letters: Vec<u8>,
    bytes: Vec<u8>,
    /// Known after the header; within it, `None` for records of mixed types.
    element: Option<Option<Element>>,
    values: Vec<f64>,
}

impl Binary {
    fn add(&mut self, text: &[u8], nodes: &mut impl Nodes) -> Result<()> {
        self.letters.extend_from_slice(text);
        let whole = self.letters.len() / 4 * 4;
        if BASE64_STANDARD.decode_vec(&self.letters[..whole], &mut self.bytes).is_err() {
            refuse!("{} is not Base64; the file is damaged", quoted(text));
        }
        self.letters.drain(..whole);
        if self.element.is_none() && self.bytes.len() >= BINARY_HEADER_BYTES {
            self.element = Some(split_type(&self.bytes[..BINARY_HEADER_BYTES]).1);
            self.bytes.drain(..BINARY_HEADER_BYTES);
        }
        match self.element {
            None => Ok(()),
            Some(None) => {
                self.bytes.clear();
                nodes.text(b"binary data of an unknown type")
            }
            Some(Some(element)) => {
                let whole = self.bytes.len() - self.bytes.len() % element.size();
                element.decode(&self.bytes[..whole], &mut self.values);
                self.bytes.drain(..whole);
                self.values.drain(..).try_for_each(|value| nodes.number(value))
            }
        }
    }
}

/// A type such as "3f": its number of channels, and its element.
pub(super) fn split_type(text: &[u8]) -> (u64, Option<Element>) {
    let text = text.strip_prefix(b"\"").unwrap_or(text).trim_ascii();
    let (count, letters) = text.split_at(text.iter().take_while(|it| it.is_ascii_digit()).count());
    let element = match letters {
        b"u" | b"b" => Some((Kind::Unsigned, 1)),
        b"w" => Some((Kind::Unsigned, 2)),
        b"n" => Some((Kind::Unsigned, 4)),
        b"U" => Some((Kind::Unsigned, 8)),
        b"c" => Some((Kind::Signed, 1)),
        b"s" => Some((Kind::Signed, 2)),
        b"i" => Some((Kind::Signed, 4)),
        b"I" => Some((Kind::Signed, 8)),
        b"h" => Some((Kind::Float, 2)),
        b"f" => Some((Kind::Float, 4)),
        b"d" => Some((Kind::Float, 8)),
        _ => None,
    };
    let element = element.and_then(|(kind, size)| Element::new(kind, size, false));
    (parse(count).and_then(as_size).unwrap_or(1), element)
}
