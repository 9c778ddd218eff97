use crate::support::*;

const TRAINING: &str = r#"{"images": [
    {"name": "a", "descriptors": [[0, 0], [10, 0]]},
    {"name": "b", "descriptors": [[0, 0], [0, 20]]}]}"#;
const IMAGES: &str = r#"{"images": [
    {"name": "full", "descriptors": [[1, 0], [9, 0], [9, 0], [0, 16]]},
    {"name": "empty", "descriptors": []}]}"#;

/// The server, and the path of the words (0, 0), (10, 0) and (0, 20).
fn three_words() -> (Server, String) {
    let server = Server::start();
    let vocabulary = server.build("words=3", TRAINING);
    (server, vocabulary)
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    let close = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[test]
fn counts_come_as_sparse_json() {
    let (server, vocabulary) = three_words();
    let images = &server.post(&format!("{vocabulary}/encode"), IMAGES).ok()["images"];
    assert!(images[0]["name"] == "full" && images[0]["rows"] == 4, "{images}");
    assert_eq!(images[0]["words"], json!([0, 1, 2]));
    assert_eq!(
        serde_json::from_value::<Vec<f32>>(images[0]["weights"].clone()).unwrap(),
        [1.0, 2.0, 1.0]
    );
    assert_eq!(images[1], json!({"name": "empty", "rows": 0, "words": [], "weights": []}));
}

#[test]
fn each_kind_follows_its_definition() {
    let (server, vocabulary) = three_words();
    assert_close(
        &server.array(&format!("{vocabulary}/idf")).values("<f4"),
        &[0.0, 2_f32.ln(), 2_f32.ln()],
    );
    let (fifth, third) = (0.2_f32.sqrt(), 3_f32.recip().sqrt());
    for (kind, expected) in [
        ("counts", &[1.0, 2.0, 1.0][..]),
        ("tfidf", &[0.0, 2.0 * fifth, fifth]),
        ("soft&k=3&sigma=1e9", &[4.0 / 3.0; 3]),
        ("vlad", &[third, 0.0, -third, 0.0, 0.0, -third]),
    ] {
        let path = format!("{vocabulary}/encode?kind={kind}");
        let vectors = server.post_accepting("application/x-npy", &path, IMAGES).array().rows();
        assert_close(&vectors.values, &[expected, &vec![0.0; expected.len()]].concat());
    }
}

#[test]
fn an_archive_has_names_beside_the_vectors() {
    let (server, vocabulary) = three_words();
    for (kind, entry) in [("counts", "indptr.npy"), ("vlad", "vectors.npy")] {
        let reply = server.post_accepting(
            "application/x-npz",
            &format!("{vocabulary}/encode?kind={kind}"),
            IMAGES,
        );
        let mut archive =
            zip::ZipArchive::new(std::io::Cursor::new(reply.status(200).body)).unwrap();
        assert!(archive.by_name("names.npy").is_ok() && archive.by_name(entry).is_ok());
    }
}

#[test]
fn each_file_of_a_form_is_an_image() {
    let (server, vocabulary) = three_words();
    let files = form([
        ("z.csv", b"9,0".into()),
        ("both.json", IMAGES.into()),
        ("\u{e9}.npy", Rows::random(3, 2, 0).npy()),
    ]);
    let answer = Reply::from(
        server.request(reqwest::Method::POST, &format!("{vocabulary}/encode")).multipart(files),
    )
    .ok();
    let names: Vec<_> =
        answer["images"].as_array().unwrap().iter().map(|image| text(&image["name"])).collect();
    assert_eq!(names, ["z.csv", "full", "empty", "\u{e9}.npy"]);
}

#[test]
fn tfidf_needs_training_images() {
    let server = Server::start();
    let vocabulary = server.build("", "1\n2\n");
    server.post(&format!("{vocabulary}/encode?kind=tfidf"), "1").problem(
        409,
        "no_images",
        &["multipart"],
    );
    server.post(&format!("{vocabulary}/encode?sigma=2"), "1").problem(
        400,
        "invalid_parameter",
        &["sigma"],
    );
}
