//! NumPy's `.npy`: a Python dict that describes an array, then its values.

use std::io::{self, BufRead, Write};

use py_literal::Value;
use visword_core::cluster::Dendrogram;
use visword_core::descriptors::MAX_ROWS;

use crate::arrays::{Content, Pick};
use crate::axes::Axes;
use crate::element::{Element, Kind};
use crate::error::{quoted, refuse};
use crate::number::as_size;
use crate::source::{read_array, read_u32, read_up_to};
use crate::{Error, Matrix, Result, Source};

pub(crate) const MAGIC: &[u8; 6] = b"\x93NUMPY";
/// NumPy's own limit when it loads a file.
const MAX_HEADER_BYTES: u64 = 10_000;
/// A plain array's header has two. The dict parser's time doubles with each level of them.
const MAX_BRACKETS: usize = 6;
const STRUCTURED: &str = "a structured array; save the descriptors alone, as a plain 2-D array";

/// Enough for a pickled array that holds only `None`.
const MAX_NONE_BYTES: usize = 512;

pub(crate) fn read(source: &Source) -> Result<Matrix> {
    let mut matrix = Matrix::new(source.limit);
    let mut input = source.open()?;
    let header = Header::read(&mut input)?;
    let element = header.element(&mut input)?;
    let axes = Axes::new("the array", &header.shape, false)?;
    matrix.read_array(
        "the array",
        Axes { column_major: header.column_major, ..axes },
        |matrix, count| matrix.read_rest(&mut input, element, count),
    )?;
    Ok(matrix)
}

/// Reads a tree in the layout of SciPy's `linkage`.
pub(crate) fn read_tree(input: &mut dyn BufRead) -> Result<Dendrogram> {
    let header = Header::read(input)?;
    let (Some("<f8"), false, &[count, 4]) =
        (header.descr.as_deref(), header.column_major, &header.shape[..])
    else {
        refuse!("not a tree, which is a row-major float64 array of 4 columns");
    };
    let mut merges = Vec::new();
    for _ in 0..count {
        merges.push(bytemuck::cast(read_array::<32>(input)?));
    }
    Dendrogram::from_scipy(&merges)
        .ok_or_else(|| Error::Invalid("its merges do not form a tree".into()))
}

/// What an archive's array holds, going by its header.
pub(crate) fn describe(input: &mut dyn BufRead) -> Content {
    let Ok(header) = Header::read(input) else { return Content::Unreadable };
    match header.element(input) {
        Err(Error::NoKeypoints) => Content::Unreadable,
        _ if header.shape.is_empty() => Content::Other,
        Ok(_) => Content::Numbers(header.shape),
        Err(_) if header.descr.is_some_and(|descr| descr.contains(['U', 'S', 'M'])) => {
            Content::Other
        }
        Err(_) => Content::Unreadable,
    }
}

/// Appends an archive's array.
pub(crate) fn load(input: &mut dyn BufRead, pick: &Pick, matrix: &mut Matrix) -> Result<()> {
    let within = |error: Error| match error {
        Error::NoKeypoints if !pick.is_image => error,
        _ => error.within(pick.part),
    };
    let header = Header::read(input).map_err(within)?;
    let element = header.element(input).map_err(within)?;
    let axes = Axes { column_major: header.column_major, ..pick.axes(&header.shape)? };
    matrix.read_array(pick.part, axes, |matrix, count| {
        matrix.read_rest(input, element, count).map_err(within)
    })
}

/// The strings of an archive's array, if it is a list of them that fits in `limit` bytes.
pub(crate) fn read_strings(input: &mut dyn BufRead, limit: u64) -> Result<Option<Vec<String>>> {
    let header = Header::read(input)?;
    let width = header.descr.and_then(|descr| descr.strip_prefix("<U")?.parse::<u64>().ok());
    let (Some(width @ 1..), &[count]) = (width, &header.shape[..]) else { return Ok(None) };
    if count.saturating_mul(width.saturating_mul(4).saturating_add(size_of::<String>() as u64))
        > limit
    {
        return Err(Error::too_large(limit));
    }
    let mut read = |_| {
        let codes = (0..width).map(|_| read_u32(input)).collect::<io::Result<Vec<_>>>()?;
        let letters = codes
            .into_iter()
            .map(|code| char::from_u32(code as u32).unwrap_or(char::REPLACEMENT_CHARACTER));
        Ok(letters.collect::<String>().trim_end_matches('\0').to_owned())
    };
    (0..count).map(&mut read).collect::<Result<_>>().map(Some)
}

/// The values of an archive's array, if all are sizes.
pub(crate) fn read_counts(input: &mut dyn BufRead, limit: u64) -> Result<Option<Vec<usize>>> {
    let element = Header::read(input)?.element(input)?;
    let (mut encoded, mut values) = (Vec::new(), Vec::new());
    io::Read::read_to_end(&mut io::Read::take(input, limit / 16), &mut encoded)?;
    element.decode(&encoded[..encoded.len() / element.size() * element.size()], &mut values);
    Ok(values
        .into_iter()
        .map(|value| {
            as_size(value).filter(|&size| size <= MAX_ROWS as u64).map(|size| size as usize)
        })
        .collect())
}

