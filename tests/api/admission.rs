//! Memory is granted fairly, and loaded vocabularies give up only as much of it as is needed.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::limits::stalled_lookup;
use crate::support::*;

const MIB: u64 = 1 << 20;

/// The memory that a job reserves.
fn estimate(options: &str, rows: &[u8]) -> u64 {
    let (server, gate) = gated(Site::configured(), FaultPoint::JobClaimed);
    server.submit(options, rows.to_vec());
    gate.await_arrivals(1);
    server.metric("visword_memory_reserved_bytes") as u64
}

fn look_up(server: &Client, vocabulary: &str, words: &Rows) {
    let found = server.get(&format!("{vocabulary}/nearest?vector={}", words.vector(7))).ok();
    assert_eq!(found["matches"][0]["word"], 7);
}

#[test]
fn slow_readers_hold_up_no_one() {
    let server = Server::with(|config| config.memory_limit = 128 * MIB);
    let stalled: Vec<_> = (0..9).map(|_| stalled_lookup(&server)).collect();
    let long = format!("{}?k=100", stalled[0].0);
    server.post(&long, Rows::random(20_000, 1, 2).npy()).status(200);
    eventually(|| server.metric("visword_lookups_active") == 9.0);
    drop(stalled);
    eventually(|| server.metric("visword_memory_reserved_bytes") == 0.0);
}

#[test]
fn a_job_evicts_only_what_it_lacks() {
    let rows = Rows::bytes(2_000_000, 4, 0).npy();
    let (needed, gate) = (estimate("", &rows), Gate::at(FaultPoint::JobClaimed));
    let server =
        Server::with(|config| (config.memory_limit, config.faults) = (needed, gate.faults()));
    // Together these are a little over the 48 MiB that is left beside the job.
    let words = Rows::random(3000, 512, 0);
    let mut all = Vec::new();
    while server.metric("visword_cache_bytes") < (50 * MIB) as f64 {
        all.push(server.import("", words.npy()));
        assert_eq!(server.metric("visword_cache_vocabularies"), all.len() as f64);
    }
    look_up(&server, &all[0], &words);
    server.submit("", rows);
    gate.await_arrivals(1);
    assert_eq!(server.metric("visword_cache_vocabularies"), all.len() as f64 - 1.0);
    for vocabulary in all.iter().filter(|&vocabulary| *vocabulary != all[1]) {
        look_up(&server, vocabulary, &words);
    }
    assert_eq!(server.metric("visword_cache_loads_total"), 0.0);
}

#[test]
fn steady_lookups_do_not_keep_a_job_queued() {
    let rows = Rows::bytes(400_000, 4, 0).npy();
    let (needed, gate) = (estimate("", &rows), Gate::at(FaultPoint::JobClaimed));
    let server =
        Server::with(|config| (config.memory_limit, config.faults) = (needed, gate.faults()));
    let path = format!("{}/nearest", server.import("", Rows::random(4000, 64, 0).npy()));
    let (client, queries): (&Client, _) = (&server, Rows::random(30_000, 64, 1).npy());
    let has_started = AtomicBool::new(false);
    at_once(5, |index| {
        if index == 0 {
            eventually(|| client.metric("visword_lookups_active") >= 3.0);
            client.submit("", rows.clone());
            gate.await_arrivals(1);
            has_started.store(true, Ordering::SeqCst);
        }
        eventually(|| {
            client.post_accepting("application/x-npy", &path, queries.clone()).status(200);
            has_started.load(Ordering::SeqCst)
        });
    });
    assert_eq!(server.metric("visword_cache_loads_total"), 0.0);
}

#[test]
fn a_vocabulary_that_cannot_be_loaded_within_the_limit_says_so() {
    let server = Server::on(Site::durable(), |_| {});
    let vocabulary = server.import("", Rows::random(500_000, 1, 0).npy());
    let export = server.download(&format!("{vocabulary}/words?format=visword"));
    let server = Server::on(server.stop(), |config| config.memory_limit = 4 * MIB);
    for reply in
        [server.get(&format!("{vocabulary}/nearest?vector=1")), server.post("/vocab", export)]
    {
        reply.problem(422, "over_memory_limit", &["raise --memory-limit"]);
    }
}
