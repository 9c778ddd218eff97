//! Pictures for the tests, and ways to write and compare them.

use std::io::Cursor;

use png::{BitDepth, ColorType};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use visword_core::Descriptors;
use visword_core::descriptors::Keypoint;
use visword_photos::{Error, Extractor, Photo};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;

/// One scene of [`SIZE`] in many codings.
pub const FILES: [&str; 14] = [
    "colour.png",
    "palette.png",
    "colour.jpg",
    "progressive.jpg",
    "restarts.jpg",
    "rgb.jpg",
    "grey.jpg",
    "cmyk.jpg",
    "sideways.jpg",
    "lossy.webp",
    "lossless.webp",
    "animated.webp",
    "transparent.webp",
    "sideways.webp",
];
/// The same scene as TIFF, BMP, GIF and PNM.
pub const OTHER_FORMAT_FILES: [&str; 20] = [
    "lzw.tif",
    "jpeg.tif",
    "jpeg-tiles.tif",
    "palette.tif",
    "cmyk.tif",
    "sideways.tif",
    "planar-tiles.tif",
    "16-bit-bigtiff.tif",
    "extra-sample.tif",
    "premultiplied.tif",
    "grey-float.tif",
    "grey-signed.tif",
    "pages.tif",
    "colour.bmp",
    "palette.bmp",
    "animated.gif",
    "transparent.gif",
    "colour.ppm",
    "grey-ascii.pgm",
    "transparent.pam",
];
/// The same scene in black and white.
pub const BILEVEL_FILES: [&str; 5] = [
    "bilevel.pbm",
    "bilevel.bmp",
    "bilevel-group4.tif",
    "bilevel-fill-order.tif",
    "bilevel-inverted.tif",
];
pub const SIZE: [usize; 2] = [72, 56];

pub fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/data/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The RGB pixels of the scene in [`FILES`].
pub fn scene() -> Vec<u8> {
    let mut pixels = vec![0; 3 * SIZE[0] * SIZE[1]];
    let mut reader = png::Decoder::new(Cursor::new(file("colour.png"))).read_info().unwrap();
    reader.next_frame(&mut pixels).unwrap();
    pixels
}

/// Grey noise at several scales, on the plane around the origin. `place` maps a pixel to the plane,
/// so a turned or scaled view is exact.
pub fn texture([width, height]: [usize; 2], place: impl Fn(f32, f32) -> [f32; 2]) -> Vec<u8> {
    let mut table = [0; 64 * 64];
    ChaCha8Rng::seed_from_u64(1).fill_bytes(&mut table);
    let noise = |x: f32, y: f32| {
        let at = |dx, dy| f32::from(table[(y as usize + dy) % 64 * 64 + (x as usize + dx) % 64]);
        let mix = |a: f32, b: f32, t: f32| a + (b - a) * t * t * (3.0 - 2.0 * t);
        mix(mix(at(0, 0), at(1, 0), x.fract()), mix(at(0, 1), at(1, 1), x.fract()), y.fract())
    };
    let pixel = |at: usize| {
        let [x, y] = place((at % width) as f32, (at / width) as f32).map(|value| value + 2000.0);
        ([7.0, 13.0, 29.0].map(|cell| noise(x / cell, y / cell)).iter().sum::<f32>() / 3.0) as u8
    };
    (0..width * height).map(pixel).collect()
}

pub fn png(pixels: &[u8], size: [usize; 2], colours: ColorType, depth: BitDepth) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size[0] as u32, size[1] as u32);
    encoder.set_color(colours);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header().unwrap().write_image_data(pixels).unwrap();
    file
}

pub fn grey_png(pixels: &[u8], size: [usize; 2]) -> Vec<u8> {
    png(pixels, size, ColorType::Grayscale, BitDepth::Eight)
}

pub fn png_chunk(name: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let body = [name, data].concat();
    [&(data.len() as u32).to_be_bytes(), &body[..], &crc32fast::hash(&body).to_be_bytes()].concat()
}

/// A tinted JPEG of grey pixels, stored as `colours`: RGB for YCbCr, or one of the two CMYKs.
pub fn jpeg(
    grey: &[u8],
    size: [usize; 2],
    colours: jpeg_encoder::ColorType,
    progressive: bool,
) -> Vec<u8> {
    let pixels: Vec<u8> = match colours {
        jpeg_encoder::ColorType::Rgb => grey.iter().flat_map(|&it| [it, it, it / 2]).collect(),
        _ => grey.iter().flat_map(|&it| [0, 0, 128, 255 - it]).collect(),
    };
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, 85);
    encoder.set_progressive(progressive);
    encoder.encode(&pixels, size[0] as u16, size[1] as u16, colours).unwrap();
    file
}

/// The RGB pixels and the size of a JPEG.
pub fn read_jpeg(file: &[u8]) -> (Vec<u8>, [usize; 2]) {
    let mut decoder = JpegDecoder::new(ZCursor::new(file));
    (decoder.decode().unwrap(), decoder.dimensions().unwrap().into())
}

pub fn try_features(file: &[u8]) -> Result<Descriptors, Error> {
    Photo::open(file)?.features(&Extractor::default())
}

pub fn features(file: &[u8]) -> Descriptors {
    try_features(file).unwrap()
}

pub fn keypoints(rows: &Descriptors) -> &[Keypoint] {
    rows.keypoints().unwrap().unwrap()
}

/// Each keypoint of `a`, with that of the nearest row of `b`.
pub fn nearest(a: &Descriptors, b: &Descriptors) -> Vec<(Keypoint, Keypoint)> {
    let others: Vec<_> = b.float_rows().collect();
    let nearest = |row: &[f32]| {
        let distance = |at: &usize| {
            row.iter().zip(&*others[*at]).map(|(a, b)| ((a - b) * (a - b)) as u32).sum::<u32>()
        };
        keypoints(b)[(0..others.len()).min_by_key(distance).unwrap()]
    };
    a.float_rows().zip(keypoints(a)).map(|(row, &keypoint)| (keypoint, nearest(&row))).collect()
}

/// The share of `a`'s rows whose nearest in `b` is within `pixels` of the same place.
pub fn agreement(a: &Descriptors, b: &Descriptors, pixels: f32) -> f32 {
    let close = |(a, b): &&(Keypoint, Keypoint)| (a.x - b.x).hypot(a.y - b.y) < pixels;
    nearest(a, b).iter().filter(close).count() as f32 / a.rows() as f32
}
