use visword_formats::{Error, Format};

use crate::support::*;

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let files = [
        "1.5,-2,3\n4,5,60\n",
        "1.5,-2,3\r\n4,5,60",
        "1.5,-2,3\r4,5,60\r",
        "\u{feff}1.5\t-2\t3\n4\t5\t60\n",
        "  1.5   -2\t3 \n  4 5 6e1\n",
        "1,5;-2;3\n4;5;60\n",
        "1,5\t-2\t3\n4\t5\t60\n",
        "\"1,5\",\"-2\",\"3\"\n\"4\",\"5\",\"60\"\n",
        "1.5, \u{2212}2 ,3,\n\n,,,\n+4,5.,60\u{a0},\n,,,\n",
        "# a, b; c\n1.5 -2 3 # first\n  # more\n4 5 60\n",
        "MATLAB export\n1.5,-2,3\n4,5,60\n",
        "sep=;\nx;y;z\n1,5;-2;3\n4;5;60\n",
        "Run 7, left camera\nRows,2\n\n\"x, mm\",\"y\nmm\",z\n1.5,-2,3\n4,5,60\n",
        "x,y,z\n,px,px\n1.5,-2,3\n4,5,60\n",
        "Title,,,\n,0,1,2\n0,1.5,-2,3\n1,4,5,60\n",
        ",0,1,2\na.jpg,1.5,-2,3\n\"b, c.jpg\",4,5,60\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3\n\"2\",4,5,60\n",
        "Unnamed: 0,0,1,2\n0,1.5,-2,3\n1,4,5,60\n",
        "label,f0,f1,f2\ncat,1.5,-2,3\nphoto #2,4,5,60\n",
        "f0,f1,f2,label\n1.5,-2,3,7\n4,5,60,\n",
        "f0,note,f1,f2\n1.5,\"a, b\",-2,3\n4,c,5,60\n",
        "feature 1;feature 2;feature 3;class\n1,5;-2;3;a b\n4;5;60;c\n",
        "f1,f10,f2\n1.5,3,-2\n4,60,5\n",
        "note,f0,f1,f2\n\"a \"\"b\"\"\n\nc\",1.5,-2,3\n\"d\ne\",4,5,60\n",
        "0,1,2,label\n1.5,-2,3,1\n4,5,60,0\n",
        "# d0 d1 d2 label\n1.5 -2 3 1\n4 5 60 0\n",
        "\"x\" \"y\" \"z\"\n\"1\" 1.5 -2 3\n\"2\" 4 5 60\n",
        "V1\tV2\tV3\n1\t1.5\t-2\t3\n2\t4\t5\t60\n",
        "2 3\n1.5 -2 3\n4 5 60\n",
        "3,2\n1.5,-2,3\n4,5,60\n",
        "2\n1.5 -2 3\n4 5 60\n",
        "Run 1\nx,y,z\n1.5,-2,3\n\u{feff}Run 1\nx,y,z\n4,5,60\n",
        ",0,1,2\n0,1.5,-2,3\n,0,1,2\n0,4,5,60\n",
        "id,x,y,z\n0,1.5,-2,3\nSubtotal,1.5,-2,3\n1,4,5,60\nGrand Total,5.5,3,63\nMean,2.75,1.5,31.5\n",
        "1.5,-2,3\n4,5,60\nTotal: 2 rows\n",
        "\t0\t1\t2\n0\t1.5\t-2\t3\n1\t4\t5\t60\n",
    ];
    for file in files {
        let upload = read(file);
        assert_eq!(rows(&upload), [[1.5, -2.0, 3.0], [4.0, 5.0, 60.0]], "{file:?}");
        assert_eq!(upload.format, Format::Text);
        let units =
            || "\u{feff}".encode_utf16().chain(file.trim_start_matches('\u{feff}').encode_utf16());
        assert_eq!(read(units().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), upload);
        assert_eq!(read(units().flat_map(u16::to_be_bytes).collect::<Vec<_>>()), upload);
    }
    assert_eq!(rows(&read(b"Gr\xf6\xdfe\n7\n")), [[7.0]]);
}

