//! `visword index`, `visword search` and `visword pairs`.

use visword::retrieval::Collection;

use crate::support::*;

/// The images a to d are stretches of the SIFT sample, and a2 to d2 overlap them, 30 pixels to the right.
fn folder() -> Folder {
    let folder = Folder::new();
    let sift = folder.rows("sift.npy");
    for (at, name) in ["a", "a2", "b", "b2", "c", "c2", "d", "d2"].into_iter().enumerate() {
        let rows = at / 2 * 300 + at % 2 * 100..at / 2 * 300 + at % 2 * 100 + 200;
        let keypoints: Vec<_> =
            rows.clone().map(|row| [row * row % 499 + at % 2 * 30, row * 37 % 383]).collect();
        let rows = sift.select(rows);
        let image =
            json!({"descriptors": rows.float_rows().collect::<Vec<_>>(), "keypoints": keypoints});
        folder.write(&format!("photos/{name}"), image.to_string());
    }
    folder
}

#[test]
fn an_index_is_made_searched_and_changed() {
    let folder = folder();
    assert!(
        folder.run("index photos --normalize rootsift -o x.vwindex").stderr.contains("8 images")
    );
    let found = |query: &str| {
        folder.run(&format!("search x.vwindex {query} -k 2 --points")).json()["queries"][0].take()
    };
    let answer = found("photos/b");
    let [own, other] = [0, 1].map(|rank| &answer["matches"][rank]);
    assert!(
        answer["name"] == "b"
            && own["image"] == "b"
            && other["image"] == "b2"
            && other["verified"] == true
    );
    assert!(
        (other["transform"][0][2].as_f64().unwrap() - 30.0).abs() < 1.0
            && other["points"][0][3].is_number()
    );

    folder.write("new/e", folder.read("photos/b2"));
    folder.run("index new --from x.vwindex --remove b --remove b2 -o x.vwindex");
    assert_eq!(found("photos/b")["matches"][0]["image"], "e");
    folder.run("index --from x.vwindex --words 9 -o x.vwindex");
    let info = folder.run("info x.vwindex").json();
    assert!(
        info["images"] == 7 && info["words"] == 9 && info["options"]["normalize"] == "rootsift",
        "{info}"
    );

    folder.refuses("index --from x.vwindex --remove z -o y.vwindex", 3, "no image \"z\"");
    folder.refuses("search x.vwindex pairs.csv", 3, "2 columns");
    folder.refuses("search sift.npy photos/a", 3, "not a collection");
    folder.refuses("index photos -o y.vwindex -q --memory-limit 400KB", 4, "--memory-limit");
    let mut damaged = folder.read("x.vwindex");
    *damaged.iter_mut().nth_back(999).unwrap() ^= 1;
    folder.write("x.vwindex", damaged);
    folder.refuses("search x.vwindex photos/a", 3, "damaged");
}

#[test]
fn pairs_need_only_the_files() {
    let folder = folder();
    let expected = "a a2\nb b2\nc c2\nd d2\n";
    folder.run("build sift.npy --words 50 -o w.visword");
    folder.run("index photos --vocab w.visword -o x.vwindex");
    for source in ["photos", "photos --vocab w.visword", "x.vwindex"] {
        assert_eq!(folder.run(&format!("pairs {source} -k 1")).text(), expected);
    }
    folder.refuses("pairs photos --vocab w.visword --words 5", 2, "--vocab");
    folder.write("photos/a copy", folder.read("photos/a"));
    folder.refuses("pairs photos -q -o pairs.txt", 3, "a copy");
    folder.run("pairs photos -k 1 -o pairs.json");
    assert_eq!(
        serde_json::from_slice::<Value>(&folder.read("pairs.json")).unwrap()["pairs"][0],
        json!(["a", "a copy"])
    );
}

#[test]
fn remove_matches_names_in_any_unicode_normalization_form() {
    const NFC_NAME: &str = "vi\u{1ec7}t";
    const NFD_NAME: &str = "vie\u{323}\u{302}t";
    const MIXED_NAME: &str = "vi\u{ea}\u{323}t";
    let directory = Folder::new();
    let create_index = |names: &[&str]| {
        let mut collection = Collection::default();
        for name in names {
            collection.add(name, &directory.rows("pairs.csv")).unwrap();
        }
        collection.save(directory.path("x.vwindex")).unwrap();
    };
    let remove_image = |name: &str| {
        directory.run(&format!("index --from x.vwindex --remove {name} -o y.vwindex"));
        let collection = Collection::load(directory.path("y.vwindex")).unwrap();
        collection.names().map(String::from).collect::<Vec<_>>()
    };
    for (stored_name, requested_name) in [(NFD_NAME, NFC_NAME), (NFC_NAME, NFD_NAME)] {
        create_index(&[stored_name, "viet"]);
        assert_eq!(remove_image(requested_name), ["viet"]);
    }
    create_index(&[NFC_NAME, NFD_NAME]);
    assert_eq!(remove_image(NFC_NAME), [NFD_NAME]);
    let command = format!("index --from x.vwindex --remove {MIXED_NAME} -o y.vwindex");
    directory.refuses(&command, 3, r"vi\u{1ec7}t");
}

/// Returns a test directory with `x.vwindex`, which holds `day1/`. In `day2/`, `a` and `b` have other
/// content, `c` has the same, and `d` is new.
fn create_colliding_directories() -> Folder {
    let directory = Folder::new();
    for name in ["day1/a", "day1/b", "day1/c", "day2/c", "day2/d"] {
        directory.write(name, PAIRS);
    }
    for name in ["day2/a", "day2/b"] {
        directory.write(name, "7,7\n");
    }
    directory.run("index day1 -o x.vwindex");
    directory
}

#[test]
fn name_collisions_fail_unless_replace_is_given() {
    let directory = create_colliding_directories();
    let original_index = directory.read("x.vwindex");
    let command = "index day2 --from x.vwindex -o x.vwindex";
    directory.refuses(command, 3, "--replace:\n  a\n  b\n");
    assert!(directory.read("x.vwindex") == original_index);

    let stderr = directory.run(&format!("{command} --replace")).stderr;
    assert!(stderr.contains("1 added, 2 replaced, 1 skipped (1 unchanged)."), "{stderr}");
    let collection = Collection::load(directory.path("x.vwindex")).unwrap();
    assert_eq!(collection.get("a").unwrap().to_floats(), [7.0, 7.0]);

    let stderr = directory.run(command).stderr;
    assert!(stderr.contains("0 added, 0 replaced, 4 skipped (4 unchanged)."), "{stderr}");
}

#[test]
fn removed_name_can_be_added_in_the_same_command() {
    let directory = create_colliding_directories();
    let command = "index day2 --from x.vwindex --remove a --remove b -o x.vwindex";
    let stderr = directory.run(command).stderr;
    assert!(
        stderr.contains("3 added, 0 replaced, 1 skipped (1 unchanged), 2 removed."),
        "{stderr}"
    );
    let collection = Collection::load(directory.path("x.vwindex")).unwrap();
    assert_eq!(collection.get("b").unwrap().to_floats(), [7.0, 7.0]);
}
