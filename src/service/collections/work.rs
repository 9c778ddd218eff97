//! Work on a collection that computes and stores by turns. It has a blocking thread of its own, so it
//! reads from top to bottom and can borrow its images.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Arc;

use rayon::ThreadPool;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use crate::control::Control;
use crate::service::admission::build_pool;
use crate::service::catalog::Loaded;
use crate::service::{Code, Error, Service, blocking};
use crate::store::{CollectionRecord, FileRole, Lease, NewFile, Session, new_id};
use crate::vocabulary;

/// Files are written while the work goes on, this many at once.
pub(super) const WRITES_AT_ONCE: usize = 3;

pub(super) struct Work {
    pub service: Arc<Service>,
    /// The collection's.
    pub id: String,
    pub control: Control,
    /// That of the job, if this is one.
    pub lease: Option<Lease>,
    /// A job has threads of its own. A request takes turns on those that lookups share.
    pool: Option<ThreadPool>,
    runtime: Handle,
    writing: RefCell<VecDeque<JoinHandle<Result<NewFile, Error>>>>,
    /// The files that it has written, and has not given to the collection.
    loose: RefCell<Vec<NewFile>>,
    /// The packs that its committed changes have queued for erasure.
    packs_to_erase: RefCell<Vec<String>>,
}

impl Service {
    /// Runs `steps` on the collection `id`, and then removes any files that they have left unused.
    /// The caller holds a permit or a slot: the thread waits for other blocking tasks, so an unbounded
    /// number of such threads would exhaust the runtime's pool and deadlock.
    pub(super) async fn work_on<T: Send + 'static>(
        self: &Arc<Self>,
        id: &str,
        control: Control,
        lease: Option<Lease>,
        steps: impl FnOnce(&Work) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let work = Work::new(Arc::clone(self), id.to_owned(), control, lease)?;
        let span = tracing::Span::current();
        let (result, packs_to_erase) = blocking(move || {
            let result = span.in_scope(|| work.run(steps));
            Ok((result, work.packs_to_erase.take()))
        })
        .await?;
        // Erasure is admitted separately, so it starts only after `steps` has released its memory.
        self.erase_packs(id, &packs_to_erase).await;
        result
    }
}

impl Work {
    pub fn new(
        service: Arc<Service>,
        id: String,
        control: Control,
        lease: Option<Lease>,
    ) -> Result<Self, Error> {
        let pool = lease.as_ref().map(|_| build_pool(service.config.threads)).transpose()?;
        let (writing, loose, packs_to_erase) = Default::default();
        Ok(Self {
            service,
            id,
            control,
            lease,
            pool,
            runtime: Handle::current(),
            writing,
            loose,
            packs_to_erase,
        })
    }

    fn run<T>(&self, steps: impl FnOnce(&Self) -> Result<T, Error>) -> Result<T, Error> {
        let result = steps(self);
        while self.await_writes(0).is_err() {}
        // A commit whose answer was lost may still have happened, so its files are left to the sweep.
        let loose: Vec<_> = self.loose.take().into_iter().map(|file| file.name).collect();
        if !loose.is_empty() && !result.as_ref().is_err_and(|error| error.code == Code::Unavailable)
        {
            self.wait(self.service.store.discard(loose));
        }
        result
    }

    /// Has the queued `packs` erased before [`Service::work_on`] returns.
    pub fn erase_afterwards(&self, packs: Vec<String>) {
        self.packs_to_erase.borrow_mut().extend(packs);
    }

    pub fn wait<F: Future>(&self, future: F) -> F::Output {
        self.runtime.block_on(future)
    }

    pub fn compute<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    pub fn check(&self) -> Result<(), Error> {
        Ok(self.control.check().map_err(vocabulary::Error::from)?)
    }

    /// A session for queries, which must end before the next begins.
    pub fn session(&self) -> Result<Session, Error> {
        Ok(self.wait(self.service.store.database.read())?)
    }

    pub fn record(&self) -> Result<CollectionRecord, Error> {
        self.wait(self.service.collection_record(&self.id))
    }

    pub fn lock(&self) -> Result<(Session, CollectionRecord), Error> {
        self.wait(self.service.lock_collection(&self.id))
    }

    /// The collection's vocabulary at present.
    pub fn vocabulary(&self) -> Result<Option<Loaded>, Error> {
        loop {
            let Some(id) = self.record()?.vocab_id else { return Ok(None) };
            match self.wait(self.service.load(&id)) {
                Err(_) if self.record()?.vocab_id != Some(id) => {}
                loaded => return loaded.map(Some),
            }
        }
    }

    /// A name for a new file. The sweep spares those that begin with a running job's.
    pub fn new_name(&self, role: FileRole) -> String {
        let owner = self.lease.as_ref().map(|lease| format!("{}.", lease.vocab_id));
        format!("{}{}.{}", owner.unwrap_or_default(), new_id(), role.as_str())
    }

    /// Begins to write a file.
    pub fn write(
        &self,
        name: &str,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
    ) -> Result<(), Error> {
        self.await_writes(WRITES_AT_ONCE - 1)?;
        let (service, name) = (Arc::clone(&self.service), name.to_owned());
        let task = self.runtime.spawn(async move { service.store_file(name, content).await });
        self.writing.borrow_mut().push_back(task);
        Ok(())
    }

    /// Waits until at most `left` files are still being written.
    pub fn await_writes(&self, left: usize) -> Result<(), Error> {
        let mut writing = self.writing.borrow_mut();
        while writing.len() > left
            && let Some(task) = writing.pop_front()
        {
            self.loose.borrow_mut().push(self.wait(task).map_err(Error::internal)??);
        }
        Ok(())
    }

    /// Those of its loose files that are `wanted`, once they are durable.
    pub fn written(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<NewFile>, Error> {
        self.await_writes(0)?;
        Ok(self.loose.borrow().iter().filter(|file| wanted(&file.name)).cloned().collect())
    }

    /// Gives `packs` to their `owner`.
    pub fn hold(&self, session: &mut Session, owner: &str, packs: &[NewFile]) -> Result<(), Error> {
        Ok(packs.iter().try_for_each(|pack| {
            self.wait(session.add_file_ref(owner, FileRole::Pack, &pack.name, pack))
        })?)
    }

    /// Commits, and removes those of the `released` files that nothing refers to. The `kept` ones are loose no more.
    pub fn commit(
        &self,
        session: Session,
        kept: &[NewFile],
        released: Vec<String>,
    ) -> Result<(), Error> {
        self.wait(session.commit())?;
        let kept: std::collections::HashSet<_> = kept.iter().map(|file| &file.name).collect();
        self.loose.borrow_mut().retain(|file| !kept.contains(&file.name));
        if !released.is_empty() {
            self.wait(self.service.store.discard(released));
        }
        Ok(())
    }

    /// Makes the job's success part of a transaction, and returns the files that the job held.
    pub fn succeed(&self, session: &mut Session, document: &str) -> Result<Vec<String>, Error> {
        let Some(lease) = &self.lease else { return Ok(Vec::new()) };
        self.require_lease(self.wait(session.succeed(lease, document))?)?;
        let mut files = Vec::new();
        for role in [FileRole::Rows, FileRole::Pack, FileRole::Listing] {
            files.extend(self.wait(session.release_role(&lease.vocab_id, role))?);
        }
        Ok(files)
    }

    /// Ends the attempt, without failing the job, unless its lease still `holds`.
    pub fn require_lease(&self, holds: bool) -> Result<(), Error> {
        if holds {
            return Ok(());
        }
        self.control.cancel();
        self.check()
    }
}
