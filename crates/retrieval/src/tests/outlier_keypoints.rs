//! Keypoints far outside an image must not affect the verification of the others.

use std::collections::HashSet;
use std::sync::Arc;

use visword_core::descriptors::Keypoint;
use visword_core::vocabulary::BuildOptions;
use visword_core::{Control, Descriptors};

use super::{Images, Photos, collection};
use crate::parts::{LiveSegment, Purpose, Segment, Sketch};
use crate::spot::Canvas;
use crate::{Collection, Features, ImageMatch, SearchOptions};

const VALID_COUNT: usize = 200;
const WITH_POINTS: SearchOptions = SearchOptions { k: None, verify: None, points: Some(true) };

/// Returns an image of `VALID_COUNT` rows, and the same with one more row at each of `positions`.
fn create_images(positions: &[[f32; 2]]) -> [Descriptors; 2] {
    let image = Photos::new().photo(VALID_COUNT + positions.len(), 48);
    let mut keypoints = image.keypoints().unwrap().unwrap().to_vec();
    let valid_values = image.to_floats()[..VALID_COUNT * image.dim()].to_vec();
    let valid = Descriptors::from_floats(image.dim(), valid_values).unwrap();
    let valid = valid.with_keypoints(keypoints[..VALID_COUNT].to_vec()).unwrap();
    for (keypoint, &[x, y]) in keypoints[VALID_COUNT..].iter_mut().zip(positions) {
        *keypoint = Keypoint { x, y, ..*keypoint };
    }
    [valid, image.with_keypoints(keypoints).unwrap()]
}

fn create_collection(image: &Descriptors) -> Collection {
    collection(&Images::from([("image".into(), image.clone())]), BuildOptions::default())
}

#[track_caller]
fn assert_identity_match(matches: &[ImageMatch], min_inliers: usize, tolerance: f32) {
    let best = &matches[0];
    assert!(best.verified && best.inliers >= Some(min_inliers), "{:?} inliers", best.inliers);
    for &[x, y, u, v] in best.points.as_ref().unwrap() {
        assert!((x - u).hypot(y - v) <= tolerance, "({x}, {y}) is paired with ({u}, {v})");
    }
}

#[test]
fn outliers_in_either_image_leave_all_inliers() {
    let scattered: Vec<_> = (1..=15_u8).map(|index| [1e4 * f32::from(index), -3e4]).collect();
    let cases: [&[[f32; 2]]; 6] = [
        &[[3e3, 10.0]],
        &[[1e5, 10.0]],
        &[[10.0, -1e5]],
        &[[1e8, 1e8], [-1e8, 10.0]],
        &[[7e3, 7e3]],
        &scattered,
    ];
    for positions in cases {
        let [valid, with_outliers] = create_images(positions);
        for (stored, query) in
            [(&valid, &with_outliers), (&with_outliers, &valid), (&with_outliers, &with_outliers)]
        {
            let collection = create_collection(stored);
            let matches = collection.search(query, WITH_POINTS).unwrap();
            assert_identity_match(&matches, VALID_COUNT, 0.2);

            let mut file = Vec::new();
            collection.write(&mut file).unwrap();
            let loaded = Collection::read(&file[..]).unwrap();
            assert_eq!(loaded.search(query, WITH_POINTS).unwrap(), matches);
        }
    }
}

#[test]
fn stored_segment_whose_canvas_covers_an_outlier_is_verified() {
    let [valid, with_outlier] = create_images(&[[1e5, 10.0]]);
    let mut collection = create_collection(&with_outlier);
    let features = [Features::one("image", &with_outlier).unwrap()];
    let vocabulary = collection.vocabulary().unwrap();
    let mut sketches =
        Sketch::of_all(vocabulary, &features, Purpose::Indexing, &Control::new()).unwrap();
    // Existing files have canvases that span every keypoint.
    let canvas_json = r#"{"origin": [0, 0], "step": 2, "diagonal": 1e5, "is_oriented": true}"#;
    let canvas: Canvas = serde_json::from_str(canvas_json).unwrap();
    let keypoints = with_outlier.keypoints().unwrap().unwrap();
    sketches[0].canvas = Some(canvas);
    sketches[0].spots = keypoints.iter().map(|keypoint| canvas.spot(keypoint)).collect();

    let mut file = Vec::new();
    Segment::new(&[(0, &sketches[0])]).write(&mut file).unwrap();
    let segment = Arc::new(Segment::read(&file[..]).unwrap());
    collection.index.segments = vec![LiveSegment::new(segment, &HashSet::new())];
    // A step of 2 pixels may give two keypoints the same position.
    assert_identity_match(&collection.search(&valid, WITH_POINTS).unwrap(), VALID_COUNT - 4, 1.5);
}
