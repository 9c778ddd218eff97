//! FileStorage as XML.

use std::io::{self, BufRead};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::nodes::Nodes;
use crate::number::tokens;
use crate::source::Text;
use crate::{Error, Result};

/// More than any number has. Longer text is passed on in pieces.
const MAX_TOKEN_BYTES: usize = 4096;

pub(super) fn walk(text: Text, nodes: &mut impl Nodes) -> Result<()> {
    let mut reader = Reader::from_reader(text);
    reader.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(start) => enter(&start, nodes)?,
            Event::End(_) => nodes.leave()?,
            Event::Eof => return Ok(()),
            Event::Comment(_) => {}
            _ => continue,
        }
        stream_text(reader.stream(), nodes)?;
    }
}

fn enter(start: &BytesStart, nodes: &mut impl Nodes) -> Result<()> {
    // The root and the items of a list have names that say nothing.
    let name = start.name();
    nodes.enter(
        Some(name.as_ref()).filter(|&it| it != "_" && it != "opencv_storage").unwrap_or(""),
    )?;
    if let Some(tag) = start.try_get_attribute("type_id").map_err(quick_xml::Error::from)? {
        nodes.tag(tag.value.as_bytes());
    }
    Ok(())
}

/// Reads the text before the next tag, which the XML parser would hold in memory whole.
fn stream_text(mut input: impl BufRead, nodes: &mut impl Nodes) -> Result<()> {
    let mut text = Vec::new();
    loop {
        let buffered = input.fill_buf()?;
        let length = memchr::memchr(b'<', buffered).unwrap_or(buffered.len());
        text.extend_from_slice(&buffered[..length]);
        input.consume(length);
        let whole = match text.iter().rposition(u8::is_ascii_whitespace) {
            _ if length == 0 => text.len(),
            Some(last_space) => last_space + 1,
            None if text.len() > MAX_TOKEN_BYTES => text.len(),
            None => 0,
        };
        tokens(&text[..whole]).try_for_each(|token| nodes.text(token))?;
        text.drain(..whole);
        if length == 0 {
            return Ok(());
        }
    }
}

impl From<quick_xml::Error> for Error {
    fn from(error: quick_xml::Error) -> Self {
        match error {
            quick_xml::Error::Io(shared) => std::sync::Arc::try_unwrap(shared)
                .unwrap_or_else(|shared| io::Error::from(shared.kind()))
                .into(),
            _ => Self::Invalid(format!("the XML is truncated or invalid: {error}")),
        }
    }
}
