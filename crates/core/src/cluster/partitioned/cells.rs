//! A coarse quantiser: splits rows into cells of neighbours, the same on every machine.

use rayon::prelude::*;

use super::reduce::reduce;
use crate::batches::spread;
use crate::cluster::clusters::{Clusters, Seed};
use crate::cluster::groups::Groups;
use crate::control::{Cancelled, Control};
use crate::dense;
use crate::descriptors::{Descriptors, DescriptorsView, Row};
use crate::linkage::Criterion;
use crate::simd::Backend;
use crate::tuning::{
    MAX_FAN_OUT, PLACING_SAMPLE, SPLIT_PASSES, SPLIT_SAMPLE_PER_CENTRE, SPLIT_SAMPLE_SHARE,
};

/// Rows that are assigned on one grid.
const ROWS_PER_TASK: usize = 1024;

/// Splits `members`, whose rows are `row(member)`, into cells of about half of `most` and at most
/// that. Members keep their order.
pub fn split(
    source: DescriptorsView<'_>,
    members: Vec<u32>,
    row: &(impl Fn(u32) -> usize + Sync),
    most: usize,
    backend: Backend,
    control: &Control,
) -> Result<Vec<Vec<u32>>, Cancelled> {
    if members.len() <= most {
        return Ok(vec![members]);
    }
    let wanted = (2 * members.len()).div_ceil(most);
    let steps = (wanted - 1).ilog(MAX_FAN_OUT) + 1;
    let count = (2..MAX_FAN_OUT).find(|count| count.pow(steps) >= wanted).unwrap_or(MAX_FAN_OUT);
    let sample = |taken: usize| {
        let taken = taken.min(members.len());
        source.select((0..taken).map(|at| row(members[spread(at, taken, members.len())])))
    };
    let mut centres = place_centres(sample(count * PLACING_SAMPLE).view(), count, backend);
    if members.len() / SPLIT_SAMPLE_SHARE > 2 * count * PLACING_SAMPLE {
        let sample =
            sample((count * SPLIT_SAMPLE_PER_CENTRE).min(members.len() / SPLIT_SAMPLE_SHARE));
        let sample = sample.view();
        for _ in 0..SPLIT_PASSES {
            let mut means = centres.to_floats();
            let labels = assign(
                centres.view(),
                sample.rows(),
                |row| sample.row(row),
                backend,
                &control.muted(),
            )?;
            Groups::new(&labels, count).write_means(&sample, &mut means, backend);
            centres = Descriptors::from_means(source.dim(), means);
        }
    }
    let control = control.part(0.0..1.0 / f64::from(steps));
    let labels = assign(
        centres.view(),
        members.len(),
        |at| source.row(row(members[at])),
        backend,
        &control,
    )?;
    let groups = Groups::new(&labels, count);
    // Around a hub one centre takes nearly all; halving such a cell keeps the depth logarithmic.
    let is_hub = |group: &[u32]| group.len() > members.len() / 8 * 7;
    let parts = groups.iter().flat_map(|group| {
        group.chunks(if is_hub(group) { group.len().div_ceil(2) } else { members.len() })
    });
    let cells = parts.collect::<Vec<_>>().into_par_iter().with_max_len(1).map(|part| {
        let members = part.iter().map(|&at| members[at as usize]).collect();
        split(source, members, row, most, backend, &control.muted())
    });
    Ok(cells.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

fn place_centres(sample: DescriptorsView<'_>, count: usize, backend: Backend) -> Descriptors {
    let seeds = (0..sample.rows() as u32).map(Seed::of_row).collect();
    let mut clusters = Clusters::new(sample, seeds, Criterion::Ward, backend);
    reduce(&mut clusters, count..=count);
    Descriptors::from_means(sample.dim(), clusters.survivors().1)
}

/// About the nearest of the `centres` to each of `count` rows.
pub fn assign<'a>(
    centres: DescriptorsView<'_>,
    count: usize,
    row: impl Fn(usize) -> Row<'a> + Sync,
    backend: Backend,
    control: &Control,
) -> Result<Vec<i32>, Cancelled> {
    let centres: Vec<Row<'_>> = (0..centres.rows()).map(|centre| centres.row(centre)).collect();
    let counter = control.counter(count);
    let mut labels = vec![0; count];
    labels.par_chunks_mut(ROWS_PER_TASK).enumerate().try_for_each(|(task, labels)| {
        let rows: Vec<Row<'_>> = (task * ROWS_PER_TASK..).take(labels.len()).map(&row).collect();
        let nearest = dense::nearest(&rows, &centres, 1, backend);
        for (at, label) in labels.iter_mut().enumerate() {
            *label = nearest.get(at, 0).0 as i32;
        }
        counter.add(labels.len())
    })?;
    Ok(labels)
}
