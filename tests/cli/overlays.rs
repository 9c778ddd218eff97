//! `verified` with overlays and repeated patterns, on SIFT features of generated pictures.

use std::io::Write;

use flate2::write::ZlibEncoder;
use flate2::{Compression, Crc};

use crate::support::{Folder, Value};

const WIDTH: u32 = 480;
const HEIGHT: u32 = 360;
/// The affine transform from a second view's pixels to the first view's.
const SECOND_VIEW: [[f32; 3]; 2] = [[0.9, -0.12, 50.0], [0.12, 0.9, -15.0]];
const IDENTITY: [[f32; 3]; 2] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

/// Maps a scene's brightness at a pixel, from 0 to 1, to the picture's.
type Overlay = fn(f32, [f32; 2]) -> f32;

/// Returns a pseudorandom number from 0 to 1 that depends only on `keys`.
fn hash_to_unit(keys: [i32; 3]) -> f32 {
    let mut state = 1_u64;
    for key in keys {
        let product = state.wrapping_add(key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        state = (product ^ (product >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(32);
    }
    f32::from(state as u16) / 65_536.0
}

/// Returns the column and row at a position in a grid of squares, rotated by arctan(`slope`).
fn find_square(size: f32, slope: f32, [x, y]: [f32; 2]) -> [i32; 2] {
    // The offset makes the values positive, so that truncation rounds down.
    [((x - slope * y) / size + 1000.0) as i32, ((y + slope * x) / size + 1000.0) as i32]
}

/// Samples a texture of overlapping squares, which is unrelated to that of any other `seed`.
fn sample_scene(seed: i32, position: [f32; 2]) -> f32 {
    let mut sum = 0.0;
    for (layer, size, slope) in [(0, 11.0, 0.2), (1, 19.0, 0.9), (2, 27.0, -0.4)] {
        let [column, row] = find_square(size + seed as f32, slope, position);
        sum += hash_to_unit([3 * seed + layer, column, row]);
    }
    sum / 3.0
}

/// Whether a pixel is ink in lines of text. The font has 20 letters, of 4 × 5 dots of `dot_size`.
fn is_ink(text_seed: i32, dot_size: f32, position: [f32; 2]) -> bool {
    let [x, y] = position.map(|value| (value / dot_size).floor() as i32);
    let letter = (24.0 * hash_to_unit([text_seed, x.div_euclid(6), y.div_euclid(9)])) as i32;
    let [column, row] = [x.rem_euclid(6), y.rem_euclid(9)];
    letter < 20 && column < 4 && row < 5 && hash_to_unit([-letter, column, row]) < 0.55
}

fn sample_text(seed: i32, position: [f32; 2]) -> f32 {
    f32::from(!is_ink(seed, 2.5, position))
}

fn sample_checkerboard(seed: i32, position: [f32; 2]) -> f32 {
    let [column, row] = find_square(15.3 + 1.7 * seed as f32, 0.1 * seed as f32, position);
    ((column + row) % 2) as f32
}

fn add_corner_logo(brightness: f32, [x, y]: [f32; 2]) -> f32 {
    if x > 280.0 && y > 270.0 { f32::from(is_ink(90, 4.0, [x, y])) } else { brightness }
}

fn add_translucent_watermark(brightness: f32, [x, y]: [f32; 2]) -> f32 {
    let is_covered = (135.0..225.0).contains(&y) && is_ink(91, 5.0, [x, y]);
    if is_covered { 0.3 * brightness + 0.7 } else { brightness }
}

fn add_tiled_watermark(brightness: f32, [x, y]: [f32; 2]) -> f32 {
    let [x, y] = [x % 160.0, y % 120.0];
    if x < 96.0 && y < 36.0 { f32::from(is_ink(92, 4.0, [x, y])) } else { brightness }
}

fn add_information_bar(brightness: f32, [x, y]: [f32; 2]) -> f32 {
    if y > 318.0 { f32::from(is_ink(93, 3.0, [x, y])) } else { brightness }
}

fn add_app_frame(brightness: f32, [x, y]: [f32; 2]) -> f32 {
    let is_photo = (70.0..410.0).contains(&x) && (70.0..290.0).contains(&y);
    if is_photo { brightness } else { f32::from(!is_ink(94, 4.0, [x, y])) }
}

fn apply_transform(transform: [[f32; 3]; 2], [x, y]: [f32; 2]) -> [f32; 2] {
    transform.map(|[a, b, c]| a * x + b * y + c)
}

/// Encodes a greyscale PNG, with two samples of `get_brightness` for each pixel.
fn render_png(get_brightness: impl Fn([f32; 2]) -> f32) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
    for y in 0..HEIGHT {
        let mut scanline = vec![0];
        scanline.extend((0..WIDTH).map(|x| {
            let sample = |offset: f32| get_brightness([x as f32 + offset, y as f32 + offset]);
            (127.0 * (sample(-0.25) + sample(0.25))) as u8
        }));
        encoder.write_all(&scanline).unwrap();
    }
    let header = [&WIDTH.to_be_bytes()[..], &HEIGHT.to_be_bytes(), &[8, 0, 0, 0, 0]].concat();
    let mut png = b"\x89PNG\r\n\x1a\n".to_vec();
    for (tag, data) in [(b"IHDR", header), (b"IDAT", encoder.finish().unwrap()), (b"IEND", vec![])]
    {
        let chunk = [&tag[..], &data].concat();
        let mut crc = Crc::new();
        crc.update(&chunk);
        png.extend((data.len() as u32).to_be_bytes());
        png.extend(chunk);
        png.extend(crc.sum().to_be_bytes());
    }
    png
}

/// Indexes the directory `stored`, and returns the matches of each picture in `queries`, by name.
fn search_pictures(directory: &Folder, stored: &str) -> Vec<Vec<Value>> {
    directory.run(&format!("index {stored} --photo-size {WIDTH} -o {stored}.vwindex"));
    let response = directory.run(&format!("search {stored}.vwindex queries")).json();
    let queries = response["queries"].as_array().unwrap();
    queries.iter().map(|query| query["matches"].as_array().unwrap().clone()).collect()
}

/// Asserts that of the `matches` only the first, `0.png`, is verified, with the `expected` transform.
#[track_caller]
fn assert_scene_match(matches: &[Value], expected: [[f32; 3]; 2]) {
    assert!(matches[0]["image"] == "0.png" && matches[0]["verified"] == true, "{matches:?}");
    assert_none_verified(&matches[1..]);
    let actual = serde_json::from_value(matches[0]["transform"].clone()).unwrap();
    for point in [[120.0, 90.0], [360.0, 270.0]] {
        let [[x, y], [u, v]] = [expected, actual].map(|matrix| apply_transform(matrix, point));
        assert!((x - u).hypot(y - v) < 3.0, "expected {expected:?}, got {actual:?}");
    }
}

#[track_caller]
fn assert_none_verified(matches: &[Value]) {
    assert!(matches.iter().all(|candidate| candidate["verified"] == false), "{matches:?}");
}

/// Stores one and three scenes under `overlay`, and searches for a copy of scene 0, for a second
/// view of it if `view` is given, and for three other scenes.
fn check_verification(
    sample: fn(i32, [f32; 2]) -> f32,
    overlay: Overlay,
    view: Option<[[f32; 3]; 2]>,
) {
    let directory = Folder::new();
    let render = |seed, transform| {
        render_png(|position| overlay(sample(seed, apply_transform(transform, position)), position))
    };
    let first_picture = render(0, IDENTITY);
    for name in ["one/0.png", "three/0.png", "queries/0-copy.png"] {
        directory.write(name, &first_picture);
    }
    for seed in 1..6 {
        let subdirectory = if seed < 3 { "three" } else { "queries" };
        directory.write(&format!("{subdirectory}/{seed}.png"), render(seed, IDENTITY));
    }
    if let Some(view) = view {
        directory.write("queries/view.png", render(0, view));
    }
    for stored in ["one", "three"] {
        let results = search_pictures(&directory, stored);
        assert_scene_match(&results[0], IDENTITY);
        for matches in &results[1..4] {
            assert_none_verified(matches);
        }
        if let Some(view) = view {
            assert_scene_match(&results[4], view);
        }
    }
}

#[test]
fn corner_logo_is_not_verified() {
    check_verification(sample_scene, add_corner_logo, Some(SECOND_VIEW));
}

#[test]
fn translucent_watermark_is_not_verified() {
    check_verification(sample_scene, add_translucent_watermark, Some(SECOND_VIEW));
}

#[test]
fn tiled_watermark_is_not_verified() {
    check_verification(sample_scene, add_tiled_watermark, Some(SECOND_VIEW));
}

#[test]
fn information_bar_is_not_verified() {
    check_verification(sample_scene, add_information_bar, Some(SECOND_VIEW));
}

#[test]
fn app_frame_is_not_verified() {
    check_verification(sample_scene, add_app_frame, Some(SECOND_VIEW));
}

#[test]
fn small_scene_shift_is_separated_from_app_frame() {
    check_verification(sample_scene, add_app_frame, Some([[1.0, 0.0, 12.0], [0.0, 1.0, 0.0]]));
}

#[test]
fn different_text_pages_are_not_verified() {
    check_verification(sample_text, |brightness, _| brightness, Some(SECOND_VIEW));
}

#[test]
fn different_checkerboards_are_not_verified() {
    check_verification(sample_checkerboard, |brightness, _| brightness, None);
}

#[test]
fn overlay_match_ranks_below_scene_match() {
    let directory = Folder::new();
    let render_framed =
        |seed| render_png(|position| add_app_frame(sample_scene(seed, position), position));
    let second_view =
        render_png(|position| sample_scene(0, apply_transform(SECOND_VIEW, position)));
    directory.write("stored/scene.png", second_view);
    directory.write("stored/frame.png", render_framed(1));
    directory.write("queries/0.png", render_framed(0));
    let matches = &search_pictures(&directory, "stored")[0];
    assert!(matches[0]["image"] == "scene.png" && matches[0]["verified"] == true, "{matches:?}");
    assert_none_verified(&matches[1..]);
}

#[test]
fn crop_partial_overlap_and_watermarked_copy_are_verified() {
    let directory = Folder::new();
    let transforms = [[[0.5, 0.0, 200.0], [0.0, 0.5, 30.0]], [[1.0, 0.0, 330.0], [0.0, 1.0, 40.0]]];
    directory.write("stored/0.png", render_png(|position| sample_scene(0, position)));
    for (index, &transform) in transforms.iter().enumerate() {
        let picture = render_png(|position| sample_scene(0, apply_transform(transform, position)));
        directory.write(&format!("queries/{index}.png"), picture);
    }
    let watermarked =
        render_png(|position| add_translucent_watermark(sample_scene(0, position), position));
    directory.write("queries/2.png", watermarked);
    let results = search_pictures(&directory, "stored");
    for (index, transform) in transforms.into_iter().chain([IDENTITY]).enumerate() {
        assert_scene_match(&results[index], transform);
    }
}
