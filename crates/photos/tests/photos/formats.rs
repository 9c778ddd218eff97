//! TIFF, BMP, GIF, PNM and unusual JPEGs.

use jpeg_encoder::ColorType::Rgb;
use visword_photos::{EXTENSIONS, Error, Photo, Unsupported};

use crate::encoders::*;
use crate::scenes::*;

#[test]
fn lossless_formats_give_features_of_png() {
    let expected = features(&file("colour.png"));
    for name in [
        "lzw.tif",
        "planar-tiles.tif",
        "16-bit-bigtiff.tif",
        "extra-sample.tif",
        "pages.tif",
        "cmyk.tif",
        "colour.bmp",
        "colour.ppm",
    ] {
        assert!(features(&file(name)) == expected, "{name}");
    }
}

#[test]
fn bilevel_formats_give_equal_features() {
    let expected = features(&file("bilevel.pbm"));
    assert!(expected.rows() > 10);
    for name in BILEVEL_FILES {
        assert!(features(&file(name)) == expected, "{name}");
    }
}

#[test]
fn every_pnm_kind_gives_features_of_png() {
    let [width, height] = SIZE;
    let grey = texture(SIZE, |x, y| [x, y]);
    let bilevel: Vec<u8> = grey.iter().map(|&value| if value > 127 { 255 } else { 0 }).collect();
    let rgb: Vec<u8> = grey.iter().flat_map(|&value| [value; 3]).collect();
    let to_text = |samples: &[u8]| -> Vec<u8> {
        samples.iter().flat_map(|sample| format!("{sample}\n").into_bytes()).collect()
    };
    let widen = |samples: &[u8]| samples.iter().flat_map(|&sample| [sample; 2]).collect();
    let bits: Vec<u8> = bilevel.iter().map(|&value| u8::from(value == 0)).collect();
    let packed = bits.chunks(8).map(|bits| bits.iter().fold(0, |byte, bit| byte << 1 | bit));
    let pam = format!("P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH 1\nMAXVAL 255\nENDHDR\n");
    for (header, raster, expected) in [
        (format!("P1\n{width} {height}\n"), to_text(&bits), &bilevel),
        (format!("P2\n# comment\n{width} {height}\n255\n"), to_text(&grey), &grey),
        (format!("P3 {width} {height} 255\n"), to_text(&rgb), &grey),
        (format!("P4\n{width} {height}\n"), packed.collect(), &bilevel),
        (format!("P5\n{width} {height}\n255\n"), grey.clone(), &grey),
        (format!("P5 {width} {height} 65535 "), widen(&grey), &grey),
        (format!("P6\n{width} {height}\n255\n"), rgb.clone(), &grey),
        (format!("P6\n{width}\n{height}\n65535\n"), widen(&rgb), &grey),
        (pam, grey.clone(), &grey),
    ] {
        let pnm = [header.as_bytes(), &raster].concat();
        assert!(features(&pnm) == features(&grey_png(expected, SIZE)), "{header}");
    }
}

#[test]
fn truncated_file_is_rejected_unless_pixels_are_complete() {
    for name in OTHER_FORMAT_FILES.iter().chain(&BILEVEL_FILES) {
        let bytes = file(name);
        let expected = features(&bytes);
        // The last number of a text file may lose digits unnoticed.
        let end = bytes.len() - if name.contains("ascii") { 4 } else { 0 };
        for length in (32..end).step_by(53).chain(end - 8..end) {
            match try_features(&bytes[..length]) {
                Ok(rows) => assert!(rows == expected, "{name} at {length}"),
                Err(Error::CutOff | Error::Damaged(_)) => {}
                Err(error) => panic!("{name} at {length}: {error}"),
            }
        }
    }
}

