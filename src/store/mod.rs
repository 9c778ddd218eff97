//! Records in SQLite or PostgreSQL, and bytes in memory, a folder or S3.
//!
//! A file is written before the record that refers to it and removed after that record has gone, so
//! a crash can leave only unreferenced files, which [`Store::sweep`] removes.

mod aliases;
mod collection_jobs;
mod collections;
mod database;
mod datasets;
mod deployment;
mod download;
mod erasures;
mod error;
mod file_refs;
mod files;
mod folder;
mod id;
mod idempotency_keys;
mod images;
mod jobs;
mod leases;
mod lists;
mod migrations;
mod open;
mod postgres;
mod s3;
mod s3_timeouts;
mod segments;
mod sizes;
mod sqlite;
mod sweep;
mod upload;
mod vocabularies;

pub use aliases::AliasRecord;
pub use collection_jobs::CollectionJob;
pub use collections::CollectionRecord;
pub use database::{Database, Page, Session};
pub use datasets::{DatasetRecord, PartRecord};
pub use error::Error;
pub use file_refs::{FileRef, FileRole, NewFile};
pub use files::{FileReader, Files};
pub use id::{is_id, new_id};
pub use idempotency_keys::{IdempotencyRecord, ResourceKind};
pub use images::ImageRecord;
pub use jobs::{JobRecord, JobState, NewJob};
pub use leases::{Lane, Lease};
pub use open::{Location, Store};
pub use segments::{Manifest, SegmentRecord};
pub use sizes::StoredBytes;
pub use sweep::SPOOL_PREFIX;
pub use upload::estimate_write_memory;
pub use vocabularies::VocabularyRecord;
