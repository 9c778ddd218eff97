//! An id for a vocabulary that no service has named.

use sha2::{Digest, Sha256};

use visword_core::descriptors::Values;
use visword_core::vocabulary::Vocabulary;

/// 32 hexadecimal digits of a SHA-256 over all that decides an encoding: the metric, the
/// normalisation, sigma, the idf and the words.
///
/// Users store it beside their vectors, so what is hashed here, and how, must never change.
pub fn fingerprint(vocabulary: &Vocabulary) -> String {
    let (settings, words) = (vocabulary.settings(), vocabulary.words());
    let idf = vocabulary.idf().unwrap_or_default();
    let header = serde_json::json!([
        settings.metric,
        settings.normalize,
        words.rows(),
        words.dim(),
        idf.len()
    ]);
    let digest = Sha256::new_with_prefix(header.to_string())
        .chain_update(vocabulary.sigma().to_le_bytes())
        .chain_update(bytemuck::cast_slice::<f32, u8>(idf))
        .chain_update(match words.values() {
            Values::Bytes(bytes) => &bytes[..],
            Values::Floats(floats) => bytemuck::cast_slice(floats),
        })
        .finalize();
    digest[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
