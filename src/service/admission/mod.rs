//! What work must be granted before it runs. [`Service::admit`](super::Service::admit) takes a
//! [`Cost`] and gives a [`Permit`], which holds the memory and is the only way to the threads.

mod admit;
mod cost;
mod ledger;
mod permit;
mod threads;

pub use cost::{Cost, Usage};
pub use ledger::Ledger;
pub use permit::Permit;
pub use threads::{Threads, build_pool};
