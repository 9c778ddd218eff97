//! Matches and pairs as text, written query by query.

use std::collections::HashSet;
use std::io::{self, Write};

use crate::Error;
use crate::search::QueryMatches;

/// Writes `{"KEY": [` and then items, and ends that.
struct JsonList<W> {
    out: W,
    is_empty: bool,
}

impl<W: Write> JsonList<W> {
    fn new(mut out: W, key: &str) -> io::Result<Self> {
        write!(out, r#"{{"{key}":["#).map(|()| Self { out, is_empty: true })
    }

    fn push(&mut self, item: &impl serde::Serialize) -> io::Result<()> {
        if !std::mem::take(&mut self.is_empty) {
            self.out.write_all(b",")?;
        }
        Ok(serde_json::to_writer(&mut self.out, item)?)
    }

    fn finish(mut self, notes: &[String]) -> io::Result<()> {
        self.out.write_all(b"]")?;
        if !notes.is_empty() {
            self.out.write_all(br#","notes":"#)?;
            serde_json::to_writer(&mut self.out, notes)?;
        }
        self.out.write_all(b"}")
    }
}

/// Writes `{"queries": [...]}` with the answers that `search` hands over, and `"notes"` if there are any.
pub fn write_matches<E: From<Error>>(
    out: impl Write,
    notes: &[String],
    search: impl FnOnce(&mut dyn FnMut(QueryMatches) -> Result<(), E>) -> Result<(), E>,
) -> Result<(), E> {
    let mut list = JsonList::new(out, "queries").map_err(Error::from)?;
    search(&mut |answer| Ok(list.push(&answer).map_err(Error::from)?))?;
    Ok(list.finish(notes).map_err(Error::from)?)
}

/// Turns the answers to a collection's own images into pairs, none of them twice.
#[derive(Debug, Default)]
pub struct Pairing {
    numbers: std::collections::HashMap<String, u32>,
    seen: HashSet<[u32; 2]>,
}

impl Pairing {
    /// The most memory that pairing so many `images` with `k` others each takes, beside their names.
    pub fn memory(images: usize, k: usize) -> u64 {
        // A table that has just grown is under half full, and the old one is still there.
        images as u64 * (32 * k.min(images) as u64 + 128)
    }

    /// The query with each of its matches, unless that pair came before.
    pub fn add<'a>(&mut self, answer: &'a QueryMatches) -> Vec<[&'a str; 2]> {
        let pairs = answer.matches.iter().map(|found| [&answer.name[..], &found.image[..]]);
        let is_new = |names: &[&str; 2]| {
            let [a, b] = names.map(|name| {
                let next = self.numbers.len() as u32;
                *self.numbers.entry(name.to_owned()).or_insert(next)
            });
            self.seen.insert([a.min(b), a.max(b)])
        };
        pairs.filter(is_new).collect()
    }
}

/// How pairs are written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum PairsFormat {
    /// Lines of two names, as COLMAP and hloc read them.
    #[default]
    Text,
    /// {"pairs": [["a", "b"], ...]}
    Json,
}

impl PairsFormat {
    /// Refuses the first of the `names`, in their order, that this format cannot hold.
    pub fn check<'a>(self, names: impl IntoIterator<Item = &'a str>) -> Result<(), Error> {
        // COLMAP takes a line that starts with # for a comment, and Python splits at these controls.
        let splits = |letter: char| letter.is_whitespace() || letter.is_control();
        let is_unfit =
            |name: &&str| self == Self::Text && (name.starts_with('#') || name.contains(splits));
        let first = names.into_iter().filter(is_unfit).min();
        first.map_or(Ok(()), |name| Err(Error::UnlistableName(name.into())))
    }

    /// Writes the pairs in the answers that `search` hands over, whose names have been [checked](Self::check).
    pub fn write<E: From<Error>>(
        self,
        mut out: impl Write,
        search: impl FnOnce(&mut dyn FnMut(QueryMatches) -> Result<(), E>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut pairing = Pairing::default();
        let each_pair = |write: &mut dyn FnMut([&str; 2]) -> io::Result<()>| {
            search(&mut |answer| {
                Ok(pairing
                    .add(&answer)
                    .into_iter()
                    .try_for_each(&mut *write)
                    .map_err(Error::from)?)
            })
        };
        if self == Self::Text {
            return each_pair(&mut |[a, b]| writeln!(out, "{a} {b}"));
        }
        let mut list = JsonList::new(out, "pairs").map_err(Error::from)?;
        each_pair(&mut |pair| list.push(&pair))?;
        Ok(list.finish(&[]).map_err(Error::from)?)
    }
}
