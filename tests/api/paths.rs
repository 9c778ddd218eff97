//! SQLite databases at paths that are not valid in a URI as they are.

use std::sync::Arc;

use visword::store::Location;

use crate::support::*;

/// On Unix, the last one stands for the verbatim UNC paths of Windows.
const DIRECTORY_NAMES: &[&str] = &[
    "a b#c",
    "%2F%41%",
    "é+&=",
    #[cfg(unix)]
    "a?mode=ro",
    #[cfg(unix)]
    r"\\?\UNC\server\share",
];

/// Returns the new directory `name` in `parent`. On Unix its path starts with `//`, as a UNC path does.
fn create_directory(parent: &std::path::Path, name: &str) -> std::path::PathBuf {
    let prefix = if cfg!(unix) { "/" } else { "" };
    let directory = format!("{prefix}{}", parent.join(name).display());
    std::fs::create_dir(&directory).unwrap();
    directory.into()
}

#[test]
fn data_directory_may_contain_uri_characters() {
    for name in DIRECTORY_NAMES {
        let storage = Arc::new(Site::folder());
        let directory = create_directory(storage.path(), name);
        let start = || {
            let location = Location::Folder(directory.clone());
            Server::on(Arc::clone(&storage), |config| config.location = location)
        };
        let server = start();
        let vocabulary = server.import("", "1\n2\n");
        server.stop();
        assert!(directory.join("visword.db").is_file(), "{name}");
        assert_eq!(start().get(&vocabulary).ok()["words"], 2);
    }
}

#[test]
fn colmap_database_path_may_contain_uri_characters() {
    let parent = tempfile::tempdir().unwrap();
    for name in DIRECTORY_NAMES {
        let directory = create_directory(parent.path(), name);
        let path = directory.join("database.db");
        let schema = "PRAGMA journal_mode = WAL;
            CREATE TABLE images (image_id INTEGER PRIMARY KEY, name);
            CREATE TABLE descriptors (image_id INTEGER PRIMARY KEY, rows, cols, data);
            INSERT INTO images VALUES (1, 'a.jpg');
            INSERT INTO descriptors VALUES (1, 1, 2, x'0506');";
        rusqlite::Connection::open(&path).unwrap().execute_batch(schema).unwrap();
        let file = visword::formats::read_file(&path, &Default::default(), 1 << 20).unwrap();
        assert_eq!(file.descriptors.to_floats(), [5.0, 6.0], "{name}");
        assert_eq!(directory.read_dir().unwrap().count(), 1, "reading must create no file");
    }
}
