use super::*;
use crate::control::{Control, Phase};
use crate::descriptors::{Descriptors, DescriptorsView, Image, Rounding, Shape};
use crate::error::RowsError;
use crate::simd::Backend;
use crate::testing::{Cloud, blobs, plain_squared_distance, sift};

fn options(query: &str) -> BuildOptions {
    serde_urlencoded::from_str(query).unwrap()
}

fn built(rows: &Descriptors, query: &str) -> Built {
    build(rows, &options(query), &Control::new()).unwrap()
}

fn refusal(rows: &Descriptors, query: &str) -> String {
    build(rows, &options(query), &Control::new()).unwrap_err().to_string()
}

fn column(values: &[f32]) -> Descriptors {
    Descriptors::from_floats(1, values.to_vec()).unwrap()
}

fn stored(built: &Built) -> Vec<u8> {
    let mut bytes = Vec::new();
    file::write_vocabulary(&built.vocabulary, &mut bytes).unwrap();
    file::write_labels(&built.labels, &mut bytes).unwrap();
    built.tree.iter().for_each(|tree| file::write_tree(tree, &mut bytes).unwrap());
    bytes
}

#[test]
fn each_distinct_row_can_be_a_word() {
    assert_eq!(
        built(&column(&[2.0, 7.0, 9.0]), "words=3").vocabulary.words(),
        &column(&[2.0, 7.0, 9.0])
    );
    assert_eq!(built(&column(&[0.5]), "").vocabulary.words(), &column(&[0.5]));
    assert_eq!(built(&column(&[4.0; 50]), "").vocabulary.settings().words, Some(1));
    assert!(refusal(&column(&[2.0, 7.0, 9.0]), "words=10").contains("words=10 is more than the 3"));
    assert!(refusal(&column(&[0.0, -0.0, 0.5]), "words=3").contains("the 2 distinct"));
}

#[test]
fn a_merge_at_the_threshold_happens() {
    let rows = column(&[0.0, 1.0]);
    for algorithm in ["fast-rnn", "sliced-chain", "plain-chain"] {
        let words = |threshold| {
            built(&rows, &format!("algorithm={algorithm}&threshold={threshold}")).vocabulary.len()
        };
        assert_eq!((words(1.0), words(0.999)), (1, 2));
    }
    assert!(built(&rows, "algorithm=plain-chain&threshold=1").tree.is_none());
    assert!(refusal(&rows, "threshold=0.5&min_size=2").contains("min_size=2"));
}

#[test]
fn a_recut_equals_a_fresh_build() {
    let (rows, fixed) = (sift().select(0..1500), "normalize=rootsift&sample=1000&seed=3");
    let parent = built(&rows, &format!("{fixed}&words=20"));
    let again = |query| {
        recut(
            &rows,
            parent.vocabulary.settings(),
            parent.tree.as_ref().unwrap(),
            &options(query),
            &Control::new(),
        )
    };
    for query in ["words=70", "threshold=0.6&min_size=2", "words=5&cut=height&refine=1"] {
        let fresh = Built { tree: None, ..built(&rows, &format!("{fixed}&{query}")) };
        assert!(stored(&again(query).unwrap()) == stored(&fresh));
    }
    assert!(
        stored(&again("linkage=ward").unwrap())
            == stored(&built(&rows, &format!("{fixed}&linkage=ward")))
    );

    let other_rows = sift().select(1..1501);
    let error = recut(
        &other_rows,
        parent.vocabulary.settings(),
        parent.tree.as_ref().unwrap(),
        &options(""),
        &Control::new(),
    );
    assert!(matches!(error, Err(Error::UnsuitableRows(RowsError::OtherTree))));
}

fn planned(rows: usize, query: &str, parent: Option<&Settings>) -> Plan {
    options(query).plan(Shape { rows, dim: 128, bytes: true }, parent).unwrap()
}

