//! What visword's command line and its Python package share: finding and reading local files,
//! building within a memory limit, and saying what went wrong. It is not API, and may change at any time.

mod build_rows;
mod directory;
mod directory_kind;
mod failure;
mod input_file;
mod inputs;
mod memory;
mod names;
mod skipped;
mod words;

pub use build_rows::{BuildRows, Request};
pub use failure::{Failure, Fault, Spelling};
pub use input_file::{InputFile, is_dash};
pub use inputs::InputFiles;
pub use memory::{available_memory, check_memory};
pub use names::find_stored_name;
pub use skipped::SkippedFiles;
pub use words::Words;
