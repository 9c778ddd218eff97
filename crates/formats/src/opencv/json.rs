//! FileStorage as JSON.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::nodes::Nodes;
use crate::Result;
use crate::json::refusal::{Refusal, unreadable};
use crate::source::Text;

struct Walker<'a, N> {
    nodes: &'a mut N,
    refusal: Refusal,
    /// Whether the next value is the whole text or a list's item, so that no key has begun its node.
    is_unnamed: bool,
}

pub(super) fn walk(text: Text, nodes: &mut impl Nodes) -> Result<()> {
    let mut walker = Walker { nodes, refusal: Refusal::default(), is_unnamed: true };
    let strict = BufReader::new(Strict { text, state: State::Outside });
    let mut parser = serde_json::Deserializer::from_reader(strict);
    let walked = walker.deserialize(&mut parser).and_then(|()| parser.end());
    walked.map_err(|error| walker.refusal.take().unwrap_or_else(|| unreadable(error)))
}

/// Makes JSON of what OpenCV writes, by blanking its `//` comments and the `\` of its `\'`.
struct Strict<'a> {
    text: Text<'a>,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Outside,
    String,
    Escape,
    Comment,
}

impl Read for Strict<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let buffered = self.text.fill_buf()?;
        let count = buffered.len().min(out.len());
        let out = &mut out[..count];
        out.copy_from_slice(&buffered[..count]);
        self.text.consume(count);
        if self.state == State::Outside && memchr::memchr2(b'"', b'/', out).is_none() {
            return Ok(count);
        }
        for letter in out {
            (self.state, *letter) = match (self.state, *letter) {
                (State::Outside, b'"') => (State::String, b'"'),
                (State::Comment, end @ (b'\r' | b'\n')) => (State::Outside, end),
                (State::Outside, b'/') | (State::Comment, _) => (State::Comment, b' '),
                (State::String, b'"') => (State::Outside, b'"'),
                (State::String, b'\\') => (State::Escape, b'\\'),
                // The backslash has gone out already. No matrix depends on what it stands for.
                (State::Escape, b'\'') => (State::String, b'"'),
                (State::Escape, other) => (State::String, other),
                unchanged => unchanged,
            };
        }
        Ok(count)
    }
}

impl<N: Nodes> Walker<'_, N> {
    /// Walks a map or a list, in a node of its own if it has none yet.
    fn collection<E: de::Error>(
        &mut self,
        walk: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        if !self.is_unnamed {
            return walk(self);
        }
        self.refusal.pass(self.nodes.enter(""))?;
        walk(self)?;
        self.is_unnamed = true;
        self.refusal.pass(self.nodes.leave())
    }
}

impl<'de, N: Nodes> DeserializeSeed<'de> for &mut Walker<'_, N> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de, N: Nodes> Visitor<'de> for &mut Walker<'_, N> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a FileStorage node")
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.refusal.pass(self.nodes.number(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.visit_f64(value as f64)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.visit_f64(value as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        let binary = text.strip_prefix("$base64$").inspect(|_| self.nodes.tag(b"binary"));
        self.refusal.pass(self.nodes.text(binary.unwrap_or(text).as_bytes()))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.visit_f64(value.into())
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.visit_str("null")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.collection(|walker| {
            walker.is_unnamed = true;
            while items.next_element_seed(&mut *walker)?.is_some() {}
            Ok(())
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.collection(|walker| {
            while let Some(key) = entries.next_key::<String>()? {
                walker.refusal.pass(walker.nodes.enter(&key))?;
                walker.is_unnamed = false;
                entries.next_value_seed(&mut *walker)?;
                walker.refusal.pass(walker.nodes.leave())?;
            }
            Ok(())
        })
    }
}
