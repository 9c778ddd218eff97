//! Reading one file: its format is detected, and that format's reader is run.

use std::path::Path;

use visword_core::descriptors::{Descriptors, Extractor};

use crate::element::Element;
use crate::error::{Error, Result, check_image_name, refuse};
use crate::frames::Frame;
use crate::matrix::Matrix;
use crate::options::{Format, ReadOptions};
use crate::source::{self, Origin, Source};
use crate::{
    bin, dbow2, detect, faiss, json, keypoints, npy, npz, opencv, openmvg, photo, raw, text, twins,
    vecs, visualsfm, vlfeat,
};

/// Files that have a header even when they have no rows, so that an empty one is a failed write.
/// The same holds for photos.
const NEVER_EMPTY: [&str; 7] = ["npy", "npz", "h5", "hdf5", "db", "faiss", "index"];

/// A descriptor file, read. It may have no rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Upload {
    /// The rows, with any images and keypoints that the file has.
    pub descriptors: Descriptors,
    /// The format that it was read as.
    pub format: Format,
    /// What was left out: header lines, index columns, other arrays.
    pub notes: Vec<String>,
    /// How its rows were extracted, if it is a photo or was written by `visword features`.
    pub extractor: Option<Extractor>,
}

/// Reads a file of any format, gzipped or not, that decodes to at most `max_decoded` bytes.
pub fn read_file(path: &Path, options: &ReadOptions, max_decoded: u64) -> Result<Upload> {
    read_named(Origin::File(path), &path.to_string_lossy(), options, max_decoded)
}

/// Like [`read_file`], from memory. Only SQLite, HDF5 and gzipped `.npz` need a temporary file.
pub fn read_bytes(bytes: &[u8], options: &ReadOptions, max_decoded: u64) -> Result<Upload> {
    read_named(Origin::Memory(bytes), "", options, max_decoded)
}

/// Like [`read_file`], for a file that is called `name` wherever it is kept. The extension tells
/// formats apart that are framed alike.
pub fn read_named(
    origin: Origin,
    name: &str,
    options: &ReadOptions,
    max_decoded: u64,
) -> Result<Upload> {
    options.validate()?;
    read(&Source::new(origin, name, options, max_decoded)?)
}

/// Like [`read_named`], for a file that stands for the image `name`. What tools write for a photo
/// without keypoints, which is nothing or `None`, is then an image without rows.
pub fn read_image(
    origin: Origin,
    name: &str,
    options: &ReadOptions,
    max_decoded: u64,
) -> Result<Upload> {
    options.validate()?;
    check_image_name(name)?;
    let source = Source::new(origin, name, options, max_decoded)?;
    let is_empty = source::read_up_to(source.open()?, 1)?.is_empty();
    let extension = &*source.extension;
    let requires_content =
        NEVER_EMPTY.contains(&extension) || photo::EXTENSIONS.contains(&extension);
    match if is_empty { Err(Error::Empty) } else { read(&source) } {
        Err(Error::Empty) if requires_content => Err(Error::Empty),
        Err(Error::Empty | Error::NoKeypoints) => Ok(Upload {
            descriptors: Descriptors::from_bytes(0, Vec::new())?,
            format: options.format.unwrap_or(Format::Text),
            notes: vec![
                "took each file that is empty or None for a photo without keypoints".into(),
            ],
            extractor: None,
        }),
        other => other,
    }
}

fn read(source: &Source) -> Result<Upload> {
    let options = source.options;
    let format = options.format.map_or_else(|| detect::format(source), Ok)?;
    if format == Format::Photo {
        return photo::read(source);
    }
    let mut matrix = read_as(format, source)?;
    if options.format.or(detect::by_extension(source)) != Some(format) {
        matrix.shrink_to_fit()?;
        twins::refuse_doubt(format, matrix.values())?;
    }
    let has_names = matches!(format, Format::Npz | Format::Hloc | Format::Opencv | Format::Json);
    if options.array.is_some() && !has_names {
        matrix.note(format!("the format {format} has no named arrays to choose from"));
    }
    let extractor = matrix.extractor;
    let (descriptors, notes) = matrix.finish()?;
    match options.dim {
        Some(dim) if descriptors.rows() > 0 && descriptors.dim() != dim => {
            refuse!("rows have {} columns, but dim is {dim}; leave dim out", descriptors.dim())
        }
        _ => Ok(Upload { descriptors, format, notes, extractor }),
    }
}

fn read_as(format: Format, source: &Source) -> Result<Matrix> {
    let dim = source.options.dim;
    match format {
        Format::Npy => npy::read(source),
        Format::Npz => npz::read(source),
        Format::Text => text::read(source),
        Format::Json => json::read(source),
        Format::Opencv => opencv::read(source),
        #[cfg(feature = "colmap")]
        Format::Colmap => crate::colmap::read(source),
        #[cfg(not(feature = "colmap"))]
        Format::Colmap => {
            Err(Error::Unrecognised("a COLMAP database needs the feature `colmap`".into()))
        }
        #[cfg(feature = "hdf5")]
        Format::Hloc => crate::hdf5::read(source),
        #[cfg(not(feature = "hdf5"))]
        Format::Hloc => Err(Error::Unrecognised("an HDF5 file needs the feature `hdf5`".into())),
        Format::Fvecs => vecs::read(source, Element::F32),
        Format::Bvecs => vecs::read(source, Element::U8),
        Format::Ivecs => vecs::read(source, Element::I32),
        Format::Fbin => bin::read(source, Element::F32),
        Format::U8bin => bin::read(source, Element::U8),
        Format::I8bin => bin::read(source, Element::I8),
        Format::Ibin => bin::read(source, Element::I32),
        Format::RawU8 => raw::read(source, Element::U8, dim.unwrap_or(1)),
        Format::RawF32 => raw::read(source, Element::F32, dim.unwrap_or(1)),
        Format::Lowe => keypoints::read(source, Frame::Lowe),
        Format::ColmapText => keypoints::read(source, Frame::Oriented),
        Format::Oxford => keypoints::read(source, Frame::Oxford),
        Format::Vlfeat => vlfeat::read(source),
        Format::Faiss => faiss::read(source),
        Format::Openmvg => openmvg::read(source),
        Format::Visualsfm => visualsfm::read(source),
        Format::Dbow2 => dbow2::read(source),
        Format::Photo => unreachable!("a photo needs no matrix"),
    }
}
