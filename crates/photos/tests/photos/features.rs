//! What the features promise: their conventions, their invariance and their bytes.

use std::f32::consts::{PI, TAU};

use visword_core::descriptors::Keypoint;
use visword_photos::{Extractor, Photo};

use crate::scenes::*;

#[test]
fn features_follow_a_turned_and_scaled_view() {
    let view = |side: usize, angle: f32, zoom: f32| {
        let (middle, (sin, cos)) = ((side - 1) as f32 / 2.0, angle.sin_cos());
        let pixels = texture([side; 2], |x, y| {
            let (x, y) = ((x - middle) / zoom, (y - middle) / zoom);
            [x * cos + y * sin, y * cos - x * sin]
        });
        let extractor = Extractor { max_features: 5000, photo_size: side };
        Photo::open(&grey_png(&pixels, [side; 2])).unwrap().features(&extractor).unwrap()
    };
    let before = view(161, 0.0, 1.0);
    assert!(before.rows() > 100);
    for (angle, zoom) in [(PI / 2.0, 1.0), (0.6, 1.0), (0.0, 1.5), (4.0, 2.0), (2.5, 0.85)] {
        let side = (240.0 * zoom) as usize;
        let (middle, (sin, cos)) = ((side - 1) as f32 / 2.0, f32::sin_cos(angle));
        let follows = |(a, b): &&(Keypoint, Keypoint)| {
            let (x, y) = ((a.x - 80.0) * zoom, (a.y - 80.0) * zoom);
            let miss = (middle + x * cos - y * sin - b.x).hypot(middle + x * sin + y * cos - b.y);
            let turn = (b.angle - a.angle - angle + PI).rem_euclid(TAU) - PI;
            miss < zoom && turn.abs() < 0.15 && (b.scale / a.scale / zoom - 1.0).abs() < 0.1
        };
        let right = nearest(&before, &view(side, angle, zoom)).iter().filter(follows).count();
        let share = right as f32 / before.rows() as f32;
        assert!(share > 0.6, "{share} at {angle} radians and {zoom} times");
    }
}

#[test]
fn a_blob_is_found_at_its_place_size_and_angle_whatever_the_resizing() {
    // A Gaussian blob on a slope that brightens downwards, which is a quarter turn from x.
    let (size, sigma) = ([200, 160], 8.0_f32);
    let pixel = |at: usize| {
        let (x, y) = ((at % 200) as f32 - 90.3, (at / 200) as f32 - 70.6);
        (85.0 + 1.1 * y + 60.0 * (-(x * x + y * y) / (2.0 * sigma * sigma)).exp()).round() as u8
    };
    let file = grey_png(&(0..200 * 160).map(pixel).collect::<Vec<_>>(), size);
    for photo_size in [77, 200, 310, 800] {
        let rows = Photo::open(&file).unwrap().features(&Extractor { max_features: 1, photo_size });
        let found = keypoints(&rows.unwrap())[0];
        assert!((found.x - 90.3).hypot(found.y - 70.6) < 0.3, "{found:?} at {photo_size}");
        // A difference of Gaussians is named after its lower level, half a level below the blob's.
        let expected = 2.0 * sigma / 2.0_f32.powf(1.0 / 6.0);
        assert!((found.scale / expected - 1.0).abs() < 0.06, "{found:?} at {photo_size}");
        assert!((found.angle - PI / 2.0).abs() < 0.3, "{found:?} at {photo_size}");
    }
}

#[test]
fn fewer_features_are_the_first_of_more() {
    let file = grey_png(&texture([300, 200], |x, y| [x, y]), [300, 200]);
    let extract = |max_features| {
        let extractor = Extractor { max_features, ..Extractor::default() };
        Photo::open(&file).unwrap().features(&extractor).unwrap()
    };
    let all = extract(100_000);
    assert!(all.rows() > 500);
    for row in all.float_rows() {
        assert!((row.iter().map(|it| it * it).sum::<f32>().sqrt() - 512.0).abs() < 3.0);
    }
    assert!(keypoints(&all).iter().all(|it| (0.0..TAU).contains(&it.angle)));
    for count in [1, 17, 300] {
        let few = extract(count);
        assert_eq!(few.to_floats(), all.to_floats()[..count * 128]);
        assert_eq!(keypoints(&few), &keypoints(&all)[..count]);
    }
}

#[test]
fn blank_and_tiny_photos_have_no_rows_but_a_thumbnail() {
    let tiny =
        [[1, 1], [7, 7], [3000, 1], [2, 900]].map(|size| (texture(size, |x, y| [x, y]), size));
    let blank = [0, 77, 255].map(|grey| (vec![grey; 300 * 200], [300, 200]));
    for (pixels, size) in tiny.into_iter().chain(blank) {
        let file = grey_png(&pixels, size);
        let photo = Photo::open(&file).unwrap();
        let (rows, thumbnail) = photo.features_and_thumbnail(&Extractor::default()).unwrap();
        assert_eq!((rows.rows(), rows.dim()), (0, 128));
        assert!(read_jpeg(&thumbnail).1.iter().all(|side| (1..=480).contains(side)));
    }
}

/// Stored collections are searched with features from later versions and other machines. A failure
/// means that a platform, a dependency or a change here has altered them.
#[test]
fn the_bytes_are_the_same_everywhere() {
    let files = ["colour.png", "colour.jpg", "lossy.webp", "large.jpg", "wide.jpg"].map(file);
    let checksums = files.map(|file| {
        let extractor = Extractor { max_features: 200, photo_size: 400 };
        let rows = Photo::open(&file).unwrap().features(&extractor).unwrap();
        assert!(rows.rows() > 10);
        let values =
            keypoints(&rows).iter().flat_map(|&it| <[f32; 4]>::from(it)).chain(rows.to_floats());
        crc32fast::hash(&values.flat_map(f32::to_le_bytes).collect::<Vec<_>>())
    });
    assert_eq!(checksums, [0xba9710e7, 0xb5f6f528, 0xd03153f0, 0xb5931948, 0x694333b8]);
}

#[test]
fn settings_are_stored_by_name() {
    let stored = serde_json::to_string(&Extractor::default()).unwrap();
    assert_eq!(stored, r#"{"max_features":1000,"photo_size":800}"#);
    let partial: Extractor = serde_json::from_str(r#"{"photo_size":640}"#).unwrap();
    assert_eq!(partial, Extractor { max_features: 1000, photo_size: 640 });
}
