//! Searches against a plain loop over all images, and geometry against known maps.

mod outlier_keypoints;

use std::collections::{BTreeMap, BTreeSet};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use visword_core::descriptors::Keypoint;
use visword_core::vocabulary::{BuildOptions, Metric, Normalize};
use visword_core::{Control, Descriptors, Limits, Vocabulary};

use super::parts::*;
use super::*;
use crate::signature::Signer;
use crate::tuning::{MAX_HELD_HITS, QUERY_WORDS, kernel};

type Images = BTreeMap<String, Descriptors>;

struct Photos(ChaCha8Rng);

impl Photos {
    fn new() -> Self {
        let seed = std::env::var("VISWORD_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    fn unit(&mut self) -> f32 {
        (self.0.next_u32() >> 8) as f32 / (1 << 24) as f32
    }

    fn photo(&mut self, rows: usize, dim: usize) -> Descriptors {
        let values = (0..rows * dim).map(|_| self.0.next_u32() as u8).collect();
        let keypoint = |_| [640.0, 480.0, 8.0, 6.0].map(|most| 0.1 + most * self.unit()).into();
        let keypoints = (0..rows).map(keypoint).collect();
        Descriptors::from_bytes(dim, values).unwrap().with_keypoints(keypoints).unwrap()
    }

    fn many(&mut self, count: usize, rows: usize, dim: usize) -> Images {
        (0..count).map(|at| (format!("{at:03}"), self.photo(rows + at % 7, dim))).collect()
    }

    /// Every other row of `photo` with its low bits changed, seen through `map`, among as many new rows.
    fn view(&mut self, photo: &Descriptors, map: [[f32; 3]; 2]) -> Descriptors {
        let mut values = photo.to_floats();
        let mut keypoints = photo.keypoints().unwrap().unwrap().to_vec();
        let [[a, b, c], [d, e, f]] = map;
        for (at, (row, it)) in values.chunks_mut(photo.dim()).zip(&mut keypoints).enumerate() {
            let noise = if at % 2 == 0 { 0x11 } else { 0xff };
            row.iter_mut().for_each(|value| {
                *value = f32::from(*value as u8 ^ (self.0.next_u32() as u8 & noise))
            });
            let (x, y) = (a * it.x + b * it.y + c, d * it.x + e * it.y + f);
            *it = Keypoint {
                x,
                y,
                scale: it.scale * (a * e - b * d).sqrt(),
                angle: it.angle + d.atan2(a),
            };
        }
        Descriptors::from_floats(photo.dim(), values).unwrap().with_keypoints(keypoints).unwrap()
    }
}

const SAME: [[f32; 3]; 2] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

fn features(images: &Images) -> Vec<Features<'_>> {
    images.iter().map(|(name, rows)| Features::one(name, rows).unwrap()).collect()
}

fn collection(images: &Images, options: BuildOptions) -> Collection {
    // Random bytes look like packed bits, so they need an explicit metric.
    let metric = options.metric.or(Some(Metric::L2));
    let mut collection = Collection::new(BuildOptions { metric, ..options }).unwrap();
    collection.add_all(&features(images)).unwrap();
    collection
}

/// Each row's signature under each of its `k` nearest words.
fn signed(vocabulary: &Vocabulary, rows: &Descriptors, k: usize) -> Vec<(u32, u128)> {
    let signer = Signer::new(vocabulary);
    let of_row = |row: std::borrow::Cow<'_, [f32]>| {
        let (found, mut row) =
            (vocabulary.nearest(&row, Limits::nearest(k)).unwrap(), row.into_owned());
        vocabulary.normalize(&mut row);
        found
            .iter()
            .map(|it| (it.word, signer.sign(&row, it.word, &mut signer.scratch())))
            .collect::<Vec<_>>()
    };
    rows.float_rows().flat_map(of_row).collect()
}

