//! Times each feature through the library, and prints the seconds as JSON. `interfaces.py` makes the files.

mod timing;

use std::path::PathBuf;

use timing::{read, seconds};
use visword::cluster::{Criterion, Method, cluster};
use visword::formats::{self, ReadOptions, read_file};
use visword::retrieval::{Collection, Features};
use visword::vocabulary::{EncodeOptions, EncodingKind};
use visword::{Control, Descriptors, Limits, Vocabulary};

fn read_photos(paths: &[PathBuf]) -> Descriptors {
    use rayon::prelude::*;
    let read = |path: &PathBuf| read_file(path, &ReadOptions::default(), u64::MAX).unwrap();
    let mut joined = formats::Collection::new();
    for (path, photo) in paths.iter().zip(paths.par_iter().map(read).collect::<Vec<_>>()) {
        joined.add_file(&path.to_string_lossy(), photo).unwrap();
    }
    joined.finish().unwrap()
}

fn index(photos: &[PathBuf]) -> Collection {
    let (rows, mut collection) = (read_photos(photos), Collection::default());
    let images = Features::all("", &rows).unwrap();
    collection
        .add_images(&images, Some(Default::default()), visword::retrieval::OnCollision::Replace)
        .unwrap();
    collection
}

fn main() {
    let Some(folder) = std::env::args().skip(1).find(|it| it != "--bench").map(PathBuf::from)
    else {
        return println!("run this through benches/interfaces.py");
    };
    let [rows, images, tree] =
        ["rows.npy", "images.npz", "tree.npy"].map(|it| read(&folder.join(it)));
    let load = |name| Vocabulary::load(folder.join(name)).unwrap();
    let (many, few, control) = (load("many.visword"), load("few.visword"), &Control::new());
    let encode = |words: &Vocabulary, kind| {
        words.encode(&images, &EncodeOptions { kind: Some(kind), ..Default::default() }).unwrap()
    };
    let listed = folder.join("photos").read_dir().unwrap();
    let mut photos: Vec<_> = listed.map(|entry| entry.unwrap().path()).collect();
    photos.sort();
    let (collection, query) = (index(&photos), rows.select(0..1).to_floats());
    let report = serde_json::json!({
        "build": seconds(|| Vocabulary::builder().build(&rows).unwrap()),
        "exact tree": seconds(|| cluster(&tree, Criterion::Ward, Method::Rounds, control).unwrap()),
        "load": seconds(|| load("many.visword")),
        "one lookup": seconds(|| many.nearest(&query, Limits::nearest(1)).unwrap()),
        "lookups": seconds(|| many.nearest_batch(&rows, 0..rows.rows(), Limits::nearest(1)).unwrap()),
        "evaluate": seconds(|| many.evaluate(&rows, control).unwrap()),
        "tf-idf": seconds(|| encode(&many, EncodingKind::Tfidf)),
        "VLAD": seconds(|| encode(&few, EncodingKind::Vlad)),
        "index photos": seconds(|| index(&photos)),
        "search": seconds(|| collection.search(&read(&photos[0]), Default::default()).unwrap()),
        "pairs": seconds(|| collection.pairs(Default::default()).unwrap()),
        "add a photo": ({
            let mut collection = collection.clone();
            seconds(|| collection.add("new", &read(&photos[0])).unwrap())
        }),
    });
    println!("{report:#}");
}
