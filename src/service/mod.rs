//! Jobs, workers, datasets, aliases and loaded vocabularies. It parses no request and writes no
//! response, but its errors carry an HTTP status and may name a route as their cure.

mod admission;
mod catalog;
mod collections;
mod config;
mod documents;
mod error;
mod faults;
mod jobs;
mod lifecycle;
mod maintenance;
mod metrics;
mod monitoring;
mod node;
mod runtime;
mod storage;
mod stored_rows;
mod upload;
mod views;

pub use admission::{Cost, Permit};
pub use catalog::{
    Alias, Dataset, DatasetContents, DatasetTotals, Labels, Loaded, Part, Precondition,
};
pub use collections::{AddedImages, Collection, CollectionOptions, Searcher, StoredImage, Word};
pub use config::{Config, NodeLimits, NodeRole};
pub use documents::Input;
pub use error::{Code, Error};
pub use faults::{FaultPoint, Faults};
pub use jobs::{RowSource, Submission};
pub use node::Service;
use runtime::lock;
pub use runtime::{CancelOnDrop, blocking};
pub use upload::{BodyHints, BodyValues, Decoded, Spool};
pub use views::{Job, List, VocabularyInfo};