#[test]
fn the_defaults_fit_the_job() {
    for (rows, query, exact, sample) in [
        (20_000, "words=10", true, None),
        (20_001, "", false, None),
        (1_000_000, "sample=20000", true, Some(20_000)),
        (1_000_000, "words=10", false, Some(20_000)),
        (1_000_000, "words=1000", false, Some(256_000)),
        (1_000_000, "words=10&exact=true", true, None),
        (2_000_000, "threshold=1", true, None),
        (2_000_000, "words=10&cut=height", true, None),
        (2_000_001, "words=10&cut=height", false, None),
        (2_000_001, "algorithm=plain-chain", true, None),
    ] {
        let settings = planned(rows, query, None).settings();
        assert_eq!(
            (settings.exact, settings.sample),
            (Some(exact), sample),
            "{rows} rows, {query}"
        );
    }
    let shape = Shape { rows: 1_000_000, dim: 128, bytes: true };
    let for_tree = options("words=10").plan_for_tree(shape, None).unwrap().settings();
    assert_eq!((for_tree.exact, for_tree.sample), (Some(true), None));
}

#[test]
fn a_tree_is_reused_only_if_it_is_as_good_as_is_needed() {
    for (parent, child, reuses) in [
        ("", "words=100", true),
        ("", "threshold=300", false),
        ("", "threshold=300&exact=false", true),
        ("", "exact=true", false),
        ("", "normalize=l2", false),
        ("exact=true", "exact=false", true),
        ("exact=true", "sample=50000", false),
        ("words=100", "words=50", true),
        ("words=100", "words=50&seed=1", false),
        ("words=100", "words=5000", false),
        ("sample=30000", "words=5000", true),
        ("threshold=1&algorithm=plain-chain", "words=5", false),
    ] {
        let settings = planned(100_000, parent, None).settings();
        let plan = planned(100_000, child, Some(&settings));
        assert_eq!(plan.reuses_tree(), reuses, "{parent} and then {child}");
        let expected = if reuses { settings } else { planned(100_000, child, None).settings() };
        assert_eq!(
            (plan.settings().exact, plan.settings().sample),
            (expected.exact, expected.sample)
        );
    }
}

#[test]
fn the_default_is_within_a_hundredth_of_the_exact_build_on_other_rows() {
    for (all, words) in [
        (Cloud::Isotropic.rows(81_000, 3, 0), 300),
        (Cloud::Decaying.rows(41_000, 40, 1), 2000),
        (blobs(41_000, 16, 100, 4.0, 2), 100),
    ] {
        let (rows, held_out) = (all.select(0..21_000), all.select(21_000..all.rows()));
        let [default, exact] = ["", "&exact=true"].map(|exact| {
            let vocabulary = built(&rows, &format!("words={words}{exact}")).vocabulary;
            vocabulary.evaluate(&held_out, &Control::new()).unwrap().mean_squared_error
        });
        assert!(default < 1.01 * exact, "{default} against {exact} in {} columns", all.dim());
    }
}

#[test]
fn refinement_copes_with_every_shape() {
    for (cloud, seed) in Cloud::all().into_iter().zip(0..) {
        for (dim, words) in [(1, 3), (20, 1100), (70, 10)] {
            let rows = cloud.rows(2400, dim, seed);
            let words = built(&rows, "threshold=0").vocabulary.len().min(words);
            let [refined, cut] = [30, 0]
                .map(|passes| built(&rows, &format!("words={words}&exact=false&refine={passes}")));
            assert!(refined.vocabulary.words().to_floats().iter().all(|value| value.is_finite()));
            // A soft pass trades a little of the training rows' error for that of others.
            let (refined, cut) = (refined.stats.mean_squared_error, cut.stats.mean_squared_error);
            assert!(refined <= 1.5 * cut, "{cloud:?} in {dim} columns: {refined} against {cut}");
        }
    }
}

