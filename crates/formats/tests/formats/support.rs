//! Short ways to write small files and to read them.

use std::io::Write;

use flate2::write::GzEncoder;
use visword_core::descriptors::Descriptors;
use visword_core::vocabulary::{ImportOptions, Metric, Vocabulary};
use visword_formats::{self as formats, Error, Format, Origin, ReadOptions, Upload};

pub const LIMIT: u64 = 1 << 24;

pub fn try_read(file: impl AsRef<[u8]>) -> Result<Upload, Error> {
    formats::read_bytes(file.as_ref(), &ReadOptions::default(), LIMIT)
}

pub fn read_as(
    format: Format,
    dim: Option<usize>,
    file: impl AsRef<[u8]>,
) -> Result<Upload, Error> {
    formats::read_bytes(
        file.as_ref(),
        &ReadOptions { format: Some(format), dim, ..Default::default() },
        LIMIT,
    )
}

pub fn read_array(name: &str, file: impl AsRef<[u8]>) -> Result<Upload, Error> {
    let options = ReadOptions { array: Some(name.into()), ..Default::default() };
    formats::read_bytes(file.as_ref(), &options, LIMIT)
}

pub fn read_named(name: &str, file: impl AsRef<[u8]>) -> Result<Upload, Error> {
    formats::read_named(Origin::Memory(file.as_ref()), name, &ReadOptions::default(), LIMIT)
}

#[track_caller]
pub fn assert_noted(upload: &Upload, mention: &str) {
    assert!(upload.notes.iter().any(|note| note.contains(mention)), "{:?}", upload.notes);
}

/// Reads `file`, and checks that it reads the same gzipped and from a disk.
#[track_caller]
pub fn read(file: impl AsRef<[u8]>) -> Upload {
    let file = file.as_ref();
    let upload = try_read(file).unwrap_or_else(|error| {
        panic!("{error}, for {:?}", String::from_utf8_lossy(&file[..file.len().min(200)]))
    });
    assert_eq!(try_read(gzip(file)).unwrap(), upload);
    let mut on_disk = tempfile::Builder::new().suffix(" 50%?#.bin").tempfile().unwrap();
    on_disk.write_all(file).unwrap();
    assert_eq!(formats::read_file(on_disk.path(), &ReadOptions::default(), LIMIT).unwrap(), upload);
    upload
}

#[track_caller]
pub fn assert_refused(file: impl AsRef<[u8]>, reason: &str) {
    let error = try_read(file).expect_err(reason);
    assert!(!matches!(error, Error::Io(_)), "the disk was blamed: {error}");
    assert!(error.to_string().contains(reason), "{reason:?} is not in: {error}");
}

pub fn rows(upload: &Upload) -> Vec<Vec<f32>> {
    let descriptors = &upload.descriptors;
    descriptors.to_floats().chunks(descriptors.dim().max(1)).map(<[f32]>::to_vec).collect()
}

pub fn images(upload: &Upload) -> Vec<(&str, usize)> {
    let images = upload.descriptors.images().expect("image boundaries");
    images.iter().map(|image| (image.name.as_str(), image.rows)).collect()
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

pub fn npy<T: formats::npy::Scalar>(shape: &[usize], values: &[T]) -> Vec<u8> {
    let mut file = Vec::new();
    formats::npy::write(shape, values, &mut file).unwrap();
    file
}

/// A `.npy` file with any header at all.
pub fn npy_with(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let dict =
        format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}}}\n");
    [b"\x93NUMPY\x02\0", &(dict.len() as u32).to_le_bytes()[..], dict.as_bytes(), data].concat()
}

pub fn zip(entries: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in entries {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// 800 real SIFT rows of eight photos.
pub fn photos() -> Descriptors {
    try_read(include_bytes!("../../../../samples/photos.npz")).unwrap().descriptors
}

/// A vocabulary whose words are the rows of a text table.
pub fn import(table: &str, metric: Metric) -> Vocabulary {
    let options = ImportOptions { metric: Some(metric), ..Default::default() };
    Vocabulary::import(read(table).descriptors, &options).unwrap()
}
