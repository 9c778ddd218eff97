use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use visword_formats::{Error, ReadOptions, read_bytes};

use crate::support::*;

#[test]
fn declared_shapes_are_checked_before_any_value_is_read() {
    let declaring = |shape: &str| npy_with("'<f4'", "False", shape, &[]);
    assert_refused(declaring("(1, 65537)"), "65537 columns");
    assert_refused(declaring("(2147483648, 1)"), "2147483648 rows");
    assert_refused(declaring("(10000001, 0, 4)"), "10000001 images");
    assert_refused(declaring("(4096, 9223372036854775807, 4)"), "at most 2147483647");
    assert_refused(declaring(&"(".repeat(5000)), "structured");
    assert_refused(b"\x93NUMPY\x02\0\xff\xff\xff\xff", "header has 4294967295 bytes");
    assert_refused("1,".repeat(65_537), "65537 columns");
    assert_refused(format!("[{}", "1,".repeat(70_000)), "more than 65536 columns");
    assert_refused("1,".repeat(3_000_000), "line 1 is too long");
    for file in [
        declaring("(2000000000, 65536)"),
        declaring("(10000000, 0, 4)"),
        b"2000000000 128\n1 2 3 4\n".to_vec(),
        include_bytes!("data/unwritten.h5").to_vec(),
    ] {
        assert!(matches!(try_read(file), Err(Error::TooLarge(_))));
    }
}

#[test]
fn content_that_expands_past_the_limit_is_too_large() {
    let array = npy(&[1000, 100], &[0_u8; 100_000]);
    for file in [
        gzip(&array),
        gzip(format!("1{}", "\n".repeat(100_000)).as_bytes()),
        gzip(format!("[[1]{}]", " ".repeat(100_000)).as_bytes()),
        zip(&[("a.npy", array)]),
        ".5\n".repeat(25_000).into_bytes(),
    ] {
        let within = |limit| read_bytes(&file, &ReadOptions::default(), limit);
        assert!(matches!(within(90_000), Err(Error::TooLarge(_))));
        assert!(!matches!(within(110_000), Err(Error::TooLarge(_))));
    }
}

#[test]
fn damaged_gzip_is_the_fault_of_the_file() {
    let mut file = gzip(b"1,2\n3,4\n");
    assert_refused(&file[..file.len() - 3], "truncated");
    let checksum = file.len() - 8;
    file[checksum] ^= 1;
    assert_refused(file, "damaged");
}

fn small_files() -> Vec<Vec<u8>> {
    let array = npy_with("'>f2'", "True", "(2, 1, 2)", &[60; 8]);
    vec![
        zip(&[("a.npy", npy(&[1, 2], &[1_u8, 2])), ("b.npy", npy(&[1, 2], &[0.5_f32, 4.0]))]),
        gzip(&array),
        array,
        b"title\n;a;b\n0;\"1,5\";2\n".to_vec(),
        b"1 2\n1 2 3 4\n5 6\n".to_vec(),
        br#"{"images": [{"name": "a", "descriptors": [[1, 2.5]]}]}"#.to_vec(),
        b"%YAML:1.0\nm: !!opencv-matrix\n rows: 1\n cols: 2\n dt: f\n data: [ 1., 2. ]\n".to_vec(),
        include_bytes!("data/hloc.h5").to_vec(),
        include_bytes!("data/samples/lzf.h5").to_vec(),
        include_bytes!("data/samples/base64.yml").to_vec(),
        include_bytes!("data/samples/list.xml").to_vec(),
        include_bytes!("data/samples/text.json").to_vec(),
        include_bytes!("data/samples/turned.npz").to_vec(),
        b"id,f1,f0,tag\n0,1,2,\"a\nb\"\nTotal,1,2,\n".to_vec(),
        b"2 1 0 0\n0 1 1 2 3 4 5 6 7 8 1\n".to_vec(),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_altered_file_is_read_or_refused_without_blaming_the_disk(
        mut file in proptest::sample::select(small_files()),
        changes: [(prop::sample::Index, u8); 2],
    ) {
        for (place, byte) in changes {
            *place.get_mut(&mut file) = byte;
        }
        prop_assert!(!matches!(try_read(file), Err(Error::Io(_))));
    }
}
