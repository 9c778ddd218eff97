//! From rows to their tree, by any method.

use super::clusters::Clusters;
use super::distinct::Distinct;
use super::method::Method;
use super::{chain, fast_rnn, partitioned};
use crate::control::{Cancelled, Control};
use crate::descriptors::{Descriptors, DescriptorsView, Values, to_unit_length};
use crate::error::{Error, RowsError};
use crate::linkage::{Criterion, Dendrogram};
use crate::simd::Backend;

/// What [`cluster`] found.
#[derive(Debug, Clone)]
pub struct Clustering {
    /// The merges.
    pub tree: Dendrogram,
    /// Distances computed in full.
    pub distances: u64,
}

/// Clusters `rows`, of which there must be at least one.
///
/// ```
/// use visword_core::cluster::{Criterion, Method, cluster};
/// let rows = visword_core::descriptors::Descriptors::from_bytes(1, vec![2, 7, 9])?;
/// let tree = cluster(&rows, Criterion::Average, Method::Rounds, &Default::default())?.tree;
/// assert_eq!(tree.cut_at(2.0, 1).words, [0, 1, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn cluster<'a>(
    rows: impl Into<DescriptorsView<'a>>,
    criterion: Criterion,
    method: Method,
    control: &Control,
) -> Result<Clustering, Error> {
    let (mut rows, bits) = (rows.into(), &mut None);
    method.validate()?;
    if rows.rows() == 0 {
        return Err(RowsError::Empty.into());
    }
    if criterion == Criterion::AverageBits {
        if let Some((row, column, value)) = rows.find(|value| value != 0.0 && value != 1.0) {
            return Err(RowsError::NotABit { row, column, value: value as f32 }.into());
        }
        if !rows.shape().bytes {
            rows = bits
                .insert(Descriptors::unchecked(rows.dim(), Values::Floats(rows.to_floats())))
                .view();
        }
    }
    if criterion == Criterion::AverageCosine
        && let Some(row) = rows.find_zero_row()
    {
        return Err(RowsError::Zero { row }.into());
    }
    Ok(cluster_on(Backend::active(), rows, criterion, method, control)?)
}

/// As [`cluster`], for rows and a method that have been checked.
pub fn cluster_on(
    backend: Backend,
    rows: DescriptorsView<'_>,
    criterion: Criterion,
    method: Method,
    control: &Control,
) -> Result<Clustering, Cancelled> {
    let directions = (criterion == Criterion::AverageCosine).then(|| rows.map_rows(to_unit_length));
    let points = directions.as_ref().map_or(rows, Descriptors::view);
    let Distinct { seeds, mut links } = Distinct::find(points, control)?;
    let found = if method == Method::Partitioned {
        partitioned::run(points, seeds, criterion, backend, control)?
    } else {
        drop(directions);
        let clusters = match criterion {
            Criterion::AverageCosine => Clusters::of_directions(rows, seeds, backend),
            _ => Clusters::new(rows, seeds, criterion, backend),
        };
        match method {
            Method::Chain { slice, threshold } => chain::run(clusters, slice, threshold, control)?,
            _ => fast_rnn::run(clusters, control)?,
        }
    };
    links.extend(found.links);
    control.check()?;
    Ok(Clustering {
        tree: Dendrogram::from_links(rows.rows(), links, criterion),
        distances: found.distances,
    })
}
