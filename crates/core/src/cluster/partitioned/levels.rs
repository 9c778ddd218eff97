//! Clusters level after level, each a fraction of the size of the last.

use rayon::prelude::*;

use super::cells;
use super::reduce::reduce;
use crate::cluster::clusters::{Clusters, Found, Seed};
use crate::control::{Cancelled, Control};
use crate::descriptors::{Descriptors, DescriptorsView};
use crate::linkage::Criterion;
use crate::simd::Backend;
use crate::tuning::{
    LAST_CELL, LATER_SURVIVORS, MAX_CELL, MAX_SURVIVING_VALUES, MAX_SURVIVORS, first_survivors,
};

/// The share of a level's time that splitting it takes.
const SPLIT_PROGRESS: f64 = 0.35;

/// What is left of a cell after its lowest merges.
struct Reduced {
    found: Found,
    /// Survivors, whose rows are in `means`.
    seeds: Vec<Seed>,
    means: Vec<f32>,
}

pub fn run(
    input: DescriptorsView<'_>,
    mut seeds: Vec<Seed>,
    criterion: Criterion,
    backend: Backend,
    control: &Control,
) -> Result<Found, Cancelled> {
    let mut found = Found { links: Vec::with_capacity(seeds.len()), distances: 0 };
    let mut survivors: Option<Descriptors> = None;
    let (total, mut done) = (seeds.len() as f64, 0.0);
    while seeds.len() > LAST_CELL {
        let usual =
            if survivors.is_some() { LATER_SURVIVORS } else { first_survivors(input.dim()) };
        // The last cell is aimed at four fifths of its limit, since rounding up leaves a few more.
        let to_last_cell = (0.8 * LAST_CELL as f64 / seeds.len() as f64).min(0.5);
        let share = to_last_cell.max(usual);
        let end = 1.0 - seeds.len() as f64 * share / total;
        let rows = survivors.as_ref().map_or(input, Descriptors::view);
        let cells =
            reduce_level(rows, &seeds, share, criterion, backend, &control.part(done..end))?;
        seeds.clear();
        let mut means = vec![0.0; cells.iter().map(|cell| cell.means.len()).sum()];
        let (mut rest, mut copies) = (&mut means[..], Vec::with_capacity(cells.len()));
        for cell in cells {
            let first_row = seeds.len() as u32;
            seeds.extend(cell.seeds.iter().map(|seed| Seed { row: first_row + seed.row, ..*seed }));
            found.append(cell.found);
            copies.extend(rest.split_off_mut(..cell.means.len()).map(|room| (room, cell.means)));
        }
        copies.into_par_iter().for_each(|(room, means)| room.copy_from_slice(&means));
        seeds.par_sort_unstable_by_key(|seed| seed.id);
        (survivors, done) = (Some(Descriptors::from_means(input.dim(), means)), end);
    }
    let rows = survivors.as_ref().map_or(input, Descriptors::view);
    let mut clusters = Clusters::new(rows, seeds, criterion, backend);
    let distances = reduce(&mut clusters, 1..=1);
    found.append(Found { links: clusters.links, distances });
    Ok(found)
}

/// Splits `seeds` into cells, and reduces each to about `share` of its clusters.
fn reduce_level(
    rows: DescriptorsView<'_>,
    seeds: &[Seed],
    share: f64,
    criterion: Criterion,
    backend: Backend,
    control: &Control,
) -> Result<Vec<Reduced>, Cancelled> {
    let members = (0..seeds.len() as u32).collect();
    let row = |member: u32| seeds[member as usize].row as usize;
    let cells =
        cells::split(rows, members, &row, MAX_CELL, backend, &control.part(0.0..SPLIT_PROGRESS))?;
    let control = control.part(SPLIT_PROGRESS..1.0);
    let counter = control.counter(seeds.len());
    let most =
        (MAX_SURVIVING_VALUES / (seeds.len() * rows.dim()) as f64).clamp(share, MAX_SURVIVORS);
    let reduce_cell = |members: Vec<u32>| {
        counter.add(members.len())?;
        let cell = members.iter().map(|&member| seeds[member as usize]).collect();
        let mut clusters = Clusters::new(rows, cell, criterion, backend);
        let of_cell = |share: f64| (members.len() as f64 * share).ceil() as usize;
        let distances = reduce(&mut clusters, of_cell(share)..=of_cell(most));
        let (seeds, means) = clusters.survivors();
        Ok(Reduced { found: Found { links: clusters.links, distances }, seeds, means })
    };
    cells.into_par_iter().map(reduce_cell).collect()
}
