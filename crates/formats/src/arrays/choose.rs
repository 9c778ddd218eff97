//! Decides which of a file's arrays hold its rows.

use std::collections::HashSet;

use super::entry::{Content, Entry};
use super::names::{self, DESCRIPTORS};
use crate::error::{Error, Result, quoted, refuse};

/// Arrays named in a message.
const SHOWN: usize = 12;

/// The places of the arrays to read, and what gives each its name as an image.
pub(super) enum Choice {
    /// One array holds all of the rows.
    Whole(usize),
    /// The array of one name in every group that has it. The groups are the images.
    Groups(Vec<usize>),
    /// Each array is an image.
    Arrays(Vec<usize>),
}

pub(super) fn choose(entries: &[Entry], wanted: Option<&str>) -> Result<Choice> {
    let all: Vec<usize> = (0..entries.len()).collect();
    let chooser = Chooser { entries };
    let Some(wanted) = wanted.map(|path| path.trim_matches('/')) else {
        return chooser.guess(&all);
    };
    if let Some(choice) = chooser.by_name(&chooser.only(&all, |entry| entry.name == wanted)) {
        return Ok(choice);
    }
    if let [only] = chooser.only(&all, |entry| entry.path() == wanted)[..] {
        return Ok(Choice::Whole(only));
    }
    let is_below = |entry: &Entry| {
        entry
            .group
            .strip_prefix(wanted)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    match &chooser.only(&all, is_below)[..] {
        [] => Err(chooser.doubt(&all, &format!("there is no array {}", quoted(wanted)))),
        below => chooser.guess(below),
    }
}

struct Chooser<'a> {
    entries: &'a [Entry],
}