fn plain_scores(
    vocabulary: &Vocabulary,
    images: &Images,
    query: &Descriptors,
) -> BTreeMap<String, f64> {
    let words = |signed: &[(u32, u128)]| signed.iter().map(|it| it.0).collect::<BTreeSet<_>>();
    let stored: Vec<_> = images.values().map(|rows| signed(vocabulary, rows, 1)).collect();
    let stored_words: Vec<_> = stored.iter().map(|image| words(image)).collect();
    let idf = |word: &u32| {
        let holders = stored_words.iter().filter(|image| image.contains(word)).count();
        ((images.len() + 1) as f64 / holders.max(1) as f64).ln()
    };
    let (own, probes) =
        (words(&signed(vocabulary, query, 1)), signed(vocabulary, query, QUERY_WORDS));
    let mean_idf = own.iter().map(idf).sum::<f64>() / own.len() as f64;
    let score = |image: &Vec<(u32, u128)>| {
        let mut best = BTreeMap::<u32, f32>::new();
        for (&(word, a), &(_, b)) in probes
            .iter()
            .flat_map(|a| image.iter().map(move |b| (a, b)))
            .filter(|(a, b)| a.0 == b.0)
        {
            let best = best.entry(word).or_default();
            *best = best.max(kernel((a ^ b).count_ones()));
        }
        let sum: f64 = best.iter().map(|(word, &best)| idf(word) * f64::from(best)).sum();
        sum / mean_idf / ((own.len() * words(image).len()) as f64).sqrt()
    };
    images.keys().cloned().zip(stored.iter().map(score)).filter(|(_, score)| *score > 0.0).collect()
}

#[test]
fn scores_are_those_of_a_plain_loop_after_any_changes() {
    let kinds = [
        (128, None, Some(Normalize::Rootsift)),
        (32, Some(Metric::Hamming), None),
        (5, None, None),
        (300, Some(Metric::Cosine), None),
    ];
    for (dim, metric, normalize) in kinds {
        let mut photos = Photos::new();
        let mut images = photos.many(12, 90, dim);
        let mut collection =
            collection(&images, BuildOptions { metric, normalize, ..Default::default() });
        for step in 0..60 {
            let name = format!("{:03}", photos.0.next_u32() % 40);
            if step % 4 == 3 {
                assert_eq!(collection.remove(&name), images.remove(&name).is_some());
            } else {
                let rows = photos.photo(step * 3 % 100, dim);
                assert_eq!(
                    collection.add(&name, &rows).unwrap(),
                    images.insert(name, rows).is_none()
                );
            }
        }
        assert!(collection.index.segments.len() < 16 && collection.names().eq(images.keys()));
        let query = photos.view(images.values().max_by_key(|rows| rows.rows()).unwrap(), SAME);
        let expected = plain_scores(collection.vocabulary().unwrap(), &images, &query);
        let options = SearchOptions { k: Some(100), verify: Some(0), points: None };
        let found = collection.search(&query, options).unwrap();
        assert!(found.len() == expected.len() && found.is_sorted_by(|a, b| a.score >= b.score));
        for ImageMatch { image, score, inliers, .. } in found {
            assert!(
                (f64::from(score) / expected[&image] - 1.0).abs() < 1e-4 && inliers.is_none(),
                "{dim}: {image}"
            );
        }
    }
}

#[test]
fn answers_do_not_depend_on_the_segments() {
    let mut photos = Photos::new();
    // With two words of two columns, one segment has more hits than are held, and each image more
    // than are verified.
    for (words, dim, rows) in [(40, 16, 60), (2, 2, 270)] {
        let mut images = photos.many(30, rows, dim);
        images.insert("twin".into(), images["007"].clone());
        let whole = collection(&images, BuildOptions { words: Some(words), ..Default::default() });
        assert!(words > 2 || rows * whole.rows() / 4 > 2 * MAX_HELD_HITS);
        let mut pieces = Collection::with_vocabulary(whole.vocabulary().unwrap().clone());
        for (name, image) in images.iter().rev() {
            pieces.add(name, &photos.photo(20, dim)).unwrap();
            pieces.add(name, image).unwrap();
        }
        assert!(whole.index.segments.len() == 1 && pieces.index.segments.len() > 1);
        let query = photos.view(&images["007"], SAME);
        let options = SearchOptions { k: Some(20), verify: Some(8), points: Some(true) };
        let json = |collection: &Collection| {
            serde_json::to_string(&collection.search(&query, options).unwrap()).unwrap()
        };
        assert_eq!(json(&whole), json(&pieces));
        let found = whole.search(&query, options).unwrap();
        let twin = found.iter().position(|it| it.image == "twin").filter(|_| words > 2);
        assert!(twin.is_none_or(
            |at| found[at - 1].image == "007" && found[at - 1].score == found[at].score
        ));
    }
}

