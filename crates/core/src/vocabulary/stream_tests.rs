//! Builds from streams against builds in memory, and samples that fit a limit.

use std::cell::Cell;

use super::file::{self, RowsReader};
use super::*;
use crate::control::Control;
use crate::descriptors::{Descriptors, Image, Rounding, Shape};
use crate::testing::{Cloud, sift};

/// Rows in pieces of the given lengths, over and over.
struct Pieces<'a> {
    rows: &'a Descriptors,
    lengths: &'a [usize],
    rows_read: Cell<usize>,
}

impl<'a> Pieces<'a> {
    fn new(rows: &'a Descriptors, lengths: &'a [usize]) -> Self {
        Self { rows, lengths, rows_read: Cell::new(0) }
    }
}

impl RowStream for Pieces<'_> {
    type Error = Error;

    fn shape(&self) -> Shape {
        self.rows.shape()
    }

    fn pieces(&self) -> impl Iterator<Item = Result<Piece, Error>> {
        let (total, mut start) = (self.rows.rows(), 0);
        let mut image_rows = Piece::from(self.rows.clone()).image_rows;
        self.lengths.iter().cycle().map_while(move |length| {
            let range = (start < total).then(|| start..total.min(start + length))?;
            start = range.end;
            self.rows_read.set(self.rows_read.get() + range.len());
            let rows = self.rows.select(range).with_rounding(self.rows.rounding().clone());
            Some(Ok(Piece { rows, image_rows: std::mem::take(&mut image_rows) }))
        })
    }
}

fn options(query: &str) -> BuildOptions {
    serde_urlencoded::from_str(query).unwrap()
}

/// Divides the rows among images of 0 to 60 rows.
fn in_images(rows: Descriptors) -> Descriptors {
    let mut left = rows.rows();
    let images = (0..).map_while(|at| {
        let rows = (left > 0).then(|| left.min(at * 7 % 61))?;
        left -= rows;
        Some(Image { name: format!("photo {at}"), rows })
    });
    rows.with_images(images.collect()).unwrap()
}

/// All that a build gives, besides its times.
fn outcome(
    built: Built<Assignment>,
) -> (Vec<u8>, Assignment, Option<crate::cluster::Dendrogram>, Stats) {
    let mut words = Vec::new();
    file::write_vocabulary(&built.vocabulary, &mut words).unwrap();
    (words, built.labels, built.tree, Stats { seconds: Seconds::default(), ..built.stats })
}

fn streamed_labels(built: &Built<Assignment>, rows: &Pieces<'_>) -> Vec<i32> {
    let mut labels = Vec::new();
    let keep = |more: &[i32]| {
        labels.extend_from_slice(more);
        Ok(())
    };
    built.labels.look_up_streamed(&built.vocabulary, rows, &Control::new(), keep).unwrap();
    labels
}

#[test]
fn a_streamed_build_equals_one_in_memory() {
    let (photos, control) = (in_images(sift().select(0..1500)), Control::new());
    // Some pieces of these are narrowed to bytes, and others are not.
    let mut mixed = Cloud::Bytes.rows(21_000, 3, 0).to_floats();
    mixed.iter_mut().step_by(5000).for_each(|value| *value += 0.5);
    let mixed = Descriptors::from_floats(3, mixed).unwrap();
    for (rows, query, passes) in [
        (&photos, "words=40", 1),
        (&photos, "words=40&sample=500&normalize=rootsift&seed=2", 2),
        (&photos, "words=40&sample=300&metric=hamming", 2),
        (&photos, "threshold=0.2&min_size=2&sample=500&metric=cosine", 2),
        (&mixed, "words=30&sample=2000", 1),
        (&mixed, "words=30&sample=2000&cut=height", 1),
        (&mixed, "words=3000", 1),
    ] {
        let plan = options(query).plan(rows.shape(), None).unwrap();
        let labels = plan.build_with_labels(rows, None, &control).unwrap().labels;
        let expected = outcome(plan.build(rows, None, &control).unwrap());
        for lengths in [&[1, 0, 17, 400][..], &[1 << 20]] {
            let stream = Pieces::new(rows, lengths);
            let built = plan.build_streamed(&stream, None, &control).unwrap();
            assert_eq!(stream.rows_read.get(), passes * rows.rows(), "{query}");
            assert!(streamed_labels(&built, &stream) == labels, "{query}");
            assert!(outcome(built) == expected, "{query}");
        }
    }
}

