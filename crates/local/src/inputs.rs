//! From paths to one matrix of rows.

use std::borrow::Cow;
use std::mem;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use rayon::prelude::*;
use visword_core::{Control, Descriptors};
use visword_formats::{self as formats, Collection, Format, ReadOptions, Summary, Upload};

use crate::directory::DirectoryListing;
use crate::directory_kind::{DirectoryKind, classify_directory};
use crate::names::format_image_name;
use crate::{Failure, Fault, InputFile, SkippedFiles};

/// Files are read side by side until they hold this many bytes, or this share of the memory limit.
const BATCH_BYTES: u64 = 32 << 20;
const BATCHES_IN_LIMIT: u64 = 32;
/// The `photo_size` at which a photo is decoded only to check that it is readable.
const PROBE_PHOTO_SIZE: usize = 64;

/// A file's image name and its content.
type NamedUpload<'a> = (Cow<'a, str>, Upload);

/// The files that some paths name, in order.
#[derive(Default)]
pub struct InputFiles {
    /// Until [`Self::select_files`] has run, this includes files that will be skipped.
    pub files: Vec<InputFile>,
    /// Images are named by their paths below this folder. A lone file is not an image.
    image_root: Option<PathBuf>,
    /// The directory arguments that [`Self::select_files`] has yet to classify.
    listings: Vec<DirectoryListing>,
    photo_directories: Vec<PathBuf>,
    skipped: SkippedFiles,
    is_strict: bool,
    requires_utf8_names: bool,
}

impl InputFiles {
    /// Opens the files among `paths`, and lists the directories recursively.
    pub fn find(paths: &[PathBuf], memory_limit: u64) -> Result<Self, Failure> {
        let mut inputs = Self::default();
        for path in paths {
            if path.is_dir() {
                let listing = DirectoryListing::walk(path, &mut inputs.files, memory_limit)?;
                inputs.listings.push(listing);
            } else {
                inputs.files.push(InputFile::open(path, memory_limit)?);
            }
        }
        let lone_file = matches!(paths, [path] if !path.is_dir());
        Ok(Self { image_root: (!lone_file).then(|| common_folder(paths)), ..inputs })
    }

    /// Files that are images with these names.
    pub fn named(images: &[(String, PathBuf)], memory_limit: u64) -> Result<Self, Failure> {
        let open = |(name, path): &(String, PathBuf)| {
            Ok(InputFile { image: Some(name.clone()), ..InputFile::open(path, memory_limit)? })
        };
        let files = images.iter().map(open).collect::<Result<_, Failure>>()?;
        Ok(Self { files, image_root: Some(PathBuf::new()), ..Self::default() })
    }

    pub fn lone(file: InputFile) -> Self {
        Self { files: vec![file], ..Self::default() }
    }

    /// With `is_strict`, reading fails and lists the unreadable photos instead of skipping them.
    pub fn with_strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Sets whether an image name that is not UTF-8 is an error, or is converted lossily. Call it
    /// after [`Self::into_images`], which sets the default.
    pub fn with_utf8_names_required(self, requires_utf8_names: bool) -> Self {
        Self { requires_utf8_names, ..self }
    }

    /// Makes even a lone file an image with a name. The names of several files must then be UTF-8.
    pub fn into_images(mut self) -> Self {
        match self.image_root {
            Some(_) => self.requires_utf8_names = true,
            None => self.image_root = Some(common_folder(&[self.files[0].path.clone()])),
        }
        self
    }

    /// Whether the files are images to be joined, and not a lone file.
    pub fn are_images(&self) -> bool {
        self.image_root.is_some()
    }

