//! Files, folders and pipes, and what `visword info` says of them.

use std::io::Write;
use std::process::Stdio;

use crate::support::*;

fn image_names(folder: &Folder, inputs: &str) -> Vec<Value> {
    let answer = folder.run(&format!("encode pairs.csv {inputs}")).json();
    answer["images"].as_array().unwrap().iter().map(|image| image["name"].clone()).collect()
}

#[test]
fn images_are_named_by_their_paths_below_the_shared_folder() {
    let folder = Folder::new();
    for name in ["set/night/1.csv", "set/day/2.csv", "set/day/1.csv"] {
        folder.write(name, PAIRS);
    }
    for clutter in ["set/.DS_Store", "set/day/Thumbs.db", "set/.git/config"] {
        folder.write(clutter, b"\0\x01");
    }
    assert_eq!(image_names(&folder, "set"), ["day/1.csv", "day/2.csv", "night/1.csv"]);
    assert_eq!(image_names(&folder, "set/day/2.csv set/day/1.csv"), ["2.csv", "1.csv"]);
    assert_eq!(image_names(&folder, "set/night/ set/day/1.csv"), ["night/1.csv", "day/1.csv"]);
    assert_eq!(image_names(&folder, "pairs.csv set/night"), ["pairs.csv", "set/night/1.csv"]);
}

#[test]
fn a_bad_file_in_a_folder_is_named() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("set")).unwrap();
    folder.refuses("build set", 3, "holds no files");
    folder.write("set/a.csv", PAIRS);
    folder.write("set/b.csv", "1,2,3\n");
    folder.refuses("build set", 3, "b.csv has 3 columns");
    folder.write("set/b.csv", b"\xff\xd8\xff\xe0\0\x10JFIF\0");
    folder.refuses("build set", 3, "b.csv: the photo is cut off");
}

#[test]
fn a_photo_without_keypoints_is_an_image_without_rows() {
    let folder = Folder::new();
    folder.write("set/a.txt", "");
    folder.write("set/b.json", "[[1, 2]]");
    folder.write("set/c.npy", include_bytes!("../../crates/formats/tests/formats/data/none.npy"));
    let set = folder.run("info set").json();
    assert_eq!(
        (&set["format"], &set["rows"], &set["images"]),
        (&json!("json"), &json!(1), &json!(3))
    );
    assert_eq!(folder.run("encode pairs.csv set/a.txt").json()["images"][0]["rows"], 0);
    folder.refuses("build set/a.txt", 3, "a.txt: the file is empty\n");
    folder.write("set/d.npy", "");
    folder.refuses("build set", 3, "d.npy: the file is empty");
}

#[test]
fn advice_names_flags_that_the_command_takes() {
    let folder = Folder::new();
    folder.write("dump", [200, 1, 7, 99, 3, 250]);
    for command in ["info", "build", "export", "nearest pairs.csv", "encode pairs.csv"] {
        folder.refuses(&format!("{command} dump"), 3, "--format raw-u8 --dim 32");
        folder.run(&format!("{command} dump --format raw-u8 --dim 2"));
    }
    folder.refuses("nearest dump pairs.csv", 3, "--words-format raw-u8 --words-dim 32");
    folder.run("nearest dump pairs.csv --words-format raw-u8 --words-dim 2");
    let own = folder.run("nearest dump dump --format raw-u8 --dim 2").json();
    assert_eq!(own["words"], json!([[0], [1], [2]]));

    folder.write("split.json", r#"{"train": [[1], [2]], "test": [[3]]}"#);
    folder.refuses("info split.json", 3, "--array NAME");
    assert_eq!(folder.run("info split.json --array train").json()["rows"], 2);
}

#[test]
fn a_dbow2_vocabulary_is_binary_without_a_flag() {
    let folder = Folder::new();
    folder
        .write("voc.txt", format!("2 1 0 0\n0 1 {}1\n0 1 {}1", "0 ".repeat(32), "255 ".repeat(32)));
    folder.write("query.csv", ["128"; 32].join(","));
    let answer = folder.run("nearest voc.txt query.csv").json();
    assert_eq!((&answer["words"], &answer["distances"]), (&json!([[0]]), &json!([[32.0]])));
}

#[test]
fn rootsift_of_a_colmap_database_gets_a_note() {
    let folder = Folder::new();
    let tables = "CREATE TABLE images AS SELECT 1 AS image_id, 'a' AS name;
        CREATE TABLE descriptors AS SELECT 1 AS image_id, 2 AS rows, 128 AS cols, zeroblob(256) AS data";
    rusqlite::Connection::open(folder.path("colmap.db")).unwrap().execute_batch(tables).unwrap();
    let is_noted = |line| folder.run(line).stderr.contains("RootSIFT already");
    assert!(is_noted("build colmap.db --normalize rootsift"));
    assert!(!is_noted("build colmap.db") && !is_noted("build photos.npz --normalize rootsift"));
}

#[test]
fn rows_and_vocabularies_come_through_pipes() {
    let folder = Folder::new();
    let piped = |line: &str, content: &[u8]| {
        let mut child = folder.command(line).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(content).unwrap();
        Done::of(child.wait_with_output().unwrap())
    };
    let vocabulary = piped("build - --words 2 --export visword", PAIRS.as_bytes()).stdout;
    let answer = piped("nearest - pairs.csv", &vocabulary).json();
    assert_eq!(answer["words"], json!([[0], [0], [1], [1]]));
    if cfg!(unix) {
        assert_eq!(piped("info /dev/stdin", &folder.read("sift.npy")).json()["rows"], 4501);
    }
}

#[test]
fn info_describes_files_folders_and_vocabularies() {
    let folder = Folder::new();
    assert_eq!(
        folder.run("info photos.npz").json(),
        json!({"path": "photos.npz", "format": "npz", "rows": 800, "dim": 128, "bytes": true,
               "images": 8, "notes": []})
    );
    folder.write("set/a.csv", "x,y\n1.5,2\n");
    folder.write("set/b.json", "[[1, 2], [3, 4]]");
    let set = folder.run("info set").json();
    assert_eq!(
        (&set["format"], &set["rows"], &set["images"]),
        (&json!("mixed"), &json!(3), &json!(2))
    );
    assert_eq!(set["notes"].as_array().unwrap().len(), 1);

    folder.run("build set --words 2 --normalize l2 -o w.visword");
    let words = folder.run("info w.visword").json();
    assert_eq!((&words["words"], &words["idf"]), (&json!(2), &json!(true)));
    assert_eq!(words["options"]["normalize"], "l2");
    assert_eq!(folder.run("info set w.visword").text().matches("\"path\"").count(), 2);
}
