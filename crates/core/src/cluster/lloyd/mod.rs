//! Lloyd passes: each row moves to its nearest word, and each word to the mean of its rows.

mod passes;
mod regions;
mod relocate;
mod soft;
#[cfg(test)]
mod tests;

pub use passes::{Lloyd, Passes};