impl Chooser<'_> {
    fn only(&self, places: &[usize], keep: impl Fn(&Entry) -> bool) -> Vec<usize> {
        places.iter().copied().filter(|&at| keep(&self.entries[at])).collect()
    }

    fn at<'a>(&'a self, places: &'a [usize]) -> impl Iterator<Item = &'a Entry> + Clone {
        places.iter().map(|&at| &self.entries[at])
    }

    /// Of arrays with one name: the one at the file's top, or else one for each group.
    fn by_name(&self, named: &[usize]) -> Option<Choice> {
        let holds_images = |at: usize| matches!(self.entries[at].shape(), Some([(2..), _, _]));
        match (named, &self.only(named, |entry| entry.group.is_empty())[..]) {
            ([], _) => None,
            (_, &[top]) => Some(Choice::Whole(top)),
            (&[only], _) if holds_images(only) => Some(Choice::Whole(only)),
            _ => Some(Choice::Groups(named.to_vec())),
        }
    }

    fn guess(&self, all: &[usize]) -> Result<Choice> {
        let named = self.only(all, |entry| entry.name.eq_ignore_ascii_case(DESCRIPTORS));
        if let Some(choice) = self.by_name(&named) {
            return Ok(choice);
        }
        let candidates = self.candidates(all);
        let known = self.only(&candidates, |entry| names::is_rows(&entry.name));
        if let Some(first) = self.at(&known).next() {
            // A second usual name is a rival, and so is any other table of the same width.
            let width = |entry: &Entry| entry.sides().map(|[_, width]| width);
            let is_rival = |other: &Entry| {
                other.name != first.name
                    && (names::is_rows(&other.name)
                        || width(other).is_some() && width(other) == width(first))
            };
            return match self.by_name(&known) {
                Some(choice) if !self.at(&candidates).any(is_rival) => Ok(choice),
                _ => Err(self.doubt(all, "several arrays could hold the descriptors")),
            };
        }
        match candidates[..] {
            [] if all.is_empty() => refuse!("the file holds no arrays"),
            [] => Err(self.doubt(all, "no array is named \"descriptors\" or looks like them")),
            _ => self.one_for_each_image(&candidates, all),
        }
    }

    /// Leaves out text, and what is named as keypoints, scores or labels and not shaped like the rest.
    fn candidates(&self, all: &[usize]) -> Vec<usize> {
        let arrays = self.only(all, |entry| entry.content != Content::Other);
        if let [only] = arrays[..]
            && !names::is_keypoints(&self.entries[only].name)
        {
            return arrays;
        }
        let plain = self.only(&arrays, |entry| !names::is_extra(&entry.name));
        let layout =
            |entry: &Entry| entry.shape().map(|shape| (shape.len(), shape.last().copied()));
        let usual = self.at(&plain).find(|entry| !entry.is_empty()).and_then(layout);
        let has_rows_by_name = self.at(&plain).any(|entry| names::is_rows(&entry.name));
        self.only(&arrays, |entry| match usual {
            _ if !names::is_extra(&entry.name) => true,
            _ if has_rows_by_name => false,
            Some((1, _)) => names::is_photo(&entry.name) && layout(entry) == usual,
            Some(_) => layout(entry) == usual,
            // Every name has such a word, as in frames_001: only the shape can tell.
            None => {
                plain.is_empty()
                    && names::is_photo(&entry.name)
                    && entry.sides().is_some_and(|[_, width]| width > names::MAX_KEYPOINT_VALUES)
            }
        })
    }

    /// Arrays whose names say nothing are images, if they are all of a kind.
    fn one_for_each_image(&self, candidates: &[usize], all: &[usize]) -> Result<Choice> {
        let arrays = self.at(candidates);
        let first = &self.entries[candidates[0]];
        if candidates.len() == 1 {
            return Ok(Choice::Whole(candidates[0]));
        }
        let one_name = arrays.clone().all(|array| array.name == first.name);
        if one_name && !first.name.contains('.') && arrays.clone().all(|it| !it.group.is_empty()) {
            return Ok(Choice::Groups(candidates.to_vec()));
        }
        let filled = arrays.clone().filter(|array| !array.is_empty());
        let shapes = filled.filter_map(|array| Some((array, array.shape()?)));
        let usual = shapes.clone().next().map(|(_, shape)| shape).unwrap_or_default();
        if let Some((array, shape)) = shapes.clone().find(|(_, shape)| shape.last() != usual.last())
        {
            let [found, expected] = [shape, usual].map(|shape| shape.last().unwrap_or(&0));
            let name = quoted(array.path()).replace('"', "");
            return Err(
                self.doubt(all, &format!("{name} has {found} columns, {expected} expected"))
            );
        }
        let are_photos = arrays.clone().all(|array| names::is_photo(&array.name));
        let mut seen = HashSet::new();
        let are_alternatives = arrays.clone().any(|array| names::is_split(&array.name))
            || !are_photos && !arrays.clone().all(|array| seen.insert(&array.name))
            || !are_photos && shapes.clone().any(|(_, shape)| shape.len() != usual.len());
        match are_alternatives {
            true => Err(self.doubt(all, "several arrays could hold the descriptors")),
            false => Ok(Choice::Arrays(candidates.to_vec())),
        }
    }

    /// Lists the arrays, and asks for the name of one.
    fn doubt(&self, all: &[usize], cause: &str) -> Error {
        let describe = |entry: &Entry| {
            let shape = entry.shape().unwrap_or_default().iter().map(u64::to_string);
            match shape.collect::<Vec<_>>().join(" x ") {
                shape if shape.is_empty() => quoted(entry.path()),
                shape => format!("{} ({shape})", quoted(entry.path())),
            }
        };
        let mut list = self.at(all).take(SHOWN).map(describe).collect::<Vec<_>>().join(", ");
        if all.len() > SHOWN {
            list += &format!(" and {} more", all.len() - SHOWN);
        }
        Error::Invalid(format!("{cause}: the file holds {list}"))
            .advise("choose with", [("array", "NAME")])
    }
}
