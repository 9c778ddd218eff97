//! Every coding reads as people see it.

use jpeg_encoder::ColorType::{Cmyk, CmykAsYcck, Rgb};
use png::{BitDepth, ColorType};
use visword_photos::{Extractor, Photo, is_photo};

use crate::scenes::*;

fn thumbnail(file: &[u8], extractor: &Extractor) -> Vec<u8> {
    let photo = Photo::open(file).unwrap();
    let (rows, thumbnail) = photo.features_and_thumbnail(extractor).unwrap();
    assert_eq!(rows, photo.features(extractor).unwrap());
    thumbnail
}

fn mean_difference(a: &[u8], b: &[u8]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| f32::from(a.abs_diff(*b))).sum::<f32>() / a.len() as f32
}

/// Checks the size, the features and the thumbnail of the file `name` against the scene.
pub fn assert_shows_scene(name: &str) {
    let expected = features(&file("colour.png"));
    assert!(expected.rows() >= 20);
    let bytes = file(name);
    assert!(is_photo(&bytes[..32]), "{name}");
    assert_eq!(Photo::open(&bytes).unwrap().size(), SIZE.map(|side| side as u32), "{name}");
    assert!(agreement(&expected, &features(&bytes), 1.0) > 0.7, "{name}");
    let (pixels, size) = read_jpeg(&thumbnail(&bytes, &Extractor::default()));
    assert_eq!(size, SIZE, "{name}");
    assert!(pixels[..12].iter().all(|&value| value > 240), "{name} has a dark corner");
    assert!(name.starts_with("grey") || mean_difference(&pixels, &scene()) < 12.0, "{name}");
}

/// Checks the file `name`, which holds the scene at twice its size, by its thumbnail.
pub fn assert_shows_doubled_scene(name: &str) {
    let (pixels, size) = read_jpeg(&thumbnail(&file(name), &Extractor::default()));
    assert_eq!(size, SIZE.map(|side| 2 * side), "{name}");
    let rows = pixels.as_chunks::<3>().0.chunks(size[0]).step_by(2);
    let halved: Vec<u8> = rows.flat_map(|row| row.iter().step_by(2)).flatten().copied().collect();
    assert!(mean_difference(&halved, &scene()) < 12.0, "{name}");
}

#[test]
fn jpeg_with_subsampled_luma_is_read() {
    assert_shows_doubled_scene("subsampled-luma.jpg");
}

#[test]
fn every_coding_gives_the_same_scene() {
    for name in FILES.iter().chain(&OTHER_FORMAT_FILES) {
        assert_shows_scene(name);
    }
    assert_eq!(features(&file("lossless.webp")), features(&file("colour.png")));
}

#[test]
fn depth_and_transparency_change_no_feature() {
    let grey = texture(SIZE, |x, y| [x, y]);
    let expected = features(&grey_png(&grey, SIZE));
    let check = |colours, depth, pixel: fn(u8) -> Vec<u8>| {
        let pixels: Vec<u8> = grey.iter().copied().flat_map(pixel).collect();
        assert_eq!(features(&png(&pixels, SIZE, colours, depth)), expected, "{colours:?}");
    };
    check(ColorType::Grayscale, BitDepth::Sixteen, |value| vec![value; 2]);
    check(ColorType::Rgb, BitDepth::Sixteen, |value| vec![value; 6]);
    check(ColorType::GrayscaleAlpha, BitDepth::Eight, |value| vec![0, 255 - value]);
    check(ColorType::Rgba, BitDepth::Eight, |value| vec![0, 0, 0, 255 - value]);
}

#[test]
fn all_eight_orientations_are_turned_upright() {
    let [width, height] = SIZE;
    let grey = texture(SIZE, |x, y| [x, y]);
    // At its own size no resizing rounds the two axes in a different order.
    let extractor = Extractor { photo_size: width, ..Extractor::default() };
    let extract = |file: &[u8]| Photo::open(file)?.features_and_thumbnail(&extractor);
    let expected = extract(&grey_png(&grey, SIZE)).unwrap();
    assert!(expected.0.rows() > 10);
    for value in 0..=9 {
        let size = if (5..=8).contains(&value) { [height, width] } else { SIZE };
        let stored = (0..width * height).map(|at| {
            let (column, row, right, bottom) = (at % size[0], at / size[0], width - 1, height - 1);
            let (x, y) = match value {
                2 => (right - column, row),
                3 => (right - column, bottom - row),
                4 => (column, bottom - row),
                5 => (row, column),
                6 => (right - row, column),
                7 => (right - row, bottom - column),
                8 => (row, bottom - column),
                _ => (column, row),
            };
            grey[y * width + x]
        });
        let plain = grey_png(&stored.collect::<Vec<_>>(), size);
        let big = [&b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[value, 0, 0]];
        let little = [&b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"[..], &[value, 0, 0, 0]];
        // Before the pixels, and after them.
        for (exif, at) in [(big, 33), (little, plain.len() - 12)] {
            let file = [&plain[..at], &png_chunk(b"eXIf", &exif.concat()), &plain[at..]].concat();
            assert!(extract(&file).unwrap() == expected, "orientation {value}");
        }
    }
}

#[test]
fn a_reduced_jpeg_keeps_its_keypoints_in_place() {
    let extractor = Extractor { max_features: 100, photo_size: 480 };
    for (step, colours, progressive) in
        [(2, Rgb, true), (2, Cmyk, false), (2, CmykAsYcck, false), (4, Rgb, false), (8, Rgb, false)]
    {
        let size = [500 * step + 1, 230 * step + 3];
        let grey = texture(size, |x, y| [x / step as f32, y / step as f32]);
        let extract = |file: &[u8]| Photo::open(file).unwrap().features(&extractor).unwrap();
        let file = jpeg(&grey, size, colours, progressive);
        let share = agreement(&extract(&grey_png(&grey, size)), &extract(&file), 0.3 * step as f32);
        assert!(share > 0.75, "{share} at 1/{step} in {colours:?}");
        let (pixels, size) = read_jpeg(&thumbnail(&file, &extractor));
        assert_eq!(size[0], 480);
        let mean = |channel: usize| {
            pixels[channel..].iter().step_by(3).map(|&it| usize::from(it)).sum::<usize>()
                / (pixels.len() / 3)
        };
        assert!(mean(0).abs_diff(127) < 10 && mean(2).abs_diff(63) < 10, "{colours:?}");
    }
}

#[test]
fn a_thumbnail_has_no_metadata() {
    let has_exif = |file: &[u8]| file.windows(4).any(|window| window == b"Exif");
    let sideways = file("sideways.jpg");
    assert!(has_exif(&sideways));
    assert!(!has_exif(&thumbnail(&sideways, &Extractor::default())));
}

#[test]
fn stray_bytes_around_a_jpegs_parts_do_no_harm() {
    for name in ["colour.jpg", "progressive.jpg"] {
        let plain = file(name);
        // The first segment ends at 20. Phones append videos and depth maps after the end.
        let untidy = [&plain[..20], &[1; 9], &plain[20..], b"\0\0\0\x18ftypmp42\xff\xd8"].concat();
        assert_eq!(features(&untidy), features(&plain), "{name}");
    }
}
