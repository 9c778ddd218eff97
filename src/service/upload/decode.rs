//! From a request's files to checked rows, within the memory that is free.

use std::sync::Arc;

use bytesize::ByteSize;

use super::decoded::Decoded;
use super::files::{Files, Photos};
use super::spool::Spool;
use crate::descriptors::Descriptors;
use crate::formats::ReadOptions;
use crate::service::{CancelOnDrop, Code, Cost, Error, Input, Service, blocking};

/// A body may decode to this many times `--max-upload`.
const MAX_EXPANSION: u64 = 4;

/// However low the memory limit, a body may decode to this much if the node can hold it.
const MIN_DECODED_LIMIT: u64 = 72 << 20;

/// How far one go at a request's files has come.
enum Step {
    /// There are photos, which need more memory first.
    Found(Photos),
    Read(Box<(Descriptors, Input)>),
}

impl Service {
    /// Reads the files of an upload whose rows will be stored. The upload is under way until they are dropped.
    pub async fn decode(&self, mut spool: Spool, options: ReadOptions) -> Result<Decoded, Error> {
        let upload = spool.upload.take();
        let decoded =
            self.decode_files(Files { spool, options, is_stored: true }, Cost::default()).await?;
        let rows = Cost::rows(&decoded.rows);
        self.readmit(&decoded.permit, rows + Cost::storing(rows.bytes())).await?;
        Ok(Decoded { _upload: upload, ..decoded })
    }

    /// Reads a request's files, under a permit that also holds what is to be done `afterwards`.
    pub async fn decode_for(
        &self,
        spool: Spool,
        options: ReadOptions,
        afterwards: Cost,
    ) -> Result<Decoded, Error> {
        self.decode_files(Files { spool, options, is_stored: false }, afterwards).await
    }

    /// How far the files expand is not known beforehand, so this asks for the usual expansion, and
    /// starts again with more if that turns out too little. Photos say in their headers what they need.
    async fn decode_files(&self, mut files: Files, afterwards: Cost) -> Result<Decoded, Error> {
        files.spool.finish().await?;
        let (size, ceiling, files) = (files.spool.size, self.max_decoded(), Arc::new(files));
        let (threads, room) = (self.config.threads, self.max_request_bytes() / 4);
        let cost = |least: u64, most: u64, beside: Cost| {
            Cost::decoding(least.min(ceiling)..=most.min(ceiling)) + beside
        };
        let usual = size * MAX_EXPANSION + (1 << 20);
        let mut permit = self.admit(cost(size, usual, afterwards)).await?;
        let (reading, mut photos, mut beside) =
            (CancelOnDrop(permit.control()), None::<Arc<Photos>>, afterwards);
        loop {
            let allowed = Cost::decoded_within(permit.bytes() - beside.bytes()).min(ceiling);
            let (files, known, control) = (Arc::clone(&files), photos.clone(), reading.0.clone());
            let step = move || {
                let photos = match known {
                    Some(photos) => photos,
                    None => match files.find_photos(allowed, threads, room)? {
                        none if none.peak == 0 => Arc::new(none),
                        photos => return Ok(Step::Found(photos)),
                    },
                };
                files.read(&photos, allowed, &control).map(Box::new).map(Step::Read)
            };
            // The permit goes with the work, which runs on if the caller leaves.
            let step = blocking(move || Ok((step(), permit))).await?;
            permit = step.1;
            let next = match step.0 {
                Ok(Step::Read(read)) => {
                    let (rows, input) = *read;
                    permit.settle(Cost::rows(&rows) + afterwards);
                    return Ok(Decoded { rows: Arc::new(rows), input, permit, _upload: None });
                }
                Ok(Step::Found(found)) => {
                    beside = afterwards + Cost::memory(found.peak);
                    let next = cost(found.result, found.result, beside);
                    photos = Some(Arc::new(found));
                    next
                }
                Err(error) if error.code == Code::TooLarge && allowed < ceiling => {
                    cost(allowed * 2 + 1, ceiling, beside)
                }
                Err(error) if error.code == Code::TooLarge => {
                    return Err(self.past_ceiling(size, error));
                }
                Err(error) => return Err(error),
            };
            // Two such requests would otherwise each wait for what the other holds.
            permit.settle(afterwards);
            self.readmit(&permit, next).await?;
        }
    }

    fn max_decoded(&self) -> u64 {
        // A fifth is left for storing the rows or answering about them.
        let floor = MIN_DECODED_LIMIT.min(self.max_request_bytes() / 5 * 3);
        let by_memory = (self.config.memory_limit / 5 * 3).max(floor);
        by_memory.min(self.config.max_upload.saturating_mul(MAX_EXPANSION))
    }

    /// Names the limit that a body of `size` bytes ran into.
    fn past_ceiling(&self, size: u64, error: Error) -> Error {
        let ceiling = self.max_decoded();
        if ceiling == self.config.max_upload.saturating_mul(MAX_EXPANSION) {
            return error;
        }
        let code = if size > ceiling { Code::OverMemoryLimit } else { Code::TooLarge };
        let (limit, ceiling) = (ByteSize(self.config.memory_limit), ByteSize(ceiling));
        let detail = format!(
            "the {} body decodes to more than the {ceiling} that would fit under the memory \
             limit of {limit}; send fewer rows or raise --memory-limit",
            ByteSize(size)
        );
        Error::new(code, detail)
    }
}
