//! The rows of a build: in memory if they fit beside it, or else read again from their files whenever
//! they are needed.

use bytesize::ByteSize;
use visword_core::cluster::Dendrogram;
use visword_core::descriptors::Shape;
use visword_core::vocabulary::{Assignment, BuildOptions, Piece, Plan, RowStream, Settings};
use visword_core::{Built, Control, Descriptors, DescriptorsView, Vocabulary};
use visword_formats::{self as formats, Collection, ReadOptions, Summary};

use crate::{Failure, InputFiles};

/// The rows, in at least one of two forms.
pub struct BuildRows<'a> {
    held: Option<Held<'a>>,
    /// A lone file can only be read whole.
    files: Option<Files<'a>>,
    pub summary: Summary,
}

enum Held<'a> {
    Borrowed(DescriptorsView<'a>),
    Owned(Descriptors),
}

/// Files that are images, each of which fits in memory.
struct Files<'a> {
    inputs: InputFiles,
    options: &'a ReadOptions,
    memory_limit: u64,
    shape: Shape,
    /// The most bytes that the rows of one batch of files take.
    largest_batch: u64,
}

/// What is asked of a build, as far as that decides its plan.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub options: &'a BuildOptions,
    pub parent: Option<&'a Settings>,
    pub wants_tree: bool,
    pub wants_labels: bool,
}

impl<'a> BuildRows<'a> {
    pub fn borrow(rows: DescriptorsView<'a>) -> Self {
        Self { held: Some(Held::Borrowed(rows)), files: None, summary: Summary::of_rows(rows) }
    }

    /// Reads every file, and keeps their rows if those fit under the limit.
    pub fn read(
        mut inputs: InputFiles,
        options: &'a ReadOptions,
        memory_limit: u64,
        control: &Control,
    ) -> Result<Self, Failure> {
        if !inputs.are_images() {
            let (rows, summary) = inputs.read(options, memory_limit, control)?;
            let held = Some(Held::Owned(rows.without_keypoints()));
            return Ok(Self { held, files: None, summary });
        }
        let mut joined = Some(Collection::with_limit(memory_limit));
        let (mut summary, mut largest_batch) = (Summary::default(), 0);
        let skipped = inputs.read_first_pass(options, memory_limit, control, |batch| {
            let sizes = batch.iter().map(|(_, upload)| upload.descriptors.shape().size_in_bytes());
            largest_batch = largest_batch.max(sizes.sum());
            for (name, upload) in batch {
                summary.try_add(&name, &Summary::of(&upload))?;
                let upload = formats::Upload {
                    descriptors: upload.descriptors.without_keypoints(),
                    ..upload
                };
                match joined.as_mut().map(|joined| joined.add_file(&name, upload)) {
                    Some(Err(formats::Error::TooLarge(_))) => joined = None,
                    added => added.unwrap_or(Ok(()))?,
                }
            }
            Ok(())
        })?;
        summary.notes.extend(skipped.format_notes());
        let files = Files { inputs, options, memory_limit, shape: summary.shape, largest_batch };
        let held = joined.map(Collection::finish).transpose()?.map(Held::Owned);
        Ok(Self { held, files: Some(files), summary })
    }

    /// Plans a build within the `limit`, and adds the notes on it to the summary. If it must, it lets
    /// go of the rows, and then samples them.
    pub fn plan(&mut self, request: &Request<'_>, limit: u64) -> Result<Plan, Failure> {
        let (parent, shape) = (request.parent, self.summary.shape);
        let options =
            request.options.for_extractor(self.summary.extractor.filter(|_| parent.is_none()));
        let mut plan = match request.wants_tree {
            true => options.plan_for_tree(shape, parent)?,
            false => options.plan(shape, parent)?,
        };
        if self.can_stream() && self.memory(&plan, request) > limit {
            self.held = None;
        }
        let memory = |plan: &Plan| self.memory(plan, request);
        if !request.wants_tree {
            let sample = options.sample_to_fit(shape, parent, limit, memory)?;
            plan = options.plan_fitted(shape, parent, sample)?;
        }
        let (estimate, limit) = (ByteSize(memory(&plan)), ByteSize(limit));
        if estimate > limit {
            let failure = Failure::memory(format_args!(
                "the build needs an estimated {estimate} of memory and the limit is {limit}; \
                 train on fewer rows with"
            ));
            return Err(failure.option("sample").then(", or raise").option("memory_limit"));
        }
        self.summary.note_build(&options, &plan.settings());
        if parent.is_some() && !plan.reuses_tree() {
            self.summary.notes.push(
                "that tree does not serve these options, so the rows are clustered again".into(),
            );
        }
        Ok(plan)
    }