#[test]
fn the_map_from_query_to_image_is_found_with_and_without_angles() {
    let positions_only = |rows: Descriptors| {
        let bare =
            rows.keypoints().unwrap().unwrap().iter().map(|it| Keypoint::at(it.x, it.y)).collect();
        rows.with_keypoints(bare).unwrap()
    };
    let maps =
        [SAME, [[0.0, -2.0, 900.0], [2.0, 0.0, -50.0]], [[0.5, 0.15, 1e4], [-0.1, 0.35, 30.0]]];
    for (map, metric, has_angles) in
        maps.into_iter().flat_map(|map| [(map, None, true), (map, Some(Metric::Hamming), false)])
    {
        let mut photos = Photos::new();
        let mut images = photos.many(20, 400, 32);
        let query = photos.photo(400, 32);
        images.insert("view".into(), photos.view(&query, map));
        let collection = collection(&images, BuildOptions { metric, ..Default::default() });
        let query = if has_angles { query } else { positions_only(query) };
        let options = SearchOptions { points: Some(true), ..Default::default() };
        let found = collection.search(&query, options).unwrap();
        assert!(
            found[0].image == "view" && found[0].verified && found[0].inliers > Some(60),
            "{:?}",
            found[0].inliers
        );
        assert!(found[1..].iter().all(|other| !other.verified));
        let (fitted, points) = (found[0].transform.unwrap(), found[0].points.as_ref().unwrap());
        let apply = |map: [[f32; 3]; 2], x: f32, y: f32| map.map(|[a, b, c]| a * x + b * y + c);
        let gap = |[x, y]: [f32; 2], [u, v]: [f32; 2]| (x - u).hypot(y - v);
        assert!(
            [(0.0, 0.0), (640.0, 480.0)]
                .iter()
                .all(|&(x, y)| gap(apply(map, x, y), apply(fitted, x, y)) < 3.0)
        );
        let exact =
            points.iter().filter(|&&[x, y, u, v]| gap(apply(map, x, y), [u, v]) < 0.1).count();
        assert!(Some(points.len()) == found[0].inliers && exact * 10 > points.len() * 9);
    }
}

#[test]
fn rows_in_other_places_or_without_keypoints_are_found_but_not_verified() {
    let mut photos = Photos::new();
    let images = photos.many(5, 300, 64);
    let collection = collection(&images, BuildOptions::default());
    let elsewhere = photos.photo(images["002"].rows(), 1).keypoints().unwrap().unwrap().to_vec();
    let best =
        |query: Descriptors| collection.search(&query, Default::default()).unwrap().remove(0);
    let shuffled = best(images["002"].clone().with_keypoints(elsewhere).unwrap());
    assert!(shuffled.image == "002" && !shuffled.verified && shuffled.inliers < Some(10));
    let bare = best(images["002"].clone().without_keypoints());
    assert_eq!(
        (&bare.image[..], bare.inliers, bare.transform, bare.verified),
        ("002", None, None, false)
    );
}

#[test]
fn a_collection_answers_from_its_first_image_and_retrains_as_it_grows() {
    let (mut photos, mut collection, mut sizes) =
        (Photos::new(), collection(&Images::new(), Default::default()), BTreeSet::new());
    collection.add("blank", &Descriptors::from_bytes(0, Vec::new()).unwrap()).unwrap();
    assert!(collection.search(&photos.photo(9, 64), Default::default()).unwrap().is_empty());
    for (name, rows) in photos.many(20, 200, 64) {
        collection.add(&name, &rows).unwrap();
        let best =
            collection.search(&photos.view(&rows, SAME), Default::default()).unwrap().remove(0);
        assert!(best.image == name && best.verified);
        sizes.insert(collection.vocabulary().unwrap().len());
    }
    assert!(sizes.len() == 5 && collection.index.images() == 21, "{sizes:?}");
    collection.retrain(&BuildOptions { words: Some(7), ..Default::default() }).unwrap();
    assert_eq!(collection.vocabulary().unwrap().len(), 7);
    let same_rows = Descriptors::from_bytes(1, vec![7; 1000]).unwrap();
    assert!(Collection::default().add("flat", &same_rows).unwrap());
}

#[test]
fn a_refused_change_changes_nothing() {
    let mut photos = Photos::new();
    let images = photos.many(3, 100, 16);
    let mut collection = collection(
        &images,
        BuildOptions { normalize: Some(Normalize::Rootsift), ..Default::default() },
    );
    let bytes = |collection: &Collection| {
        let mut file = Vec::new();
        collection.write(&mut file).map(|()| file).unwrap()
    };
    let (before, large) = (bytes(&collection), photos.photo(1000, 16));
    for (name, bad, cause) in [
        ("b", photos.photo(5, 17), "17 columns"),
        ("b", Descriptors::from_floats(16, vec![-1.0; 16]).unwrap(), "negative"),
        ("000", photos.photo(5, 16), "two images"),
    ] {
        let both = [Features::one("000", &large).unwrap(), Features::one(name, &bad).unwrap()];
        assert!(collection.add_all(&both).unwrap_err().to_string().contains(cause));
    }
    assert!(collection.add("b", &large.with_bad_keypoints("why".into())).is_err());
    assert!(bytes(&collection) == before);
}

