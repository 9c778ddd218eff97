//! Building a tree: a hierarchy is divided into leaves, and nodes are put above them.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::hierarchy::{Hierarchy, Layout};
use super::leaf::{Entry, Leaf};
use super::node::{self, Child, Node};
use super::tree::{LbTree, Parent};
use crate::batches::batch_len;
use crate::control::{Cancelled, Control};
use crate::descriptors::Points;
use crate::index::quantize::{LeadingCoordinates, PointCoordinates, ProjectedPoint, Projection};
use crate::key_rule::KeyRule;
use crate::simd::{LANES, MAX_PANELS};
use crate::tuning::{LEAF_BYTES, MAX_LEAF_VALUES, PRUNABLE_LEAF, PRUNABLE_SCATTER};

impl LbTree {
    /// Builds a tree over the points `ids`, of which there is at least one.
    pub fn build(
        projection: Arc<Projection>,
        rule: KeyRule,
        points: &impl Points,
        ids: &[u32],
        layout: Layout,
        control: &Control,
    ) -> Result<Self, Cancelled> {
        // From here on a point is known by its position in `ids`.
        let leading = &projection.apply_to_all(points, ids, control)?;
        let weights: Vec<f32> =
            ids.iter().map(|&id| projection.scale_weight(rule, points.weight(id))).collect();
        let hierarchy = &Hierarchy::new(leading, layout, projection.backend, control)?;
        let (ranges, prunable): (Vec<_>, Vec<_>) =
            leaf_ranges(&projection, leading, hierarchy).into_iter().unzip();

        let make_leaf = |scratch: &mut Vec<ProjectedPoint>, range: &Range<usize>| {
            control.check()?;
            let members = &hierarchy.order[range.clone()];
            scratch.resize_with(scratch.len().max(members.len()), ProjectedPoint::default);
            let entries = members.iter().zip(scratch).map(|(&member, point)| {
                let id = ids[member as usize];
                projection.centre(points.point(id), point);
                let coordinates =
                    PointCoordinates { leading: leading.get(member), ..point.coordinates() };
                Entry { id, weight: weights[member as usize], coordinates }
            });
            Ok(Leaf::new(&projection, rule, &entries.collect::<Vec<_>>()))
        };
        let leaves = ranges.par_iter().with_min_len(4).map_init(Vec::new, make_leaf);
        let leaves = leaves.collect::<Result<_, _>>()?;

        let NodePlan { nodes, node_parents, leaf_parents } = NodePlan::new(hierarchy, &ranges);
        let make_node = |children: &Vec<(Child, Range<usize>)>| {
            let members =
                |(child, range): &(Child, Range<usize>)| (*child, &hierarchy.order[range.clone()]);
            let children: Vec<_> = children.iter().map(members).collect();
            control.check().map(|()| Node::new(leading, &weights, rule, &children))
        };
        let nodes = nodes.par_iter().with_min_len(2).map(make_node).collect::<Result<_, _>>()?;
        Ok(Self { projection, rule, nodes, leaves, prunable, node_parents, leaf_parents })
    }

    /// The most memory that fitting a projection and building a tree take, beyond what grows with
    /// the points.
    pub fn working_memory(count: usize, dim: usize) -> u64 {
        /// Threads beyond these are left to the slack in the share of each point.
        const LEAVES_AT_ONCE: u64 = 8;
        let full_leaf = (MAX_PANELS * LANES * dim) as u64;
        let in_leaves = match count <= MAX_PANELS * LANES {
            true => full_leaf,
            false => LEAVES_AT_ONCE * full_leaf.min(MAX_LEAF_VALUES),
        };
        Projection::peak_memory(count, dim).max(4 * in_leaves.min(count as u64 * dim as u64))
    }
}

/// The positions of each leaf, and whether it is prunable. The hierarchy is divided into blocks as
/// large as a leaf can be, and those where bounds prune well into small leaves.
fn leaf_ranges(
    projection: &Projection,
    leading: &LeadingCoordinates,
    hierarchy: &Hierarchy,
) -> Vec<(Range<usize>, bool)> {
    let all = 0..leading.len();
    let panel_values = (LANES * projection.dim()) as u64;
    let panels = match projection.coarse {
        _ if leading.axes == 0 => return vec![(all, false)],
        Some(_) => batch_len(MAX_LEAF_VALUES, panel_values, 1..=MAX_PANELS),
        None => {
            let fewest = batch_len(MAX_LEAF_VALUES, panel_values, 1..=4);
            batch_len(LEAF_BYTES, panel_values, fewest..=MAX_PANELS)
        }
    };
    // The sum of squared distances from the mean.
    let scatter = |range: &Range<usize>| {
        let points = &hierarchy.order[range.clone()];
        let mean = node::mean(leading, points);
        let gap =
            |&point: &u32| node::squared_distance(&mean, &node::prefix(leading.values(point)));
        points.iter().map(gap).sum::<f32>()
    };
    let divide = |block: Range<usize>| {
        let small = hierarchy.pieces(block.clone(), PRUNABLE_LEAF);
        if small.iter().map(scatter).sum::<f32>() < PRUNABLE_SCATTER * scatter(&block) {
            small.into_iter().map(|range| (range, true)).collect()
        } else {
            vec![(block, false)]
        }
    };
    hierarchy
        .pieces(all, panels * LANES)
        .into_par_iter()
        .with_min_len(4)
        .flat_map_iter(divide)
        .collect()
}

/// Which positions of the hierarchy each node's children cover.
struct NodePlan {
    nodes: Vec<Vec<(Child, Range<usize>)>>,
    node_parents: Vec<Parent>,
    leaf_parents: Vec<Parent>,
}

impl NodePlan {
    /// Goes down from the root, halving each node's largest part until it has 16.
    fn new(hierarchy: &Hierarchy, leaves: &[Range<usize>]) -> Self {
        let leaf_at = |position: usize| leaves.partition_point(|leaf| leaf.start < position);
        let leaves_in = |range: &Range<usize>| leaf_at(range.end) - leaf_at(range.start);
        let mut plan = Self {
            nodes: Vec::new(),
            node_parents: vec![Parent::default()],
            leaf_parents: vec![Parent::default(); leaves.len()],
        };
        let mut spans = Vec::from_iter(std::iter::once(0..hierarchy.order.len()));
        while let Some(span) = spans.get(plan.nodes.len()) {
            // Parts of up to 16 leaves each stay whole, so that the lowest nodes are full.
            let whole = if leaves_in(span) > LANES { LANES } else { 1 };
            let mut parts = vec![span.clone()];
            while parts.len() < LANES
                && let Some(at) = (0..parts.len()).max_by_key(|&at| leaves_in(&parts[at]))
                && leaves_in(&parts[at]) > whole
            {
                let halves = hierarchy.divide(parts[at].clone());
                parts.splice(at..=at, halves);
            }
            let mut children = Vec::with_capacity(parts.len());
            for (part, lane) in parts.into_iter().zip(0..) {
                let parent = Parent { node: plan.nodes.len() as u32, lane };
                let child = if leaves_in(&part) == 1 {
                    plan.leaf_parents[leaf_at(part.start)] = parent;
                    Child::Leaf(leaf_at(part.start) as u32)
                } else {
                    plan.node_parents.push(parent);
                    spans.push(part.clone());
                    Child::Node(spans.len() as u32 - 1)
                };
                children.push((child, part));
            }
            plan.nodes.push(children);
        }
        plan
    }
}