#[test]
fn a_lloyd_pass_moves_each_word_to_the_mean_of_its_nearest_rows() {
    let rows = sift().select(0..1200);
    let (before, after) =
        (built(&rows, "words=40&cut=height"), built(&rows, "words=40&cut=height&refine=1"));
    let (values, words) = (rows.to_floats(), before.vocabulary.words().to_floats());
    let (mut sums, mut counts, mut error) = (vec![0.0_f64; words.len()], [0.0; 40], 0.0);
    for row in values.chunks(128) {
        let distances = words.chunks(128).map(|word| plain_squared_distance(row, word));
        let (word, distance) = distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        sums[word * 128..].iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value));
        counts[word] += 1.0;
        error += distance / 1200.0;
    }
    let means: Vec<f32> =
        sums.iter().enumerate().map(|(at, sum)| (sum / counts[at / 128]) as f32).collect();
    assert_eq!(after.vocabulary.words().to_floats(), means);
    assert!((before.stats.mean_squared_error - error).abs() < 1e-6);
    assert!(after.stats.mean_squared_error < error);
}

#[test]
fn the_partitioned_build_is_about_as_good_and_neither_depends_on_threads() {
    let rows = Cloud::Decaying.rows(14_000, 12, 1);
    let [exact, partitioned] = ["words=2500", "words=2500&exact=false"].map(|query| {
        let [one, three] = [1, 3].map(|threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| built(&rows, query))
        });
        assert!(stored(&one) == stored(&three));
        one.stats.mean_squared_error
    });
    assert!(partitioned < exact * 1.08, "{partitioned} against {exact}");
}

#[test]
fn samples_are_pinned() {
    assert_eq!(sample::draw(100, 5, 0), [33, 38, 71, 80, 92]);
    assert_ne!(sample::draw(100, 5, 1), sample::draw(100, 5, 0));
}

fn nearest_words(vocabulary: &Vocabulary, rows: &Descriptors) -> Vec<i32> {
    let matches = vocabulary.nearest_batch(rows, 0..rows.rows(), Limits::nearest(1)).unwrap();
    matches.into_flat().iter().map(|found| found.word as i32).collect()
}

#[test]
fn labels_are_nearest_words_and_sizes_count_them() {
    let rows = sift().select(0..2000);
    for query in [
        "words=200",
        "words=200&refine=0",
        "words=50&sample=500&normalize=rootsift",
        "threshold=400&min_size=3&refine=1",
        "words=90&metric=hamming&exact=false",
        "words=90&metric=cosine",
    ] {
        let Built { vocabulary, labels, stats, .. } = built(&rows, query);
        assert!(labels == nearest_words(&vocabulary, &rows), "{query}");
        let size = |word| labels.iter().filter(|&&label| label == word as i32).count();
        let sizes: Vec<_> = (0..vocabulary.len()).map(size).collect();
        assert_eq!(stats.sizes, Sizes::of(&sizes, false));
    }
    let outlier = built(&column(&[0.0, 1.0, 2.0, 10.0, 11.0, 12.0, 1000.0]), "words=2");
    assert_eq!(outlier.labels, [0, 0, 0, 0, 0, 0, 1]);
}

#[test]
fn an_unrefined_height_cut_keeps_its_clusters_and_looks_up_the_rows_outside_its_sample() {
    let rows = Cloud::Isotropic.rows(900, 2, 0);
    let Built { vocabulary, labels, tree, .. } =
        built(&rows, "threshold=0.7&min_size=4&sample=600");
    let (clusters, nearest) =
        (tree.unwrap().cut_at(0.7, 4).words, nearest_words(&vocabulary, &rows));
    let mut expected = nearest.clone();
    for (row, &cluster) in sample::draw(900, 600, 0).into_iter().zip(&clusters) {
        expected[row] = cluster;
    }
    assert!(labels == expected && labels != nearest && labels.contains(&-1));
}

#[test]
fn labels_that_were_put_off_equal_those_of_a_full_build() {
    let rows = Cloud::Isotropic.rows(21_000, 2, 0);
    for query in
        ["words=30&sample=3000", "words=30&sample=3000&cut=height", "words=30&refine=0&exact=false"]
    {
        let trained = options(query)
            .plan(rows.shape(), None)
            .unwrap()
            .build(&rows, None, &Control::new())
            .unwrap();
        assert!(trained.stats.sizes.estimated && !trained.labels.is_complete());
        let total: usize = trained.labels.sizes(30).iter().sum();
        assert!(total.abs_diff(21_000) <= 15, "{total}");

        let mut stored = Vec::new();
        file::write_assignment(&trained.labels, &mut stored).unwrap();
        let assignment = file::read_assignment(&stored[..]).unwrap();
        let labels = [0..5000, 5000..21_000].map(|part| {
            let first = part.start;
            assignment
                .look_up(&trained.vocabulary, &rows.select(part), first, &Control::new())
                .unwrap()
        });
        assert!(labels.concat() == built(&rows, query).labels, "{query}");
    }
}

