//! The published algorithms of López-Sastre and others: one nearest-neighbour chain, which searches
//! all that remains (Algorithm 1) or two slices of it (Algorithm 2).

mod sorted_coordinates;
mod walk;

pub use walk::{run, run_in_parallel};
