//! The fixtures of format version 2, and the output of the release that wrote them. Never remake them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value;

/// Relative to the repository, as are the paths in [`RECORDED`].
pub const FIXTURE_DIRECTORY: &str = "tests/api/data/format-2";

/// The `ids` by name, the `queued_jobs`, and the output of HTTP `requests` and of `commands`.
pub static RECORDED: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_slice(&read_fixture("responses.json")).unwrap());

/// The wording of an error may change, and so may the layout of packs.
const UNSTABLE_FIELDS: [&str; 2] = ["detail", "stored_bytes"];

pub fn resolve_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read_repository_file(path: &str) -> Vec<u8> {
    fs::read(resolve_repository_path(path)).unwrap()
}

pub fn read_fixture(name: &str) -> Vec<u8> {
    read_repository_file(&format!("{FIXTURE_DIRECTORY}/{name}"))
}

/// Asserts equality, except that an object in `actual` may have more fields than in `expected`.
#[track_caller]
pub fn assert_contains(actual: &Value, expected: &Value, location: &str) {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            for (field, expected) in expected {
                let location = format!("{location}.{field}");
                let actual = actual.get(field).unwrap_or_else(|| panic!("{location} is missing"));
                if !UNSTABLE_FIELDS.contains(&field.as_str()) {
                    assert_contains(actual, expected, &location);
                }
            }
        }
        (Value::Array(actual), Value::Array(expected)) => {
            assert_eq!(actual.len(), expected.len(), "length of {location}");
            for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert_contains(actual, expected, &format!("{location}[{index}]"));
            }
        }
        _ => assert_eq!(actual, expected, "{location}"),
    }
}

/// Compares two searches with geometric verification, whose scores and inlier counts may change.
#[track_caller]
pub fn assert_same_best_match(actual: &Value, expected: &Value, location: &str) {
    let actual = &actual["queries"][0]["matches"][0];
    let expected = &expected["queries"][0]["matches"][0];
    assert_eq!(actual["image"], expected["image"], "best match of {location}");
    if expected["verified"] == true {
        assert_eq!(actual["verified"], true, "best match of {location}");
    }
}