#[test]
fn counting_from_zero_is_a_header_only_in_a_wide_table() {
    assert_eq!(rows(&read("0,1\n2,3\n")), [[0., 1.], [2., 3.]]);
    let upload = read("0,1,2,3,4,5,6,7\n0,1,2,3,4,5,6,8\n");
    assert_eq!(upload.descriptors.rows(), 1);
    assert!(upload.notes[0].contains("line 1"));
    assert_eq!(rows(&read("image,0,1,2,3,4,5,6\na.jpg,9,9,9,9,9,9,9\n")), [[9.0; 7]]);
    assert_eq!(rows(&read(" 0 1 2 3 4 5 6 7\n0 9 9 9 9 9 9 9 9\n")), [[9.0; 8]]);
    assert_eq!(read(",0,1,2\n").descriptors.dim(), 3);
}

#[test]
fn counting_from_one_is_a_header_unless_it_is_all_or_goes_on() {
    assert_eq!(rows(&read("1,2,3,4,5,6,7,8\n9,9,9,9,9,9,9,9\n")), [[9.0; 8]]);
    assert_eq!(read("1,2,3,4,5,6,7,8\n").descriptors.rows(), 1);
    assert_eq!(read("1,2,3,4,5,6,7,8\n9,10,11,12,13,14,15,16\n").descriptors.rows(), 2);
    assert_eq!(rows(&read("0,1,2,3,4,5,6,7\n9,9,9,9,9,9,9,9\n".repeat(2))), [[9.0; 8]; 2]);
}

