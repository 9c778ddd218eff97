//! Folders of photos, and `visword features`.

use std::path::Path;

use crate::support::*;

fn folder() -> Folder {
    let (folder, samples) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("samples"));
    for photo in samples.join("photos").read_dir().unwrap().map(Result::unwrap) {
        folder.write(
            &format!("views/{}", photo.file_name().display()),
            std::fs::read(photo.path()).unwrap(),
        );
    }
    folder.write("query.jpg", std::fs::read(samples.join("query.jpg")).unwrap());
    folder
}

#[test]
fn features_stand_for_their_photos() {
    let folder = folder();
    folder.run("features views --max-features 300 -o x.npz");
    let rows = folder.rows("x.npz");
    let first = &rows.images().unwrap()[0];
    assert!(
        rows.images().unwrap().len() == 12 && first.name == "astronaut-1.jpg" && first.rows == 300
    );
    assert!(
        rows.keypoints()
            .unwrap()
            .unwrap()
            .iter()
            .all(|it| it.x < 400.0 && it.y < 300.0 && it.scale > 0.0)
    );

    let pairs = folder.run("pairs views -k 2 --max-features 300");
    assert_eq!(pairs.text(), folder.run("pairs x.npz -k 2 --normalize rootsift").text());
    let scene = |name: &str| name.split('-').next().map(String::from);
    assert!(
        pairs.text().lines().count() == 12
            && pairs
                .text()
                .lines()
                .all(|line| scene(line) == line.split(' ').nth(1).and_then(scene))
    );
    folder.refuses("features sift.npy -o y.npz", 3, "sift.npy: this is not a photo");
    folder.refuses("features views -o y.npz --memory-limit 1MB", 4, "--memory-limit");
}

#[test]
fn a_vocabulary_and_an_index_keep_their_settings_for_later_photos() {
    let folder = folder();
    folder.run("build views --max-features 200 --words 30 -o w.visword");
    assert_eq!(folder.run("info w.visword").json()["options"]["normalize"], "rootsift");
    assert_eq!(folder.run("encode w.visword query.jpg").json()["images"][0]["rows"], 200);
    for flags in ["--max-features 200", "--vocab w.visword"] {
        folder.run(&format!("index views {flags} -o x.vwindex"));
        let answer = folder.run("search x.vwindex query.jpg").json()["queries"][0].take();
        let best = &answer["matches"][0];
        assert!(
            answer["rows"] == 200
                && best["verified"] == true
                && best["image"].as_str().unwrap().starts_with("astronaut")
        );
    }
}
