//! `peak_memory` against a counting allocator.

use image::ImageFormat;
use jpeg_encoder::ColorType::{Cmyk, Rgb};
use png::{BitDepth, ColorType};
use visword_photos::{Extractor, Photo};

use crate::encoders::*;
use crate::scenes::*;

#[test]
fn the_estimate_is_an_upper_bound_and_not_a_wild_one() {
    let mut files: Vec<_> = FILES
        .iter()
        .chain(&OTHER_FORMAT_FILES)
        .chain(&BILEVEL_FILES)
        .map(|&name| (name.to_owned(), file(name)))
        .collect();
    for size @ [width, height] in [[2000, 1500], [700, 500], [20_000, 40], [40, 20_000]] {
        let grey = texture(size, |x, y| [x, y]);
        let clear: Vec<u8> = grey.iter().flat_map(|&it| [0, 0, 0, it]).collect();
        let mut webp = Vec::new();
        let rows = height.min(16_000);
        let columns = width.min(16_000);
        image_webp::WebPEncoder::new(&mut webp)
            .encode(&grey[..columns * rows], columns as u32, rows as u32, image_webp::ColorType::L8)
            .unwrap();
        let wide: Vec<u16> = grey.iter().map(|&value| value.into()).collect();
        let floats: Vec<f32> = grey.iter().map(|&value| value.into()).collect();
        let codings = [
            ("grey PNG", grey_png(&grey, size)),
            ("RGBA PNG", png(&clear, size, ColorType::Rgba, BitDepth::Eight)),
            ("JPEG", jpeg(&grey, size, Rgb, false)),
            ("progressive CMYK JPEG", jpeg(&grey, size, Cmyk, true)),
            ("WebP", webp),
            ("16-bit PNG", png(&clear, size, ColorType::GrayscaleAlpha, BitDepth::Sixteen)),
            ("TIFF", encode_tiff(&grey, size, 8, &[])),
            ("bilevel TIFF", encode_tiff(&grey, size, 1, &[])),
            ("float TIFF", encode_float_tiff(&floats, size)),
            ("BMP", encode_with_image_crate(&grey, size, ImageFormat::Bmp)),
            ("GIF", encode_with_image_crate(&grey, size, ImageFormat::Gif)),
            ("PAM", encode_with_image_crate(&grey, size, ImageFormat::Pnm)),
            ("16-bit PGM", encode_16_bit_pgm(&wide, size)),
        ];
        files.extend(codings.map(|(name, file)| (format!("{name} of {size:?}"), file)));
    }
    for (name, file) in files {
        for (max_features, photo_size) in [(1000, 800), (10, 64), (20_000, 1400)] {
            let (photo, extractor) =
                (Photo::open(&file).unwrap(), Extractor { max_features, photo_size });
            let extract = || drop(photo.features_and_thumbnail(&extractor).unwrap());
            let used = allocation_counter::measure(extract).bytes_max;
            let bound = photo.peak_memory(&extractor);
            let tables = if file.starts_with(b"RIFF") { 57 << 20 } else { 0 };
            // The extra features of a panorama are budgeted even if it has few.
            let extra_feature_bytes = 512 * (photo.get_max_features(&extractor) - max_features);
            let fair = used..3 * used + (32 << 20) + tables + extra_feature_bytes as u64;
            assert!(fair.contains(&bound), "{name} with {extractor:?}: {used} for {bound}");
        }
    }
}
