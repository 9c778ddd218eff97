//! Reads the keypoints that belong to an array, and finds by them which of its axes counts rows.

use std::collections::HashMap;

use visword_core::Descriptors;

use super::entry::{Content, Entry, Pick};
use super::names::{self, MAX_KEYPOINT_VALUES};
use crate::frames::{Found, Frame};
use crate::{Error, Matrix, Result};

/// The widths of ORB, AKAZE, SURF, SIFT, SuperPoint, D2-Net and their kin.
const USUAL_WIDTHS: [u64; 6] = [32, 61, 64, 128, 256, 512];

/// Where the keypoints of each group are: in the array named `keypoints`, or in its only one like that.
pub(super) struct Keypoints<'a> {
    entries: &'a [Entry],
    by_group: HashMap<&'a str, Option<usize>>,
}

impl<'a> Keypoints<'a> {
    pub fn find(entries: &'a [Entry]) -> Self {
        let (mut by_group, all) = (HashMap::new(), entries.iter().enumerate());
        for (index, entry) in all.clone().filter(|(_, entry)| count(entry).is_some()) {
            by_group.entry(&entry.group[..]).and_modify(|only| *only = None).or_insert(Some(index));
        }
        let is_named = |entry: &Entry| {
            entry.name.eq_ignore_ascii_case("keypoints") && entry.content != Content::Other
        };
        let named = all.filter(|(_, entry)| is_named(entry));
        by_group.extend(named.map(|(index, entry)| (&entry.group[..], Some(index))));
        Self { entries, by_group }
    }

    /// The place of a group's keypoints among the entries.
    pub fn place_in(&self, group: &str) -> Option<usize> {
        *self.by_group.get(group)?
    }

    /// The number of keypoints in a group.
    pub fn count_in(&self, group: &str) -> Option<u64> {
        count(&self.entries[self.place_in(group)?])
    }

    /// Has `load` read the keypoints at `index`, which belong to so many `rows`.
    pub fn read(
        &self,
        index: usize,
        rows: usize,
        limit: u64,
        load: impl FnOnce(&Pick, &mut Matrix) -> Result<()>,
    ) -> Result<Found> {
        let columns_first = self.entries[index].sides().is_some_and(|[first, last]| {
            first != rows as u64 && (last == rows as u64 || last > MAX_KEYPOINT_VALUES)
        });
        let frames = load_values(index, columns_first, limit, load)?;
        Ok(frames.and_then(|frames| Frame::read_array(frames.dim(), &frames.to_floats())))
    }

    /// Whether `array` is columns by rows, if just one of its axes is as long as its keypoints.
    pub fn show_columns_first(&self, array: &Entry) -> Option<bool> {
        let ([first, last], count) = (array.sides()?, self.count_in(&array.group)?);
        // One descriptor is likelier than many of one value each.
        ((first == count) != (last == count)).then_some(last == count && first > 1)
    }
}

/// Has `load` read the entry at `index`. The inner error is the cause of invalid content, which
/// does not fail the whole file.
pub(super) fn load_values(
    index: usize,
    columns_first: bool,
    limit: u64,
    load: impl FnOnce(&Pick, &mut Matrix) -> Result<()>,
) -> Result<std::result::Result<Descriptors, String>> {
    let pick = Pick { index, part: "their array", is_image: false, columns_first };
    let mut values = Matrix::new(limit);
    match load(&pick, &mut values).and_then(|()| values.finish()) {
        Ok((values, _)) => Ok(Ok(values)),
        Err(error @ Error::Io(_)) => Err(error),
        Err(error) if matches!(error.cause(), Error::TooLarge(_)) => Err(error),
        // The hint after the cause applies to descriptors, not to keypoints.
        Err(error) => Ok(Err(error.to_string().split(';').take(1).collect())),
    }
}

/// The number of keypoints in `entry`, if that is what it holds.
fn count(entry: &Entry) -> Option<u64> {
    match *entry.shape().filter(|_| names::is_keypoints(&entry.name))? {
        [0] => Some(0),
        [.., count, 0..=MAX_KEYPOINT_VALUES] => Some(count),
        // VLFeat and MATLAB give each frame a column.
        [.., 2..=MAX_KEYPOINT_VALUES, count] => Some(count),
        _ => None,
    }
}

/// Without keypoints: whether the shapes of `arrays` show them to be columns by rows. The width is
/// the side that all of them share, or else `dim`, or else a usual one.
pub(super) fn shapes_show_columns_first(arrays: &[&Entry], dim: Option<usize>) -> Option<bool> {
    let sides: Vec<[u64; 2]> = arrays.iter().filter_map(|array| array.sides()).collect();
    let sides: Vec<_> = sides.into_iter().filter(|&sides| sides != [0, 0]).collect();
    let shared = |axis: usize| {
        let length = sides.first()?[axis];
        (length > 0 && sides.iter().all(|other| other[axis] == length)).then_some(length)
    };
    let tests: [&dyn Fn(u64) -> bool; 3] =
        [&|_| true, &|length| dim == Some(length as usize), &|length| {
            USUAL_WIDTHS.contains(&length)
        }];
    let lengths = [shared(0), shared(1)];
    tests.into_iter().find_map(|is_width| {
        let [first, last] = lengths.map(|length| length.is_some_and(is_width));
        (first != last).then_some(first)
    })
}
