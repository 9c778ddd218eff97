//! HDF5: hloc's features, with a group for each image, and any other arrangement of datasets.

use std::path::Path;
use std::rc::Rc;

use hdf5_pure::{
    Dataset, Datatype, DatatypeByteOrder, File, FileAccessProperties, Group, WriteMarkPolicy,
};
use hdf5_reader::{Hdf5File, OpenOptions};

use crate::arrays::{self, Content, Convention, Entry, Pick};
use crate::element::Kind;
use crate::error::{check_image_name, refuse};
use crate::{Element, Error, Matrix, Result, Source};

/// Deflate's best ratio. A dataset can declare more, and store nothing.
const MAX_EXPANSION: u64 = 1032;
/// The least that a link to a group or a dataset takes in a file.
const MIN_LINK_BYTES: u64 = 12;
/// A dataset is read in pieces of about this size, so that it is never held twice.
const PIECE_BYTES: u64 = 8 << 20;
/// Finding a dataset by name takes time in proportion to its group's size.
const MAX_SMALL_GROUP: usize = 32;

/// Open datasets take much memory, so those of an image's small group are opened again when needed.
enum Handle {
    Open(Box<Dataset>),
    In(Rc<Group>),
}

pub(crate) fn read(source: &Source) -> Result<Matrix> {
    let on_disk = source.on_disk()?;
    let length = on_disk.path.metadata()?.len();
    // An extraction that was interrupted leaves its file marked as open. The library follows no
    // external link and opens no other file.
    let access = FileAccessProperties::new().with_write_mark_policy(WriteMarkPolicy::AllowSnapshot);
    let file = File::open_streaming_with_options(&on_disk.path, access)?;
    let (entries, mut handles) = list(file.root(), length / MIN_LINK_BYTES, source.limit)?;
    let bytes_left = source.limit.min(length.saturating_mul(MAX_EXPANSION));
    let mut loader = Loader { path: &on_disk.path, bytes_left, second_reader: None };
    arrays::read(source, &entries, Convention::Hloc, |pick, matrix| {
        let dataset = match handles[pick.index].take().expect("an array is picked once") {
            Handle::Open(dataset) => *dataset,
            Handle::In(group) => group.dataset(&entries[pick.index].name)?,
        };
        loader.load(&dataset, &entries[pick.index], pick, matrix)
    })
}

/// Every dataset below `root`, ordered by group and name.
fn list(root: Group, max_links: u64, limit: u64) -> Result<(Vec<Entry>, Vec<Option<Handle>>)> {
    let (mut found, mut links, mut held) = (Vec::new(), 0, 0);
    let mut waiting = vec![(String::new(), root)];
    while let Some((path, group)) = waiting.pop() {
        check_image_name(&path)?;
        let children: Vec<(String, Group)> = group.iter_groups()?.collect();
        if closes_a_circle(&path, &group, &children) {
            continue;
        }
        let datasets = group.iter_datasets()?;
        links += (children.len() + datasets.len()) as u64;
        if links > max_links {
            refuse!("the HDF5 file's links lead to the same groups again and again");
        }
        let small = (datasets.len() <= MAX_SMALL_GROUP).then(|| Rc::new(group));
        for (name, dataset) in datasets {
            let content = match (element_of(&dataset), dataset.shape()?) {
                (Some(_), shape) if !shape.is_empty() => Content::Numbers(shape),
                _ => Content::Other,
            };
            held += (path.len() + name.len() + size_of::<Entry>()) as u64;
            let handle = small.clone().map_or_else(|| Handle::Open(dataset.into()), Handle::In);
            found.push((Entry { group: path.clone(), name, content }, Some(handle)));
        }
        if held > limit {
            return Err(Error::too_large(limit));
        }
        waiting
            .extend(children.into_iter().map(|(name, child)| (arrays::join(&path, &name), child)));
    }
    found.sort_by(|(a, _), (b, _)| (&a.group, &a.name).cmp(&(&b.group, &b.name)));
    Ok(found.into_iter().unzip())
}

