//! Every reader: through detection, then as the format that the input's last byte picks.

#![no_main]

use clap::ValueEnum;
use visword_formats::{Error, Format, ReadOptions, read_bytes};

const LIMIT: u64 = 1 << 20;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let (formats, choice) = (Format::value_variants(), usize::from(*file.last().unwrap_or(&0)));
    let format = formats[choice % formats.len()];
    let dim =
        matches!(format, Format::RawU8 | Format::RawF32).then_some(1 + choice / formats.len());
    for options in
        [ReadOptions::default(), ReadOptions { format: Some(format), dim, ..Default::default() }]
    {
        match read_bytes(file, &options, LIMIT) {
            Ok(upload) => assert!(upload.descriptors.shape().size_in_bytes() <= LIMIT),
            Err(Error::Io(error)) => panic!("the content's fault was blamed on the disk: {error}"),
            Err(_) => {}
        }
    }
});
