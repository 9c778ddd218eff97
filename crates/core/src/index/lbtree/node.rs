//! An inner node: the balls and bounding boxes of up to sixteen children, side by side.

use crate::bounds::RADIUS_FACTOR;
use crate::index::quantize::LeadingCoordinates;
use crate::key_rule::KeyRule;
use crate::simd::{Children, Floats, LANES};
use crate::tuning::NODE_LEVEL_SHARE;

/// The most coordinates of a ball, and of a bounding box.
pub const MAX_BALL_AXES: usize = 32;
const MAX_BOX_AXES: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Child {
    Node(u32),
    Leaf(u32),
}

pub struct Node {
    /// The balls are on the first 2^l coordinates, where l is this node's level.
    pub regions: Children,
    pub children: [Child; LANES],
    pub count: usize,
}

/// The leading coordinates that nodes look at, padded with zeros.
pub type Prefix = [f32; MAX_BALL_AXES];

/// A point that a child must enclose.
#[derive(Clone, Copy)]
pub struct Member {
    pub prefix: Prefix,
    pub abs_error: f32,
    pub weight: f32,
}

#[inline]
pub fn prefix(leading: &[f32]) -> Prefix {
    match leading.first_chunk() {
        Some(prefix) => *prefix,
        None => std::array::from_fn(|axis| leading.get(axis).copied().unwrap_or(0.0)),
    }
}

pub fn mean(leading: &LeadingCoordinates, points: &[u32]) -> Prefix {
    let mut sums = [0.0; MAX_BALL_AXES];
    for &point in points {
        for (sum, value) in sums.iter_mut().zip(prefix(leading.values(point))) {
            *sum += value;
        }
    }
    sums.map(|sum| sum / points.len() as f32)
}

#[inline]
pub fn squared_distance(a: &Prefix, b: &Prefix) -> f32 {
    let mut sums = [0.0; 4];
    for axis in 0..MAX_BALL_AXES {
        sums[axis % 4] += (a[axis] - b[axis]).powi(2);
    }
    sums.iter().sum()
}

impl Node {
    /// A node above `children`, each given with its points. `weights` has one for every point.
    pub fn new(
        leading: &LeadingCoordinates,
        weights: &[f32],
        rule: KeyRule,
        children: &[(Child, &[u32])],
    ) -> Self {
        let means: Vec<Prefix> = children.iter().map(|(_, points)| mean(leading, points)).collect();
        // Every lane starts out empty, and so infinitely far from any query.
        let empty_box = [f32::MAX, f32::MIN].map(|side| Floats([side; LANES]));
        let regions = Children {
            radii: Floats([f32::NEG_INFINITY; LANES]),
            weights: Floats::default(),
            means: vec![Floats([f32::MAX; LANES]); ball_axes(&means)],
            boxes: vec![empty_box; leading.axes.next_multiple_of(2).min(MAX_BOX_AXES)],
        };
        let mut node = Self { regions, children: [Child::Leaf(0); LANES], count: children.len() };
        for (lane, (&(child, points), mean)) in children.iter().zip(&means).enumerate() {
            node.children[lane] = child;
            for (block, &value) in node.regions.means.iter_mut().zip(mean) {
                block.0[lane] = value;
            }
            node.regions.weights.0[lane] = weights[points[0] as usize];
            let member = |&point: &u32| Member {
                prefix: prefix(leading.values(point)),
                abs_error: leading.get(point).abs_error,
                weight: weights[point as usize],
            };
            node.enclose(lane, rule, points.iter().map(member));
        }
        node
    }

    /// Grows a child's ball and box to hold `members`, wherever within their errors they lie.
    pub fn enclose(&mut self, lane: usize, rule: KeyRule, members: impl Iterator<Item = Member>) {
        let Children { radii, weights, means, boxes } = &mut self.regions;
        let mean: Prefix =
            std::array::from_fn(|axis| means.get(axis).map_or(0.0, |block| block.0[lane]));
        // Multiplying by this zeroes the axes that the ball does not have.
        let mask: Prefix = std::array::from_fn(|axis| f32::from(axis < means.len()));
        let (mut lows, mut highs) = ([f32::MAX; MAX_BOX_AXES], [f32::MIN; MAX_BOX_AXES]);
        for Member { prefix, abs_error, weight } in members {
            let distance =
                squared_distance(&mean, &std::array::from_fn(|axis| prefix[axis] * mask[axis]))
                    .sqrt();
            radii.0[lane] = radii.0[lane].max((distance + abs_error) * RADIUS_FACTOR);
            weights.0[lane] = rule.bounding_weight(weights.0[lane], weight);
            lows = std::array::from_fn(|axis| lows[axis].min(prefix[axis] - abs_error));
            highs = std::array::from_fn(|axis| highs[axis].max(prefix[axis] + abs_error));
        }
        for (axis, [low, high]) in boxes.iter_mut().enumerate() {
            low.0[lane] = low.0[lane].min(lows[axis]);
            high.0[lane] = high.0[lane].max(highs[axis]);
        }
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.regions.means) + size_of_val(&*self.regions.boxes)
    }
}

/// The fewest coordinates, a power of two, that tell the children's `means` apart.
fn ball_axes(means: &[Prefix]) -> usize {
    let along =
        |axis: usize| means.iter().map(|mean| (mean[axis] - means[0][axis]).powi(2)).sum::<f32>();
    let along: Prefix = std::array::from_fn(along);
    let differences = |axes: usize| along[..axes].iter().sum::<f32>();
    let wanted = NODE_LEVEL_SHARE * differences(MAX_BALL_AXES);
    [2, 4, 8, 16].into_iter().find(|&axes| differences(axes) >= wanted).unwrap_or(MAX_BALL_AXES)
}
