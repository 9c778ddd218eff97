//! An inverted file of some images, which never changes.

use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use visword_core::Signatures;
use visword_core::vocabulary::envelope::{Kind, Reader, VERSION, Writer, damaged};

use crate::Error;
use crate::layout::KeypointLayout;
use crate::sketch::Sketch;
use crate::spot::{Canvas, Spot};
use crate::word_set::WordSet;

const SEGMENT: Kind = *b"SGMT";
/// A posting names its image in 16 bits.
pub const MAX_SEGMENT_IMAGES: usize = u16::MAX as usize;
/// A signature, an image and a spot.
pub(crate) const POSTING_BYTES: usize = size_of::<u128>() + size_of::<u16>() + size_of::<Spot>();

/// Tells one adding of an image from every other in its collection, also under the same name.
pub type Stamp = u64;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct IndexedImage {
    pub name: String,
    pub stamp: Stamp,
    pub rows: u32,
    pub distinct_words: u32,
    pub canvas: Option<Canvas>,
    /// Present if `canvas` is. Reading a segment computes it from the postings.
    #[serde(skip)]
    pub layout: Option<Box<KeypointLayout>>,
}

/// For each word a list of postings, one for each row that is nearest to it. A list is in the order
/// of its images, and within an image in that of its rows.
#[derive(Debug)]
pub struct Segment {
    pub(crate) images: Vec<IndexedImage>,
    /// The words that have a list.
    pub(crate) words: WordSet,
    /// Where each list begins, and where the last ends.
    starts: Vec<u32>,
    pub(crate) owners: Vec<u16>,
    pub(crate) spots: Vec<Spot>,
    pub(crate) signatures: Signatures,
}

struct Posting {
    word: u32,
    owner: u16,
    spot: Spot,
    signature: u128,
}

impl Segment {
    /// Indexes at most [`MAX_SEGMENT_IMAGES`] images.
    pub fn new(images: &[(Stamp, &Sketch)]) -> Self {
        let indexed = images.iter().map(|&(stamp, sketch)| IndexedImage {
            name: sketch.name.clone(),
            stamp,
            rows: sketch.rows as u32,
            distinct_words: sketch.distinct_words().len() as u32,
            canvas: sketch.canvas,
            layout: sketch.compute_layout().map(Box::new),
        });
        Self::sort(indexed.collect(), || {
            images.iter().enumerate().flat_map(|(owner, (_, sketch))| {
                let step = sketch.words_per_row();
                (0..sketch.rows).map(move |row| Posting {
                    word: sketch.words[row * step],
                    owner: owner as u16,
                    spot: sketch.spots.get(row).copied().unwrap_or_default(),
                    signature: sketch.signatures[row * step],
                })
            })
        })
    }

    /// The images of all the `sources` but the `removed` ones.
    pub fn merge(sources: &[&Self], removed: &HashSet<Stamp>) -> Self {
        let mut images = Vec::new();
        let mut renumber = |image: &IndexedImage| {
            (!removed.contains(&image.stamp)).then(|| {
                images.push(image.clone());
                (images.len() - 1) as u16
            })
        };
        let owners: Vec<Vec<_>> = sources
            .iter()
            .map(|source| source.images.iter().map(&mut renumber).collect())
            .collect();
        Self::sort(images, || {
            sources.iter().zip(&owners).flat_map(|(source, owners)| {
                let lists = source.words.iter().zip(source.lists());
                lists.flat_map(|(word, list)| list.map(move |at| (word, at))).filter_map(
                    |(word, at)| {
                        let (spot, signature) = (source.spots[at], source.signatures.get(at));
                        Some(Posting {
                            word,
                            owner: owners[usize::from(source.owners[at])]?,
                            spot,
                            signature,
                        })
                    },
                )
            })
        })
    }

    /// A counting sort by word, which keeps the order of the `postings` within each.
    fn sort<P: Iterator<Item = Posting>>(
        images: Vec<IndexedImage>,
        postings: impl Fn() -> P,
    ) -> Self {
        assert!(images.len() <= MAX_SEGMENT_IMAGES, "a segment has too many images");
        let mut next: Vec<u32> = Vec::new();
        postings().for_each(|Posting { word, .. }| {
            next.resize(next.len().max(word as usize + 1), 0);
            next[word as usize] += 1;
        });
        let words =
            WordSet::from_words((0..).zip(&next).filter(|(_, count)| **count > 0).map(|it| it.0));
        let (mut starts, mut total) = (Vec::with_capacity(words.len() + 1), 0);
        for count in next.iter_mut().filter(|count| **count > 0) {
            starts.push(total);
            total += std::mem::replace(count, total);
        }
        starts.push(total);
        let total = total as usize;
        let (mut owners, mut spots) = (vec![0; total], vec![Spot::default(); total]);
        let mut signatures = Signatures::zeroed(total);
        postings().for_each(|posting| {
            let at = next[posting.word as usize] as usize;
            next[posting.word as usize] += 1;
            (owners[at], spots[at]) = (posting.owner, posting.spot);
            signatures.set(at, posting.signature);
        });
        Self { images, words, starts, owners, spots, signatures }
    }

