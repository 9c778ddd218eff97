//! Image names: forming them from paths, and finding them in a collection.

use std::borrow::Cow;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use visword_retrieval::{Collection, Error};

use crate::Failure;

/// Returns `relative_path` with each `separator` replaced by `/`, which COLMAP expects on every platform.
pub(crate) fn format_image_name(relative_path: &Path, separator: char) -> Cow<'_, str> {
    let name = relative_path.to_string_lossy();
    if separator == '/' { name } else { name.replace(separator, "/").into() }
}

/// Returns the name in `collection` that equals `name`, or else the only one that is canonically
/// equivalent to it in Unicode, as NFC and NFD forms are.
pub fn find_stored_name(collection: &Collection, name: &str) -> Result<String, Failure> {
    if collection.get(name).is_some() {
        return Ok(name.to_owned());
    }
    let equivalent_names: Vec<_> =
        collection.names().filter(|stored_name| stored_name.nfd().eq(name.nfd())).collect();
    match equivalent_names[..] {
        [] => Err(Error::NoSuchImage(name.to_owned()).into()),
        [stored_name] => Ok(stored_name.to_owned()),
        _ => {
            let escaped_names =
                equivalent_names.iter().map(|name| name.escape_default().to_string());
            let cause = format!(
                "several names differ from {name:?} only in Unicode normalisation; give one exactly"
            );
            Err(Failure::input(cause).with_list(escaped_names.collect()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn image_name_uses_slash_for_windows_separator() {
        assert_eq!(format_image_name(Path::new(r"2024\day 1/a.jpg"), '\\'), "2024/day 1/a.jpg");
    }

    #[test]
    fn image_name_keeps_backslash_on_unix() {
        assert_eq!(format_image_name(Path::new(r"2024/a\b.jpg"), '/'), r"2024/a\b.jpg");
    }
}
