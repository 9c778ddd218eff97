//! A data directory of format version 2, which every later version must open.

use std::fs;

use sha2::{Digest, Sha256};
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqlSafeStr};
use visword::store::Location;

use crate::old_data::copy_fixture_directory;
use crate::recorded::*;
use crate::support::*;

/// Each collection, and the file of an image that it does not hold yet.
const NEW_IMAGES: [(&str, &str); 8] = [
    ("photos", "samples/query.jpg"),
    ("fixed-vocabulary", "samples/query.jpg"),
    ("hamming", "tests/api/data/format-2/inputs/orb-query.npz"),
    ("cosine", "tests/api/data/format-2/inputs/float-extra.npy"),
    ("random-bytes", "tests/api/data/format-2/inputs/random-extra.npz"),
    ("stale-pack", "tests/api/data/format-2/inputs/stale-deleted.npy"),
    ("empty", "samples/query.jpg"),
    ("emptied", "tests/api/data/format-2/inputs/stale-query.npz"),
];

fn start_on_fixture() -> Server {
    Server::on(copy_fixture_directory("format-2/data"), |_| {})
}

fn get_collection_path(name: &str) -> String {
    format!("/collections/{}", text(&RECORDED["ids"][name]))
}

fn list_image_names(server: &Server, collection: &str) -> Vec<String> {
    server.items(&format!("{collection}/images")).iter().map(|image| text(&image["name"])).collect()
}

fn search_best_image(server: &Server, collection: &str, query: Vec<u8>) -> Value {
    let response = server.post(&format!("{collection}/search?k=1"), query).ok();
    response["queries"][0]["matches"][0]["image"].clone()
}

fn check_recorded_responses(server: &Server) {
    for expected in RECORDED["requests"].as_array().unwrap() {
        let path = text(&expected["path"]);
        let response = match expected["body"].as_str() {
            Some(body_path) => server.post(&path, read_repository_file(body_path)),
            None => server.get(&path),
        };
        assert_eq!(response.code, expected["status"], "{path}");
        if let Some(digest) = expected["sha256"].as_str() {
            let bytes = Sha256::digest(&response.body);
            let actual: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            assert_eq!(actual, digest, "{path}");
        } else if path.contains("/search") && !path.contains("verify=0") {
            assert_same_best_match(&response.json(), &expected["json"], &path);
        } else {
            assert_contains(&response.json(), &expected["json"], &path);
        }
    }
    let items = ["/collections", "/vocab", "/datasets"].map(|path| server.items(path)).concat();
    for (name, id) in RECORDED["ids"].as_object().unwrap() {
        assert!(items.iter().any(|item| item["id"] == *id && item["name"] == *name), "{name}");
    }
}

fn check_queued_jobs(server: &Server) {
    let wait_for_job = |name: &str| {
        server.await_success(&format!("/jobs/{}", text(&RECORDED["queued_jobs"][name]["id"])))
    };
    wait_for_job("add-hamming");
    let collection = get_collection_path("queued-hamming");
    assert_eq!(list_image_names(server, &collection).len(), 9);
    let best_image = search_best_image(server, &collection, read_fixture("inputs/orb-query.npz"));
    assert!(text(&best_image).starts_with("astronaut"), "{best_image}");

    // These three were accepted without a `metric`, although their rows look like packed bits.
    wait_for_job("add-random-bytes");
    for (name, word_count) in [("retrain-random-bytes", 5), ("build-random-bytes", 6)] {
        let path = format!("/vocab/{}", text(&wait_for_job(name)["vocab_id"]));
        let expected = json!({"words": word_count, "dim": 32, "options": {"metric": "l2"}});
        assert_contains(&server.get(&path).ok(), &expected, name);
    }
    for name in ["queued-random-bytes", "queued-retraining"] {
        let query = read_fixture("inputs/random-query.npz");
        assert_eq!(search_best_image(server, &get_collection_path(name), query), "random-1");
    }
}

fn check_collection_changes(server: &Server) {
    for (name, image_path) in NEW_IMAGES {
        let collection = get_collection_path(name);
        let image = read_repository_file(image_path);
        let before = server.get(&collection).ok();
        let mut expected_names = list_image_names(server, &collection);

        server.put(&format!("{collection}/images/zz-new"), image.clone()).status(201);
        assert_eq!(search_best_image(server, &collection, image.clone()), "zz-new", "{name}");
        if !expected_names.is_empty() {
            server.delete(&format!("{collection}/images/{}", expected_names.remove(0))).status(204);
        }
        expected_names.push("zz-new".into());

        // A retraining reads every stored image, including those of the rewritten pack.
        let vocabulary = server.build(&format!("collection={}&words=4", id_of(&collection)), "");
        let after = server.get(&collection).ok();
        assert_eq!(after["vocab_id"], id_of(&vocabulary), "{name}");
        assert_eq!(after["metric"], before["metric"], "{name}");
        if before["images"] != 0 {
            assert_eq!(after["normalize"], before["normalize"], "{name}");
            assert_eq!(after["max_features"], before["max_features"], "{name}");
        }
        assert_eq!(list_image_names(server, &collection), expected_names);
        assert_eq!(search_best_image(server, &collection, image), "zz-new", "{name}");
    }
}

