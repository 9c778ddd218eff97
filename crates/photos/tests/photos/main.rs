//! The crate as its callers see it. The scripts in `tests/data` write the files that these tests read.

mod contrast;
mod decoding;
mod encoders;
mod features;
mod formats;
#[cfg(feature = "heif")]
mod heif;
mod memory;
mod panoramas;
mod refusals;
mod scenes;
