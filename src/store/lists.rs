//! Lists of names as one parameter of a query, which reads them from the table `{listed}`.

/// Enough that a query costs little for each name, and few enough that it is brief.
pub(super) const NAMES_PER_QUERY: usize = 1000;

pub(super) fn json_list(names: &[impl AsRef<str>]) -> String {
    names.iter().map(AsRef::as_ref).collect::<serde_json::Value>().to_string()
}
