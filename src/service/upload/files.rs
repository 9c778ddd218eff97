//! Reading the files of a request as one matrix.

use rayon::prelude::*;

use super::spool::{Spool, SpooledFile};
use crate::control::Control;
use crate::descriptors::{Descriptors, Thumbnail};
use crate::formats::{self, Collection, Format, ReadOptions, Summary, Upload, photo};
use crate::service::{Code, Error, Input};
use crate::vocabulary;

/// A request's files, and how to read them.
pub(super) struct Files {
    pub spool: Spool,
    pub options: ReadOptions,
    /// Whether its photos will be stored, and so need thumbnails.
    pub is_stored: bool,
}

/// The photos among a request's files.
#[derive(Default)]
pub(super) struct Photos {
    /// For each file, whether it is one.
    found: Vec<bool>,
    /// How many are read side by side.
    at_once: usize,
    /// The memory for that, and what they all yield.
    pub peak: u64,
    pub result: u64,
}

impl Files {
    /// Reads the photos' headers, of files of up to `allowed` bytes. On so many `threads`, they should
    /// take at most `room` together.
    pub fn find_photos(&self, allowed: u64, threads: usize, room: u64) -> Result<Photos, Error> {
        let (mut photos, mut largest) = (Photos::default(), 0);
        for file in &self.spool.files {
            let needs = photo::needs(file.origin(), &self.options, allowed)
                .map_err(|error| self.blame(file, error))?;
            photos.found.push(needs.is_some());
            photos.result += needs.map_or(0, |needs| needs.result);
            largest = largest.max(needs.map_or(0, |needs| needs.peak));
        }
        let count = photos.found.iter().filter(|&&is_photo| is_photo).count();
        photos.at_once = ((room / largest.max(1)) as usize).min(threads).min(count).max(1);
        Ok(Photos { peak: largest * photos.at_once as u64, ..photos })
    }

    /// Reads rows of at most `allowed` bytes. A form's photos take turns with lookups.
    pub fn read(
        &self,
        photos: &Photos,
        allowed: u64,
        control: &Control,
    ) -> Result<(Descriptors, Input), Error> {
        if let [file @ SpooledFile { name: None, .. }] = &self.spool.files[..] {
            let (upload, thumbnail) = match photos.found[0] {
                true => self.read_photo(file)?,
                false => (self.read_body(file, allowed)?, None),
            };
            let input = Summary::of(&upload).into();
            return Ok((
                upload.descriptors.with_thumbnails(thumbnail.map(Some).into_iter().collect()),
                input,
            ));
        }
        let (mut collection, mut thumbnails) = (Collection::with_limit(allowed), Vec::new());
        for (files, found) in
            self.spool.files.chunks(photos.at_once).zip(photos.found.chunks(photos.at_once))
        {
            let read_photo =
                |(file, &is_photo): (_, &bool)| is_photo.then(|| self.read_photo(file));
            let read: Vec<_> = match found.contains(&true) {
                true => control
                    .run_batch(|| files.par_iter().zip(found).map(read_photo).collect())
                    .map_err(vocabulary::Error::from)?,
                false => files.iter().map(|_| None).collect(),
            };
            for (file, photo) in files.iter().zip(read) {
                let name = file.name.as_deref().unwrap_or_default();
                let read = || {
                    let result =
                        formats::read_image(file.origin(), name, &self.options, collection.room());
                    self.collect_body_values(file, result, allowed)
                };
                let (upload, thumbnail) = photo
                    .unwrap_or_else(|| Ok((read().map_err(|error| error.within(name))?, None)))?;
                if thumbnail.is_some() {
                    thumbnails.resize(collection.summary().images.unwrap_or(0), None);
                    thumbnails.push(thumbnail);
                }
                collection.add_file(name, upload)?;
            }
        }
        let input = collection.summary().clone().into();
        Ok((collection.finish()?.with_thumbnails(thumbnails), input))
    }

    /// Passes on the `result` of reading `file`, and records any options among its JSON members.
    fn collect_body_values(
        &self,
        file: &SpooledFile,
        result: Result<Upload, formats::Error>,
        max_decoded: u64,
    ) -> Result<Upload, formats::Error> {
        let may_have_members = match &result {
            // The reader notes every member that it skips, so most files need no second pass.
            Ok(upload) => upload.format == Format::Json && !upload.notes.is_empty(),
            Err(error) => !matches!(error.cause(), formats::Error::TooLarge(_)),
        };
        if !may_have_members {
            return result;
        }
        let values = &self.spool.hints.values;
        let collected = values.collect_json_members(file.origin(), &self.options, max_decoded);
        let upload = result?;
        collected?;
        Ok(upload)
    }

    /// Its memory has been admitted already.
    fn read_photo(&self, file: &SpooledFile) -> Result<(Upload, Option<Thumbnail>), Error> {
        let name = file.name.as_ref().unwrap_or(&self.spool.hints.name);
        let read = match self.is_stored {
            true => photo::read_with_thumbnail(file.origin(), name, &self.options)
                .map(|(upload, small)| (upload, Some(small))),
            false => formats::read_named(file.origin(), name, &self.options, u64::MAX)
                .map(|upload| (upload, None)),
        };
        read.map_err(|error| self.blame(file, error))
    }

    /// Names the file in an error, if it has a name.
    fn blame(&self, file: &SpooledFile, error: formats::Error) -> Error {
        match file.name.as_ref().unwrap_or(&self.spool.hints.name) {
            name if name.is_empty() => error.into(),
            name => error.within(name).into(),
        }
    }

    fn read_body(&self, body: &SpooledFile, allowed: u64) -> Result<Upload, Error> {
        let hints = &self.spool.hints;
        let read = if hints.is_image { formats::read_image } else { formats::read_named };
        let result = read(body.origin(), &hints.name, &self.options, allowed);
        self.collect_body_values(body, result, allowed).map_err(|error| {
            let is_mangled = matches!(error, formats::Error::Empty | formats::Error::LongLine(_));
            let mut error = match error {
                formats::Error::Empty => {
                    Error::new(Code::InvalidFile, "empty body or file; it holds no descriptors")
                }
                other => other.into(),
            };
            if let Some(advice) = hints.advice_if_mangled.filter(|_| is_mangled) {
                error.detail += &format!("; {advice}");
            }
            error
        })
    }
}
