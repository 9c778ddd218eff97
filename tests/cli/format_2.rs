//! `.vwindex` and `.visword` files of format version 2, which every later version must open.

use crate::recorded::*;
use crate::support::*;

/// Copies the files that `command` names to the same relative paths in `directory`.
fn copy_arguments(directory: &Folder, command: &str) {
    for path in command.split(' ').filter(|argument| argument.contains('/')) {
        directory.write(path, read_repository_file(path));
    }
}

#[test]
fn output_equals_that_of_the_release() {
    let directory = Folder::new();
    for expected in RECORDED["commands"].as_array().unwrap() {
        let command = expected["command"].as_str().unwrap();
        copy_arguments(&directory, command);
        let output = directory.run(command);
        if let Some(stdout) = expected["stdout"].as_str() {
            assert_eq!(output.text(), stdout, "{command}");
        } else if command.starts_with("search") && !command.contains("--verify 0") {
            assert_same_best_match(&output.json(), &expected["json"], command);
        } else {
            assert_contains(&output.json(), &expected["json"], command);
        }
    }
}

#[test]
fn indexes_accept_adds_removals_and_retraining() {
    for (index_name, new_image, removed_name) in [
        ("photos.vwindex", read_repository_file("samples/query.jpg"), "astronaut-1.jpg"),
        ("hamming.vwindex", read_fixture("inputs/orb-query.npz"), "astronaut-1"),
        ("random-bytes.vwindex", read_fixture("inputs/random-extra.npz"), "random-0"),
    ] {
        let directory = Folder::new();
        directory.write("x.vwindex", read_fixture(index_name));
        directory.write("new", new_image);
        let search_names = || {
            let output = directory.run("search x.vwindex new -k 20").json();
            let matches = output["queries"][0]["matches"].as_array().unwrap();
            matches.iter().map(|entry| entry["image"].clone()).collect::<Vec<_>>()
        };
        let before = directory.run("info x.vwindex").json();
        assert!(search_names().contains(&json!(removed_name)), "{index_name}");

        for flags in [format!("new --remove {removed_name}"), "--words 4".into()] {
            directory.run(&format!("index {flags} --from x.vwindex --out x.vwindex"));
            let names = search_names();
            assert_eq!(names[0], "new", "{index_name}");
            assert!(!names.contains(&json!(removed_name)), "{index_name}");
        }
        let expected = json!({"words": 4, "images": before["images"], "options": {
            "metric": before["options"]["metric"], "normalize": before["options"]["normalize"]}});
        assert_contains(&directory.run("info x.vwindex").json(), &expected, index_name);
    }
}

#[test]
fn photo_vocabulary_indexes_photos_with_its_stored_options() {
    let directory = Folder::new();
    directory.write("photos.visword", read_fixture("photos.visword"));
    directory.write("query.jpg", read_repository_file("samples/query.jpg"));
    directory.run("index query.jpg --vocab photos.visword --out x.vwindex");
    let expected = json!({"queries": [{"rows": 150, "matches": [{"image": "query.jpg"}]}]});
    assert_contains(&directory.run("search x.vwindex query.jpg").json(), &expected, "search");
}
