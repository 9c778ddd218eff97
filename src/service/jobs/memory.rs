//! What a job needs of the memory limit.

use bytesize::ByteSize;

use crate::service::documents::JobDocument;
use crate::service::stored_rows::StoredRows;
use crate::service::{Code, Error, Input, Service};
use crate::vocabulary::{BuildOptions, Plan, Settings};

/// For a job that reads its rows from the store.
pub(super) fn stored_memory(plan: &Plan, input: &Input) -> u64 {
    plan.streamed_memory(input.images.unwrap_or(0)) + StoredRows::memory(input.shape())
}

impl Service {
    /// The job's plan, unless that could not run even alone.
    pub(super) fn plan_within_limit(&self, job: &JobDocument) -> Result<Plan, Error> {
        let (options, parent) = job.parse_options()?;
        let plan = job.plan()?;
        self.check_memory(&plan, &options, parent.as_ref(), &job.input).map(|()| plan)
    }

    /// Refuses a plan that could not run even alone, and says which sample could.
    pub(super) fn check_memory(
        &self,
        plan: &Plan,
        options: &BuildOptions,
        parent: Option<&Settings>,
        input: &Input,
    ) -> Result<(), Error> {
        let memory = |plan: &Plan| stored_memory(plan, input);
        let (needed, limit) = (memory(plan), self.config.memory_limit);
        if needed <= limit {
            return Ok(());
        }
        let cure = match options.largest_sample(input.shape(), parent, limit, memory) {
            Some(rows) => format!("train on at most sample={rows} of its {} rows", input.rows),
            None => "ask for fewer words".to_owned(),
        };
        let detail = format!(
            "the job needs an estimated {} of memory and the limit is {}; {cure}, or raise \
             --memory-limit",
            ByteSize(needed),
            ByteSize(limit),
        );
        Err(Error::new(Code::OverMemoryLimit, detail))
    }
}
