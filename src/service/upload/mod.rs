//! From the bytes of a request's body to checked rows.

mod body_values;
mod decode;
mod decoded;
mod files;
mod spool;

pub use body_values::BodyValues;
pub use decoded::Decoded;
pub use spool::{BodyHints, Spool};