/// Copies the fixture to PostgreSQL and S3, under the migrations of its release.
fn copy_fixture_to_shared_storage() -> Site {
    let source = copy_fixture_directory("format-2/data");
    let storage = Site::shared();
    storage.fill_from(source.path());
    let Location::Shared { database_url, .. } = &storage.location else { unreachable!() };
    let names = [
        "0001_initial",
        "0002_sizes",
        "0003_bytewise_names.postgres",
        "0004_collections",
        "0005_bytewise_images.postgres",
    ];
    let migrations = names.iter().zip(1..).map(|(name, version)| {
        let path = resolve_repository_path(&format!("migrations/{name}.sql"));
        let sql = AssertSqlSafe(fs::read_to_string(path).unwrap()).into_sql_str();
        Migration::new(version, name[5..].into(), MigrationType::Simple, sql, false)
    });
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut connection = PgConnection::connect(database_url).await.unwrap();
        Migrator::with_migrations(migrations.collect()).run(&mut connection).await.unwrap();
    });
    let tables = "file_sizes owner_sizes collections images segments removals collection_jobs";
    for table in tables.split(' ') {
        let columns = source.sql(&format!("SELECT name FROM pragma_table_info('{table}')"));
        let fields: Vec<_> = columns.iter().map(|column| format!("quote({column})")).collect();
        let records = source.sql(&format!("SELECT {} FROM {table}", fields.join(" || ',' || ")));
        storage.sql(&format!("INSERT INTO {table} VALUES ({})", records.join("), (")));
    }
    storage
}

#[test]
fn responses_equal_those_of_the_release_before_and_after_restart() {
    let server = start_on_fixture();
    check_recorded_responses(&server);
    check_recorded_responses(&server.restart());
}

#[test]
fn queued_jobs_succeed() {
    check_queued_jobs(&start_on_fixture());
}

#[test]
fn collections_accept_adds_deletes_and_retraining() {
    check_collection_changes(&start_on_fixture());
}

#[test]
fn thumbnails_survive_pack_rewrite_and_retraining() {
    let server = start_on_fixture();
    let collection = get_collection_path("photos");
    let download_thumbnails = || {
        ["astronaut-2.jpg", "replaced.jpg", "blank.png"]
            .map(|name| server.download(&format!("{collection}/thumbnails/{name}")))
    };
    let expected = download_thumbnails();
    server.delete(&format!("{collection}/images/astronaut-1.jpg")).status(204);
    server.build(&format!("collection={}", id_of(&collection)), "");
    assert_eq!(download_thumbnails(), expected);
}

#[test]
fn vocabularies_and_datasets_serve_new_builds_and_collections() {
    let server = start_on_fixture();
    let vocabulary = server.get(&server.build("from=live&words=7", "")).ok();
    assert_contains(&vocabulary, &json!({"words": 7, "options": {"normalize": "rootsift"}}), "");

    let collection = server.collection("vocab=live");
    let photo = read_repository_file("samples/query.jpg");
    assert_eq!(
        server.put(&format!("{collection}/images/a"), photo).status(201).json()["rows"],
        150
    );

    let dataset_id = text(&RECORDED["ids"]["orb-dataset"]);
    let vocabulary = server.build(&format!("dataset={dataset_id}&metric=hamming&words=20"), "");
    let collection = server.collection(&format!("vocab={}", id_of(&vocabulary)));
    let response = server.post(&format!("{collection}/images?dataset={dataset_id}"), "");
    server.await_success(&response.status(202).header("location"));
    let images = server.items(&format!("{collection}/images"));
    assert_eq!(images.iter().filter(|image| image["keypoints"] == true).count(), 9);
}

#[test]
fn deleting_every_resource_removes_every_file() {
    let server = start_on_fixture();
    server.await_jobs();
    server.delete("/aliases/live").status(204);
    for path in ["/collections", "/datasets", "/vocab"] {
        for item in server.items(path) {
            server.delete(&format!("{path}/{}", text(&item["id"]))).status(204);
        }
    }
    eventually(|| server.site.files().is_empty());
}

#[test]
#[ignore = "needs PostgreSQL and S3"]
fn fixture_opens_in_postgresql_and_s3() {
    let server = Server::on(copy_fixture_to_shared_storage(), |_| {});
    check_recorded_responses(&server);
    check_queued_jobs(&server);
    check_collection_changes(&server);
}

#[test]
fn upgrade_erases_image_that_the_release_left_in_its_pack() {
    let file = read_repository_file("tests/api/data/format-2/inputs/stale-deleted.npy");
    let last_bytes = &file[file.len() - 64..];
    let is_stored = |site: &Site| {
        let entries = fs::read_dir(site.path().join("files")).unwrap();
        let mut contents = entries.flatten().flat_map(|entry| fs::read(entry.path()));
        contents.any(|content| content.windows(last_bytes.len()).any(|window| window == last_bytes))
    };
    let site = copy_fixture_directory("format-2/data");
    assert!(is_stored(&site));
    let server = Server::on(site, |_| {});
    eventually(|| !is_stored(&server.site));
}
