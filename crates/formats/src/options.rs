//! The formats by name, and the options that override detection.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};
use visword_core::descriptors::{Extractor, MAX_COLUMNS, Shape};

/// A kind of descriptor file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "utoipa", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// A NumPy array
    Npy,
    /// A NumPy archive: one array, or one for each image
    Npz,
    /// A table with commas, tabs, semicolons or spaces
    #[serde(alias = "csv", alias = "tsv")]
    #[cfg_attr(feature = "clap", value(alias = "csv", alias = "tsv"))]
    Text,
    /// Lists of rows
    Json,
    /// OpenCV FileStorage, as YAML, XML or JSON
    Opencv,
    /// A COLMAP database
    Colmap,
    /// HDF5, such as hloc's features
    #[serde(alias = "hdf5")]
    #[cfg_attr(feature = "clap", value(alias = "hdf5"))]
    Hloc,
    /// float32 rows, each after its width
    Fvecs,
    /// uint8 rows, each after its width
    Bvecs,
    /// int32 rows, each after its width
    Ivecs,
    /// float32 rows after their count and width
    Fbin,
    /// uint8 rows after their count and width
    U8bin,
    /// int8 rows after their count and width
    I8bin,
    /// int32 rows after their count and width
    Ibin,
    /// uint8 values with no header
    RawU8,
    /// float32 values with no header
    RawF32,
    /// Lowe's .key file
    Lowe,
    /// COLMAP's text features
    ColmapText,
    /// VLFeat's .sift file
    Vlfeat,
    /// Oxford affine regions
    Oxford,
    /// A flat faiss index
    Faiss,
    /// OpenMVG's or AliceVision's .desc file
    Openmvg,
    /// VisualSFM's binary .sift file
    Visualsfm,
    /// The words of a DBoW2 vocabulary, as text or FileStorage
    Dbow2,
    /// A photo, such as a JPEG or a PNG, whose SIFT features are extracted
    Photo,
}

impl Format {
    /// The format that is displayed as `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }

    /// Whether rows of this format and shape are known to be packed bits.
    pub fn holds_bits(self, shape: Shape) -> bool {
        /// BRISK and FREAK. Wider rows of bytes are SIFT.
        const MAX_BINARY_BYTES: usize = 64;
        self == Self::Dbow2 && shape.bytes && shape.dim <= MAX_BINARY_BYTES
    }

    /// What to tell someone who asks for RootSIFT of rows of this format and shape.
    pub fn rootsift_note(self, shape: Shape) -> Option<String> {
        (self == Self::Colmap && shape.bytes && shape.dim == 128).then(|| {
            "COLMAP's SIFT is RootSIFT already, unless it was extracted with L2 normalisation, so \
             rootsift takes the root twice; normalise with l2 or not at all"
                .into()
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Overrides for the detection of a file's format, and how photos are read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(feature = "utoipa", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct ReadOptions {
    /// The format of the input. By default its content tells
    #[cfg_attr(feature = "clap", arg(long))]
    #[cfg_attr(feature = "utoipa", param(inline))]
    pub format: Option<Format>,
    /// Values in a row, which `raw-u8` and `raw-f32` need
    #[cfg_attr(feature = "clap", arg(long))]
    #[cfg_attr(feature = "utoipa", param(minimum = 1, maximum = 65536))]
    pub dim: Option<usize>,
    /// The array to read from a file that holds several: its name, or its path
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub array: Option<String>,
    /// The most rows to extract from a photo; a panorama gets more. Default: as for the vocabulary or collection, or 1,000
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 1, maximum = 100_000))]
    pub max_features: Option<usize>,
    /// The longest side, in pixels, at which a photo is searched; a panorama gets more. Default: as for the vocabulary or collection, or 800
    #[cfg_attr(feature = "clap", arg(long, value_name = "PIXELS"))]
    #[cfg_attr(feature = "utoipa", param(minimum = 64, maximum = 8192))]
    pub photo_size: Option<usize>,
}

impl ReadOptions {
    /// How photos are read.
    pub fn extractor(&self) -> Extractor {
        let usual = Extractor::default();
        Extractor {
            max_features: self.max_features.unwrap_or(usual.max_features),
            photo_size: self.photo_size.unwrap_or(usual.photo_size),
        }
    }

    /// These options, with the settings of a `stored` extractor where they give none.
    pub fn or_extractor(&self, stored: Option<Extractor>) -> Self {
        Self {
            max_features: self.max_features.or(stored.map(|stored| stored.max_features)),
            photo_size: self.photo_size.or(stored.map(|stored| stored.photo_size)),
            ..self.clone()
        }
    }

    /// Checks the options alone, before any file is read.
    pub fn validate(&self) -> Result<()> {
        self.extractor().validate().map_err(visword_photos::Error::from)?;
        Err(Error::InvalidOption(match (self.format, self.dim) {
            (_, Some(dim)) if !(1..=MAX_COLUMNS).contains(&dim) => {
                format!("a dim of {dim} is out of range; give from 1 to {MAX_COLUMNS}")
            }
            (Some(format @ (Format::RawU8 | Format::RawF32)), None) => {
                format!("the format {format} needs dim, the number of values in a row (32 for ORB)")
            }
            _ => return Ok(()),
        }))
    }
}
