//! `visword nearest` and `visword encode`.

use crate::support::*;

#[test]
fn nearest_answers_from_a_vocabulary_or_from_bare_words() {
    let folder = Folder::new();
    folder.run("build pairs.csv --words 2 -o w.visword -o w.npy -o w.csv");
    folder.write("q.csv", "54,54\n0,1\n");
    for words in ["w.visword", "w.npy", "w.csv"] {
        let done = folder.run(&format!("nearest {words} q.csv"));
        assert_eq!(done.text(), "{\"words\":[[1],[0]],\"distances\":[[5.0],[0.0]]}\n");
        assert_eq!(done.stderr, "");
    }
    let limited = folder.run("nearest w.npy q.csv -k 2 --max-distance 72").json();
    assert_eq!(limited["words"], json!([[1], [0, 1]]));

    folder.run("nearest w.npy q.csv -o m.npy");
    let records = [1_i32.to_le_bytes(), 5_f32.to_le_bytes(), [0; 4], [0; 4]].concat();
    assert!(folder.read("m.npy").ends_with(&records));
    assert_eq!(folder.run("nearest w.npy q.csv --export npy").stdout, folder.read("m.npy"));
}

#[test]
fn bare_words_are_not_searched_without_the_normalisation_they_were_built_with() {
    let folder = Folder::new();
    folder.run("build photos.npz --normalize rootsift -o w.visword -o w.npy");
    let right = folder.run("nearest w.visword query.csv").json();
    folder.refuses("nearest w.npy query.csv", 2, "--normalize");
    folder.refuses("encode w.npy query.csv", 2, "--normalize");
    folder.refuses("nearest w.visword query.csv --normalize l2", 2, "another --normalize");
    assert_eq!(folder.run("nearest w.npy query.csv --normalize rootsift").json(), right);
    assert_eq!(folder.run("nearest w.visword query.csv --normalize rootsift").json(), right);
    assert_ne!(folder.run("nearest w.npy query.csv --normalize none").json(), right);
    assert_eq!(folder.run("nearest w.npy w.npy").json()["words"][7], json!([7]));
}

#[test]
fn bare_words_that_may_be_bits_need_a_metric() {
    let folder = Folder::new();
    folder.write("w.json", json!([vec![0; 32], vec![127; 32]]).to_string());
    folder.write("q.json", json!([vec![128; 32]]).to_string());
    folder.refuses("nearest w.json q.json", 2, "--metric hamming");
    assert_eq!(folder.run("nearest w.json q.json --metric hamming").json()["words"], json!([[0]]));
    assert_eq!(folder.run("nearest w.json q.json --metric l2").json()["words"], json!([[1]]));
}

#[test]
fn encode_gives_each_image_a_vector() {
    let folder = Folder::new();
    folder.write("images/a.csv", PAIRS);
    folder.write("images/b.csv", "0,1\n");
    folder.run("build images --words 2 -o w.visword");
    assert_eq!(
        folder.run("encode w.visword images/b.csv").json()["images"],
        json!([{"name": "b.csv", "rows": 1, "words": [0], "weights": [1.0]}])
    );
    folder.run("encode w.visword images -o counts.npy");
    assert_eq!(folder.rows("counts.npy").to_floats(), [2.0, 2.0, 1.0, 0.0]);
    folder.run("encode w.visword images --kind tfidf -o tfidf.npy");
    assert_eq!(folder.rows("tfidf.npy").to_floats(), [0.0, 1.0, 0.0, 0.0]);
    folder.run("encode w.visword images -o counts.npz");
    assert!(folder.read("counts.npz").starts_with(b"PK"));
}

#[test]
fn encodings_name_their_vocabulary_and_later_commands_can_require_it() {
    let folder = Folder::new();
    folder.run("build pairs.csv --words 2 -o w.visword");
    folder.write("copy.visword", folder.read("w.visword"));
    let answer = folder.run("encode w.visword pairs.csv").json();
    let id = answer["vocab_id"].as_str().unwrap();
    assert!(folder.run("encode w.visword pairs.csv -o v.npy").stderr.contains(id));

    folder.write("other.csv", "51,50\n0,1\n");
    for command in ["encode", "nearest"] {
        folder.run(&format!("{command} copy.visword pairs.csv --vocab-id {id}"));
        let other = format!("{command} other.csv pairs.csv --vocab-id {id} -o v.json");
        folder.refuses(&other, 3, "other.csv: its id is");
    }
}

#[test]
fn unsuitable_lookups_are_refused() {
    let folder = Folder::new();
    folder.run("build pairs.csv --words 2 -o w.visword");
    let whole = folder.read("w.visword");
    folder.write("cut.visword", &whole[..whole.len() - 1]);
    for (line, status, mention) in [
        ("nearest w.visword pairs.csv -k 0", 2, "k must be"),
        ("nearest w.visword pairs.csv -o m.csv", 2, "the extension"),
        ("nearest w.visword pairs.csv -o m.npz", 2, ".npz"),
        ("encode w.visword pairs.csv --sigma 2", 2, "soft"),
        ("nearest w.visword query.csv -o m.npy", 3, "128 columns"),
        ("nearest cut.visword pairs.csv", 3, "cut.visword: the file is damaged"),
        ("nearest . pairs.csv", 3, "directory"),
        ("nearest pairs.csv w.visword", 3, "w.visword: it is a vocabulary"),
        ("encode w.visword pairs.csv --kind tfidf", 3, "no idf"),
    ] {
        folder.refuses(line, status, mention);
    }
}

#[test]
fn evaluate_measures_the_rows_of_all_files() {
    let folder = Folder::new();
    folder.write("words.csv", "0,0\n50,50\n200,200\n");
    folder.write("more.csv", "3,4\n1,1\n");
    let fit = folder.run("evaluate words.csv pairs.csv more.csv").json();
    assert_eq!([&fit["rows"], &fit["words"], &fit["unused_words"]], [6, 3, 1]);
    for (name, expected) in [("mean_squared_error", 35.0 / 6.0), ("imbalance", 60.0 / 36.0)] {
        assert!((fit[name].as_f64().unwrap() - expected).abs() < 1e-12, "{name}");
    }
    folder.refuses("evaluate words.csv pairs.csv --out fit.npy", 2, "JSON");
    folder.refuses("evaluate words.csv sift.npy", 3, "128");
}
