//! `visword build` and `visword export`.

use visword::control::Control;
use visword::vocabulary::{BuildOptions, build};

use crate::support::*;

#[test]
fn a_build_gives_the_librarys_words_on_any_number_of_threads() {
    let folder = Folder::new();
    let options = BuildOptions { words: Some(100), ..Default::default() };
    let built = build(&folder.rows("sift.npy"), &options, &Control::new()).unwrap();
    for threads in [1, 3] {
        let done =
            folder.run(&format!("build sift.npy --words 100 --out words.npy --threads {threads}"));
        assert!(done.stdout.is_empty());
        assert!(done.stderr.starts_with("Built 100 words from 4,501 rows"), "{}", done.stderr);
        assert_eq!(&folder.rows("words.npy"), built.vocabulary.words());
    }
}

#[test]
fn the_extension_picks_the_export() {
    let folder = Folder::new();
    let starts: [(&str, &[u8]); 6] = [
        ("w.npy", b"\x93NUMPY"),
        ("w.JSON", b"[["),
        ("w.csv", b"0"),
        ("w.fvecs", b"\x02\0\0\0"),
        ("w.faiss", b"IxF2"),
        ("w.yml", b"%YAML"),
    ];
    let outs = starts.map(|(name, _)| format!("--out {name}")).join(" ");
    folder.run(&format!("build pairs.csv --words 2 --out w.visword {outs}"));
    for (name, start) in starts {
        assert!(folder.read(name).starts_with(start), "{name}");
        assert_eq!(folder.rows(name).to_floats(), [0.0, 1.0, 51.0, 50.0], "{name}");
        folder.run(&format!("export w.visword --out again.{name}"));
        assert_eq!(folder.read(&format!("again.{name}")), folder.read(name));
    }
}

#[test]
fn words_go_to_stdout_and_messages_to_stderr() {
    let folder = Folder::new();
    let done = folder.run("build pairs.csv --words 2 --export json");
    assert_eq!(done.json(), json!([[0.0, 1.0], [51.0, 50.0]]));
    assert_eq!(done.stderr.lines().count(), 1);
    let quiet =
        Done::of(folder.command("build pairs.csv").env("VISWORD_QUIET", "1").output().unwrap());
    assert!(quiet.stdout.starts_with(b"\x93NUMPY") && quiet.stderr.is_empty());
}

#[test]
fn labels_tree_idf_and_stats_are_written() {
    let folder = Folder::new();
    folder.write("more.csv", "1,1\n");
    let extras = "--labels labels.npy --tree tree.npy --idf idf.npy --stats -";
    let stats = folder.run(&format!("build pairs.csv more.csv --words 2 -o w.npy {extras}")).json();
    assert_eq!(stats["sizes"], json!({"min": 2, "median": 2.5, "max": 3, "singletons": 0}));
    assert_eq!(folder.rows("labels.npy").to_floats(), [0.0, 0.0, 1.0, 1.0, 0.0]);
    assert_eq!(folder.rows("idf.npy").to_floats(), [0.0, 2_f32.ln()]);
    let tree = folder.rows("tree.npy");
    assert_eq!((tree.rows(), tree.dim(), tree.to_floats()[15]), (4, 4, 5.0));
}

#[test]
fn binary_rows_become_a_dbow2_tree() {
    let folder = Folder::new();
    folder.write("orb.raw", (0..20 * 32).map(|at| (at * at / 7) as u8).collect::<Vec<_>>());
    let build = "build orb.raw --format raw-u8 --dim 32 --words 4";
    folder.run(&format!("{build} --metric hamming -o voc.txt -o w.npy --branching 2 --depth 2"));
    assert!(folder.read("voc.txt").starts_with(b"2 2 0 0\n"));

    // Refused before the build, which would have failed for want of distinct rows.
    folder.write("twins.raw", [0; 20 * 32]);
    let twins = "build twins.raw --format raw-u8 --dim 32 --metric hamming --words 5";
    folder.refuses(&format!("{twins} -o voc.txt --branching 2 --depth 2"), 2, "hold 4 words");
    folder.refuses(&format!("{build} -o w.npy"), 2, "--metric hamming or --metric l2");
}

