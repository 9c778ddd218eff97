//! `visword info`.

use std::borrow::Cow;
use std::path::PathBuf;
use std::slice;

use clap::Args;
use serde::Serialize;
use visword_local::Failure;

use super::outputs::{Outputs, Target, write_json};
use super::run_args::RunArgs;
use crate::descriptors::Shape;
use crate::formats::Summary;
use crate::retrieval::StoredIndex;
use crate::vocabulary::Settings;

const EXAMPLES: &str = "\
Examples:
  visword info sift.npy
  visword info features/ | jq .images
  visword info sift.visword";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct InfoArgs {
    /// Descriptor files, folders of them, .visword files, or - for stdin. Each gets one object
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(Serialize)]
struct Info<'a> {
    path: Cow<'a, str>,
    format: String,
    #[serde(flatten)]
    content: Content,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content {
    Rows {
        #[serde(flatten)]
        shape: Shape,
        images: Option<usize>,
        notes: Vec<String>,
    },
    Vocabulary {
        words: usize,
        dim: usize,
        idf: bool,
        sigma: f64,
        options: Settings,
    },
    Collection {
        images: usize,
        rows: usize,
        words: usize,
        dim: usize,
        options: Option<Settings>,
    },
}

impl InfoArgs {
    pub fn run(self) -> Result<(), Failure> {
        let memory_limit = self.run.start()?;
        self.inputs.iter().try_for_each(|path| {
            let (format, content) = self.describe(path, memory_limit)?;
            let info = Info { path: path.to_string_lossy(), format, content };
            Outputs::default().write(&Target::Stdout, |out| write_json(&info, out))
        })
    }

    fn describe(&self, path: &PathBuf, memory_limit: u64) -> Result<(String, Content), Failure> {
        let inputs = self.run.find_inputs(slice::from_ref(path), memory_limit)?;
        if !path.is_dir() && inputs.files[0].is_collection() {
            let StoredIndex { vocabulary, index, .. } =
                inputs.files[0].read_collection(StoredIndex::read)?;
            let rows = index.segments.iter().map(|live| live.segment().size().rows).sum();
            let (words, dim) = vocabulary.as_ref().map_or((0, 0), |it| (it.len(), it.dim()));
            let options = vocabulary.map(|vocabulary| vocabulary.settings().clone());
            return Ok((
                "vwindex".into(),
                Content::Collection { images: index.images(), rows, words, dim, options },
            ));
        }
        if !path.is_dir()
            && let Some(vocabulary) = inputs.files[0].read_vocabulary()?
        {
            let content = Content::Vocabulary {
                words: vocabulary.len(),
                dim: vocabulary.dim(),
                idf: vocabulary.idf().is_some(),
                sigma: vocabulary.sigma(),
                options: vocabulary.settings().clone(),
            };
            return Ok(("visword".into(), content));
        }
        let (_, summary, _) = self.run.reporter.read(inputs, &self.run.read, memory_limit)?;
        let format = summary.format_name();
        let Summary { shape, images, notes, .. } = summary;
        Ok((format, Content::Rows { shape, images, notes }))
    }
}
