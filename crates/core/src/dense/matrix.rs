//! The tree of a small set, chosen on the full matrix of its keys.

use bytemuck::{cast_slice, cast_slice_mut};

use super::frame::Frame;
use crate::descriptors::{Points, Row};
use crate::key_rule::KeyRule;
use crate::linkage::Link;
use crate::simd::{Backend, Floats, Ints, KeyMatrix, LANES, MAX_KEY, Table};

/// Every merge of the points `0..sizes.len()`, children first. Their distances are in no stated unit.
pub fn merge_all(
    points: &impl Points,
    sizes: &[u32],
    rule: KeyRule,
    backend: Backend,
) -> Vec<Link> {
    let (count, blocks) = (sizes.len(), sizes.len().div_ceil(LANES));
    let rows: Vec<Row<'_>> = (0..count as u32).map(|id| points.point(id)).collect();
    let stride = blocks | 1;
    let (mut keys, squared_unit) = Frame::run([&rows, &[]], backend, |frame| {
        let mut table = Table::default();
        frame.fill(&rows, &mut table, &mut Vec::new(), backend);
        let mut distances: Vec<Floats> = bytemuck::zeroed_vec(blocks * LANES * stride);
        backend.all_distances(
            &table,
            &mut vec![Ints::default(); table.width],
            stride,
            &mut distances,
        );
        let to_nearest = |point: usize| {
            let row: &[f32] = cast_slice(&distances[point * stride..][..blocks]);
            let others = row[..point].iter().chain(&row[point + 1..count]);
            f32::from_bits(
                others.fold(f32::MAX.to_bits(), |least, distance| distance.to_bits().min(least)),
            )
        };
        let nearest = (0..count).step_by(count.div_ceil(LANES)).map(to_nearest).collect();
        ((distances, frame.squared_unit()), nearest)
    });

    let weight_unit = if rule == KeyRule::Additive { squared_unit } else { 1.0 };
    let weight = |id| (points.weight(id) / weight_unit).min(f64::from(MAX_KEY) / 4.0) as f32;
    let weights: Vec<f32> = (0..count as u32).map(weight).collect();
    let is_weighted = weights.iter().any(|&weight| weight > 0.0);
    for (point, (row, own)) in keys.chunks_exact_mut(stride).zip(&weights).enumerate() {
        let row: &mut [f32] = cast_slice_mut(row);
        if is_weighted {
            for (key, other) in row.iter_mut().zip(&weights) {
                *key = match rule {
                    KeyRule::Additive => *key + (own + other),
                    KeyRule::Ward => (*key / (own + other)).min(MAX_KEY),
                };
            }
        }
        row[point] = f32::MAX;
    }

    let mut matrix =
        KeyMatrix { rule, count, stride, keys, sizes: vec![Floats([1.0; LANES]); blocks] };
    for (lane, &size) in cast_slice_mut::<_, f32>(&mut matrix.sizes).iter_mut().zip(sizes) {
        *lane = size as f32;
    }
    let mut merges = Vec::with_capacity(count);
    backend.merge_all(&mut matrix, &mut merges);
    merges.into_iter().map(|(low, high, key)| Link { distance: key.into(), low, high }).collect()
}
