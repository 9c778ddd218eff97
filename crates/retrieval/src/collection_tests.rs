//! The rules by which a collection accepts images and forgets its words.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use visword_core::descriptors::{Extractor, FeatureType};
use visword_core::vocabulary::{BuildOptions, Metric, Normalize};
use visword_core::{Descriptors, Vocabulary};

use crate::{AddCounts, Collection, Error, Features, OnCollision};

fn create_rows(dim: usize, seed: u64) -> Descriptors {
    let mut values = vec![0; 100 * dim];
    ChaCha8Rng::seed_from_u64(seed).fill_bytes(&mut values);
    Descriptors::from_bytes(dim, values).unwrap()
}

fn save_and_load(collection: &Collection) -> Collection {
    let mut file = Vec::new();
    collection.write(&mut file).unwrap();
    Collection::read(&file[..]).unwrap()
}

#[test]
fn reject_lists_collisions_and_skips_same_content() {
    let rows = [0, 1, 2].map(|seed| create_rows(24, seed));
    let to_images = |entries: &[(&'static str, usize)]| -> Vec<_> {
        entries.iter().map(|&(name, index)| Features::one(name, &rows[index]).unwrap()).collect()
    };
    let mut collection = Collection::default();
    collection.add_all(&to_images(&[("a", 0), ("b", 1)])).unwrap();

    let images = to_images(&[("a", 0), ("b", 2), ("c", 2)]);
    let error = collection.add_images(&images, None, OnCollision::Reject).unwrap_err();
    assert!(matches!(&error, Error::NameCollisions(names) if names == &["b"]), "{error}");
    assert!(collection.get("b") == Some(&rows[1]) && collection.get("c").is_none());

    let counts = collection.add_images(&images, None, OnCollision::Replace).unwrap();
    assert_eq!(counts, AddCounts { added: 1, replaced: 1, skipped: 1 });
    let counts = collection.add_images(&images, None, OnCollision::Reject).unwrap();
    assert_eq!(counts, AddCounts { added: 0, replaced: 0, skipped: 3 });
}

#[test]
fn name_length_is_limited_to_1024_bytes() {
    let mut collection = Collection::default();
    assert!(collection.add(&"é".repeat(512), &create_rows(24, 0)).unwrap());
    let error = collection.add(&("é".repeat(512) + "x"), &create_rows(24, 0)).unwrap_err();
    assert!(matches!(error, Error::NameTooLong { length: 1025, .. }), "{error}");
}

#[test]
fn removing_last_image_restores_initial_settings_after_reload() {
    let rows = create_rows(128, 0).with_feature_type(Some(FeatureType::Sift));
    let mut collection = Collection::default();
    let images = [Features::one("photo", &rows).unwrap()];
    collection.add_images(&images, Some(Extractor::default()), OnCollision::Reject).unwrap();
    assert_eq!(collection.vocabulary().unwrap().settings().normalize, Normalize::Rootsift);

    let mut collection = save_and_load(&collection);
    assert!(collection.remove("photo"));
    assert!(collection.vocabulary().is_none() && collection.extractor().is_none());
    assert_eq!(collection.feature_type(), None);
    collection.add("narrow", &create_rows(24, 1)).unwrap();
    assert_eq!(collection.vocabulary().unwrap().settings().normalize, Normalize::None);
    assert_eq!(
        collection.search(&create_rows(24, 1), Default::default()).unwrap()[0].image,
        "narrow"
    );
}

#[test]
fn feature_type_survives_reload_and_rejects_other_types() {
    let create_typed = |feature_type| create_rows(128, 0).with_feature_type(Some(feature_type));
    let untyped_words = Vocabulary::import(create_rows(128, 9), &Default::default()).unwrap();
    for mut collection in [Collection::default(), Collection::with_vocabulary(untyped_words)] {
        collection.add("a", &create_typed(FeatureType::ColmapSift)).unwrap();
        let mut collection = save_and_load(&collection);
        let photo_rows = create_typed(FeatureType::Sift);
        let search_error = collection.search(&photo_rows, Default::default()).unwrap_err();
        for error in [search_error, collection.add("b", &photo_rows).unwrap_err()] {
            assert!(error.to_string().contains("but colmap-sift"), "{error}");
        }
        collection.add("untyped", &create_rows(128, 1)).unwrap();
        assert_eq!(collection.feature_type(), Some(FeatureType::ColmapSift));
    }
}

#[test]
fn packed_bits_need_explicit_metric() {
    let error = Collection::default().add("a", &create_rows(32, 0)).unwrap_err();
    assert!(error.to_string().contains("metric=hamming"), "{error}");
    for metric in [Metric::Hamming, Metric::L2] {
        let options = BuildOptions { metric: Some(metric), ..Default::default() };
        let mut collection = Collection::new(options).unwrap();
        for seed in 0..4 {
            collection.add(&seed.to_string(), &create_rows(32, seed)).unwrap();
        }
        assert_eq!(collection.vocabulary().unwrap().settings().metric, metric);
    }
}
