//! Samples of more than 8 bits are scaled by the range in use, and transparent content stays visible.

use png::{BitDepth, ColorType};
use visword_photos::{Extractor, Photo};

use crate::encoders::*;
use crate::scenes::*;

const TEXTURE_SIZE: [usize; 2] = [160, 120];

fn decode_thumbnail(file: &[u8]) -> Vec<u8> {
    read_jpeg(&Photo::open(file).unwrap().features_and_thumbnail(&Extractor::default()).unwrap().1)
        .0
}

#[test]
fn narrow_range_is_stretched_despite_outliers() {
    let grey = texture(TEXTURE_SIZE, |x, y| [x, y]);
    let expected = features(&grey_png(&grey, TEXTURE_SIZE));
    for offset in [0, 29_000] {
        let mut samples: Vec<u16> =
            grey.iter().map(|&value| offset + 4 * u16::from(value)).collect();
        // Hot pixels of various values, a saturated row and three rows without data.
        for index in 1..20 {
            samples[index * 997] = 45_000 + 1000 * index as u16;
        }
        samples[..160].fill(u16::MAX);
        samples[160..640].fill(0);
        let big_endian: Vec<u8> = samples.iter().flat_map(|sample| sample.to_be_bytes()).collect();
        let little_endian: Vec<u8> =
            samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
        let floats: Vec<f32> = samples.iter().map(|&sample| f32::from(sample) * 1e-9).collect();
        for (name, file) in [
            ("PNG", png(&big_endian, TEXTURE_SIZE, ColorType::Grayscale, BitDepth::Sixteen)),
            ("PGM", encode_16_bit_pgm(&samples, TEXTURE_SIZE)),
            ("TIFF", encode_tiff(&little_endian, TEXTURE_SIZE, 16, &[])),
            ("float TIFF", encode_float_tiff(&floats, TEXTURE_SIZE)),
        ] {
            let fraction = agreement(&expected, &features(&file), 1.0);
            assert!(fraction > 0.75, "{fraction} for {name} at offset {offset}");
            let thumbnail = decode_thumbnail(&file);
            let light_count = thumbnail.iter().filter(|&&value| value > 127).count();
            assert!((30..70).contains(&(100 * light_count / thumbnail.len())), "{name}");
        }
    }
}

#[test]
fn two_valued_16_bit_image_is_black_and_white() {
    let grey = texture(TEXTURE_SIZE, |x, y| [x, y]);
    let mask: Vec<u16> = grey.iter().map(|&value| u16::from(value > 127)).collect();
    let bilevel: Vec<u8> = mask.iter().map(|&bit| 255 * bit as u8).collect();
    let expected = features(&grey_png(&bilevel, TEXTURE_SIZE));
    assert!(expected.rows() > 0 && features(&encode_16_bit_pgm(&mask, TEXTURE_SIZE)) == expected);
}

#[test]
fn constant_and_non_finite_samples_give_no_features() {
    for value in [0.0, 7.5, f32::NAN, f32::INFINITY] {
        assert_eq!(features(&encode_float_tiff(&[value; 64 * 64], [64, 64])).rows(), 0);
    }
}

#[test]
fn light_transparent_content_is_read_on_black() {
    let grey = texture(TEXTURE_SIZE, |x, y| [x, y]);
    let opaque = grey_png(&grey, TEXTURE_SIZE);
    let encode = |colour: &[u8], colour_type| {
        let pixels: Vec<u8> = grey.iter().flat_map(|&alpha| [colour, &[alpha]].concat()).collect();
        png(&pixels, TEXTURE_SIZE, colour_type, BitDepth::Eight)
    };
    let white = encode(&[255], ColorType::GrayscaleAlpha);
    assert!(features(&white) == features(&opaque));
    assert!(decode_thumbnail(&white) == decode_thumbnail(&opaque));
    let cream = encode(&[250, 245, 220], ColorType::Rgba);
    assert!(agreement(&features(&opaque), &features(&cream), 1.0) > 0.8);
}
