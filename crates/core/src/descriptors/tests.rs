use super::*;

#[test]
fn whole_floats_become_bytes() {
    let rows = Descriptors::from_floats(2, vec![0.0, 255.0]).unwrap();
    assert_eq!(rows.values(), &Values::Bytes(vec![0, 255]));
    for other in [0.5, 256.0, -1.0, 1e-30] {
        assert!(!Descriptors::from_floats(2, vec![0.0, other]).unwrap().shape().bytes);
    }
}

#[test]
fn a_bad_value_is_located() {
    let error = Descriptors::from_floats(2, vec![1.0, 2.0, 3.0, f32::NAN]).unwrap_err();
    assert_eq!(error, DescriptorError::NotANumber { row: 1, column: 1 });
    let error = Descriptors::from_floats(1, vec![1.0, f32::NEG_INFINITY]).unwrap_err();
    assert_eq!(error, DescriptorError::Infinite { row: 1, column: 0 });
}

#[test]
fn images_must_cover_the_rows() {
    let rows = Descriptors::from_bytes(1, vec![1, 2, 3]).unwrap();
    let image = |rows| Image { name: String::new(), rows };
    assert!(rows.clone().with_images(vec![image(2)]).is_err());
    let rows = rows.with_images(vec![image(2), image(0), image(1)]).unwrap();
    assert_eq!(rows.image_ranges(), [0..2, 2..2, 2..3]);
}

#[test]
fn packed_bits_are_distinguished_from_quantised_numbers() {
    use rand_chacha::rand_core::{Rng, SeedableRng};

    let resembles_bits = |dim: usize, transform: fn([u8; 4]) -> f32| {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        let values: Vec<_> =
            (0..500 * dim).map(|_| transform(random.next_u32().to_le_bytes())).collect();
        super::DescriptorsView::from_floats(dim, &values).unwrap().resembles_packed_bits()
    };
    for dim in [32, 61, 64] {
        assert!(resembles_bits(dim, |bytes| bytes[0].into()));
        assert!(resembles_bits(dim, |bytes| (bytes[0] as i8).into()));
        // Histogram counts, and bell-shaped uint8 and int8 codes.
        assert!(!resembles_bits(dim, |bytes| bytes.into_iter().min().unwrap().into()));
        assert!(!resembles_bits(dim, |bytes| bytes.map(|byte| f32::from(byte / 4)).iter().sum()));
        assert!(!resembles_bits(dim, |bytes| bytes
            .map(|byte| f32::from(byte as i8 / 4))
            .iter()
            .sum()));
        assert!(!resembles_bits(dim, |bytes| f32::from(bytes[0]) + 0.5));
    }
    assert!(!resembles_bits(128, |bytes| bytes[0].into()));
}
