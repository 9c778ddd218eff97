//! What each id and alias means, so that a warm lookup does not ask the database.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::service::lock;

/// Where other nodes can change names, cached ones are trusted this long after the last check.
const NAME_TTL: Duration = Duration::from_millis(1900);

#[derive(Default)]
pub struct Names(Mutex<Known>);

#[derive(Default)]
struct Known {
    ids: HashMap<String, Arc<str>>,
    /// Rises when `ids` is cleared, so that an answer fetched before that is not kept.
    generation: u64,
    /// The database's revision, and when it was asked for.
    checked: Option<(i64, Instant)>,
}

impl Names {
    /// The id that `name` stood for. If the store `is_shared`, that must have been confirmed lately.
    pub fn id_of(&self, name: &str, is_shared: bool) -> Option<Arc<str>> {
        let names = lock(&self.0);
        let is_recent = || names.checked.is_some_and(|(_, asked)| asked.elapsed() < NAME_TTL);
        names.ids.get(name).filter(|_| !is_shared || is_recent()).cloned()
    }

    /// To be read before the database is asked, and then given to [`Self::remember`].
    pub fn generation(&self) -> u64 {
        lock(&self.0).generation
    }

    /// Keeps the id of `name`, unless names have been forgotten since `generation`.
    pub fn remember(&self, name: &str, id: &Arc<str>, generation: u64) {
        let mut names = lock(&self.0);
        if names.generation == generation {
            names.ids.insert(name.to_owned(), Arc::clone(id));
        }
    }

    pub fn forget(&self) {
        let mut names = lock(&self.0);
        names.ids.clear();
        names.generation += 1;
    }

    /// Takes note of the database's `revision`, which was asked for at `asked`.
    pub fn confirm(&self, revision: i64, asked: Instant) {
        if lock(&self.0).checked.is_none_or(|(known, _)| known != revision) {
            self.forget();
        }
        lock(&self.0).checked = Some((revision, asked));
    }
}
