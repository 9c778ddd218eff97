//! A data folder of format version 1, which every later version must open. Never remake it.

use std::fs;
use std::path::Path;

use crate::recorded::resolve_repository_path;
use crate::support::*;

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// Returns storage with a copy of the data directory `tests/api/data/{name}`.
pub fn copy_fixture_directory(name: &str) -> Site {
    let storage = Site::folder();
    copy_folder(&resolve_repository_path(&format!("tests/api/data/{name}")), storage.path());
    storage
}

#[test]
fn a_folder_of_format_version_1_opens() {
    check_old_data(copy_fixture_directory("format-1"));
}

#[test]
#[ignore = "needs PostgreSQL and S3"]
fn the_same_data_opens_in_postgresql_and_s3() {
    let site = Site::shared();
    site.fill_from(copy_fixture_directory("format-1").path());
    check_old_data(site);
}

/// Each dataset and vocabulary reports the lengths of the files that it holds.
fn check_stored_bytes(server: &Server) {
    for owner in [server.items("/datasets"), server.items("/vocab")].concat() {
        let held = server
            .site
            .sql(&format!("SELECT file FROM holds WHERE owner = '{}'", text(&owner["id"])));
        let files = server.site.file_sizes().into_iter().filter(|(name, _)| held.contains(name));
        let bytes: u64 = files.map(|(_, bytes)| bytes).sum();
        let kind = if owner.get("words").is_some() { "vocab" } else { "datasets" };
        let path = format!("/{kind}/{}", text(&owner["id"]));
        assert!(bytes > 0);
        eventually(|| server.get(&path).ok()["stored_bytes"] == bytes);
    }
}

fn check_old_data(site: Site) {
    let server = Server::on(site, |_| {});
    check_stored_bytes(&server);
    let words = |vocabulary: &str| server.array(&format!("{vocabulary}/words")).rows().values;
    let nearest = |name, vector| {
        server.get(&format!("/vocab/{name}/nearest?vector={vector}")).ok()["matches"].clone()
    };

    // Three words from the images [(0, 0), (10, 0)] and [(0, 0), (0, 20.5)].
    assert_eq!(server.get("/vocab/built").ok()["stats"]["sizes"]["max"], 2);
    assert_eq!(words("/vocab/built"), [0.0, 0.0, 10.0, 0.0, 0.0, 20.5]);
    assert_eq!(server.array("/vocab/built/labels").values::<i32>("<i4"), [0, 1, 0, 2]);
    assert_eq!(
        server.array("/vocab/built/idf").values::<f32>("<f4"),
        [0.0, 2_f32.ln(), 2_f32.ln()]
    );
    assert_eq!(nearest("built", "13,4"), json!([{"word": 1, "distance": 5.0}]));
    assert_eq!(words(&server.build("from=built&words=1", "")), [2.5, 5.125]);

    // The imported one-byte words 0 and 127.
    assert_eq!(nearest("bits", "128"), json!([{"word": 0, "distance": 1.0}]));

    let dataset = text(&server.items("/datasets")[0]["id"]);
    assert_eq!(words(&server.build(&format!("dataset={dataset}&words=2"), "")), [4.0, 8.0]);

    let job =
        |name: &str| server.items("/jobs").into_iter().find(|job| job["name"] == name).unwrap();
    assert_eq!(job("failed")["error"]["code"], "unsuitable_rows");
    let resumed = server.await_success(&format!("/jobs/{}", text(&job("queued")["id"])));
    assert_eq!(words(&format!("/vocab/{}", text(&resumed["vocab_id"]))), [1.0, 7.0]);

    server.delete("/vocab/built/rows").status(204);
    assert_eq!(server.array("/vocab/built/labels").values::<i32>("<i4"), [0, 1, 0, 2]);
    check_stored_bytes(&server);
}