/// Whether `group` is its own ancestor. Groups have no identity here, but then the last steps of
/// its path can be taken over and over.
fn closes_a_circle(path: &str, group: &Group, children: &[(String, Group)]) -> bool {
    const TURNS: usize = 16;
    let starts = std::iter::once(0).chain(path.match_indices('/').map(|(at, _)| at + 1));
    starts.map(|start| &path[start..]).any(|steps| {
        children.iter().any(|(name, _)| steps.split('/').next() == Some(name))
            && group.group(&[steps; TURNS].join("/")).is_ok()
    })
}

struct Loader<'a> {
    path: &'a Path,
    /// How much more the datasets may declare.
    bytes_left: u64,
    second_reader: Option<Hdf5File>,
}

impl Loader<'_> {
    fn load(
        &mut self,
        dataset: &Dataset,
        entry: &Entry,
        pick: &Pick,
        matrix: &mut Matrix,
    ) -> Result<()> {
        let (part, Some(element), Some(shape)) = (pick.part, element_of(dataset), entry.shape())
        else {
            refuse!("{} is not an array of numbers; store it as float32", pick.part);
        };
        matrix.read_array(part, pick.axes(shape)?, |matrix, count| {
            if count == 0 {
                return Ok(());
            }
            let length = (count * element.size()) as u64;
            matrix.check_size(length)?;
            let chunk = dataset.chunk_shape().map(Option::unwrap_or_default);
            let sides = chunk.iter().flatten();
            let chunk_bytes =
                sides.fold(element.size() as u64, |all, &side| all.saturating_mul(side));
            let most = self.bytes_left;
            if length.max(chunk_bytes) > most {
                let cause = format!("up to {part}, the file declares more than it may hold");
                return Err(Error::TooLarge(cause));
            }
            self.bytes_left -= length;
            let Ok(chunk) = chunk else {
                return matrix.append_encoded(self.read_other_layout(entry, most)?, element);
            };
            // A piece is whole chunks along the first axis, so that none is inflated twice.
            let chunk_lines = chunk.first().map_or(1, |&lines| lines.max(1));
            let lines = (PIECE_BYTES / (length / shape[0])).max(1).next_multiple_of(chunk_lines);
            (0..shape[0]).step_by(lines as usize).try_for_each(|start| {
                matrix.append_encoded(dataset.read_raw_rows(start, lines)?, element)
            })
        })
    }

    /// hdf5-pure lacks the layout in which HDF5 2.0 stores compressed datasets under
    /// `libver="latest"`. hdf5-reader has it, but misreads groups with over 512 KiB of names.
    fn read_other_layout(&mut self, entry: &Entry, max_bytes: u64) -> Result<Vec<u8>> {
        let file = match &self.second_reader {
            Some(file) => file,
            None => {
                // Without resolvers, this library too opens no other file.
                let max_chunk = max_bytes.min(hdf5_reader::DEFAULT_MAX_CHUNK_BYTES as u64) as usize;
                let options = OpenOptions::default()
                    .with_chunk_cache_bytes(0)
                    .with_max_chunk_bytes(max_chunk);
                let file = Hdf5File::open_with_options(self.path, options).map_err(unreadable)?;
                self.second_reader.insert(file)
            }
        };
        file.dataset(&entry.path()).and_then(|dataset| dataset.read_raw_bytes()).map_err(unreadable)
    }
}

/// The type of a dataset's values, if they are whole-byte integers or IEEE floats.
fn element_of(dataset: &Dataset) -> Option<Element> {
    let (kind, size, order) = match dataset.datatype().ok()? {
        Datatype::FixedPoint(integer) => {
            let kind = if integer.layout().signed() { Kind::Signed } else { Kind::Unsigned };
            (kind, integer.size().get(), integer.byte_order())
        }
        Datatype::FloatingPoint(float) => {
            match (float.size().get(), float.layout().exponent_size()) {
                (size @ 2, 5) | (size @ 4, 8) | (size @ 8, 11) => {
                    (Kind::Float, size, float.byte_order())
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    Element::new(kind, size as usize, order == DatatypeByteOrder::BigEndian)
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::Invalid(format!(
        "the HDF5 file is truncated, damaged, or compressed in a way that is not read ({error})"
    ))
}

impl From<hdf5_pure::Error> for Error {
    fn from(error: hdf5_pure::Error) -> Self {
        unreadable(error)
    }
}
