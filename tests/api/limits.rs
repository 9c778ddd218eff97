use std::io::Write;
use std::time::Duration;

use visword::formats::npy;

use crate::support::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn assert_busy(reply: Reply, mention: &str) {
    assert_eq!(reply.problem(503, "busy", &[mention]).header("retry-after"), "1");
}

/// Starts a lookup with an answer far larger than any buffer, and reads none of it.
pub fn stalled_lookup(server: &Client) -> (String, Wire) {
    let path = format!("{}/nearest", server.import("", Rows::random(2000, 1, 0).npy()));
    let queries = Rows::random(20_000, 1, 1).npy();
    let wire = server
        .begin("POST", &format!("{path}?k=2000"), &format!("Content-Length: {}\r\n", queries.len()))
        .send(queries);
    wire.0.peek(&mut [0]).unwrap();
    (path, wire)
}

#[test]
fn a_long_body_is_refused_whether_or_not_it_declares_its_length() {
    let server = Server::with(|config| config.max_upload = 1000);
    let answer = server.begin("POST", "/jobs", "Content-Length: 1001\r\n").expect(413);
    assert!(answer.contains("too_large") && answer.contains("--max-upload"));
    let chunk = format!("258\r\n{}\r\n", "1\n".repeat(300));
    server
        .begin("POST", "/jobs", "Transfer-Encoding: chunked\r\n")
        .send(chunk.repeat(2))
        .expect(413);
    // A client that sends everything before it reads still hears why.
    server
        .begin("POST", "/jobs", "Content-Length: 30000000\r\n")
        .send(vec![0; 30_000_000])
        .expect(413);
    server.post("/jobs", "1\n".repeat(500)).status(202);
}

#[test]
fn a_body_may_expand_to_four_times_the_limit() {
    let server = Server::with(|config| config.max_upload = 1 << 20);
    let zeros =
        |rows: usize| gzip(&[npy::header("'|u1'", &[rows, 1024]), vec![0; rows * 1024]].concat());
    let dataset = server.post("/datasets", "").header("location");
    assert_eq!(
        server.put(&format!("{dataset}/parts/a"), zeros(4000)).status(201).json()["rows"],
        4000
    );
    server.post("/jobs", zeros(4100)).problem(413, "too_large", &["decodes"]);
    let files = form([("a", zeros(3000)), ("b", zeros(3000))]);
    Reply::from(server.request(reqwest::Method::POST, "/jobs").multipart(files)).problem(
        413,
        "too_large",
        &[],
    );
}

#[test]
fn a_body_may_not_expand_past_the_memory_limit() {
    let server = Server::with(|config| config.memory_limit = 128 << 20);
    let bomb =
        [gzip(&npy::header("'|u1'", &[1 << 20, 1024])), gzip(&[0; 1 << 20]).repeat(1024)].concat();
    server.post("/jobs", bomb).problem(413, "too_large", &["--memory-limit"]);
    assert_eq!(server.metric("visword_memory_reserved_bytes"), 0.0);
}

#[test]
fn shapes_past_the_limits_are_refused() {
    let server = Server::start();
    server.post("/jobs", Rows::bytes(1, 65_537, 0).npy()).problem(422, "invalid_file", &["65536"]);
    for shape in [&[1 << 31, 1][..], &[10_000_001, 0, 1], &[1 << 40, 1 << 40]] {
        server.post("/jobs", npy::header("'|u1'", shape)).problem(422, "invalid_file", &[]);
    }
    server.post("/jobs", "1\n1e39\n").problem(422, "invalid_file", &["float32"]);
}

#[test]
fn a_job_over_the_memory_limit_is_refused_with_what_would_fit() {
    let server = Server::with(|config| config.memory_limit = 48 << 20);
    let rows = Rows::bytes(500_000, 4, 0).npy();
    let reply = server.post("/jobs?exact=true", rows.clone());
    let detail =
        text(&reply.problem(422, "over_memory_limit", &["estimated", "48.0 MiB"]).json()["detail"]);
    let fitting = detail.split_once("at most ").unwrap().1.split(' ').next().unwrap();
    let (job, _) = server.submit(&format!("exact=true&{fitting}"), rows);
    server.post(&format!("{job}/cancel"), "");
}