    fn memory(&self, plan: &Plan, request: &Request<'_>) -> u64 {
        let Summary { shape, images, .. } = self.summary;
        let labels = if request.wants_labels { (shape.rows * size_of::<i32>()) as u64 } else { 0 };
        let of_files = |bytes: fn(&Files<'_>) -> u64| self.files.as_ref().map_or(0, bytes);
        let rows = match self.held() {
            Some(rows) => plan.held_memory(rows),
            // A reader can take twice what it yields.
            None => plan.streamed_memory(images.unwrap_or(0)) + 2 * of_files(|it| it.largest_batch),
        };
        rows + labels + of_files(|files| files.inputs.size_in_bytes())
    }

    /// The parent's `tree` becomes the result's, if the plan cuts it again.
    pub fn build(
        &self,
        plan: &Plan,
        tree: Option<Dendrogram>,
        control: &Control,
    ) -> Result<Built<Assignment>, Failure> {
        self.finish(plan, tree, |tree| match self.form() {
            Form::Held(rows) => Ok(plan.build(rows, tree, control)?),
            Form::Files(files) => plan.build_streamed(&Stream { files, control }, tree, control),
        })
    }

    /// As [`Self::build`], but labels every row.
    pub fn build_with_labels(
        &self,
        plan: &Plan,
        tree: Option<Dendrogram>,
        control: &Control,
    ) -> Result<Built, Failure> {
        self.finish(plan, tree, |tree| match self.form() {
            Form::Held(rows) => Ok(plan.build_with_labels(rows, tree, control)?),
            Form::Files(files) => {
                plan.build_streamed_with_labels(&Stream { files, control }, tree, control)
            }
        })
    }

    fn finish<L>(
        &self,
        plan: &Plan,
        parent_tree: Option<Dendrogram>,
        build: impl FnOnce(Option<&Dendrogram>) -> Result<Built<L>, Failure>,
    ) -> Result<Built<L>, Failure> {
        let parent_tree = parent_tree.filter(|_| plan.reuses_tree());
        let built = build(parent_tree.as_ref())?;
        let vocabulary = built.vocabulary.with_extractor(self.summary.extractor);
        Ok(Built { vocabulary, tree: built.tree.or(parent_tree), ..built })
    }

    /// Every row's label, from what a build of these rows knew.
    pub fn labels(
        &self,
        known: &Assignment,
        vocabulary: &Vocabulary,
        control: &Control,
    ) -> Result<Vec<i32>, Failure> {
        match self.form() {
            Form::Held(rows) => Ok(known.look_up(vocabulary, rows, 0, control)?),
            Form::Files(files) => {
                let (rows, mut labels) = (Stream { files, control }, Vec::new());
                known.look_up_streamed(vocabulary, &rows, control, |batch| {
                    labels.extend(batch);
                    Ok(())
                })?;
                Ok(labels)
            }
        }
    }

    /// Whether the rows can be read again, and so need not be held.
    pub fn can_stream(&self) -> bool {
        self.files.is_some()
    }

    /// The rows, if they are in memory.
    pub fn held(&self) -> Option<DescriptorsView<'_>> {
        self.held.as_ref().map(|held| match held {
            Held::Borrowed(rows) => *rows,
            Held::Owned(rows) => rows.view(),
        })
    }

    /// A copy of the first `count` rows.
    pub fn first(&self, count: usize) -> Result<Descriptors, Failure> {
        let files = match self.form() {
            Form::Held(rows) => return Ok(rows.select(0..count)),
            Form::Files(files) => files,
        };
        let stream = Stream { files, control: &Control::new() };
        let (mut joined, mut pieces) = (Collection::new(), stream.pieces());
        while joined.summary().shape.rows < count {
            let piece = pieces.next().ok_or_else(|| Failure::input("the files have changed"))?;
            joined.add("", piece?.rows)?;
        }
        Ok(joined.finish()?.select(0..count))
    }

    fn form(&self) -> Form<'_> {
        let files = self.files.as_ref().map(Form::Files);
        self.held().map(Form::Held).or(files).expect("a lone file's rows are never dropped")
    }
}

enum Form<'a> {
    Held(DescriptorsView<'a>),
    Files(&'a Files<'a>),
}

struct Stream<'a> {
    files: &'a Files<'a>,
    /// Stops the reading.
    control: &'a Control,
}

impl RowStream for Stream<'_> {
    type Error = Failure;

    fn shape(&self) -> Shape {
        self.files.shape
    }

    fn pieces(&self) -> impl Iterator<Item = Result<Piece, Failure>> {
        let Files { inputs, options, memory_limit, .. } = self.files;
        // Reading again is part of another step, which reports its own progress.
        let batches = inputs.read_batches(options, *memory_limit, self.control.muted());
        batches.flat_map(|batch| match batch {
            Ok(files) => {
                files.into_iter().map(|(_, it)| Ok(Piece::of_images(it.descriptors))).collect()
            }
            Err(failure) => vec![Err(failure)],
        })
    }
}
