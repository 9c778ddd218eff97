//! Jobs: how they are submitted, queued, leased, run and followed.

mod attempt;
mod build;
mod fingerprint;
mod follow;
mod memory;
mod running;
mod submit;
mod waiters;
mod worker;

pub(super) use fingerprint::Hasher;
pub use running::Running;
pub(super) use submit::Draft;
pub use submit::{RowSource, Submission};
pub(super) use waiters::Waiters;
