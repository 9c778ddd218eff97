//! What an array's name says about its content. Case never matters.

/// The name that settles any doubt.
pub(crate) const DESCRIPTORS: &str = "descriptors";

/// Other names of descriptors, local or global, and of a vocabulary's words.
const ROWS: &str = "descriptor desc descs descr descrs des dsc feature features feat feats \
    embedding embeddings vector vectors data global_descriptor global_descriptors \
    local_descriptors words visual_words vocabulary vocab codebook dictionary centers centres \
    centroids cluster_centers cluster_centers_";

/// The rest are looked for among the words of a name, as in `keypoints0` and `train_labels`.
const KEYPOINTS: &str = "keypoint keypoints kp kps kpt kpts frames lafs locations locs positions \
    coordinates coords xy";

/// What is saved beside descriptors or words.
const EXTRAS: &str = "score scores response responses scale scales size sizes angle angles ori \
    oris orientation orientations octave octaves label labels target targets class classes y id \
    ids index indices name names path paths filenames count counts frequencies idf weight weights \
    mean std shape neighbors neighbours distances mask";

/// The parts of a benchmark's data, which are alternatives and not images.
const SPLITS: &str = "train training test testing val valid validation base learn query queries \
    gallery database";

/// A keypoint has a position, and at most a scale, an angle, a response, an octave and a class.
pub(super) const MAX_KEYPOINT_VALUES: u64 = 7;

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// A file's name, such as `frames_01.jpg`, says nothing about the array.
fn has_word_among(list: &str, name: &str) -> bool {
    let mut words = name.split(|letter: char| !letter.is_alphabetic());
    !name.contains('.') && words.any(|word| !word.is_empty() && is_among(list, word))
}

pub(crate) fn is_rows(name: &str) -> bool {
    name.eq_ignore_ascii_case(DESCRIPTORS) || is_among(ROWS, name)
}

pub(crate) fn is_keypoints(name: &str) -> bool {
    has_word_among(KEYPOINTS, name)
}

pub(super) fn is_extra(name: &str) -> bool {
    is_keypoints(name) || has_word_among(EXTRAS, name)
}

pub(super) fn is_split(name: &str) -> bool {
    !is_photo(name) && has_word_among(SPLITS, name)
}

/// Whether `name` has a number or an extension, as the names of photos do.
pub(super) fn is_photo(name: &str) -> bool {
    name.contains(|letter: char| letter == '.' || letter.is_ascii_digit())
}
