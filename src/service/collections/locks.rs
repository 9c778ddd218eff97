//! A lock for each collection, for work that one node should not do twice at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use crate::service::lock;

type Lock<T> = tokio::sync::Mutex<T>;

/// Each lock guards a `T`, which lives while some task holds or awaits that lock.
#[derive(Default)]
pub struct Locks<T = ()>(Mutex<HashMap<String, Weak<Lock<T>>>>);

impl<T: Default> Locks<T> {
    pub fn of(&self, id: &str) -> Arc<Lock<T>> {
        let mut locks = lock(&self.0);
        locks.retain(|_, lock| lock.strong_count() > 0);
        locks.get(id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let new = Arc::default();
            locks.insert(id.to_owned(), Arc::downgrade(&new));
            new
        })
    }
}
