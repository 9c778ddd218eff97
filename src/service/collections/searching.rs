//! Searches of a collection as it was at one moment.

use std::io::Write;
use std::sync::Arc;

use super::packs::{BATCH_BYTES, batches};
use super::snapshot::Snapshot;
use super::work::Work;
use crate::control::Control;
use crate::descriptors::Descriptors;
use crate::retrieval::parts::Pairing;
use crate::retrieval::{Features, PairsFormat, Search, SearchOptions, write_matches};
use crate::service::catalog::Loaded;
use crate::service::{Cost, Error, Permit, Service};

const NAMES_PER_PAGE: usize = 1000;
const MAX_DAMAGE_NOTES: usize = 20;

/// Its methods that write block, so they belong off the async runtime.
pub struct Searcher {
    service: Arc<Service>,
    id: String,
    snapshot: Arc<Snapshot>,
    loaded: Option<Loaded>,
    options: SearchOptions,
}

impl Service {
    /// `options` must be valid.
    pub async fn searcher(
        self: &Arc<Self>,
        id: &str,
        options: SearchOptions,
    ) -> Result<Searcher, Error> {
        let (snapshot, loaded) = self.snapshot(id).await?;
        Ok(Searcher { service: Arc::clone(self), id: id.to_owned(), snapshot, loaded, options })
    }

    /// The rows, keypoints and thumbnail of a stored image, read under the permit for the rest of the request.
    pub async fn image_rows(
        self: &Arc<Self>,
        id: &str,
        name: &str,
    ) -> Result<(Descriptors, Permit), Error> {
        let length = self.image_record(id, name).await?.length;
        let (permit, name) = (self.admit(Cost::answer(2 * length)).await?, name.to_owned());
        let read = move |work: &Work| loop {
            // It may be replaced between the two steps.
            let record = work.wait(work.service.image_record(&work.id, &name))?;
            if let Some((_, rows)) = work.read_remaining(&[record])?.0.pop() {
                return Ok(rows);
            }
        };
        Ok((self.work_on(id, Control::new(), None, read).await?, permit))
    }
}

impl Searcher {
    /// The vocabulary that it searches under.
    pub fn vocab_id(&self) -> Option<&str> {
        self.loaded.as_ref().map(|loaded| &*loaded.id)
    }

    fn search<'a>(&'a self, leaves_out_own: bool, control: &'a Control) -> Search<'a> {
        let vocabulary = self.loaded.as_ref().map(|loaded| &**loaded.vocabulary);
        Search {
            index: &self.snapshot.index,
            vocabulary,
            options: self.options,
            leaves_out_own,
            control,
        }
    }

    fn memory(&self, all_rows: usize, most_rows: usize) -> u64 {
        self.search(false, &Control::new()).memory(all_rows, most_rows, self.service.config.threads)
    }

    /// That of searching for the images of `queries`.
    pub fn cost(&self, queries: &Descriptors) -> Cost {
        let most_rows =
            queries.image_ranges().iter().map(ExactSizeIterator::len).max().unwrap_or(0);
        Cost::answer(self.memory(queries.rows(), most_rows)) + Cost::rows(queries)
    }

    /// Writes the matches of each image of `queries`. They are those of a `stored` image, if it is named.
    pub fn write_matches(
        &self,
        queries: &Descriptors,
        stored: Option<&str>,
        control: &Control,
        out: impl Write,
    ) -> Result<(), Error> {
        let queries = Features::all(stored.unwrap_or("0"), queries)?;
        let damage = self.snapshot.damage.iter().take(MAX_DAMAGE_NOTES);
        let notes: Vec<_> =
            damage.map(|error| format!("an image was not searched: {error}")).collect();
        write_matches(out, &notes, |take| {
            self.search(stored.is_some(), control).each(&queries, take)
        })
    }

    pub fn cost_of_pairs(&self) -> Cost {
        let (index, dim) =
            (&self.snapshot.index, self.loaded.as_ref().map_or(1, |it| it.vocabulary.dim()));
        let names: u64 = index.names().map(|name| 16 + name.len() as u64).sum();
        let searching = self.memory((BATCH_BYTES / dim).max(index.most_rows()), index.most_rows());
        let reading = 2 * BATCH_BYTES.max(index.most_rows() * (4 * dim + 16)) as u64;
        Cost::answer(
            searching + reading + names + Pairing::memory(index.images(), self.options.k()),
        )
    }

    /// An image that is removed meanwhile may be missing.
    pub fn write_pairs(
        &self,
        format: PairsFormat,
        control: &Control,
        out: impl Write,
    ) -> Result<(), Error> {
        // A list of pairs has no notes in which to say that an image is missing.
        if let Some(error) = self.snapshot.damage.first() {
            return Err(error.clone());
        }
        let mut names: Vec<_> = self.snapshot.index.names().collect();
        names.sort_unstable();
        format.check(names.iter().copied())?;
        let work = Work::new(Arc::clone(&self.service), self.id.clone(), control.clone(), None)?;
        format.write(out, |take| {
            names.chunks(NAMES_PER_PAGE).try_for_each(|names| {
                let records = work.wait(work.session()?.images_named(&self.id, names))?;
                if records.is_empty() {
                    work.record()?;
                }
                batches(&records).try_for_each(|batch| {
                    self.search(true, control)
                        .each(&work.read_remaining(batch)?.features()?, &mut *take)
                })
            })
        })
    }
}
