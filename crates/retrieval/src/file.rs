//! `.vwindex`: a whole collection in one versioned, checksummed file.
//!
//! Its sections are a header, the `.visword` file of its words, those of each segment, and a file of
//! rows for each image. The images come last, since a search does not need them.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use visword_core::Vocabulary;
use visword_core::descriptors::{Extractor, FeatureType};
use visword_core::vocabulary::envelope::{self, Kind, Reader, VERSION, Writer, damaged};
use visword_core::vocabulary::{BuildOptions, file};

use crate::Error;
use crate::collection::{Collection, InitialSettings, StoredImage};
use crate::index::{Index, LiveSegment};
use crate::segment::{Segment, Stamp};

const COLLECTION: Kind = *b"CLCT";

#[derive(Serialize, Deserialize)]
struct Header {
    options: BuildOptions,
    trained_rows: usize,
    keeps_words: bool,
    extractor: Option<Extractor>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    feature_type: Option<FeatureType>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    initial_settings: Option<InitialSettings>,
    segments: usize,
    /// In the order of their rows' sections.
    images: Vec<(String, Stamp)>,
}

/// Whether a file that starts with `head`, of 16 bytes or more, is a `.vwindex`.
pub fn is_collection(head: &[u8]) -> bool {
    envelope::kind_of(head) == Some(COLLECTION)
}

/// What a search needs of a `.vwindex`: a fifth of its size or less.
#[derive(Debug)]
pub struct StoredIndex {
    /// There is none if no image has rows.
    pub vocabulary: Option<Vocabulary>,
    /// The segments.
    pub index: Index,
    /// How its photos were read, if it has any.
    pub extractor: Option<Extractor>,
}

impl StoredIndex {
    /// Reads a `.vwindex`, and keeps none of its images' rows.
    pub fn read(input: impl Read) -> Result<Self, Error> {
        Ok(read(input, |reader| Ok(reader.skip_section()?))?.1)
    }
}

/// Has `read_image` read each image's section.
fn read<R: Read, T>(
    input: R,
    mut read_image: impl FnMut(&mut Reader<R>) -> Result<T, Error>,
) -> Result<(Header, StoredIndex, Vec<T>), Error> {
    let mut reader = Reader::new(input, COLLECTION)?;
    let (header, words): (Header, Vec<u8>) = (reader.json()?, reader.array()?);
    let segments =
        (0..header.segments).map(|_| Segment::take(&mut reader)).collect::<Result<Vec<_>, _>>()?;
    let images = header.images.iter().map(|_| read_image(&mut reader)).collect::<Result<_, _>>()?;
    reader.finish()?;
    let vocabulary = (!words.is_empty()).then(|| file::read_vocabulary(&words[..])).transpose()?;
    let live = |segment| LiveSegment::new(Arc::new(segment), &HashSet::new());
    let segments = segments.into_iter().map(live).collect();
    let index = Index { segments, feature_type: header.feature_type };
    if index.images() != header.images.len() {
        return Err(damaged("its index does not fit its images").into());
    }
    let stored = StoredIndex { vocabulary, index, extractor: header.extractor };
    Ok((header, stored, images))
}

impl Collection {
    /// Writes a `.vwindex`. It holds nothing of images that were removed.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut writer = Writer::new(out, COLLECTION, VERSION)?;
        writer.json(&Header {
            options: self.options.clone(),
            trained_rows: self.trained_rows,
            keeps_words: self.keeps_words,
            extractor: self.extractor,
            feature_type: self.index.feature_type,
            initial_settings: self.initial_settings.clone(),
            segments: self.index.segments.len(),
            images: self.images.iter().map(|(name, image)| (name.clone(), image.stamp)).collect(),
        })?;
        let mut section = Vec::new();
        self.vocabulary.iter().try_for_each(|words| file::write_vocabulary(words, &mut section))?;
        writer.array(&section)?;
        for live in &self.index.segments {
            match live.removed().collect::<HashSet<_>>() {
                removed if removed.is_empty() => live.segment().put(&mut writer)?,
                removed => Segment::merge(&[live.segment()], &removed).put(&mut writer)?,
            }
        }
        for image in self.images.values() {
            section.clear();
            file::write_rows(&image.rows, &mut section)?;
            writer.array(&section)?;
        }
        writer.finish()
    }

    /// Reads a `.vwindex`. The file may come from anyone.
    pub fn read(input: impl Read) -> Result<Self, Error> {
        let (header, stored, rows) =
            read(input, |reader| Ok(file::read_rows(&reader.array::<u8>()?[..])?))?;
        let mut collection = Self::new(header.options).map_err(damaged)?;
        (collection.trained_rows, collection.keeps_words) =
            (header.trained_rows, header.keeps_words);
        (collection.vocabulary, collection.index) = (stored.vocabulary.map(Arc::new), stored.index);
        collection.extractor = stored.extractor;
        collection.initial_settings = header.initial_settings;
        for ((name, stamp), rows) in header.images.into_iter().zip(rows) {
            collection.rows += rows.rows();
            collection.next_stamp = collection.next_stamp.max(stamp.saturating_add(1));
            collection.images.insert(name, StoredImage { stamp, rows: Arc::new(rows) });
        }
        Ok(collection)
    }

    /// Writes a `.vwindex` file. An existing one is replaced only once the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(envelope::save(path.as_ref(), |out| self.write(out))?)
    }

    /// Reads a `.vwindex` file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read(BufReader::new(File::open(path)?))
    }
}
