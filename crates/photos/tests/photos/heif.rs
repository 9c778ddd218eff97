//! HEIC and AVIF, with the Cargo feature `heif`.

use visword_photos::Error;

use crate::decoding::{assert_shows_doubled_scene, assert_shows_scene};
use crate::scenes::*;

#[test]
fn rotation_mirroring_alpha_and_depth_give_same_scene() {
    for extension in ["heic", "avif"] {
        for name in ["colour", "mirrored", "transparent"] {
            assert_shows_scene(&format!("{name}.{extension}"));
        }
        assert_shows_doubled_scene(&format!("sideways.{extension}"));
    }
    assert_shows_scene("10-bit.heic");
}

#[test]
fn truncated_heif_is_rejected() {
    for name in ["colour.heic", "colour.avif"] {
        let bytes = file(name);
        for length in (12..bytes.len()).step_by(97) {
            let error = try_features(&bytes[..length]).unwrap_err();
            assert!(matches!(error, Error::CutOff | Error::Damaged(_)), "{name} at {length}");
        }
    }
}
