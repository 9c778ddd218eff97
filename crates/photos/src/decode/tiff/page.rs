//! Finds the first full-resolution page of a TIFF, and rejects camera raw files.

use super::tag;
use crate::ifd::Directory;
use crate::{Error, Unsupported};

/// At most this many pages, and this many sub-IFDs of each, are examined.
const MAX_DIRECTORIES: usize = 8;
/// The photometric interpretations of sensor data.
const COLOUR_FILTER_ARRAY: usize = 32803;
const LINEAR_RAW: usize = 34892;

pub fn find_first_page(bytes: &[u8]) -> Result<Directory<'_>, Error> {
    let first = Directory::read_first(bytes).ok_or(Error::CutOff)?;
    let pages = std::iter::successors(Some(first), Directory::read_next).take(MAX_DIRECTORIES);
    let raw_error = Err(Error::Unsupported(Unsupported::Raw));
    if pages.clone().any(|page| is_raw_page(&page)) {
        return raw_error;
    }
    match pages.clone().find(|page| !is_preview(page)) {
        Some(page) => Ok(page),
        // The camera stored its sensor data outside the standard IFDs.
        None if first.find_field(tag::MAKE).is_some() => raw_error,
        None => Ok(first),
    }
}

/// Whether `page` holds sensor data, or is the preview of a sub-IFD.
fn is_raw_page(page: &Directory<'_>) -> bool {
    let get_width = |directory: &Directory<'_>| directory.find_value(tag::IMAGE_WIDTH);
    let mut sub_directories = page
        .find_field(tag::SUB_IFDS)
        .into_iter()
        .flat_map(|field| field.iter_values().take(MAX_DIRECTORIES))
        .filter_map(|offset| page.read_at(offset));
    has_sensor_data(page)
        || sub_directories
            .any(|child| has_sensor_data(&child) || get_width(&child) > get_width(page))
}

fn has_sensor_data(directory: &Directory<'_>) -> bool {
    let interpretation = directory.find_value(tag::PHOTOMETRIC_INTERPRETATION);
    matches!(interpretation, Some(COLOUR_FILTER_ARRAY | LINEAR_RAW))
        || directory.find_field(tag::DNG_VERSION).is_some()
        || interpretation.is_none() && directory.find_field(tag::CFA_PATTERN).is_some()
}

/// Bit 0 of the subfile type marks a reduced-resolution copy of another image.
fn is_preview(page: &Directory<'_>) -> bool {
    page.find_value(tag::NEW_SUBFILE_TYPE).is_some_and(|flags| flags & 1 == 1)
}
