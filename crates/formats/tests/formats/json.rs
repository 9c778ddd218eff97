use crate::support::*;

#[test]
fn rows_come_bare_wrapped_or_one_a_line() {
    for file in [
        "[[1.5, -2], [3, 4e0]]",
        "\u{feff}\r\n[\r\n[1.5,-2],[3,4]]\r\n",
        r#"{"keypoints": [[0], {"descriptors": 1}], "descriptors": [[1.5, -2], [3, 4]], "n": null}"#,
        "[1.5, -2]\n[3, 4]\n",
    ] {
        let upload = read(file);
        assert_eq!(rows(&upload), [[1.5, -2.0], [3.0, 4.0]], "{file}");
        assert_eq!(upload.descriptors.images(), None);
    }
    assert_eq!(rows(&read("[1, 2]")), [[1.0, 2.0]]);
    assert_eq!(read("[]").descriptors.rows(), 0);
}

#[test]
fn images_keep_their_names_and_may_be_empty() {
    let upload = read(
        r#"{"images": [{"descriptors": null, "name": "é"}, {"name": 7, "descriptors": [[1], [2]]},
            {"name": "c", "descriptors": []}, {"descriptors": [[3]]}]}"#,
    );
    assert_eq!(images(&upload), [("é", 0), ("7", 2), ("c", 0), ("3", 1)]);
    assert_eq!(rows(&upload), [[1.], [2.], [3.]]);
    assert_eq!(images(&read("[[[1], [2]], [], [[3]]]")), [("0", 2), ("1", 0), ("2", 1)]);
}

#[test]
fn a_null_among_image_objects_is_an_image_without_rows() {
    let (a, b) = (r#"{"name": "a", "descriptors": [[1]]}"#, r#"{"descriptors": [[2], [3]]}"#);
    let list = format!("[null, {a}, null, [], {b}, null]");
    let lines = format!("{a}\nnull\n{b}\n");
    let with_metadata = format!(r#"{{"cameras": [{{"focal": 1}}, null], "images": {list}}}"#);
    for file in [list, with_metadata] {
        let upload = read(&file);
        let expected = [("0", 0), ("a", 1), ("2", 0), ("3", 0), ("4", 2), ("5", 0)];
        assert_eq!(images(&upload), expected, "{file}");
        assert_eq!(rows(&upload), [[1.0], [2.0], [3.0]]);
    }
    assert_eq!(images(&read(lines)), [("a", 1), ("1", 0), ("2", 2)]);
}

#[test]
fn faults_name_their_row() {
    assert_refused("[[1],\n [NaN]]", "NaN at row 1");
    assert_refused("[[1], [2], [-Infinity]]", "infinite value at row 2");
    assert_refused("[[1], [1e39]]", "row 1, column 0 is outside the float32 range");
    assert_refused("[[1, 2], [3]]", "row 1 has 1 columns, 2 expected");
    assert_refused("[[1, 2], [3, null]]", "row 1 is empty or holds a null");
    assert_refused("[[1, 2], [null, null]]", "row 1");
    assert_refused("[[1, 2], []]", "row 1 is empty");
    assert_refused("[[], [1, 2]]", "row 0 is empty");
    assert_refused("[[1], [\"2\"]]", "row 1");
    assert_refused("[[1], 2]", "nested unevenly");
    assert_refused("[[[[1]]]]", "too deeply");
    assert_refused("[[1], [2],]", "trailing comma");
    assert_refused("// rows\n[[1]]", "no comments");
    assert_refused("[[1], [2", "truncated");
    assert_refused(r#"{"keypoints": [[1, 2]]}"#, "\"descriptors\"");
    assert_refused(r#"{"descriptors": [[1], ["2"]]}"#, "row 1");
    assert_refused(r#"{"a.jpg": [[1]], "b.jpg": [[1], [2, 3]]}"#, "b.jpg: row 1 has 2 columns");
    assert_refused("[".repeat(100_000), "recursion limit");
}

#[test]
fn a_long_text_is_streamed_with_the_same_result() {
    let read_long = |last| {
        let file = format!("[[1],{}\n[{last}]]", " ".repeat(17 << 20));
        try_read(file).map(|upload| rows(&upload))
    };
    assert_eq!(read_long("2").unwrap(), [[1.0], [2.0]]);
    assert!(read_long("NaN").unwrap_err().to_string().contains("NaN at row 1"));
}
