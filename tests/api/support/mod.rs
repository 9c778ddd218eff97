//! A service to test, a client for it, and data to send.

mod client;
mod data;
mod gate;
mod openapi;
mod photos;
mod server;
mod site;

use std::time::{Duration, Instant};

pub use client::{Client, Reply, Wire};
pub use data::{Array, Rows, form};
pub use gate::Gate;
pub use openapi::{OPENAPI, assert_error_is_documented};
pub use photos::{Photo, album};
pub use serde_json::{Value, json};
pub use server::Server;
pub use site::Site;
pub use visword::service::FaultPoint;

/// Only a broken service takes this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// reqwest needs one, even for plain HTTP. Installing it again has no effect.
fn install_tls_provider() {
    #[allow(deprecated, reason = "reqwest wants a provider even for plain HTTP")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Waits for something that happens in the background.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Runs `task` on `count` threads at once.
pub fn at_once<T: Send>(count: usize, task: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let task = &task;
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|index| scope.spawn(move || task(index))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).to_owned()
}

/// The id at the end of a path.
pub fn id_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap()
}

/// A server whose jobs, or whatever else reaches `point`, stop there until the gate opens.
pub fn gated(site: impl Into<std::sync::Arc<Site>>, point: FaultPoint) -> (Server, Gate) {
    let gate = Gate::at(point);
    (Server::on(site, |config| config.faults = gate.faults()), gate)
}

/// A job that takes far longer than any test: its options, and its rows.
pub fn endless_job() -> (&'static str, Vec<u8>) {
    ("algorithm=plain-chain", Rows::bytes(200_000, 16, 0).npy())
}
