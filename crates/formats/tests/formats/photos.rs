//! Photos among descriptor files: detection, memory and notes.

use visword_formats::{Error, Format, Origin, ReadOptions, Summary, Upload, photo, read_image};

use crate::support::*;

fn encode_blank_pgm(width: usize, height: usize) -> Vec<u8> {
    [format!("P5\n{width} {height}\n255\n").into_bytes(), vec![b'2'; width * height]].concat()
}

fn read_named_image(name: &str, content: &[u8]) -> Result<Upload, Error> {
    read_image(Origin::Memory(content), name, &ReadOptions::default(), 1 << 30)
}

#[test]
fn table_under_image_signature_is_text() {
    for (table, dim) in [
        ("P1 P2 P3\n1 2 3\n4 5 6\n", 3),
        ("P1,P2\n1,2\n3,4\n", 2),
        ("P1\n1 1\n0 1\n", 2),
        ("P1\n4\n5\n6\n", 1),
        ("P2\n3\n4\n200\n7\n9\n", 1),
        ("P2\n10 20 255\n3 4 5\n", 3),
        ("P3\n10 20 255 7\n3 4 5 6\n", 4),
        ("P4\n12 13\n14 15\n", 2),
        ("P5\n0.5 0.25\n1 2\n", 2),
        ("P6\n# a comment of more than thirty-two bytes\n5 6 7\n8 9 10\n", 3),
        ("P7\n1 2\n3 4\n", 2),
        ("BMI AGE\n22.5 30\n24.1 41\n23.0 52\n", 2),
    ] {
        let upload = read(table);
        assert_eq!((upload.format, upload.descriptors.dim()), (Format::Text, dim), "{table:?}");
    }
}

#[test]
fn pnm_that_is_all_text_is_photo() {
    let commented = format!("P2\n# {}\n3 2\n15\n1 2 3\n4 5 6\n", "comment ".repeat(20));
    for file in [
        commented.as_bytes(),
        b"P1\n3 2\n0 1 0\n1 0 1\n",
        b"P2 2 2 255 1 2 3 4\n",
        b"P2\n2\n1\n255\n7\n9\n",
        b"P3\n1 1\n255\n1 2 3\n",
        &encode_blank_pgm(40, 30),
    ] {
        let format = read_named_image("image", file).unwrap().format;
        assert_eq!(format, Format::Photo, "{}", file.escape_ascii());
    }
}

#[test]
fn empty_file_with_photo_extension_is_rejected() {
    for name in ["a.jpg", "a.TIF", "a.pgm", "a.heic", "a.nef"] {
        assert!(matches!(read_named_image(name, b""), Err(Error::Empty)), "{name}");
    }
}

#[test]
fn panorama_result_estimate_covers_its_extra_features() {
    let estimate = |width| {
        let file = encode_blank_pgm(width, 100);
        photo::needs(Origin::Memory(&file), &ReadOptions::default(), 1 << 30).unwrap().unwrap()
    };
    assert_eq!(estimate(800).result - estimate(200).result, 3000 * (128 + 16));
}

#[test]
fn featureless_photos_are_named_then_counted() {
    let summarize = |indices: std::ops::Range<usize>| {
        let mut summary = Summary::default();
        for index in indices {
            let upload = read_named_image(&format!("{index}.pgm"), &encode_blank_pgm(20, 20));
            summary.add(&Summary::of(&upload.unwrap()));
        }
        summary
    };
    let single = summarize(0..1).notes;
    assert!(single.len() == 1 && single[0].starts_with(r#"no features were found in "0.pgm""#));

    let mut joined = summarize(0..30);
    joined.add(&summarize(30..55));
    assert_eq!(joined.notes.len(), 11);
    assert!(joined.notes[9].contains(r#""9.pgm""#));
    assert_eq!(joined.notes[10], "number of other photos without features: 45");
}
