//! Descriptor files in, and words, lookups and encodings out, through the library.

mod answers;
mod archives;
mod arrays;
mod binary;
mod dbow2;
mod dbow2_export;
mod encodings;
mod json;
mod keypoints;
mod limits;
mod manifest;
mod npy;
mod opencv;
mod photos;
mod rounding;
mod support;
mod text;
mod words;
