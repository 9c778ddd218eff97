//! `visword features`.

use std::path::PathBuf;

use clap::Args;
use visword_local::Failure;

use super::outputs::{Outputs, TargetChecker};
use super::reporter::Reporter;
use super::resources::ResourceArgs;
use super::run_args::DirectoryArgs;
use crate::formats::{Format, ReadOptions, npz};

const EXAMPLES: &str = "\
Examples:
  visword features photos/ --out features.npz
  visword features a.jpg b.png --max-features 4000 --photo-size 1600 --out features.npz";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct FeaturesArgs {
    /// Photos, or directories of them
    #[arg(value_name = "PHOTO", required = true)]
    inputs: Vec<PathBuf>,
    /// A .npz file for the arrays names, counts, descriptors and keypoints
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
    /// The most rows for each photo [default: 1000]
    #[arg(long, value_name = "N")]
    max_features: Option<usize>,
    /// The longest side at which a photo is searched [default: 800]
    #[arg(long, value_name = "PIXELS")]
    photo_size: Option<usize>,
    #[command(flatten)]
    directory: DirectoryArgs,
    #[command(flatten, next_help_heading = "Running")]
    resources: ResourceArgs,
    #[command(flatten)]
    reporter: Reporter,
}

impl FeaturesArgs {
    pub fn run(self) -> Result<(), Failure> {
        let Self { max_features, photo_size, .. } = self;
        let options = ReadOptions {
            format: Some(Format::Photo),
            max_features,
            photo_size,
            ..Default::default()
        };
        options.validate()?;
        if self.out.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("npz")) {
            return Err(Failure::usage("it is written as .npz").at(&self.out));
        }
        let memory_limit = self.resources.start_threads()?;
        let inputs = self.directory.find_inputs(&self.inputs, &options, memory_limit)?;
        let inputs = inputs.into_images().with_utf8_names_required(true);
        let target = TargetChecker::new(&inputs.files).target(&self.out, false)?;
        let (rows, summary, _) = self.reporter.read(inputs, &options, memory_limit)?;
        self.reporter.notes(&summary.notes);
        Outputs::only(&target, self.reporter, |out| {
            Ok(npz::write_features(&rows, summary.extractor, out)?)
        })
    }
}
