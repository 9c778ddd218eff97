//! The handlers, each with its entry in the API description.

mod aliases;
mod api;
mod as_file;
mod collections;
mod common;
mod datasets;
mod exports;
mod jobs;
mod lookups;
mod name_in_query;
mod nearest;
mod operations;
mod overview;
mod pictures;
mod search;
mod vocabularies;

pub use api::api;
pub use common::{File, JSON, Routes};
pub use operations::{monitoring, probes};
