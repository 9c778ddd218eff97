//! The hash by which a repeated request with an idempotency key is recognised.
//!
//! Fingerprints are stored, and a retry may reach a node of another version. So the bytes that are
//! hashed for a given request must never change.

use std::io::{self, Write};
use std::sync::Arc;

use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::descriptors::Rounding;
use crate::service::documents::StoredOptions;
use crate::service::{Decoded, Error};
use crate::vocabulary::{BuildOptions, file};

/// These are always hashed, in this order, as null if absent. Any other option is hashed only if it
/// is given, so a new one changes no earlier fingerprint. Never add to this list.
const FIXED_OPTIONS: [&str; 15] = [
    "words",
    "cut",
    "threshold",
    "min_size",
    "refine",
    "normalize",
    "metric",
    "linkage",
    "algorithm",
    "epsilon",
    "slice_probability",
    "exact",
    "transform",
    "sample",
    "seed",
];

struct HashedOptions(StoredOptions);

impl Serialize for HashedOptions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fixed = FIXED_OPTIONS.map(|name| (name, self.0.get(name)));
        let others = self.0.iter().filter(|(name, _)| !FIXED_OPTIONS.contains(name));
        serializer
            .collect_map(fixed.into_iter().chain(others.map(|(name, value)| (name, Some(value)))))
    }
}

/// A request's name and options, to be hashed with its rows.
pub struct Fingerprinter {
    name: Option<String>,
    options: HashedOptions,
}

impl Fingerprinter {
    pub fn new(name: Option<String>, options: &BuildOptions) -> Result<Self, Error> {
        Ok(Self { name, options: HashedOptions(StoredOptions::new(options)?) })
    }

    /// For a request whose `parameter` names rows that are stored already.
    pub fn of_stored_rows(&self, parameter: &str, value: &str) -> Result<String, Error> {
        Ok(self.begin(parameter, value)?.finish())
    }

    /// Hashes the rows and not the body, whose form boundary or gzip time differs between tries.
    pub fn of_upload(&self, mut upload: Decoded) -> Result<(String, Decoded), Error> {
        let mut hasher = self.begin("upload", "")?;
        // The rounding and the feature type are no part of the fingerprint. The rows have one owner,
        // so they are not copied.
        let feature_type = upload.rows.feature_type();
        let rounding = upload.rows.rounding().clone();
        let rows = Arc::unwrap_or_clone(upload.rows)
            .with_rounding(Rounding::default())
            .with_feature_type(None);
        file::write_rows(&rows, &mut hasher)?;
        upload.rows = Arc::new(rows.with_rounding(rounding).with_feature_type(feature_type));
        Ok((hasher.finish(), upload))
    }

    fn begin(&self, kind: &str, id: &str) -> Result<Hasher, Error> {
        let request = serde_json::to_vec(&(&self.name, &self.options, kind, id))?;
        Ok(Hasher(Sha256::new_with_prefix(request)))
    }
}

/// Hashes the bytes that are written to it.
#[derive(Default)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn finish(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
