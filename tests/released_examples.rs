//! The examples in the documentation of release 0.1.0, which must go on working as they are.

#[test]
fn building_a_vocabulary() -> Result<(), visword::vocabulary::Error> {
    use visword::control::Control;
    use visword::descriptors::Descriptors;
    use visword::vocabulary::{BuildOptions, Limits, build};

    let rows = Descriptors::from_bytes(2, vec![0, 0, 0, 2, 50, 50, 52, 50])?;
    let options = BuildOptions { words: Some(2), ..Default::default() };
    let vocabulary = build(&rows, &options, &Control::new())?.vocabulary;

    let nearest = vocabulary.nearest(&[54.0, 54.0], Limits::nearest(1))?[0];
    assert_eq!((nearest.word, nearest.distance), (1, 5.0));
    Ok::<(), visword::vocabulary::Error>(())
}

#[test]
fn a_progressive_search() -> Result<(), visword::vocabulary::Error> {
    use visword::{descriptors::Descriptors, vocabulary::*};
    let words = Descriptors::from_bytes(1, vec![10, 20, 30, 40])?;
    let vocabulary = Vocabulary::import(words, &ImportOptions::default())?;
    let mut matches = vocabulary.search(&[22.0], Limits::nearest(usize::MAX))?;
    assert_eq!(matches.find(|found| found.word % 2 == 0).unwrap().word, 2);
    Ok::<(), Error>(())
}

#[test]
fn encoding_an_image() -> Result<(), visword::vocabulary::Error> {
    use visword::descriptors::Descriptors;
    use visword::vocabulary::{EncodeOptions, ImportOptions, Vocabulary};

    let words = Descriptors::from_bytes(1, vec![0, 50, 100])?;
    let vocabulary = Vocabulary::import(words, &ImportOptions::default())?;
    let image = Descriptors::from_bytes(1, vec![90, 3, 120])?;
    let counts = &vocabulary.encode(&image, &EncodeOptions::default())?[0];
    assert_eq!(counts.words, [0, 2]);
    assert_eq!(counts.weights, [1.0, 2.0]);
    Ok::<(), visword::vocabulary::Error>(())
}

#[test]
fn clustering() -> Result<(), Box<dyn std::error::Error>> {
    use visword::cluster::{Criterion, Method, cluster};
    let rows = visword::descriptors::Descriptors::from_bytes(1, vec![2, 7, 9])?;
    let tree = cluster(&rows, Criterion::Average, Method::Rounds, &Default::default())?.tree;
    assert_eq!(tree.cut_at(2.0, 1).words, [0, 1, 1]);
    Ok::<(), Box<dyn std::error::Error>>(())
}

#[test]
fn making_descriptors() -> Result<(), visword::descriptors::DescriptorError> {
    let points = visword::descriptors::Descriptors::from_floats(2, vec![0.5, 1.0, 3.0, 4.0])?;
    assert_eq!((points.rows(), points.dim()), (2, 2));
    Ok::<(), visword::descriptors::DescriptorError>(())
}

#[test]
fn reading_a_file() -> Result<(), visword::formats::Error> {
    use visword::formats::{Format, ReadOptions, read_bytes};

    let upload = read_bytes(b"x;y\n1,5;2\n3;4\n", &ReadOptions::default(), 1 << 20)?;
    assert_eq!(upload.format, Format::Text);
    assert_eq!(upload.descriptors.to_floats(), [1.5, 2.0, 3.0, 4.0]);
    Ok::<(), visword::formats::Error>(())
}