#[test]
fn cosine_distances_and_limits_are_one_minus_the_cosine() {
    let rows = Descriptors::from_floats(2, vec![5.0, 0.0, 8.0, 6.0, 0.0, 0.1]).unwrap();
    let imported = ImportOptions { metric: Some(Metric::Cosine), ..Default::default() };
    let imported = Vocabulary::import(rows.clone(), &imported).unwrap();
    for vocabulary in [built(&rows, "metric=cosine&threshold=0.19").vocabulary, imported] {
        assert_eq!(vocabulary.words().to_floats(), [1.0, 0.0, 0.8, 0.6, 0.0, 1.0]);
        let limits = Limits { max_distance: 0.5, ..Limits::nearest(3) };
        let found = vocabulary.nearest(&[0.0, 30.0], limits).unwrap();
        assert_eq!(found.iter().map(|found| found.word).collect::<Vec<_>>(), [2, 1]);
        assert!(found[0].distance == 0.0 && (found[1].distance - 0.4).abs() < 1e-7);
        assert!(vocabulary.nearest(&[0.0, 0.0], limits).unwrap_err().to_string().contains("zeros"));
    }
    let merged = built(&rows, "metric=cosine&threshold=0.21").vocabulary.words().to_floats();
    assert!(plain_squared_distance(&merged, &[0.9_f32.sqrt(), 0.1_f32.sqrt(), 0.0, 1.0]) < 1e-13);
    assert_eq!(
        built(&column(&[-2.0, 3.0]), "metric=cosine&words=1").vocabulary.words(),
        &column(&[1.0])
    );
    assert!(refusal(&column(&[1.0, 0.0]), "metric=cosine").contains("row 1"));
}

#[test]
fn rows_that_float32_cannot_tell_apart_are_refused() {
    let narrowed = |exact: Vec<f64>| {
        let errors = || exact.iter().map(|&value| f64::from(value as f32) - value);
        let range = [errors().fold(f64::MAX, f64::min), errors().fold(f64::MIN, f64::max)];
        let values: Vec<f32> = exact.iter().map(|&value| value as f32).collect();
        column(&values).with_rounding(Rounding::from_ranges([range]))
    };
    let bursts = |start: f64, gap: f64| {
        narrowed(
            (0..600).map(|at| start + f64::from(at / 3) * gap + f64::from(at % 3) * 0.3).collect(),
        )
    };
    assert!(refusal(&bursts(1.7e9, 60.0), "words=5").contains("subtract each column's mean"));
    assert!(refusal(&narrowed(vec![1.7e9 + 1.0, 1.7e9 + 2.0]), "").contains("spread"));
    assert!(refusal(&bursts(0.0, 6e6), "threshold=10").contains("threshold=10"));
    assert_eq!(built(&bursts(0.0, 6e6), "words=200").vocabulary.len(), 200);
    assert_eq!(built(&bursts(-6000.0, 60.0), "threshold=10").vocabulary.len(), 200);
    assert_eq!(built(&bursts(-6000.0, 60.0), "threshold=0").vocabulary.len(), 600);
    assert_eq!(built(&narrowed(vec![0.1; 5]), "").vocabulary.len(), 1);
}

