//! One vector for each image.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

use super::output::{AnswerFormat, Deferred, Output, json_word_bytes};
use crate::npy::{self, Scalar};
use crate::npz;
use visword_core::Control;
use visword_core::descriptors::{Descriptors, Image};
use visword_core::vocabulary::{EncodeOptions, Encoder, Encoding, EncodingKind, Error, Vocabulary};

const ALL_ZERO: &str = "every word of this image has an idf of 0, since all training images or none \
    hold it; train on more images or with more words, or use kind=counts";

/// The longest `f32` in JSON, with its comma.
const JSON_WEIGHT_BYTES: u64 = 17;
/// More than an image's keys, its number of rows and its note.
const JSON_IMAGE_BYTES: u64 = 80 + ALL_ZERO.len() as u64;
/// More than all the headers in an archive.
const FRAME_BYTES: u64 = 4096;

#[derive(Serialize)]
struct SparseJson<'a> {
    name: &'a str,
    rows: usize,
    words: &'a [u32],
    weights: &'a [f32],
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'a str>,
}

#[derive(Serialize)]
struct DenseJson<'a> {
    name: &'a str,
    rows: usize,
    vector: &'a [f32],
}

pub(super) struct EncodingsAnswer<'a> {
    pub vocab_id: Option<&'a str>,
    encoder: Encoder<'a>,
    images: Cow<'a, [Image]>,
    /// Whether JSON and `.npz` give whole vectors, and not only the words held.
    dense: bool,
    format: AnswerFormat,
    json_word_bytes: u64,
}

impl<'a> EncodingsAnswer<'a> {
    pub fn new(
        vocabulary: &'a Vocabulary,
        rows: &'a Descriptors,
        options: &EncodeOptions,
        format: AnswerFormat,
    ) -> Result<Self, Error> {
        let whole = || vec![Image { name: "0".into(), rows: rows.rows() }].into();
        Ok(Self {
            vocab_id: None,
            encoder: vocabulary.encoder(rows, options)?,
            images: rows.images().map_or_else(whole, Into::into),
            dense: options.kind == Some(EncodingKind::Vlad) || format == AnswerFormat::Npy,
            format,
            json_word_bytes: json_word_bytes(vocabulary),
        })
    }

    pub fn size_bound(&self) -> u64 {
        let length = self.encoder.length() as u64;
        let longest_name =
            self.images.iter().map(|image| image.name.len()).max().unwrap_or(0) as u64;
        let bytes_for = |image: &Image| {
            let words = self.encoder.most_words(image.rows) as u64;
            let weights = words * self.encoder.weights_per_word() as u64;
            // JSON may escape a letter in six bytes, and NumPy stores each in four.
            let json = JSON_IMAGE_BYTES + 6 * image.name.len() as u64 + weights * JSON_WEIGHT_BYTES;
            match (self.format, self.dense) {
                (AnswerFormat::Json, true) => json + (length - weights) * "0.0,".len() as u64,
                (AnswerFormat::Json, false) => json + words * self.json_word_bytes,
                (AnswerFormat::Npy, _) => 4 * length,
                (AnswerFormat::Npz, true) => 4 * (longest_name + 1 + length),
                (AnswerFormat::Npz, false) => 4 * (longest_name + 1) + 8 * (words + 1),
            }
        };
        let id_bytes = 6 * self.vocab_id.map_or(0, str::len) as u64;
        self.images.iter().map(bytes_for).fold(FRAME_BYTES + id_bytes, u64::saturating_add)
    }

    pub fn peak_memory(&self) -> u64 {
        let vector = if self.dense { 4 * self.encoder.length() } else { 0 };
        // An archive lists each image's name and start.
        self.encoder.peak_memory() + (vector + 32 * self.images.len()) as u64
    }

    pub fn set_control(&mut self, control: Control) {
        self.encoder.set_control(control);
    }

