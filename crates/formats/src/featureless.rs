//! The notes on photos in which no features were found.
//!
//! Summaries are stored with their notes as text and joined later, so the count is kept in a note.

const PREFIX: &str = "no features were found in ";
const COUNT_PREFIX: &str = "number of other photos without features: ";
/// Photos beyond this many are only counted.
const MAX_NAMED_PHOTOS: usize = 10;

/// Returns the note on the photo `name`, which is empty if the photo has no name.
pub(crate) fn format_note(name: &str) -> String {
    let subject = if name.is_empty() { "the photo".to_owned() } else { format!("{name:?}") };
    format!("{PREFIX}{subject}, so it matches nothing; it may be blank, dark or too small")
}

/// Whether [`merge_note`] handles `note`.
pub(crate) fn is_note(note: &str) -> bool {
    note.starts_with(PREFIX) || note.starts_with(COUNT_PREFIX)
}

/// Appends `note` to `notes`, or adds its photos to the count in `notes`.
pub(crate) fn merge_note(notes: &mut Vec<String>, note: &str) {
    let named_count = notes.iter().filter(|note| note.starts_with(PREFIX)).count();
    let mut count = match parse_count(note) {
        Some(count) => count,
        None if named_count < MAX_NAMED_PHOTOS => return notes.push(note.to_owned()),
        None => 1,
    };
    if let Some(index) = notes.iter().position(|note| note.starts_with(COUNT_PREFIX)) {
        count += parse_count(&notes.remove(index)).unwrap_or(0);
    }
    notes.push(format!("{COUNT_PREFIX}{count}"));
}

fn parse_count(note: &str) -> Option<u64> {
    note.strip_prefix(COUNT_PREFIX)?.parse().ok()
}