#[test]
fn queries_are_normalised_as_rows_were() {
    let rows = Descriptors::from_floats(2, vec![9.0, 16.0, 0.0, 0.0]).unwrap();
    let vocabulary = built(&rows, "words=2&normalize=rootsift").vocabulary;
    assert_eq!(vocabulary.words().to_floats(), [0.6, 0.8, 0.0, 0.0]);
    assert_eq!(
        vocabulary.nearest(&[90.0, 160.0], Limits::nearest(1)).unwrap(),
        [Match { word: 0, distance: 0.0 }]
    );
    assert!(
        vocabulary
            .nearest(&[1.0, -1.0], Limits::nearest(1))
            .unwrap_err()
            .to_string()
            .contains("column 1")
    );
    assert!(
        vocabulary
            .nearest(&[1.0], Limits::nearest(1))
            .unwrap_err()
            .to_string()
            .contains("1 columns")
    );
    assert_eq!(built(&column(&[-3.0]), "normalize=l2").vocabulary.words(), &column(&[-1.0]));
}

#[test]
fn hamming_words_are_majority_bits_and_a_tie_gives_zero() {
    let rows = Descriptors::from_bytes(
        1,
        vec![0b0000_0011, 0b0000_0001, 0b1111_0000, 0b1111_1000, 0b1111_1100],
    )
    .unwrap();
    let Built { vocabulary, tree, .. } = built(&rows, "metric=hamming&words=2");
    assert_eq!(
        vocabulary.words(),
        &Descriptors::from_bytes(1, vec![0b0000_0001, 0b1111_1000]).unwrap()
    );
    assert_eq!(tree.unwrap().merges()[2].height, 1.5);
    assert_eq!(
        vocabulary.nearest(&[128.0], Limits::nearest(1)).unwrap(),
        [Match { word: 0, distance: 2.0 }]
    );
    assert!(refusal(&column(&[1.0, 0.5]), "metric=hamming").contains("row 1"));
}

#[test]
fn idf_counts_every_image_sampled_or_not() {
    let images = [2, 1, 0, 1].map(|rows| Image { name: String::new(), rows }).to_vec();
    let rows = column(&[0.0, 100.0, 0.0, 0.0]).with_images(images).unwrap();
    assert_eq!(
        built(&rows, "words=2").vocabulary.idf(),
        Some(&[(4.0_f64 / 3.0).ln() as f32, 4.0_f32.ln()][..])
    );
    assert_eq!(built(&rows, "sample=1").vocabulary.idf(), Some(&[(4.0_f64 / 3.0).ln() as f32][..]));
}

#[test]
fn idf_of_a_long_sampled_upload_follows_its_lookups() {
    let images = [9000, 9000, 2000].map(|rows| Image { name: String::new(), rows }).to_vec();
    let rows = Cloud::Bytes.rows(20_000, 128, 1).with_images(images).unwrap();
    let vocabulary = built(&rows, "sample=900&words=900&normalize=rootsift").vocabulary;
    let nearest =
        vocabulary.nearest_batch(&rows, 0..20_000, Limits::nearest(1)).unwrap().into_flat();
    let idf = |word| {
        let holds = |rows: &&[Match]| rows.iter().any(|found| found.word == word);
        match nearest.chunks(9000).filter(holds).count() {
            0 => 0.0,
            holders => libm::log(3.0 / holders as f64) as f32,
        }
    };
    let expected: Vec<f32> = (0..900).map(idf).collect();
    assert!(expected.iter().any(|&weight| weight > 0.0));
    assert_eq!(vocabulary.idf(), Some(&expected[..]));
}

