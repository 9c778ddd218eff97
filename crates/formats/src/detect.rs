//! Tells a file's format from its content, or from its extension where the content has no signature.

use crate::source::read_up_to;
use crate::{
    Error, Format, Result, Source, bin, dbow2, faiss, keypoints, npy, opencv, openmvg, photo, vecs,
    visualsfm, vlfeat,
};

const SIGNATURES: [(&[u8], Format); 7] = [
    (npy::MAGIC, Format::Npy),
    (b"PK\x03\x04", Format::Npz),
    (b"PK\x05\x06", Format::Npz),
    (b"SQLite format 3\0", Format::Colmap),
    (b"\x89HDF\r\n\x1a\n", Format::Hloc),
    (visualsfm::SIGNATURES[0], Format::Visualsfm),
    (visualsfm::SIGNATURES[1], Format::Visualsfm),
];

/// The formats that are named after their extensions, and have no signature.
const BY_EXTENSION: [Format; 7] = [
    Format::Fvecs,
    Format::Bvecs,
    Format::Ivecs,
    Format::Fbin,
    Format::U8bin,
    Format::I8bin,
    Format::Ibin,
];

const RESAVE: &str = "save the array with numpy.save";
const UNPACK: &str = "unpack it, or use gzip";

/// Files that people send by mistake: how they start, what they are, and what to do.
const MISTAKES: [(&[u8], &str, &str); 10] = [
    (b"RIFF", "a video or a sound", "give photos or descriptors"),
    (b"\x80\x02", "a Python pickle", RESAVE),
    (b"\x80\x03", "a Python pickle", RESAVE),
    (b"\x80\x04", "a Python pickle", RESAVE),
    (b"\x80\x05", "a Python pickle", RESAVE),
    (b"MATLAB ", "a MATLAB file", "save the matrix as CSV with writematrix"),
    (b"\xd0\xcf\x11\xe0", "a spreadsheet", "save the sheet as CSV"),
    (b"BZh", "a bzip2 file", UNPACK),
    (b"\xfd7zXZ", "an xz file", UNPACK),
    (b"\x28\xb5\x2f\xfd", "a Zstandard file", UNPACK),
];

/// The same, for files that are text.
const TEXT_MISTAKES: [(&[u8], &str, &str); 3] = [
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with git lfs pull"),
    (b"/annex/objects/", "a git-annex pointer", "fetch the file itself with git annex get"),
    (b"cnumpy.", "a Python pickle", RESAVE),
];

const UNKNOWN: &str = "the content is not a photo or a known descriptor file, or is cut short; use JPEG, PNG, WebP, TIFF, .npy, .npz, JSON, or CSV in UTF-8";

/// The format that the file's extension names, among those that have no signature.
pub(crate) fn by_extension(source: &Source) -> Option<Format> {
    BY_EXTENSION.into_iter().find(|format| format.to_string() == source.extension)
}

pub(crate) fn format(source: &Source) -> Result<Format> {
    let head = read_up_to(source.open()?, 32)?;
    if let Some(&(_, format)) = SIGNATURES.iter().find(|(magic, _)| head.starts_with(magic)) {
        return Ok(format);
    }
    if photo::detect(source)? {
        return Ok(Format::Photo);
    }
    // These files start with a size, whose high bytes are zero.
    if let Some(format) = by_extension(source).filter(|_| head.iter().take(8).any(|&it| it == 0)) {
        return Ok(format);
    }
    if let Some(format) = unsigned_binary(source, &head)? {
        return Ok(format);
    }
    if faiss::is_index(&head) {
        return Ok(Format::Faiss);
    }
    let text = source.head()?;
    let is_control = |byte: &u8| matches!(byte, 0..=8 | 14..=25);
    let is_text = !text.iter().take(1024).any(is_control);
    let mistakes = TEXT_MISTAKES.iter().chain(MISTAKES.iter().filter(|_| !is_text));
    match mistakes.into_iter().find(|(magic, ..)| head.starts_with(magic)) {
        Some((_, what, cure)) => Err(Error::Unrecognised(format!("the content is {what}; {cure}"))),
        None if is_text => textual(source, &text),
        None => Err(Error::Unrecognised(UNKNOWN.into())
            .advise("or describe a headerless dump, as in", [("format", "raw-u8"), ("dim", "32")])),
    }
}

/// The formats that start with a bare size, which no text can resemble.
fn unsigned_binary(source: &Source, head: &[u8]) -> Result<Option<Format>> {
    let mut sizes = head.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
    let (first, second) = (sizes.next().unwrap_or(0), sizes.next().unwrap_or(0));
    let by_rows = vecs::detect(source, first)?;
    if let Some((format, 2..)) = by_rows {
        return Ok(Some(format));
    }
    if head.len() >= 8 && second == 0 && openmvg::detect(source, first.into())? {
        return Ok(Some(Format::Openmvg));
    }
    // One row's prefix proves less than an exact length does.
    Ok(bin::detect(source, first, second)?.or(by_rows.map(|(format, _)| format)))
}

fn textual(source: &Source, head: &[u8]) -> Result<Format> {
    Ok(match head.trim_ascii_start() {
        _ if dbow2::detect(head) => Format::Dbow2,
        _ if opencv::detect(source, head)? => Format::Opencv,
        [] if source.measure()? < 1024 => return Err(Error::Empty),
        start if start.trim_ascii_end() == b"null" => Format::Json,
        [b'[' | b'{', ..] => Format::Json,
        start if is_json_under_a_remark(start) => Format::Json,
        _ => match keypoints::detect(head, &source.extension) {
            Some(format) => format,
            None if vlfeat::detect(source)? => Format::Vlfeat,
            None => Format::Text,
        },
    })
}

/// A comment or a code fence above JSON is best refused by the JSON reader, which points at it.
fn is_json_under_a_remark(text: &[u8]) -> bool {
    let below = text.splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default();
    matches!(text, [b'/' | b'`', ..]) && matches!(below.trim_ascii_start(), [b'[' | b'{', ..])
}
