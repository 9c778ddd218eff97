//! The rules that every container of named arrays shares: `.npz`, HDF5, FileStorage and JSON.
//! A container lists its arrays, and loads those that are chosen here.

mod choose;
mod entry;
mod keypoints;
pub(super) mod names;
mod orientations;

use std::collections::HashSet;

use self::choose::{Choice, choose};
pub(super) use self::entry::{Content, Entry, Pick, join};
use self::keypoints::{Keypoints, shapes_show_columns_first};
use self::orientations::{Orientations, apply_orientations};
use crate::error::{check_image_name, listed, quoted};
use crate::{Matrix, Result, Source};

/// How a container stores an image's descriptors, unless their keypoints show otherwise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Convention {
    RowsFirst,
    /// `descriptors` in an image's group is columns by rows.
    Hloc,
}

/// Chooses among `entries`, and has `load` append each chosen array to the matrix.
pub(super) fn read(
    source: &Source,
    entries: &[Entry],
    convention: Convention,
    mut load: impl FnMut(&Pick, &mut Matrix) -> Result<()>,
) -> Result<Matrix> {
    let choice = choose(entries, source.options.array.as_deref())?;
    let keypoints = Keypoints::find(entries);
    let orientations = Orientations::find(entries);
    let mut matrix = Matrix::new(source.limit);
    let mut places = match &choice {
        Choice::Whole(index) => vec![*index],
        Choice::Groups(places) | Choice::Arrays(places) => places.clone(),
    };
    let chosen: Vec<&Entry> = places.iter().map(|&index| &entries[index]).collect();
    let by_group = matches!(choice, Choice::Groups(_));

    // Keypoints describe one array of their group, so they cannot speak for several.
    let shown = |entry| {
        keypoints.show_columns_first(entry).filter(|_| !matches!(choice, Choice::Arrays(_)))
    };
    let usual = match chosen.iter().find_map(|entry| shown(entry)) {
        Some(columns_first) => columns_first,
        None if by_group && convention == Convention::Hloc => {
            guess_hloc_axes(&chosen, source.options.dim, &mut matrix)
        }
        None => false,
    };

    let blank = if by_group { blank_images(entries, &chosen, &keypoints) } else { Vec::new() };
    places.extend(&blank);
    places.sort_unstable();
    let mut keypoint_places = Vec::new();
    let mut orientation_indices = Vec::new();
    for &index in &places {
        let entry = &entries[index];
        let image = match choice {
            Choice::Whole(_) => None,
            Choice::Groups(_) => Some(entry.group.clone()),
            Choice::Arrays(_) => Some(entry.path()),
        };
        image.as_deref().map(check_image_name).transpose()?;
        if blank.binary_search(&index).is_err() {
            let part = &image.clone().unwrap_or_else(|| quoted(entry.path()));
            let columns_first = shown(entry).unwrap_or(usual);
            let first_row = matrix.rows();
            load(&Pick { index, part, is_image: image.is_some(), columns_first }, &mut matrix)?;
            let own = keypoints.place_in(&entry.group).filter(|&place| place != index);
            if let Some(place) = own.filter(|_| !matches!(choice, Choice::Arrays(_))) {
                let mut found =
                    keypoints.read(place, matrix.rows() - first_row, source.limit, &mut load)?;
                if let Ok(positions) = &mut found
                    && let Some(indices) = orientations.get_indices(&entry.group)
                    && !indices.contains(&index)
                    && apply_orientations(positions, indices, source.limit, &mut load)?
                {
                    orientation_indices.extend(indices);
                }
                matrix.add_keypoints(part, first_row, found)?;
                keypoint_places.push(place);
            }
        }
        image.map(|name| matrix.end_image(name)).transpose()?;
    }
    if usual && convention == Convention::RowsFirst {
        matrix.note("transposed the descriptors, whose last axis matches their keypoints".into());
    }
    if let Some(&place) = keypoint_places.first() {
        matrix.note(format!("took {} as the keypoints of the rows", quoted(&entries[place].name)));
    }
    places.extend(keypoint_places);
    places.extend(orientation_indices);
    places.sort_unstable();
    note_skipped(entries, &places, by_group, &mut matrix);
    Ok(matrix)
}

/// Whether arrays in groups are columns by rows, when no keypoints tell.
fn guess_hloc_axes(chosen: &[&Entry], dim: Option<usize>, matrix: &mut Matrix) -> bool {
    shapes_show_columns_first(chosen, dim).unwrap_or_else(|| {
        let is_hloc = chosen[0].name == names::DESCRIPTORS;
        if is_hloc && chosen.iter().any(|entry| entry.sides().is_some()) {
            matrix.note("read descriptors as columns by keypoints, as hloc stores them".into());
        }
        is_hloc
    })
}

/// One entry of each group that has no descriptors because it has no keypoints.
fn blank_images(entries: &[Entry], chosen: &[&Entry], keypoints: &Keypoints) -> Vec<usize> {
    let mut known: HashSet<&str> = chosen.iter().map(|entry| &entry.group[..]).collect();
    known.insert("");
    let is_blank = |&index: &usize| {
        let entry = &entries[index];
        entry.is_blank_image()
            || keypoints.count_in(&entry.group) == Some(0) && known.insert(&entry.group)
    };
    (0..entries.len()).filter(is_blank).collect()
}

/// Names what was not read. An array that every image's group has is named once.
fn note_skipped(entries: &[Entry], read: &[usize], by_group: bool, matrix: &mut Matrix) {
    let images: HashSet<&str> = read.iter().map(|&index| &entries[index].group[..]).collect();
    let (mut arrays, mut groups, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for (index, entry) in entries.iter().enumerate() {
        let (list, name) = match &entry.group[..] {
            _ if read.binary_search(&index).is_ok() => continue,
            _ if !by_group => (&mut arrays, entry.path()),
            group if group.is_empty() || images.contains(group) => {
                (&mut arrays, entry.name.clone())
            }
            group => (&mut groups, group.to_owned()),
        };
        if seen.insert(name.clone()) {
            list.push(name);
        }
    }
    if !arrays.is_empty() {
        matrix.note(format!("skipped {}", listed(&arrays)));
    }
    if !groups.is_empty() {
        matrix.note(format!("skipped groups without descriptors: {}", listed(&groups)));
    }
}
