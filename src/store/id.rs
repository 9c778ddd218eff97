//! The ids of jobs, vocabularies and datasets.

/// A new id. Ids sort by age.
pub fn new_id() -> String {
    uuid::Uuid::now_v7().to_string()
}

/// Whether `text` has the form of an id.
pub fn is_id(text: &str) -> bool {
    text.parse::<uuid::fmt::Hyphenated>().is_ok()
}
