//! Collections of images. Each is a list of segments and removals in the database, and packs in the
//! file store; `migrations/0004_collections.sql` has the records. Every change to one holds its
//! record's lock and raises its version, and a search first brings its node up to that version.

mod adding;
mod catalog;
mod damage;
mod erasure;
mod indexing;
mod locks;
mod merging;
mod packs;
mod removal;
mod reset;
mod retraining;
mod searching;
mod snapshot;
mod staging;
mod submit;
mod tasks;
mod words;
mod work;

pub use catalog::{Collection, CollectionOptions, StoredImage};
pub use erasure::MAX_CONCURRENT_ERASURES;
pub use locks::Locks;
pub use merging::MAX_CONCURRENT_MERGES;
pub use removal::Outage;
pub use searching::Searcher;
pub use staging::AddedImages;
pub use tasks::{Task, TaskKind};
pub use words::Word;