#[test]
fn a_small_sample_of_many_images_counts_the_sizes_and_keeps_no_labels() {
    let rows = in_images(Cloud::Bytes.rows((1 << 20) + 1, 1, 0));
    let (stream, control) = (Pieces::new(&rows, &[50_000]), Control::new());
    let plan = options("words=4&sample=1000").plan(rows.shape(), None).unwrap();
    let built = plan.build_streamed(&stream, None, &control).unwrap();
    assert!(!built.labels.is_complete() && !built.stats.sizes.estimated);
    let labels = streamed_labels(&built, &stream);
    let count = |word| labels.iter().filter(|&&label| label == word).count();
    assert_eq!(built.labels.sizes(4), [0, 1, 2, 3].map(count));

    let images = rows.image_ranges();
    let idf = |word| {
        let holders = images.iter().filter(|&rows| labels[rows.clone()].contains(&word)).count();
        libm::log(images.len() as f64 / holders as f64) as f32
    };
    assert_eq!(built.vocabulary.idf().unwrap(), [0, 1, 2, 3].map(idf));
}

#[test]
fn a_stream_is_refused_as_its_rows_are_even_outside_the_sample() {
    let column = |values: &[f32]| Descriptors::from_floats(1, values.to_vec()).unwrap();
    let rounded = |rows: Descriptors| rows.with_rounding(Rounding::from_ranges([[-0.01, 0.01]]));
    for (rows, query, is_refused) in [
        (column(&[1.0, 2.0, 3.0, -4.0]), "normalize=rootsift", true),
        (column(&[1.0, 2.0, 3.0, 0.0]), "metric=cosine", true),
        (column(&[1.0, -1.0, 1.0, 1.0]), "metric=hamming", true),
        (column(&[1.0, -1.0, 1.0, 7.0]), "metric=hamming", false),
        (rounded(column(&[1.0, 2.0, 3.0, 4.0])), "seed=0", true),
        (rounded(column(&[1.0, 2.0, 3.0, 400.0])), "seed=0", false),
        (rounded(column(&[1.0, 2.0, 3.0, 400.0])), "threshold=0.5", true),
    ] {
        let plan = options(&format!("{query}&sample=1")).plan(rows.shape(), None).unwrap();
        let streamed = plan.build_streamed(&Pieces::new(&rows, &[2]), None, &Control::new());
        let refusal = streamed.err().map(|error| error.to_string());
        assert_eq!(refusal, plan.check_rows(&rows).err().map(|error| error.to_string()));
        assert_eq!(refusal.is_some(), is_refused, "{query}");
    }
}

#[test]
fn a_file_is_read_in_pieces_and_its_last_piece_only_if_it_is_sound() {
    let rows = in_images(Cloud::Isotropic.rows(200_000, 3, 0));
    let mut stored = Vec::new();
    file::write_rows(&rows, &mut stored).unwrap();
    let read = |file: &[u8]| RowsReader::new(file)?.collect::<Result<Vec<_>, _>>();
    let pieces = read(&stored).unwrap();
    assert_eq!(pieces.len(), 3);
    assert!(pieces.iter().flat_map(|piece| piece.rows.to_floats()).eq(rows.to_floats()));
    assert!(pieces.into_iter().flat_map(|it| it.image_rows).eq(Piece::from(rows).image_rows));

    for length in [30, stored.len() / 2, stored.len() - 1] {
        assert!(read(&stored[..length]).unwrap_err().to_string().contains("truncated"));
    }
    let middle = stored.len() / 2;
    stored[middle] ^= 1;
    assert!(matches!(read(&stored), Err(Error::Damaged(_))));
}

#[test]
fn only_what_the_options_leave_open_is_sampled_to_fit() {
    const LIMIT: u64 = 64 << 20;
    let memory = |plan: &Plan| plan.streamed_memory(1000);
    let fit = |query: &str, shape, parent: Option<&Settings>| {
        let sample = options(query).sample_to_fit(shape, parent, LIMIT, memory).unwrap();
        (sample, options(query).plan_fitted(shape, parent, sample).unwrap())
    };
    let of_width = |dim, bytes| Shape { rows: 500_000_000, dim, bytes };
    for shape in [of_width(1, true), of_width(32, true), of_width(128, true), of_width(768, false)]
    {
        let (sample, plan) = fit("", shape, None);
        let (sample, settings) = (sample.unwrap(), plan.settings());
        assert!((LIMIT / 2..=LIMIT).contains(&memory(&plan)), "{shape:?}");
        assert_eq!(settings.words, Some(sample.div_ceil(10)));
        let asked = options(&format!("sample={sample}")).plan(shape, None).unwrap().settings();
        assert_eq!(settings, Settings { sample_is_default: true, sample_is_fitted: true, ..asked });
        assert!(fit("words=100", shape, Some(&settings)).1.reuses_tree(), "{shape:?}");
    }
    let sift = of_width(128, true);
    assert!(fit("words=1000&exact=false", sift, None).0.is_some());
    assert_eq!(fit("words=10", sift, None).0, None);
    for query in ["sample=1000000", "exact=true", "threshold=300", "cut=height", "words=50000"] {
        let (sample, plan) = fit(query, sift, None);
        assert!(sample.is_none() && memory(&plan) > LIMIT, "{query}");
    }
}
