//! Callers that half-close, hang up, sit idle or crowd in.

use std::io::ErrorKind::WouldBlock;
use std::io::Read;
use std::net::Shutdown;
use std::sync::atomic::{AtomicUsize, Ordering};

use reqwest::Method;

use crate::support::*;

/// With this cap, one connection is kept spare and the others may be busy.
const CONNECTIONS: usize = 8;

fn half_closed(wire: Wire) -> Wire {
    wire.0.shutdown(Shutdown::Write).unwrap();
    wire
}

/// A server whose jobs stay running until the gate opens, and the request that waits for one.
fn with_held_job() -> (Server, Gate, String) {
    let gate = Gate::at(FaultPoint::JobClaimed);
    let server = Server::with(|config| {
        (config.faults, config.limits.connections) = (gate.faults(), CONNECTIONS)
    });
    let (job, _) = server.submit("", "1\n2\n");
    (server, gate, format!("{job}?wait=60"))
}

fn is_refused(server: &Server) -> bool {
    server.begin("GET", "/jobs", "").rest().starts_with("HTTP/1.1 503 ")
}

#[test]
fn a_client_that_half_closes_is_answered() {
    let server = Server::start();
    let post = |path: &str, length: usize| {
        half_closed(server.begin("POST", path, &format!("Content-Length: {length}\r\n")).send("7"))
    };
    assert!(post("/jobs?wait=60", 1).rest().contains(r#""state":"succeeded""#));
    let vocabulary = server.import("", "1\n6\n");
    assert!(post(&format!("{vocabulary}/nearest"), 1).expect(200).contains(r#""words":[[1]]"#));
    assert!(post("/jobs", 2).expect(400).contains("malformed_request"));
}

#[test]
fn probing_a_half_closed_client_does_not_change_its_answers() {
    let (server, gate, wait) = with_held_job();
    let head =
        |path: &str, version| format!("GET {path} HTTP/{version}\r\nHost: localhost\r\n\r\n");
    let pipelined = [head(&wait, "1.1"), head("/healthz", "1.1")].concat();
    let mut wires = [("1.0", head(&wait, "1.0"), 1), ("1.1", pipelined, 2)]
        .map(|(version, sent, count)| (version, half_closed(server.connect().send(sent)), count));
    for (_, wire, _) in &mut wires {
        let mut probes = [0; 4];
        wire.0.read_exact(&mut probes).unwrap();
        assert_eq!(&probes, b"HTTP");
    }
    gate.open();
    for (version, wire, count) in wires {
        let answers = format!("HTTP{}", wire.rest());
        assert_eq!(answers.matches(&format!("HTTP/{version} 200 OK\r\n")).count(), count);
        assert!(answers.starts_with(&format!("HTTP/{version} 200")), "{answers}");
        assert!(answers.contains(r#""state":"succeeded""#), "{answers}");
    }
}

#[test]
fn a_request_ends_when_its_caller_has_gone_though_nothing_was_answered() {
    let server = Server::on(Site::durable(), |_| {});
    let lookup = format!("{}/nearest?vector=1", server.import("", "1\n2\n"));
    // This gate never opens, so only a hang-up can end a lookup.
    let gate = Gate::at(FaultPoint::Loading);
    let server = Server::on(server.stop(), |config| {
        (config.faults, config.limits.connections) = (gate.faults(), 2)
    });
    for half_closes_first in [false, true] {
        let mut wire = server.begin("GET", &lookup, "");
        // A lookup that came while the last check was still ending has been refused.
        eventually(|| {
            let is_held = is_refused(&server);
            if !is_held {
                wire = server.begin("GET", &lookup, "");
            }
            is_held
        });
        if half_closes_first {
            wire = half_closed(wire);
            wire.0.read_exact(&mut [0]).unwrap();
        }
        drop(wire);
        eventually(|| !is_refused(&server));
    }
}

#[test]
fn idle_connections_give_way_and_busy_ones_do_not() {
    let (server, gate, wait) = with_held_job();
    let waiting = server.begin("GET", &wait, "");
    let idle: Vec<_> = ["", "GET /hea", "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"]
        .iter()
        .flat_map(|sent| (0..CONNECTIONS).map(|_| server.connect().send(sent)).collect::<Vec<_>>())
        .collect();
    server.begin("GET", "/jobs", "").expect(200);

    let is_open = |wire: &&Wire| {
        wire.0.set_nonblocking(true).unwrap();
        (&wire.0).read_to_end(&mut Vec::new()).is_err_and(|error| error.kind() == WouldBlock)
    };
    assert!(idle.iter().filter(is_open).count() < CONNECTIONS);
    gate.open();
    assert!(waiting.expect(200).contains("succeeded"));
}

#[test]
fn with_every_connection_busy_probes_are_answered_and_the_rest_refused() {
    let (server, gate, wait) = with_held_job();
    let callers: Vec<_> = (0..2 * CONNECTIONS).map(|_| server.begin("GET", &wait, "")).collect();
    eventually(|| is_refused(&server));
    server.get("/jobs").problem(503, "busy", &["too many requests"]).header("x-request-id");
    for probe in ["/healthz", "/readyz", "/metrics"] {
        server.get(probe).status(200);
    }
    gate.open();
    let answers: Vec<_> = callers.into_iter().map(Wire::rest).collect();
    let count = |status| answers.iter().filter(|answer| answer.starts_with(status)).count();
    assert_eq!(count("HTTP/1.1 200") + count("HTTP/1.1 503"), answers.len());
    assert!((1..CONNECTIONS).contains(&count("HTTP/1.1 200")));
}

#[test]
fn callers_that_never_pause_take_turns() {
    let server = Server::with(|config| config.limits.connections = 4);
    let served = AtomicUsize::new(0);
    // Each goes on until all have been answered, so none frees its connection willingly.
    at_once(12, |_| {
        let client = Client::new(server.address);
        let ask = || client.request(Method::GET, "/healthz").send().is_ok();
        eventually(ask);
        served.fetch_add(1, Ordering::SeqCst);
        eventually(|| ask() && served.load(Ordering::SeqCst) == 12);
    });
}
