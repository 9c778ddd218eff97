//! Makes the lowest merges of a small set, chosen on its full matrix of distances.

use std::ops::RangeInclusive;

use crate::cluster::clusters::Clusters;
use crate::dense;
use crate::linkage::sort_links;
use crate::tuning::MIN_HEIGHT_JUMP;

/// Makes the lowest merges among clusters that have not merged yet, until the fewest `survivors`
/// are left. It stops sooner, within that range, where the heights jump. Returns the number of
/// distances computed.
pub fn reduce(clusters: &mut Clusters<'_>, survivors: RangeInclusive<usize>) -> u64 {
    let count = clusters.slots();
    let sizes: Vec<u32> = (0..count as u32).map(|slot| clusters.size(slot)).collect();
    let links = dense::merge_all(clusters, &sizes, clusters.criterion.key_rule(), clusters.backend);
    let order = sort_links(count, &links).order;
    let (fewest, most) =
        ((count - survivors.end().min(&count)).max(1), count.saturating_sub(*survivors.start()));
    // A jump means that separate clusters come next, and their other parts may lie in other cells.
    let jump = (fewest..most).find(|&at| order[at].0 > MIN_HEIGHT_JUMP * order[at - 1].0);
    for &(_, position) in &order[..jump.unwrap_or(most)] {
        let link = links[position as usize];
        clusters.merge(link.low, link.high);
    }
    (count * (count - 1) / 2) as u64
}