    /// The postings of the word at this `place` among [`Self::words`].
    #[inline]
    pub(crate) fn list(&self, place: usize) -> Range<usize> {
        self.starts[place] as usize..self.starts[place + 1] as usize
    }

    pub(crate) fn lists(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        (0..self.words.len()).map(|place| self.list(place))
    }

    /// The stamps of its images.
    pub fn stamps(&self) -> impl ExactSizeIterator<Item = Stamp> {
        self.images.iter().map(|image| image.stamp)
    }

    /// Its images and their rows.
    pub fn size(&self) -> SegmentSize {
        SegmentSize { images: self.images.len(), rows: self.owners.len() }
    }

    /// The memory that it holds in an index.
    pub fn size_in_bytes(&self) -> u64 {
        let of_image = |image: &IndexedImage| {
            size_of::<IndexedImage>() + size_of::<KeypointLayout>() + 16 + image.name.len()
        };
        let images: usize = self.images.iter().map(of_image).sum();
        // An index adds each list's number of images.
        let lists =
            self.words.size_in_bytes() + self.starts.len() * (size_of::<u32>() + size_of::<u16>());
        (images + lists + self.owners.len() * POSTING_BYTES) as u64
    }

    /// Writes it as a file of its own.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut writer = Writer::new(out, SEGMENT, VERSION)?;
        self.put(&mut writer)?;
        writer.finish()
    }

    /// Reads what [`Self::write`] wrote.
    pub fn read(input: impl Read) -> Result<Self, Error> {
        let mut reader = Reader::new(input, SEGMENT)?;
        let segment = Self::take(&mut reader)?;
        Ok(reader.finish().map(|()| segment)?)
    }

    pub(crate) fn put(&self, writer: &mut Writer<impl Write>) -> io::Result<()> {
        writer.json(&self.images)?;
        writer.array_of(self.words.bits())?;
        writer.array(&self.starts)?;
        writer.array(&self.owners)?;
        writer.array(&self.spots)?;
        self.signatures.write(writer)
    }

    pub(crate) fn take(reader: &mut Reader<impl Read>) -> Result<Self, Error> {
        let (mut images, words): (Vec<IndexedImage>, _) =
            (reader.json()?, WordSet::from_bits(reader.array()?));
        let (starts, owners, spots): (Vec<u32>, Vec<u16>, Vec<_>) =
            (reader.array()?, reader.array()?, reader.array()?);
        let fits = images.len() <= MAX_SEGMENT_IMAGES
            && starts.len() == words.len() + 1
            && starts.is_sorted()
            && starts.last().is_some_and(|&end| end as usize == owners.len())
            && spots.len() == owners.len()
            && owners.iter().max().is_none_or(|&last| usize::from(last) < images.len());
        if !fits {
            return Err(damaged("its lists do not fit its images").into());
        }
        // Its temporary memory is freed before the signatures, which are larger, are allocated.
        compute_layouts(&mut images, &owners, &spots);
        let signatures = Signatures::read(reader, owners.len())?;
        Ok(Self { images, words, starts, owners, spots, signatures })
    }
}

/// Sets the `layout` of each of the `images` from the `owners` and `keypoints` of all postings.
fn compute_layouts(images: &mut [IndexedImage], owners: &[u16], keypoints: &[Spot]) {
    let mut positions_by_image = vec![Vec::new(); images.len()];
    for (&owner, keypoint) in owners.iter().zip(keypoints) {
        positions_by_image[usize::from(owner)].push(keypoint.position);
    }
    for (image, positions) in images.iter_mut().zip(positions_by_image) {
        image.layout = image
            .canvas
            .map(|canvas| Box::new(KeypointLayout::new(&canvas, positions.into_iter())));
    }
}

/// Enough about a segment to plan merges without loading it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct SegmentSize {
    pub images: usize,
    pub rows: usize,
}

impl SegmentSize {
    /// At least the memory of such a segment under so many `words`, beside its images' names.
    pub fn memory(self, words: usize) -> u64 {
        let lists = 8 * words.min(self.rows) + words / 4;
        let image_bytes = 2 * size_of::<IndexedImage>() + size_of::<KeypointLayout>();
        (self.rows * POSTING_BYTES + self.images * image_bytes + lists) as u64
    }
}

impl std::iter::Sum for SegmentSize {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            images: a.images + b.images,
            rows: a.rows + b.rows,
        })
    }
}
