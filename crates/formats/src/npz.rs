//! NumPy's `.npz`: a ZIP archive of `.npy` files.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use serde::{Deserialize, Serialize};
use visword_core::descriptors::{Descriptors, Extractor, FeatureType, Image, Values};
use zip::result::ZipError;
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::arrays::{self, Convention, Entry};
use crate::error::{check_image_name, listed};
use crate::npy::Scalar;
use crate::{Error, Matrix, Result, Source, npy};

/// Enough for the header of any plain array, so that listing inflates little else.
const HEADER_BYTES: usize = 256;

/// The archive comment of a features file, as JSON. NumPy ignores it, and so drops it from an archive
/// whose arrays were changed and saved again.
#[derive(Serialize, Deserialize)]
struct Provenance {
    feature_type: FeatureType,
    extractor: Option<Extractor>,
}

pub(crate) fn read(source: &Source) -> Result<Matrix> {
    let mut archive = ZipArchive::new(source.seekable()?)?;
    let Listing { mut entries, mut places, others } = list(&mut archive)?;
    let images = take_images(&mut archive, &mut entries, &mut places, source.limit)?;
    if entries.is_empty() {
        return Err(without_arrays(&others));
    }
    let mut inflated = 0_u64;
    let mut matrix = arrays::read(source, &entries, Convention::RowsFirst, |pick, matrix| {
        let file = archive.by_index(places[pick.index])?;
        inflated = inflated.saturating_add(file.size());
        matrix.check_size(inflated)?;
        npy::load(&mut BufReader::new(file), pick, matrix)
    })?;
    if !matrix.has_images() && images.iter().map(|image| image.rows).sum::<usize>() == matrix.rows()
    {
        images.into_iter().try_for_each(|image| matrix.add_image(image.name, image.rows))?;
    } else if !images.is_empty() {
        matrix.note("skipped names and counts, which do not divide the rows among images".into());
    }
    if let Ok(provenance) = serde_json::from_slice::<Provenance>(archive.comment())
        && source.options.array.as_deref().is_none_or(|name| name == "descriptors")
    {
        matrix.declare_feature_type("descriptors", Some(provenance.feature_type))?;
        matrix.extractor = provenance.extractor.filter(|extractor| extractor.validate().is_ok());
    }
    if !others.is_empty() {
        matrix.note(format!("skipped {} in the archive", listed(&others)));
    }
    Ok(matrix)
}

/// The images that the arrays `names` and `counts` describe, as `write_features` writes them. Those two
/// then leave the `entries` and their `places`.
fn take_images(
    archive: &mut ZipArchive<impl Read + Seek>,
    entries: &mut Vec<Entry>,
    places: &mut Vec<usize>,
    limit: u64,
) -> Result<Vec<Image>> {
    let find = |name| entries.iter().position(|entry| entry.group.is_empty() && entry.name == name);
    let (Some(names_at), Some(counts_at), Some(_)) =
        (find("names"), find("counts"), find("descriptors"))
    else {
        return Ok(Vec::new());
    };
    let names = npy::read_strings(&mut BufReader::new(archive.by_index(places[names_at])?), limit)?;
    let (Some(names), Some(&[count])) = (names, entries[counts_at].shape()) else {
        return Ok(Vec::new());
    };
    let mut input = BufReader::new(archive.by_index(places[counts_at])?);
    let Some(counts) = npy::read_counts(&mut input, limit)?.filter(|_| count == names.len() as u64)
    else {
        return Ok(Vec::new());
    };
    names.iter().try_for_each(|name| check_image_name(name))?;
    for at in [names_at.max(counts_at), names_at.min(counts_at)] {
        entries.remove(at);
        places.remove(at);
    }
    Ok(names.into_iter().zip(counts).map(|(name, rows)| Image { name, rows }).collect())
}

