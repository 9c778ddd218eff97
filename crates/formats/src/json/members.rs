//! The scalar members of a top-level JSON object, which the reader of rows skips.

use std::fmt;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Deserializer;

use super::MAX_HELD_BYTES;
use crate::source::read_up_to;
use crate::{Format, Origin, ReadOptions, Result, Source, detect};

/// Returns the top-level members that are among `names` and hold a number, a string or a boolean, each
/// with its value as text. Only a file of [`Format::Json`] that is one valid object has any.
///
/// The `vocab_id` of exported encodings describes their rows, and is left out.
///
/// ```
/// use visword_formats::{Origin, json::read_scalar_members};
///
/// let file = Origin::Memory(br#"{"words": [[1, 2]], "k": 3, "note": "a"}"#);
/// let members = read_scalar_members(file, &["words", "k"], &Default::default(), 1 << 20)?;
/// assert_eq!(members, [("k", "3".to_owned())]);
/// # Ok::<(), visword_formats::Error>(())
/// ```
pub fn read_scalar_members<'a>(
    origin: Origin,
    names: &[&'a str],
    options: &ReadOptions,
    max_decoded: u64,
) -> Result<Vec<(&'a str, String)>> {
    let source = Source::new(origin, "", options, max_decoded)?;
    if options.format.or_else(|| detect::format(&source).ok()) != Some(Format::Json) {
        return Ok(Vec::new());
    }
    let text = read_up_to(source.text()?, MAX_HELD_BYTES)?;
    let members = if text.len() < MAX_HELD_BYTES {
        parse_object(Deserializer::from_slice(&text), names)
    } else {
        drop(text);
        parse_object(Deserializer::from_reader(source.text()?), names)
    };
    match members {
        Err(error) if error.is_io() => Err(std::io::Error::from(error).into()),
        // A list, JSON Lines, or a syntax error, which the reader of rows reports.
        members => Ok(members.unwrap_or_default()),
    }
}

fn parse_object<'a, 'de>(
    mut parser: Deserializer<impl serde_json::de::Read<'de>>,
    names: &[&'a str],
) -> serde_json::Result<Vec<(&'a str, String)>> {
    let members = de::Deserializer::deserialize_map(&mut parser, ObjectVisitor { names })?;
    parser.end()?;
    Ok(members)
}

struct ObjectVisitor<'a, 'b> {
    names: &'b [&'a str],
}

impl<'a, 'de> Visitor<'de> for ObjectVisitor<'a, '_> {
    type Value = Vec<(&'a str, String)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        let mut holds_encodings = false;
        while let Some(key) = object.next_key::<String>()? {
            match object.next_value_seed(ValueVisitor)? {
                MemberValue::Scalar(text) => {
                    // Of members with the same name, the last one counts.
                    members.retain(|&(name, _)| name != key);
                    let name = self.names.iter().find(|&&name| name == key);
                    members.extend(name.map(|&name| (name, text)));
                }
                MemberValue::Encoding => holds_encodings |= key == "images",
                MemberValue::Other => {}
            }
        }
        members.retain(|&(name, _)| !(holds_encodings && name == "vocab_id"));
        Ok(members)
    }
}

enum MemberValue {
    Scalar(String),
    /// An object with `rows`, as an exported encoding is, or a list that starts with one.
    Encoding,
    Other,
}

/// Classifies a value without keeping its arrays.
struct ValueVisitor;

impl<'de> DeserializeSeed<'de> for ValueVisitor {
    type Value = MemberValue;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<MemberValue, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = MemberValue;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<MemberValue, E> {
        Ok(MemberValue::Scalar(value.to_string()))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<MemberValue, E> {
        Ok(MemberValue::Scalar(value.to_string()))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<MemberValue, E> {
        Ok(MemberValue::Scalar(value.to_string()))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<MemberValue, E> {
        Ok(MemberValue::Scalar(value.to_string()))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<MemberValue, E> {
        Ok(MemberValue::Scalar(value.to_owned()))
    }

    fn visit_unit<E: de::Error>(self) -> Result<MemberValue, E> {
        Ok(MemberValue::Other)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<MemberValue, A::Error> {
        let first_item = items.next_element_seed(ValueVisitor)?;
        IgnoredAny.visit_seq(items)?;
        Ok(match first_item {
            Some(MemberValue::Encoding) => MemberValue::Encoding,
            _ => MemberValue::Other,
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<MemberValue, A::Error> {
        let mut value = MemberValue::Other;
        while let Some((key, IgnoredAny)) = object.next_entry::<String, IgnoredAny>()? {
            if key == "rows" {
                value = MemberValue::Encoding;
            }
        }
        Ok(value)
    }
}
