//! OpenCV's FileStorage. Each of its three syntaxes is turned into the same stream of nodes.

mod json;
mod matrices;
mod nodes;
mod write;
mod xml;
mod yaml;

use std::io::Read;

use memchr::memmem;

use self::matrices::Matrices;
use self::nodes::Checked;
pub(super) use self::nodes::Nodes;
pub(crate) use self::write::write_values;
pub use self::write::{write_bytes, write_floats};
use crate::{Matrix, Result, Source};

/// Whether the text that starts with `head` is a FileStorage.
pub(super) fn detect(source: &Source, head: &[u8]) -> Result<bool> {
    let holds = |text: &[u8]| memmem::find(head, text).is_some();
    Ok(match head.trim_ascii_start() {
        [b'[', ..] => false,
        [b'{', ..] => has_json_matrix(source.text()?)?,
        [b'<', ..] => holds(b"<opencv_storage"),
        start => start.starts_with(b"%YAML") || holds(b"!!opencv-"),
    })
}

/// Only a matrix's type tells this JSON from any other, and it may come anywhere.
fn has_json_matrix(mut text: impl Read) -> Result<bool> {
    const TYPES: [&[u8]; 2] = [b"\"opencv-matrix\"", b"\"opencv-nd-matrix\""];
    let mut window = Vec::new();
    while (&mut text).take(64 << 10).read_to_end(&mut window)? > 0 {
        if TYPES.iter().any(|name| memmem::find(&window, name).is_some()) {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(TYPES[1].len()));
    }
    Ok(false)
}

pub(super) fn read(source: &Source) -> Result<Matrix> {
    walk(source, Matrices::new(source.limit))?.finish(source)
}

/// Tells `nodes` of the whole file, as one root node without a name.
pub(super) fn walk<N: Nodes>(source: &Source, nodes: N) -> Result<N> {
    let mut nodes = Checked::new(nodes);
    match source.head()?.trim_ascii_start() {
        [b'{', ..] => json::walk(source.text()?, &mut nodes)?,
        [b'<', ..] => xml::walk(source.text()?, &mut nodes)?,
        _ => yaml::walk(source.text()?, &mut nodes)?,
    }
    nodes.finish()
}
