//! What a node keeps for its users: vocabularies, their aliases, and datasets.

mod aliases;
mod cache;
mod datasets;
mod idempotency;
mod import;
mod labels;
mod loading;
mod names;
mod precondition;
mod vocabularies;

pub use aliases::Alias;
pub use cache::Cache;
pub use datasets::{Dataset, DatasetContents, DatasetTotals, Part, describe_parts, each_part};
pub use idempotency::{IdempotentRequest, commit_with_key};
pub use labels::Labels;
pub use loading::Loaded;
pub use names::Names;
pub use precondition::Precondition;
pub use vocabularies::{holder_of, lock_vocabulary, rows_dropped};
