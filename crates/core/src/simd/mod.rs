//! Vector code. Each kernel is written once, over [`isa::Isa`], and compiled for every back end.
//!
//! This is the only module with `unsafe`: a [`Backend`] exists only once its instructions have
//! been detected, and holding one justifies running them.
#![allow(unsafe_code)]

mod backend;
mod bits;
mod chain;
mod coarse;
mod exact;
mod fine;
mod flat;
mod geometry;
mod hits;
#[doc(hidden)]
mod isa;
pub mod kernel;
mod matrix;
mod narrow;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod prefetch;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use backend::Backend;
pub use chain::{KeyMatrix, MAX_KEY};
pub use coarse::{CoarseLevels, CoarseQuery, CoarseScratch, MAX_QUADS};
pub use exact::Vote;
pub use fine::{FinePanels, FineQuery, Grid, KeyBounder, PanelHeader, Quantised};
pub use flat::{FLAT_GROUP, FlatPanels, MAX_FLAT_PANELS, NO_WORD};
pub use geometry::{ChildBounds, Children};
pub use hits::Hits;
pub use isa::{CodeFormat, Codes, Floats, Ints, LANES, MAX_PANELS, set_bits};
pub use matrix::{SHORTLIST, Table};
pub use prefetch::prefetch;
