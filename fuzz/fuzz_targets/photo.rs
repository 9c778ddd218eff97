//! A photo, from its first bytes to its features and thumbnail, within its memory estimate.

#![no_main]

use visword_photos::{Extractor, Photo, is_photo};

const LIMIT: u64 = 64 << 20;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let extractor = Extractor { max_features: 50, photo_size: 96 };
    let Ok(photo) = Photo::open(file) else { return };
    assert!(is_photo(file));
    let estimate = photo.peak_memory(&extractor);
    if estimate > LIMIT {
        return;
    }
    let mut result = None;
    let allocations =
        allocation_counter::measure(|| result = photo.features_and_thumbnail(&extractor).ok());
    assert!(allocations.bytes_max <= estimate, "{allocations:?} exceeds {estimate} bytes");
    if let Some((rows, thumbnail)) = result {
        assert!(rows.rows() <= photo.get_max_features(&extractor));
        assert!(Photo::open(&thumbnail).is_ok());
        assert!(photo.features(&extractor) == Ok(rows));
    }
});
