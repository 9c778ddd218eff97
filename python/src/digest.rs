//! Detects that a build's input changed before its labels were looked up.

use std::hash::{DefaultHasher, Hash, Hasher};

use rapidhash::v3::rapidhash_v3;
use rayon::prelude::*;
use visword_local::InputFiles;

use crate::source::Slice;

/// Arrays are hashed in parallel, in chunks of this size.
const CHUNK_BYTES: usize = 1 << 20;

/// Hashes every byte of `values`.
pub fn hash_values(values: Slice<'_>) -> u64 {
    let bytes: &[u8] = match values {
        Slice::Bytes(values) => values,
        Slice::Floats(values) => bytemuck::cast_slice(values),
        Slice::Doubles(values) => bytemuck::cast_slice(values),
    };
    let chunk_hashes: Vec<u64> = bytes.par_chunks(CHUNK_BYTES).map(rapidhash_v3).collect();
    rapidhash_v3(bytemuck::cast_slice(&chunk_hashes))
}

/// Hashes the path, size and modification time of each file. Their content may not fit in memory.
pub fn hash_file_metadata(inputs: &InputFiles) -> u64 {
    let mut hasher = DefaultHasher::new();
    for file in &inputs.files {
        // Content that was given in memory has no such time, and cannot change.
        let modified_at = file.path.metadata().and_then(|metadata| metadata.modified()).ok();
        (&file.path, file.size(), modified_at).hash(&mut hasher);
    }
    hasher.finish()
}
