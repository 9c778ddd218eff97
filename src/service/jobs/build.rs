//! Running a job's build on threads of its own.

use std::sync::Arc;

use crate::cluster::Dendrogram;
use crate::control::Control;
use crate::descriptors::{Descriptors, Extractor};
use crate::service::Error;
use crate::service::admission::build_pool;
use crate::service::stored_rows::StoredRows;
use crate::vocabulary::{Assignment, Built, Plan, Stats, Vocabulary};

/// Where a build finds its rows.
pub(crate) enum BuildRows {
    /// Still in memory from the upload.
    Held(Arc<Descriptors>),
    Stored(StoredRows),
}

/// What a build leaves to be stored.
pub(crate) struct BuildOutput {
    pub vocabulary: Arc<Vocabulary>,
    pub labels: Arc<Assignment>,
    /// Absent if there is none, or if it is the parent's.
    pub tree: Option<Arc<Dendrogram>>,
    pub stats: Stats,
}

/// Blocks until the build ends.
pub(crate) fn run_build(
    plan: &Plan,
    rows: &BuildRows,
    parent_tree: Option<&Dendrogram>,
    extractor: Option<Extractor>,
    threads: usize,
    control: &Control,
) -> Result<BuildOutput, Error> {
    let pool = build_pool(threads)?;
    let Built { vocabulary, labels, tree, stats } = pool.install(|| match rows {
        BuildRows::Held(rows) => Ok(plan.build(rows, parent_tree, control)?),
        BuildRows::Stored(rows) => plan.build_streamed(rows, parent_tree, control),
    })?;
    let (vocabulary, tree) = (vocabulary.with_extractor(extractor), tree.map(Arc::new));
    Ok(BuildOutput { vocabulary: Arc::new(vocabulary), labels: Arc::new(labels), tree, stats })
}
