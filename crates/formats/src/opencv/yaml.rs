//! FileStorage as YAML. What OpenCV writes is a dialect that YAML's own parsers refuse or misread:
//! it has `%YAML:1.0`, `\'` in strings, and `{ x:1 }` with no space after the colon.

use std::io::BufRead;

use super::nodes::Nodes;
use crate::error::refuse;
use crate::number::parse_start;
use crate::source::Text;
use crate::{Error, Result};

/// Far more than OpenCV allows a key or a string.
const MAX_SCALAR_BYTES: usize = 4 << 20;

pub(super) fn walk(text: Text, nodes: &mut impl Nodes) -> Result<()> {
    let mut parser = Parser { text, nodes, line: 1, scalar: Vec::new(), blocks: Vec::new() };
    parser.nodes.enter("")?;
    while parser.peek()?.is_some() {
        parser.block_line()?;
    }
    parser.close_blocks(|_| true)?;
    parser.nodes.leave()
}

/// A key or a list's item, which lasts as long as lines are indented further.
struct Block {
    indent: usize,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Key,
    /// A key whose lines are all text, as after `|`.
    Literal,
    /// An item that is no node so far, because it may be a scalar.
    Item,
    ItemNode,
}

struct Parser<'a, 'n, N> {
    text: Text<'a>,
    nodes: &'n mut N,
    line: usize,
    /// The key or scalar that was read last.
    scalar: Vec<u8>,
    blocks: Vec<Block>,
}

impl<N: Nodes> Parser<'_, '_, N> {
    fn block_line(&mut self) -> Result<()> {
        let mut indent = self.skip_spaces()?;
        if self.blocks.last().is_some_and(|it| it.kind == Kind::Literal && it.indent < indent) {
            self.read_plain(b"")?;
            self.nodes.text(&self.scalar)?;
            return self.end_line();
        }
        loop {
            match self.peek()? {
                None | Some(b'\r' | b'\n' | b'#' | b'%') => return self.end_line(),
                Some(b'[' | b'{' | b'!') => return self.block_value(),
                Some(b'"' | b'\'') => self.read_quoted()?,
                Some(_) => self.read_plain(b": ")?,
            }
            match &self.scalar[..] {
                b"---" | b"..." if indent == 0 => self.close_blocks(|_| true)?,
                b"-" => {
                    // A list may be indented as far as its key.
                    let is_key = |it: &Block| it.kind == Kind::Key;
                    self.close_blocks(|it| {
                        it.indent > indent || it.indent == indent && !is_key(it)
                    })?;
                    self.make_item_a_node()?;
                    self.blocks.push(Block { indent, kind: Kind::Item });
                }
                _ => break,
            }
            indent += self.scalar.len() + self.skip_spaces()?;
        }
        self.continue_plain(b":")?;
        if self.peek()? != Some(b':') {
            if self.blocks.last().is_none_or(|block| block.indent >= indent) {
                return Err(self.invalid("a line has no key"));
            }
            self.nodes.text(&self.scalar)?;
            return self.end_line();
        }
        self.text.consume(1);
        self.close_blocks(|block| block.indent >= indent)?;
        self.make_item_a_node()?;
        self.nodes.enter(&String::from_utf8_lossy(&self.scalar))?;
        self.blocks.push(Block { indent, kind: Kind::Key });
        self.block_value()
    }

    /// Reads what follows a key or a dash on its line.
    fn block_value(&mut self) -> Result<()> {
        self.skip_spaces()?;
        if matches!(self.peek()?, Some(b'!' | b'[' | b'{')) {
            self.make_item_a_node()?;
        }
        self.read_tag()?;
        match (self.peek()?, self.blocks.last_mut()) {
            (None | Some(b'\r' | b'\n' | b'#'), _) => {}
            (Some(b'|' | b'>'), Some(block)) if block.kind == Kind::Key => {
                block.kind = Kind::Literal
            }
            (Some(b'[' | b'{'), _) => self.flow()?,
            _ => {
                self.read_scalar(b"")?;
                self.nodes.text(&self.scalar)?;
            }
        }
        self.end_line()
    }

    fn make_item_a_node(&mut self) -> Result<()> {
        match self.blocks.last_mut() {
            Some(block) if block.kind == Kind::Item => {
                block.kind = Kind::ItemNode;
                self.nodes.enter("")
            }
            _ => Ok(()),
        }
    }

    fn close_blocks(&mut self, has_ended: impl Fn(&Block) -> bool) -> Result<()> {
        while let Some(block) = self.blocks.pop_if(|block| has_ended(block)) {
            if block.kind != Kind::Item {
                self.nodes.leave()?;
            }
        }
        Ok(())
    }