#[test]
fn a_file_gives_the_same_answers_and_any_damage_is_noticed() {
    let mut photos = Photos::new();
    let images = photos.many(12, 40, 8);
    let mut collection = collection(&images, BuildOptions::default());
    collection.remove("003");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.vwindex");
    collection.save(&path).unwrap();
    let (mut loaded, file) = (Collection::load(&path).unwrap(), std::fs::read(&path).unwrap());
    for collection in [&mut collection, &mut loaded] {
        collection.add("new", &images["003"]).unwrap();
    }
    assert_eq!(
        loaded.search_image("new", Default::default()).unwrap(),
        collection.search_image("new", Default::default()).unwrap()
    );
    assert!(is_collection(&file) && StoredIndex::read(&file[..]).unwrap().index.images() == 11);
    for at in (0..file.len()).step_by(61) {
        let mut damaged = file.clone();
        damaged[at] ^= 4;
        assert!(
            StoredIndex::read(&damaged[..]).is_err() && Collection::read(&damaged[..]).is_err()
        );
        assert!(Collection::read(&file[..at]).is_err());
    }
}

#[test]
fn pairs_join_each_image_to_its_best_and_come_once() {
    let mut photos = Photos::new();
    let mut images = photos.many(8, 150, 32);
    for (name, rows) in images.clone() {
        images.insert(format!("{name}b"), photos.view(&rows, SAME));
    }
    let collection = collection(&images, BuildOptions::default());
    let options = PairsOptions { k: Some(1), verify: None };
    let expected: Vec<_> = (0..8).map(|at| [format!("{at:03}"), format!("{at:03}b")]).collect();
    assert_eq!(collection.pairs(options).unwrap(), expected);

    let (options, mut text) = (PairsOptions { k: Some(3), verify: None }, Vec::new());
    let (vocabulary, mut shuffled) = (collection.vocabulary().unwrap(), features(&images));
    shuffled.reverse();
    let search = |take: &mut dyn FnMut(_) -> _| {
        match_all(vocabulary, &shuffled, options, &Control::new(), take)
    };
    PairsFormat::Text.write::<Error>(&mut text, search).unwrap();
    let lines: String =
        collection.pairs(options).unwrap().iter().map(|[a, b]| format!("{a} {b}\n")).collect();
    assert_eq!(String::from_utf8(text).unwrap(), lines);
    for name in ["a b", "#a", "a\u{a0}b"] {
        assert!(
            PairsFormat::Text.check(["fine", name]).is_err()
                && PairsFormat::Json.check([name]).is_ok()
        );
    }
}

#[test]
fn merges_keep_segments_few_and_rewrite_each_row_a_few_times() {
    for rows in [0, 1, 1000, 300_000] {
        let (mut sizes, mut rewritten, count) = (Vec::new(), 0, 100_000_000 / rows.max(1000));
        for _ in 0..count {
            sizes.push(SegmentSize { images: 1, rows });
            while let Some(places) = choose_merge(&sizes, MAX_SEGMENT_ROWS) {
                let merged: SegmentSize =
                    places.into_iter().rev().map(|at| sizes.swap_remove(at)).sum();
                assert!(merged.images <= MAX_SEGMENT_IMAGES && merged.rows <= MAX_SEGMENT_ROWS);
                rewritten += merged.images;
                sizes.push(merged);
            }
        }
        assert!(sizes.len() < 80 && rewritten <= 6 * count, "{rows}: {} {rewritten}", sizes.len());
    }
}

/// Stored segments hold these bits.
#[test]
fn signatures_never_change() {
    let vocabulary =
        Vocabulary::import(Descriptors::from_bytes(3, vec![1, 2, 3]).unwrap(), &Default::default())
            .unwrap();
    let signer = Signer::new(&vocabulary);
    assert_eq!(
        signer.sign(&[0.3, 7.1, 2.2], 0, &mut signer.scratch()),
        0xc3273a710d458825afb802bc0d4c8239
    );
}
