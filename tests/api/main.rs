//! The HTTP API, tested against a service that really listens.
//!
//! The tests run on a data folder, or as `VISWORD_TEST_STORAGE` says: `memory`, or `shared` under
//! `tests/operations/servers.sh`, where `--include-ignored` adds the tests of several nodes.

mod access;
mod admission;
mod aliases;
mod body_options;
mod collection_jobs;
mod collection_state;
mod collections;
mod connections;
mod conventions;
mod damage;
mod datasets;
mod encodings;
mod erasure;
mod faults;
mod feature_types;
mod format_2;
mod idempotency;
mod jobs;
mod large;
mod limits;
mod lookups;
mod nodes;
mod old_data;
mod openapi;
mod paths;
mod photos;
mod pitfalls;
#[cfg(unix)]
mod process;
mod query_names;
#[path = "../recorded/mod.rs"]
mod recorded;
mod recuts;
mod stored_bytes;
mod support;
mod upgrades;
mod vocabularies;
