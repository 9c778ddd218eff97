//! Files written by NumPy, OpenCV and h5py themselves. `data/make.py` makes them, and lists in
//! `data/manifest.json` what it put in each.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use visword_formats::{ReadOptions, read_file};

use crate::support::{LIMIT, images, rows};

#[derive(Deserialize)]
#[serde(untagged)]
enum Expected {
    Reading { rows: Vec<Vec<f32>>, images: Option<Vec<(String, usize)>> },
    Refusal { refused: String },
}

#[test]
fn every_sample_reads_or_is_refused_as_listed() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/data/samples");
    let mut manifest: BTreeMap<String, Expected> =
        serde_json::from_str(include_str!("data/manifest.json")).unwrap();
    assert!(!manifest.is_empty());
    for file in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        let result = read_file(&file.path(), &ReadOptions::default(), LIMIT);
        match manifest.remove(&name).unwrap_or_else(|| panic!("{name} is not listed")) {
            Expected::Refusal { refused } => {
                let error = result.expect_err(&name).to_string();
                assert!(error.contains(&refused), "{name}: {refused:?} is not in: {error}");
            }
            Expected::Reading { rows: right_rows, images: right_images } => {
                let upload = result.expect(&name);
                assert_eq!(rows(&upload), right_rows, "{name}");
                let found = upload.descriptors.images().map(|_| {
                    images(&upload).into_iter().map(|(name, rows)| (name.into(), rows)).collect()
                });
                assert_eq!(found, right_images, "{name}");
            }
        }
    }
    assert!(manifest.is_empty(), "missing: {:?}", manifest.keys());
}