    /// Reads a list or a map in brackets. Entering a node bounds the depth of the recursion.
    fn flow(&mut self) -> Result<()> {
        let is_map = self.next()? == Some(b'{');
        loop {
            if !is_map {
                self.skim_numbers()?;
            }
            let is_node = match self.skip_gaps()? {
                b',' => {
                    self.text.consume(1);
                    continue;
                }
                closing @ (b']' | b'}') if is_map == (closing == b'}') => {
                    self.text.consume(1);
                    return Ok(());
                }
                b']' | b'}' => return Err(self.invalid("the brackets do not match")),
                first => is_map || b"![{".contains(&first),
            };
            self.scalar.clear();
            if is_map {
                self.read_scalar(b":,]}")?;
                if self.skip_gaps()? != b':' {
                    return Err(self.invalid("a key has no colon"));
                }
                self.text.consume(1);
            }
            if is_node {
                self.nodes.enter(&String::from_utf8_lossy(&self.scalar))?;
            }
            self.flow_value()?;
            if is_node {
                self.nodes.leave()?;
            }
            if !b",]}".contains(&self.skip_gaps()?) {
                return Err(self.invalid("a comma or a bracket is missing"));
            }
        }
    }

    fn flow_value(&mut self) -> Result<()> {
        self.skip_gaps()?;
        self.read_tag()?;
        if b"[{".contains(&self.skip_gaps()?) {
            return self.flow();
        }
        self.read_scalar(b",]}")?;
        self.nodes.text(&self.scalar)
    }

    /// The quick way through a matrix: takes buffered numbers for as long as each has its comma.
    fn skim_numbers(&mut self) -> Result<()> {
        let buffered = self.text.fill_buf()?;
        let mut taken = 0;
        loop {
            let (mut start, mut lines) = (taken, 0);
            while let Some(&gap @ (b' ' | b'\r' | b'\n')) = buffered.get(start) {
                (start, lines) = (start + 1, lines + usize::from(gap == b'\n'));
            }
            match parse_start(&buffered[start..]) {
                Some((value, length)) if buffered.get(start + length) == Some(&b',') => {
                    self.nodes.number(value)?;
                    (taken, self.line) = (start + length + 1, self.line + lines);
                }
                _ => break,
            }
        }
        self.text.consume(taken);
        Ok(())
    }

    fn read_tag(&mut self) -> Result<()> {
        if self.peek()? == Some(b'!') {
            self.read_plain(b" [{")?;
            let bangs = self.scalar.iter().take_while(|&&letter| letter == b'!').count();
            self.nodes.tag(&self.scalar[bangs..]);
            self.skip_spaces()?;
        }
        Ok(())
    }

    fn read_scalar(&mut self, ends: &[u8]) -> Result<()> {
        match self.peek()? {
            Some(b'"' | b'\'') => self.read_quoted(),
            _ => self.read_plain(ends),
        }
    }

    /// Reads up to one of `ends`, a comment or the line's end.
    fn read_plain(&mut self, ends: &[u8]) -> Result<()> {
        self.scalar.clear();
        self.continue_plain(ends)
    }

    fn continue_plain(&mut self, ends: &[u8]) -> Result<()> {
        while let Some(letter) = self.peek()? {
            let is_comment = letter == b'#' && self.scalar.last() == Some(&b' ');
            if is_comment || matches!(letter, b'\r' | b'\n') || ends.contains(&letter) {
                break;
            }
            self.keep(letter)?;
            self.text.consume(1);
        }
        self.scalar.truncate(self.scalar.trim_ascii_end().len());
        Ok(())
    }

    /// Reads a string. No escape means anything to a matrix, so each stands for its second letter.
    fn read_quoted(&mut self) -> Result<()> {
        self.scalar.clear();
        let quote = self.next()?;
        loop {
            let letter = match self.next()? {
                Some(b'\\') if quote == Some(b'"') => self.next()?,
                Some(b'\'') if quote == Some(b'\'') && self.peek()? == quote => self.next()?,
                letter if letter == quote => return Ok(()),
                letter => letter,
            };
            self.keep(letter.ok_or_else(|| self.invalid("a string is not closed"))?)?;
        }
    }

    fn keep(&mut self, letter: u8) -> Result<()> {
        if self.scalar.len() == MAX_SCALAR_BYTES {
            refuse!("line {} has a value of more than {MAX_SCALAR_BYTES} bytes", self.line);
        }
        self.scalar.push(letter);
        Ok(())
    }

    /// Skips white space and comments inside brackets, and returns the letter that comes next.
    fn skip_gaps(&mut self) -> Result<u8> {
        loop {
            match self.peek()? {
                Some(b'#') => self.end_line()?,
                Some(letter) if letter.is_ascii_whitespace() => drop(self.next()?),
                Some(letter) => return Ok(letter),
                None => return Err(self.invalid("a bracket is not closed")),
            }
        }
    }

    fn skip_spaces(&mut self) -> Result<usize> {
        let mut count = 0;
        while let Some(b' ' | b'\t') = self.peek()? {
            self.text.consume(1);
            count += 1;
        }
        Ok(count)
    }

    fn end_line(&mut self) -> Result<()> {
        while !matches!(self.next()?, None | Some(b'\r' | b'\n')) {}
        Ok(())
    }

    #[inline]
    fn peek(&mut self) -> Result<Option<u8>> {
        Ok(self.text.fill_buf()?.first().copied())
    }

    #[inline]
    fn next(&mut self) -> Result<Option<u8>> {
        let letter = self.peek()?;
        self.text.consume(usize::from(letter.is_some()));
        self.line += usize::from(letter == Some(b'\n'));
        Ok(letter)
    }

    fn invalid(&self, cause: &str) -> Error {
        Error::Invalid(format!("the YAML is truncated or invalid near line {}: {cause}", self.line))
    }
}
