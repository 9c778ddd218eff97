//! Gathers the arrays of a JSON text as its values stream by. An object is a group of arrays.

use std::fmt;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::array::{Array, Found, List};
use super::refusal::Refusal;
use crate::arrays::{self, Content, Entry, names};
use crate::{Error, Result};

pub(super) struct Walker {
    /// The arrays that have ended, and their values.
    pub entries: Vec<Entry>,
    pub arrays: Vec<Option<Box<Array>>>,
    /// The array that is being read, and the key that it stands under, if any.
    pub array: Box<Array>,
    pub key: Option<String>,
    pub refusal: Refusal,
    /// The name in the object that has just ended.
    name: Option<String>,
    limit: u64,
    /// The memory that `entries` and `arrays` take.
    held: u64,
}

impl Walker {
    pub fn new(limit: u64) -> Self {
        let (entries, arrays, key, refusal, name, held) = Default::default();
        Self { entries, arrays, array: Array::new(limit).into(), key, refusal, name, limit, held }
    }

    /// A fault under a key is kept for later, since another array may be chosen.
    #[inline]
    fn tolerate(&mut self, result: Result<()>) -> Result<()> {
        match result {
            Err(fault @ Error::Invalid(_)) if self.key.is_some() => {
                self.array.fault.get_or_insert(fault);
                Ok(())
            }
            other => other,
        }
    }

    /// Counts an item into its list. The entries from `first` on came from that item.
    #[inline]
    pub fn add(&mut self, list: &mut List, found: Found, first: usize) -> Result<()> {
        if found == Found::Objects {
            let name = self.name.take().filter(|name| !name.is_empty());
            let name = name.unwrap_or_else(|| list.length.to_string());
            self.move_into(&name, first)?;
        } else if found == Found::Nothing {
            self.hold(size_of::<(usize, usize)>())?;
            list.blanks.push((list.length, first));
        }
        let added = self.array.add(list, found);
        self.tolerate(added)
    }

    /// Ends a list that began at `row` and at the entry `first`, and tells what it is.
    pub fn close(&mut self, list: &List, row: usize, first: usize) -> Result<Found> {
        let (found, closed) = self.array.close(list, row);
        self.tolerate(closed)?;
        if found == Found::Objects && !list.blanks.is_empty() && self.holds_images(first) {
            self.list_blank_images(&list.blanks, first)?;
        }
        Ok(found)
    }

    /// Whether the objects that gave the entries from `first` on are images, and not metadata.
    fn holds_images(&self, first: usize) -> bool {
        self.key.as_deref().is_none_or(is_wrapper)
            || self.entries[first..].iter().any(|entry| names::is_rows(&entry.name))
    }

    /// Puts an image without rows among the entries from `first` on, for each of a list's `blanks`.
    fn list_blank_images(&mut self, blanks: &[(usize, usize)], first: usize) -> Result<()> {
        self.hold(blanks.len() * size_of::<Entry>())?;
        let (mut entries, mut arrays) =
            (self.entries.split_off(first).into_iter(), self.arrays.split_off(first).into_iter());
        let mut restored = first;
        for &(position, before) in blanks {
            self.entries.extend(entries.by_ref().take(before - restored));
            self.arrays.extend(arrays.by_ref().take(before - restored));
            restored = before;
            self.entries.push(Entry::blank_image(position.to_string()));
            self.arrays.push(None);
        }
        self.entries.extend(entries);
        self.arrays.extend(arrays);
        Ok(())
    }

    /// Puts the entries from `first` on in the group `name`.
    fn move_into(&mut self, name: &str, first: usize) -> Result<()> {
        self.hold(name.len().saturating_mul(self.entries.len() - first))?;
        for entry in &mut self.entries[first..] {
            entry.group = arrays::join(name, &entry.group);
        }
        Ok(())
    }

    fn hold(&mut self, bytes: usize) -> Result<()> {
        self.held = self.held.saturating_add(bytes as u64);
        if self.held > self.limit { Err(Error::too_large(self.limit)) } else { Ok(()) }
    }

