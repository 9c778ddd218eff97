//! Writes a vocabulary's words, the results of its build, and its answers, for other tools to load.

mod answer;
mod arrays;
pub(crate) mod colmap;
mod dbow2;
mod encodings;
mod fingerprint;
mod matches;
mod output;
mod words;

pub use answer::Answer;
pub use arrays::{append_labels, begin_labels, write_idf, write_labels, write_tree};
pub use fingerprint::fingerprint;
pub use output::AnswerFormat;
pub use words::{WordsFormat, WordsOptions, write_words};
