//! An upper bound on the memory that a build needs.
//!
//! It holds for the worst rows of a shape, and so is above the need of ordinary ones. The `memory`
//! section of the benchmarks checks it against the resident memory of real jobs.

use super::distance::{Distance, Normalize};
use super::labels::Assignment;
use super::plan::{Plan, Words};
use super::settings::Cut;
use super::stream::batch_rows;
use crate::cluster::Method;
use crate::descriptors::{DescriptorsView, Image, Shape};
use crate::index::{Metric, WordIndex};
use crate::tuning::{
    LAST_CELL, LATER_SURVIVORS, MAX_CELL, MAX_SURVIVING_VALUES, MAX_SURVIVORS,
    MAX_WORDS_TRIED_WHOLE, SPLIT_SAMPLE_SHARE, first_survivors,
};

// The bytes for each training row, whatever its width.

/// Seeds, links and the order of the cells.
const PARTITIONED_ROW_BYTES: u64 = 130;
/// Seeds, links, the clusters' states and their lists of neighbours.
const EXACT_ROW_BYTES: u64 = 250;
/// The tree, and beside it the cut's scores or a pass's labels, groups and votes.
const REFINING_ROW_BYTES: u64 = 130;
/// The tree and its copy for a file, the cut, and the rows' distances to their words.
const INDEXING_ROW_BYTES: u64 = 70;

/// A row's match and its list while a batch is looked up.
const MATCH_BYTES: u64 = 48;
/// A file's writer may buffer this much.
const MAX_BUFFERED_BYTES: u64 = 32 << 20;

impl Plan {
    /// The most bytes that [`Self::build`] holds at once on the current rayon pool, with the rows'
    /// values and while its results are written to files.
    ///
    /// ```
    /// # use visword_core::{Vocabulary, descriptors::Shape};
    /// let shape = Shape { rows: 10_000_000, dim: 128, bytes: true };
    /// let plan = Vocabulary::builder().words(100).plan(shape)?;
    /// assert!(plan.peak_memory() > shape.size_in_bytes());
    /// assert!(plan.streamed_memory(1000) < shape.size_in_bytes() / 10);
    /// # Ok::<(), visword_core::Error>(())
    /// ```
    pub fn peak_memory(&self) -> u64 {
        let is_sampled = self.training_rows() < self.shape.rows;
        self.streamed_memory(0) + if is_sampled { self.shape.size_in_bytes() } else { 0 }
    }

