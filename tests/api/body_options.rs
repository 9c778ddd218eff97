//! Options that are sent in a body, as JSON members or as a form's text fields.

use std::io::Write;

use reqwest::Method;

use crate::support::*;

const ROWS: &str = "[[1, 0], [0, 1], [3, 4], [5, 1]]";

fn format_body(members: &str) -> String {
    format!(r#"{{"descriptors": {ROWS}, {members}}}"#)
}

#[track_caller]
fn assert_option_rejected(response: Reply, name: &str) {
    response.problem(400, "invalid_parameter", &[&format!("`{name}`"), "query"]);
}

#[test]
fn json_option_is_rejected_unless_it_has_the_effective_value() {
    let server = Server::start();
    let vocabulary = server.import("", ROWS);
    let collection = server.collection("");
    let dataset = server.post("/datasets", "").status(201).header("location");
    let vocab_id = json!(id_of(&vocabulary)).to_string();
    // Each case has an option's effective value, then another value.
    let cases = [
        ("POST /jobs".to_owned(), "words", "1", "3"),
        ("POST /jobs?words=3".to_owned(), "words", "3.0", "2"),
        ("POST /jobs".to_owned(), "metric", r#""l2""#, r#""cosine""#),
        ("POST /jobs".to_owned(), "exact", "true", "false"),
        ("POST /jobs".to_owned(), "seed", "0", r#""random""#),
        ("POST /jobs".to_owned(), "wait", "0", "60"),
        ("POST /jobs".to_owned(), "format", r#""json""#, r#""npy""#),
        ("POST /jobs".to_owned(), "dataset", "null", r#""other""#),
        ("POST /vocab".to_owned(), "normalize", r#""none""#, r#""l2""#),
        ("POST /vocab?metric=cosine".to_owned(), "metric", r#""cosine""#, r#""l2""#),
        (format!("POST {vocabulary}/nearest"), "k", "1", "3"),
        (format!("POST {vocabulary}/nearest.npy?within=1.50"), "within", "1.5", "2"),
        (format!("POST {vocabulary}/encode"), "kind", r#""counts""#, r#""vlad""#),
        (format!("POST {vocabulary}/encode.npz?kind=soft"), "k", "3", "2"),
        (format!("POST {vocabulary}/evaluate"), "vocab_id", &vocab_id, r#""other""#),
        (format!("PUT {dataset}/parts/a"), "dim", "2", "4"),
        (format!("PUT {dataset}/part?name=b"), "dim", "2", "4"),
        (format!("PUT {collection}/images/a"), "dim", "2", "4"),
        (format!("POST {collection}/search"), "k", "10", "3"),
        (format!("POST {collection}/search"), "points", "false", "true"),
    ];
    for (request, name, effective_value, other_value) in cases {
        let (method, url) = request.split_once(' ').unwrap();
        let send = |value: &str| {
            let body = format_body(&format!(r#""{name}": {value}"#));
            Reply::from(server.request(method.parse().unwrap(), url).body(body))
        };
        assert_option_rejected(send(other_value), name);
        let response = send(effective_value);
        assert!(response.code < 300, "{request} {name}: {}", response.json());
    }
    let images = format!(r#"{{"images": [{{"name": "b", "descriptors": {ROWS}}}], "dim": 4}}"#);
    assert_option_rejected(server.post(&format!("{collection}/images"), images), "dim");
    assert_eq!(server.items(&format!("{collection}/images")).len(), 1);
}

#[test]
fn rejection_lists_every_option_and_creates_no_job() {
    let server = Server::start();
    let body = format_body(r#""words": 3, "metric": "cosine""#);
    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzipped.write_all(body.as_bytes()).unwrap();
    let streamed = format!("{}{body}", " ".repeat(100)) + &" ".repeat(17 << 20);
    for body in [body.into_bytes(), gzipped.finish().unwrap(), streamed.into_bytes()] {
        let mentions = ["`words`, `metric`", "put words=3&metric=cosine in the query"];
        server.post("/jobs", body).problem(400, "invalid_parameter", &mentions);
    }
    assert!(server.items("/jobs").is_empty());
}

#[test]
fn option_is_named_when_the_body_has_no_readable_rows() {
    let server = Server::start();
    assert_option_rejected(server.post("/jobs", r#"{"dataset": "a", "words": 3}"#), "dataset");
    let ambiguous = format!(r#"{{"train": {ROWS}, "test": {ROWS}, "array": "train"}}"#);
    assert_option_rejected(server.post("/jobs", ambiguous), "array");
    let ragged = r#"{"dim": 2, "descriptors": [[1, 2], [3]]}"#;
    server.post("/jobs", ragged).problem(422, "invalid_file", &["row 1"]);
}

#[test]
fn route_without_body_lists_its_query_options() {
    let server = Server::start();
    for (url, name) in
        [("/collections", "metric"), ("/datasets", "name"), ("/jobs?from=a", "words")]
    {
        let response = server.post(url, json!({name: "1"}).to_string());
        response.problem(400, "invalid_parameter", &[name, "query"]);
    }
}

#[test]
fn form_option_is_rejected_unless_it_has_the_effective_value() {
    let server = Server::start();
    let send = |url, form| Reply::from(server.request(Method::POST, url).multipart(form));
    let files = || form([("a.json", ROWS.into())]);
    assert_option_rejected(send("/jobs", files().text("words", "3")), "words");
    assert_option_rejected(send("/jobs", files().text("name", "x".repeat(3 << 20))), "name");
    assert_option_rejected(send("/jobs", files().text("colour", "red")), "colour");
    let json_file = form([("a.json", format_body(r#""words": 3"#).into_bytes())]);
    assert_option_rejected(send("/jobs", json_file), "words");
    let agreeing = files().text("words", "3").text("metric", "l2").text("name", "a b");
    let job = send("/jobs?words=3&name=a+b", agreeing).status(202).json();
    assert_eq!(job["options"]["words"], 3);
    assert_eq!(job["input"]["images"], 1);
}

#[test]
fn data_named_like_an_option_is_read() {
    let server = Server::start();
    let matrix =
        r#"{"type_id": "opencv-matrix", "rows": 4, "cols": 1, "dt": "f", "data": [1, 2, 3, 4]}"#;
    for body in [
        format!(r#"{{"words": {ROWS}}}"#),
        format_body(r#""name": "a.jpg", "dim": 2, "max_features": 500, "k": 3"#),
        format_body(r#""metadata": {"threshold": 0.04}, "sample": [1, 2]"#),
        format!(r#"{{"words": 3, "threshold": 0.04, "descriptors": {matrix}}}"#),
        r#"{"descriptors": [[1], [2]], "seed": 7}"#.repeat(2),
    ] {
        assert_eq!(server.post("/jobs", body).status(202).json()["input"]["rows"], 4);
    }
}

#[test]
fn exported_encodings_are_read_under_another_vocabulary() {
    let server = Server::start();
    let encoder = server.import("", "1,1\n");
    let encodings = server.post(&format!("{encoder}/encode?kind=vlad"), ROWS).status(200).body;
    let url = format!("{}/nearest", server.import("", ROWS));
    assert_eq!(server.post(&url, encodings).ok()["words"].as_array().unwrap().len(), 1);
    let images = json!({"vocab_id": id_of(&encoder), "images": [{"descriptors": [[1, 2]]}]});
    assert_option_rejected(server.post(&url, images.to_string()), "vocab_id");
}
