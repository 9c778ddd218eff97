//! Holds every back end that this CPU has to the portable one, and that to plain arithmetic.

use proptest::prelude::*;

use super::*;
use crate::descriptors::Row;
use crate::key_rule::KeyRule;
use crate::testing::{Cloud, Random, plain_squared_distance, seeded};

fn portable() -> Backend {
    Backend::available().pop().unwrap()
}

/// Extreme codes are common, since those are what would saturate.
fn quad(random: &mut Random) -> i32 {
    i32::from_ne_bytes([(); 4].map(|()| (random.normal() * 150.0).clamp(-127.0, 127.0) as i8 as u8))
}

fn line(random: &mut Random) -> Codes {
    let mut line = Codes::default();
    (0..LANES).for_each(|lane| line.set(lane, quad(random), 128));
    line
}

fn codes(quads: &[i32]) -> impl Iterator<Item = i32> {
    quads.iter().flat_map(|quad| quad.to_ne_bytes()).map(|code| i32::from(code as i8))
}

fn lane_codes(lines: &[Codes], lane: usize) -> impl Iterator<Item = i32> {
    lines.iter().flat_map(move |line| line.0[lane]).map(|code| i32::from(code) - 128)
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn distances_are_the_same_bits_in_every_type_and_back_end(cloud in Cloud::any(), dim in 1..200_usize, seed: u64) {
        let rows = cloud.rows(3, dim, seed);
        let floats = rows.to_floats();
        let (a, b) = (&floats[..dim], &floats[2 * dim..]);
        let doubles: Vec<f64> = a.iter().map(|&value| value.into()).collect();
        let expected = portable().squared_distance(Row::Floats(a), Row::Floats(b));
        prop_assert!((expected - plain_squared_distance(a, b)).abs() <= 1e-13 * expected);
        for backend in Backend::available() {
            for a in [rows.view().row(0), Row::Floats(a), Row::Doubles(&doubles)] {
                prop_assert_eq!(backend.squared_distance(a, rows.view().row(2)), expected);
                prop_assert_eq!(backend.squared_distance(Row::Floats(b), a), expected);
            }
        }
    }

    #[test]
    fn the_fine_filter_passes_exactly_the_codes_within_the_limit(panels in 1..20_usize, quads in 1..40_usize, seed: u64) {
        let random = &mut Random::new(seed);
        let lines: Vec<Codes> = (0..panels * quads).map(|_| line(random)).collect();
        let query: Vec<i32> = (0..quads).map(|_| quad(random)).collect();
        let header = |(lines, panel): (&[Codes], u32)| PanelHeader {
            sums_of_squares: Ints(std::array::from_fn(|lane| lane_codes(lines, lane).map(|code| code * code).sum())),
            errors: Floats::default(),
            weights: Floats::default(),
            ids: std::array::from_fn(|lane| panel * LANES as u32 + lane as u32),
        };
        let headers: Vec<_> = lines.chunks(quads).zip(0..).map(header).collect();
        let (sum_of_codes, sum_of_squares) = (codes(&query).sum(), codes(&query).map(|code| code * code).sum());
        let rounding = &Quantised { sum_of_codes, sum_of_squares, rescale: 1.0, ..Quantised::default() };
        let probe = KeyBounder { rule: KeyRule::Additive, weight: 0.0, abs_error: 0.0, rel_error_factor: 1.0 };
        let distance = |id: u32| -> i32 {
            let lines = &lines[id as usize / LANES * quads..][..quads];
            lane_codes(lines, id as usize % LANES).zip(codes(&query)).map(|(a, b)| (a - b).pow(2)).sum()
        };
        // The filter drops the lowest bit of a distance.
        let (chosen, limit) = (random.below(1 << (2 * panels)) as u64, distance(0) | 1);
        for backend in Backend::available() {
            // With 512-bit registers, either half of a panel brings the other.
            let is_chosen = |id: u32| chosen >> (id / 8) & 1 == 1 || (backend.name().starts_with("avx512") && chosen >> ((id / 8) ^ 1) & 1 == 1);
            let expected: Vec<u32> = (0..(panels * LANES) as u32).filter(|&id| is_chosen(id) && distance(id) <= limit).collect();
            let shift = backend.code_formats().0.wrapping_sub(128);
            let stored = lines.iter().map(|line| Codes(line.0.map(|quad| quad.map(|code| code.wrapping_add(shift)))));
            let leaf = FinePanels { headers: headers.clone(), codes: stored.collect(), step: 1.0 };
            let (mut hits, mut best) = (Hits::default(), Vec::new());
            let query = FineQuery { codes: &query, quantised: rounding, bounder: &probe, limit: limit as f32, owner: 3 };
            backend.fine_filter(&leaf, chosen, &query, &mut hits);
            prop_assert_eq!(hits.ids(), &expected[..], "{}", backend.name());
            prop_assert!(hits.owners().iter().all(|&owner| owner == 3));
            let any_left = backend.take_best(&mut hits, 0, limit as f32, 4, &mut best);
            prop_assert!(best.len() >= expected.len().min(4) && any_left == (best.len() < expected.len()));
            let worst = best.iter().map(|&id| distance(id) / 2).max();
            prop_assert!(expected.iter().all(|id| best.contains(id) || Some(distance(*id) / 2) > worst));
        }
    }

    #[test]
    fn the_coarse_filter_passes_exactly_the_panels_that_reach_both_floors(
        panels in 1..=32_usize, queries in 1..45_usize, quads in prop::sample::select(&[4, 8, 16][..]), seed: u64,
    ) {
        for backend in Backend::available() {
            let (random, offset) = (&mut Random::new(seed), backend.code_formats().1.offset);
            // Points far outside the cube get the largest codes, which are what would overflow.
            let grid = Grid { centre: vec![Floats::default(); quads / 4], steps_per_unit: 1.0 };
            let mut point = || {
                let mut query = CoarseQuery::default();
                let (centre, scale) = (random.normal() * 100.0, random.uniform() * 150.0);
                for level in 0..2 {
                    let block = |_| Floats([(); LANES].map(|()| (centre + random.normal() * scale) as f32));
                    let values: Vec<Floats> = (0..quads / 4).map(block).collect();
                    let codes = bytemuck::cast_slice_mut(&mut query.quads[level * quads..]);
                    query.starts[level] = backend.quantise_coarsely(&values, &grid, codes).0.start;
                }
                query
            };
            let points: Vec<CoarseQuery> = (0..panels * LANES).map(|_| point()).collect();
            let mut queries: Vec<CoarseQuery> = (0..queries).map(|_| point()).collect();
            let mut lines = [(); 2].map(|()| vec![Codes::default(); panels * (quads + 1)]);
            for (at, point) in points.iter().enumerate() {
                for (quad, &codes) in point.quads[..2 * quads].iter().enumerate() {
                    lines[quad / quads][at / LANES * (quads + 1) + 1 + quad % quads].set(at % LANES, codes, offset);
                }
            }
            let dot = |a: &CoarseQuery, b: &CoarseQuery, levels: usize| -> i32 {
                codes(&a.quads[..levels * quads]).zip(codes(&b.quads)).map(|(a, b)| a * b).sum()
            };
            for query in &mut queries {
                // Floors that some panel only just reaches.
                let mut best = |levels| {
                    let panel = &points[random.below(panels) * LANES..][..LANES];
                    panel.iter().map(|point| dot(query, point, levels)).max().unwrap()
                };
                query.floors = [best(1), best(2)];
            }
            let reaches = |query: &CoarseQuery, points: &[CoarseQuery], level: usize| {
                points.iter().any(|point| dot(query, point, level + 1) >= query.floors[level])
            };
            let passes = |query, half: usize| {
                reaches(query, &points[half / 2 * LANES..][..LANES], 0) && reaches(query, &points[half * 8..][..8], 1)
            };
            let bits = |query| (0..2 * panels).map(|half| u64::from(passes(query, half)) << half).sum();
            let expected: Vec<u64> = queries.iter().map(bits).collect();
            let levels = CoarseLevels { lines: [&lines[0], &lines[1]], panels, quads, weighted: None };
            let mut found = vec![u64::MAX; queries.len()];
            backend.coarse_filter(&levels, &queries.iter().collect::<Vec<_>>(), &mut CoarseScratch::default(), &mut found);
            prop_assert_eq!(&found, &expected, "{}", backend.name());
        }
    }
}

/// Lets a run under an emulator prove that it reached the back end that it was meant for.
#[test]
fn the_back_end_that_is_asked_for_is_in_use() {
    let fastest = Backend::available()[0].name().to_owned();
    assert_eq!(Backend::active().name(), std::env::var("VISWORD_KERNELS").unwrap_or(fastest));
}
