//! The lines of a text file, whichever way they end.

use std::io::BufRead;

use crate::error::refuse;
use crate::number::{parse_finite, parse_run, tokens};
use crate::source::Text;
use crate::{Error, Result, Source};
use visword_core::descriptors::MAX_COLUMNS;

/// Room for the widest row at 64 letters a value.
const MAX_LINE_BYTES: usize = MAX_COLUMNS * 64;

/// A line that is not blank, without its ending.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    /// Counts from 1.
    pub number: usize,
    pub text: &'a [u8],
}

impl Line<'_> {
    /// Replaces `out` with the line's numbers, which white space separates.
    pub fn parse_spaced(self, out: &mut Vec<f64>) -> Result<()> {
        out.clear();
        for token in tokens(parse_run(self.text, b' ', out)) {
            match parse_finite(token) {
                Ok(value) => out.push(value),
                Err(fault) => refuse!("line {}: {fault}; correct the file", self.number),
            }
        }
        Ok(())
    }
}

pub(crate) struct Lines<'a> {
    input: Text<'a>,
    text: Vec<u8>,
    number: usize,
    after_carriage_return: bool,
}

impl<'a> Lines<'a> {
    pub fn new(source: &Source<'a>) -> Result<Self> {
        let input = source.text()?;
        Ok(Self { input, text: Vec::new(), number: 0, after_carriage_return: false })
    }

    pub fn next(&mut self) -> Result<Option<Line<'_>>> {
        loop {
            self.text.clear();
            let ended = self.read_line()?;
            if !self.text.trim_ascii().is_empty() {
                return Ok(Some(Line { number: self.number, text: &self.text }));
            }
            if !ended {
                return Ok(None);
            }
        }
    }

    /// Like [`Self::next`], except that a line goes on for as long as a quoted cell is open.
    pub fn next_record(&mut self) -> Result<Option<Line<'_>>> {
        let Some(Line { number, .. }) = self.next()? else { return Ok(None) };
        let (mut in_quotes, mut scanned) = (false, 0);
        loop {
            for at in memchr::memchr_iter(b'"', &self.text[scanned..]).map(|at| at + scanned) {
                // A quote within a bare cell, as in 5" disk, opens nothing.
                in_quotes = !in_quotes && (at == 0 || b",;\t \"".contains(&self.text[at - 1]));
            }
            scanned = self.text.len();
            if !in_quotes || !self.read_line()? {
                return Ok(Some(Line { number, text: &self.text }));
            }
        }
    }

    /// Appends one line to `text`, and tells whether it had an ending.
    fn read_line(&mut self) -> Result<bool> {
        self.number += 1;
        if self.after_carriage_return && self.input.fill_buf()?.starts_with(b"\n") {
            self.input.consume(1);
        }
        while self.text.len() <= MAX_LINE_BYTES {
            let buffered = self.input.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', buffered);
            let length = end.unwrap_or(buffered.len());
            self.text.extend_from_slice(&buffered[..length]);
            self.after_carriage_return = buffered.get(length) == Some(&b'\r');
            self.input.consume(length + usize::from(end.is_some()));
            if end.is_some() || length == 0 {
                return Ok(end.is_some());
            }
        }
        Err(Error::LongLine(self.number))
    }
}
