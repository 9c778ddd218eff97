//! Writes a matrix as a FileStorage in YAML.

use std::io::{self, Write};

/// Writes rows of `dim` values as a `CV_32F` matrix called `vocabulary`.
pub fn write_floats(values: &[f32], dim: usize, out: impl Write) -> io::Result<()> {
    write_values(values.iter(), [values.len() / dim, dim], 'f', out)
}

/// Writes rows of `dim` values as a `CV_8U` matrix called `vocabulary`.
pub fn write_bytes(values: &[u8], dim: usize, out: impl Write) -> io::Result<()> {
    write_values(values.iter(), [values.len() / dim, dim], 'u', out)
}

/// `dt` is OpenCV's letter for the type of the values.
pub(crate) fn write_values(
    values: impl Iterator<Item: serde::Serialize>,
    [rows, dim]: [usize; 2],
    dt: char,
    mut out: impl Write,
) -> io::Result<()> {
    write!(out, "%YAML:1.0\n---\nvocabulary: !!opencv-matrix\n")?;
    write!(out, "   rows: {rows}\n   cols: {dim}\n   dt: {dt}\n   data: [")?;
    for (at, value) in values.enumerate() {
        out.write_all(match at {
            0 => b" ",
            _ if at % 8 == 0 => b",\n       ",
            _ => b", ",
        })?;
        serde_json::to_writer(&mut out, &value)?;
    }
    out.write_all(b" ]\n")
}