    fn list(&mut self, name: String, content: Content, array: Option<Box<Array>>) -> Result<()> {
        let values = array.as_ref().map(|it| size_of::<Array>() + it.values.size_in_bytes());
        self.hold(size_of::<Entry>() + name.len() + values.unwrap_or(0))?;
        self.entries.push(Entry { group: String::new(), name, content });
        self.arrays.push(array);
        Ok(())
    }

    /// Lists the value of `key`. The entries from `first` on were found inside it.
    fn end_value(
        &mut self,
        key: &str,
        found: Found,
        mut array: Box<Array>,
        first: usize,
    ) -> Result<()> {
        let is_images = key.eq_ignore_ascii_case("images");
        if found == Found::Objects && self.entries.len() > first {
            return self.move_into(if is_wrapper(key) { "" } else { key }, first);
        }
        array.values.shrink_to_fit().map_err(|_| Error::too_large(self.limit))?;
        let content = array.content(found);
        let is_rows = is_images && matches!(found, Found::Rows | Found::Images);
        let name = if is_rows { names::DESCRIPTORS } else { key };
        let array = (content != Content::Other || array.fault.is_some()).then_some(array);
        self.list(name.to_owned(), content, array)
    }
}

/// Whether `key` says what the objects under it are, and so is no part of their names.
fn is_wrapper(key: &str) -> bool {
    key.eq_ignore_ascii_case("images") || names::is_rows(key)
}

impl<'de> DeserializeSeed<'de> for &mut Walker {
    type Value = Found;

    #[inline]
    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<Found, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walker {
    type Value = Found;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number or a list")
    }

    #[inline]
    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Found, E> {
        self.refusal.pass(self.array.values.push(value).map(|()| Found::Number))
    }

    #[inline]
    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Found, E> {
        self.visit_f64(value as f64)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Found, E> {
        self.visit_f64(value as f64)
    }

    fn visit_unit<E: de::Error>(self) -> Result<Found, E> {
        Ok(Found::Nothing)
    }

    fn visit_str<E: de::Error>(self, _: &str) -> Result<Found, E> {
        Ok(Found::Text)
    }

    fn visit_bool<E: de::Error>(self, _: bool) -> Result<Found, E> {
        Ok(Found::Text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Found, A::Error> {
        let (mut list, row) = (List::default(), self.array.values.rows());
        let start = self.entries.len();
        let mut first = start;
        while let Some(found) = items.next_element_seed(&mut *self)? {
            let added = self.add(&mut list, found, first);
            self.refusal.pass(added)?;
            first = self.entries.len();
        }
        let found = self.close(&list, row, start);
        self.refusal.pass(found)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Found, A::Error> {
        // A keypoint written as an object holds no image.
        if self.key.as_deref().is_some_and(names::is_keypoints) {
            while members.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
            return Ok(Found::Objects);
        }
        let (mut name, start) = (None, self.entries.len());
        while let Some(key) = members.next_key::<String>()? {
            if key.eq_ignore_ascii_case("name") {
                // A name that is not a string, such as a frame's number, is taken as it is written.
                let raw = members.next_value::<Box<RawValue>>()?;
                name = Some(serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.to_string()));
                continue;
            }
            let fresh = Array::new(self.limit - self.held).into();
            let outer = (std::mem::replace(&mut self.array, fresh), self.key.replace(key.clone()));
            let first = self.entries.len();
            let found = members.next_value_seed(&mut *self)?;
            let array = std::mem::replace(&mut self.array, outer.0);
            self.key = outer.1;
            let ended = self.end_value(&key, found, array, first);
            self.refusal.pass(ended)?;
        }
        if name.is_some() && self.entries.len() == start {
            // So that a note names the image which has nothing else.
            let listed = self.list("name".into(), Content::Other, None);
            self.refusal.pass(listed)?;
        }
        self.name = name;
        Ok(Found::Objects)
    }
}
