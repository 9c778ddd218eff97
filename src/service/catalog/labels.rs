//! The labels of a vocabulary's rows, looked up on request where its build did not need them.

use std::io::Write;
use std::sync::Arc;

use tokio::runtime::Handle;

use super::cache::Resident;
use super::vocabularies::rows_dropped;
use crate::control::Control;
use crate::descriptors::Shape;
use crate::export;
use crate::service::stored_rows::{OnOutage, StoredRows};
use crate::service::{Code, Cost, Error, Permit, Service};
use crate::store::FileRole;
use crate::vocabulary::{Assignment, file};

const NEEDED_FOR: &str = "looking up their labels";

/// The labels of a vocabulary's rows, ready to be written.
pub struct Labels {
    pub id: String,
    shape: Shape,
    assignment: Assignment,
    /// Present if some labels must be looked up.
    vocabulary: Option<Arc<Resident>>,
}

impl Labels {
    /// Writes them as `.npy`, and reads the rows piece by piece if it needs them. It blocks.
    pub fn write(
        self,
        service: &Arc<Service>,
        control: &Control,
        mut out: impl Write,
    ) -> Result<(), Error> {
        let Some(vocabulary) = &self.vocabulary else {
            let labels = self
                .assignment
                .into_labels()
                .ok_or_else(|| Error::damaged("labels are missing"))?;
            return Ok(export::write_labels(&labels, out)?);
        };
        let rows = StoredRows::new(service, &self.id, self.shape, OnOutage::Fail, control);
        export::begin_labels(self.shape.rows, &mut out)?;
        let emit = |labels: &[i32]| export::append_labels(labels, &mut out);
        self.assignment.look_up_streamed(vocabulary, &rows, control, emit).map_err(|error| {
            // If the vocabulary or its rows have just been deleted, that is the answer.
            let is_missing = error.code == Code::StoredFileDamaged;
            match is_missing.then(|| Handle::current().block_on(service.vocabulary(&self.id))) {
                Some(Err(gone)) => gone,
                Some(Ok(info)) if !info.has_rows => rows_dropped(&self.id, NEEDED_FOR),
                _ => error,
            }
        })
    }
}

impl Service {
    /// What the vocabulary's build knew of its rows' words.
    pub async fn assignment(&self, id: &str) -> Result<Assignment, Error> {
        self.read_vocabulary_file(id, FileRole::Labels, file::read_assignment).await?.ok_or_else(
            || {
                let detail =
                    "an import or a collection's words have no training rows; POST rows to /nearest";
                Error::new(Code::NoLabels, detail)
            },
        )
    }

    /// Every uploaded row's label, with the permit to write them.
    pub async fn labels(self: &Arc<Self>, name: &str) -> Result<(Labels, Permit), Error> {
        let info = self.vocabulary(name).await?;
        let (id, shape) = (info.id, info.description.input.shape());
        let all_labels = (shape.rows * size_of::<i32>()) as u64;
        let stored = self.store.database.read().await?.file_size(&id, FileRole::Labels).await?;
        let stored = stored.unwrap_or(all_labels);
        // Labels are missing if the build looked up only some rows, or kept only the words' sizes.
        let looks_up = info
            .description
            .stats
            .is_some_and(|stats| stats.sizes.estimated || stored < all_labels);
        let (vocabulary, lookups) = match looks_up {
            false => (None, 0),
            true if !info.has_rows => return Err(rows_dropped(&id, NEEDED_FOR)),
            true => {
                let lookups = StoredRows::memory(shape) + Assignment::streamed_memory(shape);
                (Some(self.load(&id).await?.vocabulary), lookups)
            }
        };
        let permit = self.admit(Cost::answer(stored + lookups)).await?;
        let assignment = self.assignment(&id).await?;
        Ok((Labels { id, shape, assignment, vocabulary }, permit))
    }
}
