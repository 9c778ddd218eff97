//! Flags and commands.

mod allocator;
mod build;
mod collections;
mod command;
mod export;
mod features;
mod info;
mod lookups;
mod outputs;
mod partial;
mod reporter;
mod resources;
mod run_args;
mod serve;
mod status;
mod stderr;
mod words;

pub use command::run;
