//! Writing to stderr without panicking.

use std::io::{self, Write};

/// Writes a line to stderr. If that is closed, no one is left to tell.
pub fn say(line: impl std::fmt::Display) {
    writeln!(io::stderr(), "{line}").ok();
}
