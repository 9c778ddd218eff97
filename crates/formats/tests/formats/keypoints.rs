//! Every tool's frames become x, y, scale and an angle from the x axis towards the y axis.

use std::f32::consts::FRAC_PI_2;

use visword_core::descriptors::Keypoint;
use visword_formats::{Collection, Format, Upload, read_keypoints};

use crate::support::*;

fn keypoints(upload: &Upload) -> Vec<[f32; 4]> {
    upload
        .descriptors
        .keypoints()
        .unwrap()
        .unwrap()
        .iter()
        .map(|&keypoint| keypoint.into())
        .collect()
}

#[test]
fn each_format_gives_the_same_keypoint() {
    let values = "7 ".repeat(128);
    let floats = |values: &[f32]| bytemuck::cast_slice::<_, u8>(values).to_vec();
    let counts = bytemuck::cast_slice::<u32, u8>(&[1, 5, 128]).to_vec();
    let visualsfm =
        [b"SIFTV4.0".to_vec(), counts, floats(&[10.5, 20.0, 0.0, 2.0, FRAC_PI_2]), vec![7; 128]]
            .concat();
    let hex: String = floats(&[10.5, 20.0, 0.0, -2.0, 2.0, 0.0])
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let colmap = crate::archives::database(&format!(
        "CREATE TABLE descriptors (image_id INTEGER PRIMARY KEY, rows, cols, data);
         CREATE TABLE keypoints (image_id INTEGER PRIMARY KEY, rows, cols, data);
         INSERT INTO descriptors VALUES (9, 1, 2, x'0102'); INSERT INTO keypoints VALUES (9, 1, 6, x'{hex}');"
    ));
    let arrays = |frame: &[f32]| {
        zip(&[
            ("descriptors.npy", npy(&[1, 2], &[1_u8, 2])),
            ("keypoints.npy", npy(&[1, frame.len()], frame)),
        ])
    };
    for (format, file) in [
        (Format::Lowe, format!("1 128\n20 10.5 2 -{FRAC_PI_2}\n{values}").into_bytes()),
        (Format::ColmapText, format!("1 128\n10.5 20 2 {FRAC_PI_2} {values}").into_bytes()),
        (Format::Vlfeat, format!("10.5 20 2 {FRAC_PI_2} {values}").into_bytes()),
        (Format::Visualsfm, visualsfm),
        (Format::Colmap, colmap),
        (Format::Npz, arrays(&[10.5, 20.0, 2.0, FRAC_PI_2])),
        (Format::Npz, arrays(&[10.5, 20.0, 2.0, 90.0, 0.3, 1.0, -1.0])),
        (Format::Npz, arrays(&[10.5, 20.0, 2.0, 90.0, 0.3, 1.0])),
        (Format::Npz, arrays(&[10.5, 20.0, 0.0, -2.0, 2.0, 0.0])),
        (Format::Json, br#"{"keypoints": [[10.5, 20, 2, 90]], "descriptors": [[1, 2]]}"#.to_vec()),
    ] {
        let upload = read(file);
        assert_eq!(
            (upload.format, keypoints(&upload)),
            (format, vec![[10.5, 20.0, 2.0, FRAC_PI_2]])
        );
    }
    assert_eq!(
        keypoints(&read(format!("128\n1\n10.5 20 0.25 0 0.25 {values}"))),
        [[10.5, 20.0, 2.0, 0.0]]
    );
}

#[test]
fn affine_keypoints_give_scale_and_angle() {
    for angle in [0.0_f32, 0.4, -0.2, 2.0, -3.0] {
        let (sin, cos) = angle.sin_cos();
        let frame = [7.0, 9.0, 3.5 * cos, -3.5 * sin, 3.5 * sin, 3.5 * cos];
        let keypoint = read_keypoints(6, &frame).unwrap()[0];
        assert_eq!([keypoint.x, keypoint.y], [7.0, 9.0]);
        assert!((keypoint.scale - 3.5).abs() < 1e-5, "{keypoint:?}");
        assert!((keypoint.angle - angle).abs() < 1e-5, "{keypoint:?}");
    }
}

#[test]
fn scales_and_oris_complete_positions() {
    let expected = [[1.0, 2.0, 1.5, FRAC_PI_2], [3.0, 4.0, 2.5, -FRAC_PI_2]];
    let archive = zip(&[
        ("a/descriptors.npy", npy(&[2, 3], &[1_u8; 6])),
        ("a/keypoints.npy", npy(&[2, 2], &[1.0_f32, 2.0, 3.0, 4.0])),
        ("a/oris.npy", npy(&[2], &[90.0_f32, -90.0])),
        ("a/scales.npy", npy(&[2], &[1.5_f32, 2.5])),
    ]);
    let json = br#"{"descriptors": [[1], [2]], "keypoints": [[1, 2], [3, 4]],
        "scales": [1.5, 2.5], "oris": [90, -90]}"#;
    let hdf5 = include_bytes!("data/oriented.h5");
    for file in [&archive[..], json, hdf5] {
        let upload = read(file);
        assert_eq!(keypoints(&upload), expected, "{}", upload.format);
        assert!(!upload.notes.concat().contains("skipped"), "{:?}", upload.notes);
    }
}

#[test]
fn unusable_scales_and_oris_are_skipped() {
    for arrays in [r#""scales": [1, 2], "oris": [9, 9]"#, r#""scales": [1], "oris": [999]"#] {
        let upload = read(format!(r#"{{"descriptors": [[1]], "keypoints": [[1, 2]], {arrays}}}"#));
        assert_eq!(keypoints(&upload), [[1.0, 2.0, 0.0, 0.0]]);
        assert!(upload.notes.concat().contains(r#"skipped "scales", "oris""#));
    }
}

#[test]
fn keypoints_follow_their_rows_across_images_and_files() {
    let first = read(
        r#"{"a": {"descriptors": [[1]]}, "b": {"keypoints": []},
            "c": {"descriptors": [[2], [3], [4]], "kpts": [[1, 2, 3], [4, 5, 6]]}}"#,
    );
    let mut files = Collection::new();
    files.add_file("one", read("5")).unwrap();
    files.add_file("two", first).unwrap();
    files.add_file("three", read("6")).unwrap();
    let (none, at) = (Keypoint::MISSING, Keypoint::at);
    assert_eq!(
        files.finish().unwrap().keypoints().unwrap().unwrap(),
        [none, none, at(1.0, 4.0), at(2.0, 5.0), at(3.0, 6.0), none]
    );
}

#[test]
fn bad_keypoints_spoil_only_a_search() {
    for (shape, frames, cause) in [
        ([1, 2], &[1.0, f32::NAN][..], "NaN"),
        ([2, 2], &[0.0; 4], "2 for 1 rows"),
        ([1, 3], &[0.0; 3], "3 values"),
        ([1, 4], &[0.0, 0.0, 1.0, 400.0], "no angle"),
    ] {
        let upload = read(zip(&[
            ("a/descriptors.npy", npy(&[1, 5], &[1_u8; 5])),
            ("a/keypoints.npy", npy(&shape, frames)),
        ]));
        let error = upload.descriptors.keypoints().unwrap_err().to_string();
        assert!(
            upload.descriptors.rows() == 1 && error.contains("in a, ") && error.contains(cause),
            "{error}"
        );
    }
}