    pub fn write(&self, out: &mut Output) -> Result<(), Error> {
        match self.format {
            AnswerFormat::Json => self.write_json(out),
            AnswerFormat::Npy => {
                out.write_all(&npy::header(f32::DESCR, &self.shape()))?;
                self.write_dense_values(out)
            }
            AnswerFormat::Npz => self.write_npz(out),
        }
    }

    fn shape(&self) -> [usize; 2] {
        [self.images.len(), self.encoder.length()]
    }

    fn write_json(&self, out: &mut Output) -> Result<(), Error> {
        let (mut written, mut vector) = (0, Vec::new());
        out.write_all(b"{")?;
        if let Some(id) = self.vocab_id {
            write!(out, r#""vocab_id":{},"#, serde_json::Value::from(id))?;
        }
        out.write_all(br#""images":["#)?;
        self.encoder.for_each(|encoding| {
            let (name, rows) = (&self.images[written].name, self.images[written].rows);
            if written > 0 {
                out.write_all(b",")?;
            }
            written += 1;
            let result = if self.dense {
                self.fill(&mut vector, &encoding);
                serde_json::to_writer(&mut *out, &DenseJson { name, rows, vector: &vector })
            } else {
                let Encoding { words, weights } = &encoding;
                let note = (rows > 0 && words.is_empty()).then_some(ALL_ZERO);
                serde_json::to_writer(&mut *out, &SparseJson { name, rows, words, weights, note })
            };
            Ok(result.map_err(io::Error::from)?)
        })?;
        Ok(out.write_all(b"]}")?)
    }

    fn write_dense_values(&self, out: &mut dyn Write) -> Result<(), Error> {
        let mut vector = Vec::new();
        self.encoder.for_each(|encoding| {
            self.fill(&mut vector, &encoding);
            Ok(out.write_all(bytemuck::cast_slice(&vector))?)
        })
    }

    /// Makes `vector` the whole of `encoding`, zeros included.
    fn fill(&self, vector: &mut Vec<f32>, encoding: &Encoding) {
        vector.clear();
        vector.resize(self.encoder.length(), 0.0);
        encoding.scatter(self.encoder.weights_per_word(), vector);
    }

    fn write_npz(&self, out: &mut Output) -> Result<(), Error> {
        let mut archive = npz::Writer::new(out);
        let names: Vec<&str> = self.images.iter().map(|image| image.name.as_str()).collect();
        archive.add_strings("names", &names)?;
        if let Some(id) = self.vocab_id {
            // An array without axes, which NumPy turns into a plain string.
            let letters: Vec<u32> = id.chars().map(u32::from).collect();
            let descr = format!("'<U{}'", letters.len());
            archive.start("vocab_id", &descr, &[])?.write_all(bytemuck::cast_slice(&letters))?;
        }
        match self.dense {
            true => {
                self.write_dense_values(archive.start("vectors", f32::DESCR, &self.shape())?)?
            }
            false => self.write_csr(&mut archive)?,
        }
        Ok(archive.finish()?)
    }

    /// The arrays of a matrix that `scipy.sparse.load_npz` reads.
    fn write_csr(&self, archive: &mut npz::Writer<impl Write>) -> Result<(), Error> {
        let (mut words, mut weights) = (Deferred::new(), Deferred::new());
        let (mut count, mut starts) = (0, vec![0_i64]);
        self.encoder.for_each(|encoding| {
            count += encoding.words.len();
            starts.push(count as i64);
            words.0.write_all(bytemuck::cast_slice(&encoding.words))?;
            Ok(weights.0.write_all(bytemuck::cast_slice(&encoding.weights))?)
        })?;
        archive.start("format", "'|S3'", &[])?.write_all(b"csr")?;
        archive.add("shape", &self.shape().map(|length| length as i64))?;
        archive.add("indptr", &starts)?;
        words.copy_to(archive.start("indices", i32::DESCR, &[count])?)?;
        Ok(weights.copy_to(archive.start("data", f32::DESCR, &[count])?)?)
    }
}
