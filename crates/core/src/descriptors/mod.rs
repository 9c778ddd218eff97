//! Matrices of descriptors, owned ([`Descriptors`]) or borrowed ([`DescriptorsView`]), with their
//! image boundaries and keypoints.

mod bits;
mod feature_type;
mod keypoint;
mod owned;
mod photo;
mod rounding;
mod row;
mod shape;
#[cfg(test)]
mod tests;
mod transform;
mod values;
mod view;

pub(crate) use bits::{pack_bits, pack_majorities, unpack_bits};
pub use feature_type::FeatureType;
pub use keypoint::Keypoint;
pub use owned::Descriptors;
pub use photo::{Extractor, Thumbnail};
pub use rounding::Rounding;
pub(crate) use row::{Points, Row, with_values};
pub use shape::{DescriptorError, Image, MAX_COLUMNS, MAX_IMAGES, MAX_NAME_BYTES, MAX_ROWS, Shape};
pub(crate) use transform::{MIN_ROWS_PER_TASK, length, to_rootsift, to_unit_length};
pub use values::{Values, all_bytes, is_byte, to_byte};
pub use view::DescriptorsView;
