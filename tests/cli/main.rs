//! The commands on local files, run as the real binary.

mod build;
mod collections;
mod directories;
mod format_2;
mod help;
mod inputs;
mod locking;
mod lookups;
mod outputs;
mod overlays;
mod photos;
#[path = "../recorded/mod.rs"]
mod recorded;
mod support;
