//! What holds for every route.

use std::io::Write;
use std::path::Path;

use reqwest::Method;
use reqwest::blocking::multipart::Form;
use visword::service::Code;

use crate::support::*;

fn in_repository(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

#[test]
fn the_committed_description_is_the_served_one() {
    let served = String::from_utf8(Server::start().download("/openapi.yaml")).unwrap();
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(in_repository("openapi.yaml"), &served).unwrap();
    }
    let committed = std::fs::read_to_string(in_repository("openapi.yaml")).unwrap();
    assert!(
        committed == served,
        "openapi.yaml is stale; run UPDATE_OPENAPI=1 cargo test --test api committed"
    );
}

#[test]
fn the_manual_lists_every_error_code() {
    let manual = std::fs::read_to_string(in_repository("docs/api.md")).unwrap();
    for code in Code::ALL {
        let row = format!("| {} | `{}` | {} |", code.status(), text(&json!(code)), code.title());
        assert!(manual.contains(&row), "docs/api.md lacks {row}");
    }
}

#[test]
fn unknown_routes_and_methods_are_problems() {
    let server = Server::start();
    server.get("/nowhere").problem(404, "route_not_found", &["/nowhere"]);
    let reply = server.put("/jobs", "").problem(405, "method_not_allowed", &["PUT"]);
    assert!(reply.header("allow").contains("POST"));
    server.get("/jobs/none").problem(404, "job_not_found", &["none"]);
    server.get("/jobs/a%00b").problem(400, "invalid_parameter", &["NUL"]);
    server.get("/jobs/%ff").problem(400, "invalid_parameter", &["UTF-8"]);
}

#[test]
fn every_route_refuses_an_unknown_parameter() {
    let server = Server::start();
    let (mut path, mut checked) = (String::new(), 0);
    for line in visword::http::openapi_yaml().lines() {
        if line.starts_with("  /") {
            path = line.trim().trim_end_matches(':').replace("{word}", "0").replace(['{', '}'], "");
        }
        let method = ["get", "post", "put", "delete"]
            .into_iter()
            .find(|method| line == format!("    {method}:"));
        // Probes are often sent with parameters that defeat caches.
        let is_probe = ["/healthz", "/readyz", "/metrics", "/openapi.yaml", "/openapi.json"]
            .contains(&path.as_str());
        if let Some(method) = method.filter(|_| !is_probe) {
            let request = server
                .request(method.to_uppercase().parse().unwrap(), &format!("{path}?colour=red"));
            Reply::from(request).problem(400, "invalid_parameter", &["colour"]);
            checked += 1;
        }
    }
    assert!(checked > 20);
}

#[test]
fn bad_and_conflicting_parameters_are_named() {
    let server = Server::start();
    for (query, mentions) in [
        ("words=many", &["words"][..]),
        ("words=0", &["words"]),
        ("words=1&words=2", &["words"]),
        ("cut=sideways", &["cut", "balanced"]),
        ("threshold=NaN", &["threshold"]),
        ("words=2&threshold=1", &["words", "threshold"]),
        ("metric=hamming&normalize=l2", &["hamming", "normalize"]),
        ("from=a&dataset=b", &["from", "dataset"]),
        ("from=a", &["from", "body"]),
        ("format=raw-u8", &["dim"]),
        ("wait=61", &["wait"]),
    ] {
        server.post(&format!("/jobs?{query}"), "1\n2\n").problem(
            400,
            "invalid_parameter",
            mentions,
        );
    }
}

#[test]
fn bad_input_leaves_nothing_behind() {
    let server = Server::on(Site::durable(), |config| config.memory_limit = 1 << 20);
    let mut cut_short = Rows::random(2000, 128, 0).npy();
    cut_short.truncate(500_000);
    for path in ["/jobs", "/vocab"] {
        server.post(path, "1,2\n3\n").problem(422, "invalid_file", &["line 2"]);
        server.post(path, cut_short.clone()).problem(422, "invalid_file", &["truncated"]);
        server.post(path, &b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"[..]).problem(
            415,
            "unrecognised_format",
            &["JPEG"],
        );
        server.post(path, "[]").problem(422, "unsuitable_rows", &["no rows"]);
    }
    server.begin("POST", "/jobs", "Content-Length: 1000000\r\n").send(cut_short);
    eventually(|| server.metric("visword_uploads_active") == 0.0 && server.site.files().is_empty());
    assert!(server.items("/jobs").is_empty() && server.items("/vocab").is_empty());
}

