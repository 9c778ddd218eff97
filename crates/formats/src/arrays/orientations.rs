//! Reads the `scales` and `oris` that hloc stores beside keypoints of only x and y.

use std::collections::HashMap;

use visword_core::descriptors::Keypoint;

use super::entry::{Entry, Pick};
use super::keypoints::load_values;
use crate::frames::Frame;
use crate::{Matrix, Result};

/// The entry indices of `scales` and `oris`, for each group that has both.
pub(super) struct Orientations<'a> {
    indices_by_group: HashMap<&'a str, [usize; 2]>,
}

impl<'a> Orientations<'a> {
    pub fn find(entries: &'a [Entry]) -> Self {
        let index_by_group = |name: &str| -> HashMap<&'a str, usize> {
            let named = entries.iter().enumerate().filter(|(_, entry)| {
                entry.name.eq_ignore_ascii_case(name) && entry.shape().is_some()
            });
            named.map(|(index, entry)| (&entry.group[..], index)).collect()
        };
        let angle_indices = index_by_group("oris");
        let indices_by_group = index_by_group("scales")
            .into_iter()
            .filter_map(|(group, index)| Some((group, [index, *angle_indices.get(group)?])))
            .collect();
        Self { indices_by_group }
    }

    pub fn get_indices(&self, group: &str) -> Option<[usize; 2]> {
        self.indices_by_group.get(group).copied()
    }
}

/// Gives `keypoints` the scales and angles in the entries at `indices`, and returns whether it did.
/// Keypoints that have scales already are left unchanged, as they are if the arrays do not fit them.
pub(super) fn apply_orientations(
    keypoints: &mut Vec<Keypoint>,
    indices: [usize; 2],
    limit: u64,
    mut load: impl FnMut(&Pick, &mut Matrix) -> Result<()>,
) -> Result<bool> {
    if keypoints.iter().any(|keypoint| keypoint.scale != 0.0) {
        return Ok(false);
    }
    let mut load_vector = |index| -> Result<Option<Vec<f32>>> {
        let values = load_values(index, false, limit, &mut load)?.map(|array| array.to_floats());
        Ok(values.ok().filter(|values| values.len() == keypoints.len()))
    };
    let Some(scales) = load_vector(indices[0])? else { return Ok(false) };
    let Some(angles) = load_vector(indices[1])? else { return Ok(false) };
    let frames: Vec<f32> = keypoints
        .iter()
        .zip(scales.into_iter().zip(angles))
        .flat_map(|(keypoint, (scale, angle))| [keypoint.x, keypoint.y, scale, angle])
        .collect();
    match Frame::Oriented.read(&frames) {
        Ok(oriented) if Keypoint::check_all(&oriented, keypoints.len()).is_ok() => {
            *keypoints = oriented;
            Ok(true)
        }
        _ => Ok(false),
    }
}
