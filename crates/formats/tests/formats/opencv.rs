use visword_formats::Format;

use crate::support::*;

fn yaml(name: &str, dt: &str, cols: usize, data: &str) -> String {
    format!(
        "{name}: !!opencv-matrix\n   rows: 2\n   cols: {cols}\n   dt: {dt}\n   data: [ {data} ]\n"
    )
}

#[test]
fn the_three_syntaxes_agree() {
    let matrix = yaml("descriptors", "f", 2, "1., 2.5,\n       -3., 4.e+01");
    let other = yaml("keypoints", "d", 1, ".Nan, 2.");
    let files = [
        format!("%YAML:1.0\n---\n{other}points:\n   - [ 1, 2 ]\n   - {{ x:1, y:2 }}\n{matrix}"),
        format!("%YAML:1.0\n{matrix}name: \"é\"\n").replace('\n', "\r\n"),
        format!("# data: [ 7, 7, 7 ]\n{}", yaml("m", "f", 2, "1, # one\n     2.5, -3, 40, ")),
        "m: !!opencv-matrix\n  data:\n  - 1\n  - 2.5\n  - -3\n  - 40\n  rows: 2\n  cols: 2".into(),
        format!("%YAML 1.2\n---\n{}", yaml("words", "\"2f\"", 1, "1, 2.5, -3, 40")),
        format!(
            "%YAML:1.0\n---\nimage: \"it\\'s: [ \\\" #\"\n...\n---\nmy list:\n   - -1\n   -\n      {{}}\n{matrix}"
        ),
        "%YAML:1.0\nm: !!opencv-matrix { rows:2, cols:2,\n dt:f, data:[ 1, 2.5, -3, 40 ] }".into(),
        "<?xml version=\"1.0\"?>\n<opencv_storage><name>a &amp; b</name><none/>
         <m type_id=\"opencv-matrix\"><rows>2</rows><cols>2</cols><dt>f</dt>
         <data>\n 1. 2.5 <!-- more -->\n -3. 40.</data></m></opencv_storage>"
            .into(),
        r#"{"n": [true, "a"], "m": {"data": [1, 2.5, -3, 40], "dt": "f", "sizes": [2, 2],
            "type_id": "opencv-nd-matrix"}}"#
            .into(),
        format!(
            r#"{{"keypoints": [{}0], "descriptors": {{"type_id": "opencv-matrix", "rows": 2,
            "cols": 2, "dt": "f", "data": [1, 2.5, -3, 40]}}}}"#,
            "1.5, ".repeat(30_000)
        ),
    ];
    for file in files {
        let upload = read(&file);
        assert_eq!(rows(&upload), [[1.0, 2.5], [-3.0, 40.0]], "{file}");
        assert_eq!(upload.format, Format::Opencv);
    }
}

#[test]
fn numbers_survive_the_edges_of_buffers() {
    let data: String = (0..20_000).map(|value| format!("{value}.5 ")).collect();
    let upload = read(format!(
        "<opencv_storage><m type_id=\"opencv-matrix\"><rows>20000</rows><cols>1</cols>\
         <data>{data}</data></m></opencv_storage>"
    ));
    assert!(upload.descriptors.to_floats().into_iter().eq((0..20_000).map(|at| at as f32 + 0.5)));
}

#[test]
fn faults_are_named() {
    let storage = |nodes: &[String]| format!("%YAML:1.0\n{}", nodes.concat());
    let matrix = |name, data| yaml(name, "f", 1, data);
    assert_refused(storage(&[matrix("train", "1, 2"), matrix("test", "3, 4")]), "\"test\" (2 x 1)");
    assert_refused(storage(&[matrix("a", "1")]), "declares 2 values, but holds 1");
    assert_refused(storage(&[matrix("a", "1, .Nan")]), "NaN at row 1");
    assert_refused(storage(&[matrix("a", "1, x")]), "\"x\"");
    assert_refused(
        storage(&[matrix("a", "1, 2"), "descriptors: [ 1 ]".into()]),
        "not an opencv-matrix",
    );
    assert_refused(storage(&["a: 1\n".into()]), "no opencv-matrix");
    assert_refused(storage(&[matrix("a", "1, 2").replace(']', "")]), "truncated");
    assert_refused("<opencv_storage><a type_id=\"opencv-matrix\"><data>1", "truncated");
}
