use crate::support::*;

#[test]
fn a_job_reports_its_input_options_and_times() {
    let server = Server::start();
    let reply =
        server.post("/jobs?name=%3Cfirst%3E&wait=60", Rows::random(205, 8, 0).npy()).status(202);
    let job = reply.json();
    assert_eq!(reply.header("location"), format!("/jobs/{}", text(&job["id"])));
    assert_eq!(
        (&job["state"], &job["error"], &job["name"]),
        (&json!("succeeded"), &Value::Null, &json!("<first>"))
    );
    assert_eq!(job["progress"], json!({"phase": "done", "fraction": 1.0, "eta_seconds": 0.0}));
    assert_eq!(
        job["input"],
        json!({"format": "npy", "rows": 205, "dim": 8, "images": null, "bytes": false, "notes": []})
    );
    assert!(job["options"]["words"] == 21 && job["options"]["cut"] == "balanced", "{job}");
    assert!(["created_at", "started_at", "finished_at"].map(|time| text(&job[time])).is_sorted());
    assert_eq!(server.get(&reply.header("location")).ok(), job);

    let vocabulary = server.get(&format!("/vocab/{}", text(&job["vocab_id"]))).ok();
    assert!(vocabulary["words"] == 21 && vocabulary["dim"] == 8 && vocabulary["name"] == "<first>");
    assert_eq!((&vocabulary["options"], &vocabulary["input"]), (&job["options"], &job["input"]));
    assert!(vocabulary["stats"]["mean_squared_error"].as_f64() > Some(0.0));
}

#[test]
fn jobs_run_in_order_and_can_be_listed_by_state() {
    let (server, gate) = gated(Site::configured(), FaultPoint::JobClaimed);
    let [first, second] = [(); 2].map(|()| server.submit("", "1\n2\n").0);
    gate.await_arrivals(1);
    let ids = |state| {
        server
            .items(&format!("/jobs?state={state}"))
            .iter()
            .map(|job| text(&job["id"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(ids("running"), [id_of(&first)]);
    assert_eq!(ids("queued"), [id_of(&second)]);
    assert_eq!(server.metric("visword_jobs_queued"), 1.0);
    assert_eq!(server.get(&format!("{second}?wait=0.05")).ok()["progress"]["phase"], "queued");
    server.delete(&second).problem(409, "job_not_ended", &["cancel"]);
    gate.open();
    server.await_success(&second);
    assert_eq!(ids("succeeded").len(), 2);
}

#[test]
fn a_long_build_shows_progress_and_can_be_cancelled() {
    let server = Server::on(Site::durable(), |_| {});
    let (options, rows) = endless_job();
    let (job, vocabulary) = server.submit(options, rows);
    eventually(|| {
        let progress = &server.get(&job).ok()["progress"];
        progress["phase"] == "clustering" && progress["fraction"].as_f64() > Some(0.0)
    });
    server.get(&vocabulary).problem(409, "vocabulary_not_ready", &["running"]);
    let [waited, cancelled] = [("GET", "?wait=60"), ("POST", "/cancel")]
        .map(|(method, end)| server.begin(method, &format!("{job}{end}"), ""));
    for answer in [waited, cancelled] {
        assert!(answer.expect(200).contains(r#""state":"cancelled""#));
    }
    server.get(&vocabulary).problem(404, "vocabulary_not_found", &["cancelled"]);
    assert_eq!(server.post(&format!("{job}/cancel"), "").ok()["state"], "cancelled");
    // The only worker is free again.
    server.delete(&server.build("", "1\n2\n")).status(204);
    assert_eq!(server.site.files(), [""; 0]);
}

#[test]
fn a_job_cancelled_just_before_its_commit_leaves_no_vocabulary() {
    let (server, gate) = gated(Site::durable(), FaultPoint::FilesWritten);
    let [(running, _), (queued, _)] = [(); 2].map(|()| server.submit("", "1\n2\n"));
    gate.await_arrivals(1);
    for job in [&queued, &running] {
        server.post(&format!("{job}/cancel"), "").status(200);
    }
    gate.open();
    eventually(|| server.site.files().is_empty());
    assert!(server.items("/vocab").is_empty());
    assert_eq!((server.items("/jobs?state=cancelled").len(), gate.arrivals()), (2, 1));
}

#[test]
fn an_ended_job_can_be_removed_but_not_cancelled() {
    let server = Server::start();
    let (job, vocabulary) = server.submit("", "1\n2\n");
    server.await_success(&job);
    server.post(&format!("{job}/cancel"), "").problem(409, "job_ended", &["succeeded"]);
    server.delete(&job).status(204);
    server.delete(&job).problem(404, "job_not_found", &[]);
    server.get(&vocabulary).status(200);
}

#[test]
fn a_failed_job_says_why_and_keeps_no_files() {
    let server = Server::on(Site::durable(), |_| {});
    let (job, vocabulary) = server.submit("words=3", "5\n5\n5\n7\n");
    let job = server.ended(&job);
    assert!(job["state"] == "failed" && job["error"]["code"] == "unsuitable_rows", "{job}");
    assert!(["3", "2"].iter().all(|number| text(&job["error"]["detail"]).contains(number)));
    server.get(&vocabulary).problem(404, "vocabulary_not_found", &["failed"]);
    eventually(|| server.site.files().is_empty());
}

#[test]
fn rows_that_do_not_suit_the_options_are_refused_at_once() {
    let server = Server::start();
    server.post("/jobs?normalize=rootsift", "1,2\n3,-4\n").problem(
        422,
        "unsuitable_rows",
        &["row 1"],
    );
    server.post("/jobs?metric=hamming", "1\n0.5\n").problem(422, "unsuitable_rows", &["hamming"]);
}

#[test]
fn a_repeated_key_returns_the_first_job_even_at_once_or_after_a_restart() {
    let server = Server::on(Site::durable(), |_| {});
    let rows = Rows::random(100, 4, 0).npy();
    let send = |server: &Client| {
        server.post_with_key("once", "/jobs?words=5", rows.clone()).status(202).header("location")
    };
    let client: &Client = &server;
    let jobs = at_once(8, |_| send(client));
    assert!(jobs.iter().all(|job| *job == jobs[0]));
    server.await_success(&jobs[0]);

    let server = server.restart();
    assert_eq!(send(&server), jobs[0]);
    assert_eq!(server.items("/jobs").len(), 1);
    assert_eq!(server.site.files().len(), 4);
    for (path, body) in
        [("/jobs?words=6", rows.clone()), ("/jobs?words=5", Rows::random(100, 4, 1).npy())]
    {
        server.post_with_key("once", path, body).problem(
            422,
            "idempotency_mismatch",
            &[id_of(&jobs[0])],
        );
    }
}

#[test]
fn a_repeated_form_is_the_same_request_whatever_its_boundary() {
    let server = Server::start();
    let [first, second] = [(); 2].map(|()| {
        let request =
            server.request(reqwest::Method::POST, "/jobs").header("idempotency-key", "form");
        Reply::from(request.multipart(form([("a", b"1\n2".into())]))).status(202).header("location")
    });
    assert_eq!(first, second);
}
