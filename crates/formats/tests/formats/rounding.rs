//! Readers report what narrowing to float32 did to each column that they keep.

use visword_core::descriptors::Rounding;
use visword_formats::Collection;

use crate::support::*;

const DIM: usize = 3;

/// Unix times, small whole numbers and fractions. The first rows are exact, and many.
fn table() -> Vec<[f64; DIM]> {
    let row = |at: u32| match f64::from(at) {
        at if at < 3000.0 => [0.0, 1.0, 0.5],
        at => [1.7e9 + at * 7.0, at, at / 10.0],
    };
    (0..6000).map(row).collect()
}

fn expected(rows: &[[f64; DIM]]) -> Rounding {
    Rounding::from_ranges((0..DIM).map(|column| {
        let errors = || rows.iter().map(|row| f64::from(row[column] as f32) - row[column]);
        [errors().fold(f64::MAX, f64::min), errors().fold(f64::MIN, f64::max)]
    }))
}

#[test]
fn every_reader_measures_each_column() {
    let table = table();
    let (count, flat) = (table.len(), table.as_flattened());
    let turned: Vec<f64> = (0..DIM).flat_map(|at| table.iter().map(move |row| row[at])).collect();
    let lines = |before: &str| -> String {
        table.iter().map(|[a, b, c]| format!("{before}{a} {b} {c}\n")).collect()
    };
    let mut hdf5 = hdf5_pure::FileBuilder::new();
    hdf5.create_dataset("x").with_f64_data(flat).with_shape(&[count as u64, 3]);
    let keypoints = npy(&[count, 2], &vec![1e9 + 0.1; count * 2]);
    let files: [Vec<u8>; 10] = [
        npy(&[count, DIM], flat),
        npy_with("'<f8'", "True", &format!("({count}, 3)"), bytemuck::cast_slice(&turned)),
        zip(&[("descriptors.npy", npy(&[DIM, count], &turned)), ("keypoints.npy", keypoints)]),
        hdf5.finish().unwrap(),
        format!("time f0 f1 f2\n{}", lines("1234567890.1 ")).into(),
        format!("{count} 3\n{}", lines("1234567890.1 1 1 1 ")).into(),
        format!("{table:?}").into(),
        format!(
            r#"{{"scores": [1234567890.1], "a": {:?}, "b": {:?}}}"#,
            &table[..4000],
            &table[4000..]
        )
        .into(),
        format!("m: !!opencv-matrix\n rows: {count}\n cols: 3\n dt: d\n data: {flat:?}").into(),
        format!("m: !!opencv-matrix\n data: {flat:?}\n rows: {count}\n cols: 3").into(),
    ];
    assert!(!expected(&table).is_exact());
    for (at, file) in files.iter().enumerate() {
        assert_eq!(read(file).descriptors.rounding(), &expected(&table), "file {at}");
    }
}

#[test]
fn wide_integers_count_and_exact_values_do_not() {
    let wide = read(npy(&[2, DIM], &[(1_i64 << 24) + 1, 2, 3, 4, 5, 6]));
    assert_eq!(wide.descriptors.rounding(), &expected(&[[16_777_217., 2., 3.], [4., 5., 6.]]));
    for file in [npy(&[1, 2], &[0.1_f32, 1e30]), npy(&[1, 2], &[0.5_f64, 7.0]), b"1,2.25".into()] {
        assert!(read(file).descriptors.rounding().is_exact());
    }
}

#[test]
fn joined_files_keep_their_rounding() {
    let joined = |files: &[&str]| {
        let mut all = Collection::new();
        files.iter().for_each(|file| all.add("", read(file).descriptors).unwrap());
        all.finish().unwrap().rounding().clone()
    };
    let (first, second) = ([0.1, 0.3, 1.0], [1.0, 0.7, 2.0]);
    assert_eq!(joined(&["[]", "0.1,0.3,1"]), expected(&[first]));
    assert_eq!(joined(&["0.1,0.3,1", "1,0.7,2"]), expected(&[first, second]));
    assert_eq!(joined(&["0.1,0.3,1", "1,1,1"]), expected(&[first, [1.0; DIM]]));
}