#[test]
fn camera_raw_is_rejected_despite_readable_preview() {
    const NEW_SUBFILE_TYPE: u16 = 254;
    const MAKE: u16 = 271;
    const DNG_VERSION: u16 = 50706;
    let encode = |fields: &[(u16, u32)]| encode_tiff(&[7; 64], [8, 8], 8, fields);
    assert!(try_features(&encode(&[(MAKE, 0)])).is_ok());
    assert!(try_features(&encode(&[(NEW_SUBFILE_TYPE, 1)])).is_ok());
    for raw in [
        file("camera.nef"),
        encode(&[(DNG_VERSION, 0x0401)]),
        encode(&[(NEW_SUBFILE_TYPE, 1), (MAKE, 0)]),
    ] {
        assert_eq!(Photo::open(&raw).unwrap_err(), Error::Unsupported(Unsupported::Raw));
    }
}

#[test]
fn declared_sizes_do_not_allocate_past_estimate() {
    let mut gif = file("animated.gif");
    let frame = gif.windows(9).position(|bytes| bytes == b",\0\0\0\0H\08\0").unwrap();
    gif[frame + 5..frame + 9].fill(0x7f);

    let mut jpeg_tiff = file("jpeg-tiles.tif");
    let frame = jpeg_tiff.windows(3).position(|bytes| bytes == b"\xff\xc0\0").unwrap();
    jpeg_tiff[frame + 5..frame + 9].fill(0x3f);

    // The sixth entry is `StripOffsets`, whose count becomes 4 million.
    let mut strips_tiff = encode_tiff(&[7; 64], [8, 8], 8, &[]);
    strips_tiff[8 + 2 + 5 * 12 + 6] = 0x40;

    for bytes in [gif, jpeg_tiff, strips_tiff] {
        let allocations = allocation_counter::measure(|| assert!(try_features(&bytes).is_err()));
        assert!(allocations.bytes_max < 1 << 20, "{allocations:?}");
    }
}

#[test]
fn jpeg_without_end_marker_is_read() {
    let size = [1700, 900];
    let large = jpeg(&texture(size, |x, y| [x, y]), size, Rgb, false);
    for bytes in [large, file("colour.jpg"), file("progressive.jpg"), file("restarts.jpg")] {
        let expected = features(&bytes);
        let unterminated = bytes.strip_suffix(b"\xff\xd9").unwrap();
        for trailer in [&b""[..], b"\xff", &[0; 500], b"\0\0\0\x18ftypmp42\xff\xd8\xff\xe0"] {
            let actual = try_features(&[unterminated, trailer].concat());
            assert!(actual.as_ref() == Ok(&expected), "{:?} after {trailer:?}", actual.err());
        }
    }
}

#[test]
fn jpeg_orientation_comes_from_first_exif_block() {
    let encode_block = |orientation: u8| {
        let start = b"\xff\xe1\0\x22Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0";
        [&start[..], &[orientation], &[0; 7]].concat()
    };
    let bytes = file("colour.jpg");
    for (first, second, expected) in [(1, 6, [72, 56]), (6, 1, [56, 72])] {
        let jpeg = [&bytes[..2], &encode_block(first), &encode_block(second), &bytes[2..]].concat();
        assert_eq!(Photo::open(&jpeg).unwrap().size(), expected);
    }
}

#[test]
fn extensions_cover_test_files() {
    for name in FILES.iter().chain(&OTHER_FORMAT_FILES).chain(&["camera.nef", "colour.heic"]) {
        assert!(EXTENSIONS.contains(&name.rsplit_once('.').unwrap().1), "{name}");
    }
}

#[cfg(not(feature = "heif"))]
#[test]
fn heif_error_names_cargo_feature() {
    for (name, kind) in [("colour.heic", Unsupported::Heic), ("colour.avif", Unsupported::Avif)] {
        assert!(visword_photos::is_photo(&file(name)[..32]));
        let error = Photo::open(&file(name)).unwrap_err();
        assert_eq!(error, Error::Unsupported(kind));
        assert!(error.to_string().contains("feature `heif`"), "{error}");
    }
}
