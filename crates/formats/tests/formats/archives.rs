//! Files that hold many images: `.npz`, COLMAP's database and hloc's HDF5.

use crate::support::*;

#[test]
fn an_npz_gives_its_descriptors_or_an_image_for_each_array() {
    let (first, second) = (npy(&[1, 2], &[1_u8, 2]), npy(&[2, 2], &[0.5_f32, 4.0, 5.0, 6.0]));
    assert_eq!(read(zip(&[("arr_0.npy", first.clone())])).descriptors.images(), None);

    let named = read(zip(&[("keypoints.npy", second.clone()), ("descriptors.npy", first.clone())]));
    assert_eq!(rows(&named), [[1.0, 2.0]]);
    assert!(named.notes[0].contains("keypoints"));

    let empty = npy::<f64>(&[0], &[]);
    let each = read(zip(&[("z.jpg.npy", first.clone()), ("e.npy", empty), ("d/a.npy", second)]));
    assert_eq!(images(&each), [("z.jpg", 1), ("e", 0), ("d/a", 2)]);
    assert_eq!(rows(&each), [[1.0, 2.0], [0.5, 4.0], [5.0, 6.0]]);

    let mixed = zip(&[("a.npy", first), ("b.npy", npy(&[1, 1], &[3_u8]))]);
    assert_refused(&mixed, "b has 1 columns, 2 expected");
    assert_refused(&mixed[..mixed.len() - 30], "truncated");
    assert_refused(zip(&[("xl/workbook.xml", vec![])]), "save the sheet as CSV");
}

pub fn database(statements: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("database.db");
    let images = "PRAGMA journal_mode = WAL;
        CREATE TABLE images (image_id INTEGER PRIMARY KEY, name TEXT);
        INSERT INTO images VALUES (9, 'last'), (2, 'first'), (5, 'blank');";
    rusqlite::Connection::open(&path)
        .unwrap()
        .execute_batch(&[images, statements].concat())
        .unwrap();
    std::fs::read(path).unwrap()
}

const TABLE: &str = "CREATE TABLE descriptors (image_id INTEGER PRIMARY KEY, rows, cols, data);";

#[test]
fn a_colmap_database_gives_its_images_in_id_order() {
    let sift = read(database(&format!(
        "{TABLE} INSERT INTO descriptors VALUES (9, 1, 2, x'0506'), (2, 2, 2, x'01020304');"
    )));
    assert_eq!(images(&sift), [("first", 2), ("blank", 0), ("last", 1)]);
    assert_eq!(rows(&sift), [[1., 2.], [3., 4.], [5., 6.]]);

    let learned = read(database(
        "CREATE TABLE descriptors (image_id, type, rows, cols, data);
         INSERT INTO descriptors VALUES (2, 1, 1, 4, x'0000003f'), (5, 1, 0, 0, NULL);",
    ));
    assert_eq!(rows(&learned), [[0.5]]);
    let of_type = |kind| {
        database(&format!(
            "CREATE TABLE descriptors (image_id, type, rows, cols, data);
             INSERT INTO descriptors VALUES (2, {kind}, 1, 4, x'0000003f');"
        ))
    };
    for loma in [3, 4] {
        assert_eq!(rows(&read(of_type(loma))), [[0.5]]);
    }
    assert_refused(of_type(5), "type 5");
}

#[cfg(unix)]
#[test]
fn an_open_database_is_refused_through_a_link_too() {
    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("real.db"), folder.path().join("link.db"));
    std::fs::write(&path, database(TABLE)).unwrap();
    std::os::unix::fs::symlink(&path, &link).unwrap();
    let open = rusqlite::Connection::open(&path).unwrap();
    open.execute_batch("INSERT INTO descriptors VALUES (2, 1, 1, x'01')").unwrap();
    let error = visword_formats::read_file(&link, &Default::default(), LIMIT).unwrap_err();
    assert!(error.to_string().contains("-wal"), "{error}");
}

#[test]
fn an_image_has_a_name_of_at_most_1024_bytes() {
    let row = || npy(&[1, 1], &[1_u8]);
    for length in [1024, 1025] {
        let name = "n".repeat(length);
        for file in [
            zip(&[(&format!("{name}.npy"), row()), ("b.npy", row())]),
            format!(r#"[{{"name": "{name}", "descriptors": [[1]]}}]"#).into_bytes(),
            database(&format!(
                "{TABLE} UPDATE images SET name = '{name}';
                 INSERT INTO descriptors VALUES (2, 1, 1, x'01');"
            )),
        ] {
            match length {
                1024 => assert_eq!(images(&read(file))[0], (&name[..], 1)),
                _ => assert_refused(file, "has 1025 bytes"),
            }
        }
    }
}

#[test]
fn an_hdf5_group_may_have_megabytes_of_names() {
    let upload = try_read(include_bytes!("data/many_names.h5.gz")).unwrap();
    let names: Vec<String> = (0..1200).map(|at| format!("{at:0>900}.jpg")).collect();
    assert!(images(&upload).into_iter().eq(names.iter().map(|name| (&name[..], 1))));
}

#[test]
fn a_colmap_database_without_usable_descriptors_is_refused() {
    assert_refused(database(TABLE), "holds no descriptors");
    assert_refused(database(&format!("{TABLE} DELETE FROM images;")), "holds no descriptors");
    let short = format!("{TABLE} INSERT INTO descriptors VALUES (2, 2, 2, x'01');");
    assert_refused(database(&short), "first is damaged");
    assert_refused(&database(TABLE)[..5000], "truncated");
}

#[test]
fn nothing_that_a_database_defines_is_run() {
    for definition in [
        "CREATE VIEW descriptors AS SELECT 2 AS image_id, 1 AS rows, 1 AS cols, x'01' AS data;",
        "CREATE TABLE descriptors (image_id, rows, cols, data AS (zeroblob(cols)));
         INSERT INTO descriptors VALUES (2, 1, 1);",
        "CREATE VIRTUAL TABLE descriptors USING fts5(image_id, rows, cols, data);",
    ] {
        assert_refused(database(definition), "lacks the table descriptors");
    }
}

#[test]
fn hloc_features_are_transposed_and_ordered_by_name() {
    let file = include_bytes!("data/hloc.h5");
    let upload = read(file);
    assert_eq!(images(&upload), [("a.jpg", 1), ("db/b.jpg", 2), ("db/blank.jpg", 0)]);
    assert_eq!(rows(&upload), [[7.0, 8.0, 9.0], [0.5, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    assert_refused(&file[..file.len() / 2], "truncated");
}

#[test]
fn hdf5_links_to_other_files_are_not_followed() {
    // The file links to the one above, by its path from the package's root, where tests run.
    assert!(std::path::Path::new("tests/formats/data/hloc.h5").exists());
    assert_refused(include_bytes!("data/external_link.h5"), "holds no arrays");
}
