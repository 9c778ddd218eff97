//! What is known about rows that were read, without the rows themselves.

use visword_core::descriptors::{
    DescriptorError, DescriptorsView, Extractor, MAX_IMAGES, MAX_ROWS, Shape,
};
use visword_core::vocabulary::{BuildOptions, Normalize, Settings};

use crate::error::{Result, refuse};
use crate::featureless;
use crate::options::Format;
use crate::read::Upload;

/// Of the notes on many files, this many different ones are kept.
const MAX_NOTES: usize = 20;

/// The shape, format and notes of one file, or of several that are joined.
///
/// ```
/// use visword_formats::{Summary, read_bytes};
///
/// let mut all = Summary::default();
/// for file in ["1,2\n3,4\n", "[[5, 6]]"] {
///     all.add(&Summary::of(&read_bytes(file.as_bytes(), &Default::default(), 1 << 20)?));
/// }
/// assert_eq!((all.shape.rows, all.images, &all.format_name()[..]), (3, Some(2), "mixed"));
/// # Ok::<(), visword_formats::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    /// The shape of all the rows together.
    pub shape: Shape,
    /// The number of images, if the rows have image boundaries.
    pub images: Option<usize>,
    /// The format of the files that have rows, unless they have several or it is unknown.
    pub format: Option<Format>,
    /// What was skipped or assumed.
    pub notes: Vec<String>,
    /// How the first photo among the files was read, if there is one.
    pub extractor: Option<Extractor>,
}

/// The summary of no files.
impl Default for Summary {
    fn default() -> Self {
        let shape = Shape { rows: 0, dim: 0, bytes: true };
        Self { shape, images: None, format: None, notes: Vec::new(), extractor: None }
    }
}

impl Summary {
    /// Describes one file.
    pub fn of(file: &Upload) -> Self {
        Self {
            format: Some(file.format),
            notes: file.notes.clone(),
            extractor: file.extractor,
            ..Self::of_rows(&file.descriptors)
        }
    }

    /// Describes rows that came from no descriptor file.
    pub fn of_rows<'a>(rows: impl Into<DescriptorsView<'a>>) -> Self {
        let rows = rows.into();
        Self { shape: rows.shape(), images: rows.images().map(<[_]>::len), ..Self::default() }
    }

    /// Counts in one more file, which is one image unless it has images of its own.
    pub fn add(&mut self, file: &Self) {
        // A file without rows may be empty, so its format and width count only while no file has rows.
        if self.shape.rows == 0 && (file.shape.rows > 0 || self.format.is_none()) {
            self.format = file.format;
        } else if file.shape.rows > 0 && self.format != file.format {
            self.format = None;
        }
        if file.shape.rows > 0 {
            self.shape = Shape {
                rows: self.shape.rows + file.shape.rows,
                dim: file.shape.dim,
                bytes: self.shape.bytes && file.shape.bytes,
            };
        }
        self.extractor = self.extractor.or(file.extractor);
        *self.images.get_or_insert(0) += file.images.unwrap_or(1);
        for note in &file.notes {
            self.note(note.clone());
        }
    }

    /// As [`Self::add`], but refuses the file called `name` if its rows could not join the others.
    pub fn try_add(&mut self, name: &str, file: &Self) -> Result<()> {
        let (dim, expected) = (file.shape.dim, self.shape.dim);
        if file.shape.rows > 0 && self.shape.rows > 0 && dim != expected {
            refuse!("{name} has {dim} columns, {expected} expected; rows must be equally wide");
        }
        self.add(file);
        match (self.shape.rows, self.images.unwrap_or(0)) {
            (rows, _) if rows > MAX_ROWS => Err(DescriptorError::TooManyRows(rows).into()),
            (_, images) if images > MAX_IMAGES => {
                Err(DescriptorError::TooManyImages(images).into())
            }
            _ => Ok(()),
        }
    }

    /// Adds what a user should know about a build from these rows, whose `options` led to `settings`.
    pub fn note_build(&mut self, options: &BuildOptions, settings: &Settings) {
        for note in self.build_notes(options, settings) {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
    }

    /// Removes the notes on an earlier build with these `settings`, and keeps those on the files.
    pub fn forget_build(&mut self, settings: &Settings) {
        let outdated = self.build_notes(&BuildOptions::default(), settings);
        self.notes.retain(|note| !outdated.contains(note));
    }

    fn build_notes(&self, options: &BuildOptions, settings: &Settings) -> Vec<String> {
        let takes_roots = settings.normalize == Normalize::Rootsift;
        let on_roots =
            self.format.filter(|_| takes_roots).and_then(|it| it.rootsift_note(self.shape));
        options.notes(settings, self.shape).into_iter().chain(on_roots).collect()
    }

    /// The format's name, or `mixed`.
    pub fn format_name(&self) -> String {
        self.format.map_or_else(|| "mixed".into(), |format| format.to_string())
    }

    fn note(&mut self, note: String) {
        if featureless::is_note(&note) {
            featureless::merge_note(&mut self.notes, &note);
        } else if self.notes.len() < MAX_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}
