//! Decides whether a directory tree is read as photos or as descriptor files.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use visword_core::Control;
use visword_formats::{self as formats, Format, ReadOptions, photo};

use crate::words::MIN_DESCRIPTOR_WIDTH;
use crate::{Failure, InputFile};

/// The most bytes of a file that are read to detect a photo.
const DETECTION_BYTES: u64 = 128 << 10;
/// A camera's thumbnail of a video has this extension, and the content of a JPEG.
const VIDEO_THUMBNAIL_EXTENSION: &str = "thm";
/// Calibration matrices, poses and logs are narrow tables too, so files of fewer than
/// `MIN_DESCRIPTOR_WIDTH` columns must outnumber the photos by this factor.
const NARROW_TABLE_FACTOR: usize = 4;
/// Without a limit, one `features.png` would make a sidecar of every `*/features.npy`.
const MAX_SIDECARS_PER_PHOTO: usize = 8;

pub(crate) enum DirectoryKind {
    /// Only the photos are read. `is_photo` has one element for each file.
    Photos { is_photo: Vec<bool> },
    /// Every file is read, including any photos.
    Descriptors { first_photo: Option<PathBuf> },
}

/// Classifies the tree that holds `files`. One with a photo is a photo directory, unless
/// `options.format` is a descriptor format or descriptor files outnumber the photos.
pub(crate) fn classify_directory(
    files: &[InputFile],
    options: &ReadOptions,
    memory_limit: u64,
    control: &Control,
) -> Result<DirectoryKind, Failure> {
    if options.format.is_some_and(|format| format != Format::Photo) {
        return Ok(DirectoryKind::Descriptors { first_photo: None });
    }
    let detect_photo = |file: &InputFile| {
        control.check()?;
        Ok(!has_extension(&file.path, &[VIDEO_THUMBNAIL_EXTENSION]) && has_photo_signature(file))
    };
    let has_signature: Vec<bool> =
        files.par_iter().map(detect_photo).collect::<Result<_, Failure>>()?;
    let is_photo: Vec<bool> = (files.iter().zip(&has_signature))
        .map(|(file, &has_signature)| has_signature || has_extension(&file.path, photo::EXTENSIONS))
        .collect();
    if !is_photo.contains(&true) {
        return Ok(DirectoryKind::Descriptors { first_photo: None });
    }
    if options.format.is_none()
        && has_descriptor_majority(files, &has_signature, options, memory_limit, control)?
    {
        let photo_index = has_signature.iter().position(|&has_signature| has_signature);
        let first_photo = photo_index.map(|index| files[index].path.clone());
        return Ok(DirectoryKind::Descriptors { first_photo });
    }
    Ok(DirectoryKind::Photos { is_photo })
}

/// A file that cannot be opened has no signature, and is classified by its extension.
fn has_photo_signature(file: &InputFile) -> bool {
    // Other errors come from reading on after a signature has matched.
    let needs = photo::needs(file.origin(), &ReadOptions::default(), DETECTION_BYTES);
    !matches!(needs, Ok(None) | Err(formats::Error::Io(_)))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions.iter().any(|expected| extension.eq_ignore_ascii_case(expected))
}

/// Whether descriptor files of one width outnumber the files that have a photo's signature. Sidecars,
/// such as `a.txt` and `a.jpg.json` for `a.jpg`, do not count.
fn has_descriptor_majority(
    files: &[InputFile],
    has_signature: &[bool],
    options: &ReadOptions,
    memory_limit: u64,
    control: &Control,
) -> Result<bool, Failure> {
    let mut photo_count = 0;
    let mut sidecar_quotas: HashMap<&OsStr, usize> = HashMap::new();
    let mut candidates = Vec::new();
    for (file, &has_signature) in files.iter().zip(has_signature) {
        if has_signature {
            photo_count += 1;
            for stem in [file.path.file_name(), file.path.file_stem()].into_iter().flatten() {
                *sidecar_quotas.entry(stem).or_default() += MAX_SIDECARS_PER_PHOTO;
            }
        } else {
            candidates.push(file);
        }
    }
    candidates.retain(|file| {
        let quota = file.path.file_stem().and_then(|stem| sidecar_quotas.get_mut(stem));
        let Some(quota) = quota.filter(|quota| **quota > 0) else { return true };
        *quota -= 1;
        false
    });
    if candidates.len() <= photo_count {
        return Ok(false);
    }
    let mut file_counts_by_width = HashMap::new();
    for file in candidates {
        control.check()?;
        let width = match file.try_read(options, memory_limit) {
            Ok(upload) if upload.descriptors.rows() > 0 => upload.descriptors.dim(),
            // These count as one width, so that a low `memory_limit` fails instead of skipping them.
            Err(formats::Error::TooLarge(_)) => usize::MAX,
            _ => continue,
        };
        let file_count = file_counts_by_width.entry(width).or_insert(0);
        *file_count += 1;
        let factor = if width < MIN_DESCRIPTOR_WIDTH { NARROW_TABLE_FACTOR } else { 1 };
        if *file_count > factor * photo_count {
            return Ok(true);
        }
    }
    Ok(false)
}
