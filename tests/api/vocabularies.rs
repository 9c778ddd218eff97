use crate::support::*;

#[test]
fn labels_and_tree_describe_the_training_rows() {
    let server = Server::start();
    let vocabulary = server.build("threshold=2&min_size=2", "0\n1\n10\n50\n52\n");
    assert_eq!(server.array(&format!("{vocabulary}/words")).rows().values, [0.5, 51.0]);
    assert_eq!(
        server.array(&format!("{vocabulary}/labels")).values::<i32>("<i4"),
        [0, 0, -1, 1, 1]
    );
    let tree = server.array(&format!("{vocabulary}/tree"));
    assert_eq!(tree.shape, [4, 4]);
    assert_eq!(
        tree.values::<f64>("<f8")[..12],
        [0.0, 1.0, 1.0, 2.0, 3.0, 4.0, 2.0, 2.0, 2.0, 5.0, 90.5_f64.sqrt(), 3.0]
    );
}

#[test]
fn every_answer_names_its_vocabulary() {
    let server = Server::start();
    let vocabulary = server.build("", r#"{"images": [{"name": "a", "descriptors": [[1], [2]]}]}"#);
    let gets = ["", "/words", "/idf", "/labels", "/tree", "/nearest?vector=1"]
        .map(|end| server.get(&format!("{vocabulary}{end}")));
    let posts = ["/nearest", "/encode"].map(|end| server.post(&format!("{vocabulary}{end}"), "1"));
    for reply in gets.into_iter().chain(posts) {
        assert_eq!(reply.status(200).header("visword-vocab-id"), id_of(&vocabulary));
    }
}

#[test]
fn an_import_keeps_its_words_and_normalises_only_queries() {
    let server = Server::start();
    let vocabulary = server.import("normalize=l2&name=outside", "0,2\n30,40\n");
    let info = server.get(&vocabulary).ok();
    assert!(info["words"] == 2 && info["name"] == "outside" && info["stats"].is_null(), "{info}");
    assert_eq!(server.array(&format!("{vocabulary}/words")).rows().values, [0.0, 2.0, 30.0, 40.0]);
    assert_eq!(
        server.get(&format!("{vocabulary}/nearest?vector=0,40")).ok()["matches"],
        json!([{"word": 0, "distance": 1.0}])
    );
    for (export, code) in [("labels", "no_labels"), ("tree", "no_tree"), ("idf", "no_images")] {
        server.get(&format!("{vocabulary}/{export}")).problem(409, code, &[]);
    }
}

#[test]
fn a_visword_export_imports_to_the_same_answers() {
    let server = Server::start();
    let images = || form((0..3).map(|seed| ("photo", Rows::random(40, 8, seed).npy())));
    let send =
        |path: &str| Reply::from(server.request(reqwest::Method::POST, path).multipart(images()));
    let original = format!(
        "/vocab/{}",
        text(&send("/jobs?normalize=rootsift&wait=60").status(202).json()["vocab_id"])
    );
    let mut export = server.download(&format!("{original}/words?format=visword"));
    let copy = server.import("", export.clone());
    for call in ["nearest?k=3", "encode?kind=tfidf", "encode?kind=soft", "encode?kind=vlad"] {
        let [first, second] = [&original, &copy].map(|vocabulary| {
            let mut answer = send(&format!("{vocabulary}/{call}")).ok();
            answer.as_object_mut().unwrap().remove("vocab_id");
            answer
        });
        assert_eq!(first, second);
    }
    server.post("/vocab?normalize=l2", export.clone()).problem(
        400,
        "invalid_parameter",
        &["normalize"],
    );
    export.truncate(export.len() - 5);
    server.post("/vocab", export).problem(422, "invalid_file", &["damaged"]);
}

#[test]
fn an_export_that_cannot_be_made_is_refused() {
    let server = Server::start();
    let words = format!("{}/words", server.import("", "1.5\n2\n"));
    server.get(&format!("{words}?format=xls")).problem(
        400,
        "invalid_parameter",
        &["format", "faiss"],
    );
    assert!((400..500).contains(&server.get(&format!("{words}?format=dbow2")).code));
}

#[test]
fn vocabularies_and_jobs_survive_a_restart() {
    let server = Server::on(Site::durable(), |_| {});
    let (job, vocabulary) = server.submit("", Rows::random(100, 3, 0).npy());
    server.await_success(&job);
    let ends = ["", "/words", "/labels", "/tree", "/nearest?vector=1,2,3&k=4"];
    let paths: Vec<_> = ends.iter().map(|end| format!("{vocabulary}{end}")).chain([job]).collect();
    let answers =
        |server: &Client| paths.iter().map(|path| server.download(path)).collect::<Vec<_>>();
    let before = answers(&server);
    assert_eq!(answers(&server.restart()), before);
}

#[test]
fn concurrent_cold_requests_load_once_and_warm_ones_ask_no_one() {
    let server = Server::on(Site::durable(), |_| {});
    let lookup = format!("{}/nearest?vector=1", server.import("", "1\n2\n"));
    let (server, gate) = gated(server.stop(), FaultPoint::Loading);
    let waiting: Vec<_> = (0..8).map(|_| server.begin("GET", &lookup, "")).collect();
    gate.await_arrivals(1);
    gate.open();
    for request in waiting {
        request.expect(200);
    }
    server.get(&lookup).status(200);
    let queries = server.metric("visword_cache_name_queries_total");
    for _ in 0..20 {
        server.get(&lookup).status(200);
    }
    assert_eq!((gate.arrivals(), server.metric("visword_cache_loads_total")), (1, 1.0));
    assert_eq!(server.metric("visword_cache_name_queries_total"), queries);
}

#[test]
fn the_cache_is_bounded_by_bytes() {
    let server = Server::with(|config| config.memory_limit = 4 << 20);
    let all: Vec<_> = (0..12)
        .map(|seed| Rows::random(500, 64, seed))
        .map(|words| (server.import("", words.npy()), words))
        .collect();
    for (vocabulary, words) in &all {
        let found = server.get(&format!("{vocabulary}/nearest?vector={}", words.vector(7))).ok();
        assert_eq!(found["matches"], json!([{"word": 7, "distance": 0.0}]));
        assert!(server.metric("visword_cache_bytes") <= f64::from(1 << 20));
    }
    assert!(server.metric("visword_cache_loads_total") > 0.0);
}

#[test]
fn a_delete_lets_lookups_under_way_finish() {
    let server = Server::on(Site::durable(), |_| {});
    let vocabulary = server.import("", "1\n9\n");
    let head = "Content-Length: 2\r\n";
    let under_way = server.begin("POST", &format!("{vocabulary}/nearest"), head).send("8");
    eventually(|| server.metric("visword_cache_hits_total") == 1.0);
    server.delete(&vocabulary).status(204);
    assert!(under_way.send("\n").expect(200).contains(r#""words":[[1]]"#));
    server.get(&format!("{vocabulary}/nearest?vector=1")).problem(
        404,
        "vocabulary_not_found",
        &["deleted"],
    );
    server.delete(&vocabulary).status(404);
    assert_eq!((server.site.files().len(), server.metric("visword_cache_bytes")), (0, 0.0));
}

#[test]
fn a_delete_that_overtakes_a_cold_lookup_makes_it_a_404() {
    let server = Server::on(Site::durable(), |_| {});
    let vocabulary = server.import("", "1\n9\n");
    let (server, gate) = gated(server.stop(), FaultPoint::Loading);
    let lookup = server.begin("GET", &format!("{vocabulary}/nearest?vector=1"), "");
    gate.await_arrivals(1);
    server.delete(&vocabulary).status(204);
    gate.open();
    lookup.expect(404);
}

#[test]
fn labels_of_a_large_upload_are_looked_up_on_request_and_its_sizes_agree() {
    let server = Server::start();
    let rows = Rows::random(21_000, 2, 0);
    let vocabulary = server.build("words=40&sample=2000", rows.npy());
    let nearest = server.post(&format!("{vocabulary}/nearest"), rows.npy()).ok();
    let nearest: Vec<i32> = nearest["words"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row[0].as_i64().unwrap() as i32)
        .collect();
    assert!(server.array(&format!("{vocabulary}/labels")).values::<i32>("<i4") == nearest);

    let sizes = server.get(&vocabulary).ok()["stats"]["sizes"].clone();
    let bins = server.get(&format!("{vocabulary}/overview")).ok()["sizes"].clone();
    assert_eq!(sizes["estimated"], true);
    assert_eq!(bins[0]["min"], sizes["min"]);
    assert_eq!(bins.as_array().unwrap().last().unwrap()["max"], sizes["max"]);
}

#[test]
fn job_id_as_vocabulary_id_is_answered_with_the_vocab_id() {
    let server = Server::start();
    let (job, vocabulary) = server.submit("", "1\n2\n");
    for route in ["", "/words", "/nearest?vector=1"] {
        let response = server.get(&format!("/vocab/{}{route}", id_of(&job)));
        response.problem(
            404,
            "vocabulary_not_found",
            &["id of a job", "vocab_id", id_of(&vocabulary)],
        );
    }
}
