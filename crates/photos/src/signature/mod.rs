//! Tells the kind of an image from its first bytes.
//!
//! A file of raw descriptors can start with any bytes, so each test takes in the fixed fields that
//! follow a short magic number.

mod pnm;

use crate::Error;

/// The file extensions of images, in lower case and without the dot. They include those of formats
/// that are [`Unsupported`]. Reading goes by a file's content, never by its extension.
pub const EXTENSIONS: &[&str] = &[
    "jpg", "jpeg", "jpe", "jfif", "mpo", "png", "apng", "webp", "tif", "tiff", "bmp", "dib", "gif",
    "pbm", "pgm", "ppm", "pnm", "pam", "heic", "heif", "hif", "avif", "jxl",
    // Camera raw files. `raw` is omitted, since descriptor dumps use it too.
    "3fr", "arw", "cr2", "cr3", "crw", "dcr", "dng", "erf", "fff", "iiq", "kdc", "mef", "mos",
    "mrw", "nef", "nrw", "orf", "pef", "raf", "rw2", "rwl", "sr2", "srf", "srw", "x3f",
];

/// All that marks a JPEG XL without a container. One raw float in 65,536 starts so too.
const BARE_JPEG_XL: &[u8] = b"\xff\x0a";

/// Whether a file that starts with `head` is an image: one that [`Photo`](crate::Photo) reads, or
/// one that it refuses as [`Unsupported`]. The first 32 bytes are enough, except to tell
/// PNM from a table of numbers under a title such as `P1`, for which up to 4,096 are examined.
///
/// A JPEG XL without its container cannot be told from raw descriptors, so it does not count here,
/// though [`Photo::open`](crate::Photo::open) names it.
pub fn is_photo(head: &[u8]) -> bool {
    !head.starts_with(BARE_JPEG_XL) && format(head) != Err(Error::NotAPhoto)
}

/// The kinds of image that are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Jpeg,
    Png,
    WebP,
    Tiff,
    Bitmap(BitmapFormat),
    #[cfg(feature = "heif")]
    Heif,
}

/// The formats that the `image` crate decodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BitmapFormat {
    Bmp,
    Gif,
    Pnm,
}

/// The kinds of image that are recognised only to say what to do about them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unsupported {
    /// HEIC or another HEIF, without the Cargo feature `heif`.
    Heic,
    /// AVIF, without the Cargo feature `heif`.
    Avif,
    /// A camera's raw file. Its embedded preview is not read.
    Raw,
    /// JPEG XL.
    JpegXl,
}

impl Unsupported {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Heic => "HEIC photos",
            Self::Avif => "AVIF photos",
            Self::Raw => "camera raw files",
            Self::JpegXl => "JPEG XL photos",
        }
    }

    pub(crate) fn cure(self) -> &'static str {
        match self {
            Self::Heic => {
                "export it as JPEG (an iPhone takes JPEGs with Settings > Camera > Formats > Most \
                 Compatible), or build visword with the Cargo feature `heif`"
            }
            Self::Avif => {
                "convert it to JPEG or PNG, or build visword with the Cargo feature `heif`"
            }
            Self::Raw => "export it as JPEG or PNG from a photo editor",
            Self::JpegXl => "convert it to JPEG or PNG",
        }
    }
}

pub(crate) fn format(head: &[u8]) -> Result<Format, Error> {
    match unsupported(head) {
        #[cfg(feature = "heif")]
        Some(Unsupported::Heic | Unsupported::Avif) => Ok(Format::Heif),
        _ if is_jpeg(head) => Ok(Format::Jpeg),
        Some(kind) => Err(Error::Unsupported(kind)),
        None if head.starts_with(b"\x89PNG\r\n\x1a\n") => Ok(Format::Png),
        None if head.starts_with(b"RIFF") && has(head, 8, b"WEBP") => Ok(Format::WebP),
        None if is_tiff(head) => Ok(Format::Tiff),
        None if is_bmp(head) => Ok(Format::Bitmap(BitmapFormat::Bmp)),
        None if head.starts_with(b"GIF87a") || head.starts_with(b"GIF89a") => {
            Ok(Format::Bitmap(BitmapFormat::Gif))
        }
        None if pnm::is_pnm(head) => Ok(Format::Bitmap(BitmapFormat::Pnm)),
        None => Err(Error::NotAPhoto),
    }
}

fn has(head: &[u8], at: usize, bytes: &[u8]) -> bool {
    head.get(at..).is_some_and(|rest| rest.starts_with(bytes))
}

/// The start of an image, perhaps some padding, then a segment that can come first.
fn is_jpeg(head: &[u8]) -> bool {
    let Some(rest) = head.strip_prefix(b"\xff\xd8\xff") else { return false };
    let marker = rest.iter().find(|&&byte| byte != 0xff);
    matches!(marker, Some(0xc0..=0xcf | 0xdb | 0xdd | 0xe0..=0xef | 0xfe))
}

fn unsupported(head: &[u8]) -> Option<Unsupported> {
    const RAW: [&[u8]; 9] = [
        b"FUJIFILMCCD-RAW",
        b"FOVb",
        b"\0MRM\0",
        b"IIRO\x08\0\0\0",
        b"IIRS\x08\0\0\0",
        b"MMOR\0\0\0\x08",
        b"IIU\0\x18\0\0\0",
        b"IIU\0\x08\0\0\0",
        b"II\x1a\0\0\0HEAPCCDR",
    ];
    match head {
        _ if has(head, 4, b"ftyp") => branded(head),
        _ if RAW.iter().any(|magic| head.starts_with(magic)) => Some(Unsupported::Raw),
        _ if is_tiff(head) && has(head, 8, b"CR\x02") => Some(Unsupported::Raw),
        _ if head.starts_with(BARE_JPEG_XL) => Some(Unsupported::JpegXl),
        _ if head.starts_with(b"\0\0\0\x0cJXL \r\n\x87\n") => Some(Unsupported::JpegXl),
        _ => None,
    }
}

/// An ISO media file, by its major brand. Videos have other brands.
fn branded(head: &[u8]) -> Option<Unsupported> {
    match head.get(8..12)? {
        b"avif" | b"avis" => Some(Unsupported::Avif),
        b"heic" | b"heix" | b"heim" | b"heis" | b"hevc" | b"hevx" | b"mif1" | b"msf1" => {
            Some(Unsupported::Heic)
        }
        b"crx " => Some(Unsupported::Raw),
        _ => None,
    }
}

/// The first directory lies past the header. BigTIFF has fixed fields instead.
fn is_tiff(head: &[u8]) -> bool {
    let offset = match *head {
        [b'I', b'I', 42, 0, a, b, c, d, ..] => u32::from_le_bytes([a, b, c, d]),
        [b'M', b'M', 0, 42, a, b, c, d, ..] => u32::from_be_bytes([a, b, c, d]),
        _ => return head.starts_with(b"II+\0\x08\0\0\0") || head.starts_with(b"MM\0+\0\x08\0\0"),
    };
    offset >= 8
}

/// The second header has one of a few lengths, and declares one plane.
fn is_bmp(head: &[u8]) -> bool {
    head.starts_with(b"BM")
        && match head.get(14..18) {
            Some([12, 0, 0, 0]) => has(head, 22, &[1, 0]),
            Some([40 | 52 | 56 | 64 | 108 | 124, 0, 0, 0]) => has(head, 26, &[1, 0]),
            _ => false,
        }
}
