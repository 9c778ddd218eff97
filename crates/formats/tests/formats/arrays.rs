//! The choice among named arrays, which must be the same in every container.

use serde_json::{Value, json};
use visword_formats::{Error, Upload};

use crate::support::*;

/// A name, and the rows and columns of its array. Arrays are listed in the order of their names.
type Array<'a> = (&'a str, usize, usize);

/// The arrays as `.npz`, HDF5, FileStorage and JSON. Each array's values count up from 0.
fn containers(arrays: &[Array]) -> [Vec<u8>; 4] {
    let (mut files, mut hdf5) = (Vec::new(), hdf5_pure::FileBuilder::new());
    let (mut yaml, mut object) = ("%YAML:1.0\n".to_owned(), serde_json::Map::new());
    for &(name, rows, dim) in arrays {
        let values: Vec<f32> = (0..rows * dim).map(|at| at as f32).collect();
        files.push((format!("{name}.npy"), npy(&[rows, dim], &values)));
        hdf5.create_dataset(name).with_f32_data(&values).with_shape(&[rows as u64, dim as u64]);
        yaml += &format!(
            "{name}: !!opencv-matrix\n rows: {rows}\n cols: {dim}\n dt: f\n data: {values:?}\n"
        );
        object.insert(name.into(), json!(values.chunks(dim).collect::<Vec<_>>()));
    }
    let files: Vec<_> = files.iter().map(|(name, file)| (&name[..], file.clone())).collect();
    [zip(&files), hdf5.finish().unwrap(), yaml.into(), Value::Object(object).to_string().into()]
}

fn shape(upload: &Upload) -> (usize, usize) {
    (upload.descriptors.rows(), upload.descriptors.dim())
}

#[test]
fn usual_names_are_known_and_the_rest_is_noted() {
    for arrays in [
        [("Descriptors", 3, 8), ("words", 2, 8)],
        [("des", 3, 8), ("kp", 3, 2)],
        [("centroids", 3, 8), ("rotation", 2, 2)],
        [("words", 3, 8), ("frequencies", 1, 3)],
        [("sift", 3, 8), ("sift_keypoints", 3, 4)],
        [("X", 3, 8), ("y", 3, 1)],
    ] {
        for upload in containers(&arrays).map(read) {
            assert_eq!((shape(&upload), upload.descriptors.images()), ((3, 8), None), "{arrays:?}");
            assert_noted(&upload, arrays[1].0);
        }
    }
}

#[test]
fn keypoints_tell_which_axis_counts_rows() {
    for keypoints in [("keypoints", 9, 2), ("frames", 4, 9)] {
        for upload in containers(&[("descriptors", 2, 9), keypoints]).map(read) {
            assert_eq!((shape(&upload), &rows(&upload)[1]), ((9, 2), &vec![1.0, 10.0]));
        }
    }
    let batch = [
        ("descriptors.npy", npy(&[1, 2, 3], &[0_u8, 1, 2, 3, 4, 5])),
        ("keypoints.npy", npy(&[1, 3, 2], &[0_u8; 6])),
    ];
    assert_eq!(rows(&read(zip(&batch))), [[0., 3.], [1., 4.], [2., 5.]]);
}

#[test]
fn arrays_of_one_width_are_images() {
    for upload in
        containers(&[("a", 2, 8), ("b", 0, 8), ("frames_01", 1, 8), ("keypoints_a", 2, 2)])
            .map(read)
    {
        assert_eq!(images(&upload), [("a", 2), ("b", 0), ("frames_01", 1)]);
    }
    for upload in containers(&[("train_01", 2, 8), ("train_02", 1, 8)]).map(read) {
        assert_eq!(images(&upload), [("train_01", 2), ("train_02", 1)]);
    }
}

#[test]
fn a_doubt_lists_the_arrays_and_an_option_settles_it() {
    for arrays in [
        [("test", 2, 8), ("train", 3, 8)],
        [("orb", 2, 4), ("sift", 3, 8)],
        [("centers", 2, 8), ("features", 3, 8)],
        [("covariances", 2, 8), ("words", 3, 8)],
    ] {
        for file in containers(&arrays) {
            let wanted = arrays[1].0;
            assert_refused(&file, &format!("\"{wanted}\" (3 x 8); choose with array=NAME"));
            assert_eq!(shape(&read_array(wanted, &file).unwrap()), (3, 8));
            let missing = read_array("absent", &file).unwrap_err();
            assert!(
                matches!(missing, Error::Advised { .. }) && missing.to_string().contains(wanted)
            );
        }
    }
}

#[test]
fn groups_are_images() {
    let file = r#"{"db": {"a": {"sift": [[1], [2]], "orb": [[3]]}, "b": {"sift": [[4]], "orb": [[5]]},
        "blank": {"keypoints": []}}, "query": {"c": {"sift": [[6]]}}}"#;
    assert_refused(file, "array=NAME");
    let sift = read_array("sift", file).unwrap();
    assert_eq!(images(&sift), [("db/a", 2), ("db/b", 1), ("db/blank", 0), ("query/c", 1)]);
    assert_eq!(rows(&read_array("db/b/orb", file).unwrap()), [[5.0]]);
    assert_eq!(rows(&read_array("query", file).unwrap()), [[6.0]]);

    let vectors =
        read(r#"[{"name": "a", "embedding": [1, 2], "tags": ["x"]}, {"embedding": [3, 4]}]"#);
    assert_eq!(images(&vectors), [("a", 1), ("1", 1)]);
}
