//! Cases that other clustering and search tools get wrong.

use reqwest::Method;

use crate::support::*;

/// The matches for `query` among imported `words`.
fn nearest(options: &str, words: &'static str, query: &str) -> Value {
    let server = Server::start();
    server.get(&format!("{}/nearest?{query}", server.import(options, words))).ok()["matches"]
        .clone()
}

#[test]
fn words_far_from_the_origin_find_themselves_at_exactly_zero() {
    let server = Server::start();
    let words = "10000,0.1\n10000,0.2\n0,0\n";
    let answer =
        server.post(&format!("{}/nearest", server.import("", words)), words.repeat(20)).ok();
    assert_eq!(
        answer,
        json!({"words": ([[0], [1], [2]].repeat(20)), "distances": ([[0.0]].repeat(60))})
    );
}

#[test]
fn an_offset_changes_nothing() {
    assert_eq!(
        nearest("", "1000000\n1000005\n1000100", "vector=1000004"),
        json!([{"word": 1, "distance": 1.0}])
    );
}

#[test]
fn a_query_gets_the_same_bits_alone_and_in_a_batch() {
    let server = Server::start();
    let (path, queries) = (
        format!("{}/nearest", server.import("", Rows::random(500, 37, 0).npy())),
        Rows::random(1000, 37, 1),
    );
    let batch = server.post(&path, queries.npy()).ok();
    for row in [0, 499, 999] {
        let alone =
            &server.get(&format!("{path}?vector={}", queries.vector(row))).ok()["matches"][0];
        assert_eq!(
            *alone,
            json!({"word": batch["words"][row][0], "distance": batch["distances"][row][0]})
        );
    }
}

#[test]
fn a_tie_goes_to_the_lower_word() {
    for words in ["0\n2", "2\n0"] {
        assert_eq!(nearest("", words, "vector=1"), json!([{"word": 0, "distance": 1.0}]));
    }
}

#[test]
fn more_neighbours_than_words_gives_no_filler() {
    assert_eq!(nearest("", "1\n2\n3", "vector=0&k=5").as_array().unwrap().len(), 3);
    let server = Server::start();
    let path = format!("{}/nearest?k=5", server.import("", "1\n2\n3"));
    assert_eq!(server.post_accepting("application/x-npy", &path, "0").array().shape, [1, 3]);
}

#[test]
fn distances_are_not_squared() {
    assert_eq!(nearest("", "[[0, 0]]", "vector=3,4"), json!([{"word": 0, "distance": 5.0}]));
}

#[test]
fn hamming_counts_bits() {
    assert_eq!(
        nearest("metric=hamming", "0\n127", "vector=128"),
        json!([{"word": 0, "distance": 1.0}])
    );
}

#[test]
fn more_rows_than_sixteen_bits_count_make_a_full_tree() {
    let server = Server::start();
    let vocabulary = server.build("cut=height&words=50", Rows::random(70_000, 2, 0).npy());
    assert_eq!(server.array(&format!("{vocabulary}/tree")).shape, [69_999, 4]);
    let labels = server.array(&format!("{vocabulary}/labels")).values::<i32>("<i4");
    assert_eq!(labels.iter().filter(|label| (0..50).contains(*label)).count(), 70_000);
}

#[test]
fn as_many_words_as_rows_gives_the_rows() {
    let server = Server::start();
    assert_eq!(
        server.array(&format!("{}/words", server.build("words=3", "2\n7\n9"))).rows().values,
        [2.0, 7.0, 9.0]
    );
}

#[test]
fn a_grid_of_ties_makes_a_valid_tree_in_any_order() {
    let server = Server::start();
    for step in [1, 3, 5, 7, 9, 11, 13, 15] {
        let grid: String = (0..16)
            .map(|index| index * step % 16)
            .map(|point| format!("{},{}\n", point / 4, point % 4))
            .collect();
        let tree =
            server.array(&format!("{}/tree", server.build("", grid))).values::<[f64; 4]>("<f8");
        let mut merged: Vec<_> =
            tree.iter().flat_map(|merge| [merge[0] as usize, merge[1] as usize]).collect();
        merged.sort_unstable();
        assert_eq!((merged, tree[14][3]), ((0..30).collect(), 16.0));
    }
}

#[test]
fn a_nan_is_refused_with_its_row() {
    let rows = Rows { dim: 1, values: vec![1.0, f32::NAN, 3.0] };
    Server::start().post("/jobs", rows.npy()).problem(422, "invalid_file", &["NaN", "row 1"]);
}