#[test]
fn files_read_back_and_any_damage_is_refused() {
    let rows = Cloud::Isotropic
        .rows(12, 3, 0)
        .with_images(vec![Image { name: "a".into(), rows: 12 }])
        .unwrap();
    let Built { vocabulary, tree, labels, .. } = built(&rows, "words=3&normalize=l2");
    let mut files = [(); 4].map(|()| Vec::new());
    file::write_vocabulary(&vocabulary, &mut files[0]).unwrap();
    file::write_rows(&rows, &mut files[1]).unwrap();
    file::write_labels(&labels, &mut files[2]).unwrap();
    file::write_tree(tree.as_ref().unwrap(), &mut files[3]).unwrap();
    let read = file::read_vocabulary(&files[0][..]).unwrap();
    assert_eq!((read.words(), read.settings()), (vocabulary.words(), vocabulary.settings()));
    assert_eq!((read.idf(), read.sigma()), (vocabulary.idf(), vocabulary.sigma()));
    assert_eq!(file::read_rows(&files[1][..]).unwrap(), rows);
    assert_eq!(file::read_labels(&files[2][..]).unwrap(), labels);
    assert_eq!(file::read_tree(&files[3][..]).ok(), tree);
    assert!(matches!(file::read_vocabulary(&files[1][..]), Err(Error::Damaged(_))));

    for at in 0..files[0].len() {
        assert!(matches!(file::read_vocabulary(&files[0][..at]), Err(Error::Damaged(_))));
        let mut altered = files[0].clone();
        altered[at] ^= 0x40;
        match file::read_vocabulary(&altered[..]) {
            Err(Error::TooNew { supported: 2, .. }) => assert!((8..12).contains(&at)),
            other => assert!(matches!(other, Err(Error::Damaged(_)))),
        }
    }
}

#[test]
fn progress_ends_at_one() {
    let control = Control::new();
    build(&sift().select(0..300), &options(""), &control).unwrap();
    assert_eq!((control.progress().phase, control.progress().fraction), (Phase::Indexing, 1.0));
}

#[test]
fn conflicts_name_their_options() {
    for (query, named) in [
        ("words=2&threshold=1", "words and threshold"),
        ("min_size=2", "min_size"),
        ("epsilon=1", "epsilon"),
        ("metric=hamming&normalize=l2", "normalize"),
        ("metric=hamming&linkage=ward", "ward"),
        ("metric=cosine&linkage=ward", "ward"),
        ("exact=false&algorithm=plain-chain", "exact"),
        ("threshold=NaN", "threshold"),
        ("words=0", "words"),
    ] {
        assert!(
            matches!(options(query).validate(), Err(Error::InvalidOption(message)) if message.to_string().contains(named)),
            "{query}"
        );
    }
}

#[test]
fn a_build_is_the_same_bytes_on_every_back_end() {
    let (sift, bytes) = (sift(), Cloud::Bytes.rows(2500, 8, 0));
    for (rows, query) in [
        (&sift.select(0..1500), "words=600&normalize=rootsift&linkage=ward"),
        (&sift.select(0..1000), "threshold=0.2&metric=cosine"),
        (&sift, "words=1100&exact=false"),
        (&bytes, "words=1100&metric=hamming&exact=false"),
    ] {
        let plan = options(query).plan(rows.shape(), None).unwrap();
        let on = |backend| {
            stored(
                &Plan { backend, ..plan.clone() }
                    .build_with_labels(rows, None, &Control::new())
                    .unwrap(),
            )
        };
        let builds: Vec<_> = Backend::available().into_iter().map(on).collect();
        assert!(builds.iter().all(|bytes| *bytes == builds[0]), "{query}");
    }
}

#[test]
fn borrowed_floats_build_what_owned_bytes_do() {
    let rows = sift().select(0..2500);
    let floats = rows.to_floats();
    for query in ["words=90", "words=90&exact=false", "words=90&metric=hamming"] {
        let borrowed = DescriptorsView::from_floats(128, &floats).unwrap();
        let from_floats = build(borrowed, &options(query), &Control::new()).unwrap();
        assert!(stored(&from_floats) == stored(&built(&rows, query)), "{query}");
    }
}

