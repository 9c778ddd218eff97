//! A panorama gets pixels and features in proportion to its length, up to a bound.

use visword_photos::{Extractor, Photo};

use crate::scenes::*;

#[test]
fn each_section_keeps_features_despite_unequal_contrast() {
    let extractor = Extractor { max_features: 100, photo_size: 300 };
    for (size, axis) in [([1600, 200], 0), ([200, 1600], 1)] {
        let mut grey = texture(size, |x, y| [x, y]);
        for (index, value) in grey.iter_mut().enumerate() {
            if [index % size[0], index / size[0]][axis] >= 800 {
                *value = 85 + *value / 3;
            }
        }
        let rows = Photo::open(&grey_png(&grey, size)).unwrap().features(&extractor).unwrap();
        assert_eq!(rows.rows(), 400);
        let mut counts = [0; 8];
        for keypoint in keypoints(&rows) {
            counts[[keypoint.x, keypoint.y][axis] as usize / 200] += 1;
        }
        assert!(counts.iter().all(|&count| count >= 35), "{counts:?}");
    }
}

#[test]
fn features_and_memory_are_bounded_by_aspect_ratio() {
    let extractor = Extractor::default();
    for (width, height, expected) in [
        (1920, 1080, 1000),
        (1080, 2400, 1000),
        (3000, 1000, 1500),
        (4800, 600, 4000),
        (300, 60_000, 8000),
        (65_535, 1, 8000),
    ] {
        let header = format!("P5\n{width} {height}\n255\n\0");
        let photo = Photo::open(header.as_bytes()).unwrap();
        assert_eq!(photo.get_max_features(&extractor), expected, "{header}");
        assert!(photo.peak_memory(&extractor) < 100 << 20, "{header}");
        let largest = Extractor { max_features: 100_000, ..extractor };
        assert_eq!(photo.get_max_features(&largest), 100_000);
    }
}