#[test]
fn the_thread_count_changes_no_byte() {
    let [one, three] = [1, 3].map(|threads| {
        let server = Server::with(|config| config.threads = threads);
        let vocabulary = server.build("", Rows::bytes(3000, 24, 0).npy());
        ["words?format=visword", "labels", "tree"]
            .map(|export| server.download(&format!("{vocabulary}/{export}")))
    });
    assert!(one == three);
}

#[test]
fn a_merge_at_the_threshold_happens_in_a_build_and_in_a_later_cut() {
    let server = Server::start();
    let built = server.build("threshold=1", "0\n1\n");
    let recut =
        |threshold| server.build(&format!("from={}&threshold={threshold}", id_of(&built)), "");
    let words = [built.clone(), recut("1"), recut("0.999")]
        .map(|path| server.get(&path).ok()["words"].clone());
    assert_eq!(words, [1, 1, 2]);
}

#[test]
fn more_words_than_rows_is_refused_with_both_numbers() {
    Server::start().post("/jobs?words=10", "1\n2\n3\n").problem(
        422,
        "unsuitable_rows",
        &["10", "3"],
    );
}

#[test]
fn an_empty_colmap_database_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let tables = "CREATE TABLE images (image_id INTEGER PRIMARY KEY, name TEXT);
                  CREATE TABLE descriptors (image_id INTEGER PRIMARY KEY, rows INTEGER,
                    cols INTEGER, data BLOB)";
    rusqlite::Connection::open(file.path()).unwrap().execute_batch(tables).unwrap();
    let reply = Server::start().post("/jobs", std::fs::read(file.path()).unwrap()).status(422);
    assert!(text(&reply.json()["detail"]).contains("no descriptors"), "{}", reply.json());
}

#[test]
fn rootsift_of_a_colmap_database_gets_a_note() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let tables = "CREATE TABLE images AS SELECT 1 AS image_id, 'a' AS name;
        CREATE TABLE descriptors AS SELECT 1 AS image_id, 2 AS rows, 128 AS cols, zeroblob(256) AS data";
    rusqlite::Connection::open(file.path()).unwrap().execute_batch(tables).unwrap();
    let server = Server::start();
    let is_noted = |path| {
        let job = server.post(path, std::fs::read(file.path()).unwrap()).status(202).json();
        job["input"]["notes"].to_string().contains("RootSIFT already")
    };
    assert!(is_noted("/jobs?normalize=rootsift") && !is_noted("/jobs?normalize=l2"));
}

#[test]
fn signed_bytes_are_bits_under_hamming() {
    let server = Server::start();
    let (signed, unsigned) = ("-1,3\n-128,0\n5,-2\n", "255,3\n128,0\n5,254\n");
    let answers = |words: &'static str, queries: &'static str| {
        [server.import("metric=hamming", words), server.build("metric=hamming&words=2", words)].map(
            |it| {
                (
                    server.post(&format!("{it}/nearest?k=2"), queries).ok(),
                    server.download(&format!("{it}/words")),
                )
            },
        )
    };
    assert_eq!(answers(signed, unsigned), answers(unsigned, signed));
    server.post("/jobs?metric=hamming", "-129,3\n").problem(422, "unsuitable_rows", &["-129"]);
    server.post("/jobs?metric=hamming", "-1,1\n").problem(422, "unsuitable_rows", &["packbits"]);
}

#[test]
fn a_name_tells_formats_that_are_framed_alike() {
    let server = Server::start();
    let file = || vec![1, 0, 0, 0, 2, 0, 0, 0, 0xff, 3];
    server.post("/vocab", file()).problem(422, "invalid_file", &["format=i8bin"]);
    let words = server.array(&format!("{}/words", server.import("name=a.i8bin", file())));
    assert_eq!(words.rows().values, [-1.0, 3.0]);
    let job = server.request(Method::POST, "/jobs").multipart(form([("a.i8bin", file())]));
    assert_eq!(Reply::from(job).status(202).json()["input"]["format"], "i8bin");
}

#[test]
fn a_photo_without_keypoints_stops_no_form_or_dataset() {
    let server = Server::start();
    let files = form([("blank.sift", Vec::new()), ("a.json", b"[[1], [2]]".into())]);
    let job =
        Reply::from(server.request(Method::POST, "/jobs").multipart(files)).status(202).json();
    assert_eq!((&job["input"]["format"], &job["input"]["images"]), (&json!("json"), &json!(2)));
    let dataset = server.post("/datasets", "").status(201).header("location");
    assert_eq!(
        server.put(&format!("{dataset}/parts/blank.sift"), "").status(201).json()["rows"],
        0
    );
}

