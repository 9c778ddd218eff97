//! An array as its container lists it, and as it is then asked for.

use crate::axes::Axes;
use crate::error::{Result, refuse};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Content {
    /// Numbers, with the length of each axis.
    Numbers(Vec<u64>),
    /// Text, a scalar or the like, which is never taken for an image.
    Other,
    /// Perhaps meant as descriptors, but reading it will fail.
    Unreadable,
}

#[derive(Debug)]
pub(crate) struct Entry {
    /// The path of what holds the array; empty at the file's top.
    pub group: String,
    pub name: String,
    pub content: Content,
}

impl Entry {
    /// Stands for an image that a file lists with nothing in it, as JSON does with `null`.
    pub fn blank_image(group: String) -> Self {
        Self { group, name: String::new(), content: Content::Other }
    }

    pub fn is_blank_image(&self) -> bool {
        self.name.is_empty() && self.content == Content::Other
    }

    pub fn path(&self) -> String {
        join(&self.group, &self.name)
    }

    pub fn shape(&self) -> Option<&[u64]> {
        match &self.content {
            Content::Numbers(shape) => Some(shape),
            _ => None,
        }
    }

    /// The lengths of the last two axes, if there are two.
    pub(super) fn sides(&self) -> Option<[u64; 2]> {
        self.shape()?.last_chunk().copied()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.shape().is_some_and(|shape| shape.contains(&0))
    }
}

pub(crate) fn join(group: &str, name: &str) -> String {
    let separator = if group.is_empty() || name.is_empty() { "" } else { "/" };
    [group, separator, name].concat()
}

/// An array that was chosen.
pub(crate) struct Pick<'a> {
    /// Its place among the entries.
    pub index: usize,
    /// What messages call it.
    pub part: &'a str,
    /// Whether it is one image, and not all of the file's rows.
    pub is_image: bool,
    pub columns_first: bool,
}

impl Pick<'_> {
    pub fn axes(&self, shape: &[u64]) -> Result<Axes> {
        let axes = Axes::new(self.part, shape, self.columns_first)?;
        match axes.images {
            _ if !self.is_image => Ok(axes),
            _ if axes.dim == 0 => Ok(Axes { images: None, rows: 0, ..axes }),
            // Networks leave a batch axis of one.
            None | Some(1) => Ok(Axes { images: None, ..axes }),
            _ => refuse!("{} has three axes; each image needs rows by columns", self.part),
        }
    }
}
