//! Photos, which are read as their SIFT features.

use std::io::Read;

use visword_core::descriptors::{Extractor, Thumbnail};
pub use visword_photos::EXTENSIONS;
use visword_photos::{Photo, is_photo};

use crate::source::{Origin, read_up_to};
use crate::{Error, Format, ReadOptions, Result, Source, Upload, featureless};

/// Enough for the header of a PNM with comments, and the start of its samples.
const HEAD_BYTES: usize = 4096;
/// A row and its keypoint.
const FEATURE_BYTES: u64 = 128 + 16;
/// Only noise makes a larger thumbnail.
const USUAL_THUMBNAIL_BYTES: u64 = 100_000;

/// What reading a photo takes.
#[derive(Debug, Clone, Copy)]
pub struct Needs {
    /// The most memory while it is read.
    pub peak: u64,
    /// About the most that is left of it then.
    pub result: u64,
}

impl Needs {
    fn of(photo: &Photo<'_>, file: &[u8], extractor: &Extractor) -> Self {
        let max_features = photo.get_max_features(extractor);
        let result = FEATURE_BYTES * max_features as u64 + USUAL_THUMBNAIL_BYTES;
        Self { peak: file.len() as u64 + photo.peak_memory(extractor), result }
    }
}

pub(crate) fn detect(source: &Source) -> Result<bool> {
    Ok(is_photo(&read_up_to(source.open()?, HEAD_BYTES)?))
}

/// What reading the content takes, if it is a photo. The file may be at most `limit` bytes long.
pub fn needs(origin: Origin, options: &ReadOptions, limit: u64) -> Result<Option<Needs>> {
    let source = Source::new(origin, "", options, limit)?;
    if !options.format.map_or_else(|| detect(&source), |format| Ok(format == Format::Photo))? {
        return Ok(None);
    }
    let file = content(&source)?;
    Ok(Some(Needs::of(&Photo::open(&file)?, &file, &options.extractor())))
}

/// Reads a photo whose [`needs`] have been met, and makes its thumbnail. Notes call it `name`.
pub fn read_with_thumbnail(
    origin: Origin,
    name: &str,
    options: &ReadOptions,
) -> Result<(Upload, Thumbnail)> {
    let source = Source::new(origin, name, options, u64::MAX)?;
    let file = content(&source)?;
    let photo = Photo::open(&file)?;
    let (descriptors, jpeg) = photo.features_and_thumbnail(&options.extractor())?;
    Ok((upload(descriptors, &source), Thumbnail { full_size: photo.size(), jpeg }))
}

pub(crate) fn read(source: &Source) -> Result<Upload> {
    let (file, extractor) = (content(source)?, source.options.extractor());
    let photo = Photo::open(&file)?;
    if Needs::of(&photo, &file, &extractor).peak > source.limit {
        return Err(Error::too_large(source.limit));
    }
    Ok(upload(photo.features(&extractor)?, source))
}

fn upload(descriptors: visword_core::Descriptors, source: &Source) -> Upload {
    let mut notes = Vec::new();
    if descriptors.rows() == 0 {
        notes.push(featureless::format_note(&source.name));
    }
    let extractor = Some(source.options.extractor());
    Upload { descriptors, format: Format::Photo, notes, extractor }
}

fn content(source: &Source) -> Result<Vec<u8>> {
    let length = source.measure()?;
    if length > source.limit {
        return Err(Error::too_large(source.limit));
    }
    let mut file = Vec::with_capacity(length as usize);
    source.open()?.take(length).read_to_end(&mut file)?;
    Ok(file)
}

impl From<visword_photos::Error> for Error {
    fn from(error: visword_photos::Error) -> Self {
        use visword_photos::Error::*;
        match error {
            NotAPhoto | Unsupported(_) => Self::Unrecognised(error.to_string()),
            Setting(_) => Self::InvalidOption(error.to_string()),
            CutOff | Damaged(_) | TooManyPixels { .. } => Self::Invalid(error.to_string()),
        }
    }
}
