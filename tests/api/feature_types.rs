//! Descriptors of one kind are never compared with those of another, and packed bits need a metric.

use reqwest::Method;

use crate::support::*;

const COLMAP_SIFT: i32 = 0;
const ALIKED_N32: i32 = 2;

fn read_photo() -> Vec<u8> {
    std::fs::read("samples/query.jpg").unwrap()
}

/// Returns a COLMAP database with one image, of 200 descriptors of 128 columns.
fn create_database(type_code: i32) -> Vec<u8> {
    let rows = Rows::bytes(200, 128, 1);
    let values = rows.iter().flatten();
    let data: Vec<u8> = match type_code {
        COLMAP_SIFT => values.map(|&value| value as u8).collect(),
        _ => values.flat_map(|value| ((value - 128.0) / 1024.0).to_le_bytes()).collect(),
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    let database = rusqlite::Connection::open(file.path()).unwrap();
    let schema = "CREATE TABLE images (image_id, name); INSERT INTO images VALUES (1, 'a.jpg');
                  CREATE TABLE descriptors (image_id, type, rows, cols, data);";
    database.execute_batch(schema).unwrap();
    let insert = "INSERT INTO descriptors VALUES (1, ?1, 200, ?2, ?3)";
    database.execute(insert, (type_code, data.len() as i32 / 200, data)).unwrap();
    std::fs::read(file.path()).unwrap()
}

#[track_caller]
fn assert_type_mismatch(response: Reply) {
    response.problem(422, "unsuitable_rows", &["sift (from photos)", "colmap-sift"]);
}

#[test]
fn vocabulary_stores_feature_type_and_rejects_other_types() {
    let server = Server::on(Site::durable(), |_| {});
    let colmap_words = server.build("words=10", create_database(COLMAP_SIFT));
    let photo_words = server.build("words=10", read_photo());
    let server = server.restart();
    let recut_words = server.build(&format!("from={}&words=5", id_of(&colmap_words)), "");
    let exported = server.download(&format!("{colmap_words}/words?format=visword"));
    for vocabulary in [colmap_words, recut_words, server.import("", exported)] {
        assert_eq!(server.get(&vocabulary).ok()["options"]["feature_type"], "colmap-sift");
        for route in ["nearest", "encode", "evaluate"] {
            assert_type_mismatch(server.post(&format!("{vocabulary}/{route}"), read_photo()));
        }
        server.post(&format!("{vocabulary}/nearest"), Rows::bytes(2, 128, 0).npy()).ok();
    }
    assert_type_mismatch(
        server.post(&format!("{photo_words}/nearest"), create_database(COLMAP_SIFT)),
    );
}

#[test]
fn collection_rejects_other_feature_type_with_own_or_untyped_words() {
    let server = Server::start();
    let untyped_words = server.import("", Rows::bytes(10, 128, 0).npy());
    for options in [String::new(), format!("vocab={}", id_of(&untyped_words))] {
        let collection = server.collection(&options);
        server.post(&format!("{collection}/images"), create_database(COLMAP_SIFT)).ok();
        assert_type_mismatch(server.post(&format!("{collection}/search"), read_photo()));
        assert_type_mismatch(server.put(&format!("{collection}/images/photo"), read_photo()));
        let description = server.get(&collection).ok();
        assert!(description["feature_type"] == "colmap-sift" && description["images"] == 1);
    }
}

#[test]
fn form_and_dataset_of_two_feature_types_are_rejected() {
    let server = Server::start();
    let files = [("a.db", create_database(COLMAP_SIFT)), ("b.jpg", read_photo())];
    let response =
        Reply::from(server.request(Method::POST, "/jobs").multipart(form(files.clone())));
    response.problem(422, "invalid_file", &["b.jpg", "colmap-sift"]);

    let dataset = server.post("/datasets", "").status(201).header("location");
    for (name, content) in files {
        server.put(&format!("{dataset}/parts/{name}"), content).status(201);
    }
    for route in ["/jobs".to_owned(), server.collection("") + "/images"] {
        let job = server.post(&format!("{route}?dataset={}&wait=60", id_of(&dataset)), "").json();
        assert!(text(&job["error"]["detail"]).contains("colmap-sift"), "{job}");
    }
}

#[test]
fn colmap_export_declares_feature_type_and_keeps_scale_of_learned_words() {
    let server = Server::start();
    let vocabulary = server.build("words=8", create_database(ALIKED_N32));
    let export = server.download(&format!("{vocabulary}/words?format=colmap"));
    assert_eq!(export[12..16], ALIKED_N32.to_le_bytes());
    let words = server.download(&format!("{vocabulary}/words"));
    let last_word = &words[words.len() - 4 * 128..];
    assert!(export.windows(last_word.len()).any(|window| window == last_word));

    let untyped_words = server.import("", words);
    let response = server.get(&format!("{untyped_words}/words?format=colmap"));
    response.problem(400, "invalid_parameter", &["negative values"]);
}

#[test]
fn packed_bits_need_explicit_metric_on_every_route() {
    let server = Server::start();
    let bits = Rows::bytes(200, 32, 0).npy();
    let hints = ["metric=hamming", "metric=l2"];
    server.post("/jobs", bits.clone()).problem(422, "unsuitable_rows", &hints);
    server.post("/vocab", bits.clone()).problem(422, "unsuitable_rows", &hints);
    let collection = server.collection("");
    server.put(&format!("{collection}/images/a"), bits.clone()).problem(
        422,
        "unsuitable_rows",
        &hints,
    );

    let dataset = server.post("/datasets", "").status(201).header("location");
    server.put(&format!("{dataset}/parts/a"), bits.clone()).status(201);
    for route in ["/jobs".to_owned(), format!("{collection}/images")] {
        let job = server.post(&format!("{route}?dataset={}&wait=60", id_of(&dataset)), "").json();
        assert!(text(&job["error"]["detail"]).contains(hints[0]), "{job}");
    }

    for metric in hints {
        let vocabulary = server.build(metric, bits.clone());
        server.build(&format!("from={}&words=3", id_of(&vocabulary)), "");
        server.import(metric, bits.clone());
        server.put(&format!("{}/images/a", server.collection(metric)), bits.clone()).status(201);
    }
}