#[test]
fn bad_arguments_are_errors() {
    let rows = column(&[2.0, 7.0, 9.0]);
    let Built { vocabulary, tree, .. } = built(&rows, "words=2");
    let past_the_end = vocabulary.nearest_batch(&rows, 1..4, Limits::nearest(1));
    assert!(matches!(
        past_the_end,
        Err(Error::UnsuitableRows(RowsError::OutOfBounds { rows: 3, .. }))
    ));
    for limits in [Limits::nearest(0), Limits { within: f64::NAN, ..Limits::nearest(1) }] {
        assert!(matches!(vocabulary.nearest(&[1.0], limits), Err(Error::InvalidOption(_))));
    }
    assert!(vocabulary.nearest(&[], Limits::nearest(1)).is_err() && vocabulary.map(0).is_empty());

    let again = |rows: &[f32], builder: Builder| {
        builder.recut(&column(rows), vocabulary.settings(), tree.as_ref().unwrap())
    };
    let other_rows = again(&[1.0, 2.0], Vocabulary::builder());
    assert!(matches!(
        other_rows,
        Err(Error::UnsuitableRows(RowsError::OtherRows { found: 2, expected: 3 }))
    ));
    let no_bytes = again(&[1.0, 2.0, 0.5], Vocabulary::builder().distance(Distance::Hamming));
    assert!(matches!(no_bytes, Err(Error::UnsuitableRows(RowsError::NotAByte { row: 2, .. }))));
}

#[test]
fn int8_is_packed_bits_under_hamming_and_sign_codes_are_refused() {
    let (signed, unsigned) = (column(&[3.0, -16.0, -128.0]), column(&[3.0, 240.0, 128.0]));
    let query = "metric=hamming&words=2";
    assert_eq!(stored(&built(&signed, query)), stored(&built(&unsigned, query)));
    let options = ImportOptions { metric: Some(Metric::Hamming), ..Default::default() };
    let vocabulary = Vocabulary::import(signed, &options).unwrap();
    assert_eq!(vocabulary.words(), &unsigned);
    let nearest = vocabulary.nearest(&[-16.0], Limits::nearest(1)).unwrap();
    assert_eq!(nearest, [Match { word: 1, distance: 0.0 }]);
    assert!(refusal(&column(&[1.0, -1.0]), query).contains("packbits"));
    assert!(refusal(&column(&[1.0, -129.0]), query).contains("row 1"));
}

#[test]
fn small_clusters_that_cells_have_parted_are_mended() {
    let rows = blobs(20_000, 128, 1600, 2.0, 7);
    let (trained, held_out) = (rows.select(0..16_000), rows.select(16_000..20_000));
    let [exact, mended, one_pass] =
        ["exact=true", "exact=false", "exact=false&refine=1"].map(|query| {
            let vocabulary = built(&trained, &format!("words=1600&{query}")).vocabulary;
            vocabulary.evaluate(&held_out, &Control::new()).unwrap().mean_squared_error
        });
    assert!(mended < 1.01 * exact && one_pass > 1.05 * exact, "{exact}, {mended}, {one_pass}");
}

#[test]
fn large_builds_make_fewer_passes_by_default() {
    let passes = |rows, query| {
        options(query).plan(Shape { rows, dim: 128, bytes: true }, None).unwrap().settings().refine
    };
    let defaults = [100_000, 1_000_000, 10_000_000].map(|rows| passes(rows, ""));
    assert_eq!(defaults, [Some(30), Some(8), Some(3)]);
    assert_eq!(
        [passes(10_000_000, "words=64"), passes(10_000_000, "refine=9")],
        [Some(30), Some(9)]
    );
}

#[test]
fn a_cancelled_lookup_runs_no_further_batch() {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::sync::{Arc, OnceLock};

    #[derive(Debug, Default)]
    struct CancelsTheSecond(AtomicUsize, OnceLock<Control>);

    impl crate::control::Scheduler for CancelsTheSecond {
        fn run_batch(&self, batch: &mut dyn FnMut()) {
            if self.0.fetch_add(1, SeqCst) == 1 {
                self.1.get().unwrap().cancel();
            }
            batch();
        }
    }

    let words = Cloud::Isotropic.rows(1000, 2, 0);
    let vocabulary = Vocabulary::import(words, &Default::default()).unwrap();
    let queries = Cloud::Isotropic.rows(300_000, 2, 1);
    let scheduler = Arc::new(CancelsTheSecond::default());
    let control = scheduler.1.get_or_init(|| Control::with_scheduler(scheduler.clone()));
    let found = vocabulary.nearest_batch_with(&queries, 0..300_000, Limits::nearest(1), control);
    assert!(matches!(found, Err(Error::Cancelled)));
    assert_eq!(scheduler.0.load(SeqCst), 2);
}