    /// What the image in one of the files is called, unless the file names its own.
    pub fn image_name<'a>(&self, file: &'a InputFile) -> Cow<'a, str> {
        match &file.image {
            Some(name) => Cow::Borrowed(name),
            None => format_image_name(self.get_relative_path(file), MAIN_SEPARATOR),
        }
    }

    fn get_relative_path<'a>(&self, file: &'a InputFile) -> &'a Path {
        let root = self.image_root.as_deref().unwrap_or(Path::new(""));
        file.path.strip_prefix(root).unwrap_or(&file.path)
    }

    /// The memory that the list of files takes, with what came through pipes.
    pub fn size_in_bytes(&self) -> u64 {
        let of_file = |file: &InputFile| {
            size_of::<InputFile>() + file.path.capacity() + file.piped.as_ref().map_or(0, Vec::len)
        };
        self.files.iter().map(of_file).sum::<usize>() as u64
    }

    /// Removes the files that are not photos from each photo directory, and checks the image names.
    /// Reading calls this; call it earlier to inspect the selection. It is idempotent.
    pub fn select_files(
        &mut self,
        options: &ReadOptions,
        memory_limit: u64,
        control: &Control,
    ) -> Result<(), Failure> {
        let mut is_selected = vec![true; self.files.len()];
        for listing in mem::take(&mut self.listings) {
            let file_range = listing.file_range.clone();
            let files = &mut self.files[file_range.clone()];
            let is_photo = match classify_directory(files, options, memory_limit, control)? {
                DirectoryKind::Photos { is_photo } => is_photo,
                DirectoryKind::Descriptors { first_photo } => {
                    self.skipped.add_descriptor_directory(listing, first_photo)?;
                    continue;
                }
            };
            for (file, &is_photo) in files.iter_mut().zip(&is_photo) {
                if is_photo {
                    file.photo_directory_index = Some(self.photo_directories.len());
                } else {
                    self.skipped.add_other_file(&file.path);
                }
            }
            is_selected[file_range].copy_from_slice(&is_photo);
            self.photo_directories.push(listing.path.clone());
            self.skipped.add_photo_directory(listing);
        }
        self.retain_files(is_selected);
        self.check_names()
    }

    fn retain_files(&mut self, is_retained: Vec<bool>) {
        let mut is_retained = is_retained.into_iter();
        self.files.retain(|_| is_retained.next() == Some(true));
    }

    fn check_names(&self) -> Result<(), Failure> {
        if !self.requires_utf8_names {
            return Ok(());
        }
        let invalid_paths: Vec<_> = (self.files.iter())
            .filter(|file| file.image.is_none() && self.get_relative_path(file).to_str().is_none())
            .map(|file| format!("{:?}", file.path))
            .collect();
        if invalid_paths.is_empty() {
            return Ok(());
        }
        let cause = "these paths are not UTF-8, so they cannot name images; rename them";
        Err(Failure::input(cause).with_list(invalid_paths))
    }

    /// Reads and joins the files. The summary's notes report the skipped ones.
    pub fn read(
        self,
        options: &ReadOptions,
        memory_limit: u64,
        control: &Control,
    ) -> Result<(Descriptors, Summary), Failure> {
        let (rows, summary, _) = self.read_with_skipped(options, memory_limit, control)?;
        Ok((rows, summary))
    }

    /// As [`Self::read`], and also returns the skipped files for counting.
    pub fn read_with_skipped(
        mut self,
        options: &ReadOptions,
        memory_limit: u64,
        control: &Control,
    ) -> Result<(Descriptors, Summary, SkippedFiles), Failure> {
        if !self.are_images() {
            let upload = self.files[0].read(None, options, memory_limit)?;
            let summary = Summary::of(&upload);
            return Ok((upload.descriptors, summary, self.skipped));
        }
        let mut joined = Collection::with_limit(memory_limit);
        let skipped = self.read_first_pass(options, memory_limit, control, |batch| {
            for (name, upload) in batch {
                joined.add_file(&name, upload)?;
            }
            Ok(())
        })?;
        let mut summary = joined.summary().clone();
        summary.notes.extend(skipped.format_notes());
        Ok((joined.finish()?, summary, skipped))
    }

    /// Leaves in `files` exactly those that [`Self::read`] would not skip, for a caller that uploads
    /// them. Photos in photo directories are decoded; no other file is validated.
    pub fn retain_readable_files(
        &mut self,
        options: &ReadOptions,
        memory_limit: u64,
        control: &Control,
    ) -> Result<SkippedFiles, Failure> {
        self.select_files(options, memory_limit, control)?;
        let probe_options = ReadOptions { photo_size: Some(PROBE_PHOTO_SIZE), ..options.clone() };
        let mut unreadable_photos = Vec::new();
        let mut file_index = 0;
        for batch in batches(&self.files, memory_limit) {
            let probe_file = |file: &InputFile| {
                control.check()?;
                if file.photo_directory_index.is_some() {
                    self.read_image(file, &probe_options, memory_limit)?;
                }
                Ok(())
            };
            let results: Vec<Result<(), Failure>> = batch.par_iter().map(probe_file).collect();
            for result in results {
                if let Err(failure) = result {
                    unreadable_photos.push(self.check_skippable(file_index, failure)?);
                }
                file_index += 1;
            }
        }
        self.remove_unreadable_photos(unreadable_photos)
    }

    /// Reads every file and passes each batch to `consume_batch`. Skipped files are removed from
    /// `files`, so that [`Self::read_batches`] then yields the same images.
    pub(crate) fn read_first_pass(
        &mut self,
        options: &ReadOptions,
        memory_limit: u64,
        control: &Control,
        mut consume_batch: impl FnMut(Vec<NamedUpload<'_>>) -> Result<(), Failure>,
    ) -> Result<SkippedFiles, Failure> {
        self.select_files(options, memory_limit, control)?;
        let mut unreadable_photos = Vec::new();
        let mut file_index = 0;
        for results in self.read_each_file(options, memory_limit, control.clone()) {
            let mut batch = Vec::new();
            for result in results? {
                match result {
                    Ok(image) => batch.push(image),
                    Err(failure) => {
                        unreadable_photos.push(self.check_skippable(file_index, failure)?);
                    }
                }
                file_index += 1;
            }
            consume_batch(batch)?;
        }
        self.remove_unreadable_photos(unreadable_photos)
    }

    /// Returns `failure` as an error, unless it is caused by the content or the permissions of a photo
    /// in a photo directory.
    fn check_skippable(
        &self,
        file_index: usize,
        failure: Failure,
    ) -> Result<(usize, Failure), Failure> {
        let is_file_fault = matches!(failure.fault, Fault::Input | Fault::Unreadable(_));
        if is_file_fault && self.files[file_index].photo_directory_index.is_some() {
            return Ok((file_index, failure));
        }
        Err(failure)
    }

    /// Removes `unreadable_photos`, given by file index. Fails in strict mode if there are any, and if
    /// a photo directory has no other photo.
    fn remove_unreadable_photos(
        &mut self,
        unreadable_photos: Vec<(usize, Failure)>,
    ) -> Result<SkippedFiles, Failure> {
        let mut skipped = mem::take(&mut self.skipped);
        let mut is_readable = vec![true; self.files.len()];
        for (file_index, failure) in unreadable_photos {
            is_readable[file_index] = false;
            skipped.unreadable.push(failure.format_plain_message());
        }
        self.retain_files(is_readable);
        if self.is_strict && !skipped.unreadable.is_empty() {
            let failure = Failure::input("these cannot be read; to skip them, leave out");
            return Err(failure.option("strict").with_list(skipped.unreadable));
        }
        let mut has_photo = vec![false; self.photo_directories.len()];
        for directory_index in self.files.iter().filter_map(|file| file.photo_directory_index) {
            has_photo[directory_index] = true;
        }
        if let Some(directory_index) = has_photo.iter().position(|has_photo| !has_photo) {
            let failure = Failure::input("no photo in the directory can be read");
            let directory = &self.photo_directories[directory_index];
            return Err(failure.at(directory).with_list(skipped.unreadable));
        }
        Ok(skipped)
    }

    /// Reads the files again after [`Self::read_first_pass`], a batch at a time, and skips none.
    pub(crate) fn read_batches<'a>(
        &'a self,
        options: &'a ReadOptions,
        memory_limit: u64,
        control: Control,
    ) -> impl Iterator<Item = Result<Vec<NamedUpload<'a>>, Failure>> {
        let batches = self.read_each_file(options, memory_limit, control);
        batches.map(|results| results?.into_iter().collect())
    }

    /// Reads each batch in parallel, and yields one result for each of its files, in order.
    fn read_each_file<'a>(
        &'a self,
        options: &'a ReadOptions,
        memory_limit: u64,
        control: Control,
    ) -> impl Iterator<Item = Result<Vec<Result<NamedUpload<'a>, Failure>>, Failure>> {
        let total_bytes: u64 = self.files.iter().map(InputFile::size).sum();
        let mut read_bytes = 0;
        batches(&self.files, memory_limit).map(move |batch| {
            let read_file = |file: &'a InputFile| {
                control.check()?;
                self.read_image(file, options, memory_limit)
            };
            let results = batch.par_iter().map(read_file).collect();
            read_bytes += batch.iter().map(InputFile::size).sum::<u64>();
            control.report(read_bytes as f64 / total_bytes.max(1) as f64)?;
            Ok(results)
        })
    }

    fn read_image<'a>(
        &self,
        file: &'a InputFile,
        options: &ReadOptions,
        memory_limit: u64,
    ) -> Result<NamedUpload<'a>, Failure> {
        let name = self.image_name(file);
        let upload = if file.photo_directory_index.is_none() {
            file.read(Some(&name), options, memory_limit)?
        } else if file.size() == 0 {
            return Err(Failure::from(formats::Error::Empty).at(&file.path));
        } else {
            // Without an explicit format, text in a `.jpg` file would be parsed as descriptors.
            let photo_options = ReadOptions { format: Some(Format::Photo), ..options.clone() };
            file.read(Some(&name), &photo_options, memory_limit)?
        };
        Ok((name, upload))
    }
}

/// The deepest folder that holds all of `paths`, as they are written.
fn common_folder(paths: &[PathBuf]) -> PathBuf {
    let first =
        paths.iter().take(1).flat_map(|first| first.ancestors().skip(usize::from(!first.is_dir())));
    let mut shared = first.filter(|folder| paths.iter().all(|path| path.starts_with(folder)));
    shared.next().map(Path::to_owned).unwrap_or_default()
}

fn batches(files: &[InputFile], memory_limit: u64) -> impl Iterator<Item = &[InputFile]> {
    let bytes = BATCH_BYTES.min(memory_limit / BATCHES_IN_LIMIT);
    let mut held = 0;
    files.split_inclusive(move |file| {
        held += file.size();
        let full = held >= bytes;
        held = if full { 0 } else { held };
        full
    })
}
