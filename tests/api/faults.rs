//! Failing, crashing and stopping at each risky moment.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use visword::service::{Code, Config, Error, Faults};

use crate::support::*;

fn rows() -> Vec<u8> {
    Rows::random(200, 6, 0).npy()
}

fn exports(server: &Client, vocabulary: &str) -> [Vec<u8>; 3] {
    ["words?format=visword", "labels", "tree"]
        .map(|export| server.download(&format!("{vocabulary}/{export}")))
}

/// Does `fault` the first time that the service reaches `point`.
fn once_at(point: FaultPoint, fault: fn() -> Result<(), Error>) -> impl FnOnce(&mut Config) {
    let done = AtomicBool::new(false);
    move |config| {
        config.faults = Faults::new(move |reached| {
            let is_due = reached == point && !done.swap(true, Ordering::SeqCst);
            async move { if is_due { fault() } else { Ok(()) } }
        });
    }
}

fn disk_full() -> Result<(), Error> {
    Err(Error::new(Code::DiskFull, "injected"))
}

/// A server that will be crashed at `point`, with a lease that another node need not wait long for.
fn doomed(site: impl Into<Arc<Site>>, point: FaultPoint) -> (Server, Gate) {
    let gate = Gate::at(point);
    let lease = Duration::from_secs(2);
    (Server::on(site, |config| (config.faults, config.limits.lease) = (gate.faults(), lease)), gate)
}

#[test]
fn an_accepted_job_survives_a_crash_at_any_point() {
    let undisturbed = Server::start();
    let expected = exports(&undisturbed, &undisturbed.build("", rows()));
    for point in [FaultPoint::JobClaimed, FaultPoint::FilesWritten, FaultPoint::Committed] {
        let (server, gate) = doomed(Site::durable(), point);
        let (job, vocabulary) = server.submit("", rows());
        gate.await_arrivals(1);
        assert_eq!(
            server.get(&vocabulary).code,
            if point == FaultPoint::Committed { 200 } else { 409 }
        );

        let server = Server::on(server.crash(), |_| {});
        server.await_success(&job);
        assert!(exports(&server, &vocabulary) == expected, "{point:?}");
        // Among several nodes, strays wait for the sweep's hour of grace.
        assert!(server.site.is_shared() || server.site.files().len() == 4, "{point:?}");
    }
}

#[test]
fn a_crash_before_the_answer_leaves_nothing() {
    for path in ["/jobs", "/vocab"] {
        let (server, gate) = gated(Site::folder(), FaultPoint::UploadStored);
        let _request = server.begin("POST", path, "Content-Length: 1\r\n").send("1");
        gate.await_arrivals(1);
        assert_eq!(server.site.files().len(), 1);
        let server = Server::on(server.crash(), |_| {});
        assert!(server.items(path).is_empty() && server.site.files().is_empty());
    }
}

#[test]
fn a_crash_in_a_delete_is_finished_by_the_sweep() {
    let (server, gate) = gated(Site::folder(), FaultPoint::RecordDeleted);
    let vocabulary = server.build("", rows());
    let _request = server.begin("DELETE", &vocabulary, "");
    gate.await_arrivals(1);
    let server = Server::on(server.crash(), |_| {});
    server.get(&vocabulary).status(404);
    assert_eq!(server.site.files(), [""; 0]);
}

#[test]
fn a_caller_that_hangs_up_does_not_leave_a_change_half_done() {
    let (server, gate) = gated(Site::durable(), FaultPoint::RecordDeleted);
    let request = server.begin("DELETE", &server.build("", rows()), "");
    gate.await_arrivals(1);
    drop(request);
    server.get("/readyz").status(200);
    gate.open();
    eventually(|| server.site.files().is_empty());
}

#[test]
fn a_failed_upload_is_undone() {
    let server = Server::on(Site::durable(), once_at(FaultPoint::UploadStored, disk_full));
    server.post("/jobs", rows()).problem(507, "disk_full", &[]);
    assert!(server.items("/jobs").is_empty() && server.site.files().is_empty());
}

#[test]
fn a_failure_or_a_panic_fails_only_its_own_job() {
    let panic: fn() -> Result<(), Error> = || panic!("injected");
    for point in [FaultPoint::JobClaimed, FaultPoint::FilesWritten] {
        for (fault, code) in [(panic, "internal"), (disk_full, "disk_full")] {
            let server = Server::on(Site::durable(), once_at(point, fault));
            let job = server.ended(&server.submit("", rows()).0);
            assert!(job["state"] == "failed" && job["error"]["code"] == code, "{job}");
            server.build("", rows());
            assert_eq!((server.items("/vocab").len(), server.site.files().len()), (1, 4));
        }
    }
}

#[test]
fn a_failure_after_the_commit_undoes_nothing() {
    let server = Server::on(Site::durable(), once_at(FaultPoint::Committed, disk_full));
    let vocabulary = server.build("", rows());
    let server = server.restart();
    assert_eq!(exports(&server, &vocabulary), exports(&server, &server.build("", rows())));
}

#[test]
fn a_panic_in_a_request_is_a_problem_like_any_other() {
    let server = Server::with(once_at(FaultPoint::UploadStored, || panic!("injected")));
    server.post("/vocab", "1").problem(500, "internal", &[]);
    server.import("", "1");
}

#[test]
fn a_job_whose_worker_dies_three_times_fails() {
    let (mut server, mut gate) = doomed(Site::durable(), FaultPoint::JobClaimed);
    let (job, _) = server.submit("", rows());
    for _ in 0..3 {
        gate.await_arrivals(1);
        (server, gate) = doomed(server.crash(), FaultPoint::JobClaimed);
    }
    let job = server.ended(&job);
    assert!(job["state"] == "failed" && job["error"]["code"] == "worker_died", "{job}");
    eventually(|| server.site.files().is_empty());
}

#[test]
fn shutdowns_do_not_use_up_a_jobs_attempts() {
    let mut server = Server::on(Site::durable(), |_| {});
    let (options, rows) = endless_job();
    let (job, _) = server.submit(options, rows);
    for _ in 0..4 {
        eventually(|| server.get(&job).ok()["state"] == "running");
        server = server.restart();
    }
    assert_eq!(server.post(&format!("{job}/cancel"), "").ok()["state"], "cancelled");
}

#[test]
fn a_shutdown_fails_readiness_and_finishes_open_requests() {
    let server = Server::on(Site::durable(), |_| {});
    let upload = server.begin("POST", "/jobs?wait=60", "Content-Length: 3\r\n").send("1\n");
    eventually(|| server.metric("visword_uploads_active") == 1.0);
    server.begin_shutdown();
    eventually(|| server.begin("GET", "/readyz", "").rest().contains("shutting down"));
    assert!(upload.send("2").expect(202).contains(r#""state":"queued""#));

    let server = server.restart();
    server.await_success(&format!("/jobs/{}", text(&server.items("/jobs")[0]["id"])));
}

#[test]
fn a_clean_stop_requeues_a_job_that_is_held_up_and_counts_no_death() {
    for point in [FaultPoint::JobClaimed, FaultPoint::FilesWritten] {
        let (server, gate) = gated(Site::durable(), point);
        let (job, _) = server.submit("", "1\n2\n");
        gate.await_arrivals(1);
        let site = server.stop();
        assert_eq!(site.sql("SELECT state FROM jobs WHERE deaths = 0"), ["queued"]);
        assert_eq!(site.files().len(), 1);
        Server::on(site, |_| {}).await_success(&job);
    }
}