    /// [`Self::peak_memory`], and what the images of these `rows` take.
    pub fn held_memory<'a>(&self, rows: impl Into<DescriptorsView<'a>>) -> u64 {
        /// What an allocator adds to a name, at most.
        const NAME_OVERHEAD: usize = 32;
        let of_image =
            |image: &Image| size_of::<(Image, usize)>() + image.name.capacity() + NAME_OVERHEAD;
        let images = rows.into().images().unwrap_or_default();
        self.peak_memory() + images.iter().map(of_image).sum::<usize>() as u64
    }

    /// The same for [`Self::build_streamed`] on rows in so many `images`, without the pieces that
    /// the stream itself holds.
    pub fn streamed_memory(&self, images: usize) -> u64 {
        // A growing list of the images' sizes can be held twice.
        let image_rows = 2 * (images * size_of::<usize>()) as u64;
        let work = self.clustering_memory().max(self.refining_memory()).max(self.indexing_memory());
        // The allocator keeps some of what one phase has freed during the next.
        image_rows + self.training_memory() + work + work / 4
    }

    /// The training rows in all their forms.
    fn training_memory(&self) -> u64 {
        let training = Shape { rows: self.training_rows(), ..self.shape };
        let drawn = if training.rows < self.shape.rows { size_of::<usize>() } else { 0 };
        let bytes_per_prepared_value = match self.distance.normalization() {
            // A byte for each bit, and the packed bytes of rows that came as floats.
            Normalize::None if self.distance == Distance::Hamming => {
                8 + usize::from(!training.bytes)
            }
            Normalize::None => 0,
            _ => size_of::<f32>(),
        };
        let per_row = drawn + training.dim * bytes_per_prepared_value;
        training.size_in_bytes() + training.rows as u64 * per_row as u64
    }

    fn clustering_memory(&self) -> u64 {
        let (rows, columns) = (self.training_rows() as u64, self.columns());
        let (values, is_cosine) = (rows * columns, self.distance.metric() == Metric::Cosine);
        if self.reuses_tree {
            return 0;
        }
        if self.method != Method::Partitioned {
            // Rows that merge in pairs leave float64 means for half of them. These take the room that
            // an index has for its float32 words. Under the cosine every row starts as such a mean.
            let points = Shape { rows: rows as usize, dim: columns as usize, bytes: false };
            let directions = if is_cosine { 4 * values } else { 0 };
            return rows * EXACT_ROW_BYTES
                + WordIndex::peak_memory(points, Metric::L2)
                + directions;
        }
        // Each level ends with two float32 copies of its survivors, beside those of the last level.
        let survivors = |values: f64, usual: f64| {
            MAX_SURVIVING_VALUES.clamp(usual * values, MAX_SURVIVORS * values)
        };
        let first = survivors(values as f64, first_survivors(columns as usize));
        let levels = (8.0 * first).max(4.0 * first + 8.0 * survivors(first, LATER_SURVIVORS));
        let splitting = 4 * values / SPLIT_SAMPLE_SHARE as u64;
        // A cell's rows are rounded to floats, and half of them may become float64 means.
        let in_cells = rows.min(threads() * 2 * MAX_CELL as u64).max(rows.min(LAST_CELL as u64));
        let cells = in_cells * (8 * columns + 4 * rows.min(LAST_CELL as u64));
        let directions = if is_cosine { 4 * values } else { 0 };
        rows * PARTITIONED_ROW_BYTES + (levels as u64).max(splitting) + cells + directions
    }

    fn refining_memory(&self) -> u64 {
        let (words, columns) = (self.words_shape(), self.columns());
        let means = words.rows as u64 * columns * 4;
        let passes = match (self.words, self.method) {
            _ if self.labels_are_clusters() => 0,
            // The words before and after a pass, and each thread's rounded copy of its candidates.
            (Words::Count { cut: Cut::Balanced, .. }, _) | (_, Method::Partitioned) => {
                let candidates = words.rows.min(MAX_WORDS_TRIED_WHOLE) as u64;
                2 * means + threads() * candidates * columns * 4
            }
            _ => means + WordIndex::peak_memory(words, self.distance.metric()),
        };
        self.training_rows() as u64 * REFINING_ROW_BYTES + means + passes + self.labels_memory()
    }

    fn indexing_memory(&self) -> u64 {
        let words = self.words_shape();
        let survey = batch_memory(self.shape, self.distance.copies(self.shape));
        let (rows, labels) = (self.training_rows() as u64, self.labels_memory());
        let files = [words.size_in_bytes(), labels, 16 * rows];
        let buffered: u64 = files.into_iter().map(|bytes| bytes.min(MAX_BUFFERED_BYTES)).sum();
        rows * INDEXING_ROW_BYTES
            + WordIndex::peak_memory(words, self.distance.metric())
            + labels
            + survey.max(buffered)
    }

    fn labels_memory(&self) -> u64 {
        if self.keeps_labels() { (self.shape.rows * size_of::<i32>()) as u64 } else { 0 }
    }

    /// The most words that the cut can give. A threshold may leave every row a word.
    fn words_shape(&self) -> Shape {
        let rows = match self.words {
            Words::Count { count, .. } => count,
            Words::Threshold { min_size, .. } => self.training_rows().div_ceil(min_size),
        };
        Shape { rows, dim: self.shape.dim, bytes: self.distance == Distance::Hamming }
    }

    /// The columns that are clustered: under Hamming distance, one for each bit.
    fn columns(&self) -> u64 {
        self.shape.dim as u64 * if self.distance == Distance::Hamming { 8 } else { 1 }
    }
}

impl Assignment {
    /// The most bytes that [`Self::look_up_streamed`] adds for rows of this shape, without the pieces
    /// that the stream itself holds.
    pub fn streamed_memory(shape: Shape) -> u64 {
        batch_memory(shape, true)
    }
}

/// A batch of rows that is being looked up, with its matches and any normalised copy.
fn batch_memory(shape: Shape, is_copied: bool) -> u64 {
    let batch = Shape { rows: batch_rows(shape.dim).min(shape.rows), ..shape };
    let copy = if is_copied { Shape { bytes: false, ..batch }.size_in_bytes() } else { 0 };
    batch.size_in_bytes() + copy + batch.rows as u64 * MATCH_BYTES
}

fn threads() -> u64 {
    rayon::current_num_threads() as u64
}
