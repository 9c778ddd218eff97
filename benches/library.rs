//! Times the library, and prints JSON: seconds and work counts for one query, or a build's seconds.

mod timing;

use std::fs::File;
use std::hint::black_box;
use std::path::{Path, PathBuf};

use clap::Parser;
use timing::{read, seconds};
use visword::descriptors::Descriptors;
use visword::export::write_words;
use visword::vocabulary::{BuildOptions, ImportOptions, Limits, Vocabulary};

#[derive(Parser)]
struct Arguments {
    #[arg(default_value = "samples/sift.npy")]
    words: PathBuf,
    #[arg(default_value = "samples/photos.npz")]
    queries: PathBuf,
    #[command(flatten)]
    options: ImportOptions,
    /// Also time a scalar full search.
    #[arg(long)]
    scan: bool,
    /// Instead, time a build from the first file with these options, as in a URL's query.
    #[arg(long, value_name = "OPTIONS", requires = "out")]
    build: Option<String>,
    /// Where that build's words go, as .npy.
    #[arg(long)]
    out: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn full_search(words: &[f32], query: &[f32]) -> Option<usize> {
    let distance =
        |word: &[f32]| word.iter().zip(query).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
    let distances = words.chunks_exact(query.len()).map(distance).enumerate();
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(word, _)| word)
}

fn time_build(rows: &Descriptors, options: &str, out: &Path) {
    let options: BuildOptions = serde_urlencoded::from_str(options).expect("a job's options");
    let plan = options.plan(rows.shape(), None).expect("suitable rows");
    let build = || plan.build(rows, None, &Default::default()).unwrap();
    write_words(&build().vocabulary, &Default::default(), File::create(out).unwrap()).unwrap();
    println!("{}", seconds(build));
}

fn main() {
    let arguments = Arguments::parse();
    if let Some((options, out)) = arguments.build.zip(arguments.out) {
        return time_build(&read(&arguments.words), &options, &out);
    }
    let (words, queries) = (read(&arguments.words), read(&arguments.queries));
    let import = || Vocabulary::import(words.clone(), &arguments.options).expect("suitable words");
    let (vocabulary, limits) = (import(), Limits::nearest(1));
    let (values, count) = (queries.to_floats(), queries.rows() as f64);
    let rows = || values.chunks_exact(queries.dim());

    let batch = seconds(|| vocabulary.nearest_batch(&queries, 0..queries.rows(), limits).unwrap());
    let single = seconds(|| {
        rows().for_each(|query| drop(black_box(vocabulary.nearest(query, limits).unwrap())))
    });
    let scan = arguments.scan.then(|| {
        let words = words.to_floats();
        seconds(|| rows().take(50).map(|query| full_search(&words, query)).collect::<Vec<_>>())
            / count.min(50.0)
    });
    let work = vocabulary.work(&queries, limits).unwrap();
    let report = serde_json::json!({
        "build": seconds(import),
        "batch": batch / count,
        "single": single / count,
        "scan": scan,
        "balls": work.balls as f64 / count,
        "ball_coordinates": work.ball_coordinates as f64 / count,
        "coarse_points": work.coarse_points as f64 / count,
        "fine_points": work.fine_points as f64 / count,
        "distances": work.distances as f64 / count,
    });
    println!("{report:#}");
}