struct Header {
    /// The dtype, unless it is structured.
    descr: Option<String>,
    column_major: bool,
    shape: Vec<u64>,
}

impl Header {
    fn read(input: &mut dyn BufRead) -> Result<Self> {
        let [magic @ .., major, _minor] = read_array::<8>(input)?;
        let length = match major {
            _ if &magic != MAGIC => refuse!("not a .npy file; write it with numpy.save"),
            1 => u16::from_le_bytes(read_array(input)?).into(),
            2 | 3 => read_u32(input)?,
            _ => refuse!(".npy version {major} is unknown; versions 1 to 3 are read"),
        };
        if length > MAX_HEADER_BYTES {
            refuse!("the .npy header has {length} bytes; at most {MAX_HEADER_BYTES} are accepted");
        }
        let mut text = vec![0; length as usize];
        input.read_exact(&mut text)?;
        Self::parse(String::from_utf8_lossy(&text).trim())
    }

    fn parse(text: &str) -> Result<Self> {
        if text.matches(['(', '[', '{']).count() > MAX_BRACKETS {
            refuse!("{STRUCTURED}");
        }
        let damaged = || Error::Invalid(format!("the .npy header {} is damaged", quoted(text)));
        // Python 2 wrote shapes as (20L, 128L).
        let dict: Value =
            text.replace("L,", ",").replace("L)", ")").parse().map_err(|_| damaged())?;
        let field = |name: &str| {
            let is_named = |key: &Value| key.as_string().is_some_and(|key| key == name);
            dict.as_dict()?.iter().find(|(key, _)| is_named(key)).map(|(_, value)| value)
        };
        let descr = field("descr").ok_or_else(damaged)?.as_string().cloned();
        let column_major =
            field("fortran_order").and_then(Value::as_boolean).ok_or_else(damaged)?;
        let lengths = field("shape").and_then(Value::as_tuple).ok_or_else(damaged)?;
        let shape: Option<Vec<u64>> =
            lengths.iter().map(|length| length.as_integer()?.try_into().ok()).collect();
        Ok(Self { descr, column_major, shape: shape.ok_or_else(damaged)? })
    }

    /// The type of the values, which follow in `input`.
    fn element(&self, input: &mut dyn BufRead) -> Result<Element> {
        match self.descr.as_deref() {
            None => refuse!("{STRUCTURED}"),
            Some("|O") if self.shape.is_empty() && is_none(&read_up_to(input, MAX_NONE_BYTES)?) => {
                Err(Error::NoKeypoints)
            }
            Some(descr) => element_of(descr),
        }
    }
}

/// Whether a pickled array holds only `None`. The pickle, which is never run, then ends with the
/// opcodes of a list, None, append and a tuple; the rest is memo entries.
fn is_none(pickle: &[u8]) -> bool {
    matches!(
        pickle,
        [.., b']', 0x94, b'N', b'a', b't', 0x94, b'b', b'.']
            | [.., b']', b'q', _, b'N', b'a', b't', b'q', _, b'b', b'.']
    )
}

fn element_of(descr: &str) -> Result<Element> {
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    let kind = match code.as_bytes().first() {
        Some(b'O') => {
            refuse!("an object (pickled) array; save one array per image with numpy.savez")
        }
        Some(b'u' | b'b') => Some(Kind::Unsigned),
        Some(b'i') => Some(Kind::Signed),
        Some(b'f') => Some(Kind::Float),
        _ => None,
    };
    let element =
        kind.and_then(|kind| Element::new(kind, code[1..].parse().ok()?, descr.starts_with('>')));
    element.ok_or_else(|| {
        let descr = quoted(descr);
        Error::Invalid(format!("dtype {descr} is not read; convert it with astype(numpy.float32)"))
    })
}

/// A number type that can be written to a `.npy` file.
pub trait Scalar: bytemuck::Pod {
    /// The dtype, as a Python literal.
    const DESCR: &str;
}

impl Scalar for u8 {
    const DESCR: &str = "'|u1'";
}
impl Scalar for i32 {
    const DESCR: &str = "'<i4'";
}
impl Scalar for i64 {
    const DESCR: &str = "'<i8'";
}
impl Scalar for f32 {
    const DESCR: &str = "'<f4'";
}
impl Scalar for f64 {
    const DESCR: &str = "'<f8'";
}

const _: () = assert!(cfg!(target_endian = "little"), "values are written as they lie in memory");

/// Writes a row-major array.
pub fn write<T: Scalar>(shape: &[usize], values: &[T], mut out: impl Write) -> io::Result<()> {
    out.write_all(&header(T::DESCR, shape))?;
    out.write_all(bytemuck::cast_slice(values))
}

/// What precedes the values of a row-major array whose dtype is the Python literal `descr`.
pub fn header(descr: &str, shape: &[usize]) -> Vec<u8> {
    const PREFIX: usize = MAGIC.len() + 4;
    let lengths: String = shape.iter().map(|length| format!("{length}, ")).collect();
    let dict = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ({lengths}), }}");
    let length = (PREFIX + dict.len() + 1).next_multiple_of(64) - PREFIX;
    let padded = format!("{dict:0$}\n", length - 1);
    [MAGIC, &[1, 0][..], &(length as u16).to_le_bytes(), padded.as_bytes()].concat()
}