#[test]
fn the_exit_status_tells_what_was_wrong() {
    let folder = Folder::new();
    folder.write("nan.csv", "1\nNaN\n");
    for (arguments, status, mention) in [
        ("pairs.csv -o missing/w.npy", 1, "cannot write missing/w.npy"),
        ("pairs.csv -o .", 1, "directory"),
        ("pairs.csv --wrods 2", 2, "--words"),
        ("missing.npy --words 2 --threshold 1", 2, "conflict"),
        ("pairs.csv -o w.pkl", 2, "w.pkl: the extension"),
        ("pairs.csv -o w.txt", 2, "32-byte"),
        ("pairs.csv -o w.npy --depth 3", 2, "dbow2"),
        ("pairs.csv -o w.npy --labels labels.csv", 2, ".npy"),
        ("pairs.csv --algorithm plain-chain --threshold 3 --tree t.npy", 2, "--tree"),
        ("missing.npy -o w.npy", 3, "missing.npy: "),
        ("nan.csv -o w.npy", 3, "nan.csv: line 2"),
        ("pairs.csv --words 5 -o w.npy", 3, "4 training rows"),
        ("pairs.csv --idf idf.npy", 3, "no idf"),
        ("sift.npy -o w.npy --memory-limit 1KiB", 4, "--memory-limit"),
        ("sift.npy sift.npy -o w.npy --memory-limit 1MB", 4, "--memory-limit"),
        ("sift.npy -o w.npy --memory-limit 1MB", 4, "estimated"),
    ] {
        folder.refuses(&format!("build {arguments}"), status, mention);
    }
}

#[test]
fn files_that_are_larger_than_the_memory_limit_are_sampled_to_fit() {
    let folder = Folder::new();
    let sift = folder.rows("sift.npy").to_floats();
    for photo in 0..30 {
        let rows: Vec<f32> = sift.iter().map(|value| value + photo as f32 / 7.0).collect();
        let mut file = Vec::new();
        visword::formats::npy::write(&[rows.len() / 128, 128], &rows, &mut file).unwrap();
        folder.write(&format!("photos/{photo}.npy"), file);
    }
    let build = |name: &str, flags: &str| {
        let outputs = format!("-o {name}.npy --idf {name}-idf.npy --labels {name}-labels.npy");
        let said = folder.run(&format!("build photos --threads 2 {outputs} {flags}")).stderr;
        (said, ["", "-idf", "-labels"].map(|kind| folder.read(&format!("{name}{kind}.npy"))))
    };
    let (said, streamed) = build("streamed", "--memory-limit 24MiB");
    assert!(said.contains("to fit in memory") && said.contains("from 135,030 rows"), "{said}");
    let sample = said.split_once("a sample of ").unwrap().1.split(' ').next().unwrap();
    assert!(build("held", &format!("--sample {sample}")).1 == streamed);
    folder.refuses("build photos -o w.npy --memory-limit 24MiB --exact true", 4, "estimated");
    folder.refuses("build photos pairs.csv -o w.npy --memory-limit 24MiB", 3, "128 expected");
}

#[test]
fn cutting_again_equals_a_fresh_build() {
    let folder = Folder::new();
    folder.run("build sift.npy --normalize rootsift --out parent.visword --tree tree.npy");
    let again = "build sift.npy --from parent.visword --from-tree tree.npy";
    folder.run(&format!("{again} --words 50 --out cut.npy --tree same.npy --stats stats.json"));
    folder.run("build sift.npy --normalize rootsift --words 50 --out fresh.npy");
    assert!(folder.read("cut.npy") == folder.read("fresh.npy"));
    assert!(folder.read("same.npy") == folder.read("tree.npy"));
    let stats: Value = serde_json::from_slice(&folder.read("stats.json")).unwrap();
    assert_eq!(stats["distances_computed"], 0);

    folder.run(&format!("{again} --normalize none --words 50 --out cut.npy"));
    folder.run("build sift.npy --words 50 --out fresh.npy --tree other.npy");
    assert!(folder.read("cut.npy") == folder.read("fresh.npy"));

    let mut cut_short = folder.read("tree.npy");
    cut_short.truncate(1000);
    folder.write("short.npy", cut_short);
    for (parent, tree, mention) in [
        ("parent.visword", "other.npy", "other rows"),
        ("parent.visword", "sift.npy", "not a tree"),
        ("parent.visword", "short.npy", "short.npy"),
        ("fresh.npy", "tree.npy", ".visword"),
    ] {
        let line = format!("build sift.npy --from {parent} --from-tree {tree} --out no.npy");
        folder.refuses(&line, 3, mention);
    }
    folder.refuses(&format!("{again} --out parent.visword"), 2, "input too");
}
