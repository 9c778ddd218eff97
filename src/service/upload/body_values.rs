//! Values in a request's body that are named like options of its route.

use std::sync::Mutex;

use crate::formats::{self, MAX_NAME_BYTES, Origin, ReadOptions, json};
use crate::service::lock;

/// Bounds the memory for a form whose files or fields all have different values.
const MAX_VALUES_PER_NAME: usize = 8;

/// Collects a form's text fields while it is received, and JSON members while files are decoded.
#[derive(Debug, Default)]
pub struct BodyValues {
    option_names: Vec<&'static str>,
    values: Mutex<Vec<(&'static str, String)>>,
}

impl BodyValues {
    pub fn new(option_names: Vec<&'static str>) -> Self {
        Self { option_names, values: Mutex::default() }
    }

    pub fn option_names(&self) -> &[&'static str] {
        &self.option_names
    }

    /// The distinct pairs of an option's name and a value.
    pub fn to_vec(&self) -> Vec<(&'static str, String)> {
        lock(&self.values).clone()
    }

    /// Records `value`, truncated to a length that no valid option has.
    pub fn insert(&self, name: &'static str, value: &str) {
        let entry = (name, value[..value.ceil_char_boundary(MAX_NAME_BYTES + 1)].to_owned());
        let mut values = lock(&self.values);
        let value_count = values.iter().filter(|(other_name, _)| *other_name == name).count();
        if value_count < MAX_VALUES_PER_NAME && !values.contains(&entry) {
            values.push(entry);
        }
    }

    /// Records the top-level members of `file`, if it is a JSON object.
    pub(super) fn collect_json_members(
        &self,
        file: Origin,
        options: &ReadOptions,
        max_decoded: u64,
    ) -> Result<(), formats::Error> {
        let members = json::read_scalar_members(file, &self.option_names, options, max_decoded)?;
        // In a JSON file, `name` is the name of an image.
        for (name, value) in members.into_iter().filter(|&(name, _)| name != "name") {
            self.insert(name, &value);
        }
        Ok(())
    }
}
