//! The pass over every row that can end a build. It gives the idf, the words' sizes and the labels.

use std::iter::Peekable;

use super::labels::{Assignment, PENDING, label_of};
use super::lookups::Vocabulary;
use crate::control::{Cancelled, Control};
use crate::descriptors::DescriptorsView;

/// Takes the input's rows in order, a batch at a time.
pub(super) struct Survey<'a, M: Iterator> {
    vocabulary: &'a Vocabulary,
    control: &'a Control,
    total: usize,
    seen: usize,
    /// The labels that the cut gave, if any. If labels are kept, the others join them.
    labels: Vec<i32>,
    keeps_labels: bool,
    sizes: Vec<u32>,
    frequencies: Option<Frequencies<'a>>,
    /// The rows whose distances are wanted, in order.
    measured: Peekable<M>,
    distances: Vec<f64>,
}

/// What a [`Survey`] found.
pub(super) struct Findings {
    pub labels: Assignment,
    pub idf: Option<Vec<f32>>,
    /// From each measured row to its nearest word.
    pub distances: Vec<f64>,
}

/// What a [`Survey`] is to find out.
pub(super) struct Questions<'a, M> {
    pub rows: usize,
    pub known_labels: Vec<i32>,
    pub keeps_labels: bool,
    pub image_rows: Option<&'a [usize]>,
    pub measured: M,
}

impl<'a, M: ExactSizeIterator<Item = usize>> Survey<'a, M> {
    pub fn new(vocabulary: &'a Vocabulary, asked: Questions<'a, M>, control: &'a Control) -> Self {
        let mut labels = asked.known_labels;
        if asked.keeps_labels {
            labels.resize(asked.rows, PENDING);
        }
        Self {
            vocabulary,
            control,
            total: asked.rows,
            seen: 0,
            labels,
            keeps_labels: asked.keeps_labels,
            sizes: vec![0; vocabulary.len()],
            frequencies: asked.image_rows.map(|rows| Frequencies::new(rows, vocabulary.len())),
            distances: Vec::with_capacity(asked.measured.len()),
            measured: asked.measured.peekable(),
        }
    }

    pub fn add(&mut self, rows: DescriptorsView<'_>) -> Result<(), Cancelled> {
        let share = |row: usize| row as f64 / self.total as f64;
        let control = self.control.part(share(self.seen)..share(self.seen + rows.rows()));
        for (row, found) in (self.seen..).zip(self.vocabulary.nearest_each(rows, &control)?) {
            let label = label_of(self.labels.get(row), &found);
            if self.keeps_labels {
                self.labels[row] = label;
            } else if let Ok(word) = usize::try_from(label) {
                self.sizes[word] += 1;
            }
            if let Some(frequencies) = &mut self.frequencies {
                frequencies.add(found.word as usize);
            }
            if self.measured.next_if_eq(&row).is_some() {
                self.distances.push(found.distance);
            }
        }
        self.seen += rows.rows();
        Ok(())
    }

    pub fn finish(self) -> Findings {
        Findings {
            labels: Assignment {
                labels: self.labels,
                sizes: (!self.keeps_labels).then_some(self.sizes),
            },
            idf: self.frequencies.map(Frequencies::into_idf),
            distances: self.distances,
        }
    }
}

/// Counts the images that hold each word.
struct Frequencies<'a> {
    image_rows: &'a [usize],
    /// The current image, counted from 1, and how many of its rows are still to come.
    image: usize,
    rows_left: usize,
    holders: Vec<u32>,
    last_holder: Vec<usize>,
}

impl<'a> Frequencies<'a> {
    fn new(image_rows: &'a [usize], words: usize) -> Self {
        let (holders, last_holder) = (vec![0; words], vec![0; words]);
        Self { image_rows, image: 0, rows_left: 0, holders, last_holder }
    }

    /// Takes the next row's nearest word.
    fn add(&mut self, word: usize) {
        while self.rows_left == 0 {
            (self.rows_left, self.image) = (self.image_rows[self.image], self.image + 1);
        }
        self.rows_left -= 1;
        let last_holder = std::mem::replace(&mut self.last_holder[word], self.image);
        self.holders[word] += u32::from(last_holder != self.image);
    }

    /// ln(images / images that hold the word); 0 where none holds it.
    fn into_idf(self) -> Vec<f32> {
        let images = self.image_rows.len() as f64;
        let weight = |holders| match holders {
            0 => 0.0,
            _ => libm::log(images / f64::from(holders)) as f32,
        };
        self.holders.into_iter().map(weight).collect()
    }
}
