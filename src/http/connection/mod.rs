//! What a node knows of its connections beyond what hyper tells: which are idle, and whose caller
//! has gone.

mod activity;
mod capacity;
mod socket;

pub use capacity::{Capacity, Slot};
pub use socket::{Socket, caller_gone};