#[test]
fn a_body_is_read_by_its_content() {
    let server = Server::start();
    let rows = Rows { dim: 2, values: vec![1.0, 2.5, 3.0, 4.0] };
    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzipped.write_all(&rows.npy()).unwrap();
    for body in
        [rows.npy(), "1,2.5\n3,4\n".into(), "[[1, 2.5], [3, 4]]".into(), gzipped.finish().unwrap()]
    {
        let request = server
            .request(Method::POST, "/vocab")
            .header("content-type", "application/x-www-form-urlencoded");
        let vocabulary = Reply::from(request.body(body)).status(201).header("location");
        assert_eq!(server.array(&format!("{vocabulary}/words")).rows(), rows);
    }
}

#[test]
fn large_bodies_arrive_whole_however_they_are_sent() {
    // With this limit, bodies above 4 MiB go to disk; these rows go to the store in two parts.
    let server = Server::with(|config| config.memory_limit = 64 << 20);
    let vocabulary = server.import("", Rows::random(8, 64, 0).npy());
    let (path, queries) = (format!("{vocabulary}/nearest"), Rows::random(40_000, 64, 1).npy());
    let expected = server.post(&path, queries.clone()).ok();
    assert_eq!(expected["words"].as_array().unwrap().len(), 40_000);
    let chunked = reqwest::blocking::Body::new(std::io::Cursor::new(queries.clone()));
    assert_eq!(server.post(&path, chunked).ok(), expected);
    let in_form = server
        .request(Method::POST, &path)
        .multipart(form([("empty", b"[]".into()), ("all", queries)]));
    assert_eq!(Reply::from(in_form).ok(), expected);
}

#[test]
fn a_bad_form_is_explained() {
    let server = Server::start();
    let send = |form| Reply::from(server.request(Method::POST, "/jobs").multipart(form));
    send(Form::new().text("words", "3")).problem(400, "invalid_parameter", &["words", "URL"]);
    send(form([("a.csv", b"1,2".into()), ("b.csv", b"1,2,3".into())])).problem(
        422,
        "invalid_file",
        &["b.csv"],
    );
    send(form([("a.csv", b"1,2".into()), ("b.csv", b"1,2\n3".into())])).problem(
        422,
        "invalid_file",
        &["b.csv"],
    );
    for body in [b"--edge\r\nContent-Disp".to_vec(), vec![b'x'; 20 << 20]] {
        let request = server
            .request(Method::POST, "/jobs")
            .header("content-type", "multipart/form-data; boundary=edge");
        Reply::from(request.body(body)).problem(400, "malformed_request", &["form"]);
    }
}

#[test]
fn lists_come_in_pages_newest_first() {
    let server = Server::start();
    for number in 0..5 {
        let vocabulary = server.build(&format!("name={number}"), "1\n2\n");
        server.put(&format!("/aliases/{number}?vocab={}", id_of(&vocabulary)), "").status(200);
        server.post(&format!("/datasets?name={number}"), "").status(201);
    }
    for list in ["/jobs", "/vocab", "/aliases", "/datasets"] {
        let (mut pages, mut path) = (Vec::new(), Some(format!("{list}?limit=2")));
        while let Some(page) = path.map(|path| server.get(&path).ok()) {
            pages.push(
                page["items"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|item| text(&item["name"]))
                    .collect::<String>(),
            );
            path = page["next"].as_str().map(|next| format!("{list}?limit=2&after={next}"));
        }
        assert_eq!(pages, ["43", "21", "0"], "{list}");
        assert_eq!(server.get(&format!("{list}?limit=5")).ok()["next"], Value::Null);
        server.get(&format!("{list}?limit=0")).problem(400, "invalid_parameter", &["limit"]);
        server.get(&format!("{list}?after=x")).problem(400, "invalid_parameter", &["after"]);
    }
}

#[test]
fn requests_have_ids() {
    let server = Server::start();
    assert_ne!(
        server.get("/healthz").header("x-request-id"),
        server.get("/nowhere").header("x-request-id")
    );
    let reply = Reply::from(server.request(Method::GET, "/readyz").header("x-request-id", "mine"));
    assert_eq!(reply.status(200).header("x-request-id"), "mine");
}

#[test]
fn metrics_count_by_route() {
    let server = Server::start();
    let vocabulary = server.build("", "1\n2\n");
    for vector in ["1", "2", "x"] {
        server.get(&format!("{vocabulary}/nearest?vector={vector}"));
    }
    let labels = r#"{method="GET",route="/vocab/{id}/nearest""#;
    assert_eq!(
        server.metric(&format!(r#"visword_http_requests_total{labels},status="200"}}"#)),
        2.0
    );
    assert_eq!(server.metric(&format!("visword_http_request_duration_seconds_count{labels}")), 3.0);
    eventually(|| {
        server.metric(r#"visword_job_duration_seconds_count{outcome="succeeded"}"#) == 1.0
    });
    assert!(server.metric("visword_cache_bytes") > 0.0);
}