#[test]
fn a_file_in_a_form_has_a_name_of_at_most_1024_bytes() {
    let server = Server::start();
    let files = form([(&"n".repeat(1025)[..], b"1".into())]);
    let reply = Reply::from(server.request(Method::POST, "/jobs").multipart(files));
    reply.problem(422, "invalid_file", &["1025 bytes"]);
}

#[test]
fn only_curl_is_advised_on_curl() {
    let server = Server::start();
    let detail = |agent: &str| {
        let reply = Reply::from(server.request(Method::POST, "/jobs").header("user-agent", agent));
        reply.status(422).json()["detail"].to_string()
    };
    assert!(detail("curl/8.5.0").contains("--data-binary"));
    assert!(!detail("Mozilla/5.0").contains("curl"));
}

#[test]
fn an_array_is_chosen_by_name() {
    let server = Server::start();
    let file = r#"{"train": [[1], [2]], "test": [[3]]}"#;
    server.post("/jobs", file).problem(422, "invalid_file", &["train", "test", "array="]);
    assert_eq!(server.post("/jobs?array=train", file).status(202).json()["input"]["rows"], 2);
}

#[test]
fn encoding_names_the_state_of_an_absent_vocabulary() {
    let (server, gate) = gated(Site::configured(), FaultPoint::FilesWritten);
    let (job, vocabulary) = server.submit("", "1\n2\n");
    let encode = || server.post(&format!("{vocabulary}/encode"), "1");
    encode().problem(409, "vocabulary_not_ready", &["building"]);
    gate.open();
    server.await_success(&job);
    encode().status(200);
    server.delete(&vocabulary).status(204);
    encode().problem(404, "vocabulary_not_found", &["deleted"]);
}

#[test]
fn one_training_image_gives_a_finite_and_explained_tfidf() {
    let server = Server::start();
    let image = r#"{"images": [{"name": "only", "descriptors": [[1], [2], [9]]}]}"#;
    let vocabulary = server.build("words=2", image);
    let dense = |kind| {
        server
            .post_accepting("application/x-npy", &format!("{vocabulary}/encode?kind={kind}"), image)
            .array()
            .rows()
            .values
    };
    assert_eq!((dense("counts"), dense("tfidf")), (vec![2.0, 1.0], vec![0.0, 0.0]));
    let answer = server.post(&format!("{vocabulary}/encode?kind=tfidf"), image).ok();
    assert!(answer.to_string().contains("idf"), "{answer}");
}

#[test]
fn a_dbow2_export_has_a_leaf_for_each_word() {
    let server = Server::start();
    let vocabulary = server.build("metric=hamming&words=4", Rows::bytes(20, 32, 0).npy());
    let words = server.array(&format!("{vocabulary}/words")).values::<[u8; 32]>("|u1");
    let file =
        String::from_utf8(server.download(&format!("{vocabulary}/words?format=dbow2"))).unwrap();
    assert!(file.starts_with("10 6 0 0\n") && !file.ends_with('\n'));
    let nodes = file.lines().skip(1).map(|line| line.split_whitespace().collect::<Vec<_>>());
    let leaves: Vec<_> =
        nodes.inspect(|node| assert_eq!(node.len(), 35)).filter(|node| node[1] == "1").collect();
    assert_eq!(leaves.len(), 4);
    for word in words {
        assert!(leaves.iter().any(|leaf| leaf[2..34] == word.map(|byte| byte.to_string())));
    }
}

#[test]
fn a_dbow2_export_imports_as_the_same_binary_words() {
    let server = Server::start();
    let queries = Rows::bytes(20, 32, 0).npy();
    let built = server.build("metric=hamming&words=4", queries.clone());
    let copy = server.import("", server.download(&format!("{built}/words?format=dbow2")));
    let answer = |it: &str| server.post(&format!("{it}/nearest?k=4"), queries.clone()).ok();
    assert_eq!(answer(&copy), answer(&built));
}

#[test]
fn exported_words_import_to_the_same_lookups() {
    let server = Server::start();
    let (built, queries) =
        (server.build("", Rows::random(300, 5, 0).npy()), Rows::random(50, 5, 1).npy());
    let answer =
        |vocabulary: &str| server.post(&format!("{vocabulary}/nearest?k=2"), queries.clone()).ok();
    for format in ["npy", "json", "csv", "fvecs", "faiss", "opencv", "visword"] {
        let copy = server.import("", server.download(&format!("{built}/words?format={format}")));
        assert_eq!(answer(&copy), answer(&built), "{format}");
    }
}
