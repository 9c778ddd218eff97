//! `peak_memory` against the resident set, since libheif does not use Rust's allocator. The test has
//! a process of its own, so that no other test adds to that.
#![cfg(target_os = "linux")]

use visword_photos::{Extractor, Photo};

/// Returns the bytes of `field` in `/proc/self/status`.
fn read_status_bytes(field: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    value.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
}

#[test]
fn estimate_bounds_resident_memory() {
    let extractor = Extractor::default();
    let initial_bytes = read_status_bytes("VmRSS:");
    for bytes in [&include_bytes!("data/large.heic")[..], include_bytes!("data/large.avif")] {
        let photo = Photo::open(bytes).unwrap();
        photo.features_and_thumbnail(&extractor).unwrap();
        let used = read_status_bytes("VmHWM:") - initial_bytes;
        let estimate = photo.peak_memory(&extractor);
        assert!((used..6 * used).contains(&estimate), "{used} bytes for {estimate}");
    }
}
