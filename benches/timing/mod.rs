//! What the library's benchmarks share.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use visword::Descriptors;
use visword::formats::{ReadOptions, read_file};

pub fn read(path: &Path) -> Descriptors {
    read_file(path, &ReadOptions::default(), u64::MAX).expect("a descriptor file").descriptors
}

/// The best of the runs that fit in half a second, and of two at least.
pub fn seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    let (started, mut times) = (Instant::now(), Vec::new());
    while times.len() < 2 || started.elapsed().as_millis() < 500 {
        let run = Instant::now();
        black_box(work());
        times.push(run.elapsed().as_secs_f64());
    }
    times.into_iter().fold(f64::INFINITY, f64::min)
}
