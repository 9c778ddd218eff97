//! What a build measures about its words.

use serde::{Deserialize, Serialize};

use crate::index::Metric;

/// What a build measured.
#[cfg_attr(
    not(feature = "utoipa"),
    doc = "
```
# use visword_core::*;
let stats = Vocabulary::builder().words(2).build(DescriptorsView::from_bytes(1, &[0, 2, 9, 11])?)?.stats;
assert_eq!((stats.sizes.max, stats.mean_squared_error, stats.imbalance), (2, 1.0, 1.0));
# Ok::<(), Error>(())
```"
)]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
pub struct Stats {
    /// The rows in a word.
    #[cfg_attr(feature = "utoipa", schema(inline))]
    pub sizes: Sizes,
    /// From a training row to its nearest word; under `hamming`, the mean number of differing bits,
    /// and under `cosine` the mean of 1 − cos.
    pub mean_squared_error: f64,
    /// 1 for words of one size; the factor by which unequal sizes slow an inverted index.
    pub imbalance: f64,
    /// Distances computed in full while clustering.
    pub distances_computed: u64,
    /// The refining passes that were made. Absent for a build by an earlier release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passes: Option<usize>,
    /// Where the time went.
    #[cfg_attr(feature = "utoipa", schema(inline))]
    pub seconds: Seconds,
}

/// The uploaded rows that have a word as their label.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
pub struct Sizes {
    /// In the smallest word.
    pub min: usize,
    /// In the median word.
    pub median: f64,
    /// In the largest word.
    pub max: usize,
    /// Words of one row.
    pub singletons: usize,
    /// Whether these and `imbalance` come from the build's last assignment of its training rows,
    /// since the labels themselves are looked up only on request.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

/// The time of each phase.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[expect(missing_docs, reason = "each field is a `Phase`")]
pub struct Seconds {
    pub preparing: f64,
    pub clustering: f64,
    pub cutting: f64,
    pub refining: f64,
    pub indexing: f64,
}

impl Sizes {
    pub(super) fn of(sizes: &[usize], estimated: bool) -> Self {
        let mut sorted = sizes.to_vec();
        sorted.sort_unstable();
        let last = sorted.len() - 1;
        Self {
            min: sorted[0],
            median: (sorted[last / 2] + sorted[last.div_ceil(2)]) as f64 / 2.0,
            max: sorted[last],
            singletons: sorted.iter().filter(|&&size| size == 1).count(),
            estimated,
        }
    }
}

/// The mean of the squared distances. Differing bits and 1 − cos are squared distances already.
pub(super) fn mean_error(distances: &[f64], metric: Metric) -> f64 {
    let power = if metric == Metric::L2 { 2 } else { 1 };
    distances.iter().map(|distance| distance.powi(power)).sum::<f64>() / distances.len() as f64
}

pub(super) fn imbalance(sizes: &[usize]) -> f64 {
    let total = sizes.iter().sum::<usize>() as f64;
    sizes.len() as f64 * sizes.iter().map(|&size| (size as f64 / total).powi(2)).sum::<f64>()
}