/// Writes images as the arrays `names`, `counts` (of rows), `descriptors` and, if they have any,
/// `keypoints`. The rows of all images follow one another. The archive's comment records their feature
/// type and their `extractor`.
pub fn write_features(
    rows: &Descriptors,
    extractor: Option<Extractor>,
    out: impl Write,
) -> io::Result<()> {
    let (mut archive, images) = (Writer::new(out), rows.images().unwrap_or_default());
    archive
        .add_strings("names", &images.iter().map(|image| &image.name[..]).collect::<Vec<_>>())?;
    archive.add("counts", &images.iter().map(|image| image.rows as i32).collect::<Vec<_>>())?;
    let (descr, values) = match rows.values() {
        Values::Bytes(bytes) => (u8::DESCR, &bytes[..]),
        Values::Floats(floats) => (f32::DESCR, bytemuck::cast_slice(floats)),
    };
    archive.start("descriptors", descr, &[rows.rows(), rows.dim()])?.write_all(values)?;
    if let Some(keypoints) = rows.keypoints().map_err(io::Error::other)? {
        let mut out =
            BufWriter::new(archive.start("keypoints", f32::DESCR, &[keypoints.len(), 4])?);
        keypoints
            .iter()
            .try_for_each(|&it| out.write_all(bytemuck::bytes_of(&<[f32; 4]>::from(it))))?;
        out.flush()?;
    }
    if let Some(feature_type) = rows.feature_type() {
        archive.0.set_comment(serde_json::to_string(&Provenance { feature_type, extractor })?)?;
    }
    archive.finish()
}

#[derive(Default)]
struct Listing {
    entries: Vec<Entry>,
    /// Where each of the arrays is in the archive.
    places: Vec<usize>,
    /// The names of the files that are not arrays.
    others: Vec<String>,
}

fn list(archive: &mut ZipArchive<impl Read + Seek>) -> Result<Listing> {
    let mut listing = Listing::default();
    for place in 0..archive.len() {
        let path = archive.by_index_raw(place)?.name()?.into_owned();
        match path.strip_suffix(".npy") {
            _ if path.ends_with('/') || path.starts_with("__MACOSX/") => {}
            Some(path) => {
                let file = archive.by_index(place)?;
                let content = npy::describe(&mut BufReader::with_capacity(HEADER_BYTES, file));
                // An absolute path keeps its slash.
                let split = path.rsplit_once('/').filter(|(group, _)| !group.is_empty());
                let (group, name) = split.unwrap_or(("", path));
                listing.entries.push(Entry { group: group.into(), name: name.into(), content });
                listing.places.push(place);
            }
            None => listing.others.push(path),
        }
    }
    Ok(listing)
}

fn without_arrays(files: &[String]) -> Error {
    let has = |ending| files.iter().any(|name| name.ends_with(ending));
    Error::Unrecognised(if has("workbook.xml") || has("content.xml") {
        "a spreadsheet; save the sheet as CSV".into()
    } else if has("data.pkl") {
        "a PyTorch file; save the tensor with numpy.save".into()
    } else {
        "a ZIP archive without .npy arrays; write it with numpy.savez, or unpack it".into()
    })
}

impl From<ZipError> for Error {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::Io(error) => error.into(),
            _ => Self::Invalid(format!("the archive is truncated, damaged or unusual ({error})")),
        }
    }
}

/// Writes an uncompressed archive, array after array, without seeking.
pub struct Writer<W: Write>(ZipWriter<StreamWriter<W>>);

impl<W: Write> std::fmt::Debug for Writer<W> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Writer").finish_non_exhaustive()
    }
}

impl<W: Write> Writer<W> {
    /// Begins an archive.
    pub fn new(out: W) -> Self {
        Self(ZipWriter::new_stream(out))
    }

    /// Starts an array (see [`npy::header`]) and returns where its values go.
    pub fn start(
        &mut self,
        name: &str,
        descr: &str,
        shape: &[usize],
    ) -> io::Result<&mut dyn Write> {
        let stored = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
        self.0.start_file(format!("{name}.npy"), stored.large_file(true))?;
        self.0.write_all(&npy::header(descr, shape))?;
        Ok(&mut self.0)
    }

    /// Adds an array with one axis.
    pub fn add<T: Scalar>(&mut self, name: &str, values: &[T]) -> io::Result<()> {
        self.start(name, T::DESCR, &[values.len()])?.write_all(bytemuck::cast_slice(values))
    }

    /// Adds an array of strings, which NumPy pads to the longest.
    pub fn add_strings(&mut self, name: &str, strings: &[&str]) -> io::Result<()> {
        let width = strings.iter().map(|text| text.chars().count()).max().unwrap_or(0).max(1);
        let out = self.start(name, &format!("'<U{width}'"), &[strings.len()])?;
        strings.iter().try_for_each(|text| {
            let mut letters: Vec<u32> = text.chars().map(u32::from).collect();
            letters.resize(width, 0);
            out.write_all(bytemuck::cast_slice(&letters))
        })
    }

    /// Writes the directory of arrays, without which the archive cannot be read.
    pub fn finish(self) -> io::Result<()> {
        self.0.finish()?.flush()
    }
}
