//! Files and settings that give no features say why, and none makes anything panic.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use visword_photos::{Error, Extractor, Photo, Unsupported, is_photo};

use crate::scenes::*;

#[test]
fn other_kinds_of_image_are_named_with_a_cure() {
    let heads: [(&[u8], _); 5] = [
        (b"\0\0\0\x18ftypcrx \0\0\0\x01", Unsupported::Raw),
        (b"II*\0\x10\0\0\0CR\x02\0", Unsupported::Raw),
        (b"FUJIFILMCCD-RAW 0201", Unsupported::Raw),
        (b"\0\0\0\x0cJXL \r\n\x87\n", Unsupported::JpegXl),
        (b"\xff\x0a\xfa\x1f", Unsupported::JpegXl),
    ];
    for (head, kind) in heads {
        assert_eq!(is_photo(head), head[0] != 0xff, "{kind:?}");
        let error = Photo::open(head).unwrap_err();
        assert_eq!(error, Error::Unsupported(kind));
        assert!(error.to_string().split_once("; ").unwrap().1.contains("JPEG"), "{error}");
    }
}

#[test]
fn descriptor_files_are_not_photos() {
    let heads: [&[u8]; 9] = [
        b"",
        b"\x93NUMPY\x01\0v\0{'descr': '|u1'",
        b"PK\x03\x04\x14\0\0\0",
        b"\x80\0\0\0\0\0\x80\x3f",
        b"BMW 1 2 3 4 5 6 7 8 9 10 11 12 13 14",
        b"II*\0\0\0\0\0",
        b"\xff\xd8\xff\x03\x10\x20",
        b"RIFF\x24\0\0\0WAVEfmt ",
        b"\0\0\0\x18ftypmp42",
    ];
    for head in heads {
        assert!(!is_photo(head), "{head:?}");
        assert_eq!(Photo::open(head).unwrap_err(), Error::NotAPhoto);
    }
    // No first two bytes make a photo of raw rows.
    let (mut rng, mut head) = (ChaCha8Rng::seed_from_u64(1), [0; 32]);
    for start in 0..=u16::MAX {
        rng.fill_bytes(&mut head);
        head[..2].copy_from_slice(&start.to_be_bytes());
        assert!(!is_photo(&head), "{head:?}");
    }
}

#[test]
fn a_cut_off_file_is_an_error_unless_no_pixel_is_missing() {
    for name in FILES {
        let whole = file(name);
        let expected = features(&whole);
        for length in 12..whole.len() {
            match try_features(&whole[..length]) {
                Ok(rows) => {
                    assert!(rows == expected && length + 20 >= whole.len(), "{name} at {length}")
                }
                Err(error) => assert_eq!(error, Error::CutOff, "{name} at {length}"),
            }
        }
    }
}

#[test]
fn a_large_cut_off_jpeg_is_an_error_even_with_its_end_marker() {
    let size = [1700, 200];
    let large = jpeg(&texture(size, |x, y| [x, y]), size, jpeg_encoder::ColorType::Rgb, false);
    for whole in [large, file("colour.jpg"), file("restarts.jpg")] {
        let half = &whole[..whole.len() / 2];
        assert_eq!(try_features(half), Err(Error::CutOff));
        assert!(try_features(&[half, b"\xff\xd9"].concat()).is_err());
        // An interrupted download can leave the rest of the file as zeros.
        assert!(try_features(&[half, &vec![0; half.len()]].concat()).is_err());
    }
}

#[test]
fn too_many_pixels_are_refused_from_the_header() {
    let open = |width: u32, height: u32| {
        let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 0, 0, 0, 0]].concat();
        let file = [&b"\x89PNG\r\n\x1a\n"[..], &png_chunk(b"IHDR", &header)].concat();
        Photo::open(&file).map(|photo| photo.size())
    };
    assert_eq!(open(20_000, 10_000), Ok([20_000, 10_000]));
    assert_eq!(open(20_000, 10_001), Err(Error::TooManyPixels { width: 20_000, height: 10_001 }));
    assert_eq!(open(70_000, 1), Err(Error::TooManyPixels { width: 70_000, height: 1 }));

    let mut jpeg = file("colour.jpg");
    let frame = jpeg.windows(2).position(|marker| marker == b"\xff\xc0").unwrap();
    jpeg[frame + 5..frame + 9].fill(0xff);
    let message = Photo::open(&jpeg).unwrap_err().to_string();
    assert!(message.contains("65535 x 65535") && message.contains("200 megapixels"), "{message}");
}

#[test]
fn settings_out_of_range_are_refused() {
    let bytes = file("colour.png");
    for (max_features, photo_size, message) in [
        (0, 800, "max_features must be from 1 to 100000"),
        (1000, 9000, "photo_size must be from 64 to 8192"),
    ] {
        let result = Photo::open(&bytes).unwrap().features(&Extractor { max_features, photo_size });
        assert_eq!(result.unwrap_err().to_string(), message);
    }
}

#[test]
fn mutated_files_neither_panic_nor_outgrow_their_estimate() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut below = |limit: usize| rng.next_u32() as usize % limit;
    let extractor = Extractor { max_features: 20, photo_size: 64 };
    let (mut read, mut refused) = (0, 0);
    for whole in
        FILES.iter().chain(&OTHER_FORMAT_FILES).chain(&BILEVEL_FILES).map(|name| file(name))
    {
        for _ in 0..400 {
            let mut bytes = whole.clone();
            for _ in 0..=below(3) {
                let reach = [40, whole.len().min(300), whole.len()][below(3)];
                bytes[below(reach)] = [0, 1, 0xff, below(256) as u8][below(4)];
            }
            bytes.truncate(if below(8) == 0 { below(whole.len()) } else { whole.len() });
            let Ok(photo) = Photo::open(&bytes) else { continue };
            let bound = photo.peak_memory(&extractor);
            if bound < 32 << 20 {
                let used = allocation_counter::measure(|| {
                    match photo.features_and_thumbnail(&extractor) {
                        Ok(_) => read += 1,
                        Err(_) => refused += 1,
                    }
                });
                assert!(used.bytes_max <= bound, "{} bytes for {photo:?}", used.bytes_max);
            }
        }
    }
    assert!(read > 300 && refused > 300, "{read} read and {refused} refused");
}