#[test]
fn a_job_that_fits_alone_waits_its_turn() {
    let rows = Rows::random(2000, 8, 0).npy();
    let (server, gate) = gated(Site::configured(), FaultPoint::JobClaimed);
    server.submit("", rows.clone());
    gate.await_arrivals(1);
    let estimate = server.metric("visword_memory_reserved_bytes") as u64;

    let gate = Gate::at(FaultPoint::JobClaimed);
    let server = Server::with(|config| {
        (config.workers, config.memory_limit, config.faults) = (2, estimate * 3 / 2, gate.faults());
    });
    let [_, second] = [(); 2].map(|()| server.submit("", rows.clone()).0);
    gate.await_arrivals(1);
    assert_eq!(server.get(&format!("{second}?wait=0.3")).ok()["state"], "queued");
    gate.open();
    server.await_success(&second);
}

#[test]
fn an_answer_past_its_limit_is_refused_before_computing() {
    let server = Server::start();
    let vocabulary = server.import("", Rows::random(20_000, 1, 0).npy());
    let (path, queries) =
        (format!("{vocabulary}/nearest?k=20000"), |rows| Rows::random(rows, 1, 1).npy());
    server.post(&path, queries(50_000)).problem(422, "answer_too_large", &["4.0 GiB"]);
    server.post_accepting("application/x-npy", &path, queries(110_000)).problem(
        422,
        "answer_too_large",
        &["16.0 GiB"],
    );
    let images = npy::header("'|u1'", &[300_000, 0, 1]);
    server.post_accepting("application/x-npy", &format!("{vocabulary}/encode"), images).problem(
        422,
        "answer_too_large",
        &[],
    );
}

#[test]
fn the_sixty_fifth_upload_is_told_to_come_back() {
    let server = Server::start();
    let lookup = format!("{}/nearest", server.import("", "1"));
    let mut uploads: Vec<_> = (0..64)
        .map(|_| server.begin("POST", "/vocab", "Content-Length: 2\r\n").send("1"))
        .collect();
    eventually(|| server.metric("visword_uploads_active") == 64.0);
    assert_busy(server.post("/jobs", "1"), "64 uploads");
    server.post(&lookup, "1").status(200);
    uploads.pop().unwrap().send("\n").expect(201);
    server.post("/jobs", "1").status(202);
}

#[test]
fn a_full_job_queue_refuses_and_keeps_nothing() {
    let gate = Gate::at(FaultPoint::JobClaimed);
    let server = Server::on(Site::durable(), |config| {
        (config.limits.queued_jobs, config.faults) = (2, gate.faults())
    });
    server.submit("", "1");
    gate.await_arrivals(1);
    let [_, last] = [(); 2].map(|()| server.submit("", "1").0);
    assert_busy(server.post("/jobs", "1"), "2 jobs");
    assert_eq!(server.site.files().len(), 3);
    server.post(&format!("{last}/cancel"), "").status(200);
    server.submit("", "1");
}

#[test]
fn a_full_lookup_queue_refuses_batches_but_not_single_queries() {
    let server = Server::with(|config| config.limits.lookups = 1);
    let (path, stalled) = stalled_lookup(&server);
    assert_busy(server.post(&path, "1"), "lookups");
    server.get(&format!("{path}?vector=1")).status(200);
    drop(stalled);
    eventually(|| server.post(&path, "1").code == 200);
}

#[test]
fn clients_that_stand_still_are_dropped() {
    let short = Duration::from_millis(500);
    let server = Server::with(|config| {
        (config.limits.header_timeout, config.limits.idle_timeout) = (short, short)
    });
    assert_eq!(server.connect().send("GET /healthz HTTP/1.1\r\nHo").rest(), "");
    let answer = server.begin("POST", "/jobs", "Content-Length: 9\r\n").send("1").expect(408);
    assert!(answer.contains("request_timeout"));
    // Each check opens a connection, as the service closes idle ones as fast.
    let (_, stalled) = stalled_lookup(&Client::new(server.address));
    eventually(|| server.begin("GET", "/metrics", "").rest().contains("visword_lookups_active 0"));
    assert!(!stalled.rest().ends_with("\r\n0\r\n\r\n"), "a cut answer looks complete");
}
