use std::io::{BufRead, BufReader};

use reqwest::Method;

use crate::support::*;

/// Checks words exactly, and distances up to the order of a float64 sum.
#[track_caller]
fn assert_matches(found: impl IntoIterator<Item = (Value, Value)>, expected: &[(usize, f64)]) {
    let found: Vec<_> = found.into_iter().collect();
    assert_eq!(found.len(), expected.len());
    for ((word, distance), expected) in found.iter().zip(expected) {
        assert_eq!(*word, expected.0);
        assert!((distance.as_f64().unwrap() - expected.1).abs() <= 1e-12 * expected.1);
    }
}

fn pair(found: &Value) -> (Value, Value) {
    (found["word"].clone(), found["distance"].clone())
}

#[test]
fn one_query_equals_a_scan_under_every_limit() {
    let server = Server::start();
    let (words, query) = (Rows::random(400, 12, 0), Rows::random(1, 12, 1));
    let scan = words.scan(&query.values);
    let radius = scan[4].1.midpoint(scan[5].1);
    for transform in ["pca", "haar", "none"] {
        let vocabulary = server.import(&format!("transform={transform}"), words.npy());
        for (options, count) in [
            (String::new(), 1),
            ("k=7".into(), 7),
            ("k=300".into(), 300),
            (format!("max_distance={radius}"), 5),
            (format!("max_distance={radius}&k=2"), 2),
            (format!("within={}", radius / scan[0].1), 5),
            ("max_distance=0".into(), 0),
        ] {
            let answer = server
                .get(&format!("{vocabulary}/nearest?vector={}&{options}", query.vector(0)))
                .ok();
            assert_matches(answer["matches"].as_array().unwrap().iter().map(pair), &scan[..count]);
        }
    }
}

#[test]
fn a_batch_equals_a_scan_as_json_and_as_an_array() {
    let server = Server::start();
    let vocabulary = server.build("words=60", Rows::bytes(600, 16, 0).npy());
    let (words, queries) =
        (server.array(&format!("{vocabulary}/words")).rows(), Rows::bytes(9000, 16, 1));
    let path = format!("{vocabulary}/nearest?k=3");
    let json = server.post(&path, queries.npy()).ok();
    let array = server.post_accepting("application/x-npy", &path, queries.npy()).array();
    assert_eq!(array.shape, [9000, 3]);
    for ((row, query), packed) in
        queries.iter().enumerate().zip(array.values::<[[u32; 2]; 3]>("word"))
    {
        let scan = &words.scan(query)[..3];
        let list = |name: &str| json[name][row].as_array().unwrap().clone();
        assert_matches(list("words").into_iter().zip(list("distances")), scan);
        assert!(
            packed
                .iter()
                .zip(scan)
                .all(|(found, scan)| *found == [scan.0 as u32, (scan.1 as f32).to_bits()])
        );
    }
}

#[test]
fn short_rows_are_padded_in_an_array_and_no_rows_is_a_query() {
    let server = Server::start();
    let path = format!("{}/nearest?k=2&max_distance=1", server.import("", "0\n10\n"));
    assert_eq!(
        server.post(&path, "1\n5\n").ok(),
        json!({"words": [[0], []], "distances": [[1.0], []]})
    );
    let padding = [u32::MAX, f32::INFINITY.to_bits()];
    let array = server.post_accepting("application/x-npy", &path, "1\n5\n").array();
    assert_eq!(array.values::<[u32; 2]>("word"), [[0, 1_f32.to_bits()], padding, padding, padding]);
    assert_eq!(
        server.post(&path, Rows::random(0, 1, 0).npy()).ok(),
        json!({"words": [], "distances": []})
    );
}

#[test]
fn matches_stream_a_line_each() {
    let server = Server::start();
    let words = Rows::random(300, 2, 0);
    let path = format!("{}/nearest?vector=9,9", server.import("", words.npy()));
    let reply =
        Reply::from(server.request(Method::GET, &path).header("accept", "application/x-ndjson"))
            .status(200);
    assert_eq!(reply.header("content-type"), "application/x-ndjson");
    let lines = reply.body.lines().map(|line| pair(&serde_json::from_str(&line.unwrap()).unwrap()));
    assert_matches(lines, &words.scan(&[9.0, 9.0]));
}

#[test]
fn a_stream_stops_when_its_reader_leaves() {
    let server = Server::start();
    let path =
        format!("{}/nearest?vector=9,9", server.import("", Rows::random(400_000, 2, 0).npy()));
    let mut reader =
        BufReader::new(server.begin("GET", &path, "Accept: application/x-ndjson\r\n").0);
    assert!((&mut reader).lines().any(|line| line.unwrap().contains("distance")));
    // The answer is larger than the sockets' buffers, so the search is still open.
    assert_eq!(server.metric("visword_lookups_active"), 1.0);
    drop(reader);
    eventually(|| server.metric("visword_lookups_active") == 0.0);
}

#[test]
fn bad_queries_are_explained() {
    let server = Server::start();
    let nearest = format!("{}/nearest", server.import("normalize=rootsift", "1,2\n3,4\n"));
    for (query, status, code, mention) in [
        ("", 400, "invalid_parameter", "vector"),
        ("vector=1,x", 400, "invalid_parameter", "column 1"),
        ("vector=1,2&k=0", 400, "invalid_parameter", "k must"),
        ("vector=1,2&within=0.5", 400, "invalid_parameter", "within"),
        ("vector=1,1e39", 422, "unsuitable_rows", "float32"),
        ("vector=1,2,3", 422, "unsuitable_rows", "3"),
        ("vector=1,-2", 422, "unsuitable_rows", "rootsift"),
    ] {
        for media_type in ["application/json", "application/x-ndjson"] {
            let request = server
                .request(Method::GET, &format!("{nearest}?{query}"))
                .header("accept", media_type);
            Reply::from(request).problem(status, code, &[mention]);
        }
    }
    server.post(&nearest, "1,2,3\n").problem(422, "unsuitable_rows", &["3", "2"]);
}

#[test]
fn an_evaluation_equals_a_scan() {
    let server = Server::start();
    let (words, rows) = (Rows::random(200, 12, 0), Rows::random(150, 12, 1));
    let route = format!("{}/evaluate", server.import("", words.npy()));
    let (mut sizes, mut error) = ([0.0_f64; 200], 0.0);
    for row in rows.iter() {
        let (word, distance) = words.scan(row)[0];
        sizes[word] += 1.0;
        error += distance * distance / 150.0;
    }
    let imbalance: f64 = sizes.iter().map(|size| 200.0 * (size / 150.0).powi(2)).sum();

    let fit = server.post(&route, rows.npy()).ok();
    assert_eq!([&fit["rows"], &fit["words"]], [150, 200]);
    assert_eq!(fit["unused_words"], sizes.iter().filter(|&&size| size == 0.0).count());
    for (name, expected) in [("mean_squared_error", error), ("imbalance", imbalance)] {
        assert!((fit[name].as_f64().unwrap() / expected - 1.0).abs() < 1e-9, "{name}");
    }
    server.post(&route, "1,2\n").problem(422, "unsuitable_rows", &["12"]);
}