#[test]
fn only_columns_outside_a_series_are_dropped() {
    let upload = read("x,y,d0,d1,d2,d3,label\n1,2,3,4,5,6,7\n");
    assert_eq!(rows(&upload), [[3., 4., 5., 6.]]);
    assert_noted(&upload, r#""x", "y", "label""#);
    for names in ["x,y,z,w1,w2,t", "x1,y1,x2,y2,x3,y3"] {
        assert_eq!(read(format!("{names}\n1,2,3,4,5,6\n")).descriptors.dim(), 6, "{names}");
    }
    assert_eq!(read("a1,a2,a3,a4,b1,b2,c\n1,2,3,4,5,6,7\n").descriptors.dim(), 6);
    assert_eq!(read("f0,f1,f2,label\n").descriptors.dim(), 3);
    assert_refused("name,f0,f1\na,1,2\nb,3\n", "line 3 has 1 values");
}

#[test]
fn totals_are_told_from_rows_that_resemble_them() {
    let table = "1,2,3,4\n5,6,7,8\n1,0,1,0\n2,2,2,2\n";
    let summed = read(format!("{table}9,10,13,14\n"));
    assert_eq!(rows(&summed), rows(&read(table)));
    assert_noted(&summed, "totals on line 5");
    assert_eq!(read(format!("{table}9,10,13,15\n")).descriptors.rows(), 5);
    for labels in [["a", "total", "b"], ["good", "average", "average"], ["average", "b", "average"]]
    {
        let lines: String =
            labels.iter().zip(1..).map(|(it, at)| format!("{it},{at},5\n")).collect();
        assert_eq!(rows(&read(format!("word,f0,f1\n{lines}"))), [[1., 5.], [2., 5.], [3., 5.]]);
    }
}

#[test]
fn a_line_of_sizes_must_be_true() {
    assert_refused("3 4\n1 2 3 4\n5 6 7 8\n", "declares 3 rows, but 2 follow");
    assert_eq!(read("5\n2\n1 2 3 4 5\n5 6 7 8 9\n").descriptors.dim(), 5);
    assert_refused("1.0\n2\n10.5 3 0.1 0 0.1\n11.5 3 0.1 0 0.1\n", "regions without descriptors");
}

#[test]
fn an_unannounced_index_is_kept_with_a_note() {
    let table: String = (0..10).map(|row| format!("{row},5\n")).collect();
    assert!(read(&table).notes[0].contains("counts the rows"));
    assert!(read(table + "3,5\n").notes.is_empty());
}

#[test]
fn a_damaged_first_row_is_never_taken_for_a_header() {
    for cell in ["n/a", "#N/A", "#DIV/0!", "about 5", "\u{ff15}"] {
        assert_refused(format!("{cell},2,3\n4,5,6\n"), "line 1, column 0");
        assert_refused(format!("a,b\n{cell},2\n4,5\n"), "line 2, column 0");
    }
    assert_refused("about 5 2 3\n4 5 6\n", "line 1");
    assert_refused(",1\n2,3\n", "line 1, column 0: empty value");
    assert_refused(",a,b\n0,1,\n1,2,\n", "line 2, column 2: empty value");
    assert_refused(",27,12\n4,5,6\n", "line 1, column 0: empty value");
    assert_refused("a.jpg,1,2\nb.jpg,3,4\n", "\"a.jpg\" is not a number");
}

#[test]
fn faults_name_their_line() {
    assert_refused("1,2\r\n\r\n3\r\n", "line 3 has 1 values, 2 expected");
    assert_refused("1,2,3\r4,,6\r", "line 2, column 1: empty value");
    assert_refused("1\nnan\n", "line 2, column 0: NaN");
    assert_refused("1 2\n3 -inf\n", "line 2, column 1: infinite value");
    assert_refused("1\n1e39\n", "outside the float32 range");
    assert_refused("1,2\nlast,3\n", "\"last\" is not a number");
    assert_refused("1,234\t5\n", "decimals or thousands");
    assert_refused("1,234;5\n0.5;6\n", "one decimal mark");
    assert_refused("1.234,5;6\n", "\"1.234,5\" is not a number");
    assert_refused(" \n", "the file is empty");
    assert!(matches!(try_read("Hello, world\n"), Err(Error::Unrecognised(_))));
}

fn spaced(values: impl IntoIterator<Item = u32>) -> String {
    values.into_iter().map(|value| format!(" {value}")).collect()
}

#[test]
fn keypoint_frames_are_dropped() {
    let descriptor = spaced(100..228);
    let wrapped = format!("{}\n{}", spaced(100..120), spaced(120..228));
    let files = [
        (Format::Lowe, format!("2 128\n1.5 2 3 4\n{wrapped}\n5 6 7 8\n{wrapped}\n")),
        (Format::ColmapText, format!("2 128\r\n1.5 2 3 4{descriptor}\r\n5 6 7 8{descriptor}")),
        (Format::Oxford, format!("128\n2\n1.5 2 3 4 5{descriptor}\n5 6 7 8 9{descriptor}\n")),
        (Format::Vlfeat, format!("1 2 3 4{descriptor} \n5 6 7.5 8{descriptor} \n")),
    ];
    let row: Vec<f32> = (100_u8..228).map(f32::from).collect();
    for (format, file) in files {
        let upload = read(&file);
        assert_eq!((upload.format, rows(&upload)), (format, vec![row.clone(); 2]));
        assert!(upload.notes[0].contains("frame values"));
        assert!(try_read(&file[..file.len() - 20]).is_err(), "{format}");
    }
    assert_eq!(read("0 128\n").descriptors.rows(), 0);
    assert_refused(format!("2 128\n1 2 3 4{descriptor}\n"), "declares 2 keypoints");
}

#[test]
fn tables_that_resemble_keypoints_keep_their_columns() {
    let line = |frame, last| format!("{frame} 2 3 4{} {last}\n", spaced(0..127));
    assert_eq!(read(line("1", "9")).descriptors.dim(), 132);
    assert_eq!(read(format!("{}\n", spaced(50..182)).repeat(3)).descriptors.dim(), 132);
    // Dense frames are whole numbers.
    assert_eq!(read(line("0", "9") + &line("8", "9")).descriptors.dim(), 128);
    assert_eq!(read_named("a.sift", line("1", "9")).unwrap().descriptors.dim(), 128);
    assert_eq!(read(line("1.5", "9").repeat(300) + &line("1.5", "256")).descriptors.dim(), 132);
    assert_eq!(read_as(Format::Text, None, line("1.5", "9")).unwrap().descriptors.dim(), 132);
    assert_eq!(rows(&read("2 128\n3 4\n")), [[2., 128.], [3., 4.]]);
    assert_eq!(rows(&read("2\n7\n9\n")), [[2.], [7.], [9.]]);
}
