//! One image's rows and keypoints, as they are added or searched for.

use std::collections::HashSet;

use visword_core::descriptors::{FeatureType, Keypoint, MAX_NAME_BYTES, Shape, Thumbnail};
use visword_core::{Descriptors, DescriptorsView, RowsError, Vocabulary};

use crate::Error;

/// No detector gives a photo more. It bounds the memory and the time that one image takes.
pub const MAX_IMAGE_ROWS: usize = 1 << 18;

/// A named image, borrowed.
#[derive(Debug, Clone, Copy)]
pub struct Features<'a> {
    pub(crate) name: &'a str,
    pub(crate) rows: DescriptorsView<'a>,
    pub(crate) keypoints: Option<&'a [Keypoint]>,
    thumbnail: Option<&'a Thumbnail>,
}

impl<'a> Features<'a> {
    /// Checks an image. Without `keypoints` it can be found, but not verified.
    pub fn new(
        name: &'a str,
        rows: DescriptorsView<'a>,
        keypoints: Option<&'a [Keypoint]>,
    ) -> Result<Self, Error> {
        if name.is_empty() || name.contains('\0') {
            return Err(Error::BadName(name.into()));
        }
        if rows.rows() > MAX_IMAGE_ROWS {
            return Err(Error::TooManyRows { name: name.into(), rows: rows.rows() });
        }
        keypoints.map(|all| Keypoint::check_all(all, rows.rows())).transpose()?;
        let keypoints =
            keypoints.filter(|all| !all.is_empty() && !all.contains(&Keypoint::MISSING));
        Ok(Self { name, rows: rows.slice(0..rows.rows()), keypoints, thumbnail: None })
    }

    /// The one image of `rows`, under this `name`.
    pub fn one(name: &'a str, rows: &'a Descriptors) -> Result<Self, Error> {
        match rows.images().map_or(1, <[_]>::len) {
            0 | 1 => Ok(Self::new(name, rows.view(), rows.keypoints()?)?.with_thumbnail(rows, 0)),
            several => Err(Error::SeveralImages(several)),
        }
    }

    /// The images of `rows`. Without image boundaries they are one image, called `name`.
    pub fn all(name: &'a str, rows: &'a Descriptors) -> Result<Vec<Self>, Error> {
        let (Some(images), keypoints) = (rows.images(), rows.keypoints()?) else {
            return Ok(vec![Self::one(name, rows)?]);
        };
        let ranges = images.iter().zip(rows.image_ranges()).enumerate();
        ranges
            .map(|(at, (image, range))| {
                let keypoints = keypoints.map(|all| &all[range.clone()]);
                Ok(Self::new(&image.name, rows.view().slice(range), keypoints)?
                    .with_thumbnail(rows, at))
            })
            .collect()
    }

    fn with_thumbnail(self, rows: &'a Descriptors, image: usize) -> Self {
        Self { thumbnail: rows.thumbnails().get(image).and_then(Option::as_ref), ..self }
    }

    /// Its thumbnail, if it is a photo that was given one.
    pub fn thumbnail(&self) -> Option<&'a Thumbnail> {
        self.thumbnail
    }

    /// Its name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The shape of its rows.
    pub fn shape(&self) -> Shape {
        self.rows.shape()
    }

    /// Whether it can be verified.
    pub fn has_keypoints(&self) -> bool {
        self.keypoints.is_some()
    }

    /// A copy of its rows, keypoints and thumbnail.
    pub fn to_descriptors(&self) -> Result<Descriptors, Error> {
        let thumbnails = self.thumbnail.iter().map(|&thumbnail| Some(thumbnail.clone())).collect();
        let rows = Descriptors::concat(&[self.rows])?.with_thumbnails(thumbnails);
        Ok(match self.keypoints {
            Some(keypoints) => rows.with_keypoints(keypoints.to_vec())?,
            None => rows,
        })
    }

    /// Whether `stored`, which is one image, has the same rows, keypoints and thumbnail.
    pub fn has_same_content(&self, stored: &Descriptors) -> Result<bool, Error> {
        let other = Features::one(self.name, stored)?;
        if self.rows.rows() != other.rows.rows()
            || self.keypoints != other.keypoints
            || self.thumbnail != other.thumbnail
        {
            return Ok(false);
        }
        Ok(Descriptors::concat(&[self.rows])? == Descriptors::concat(&[other.rows])?)
    }

    /// Returns the feature type of a collection of the `expected` type once it holds this image, or
    /// an error if the image has another type.
    pub fn unify_feature_type(
        &self,
        expected: Option<FeatureType>,
    ) -> Result<Option<FeatureType>, Error> {
        let received = self.rows.feature_type().filter(|_| self.rows.rows() > 0);
        FeatureType::unify(expected, received)
            .map_err(|error| self.blame(RowsError::Malformed(error).into()))
    }

    /// Rejects a name of over [`MAX_NAME_BYTES`]. Only new images are checked, since format version 2
    /// files may hold longer names.
    pub(crate) fn check_name_length(&self) -> Result<(), Error> {
        if self.name.len() > MAX_NAME_BYTES {
            let prefix = self.name.chars().take(40).collect();
            return Err(Error::NameTooLong { prefix, length: self.name.len() });
        }
        Ok(())
    }

    /// Refuses rows that are not `expected` columns wide.
    pub fn check_width(&self, expected: usize) -> Result<(), Error> {
        match self.shape() {
            Shape { rows: 1.., dim: found, .. } if found != expected => {
                Err(Error::Width { name: self.name.into(), found, expected })
            }
            _ => Ok(()),
        }
    }

    /// Refuses rows that cannot be looked up in `vocabulary`.
    pub fn check(&self, vocabulary: &Vocabulary) -> Result<(), Error> {
        self.check_width(vocabulary.dim())?;
        vocabulary.check_queries(self.rows).map_err(|error| self.blame(error))
    }

    /// Names this image in an error about its rows.
    pub(crate) fn blame(&self, error: visword_core::Error) -> Error {
        match error {
            visword_core::Error::UnsuitableRows(cause) => {
                Error::UnsuitableRows { name: self.name.into(), cause }
            }
            other => other.into(),
        }
    }
}

/// Refuses names of which two are the same.
pub fn check_distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<(), Error> {
    let mut seen = HashSet::new();
    let repeated = names.into_iter().find(|name| !seen.insert(*name));
    repeated.map_or(Ok(()), |name| Err(Error::DuplicateName(name.into())))
}

/// The shape of all these rows together. The first that has rows gives the width.
pub fn joint_shape(shapes: impl IntoIterator<Item = Shape>) -> Shape {
    let filled = shapes.into_iter().filter(|shape| shape.rows > 0);
    let joined = filled.reduce(|all, next| Shape {
        rows: all.rows + next.rows,
        bytes: all.bytes && next.bytes,
        ..all
    });
    joined.unwrap_or(Shape { rows: 0, dim: 0, bytes: true })
}

/// Splits `items` into runs whose `size`s come to at most `most`. A larger item is a run by itself.
pub fn runs<T>(items: &[T], most: usize, size: impl Fn(&T) -> usize) -> impl Iterator<Item = &[T]> {
    let mut rest = items;
    std::iter::from_fn(move || {
        let mut total = 0;
        let fitting = rest.iter().take_while(|item| {
            total += size(item);
            total <= most
        });
        rest.split_off(..fitting.count().max(1))
    })
}
