//! Loaded vocabularies, and the indexes of collections. Each holds a permit for its memory until its last user has let go.

use std::any::Any;
use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};

use crate::service::{Error, Permit, lock};
use crate::vocabulary::Vocabulary;

/// A vocabulary in memory.
pub struct Resident {
    pub(super) vocabulary: Arc<Vocabulary>,
    pub(super) _permit: Permit,
}

impl Deref for Resident {
    type Target = Vocabulary;

    fn deref(&self) -> &Vocabulary {
        &self.vocabulary
    }
}

pub type Loading = Shared<BoxFuture<'static, Result<Arc<Resident>, Error>>>;

pub struct Cache {
    /// Past this many bytes, idle vocabularies are dropped even if no one needs their memory.
    budget: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    entries: HashMap<Arc<str>, Entry>,
    loading: HashMap<Arc<str>, Loading>,
    /// Counts uses, to order them.
    clock: u64,
}

struct Entry {
    resident: Arc<dyn Any + Send + Sync>,
    bytes: u64,
    last_use: u64,
}

impl Entry {
    fn is_idle(&self) -> bool {
        Arc::strong_count(&self.resident) == 1
    }

    fn is_vocabulary(&self) -> bool {
        self.resident.is::<Resident>()
    }
}

impl Cache {
    pub fn new(budget: u64) -> Self {
        Self { budget, state: Mutex::default() }
    }

    pub fn bytes(&self) -> u64 {
        lock(&self.state).bytes()
    }

    pub fn vocabularies(&self) -> u64 {
        lock(&self.state).entries.values().filter(|entry| entry.is_vocabulary()).count() as u64
    }

    pub fn get<T: Any + Send + Sync>(&self, id: &str) -> Option<Arc<T>> {
        lock(&self.state).get(id)
    }

    /// The vocabulary, or its load under way, or else the load that `start` begins. That must end
    /// with [`Self::finish_loading`].
    pub fn get_or_load(&self, id: &Arc<str>, start: impl FnOnce() -> Loading) -> Loading {
        let mut state = lock(&self.state);
        match state.get(id) {
            Some(resident) => std::future::ready(Ok(resident)).boxed().shared(),
            None => state.loading.entry(Arc::clone(id)).or_insert_with(start).clone(),
        }
    }

    pub fn finish_loading(&self, id: &str, loaded: Option<&Arc<Resident>>) {
        if let Some(resident) = loaded {
            self.insert(id, resident);
        }
        lock(&self.state).loading.remove(id);
    }

    /// It is in use by the caller, so it stays even if it alone is over the budget.
    pub fn insert(&self, id: &str, resident: &Arc<Resident>) {
        self.keep(id, resident, resident.size_in_bytes() as u64);
        let mut state = lock(&self.state);
        let vocabularies = state.entries.values().filter(|entry| entry.is_vocabulary());
        let excess = vocabularies.map(|entry| entry.bytes).sum::<u64>().saturating_sub(self.budget);
        let _dropped =
            state.remove_oldest(excess, |entry| entry.is_vocabulary() && entry.is_idle());
        drop(state);
    }

    /// Keeps `resident` until other work needs its `bytes`, in place of any earlier one with this id.
    pub fn keep<T: Any + Send + Sync>(&self, id: &str, resident: &Arc<T>, bytes: u64) {
        let mut state = lock(&self.state);
        state.clock += 1;
        let entry = Entry { resident: Arc::<T>::clone(resident), bytes, last_use: state.clock };
        let _dropped = state.entries.insert(id.into(), entry);
        drop(state);
    }

    pub fn unload(&self, id: &str) {
        let _dropped = lock(&self.state).entries.remove(id);
    }

    /// Frees `bytes` from what no one is using, if that has so many.
    pub fn evict_idle(&self, bytes: u64) -> bool {
        let mut state = lock(&self.state);
        let idle = state.entries.values().filter(|entry| entry.is_idle());
        let is_enough = idle.map(|entry| entry.bytes).sum::<u64>() >= bytes;
        let _dropped = is_enough.then(|| state.remove_oldest(bytes, Entry::is_idle));
        drop(state);
        is_enough
    }

    /// Stops handing out entries until the rest take at most `bytes`. Their users finish.
    pub fn retire_down_to(&self, bytes: u64) {
        let mut state = lock(&self.state);
        let excess = state.bytes().saturating_sub(bytes);
        let _dropped = state.remove_oldest(excess, |_| true);
        drop(state);
    }
}

impl State {
    fn bytes(&self) -> u64 {
        self.entries.values().map(|entry| entry.bytes).sum()
    }

    fn get<T: Any + Send + Sync>(&mut self, id: &str) -> Option<Arc<T>> {
        let entry = self.entries.get_mut(id)?;
        self.clock += 1;
        entry.last_use = self.clock;
        Arc::clone(&entry.resident).downcast().ok()
    }

    /// Removes the least recently used of the `chosen` until they come to `bytes`. Freeing them
    /// takes a while, so they are returned, to be dropped after the lock.
    fn remove_oldest(&mut self, bytes: u64, chosen: fn(&Entry) -> bool) -> Vec<Entry> {
        let entries = self.entries.iter().filter(|(_, entry)| bytes > 0 && chosen(entry));
        let mut order: Vec<_> =
            entries.map(|(id, entry)| (entry.last_use, Arc::clone(id))).collect();
        order.sort_unstable();
        let (mut removed, mut freed) = (Vec::new(), 0);
        for (_, id) in order {
            if freed < bytes
                && let Some(entry) = self.entries.remove(&id)
            {
                freed += entry.bytes;
                removed.push(entry);
            }
        }
        removed
    }
}
