//! Writes uncompressed files of any size.

/// Writes a little-endian grey TIFF of one strip. Each of `extra_fields` is a tag and one value.
pub fn encode_tiff(
    samples: &[u8],
    size: [usize; 2],
    bits_per_sample: u32,
    extra_fields: &[(u16, u32)],
) -> Vec<u8> {
    const LONG: u16 = 4;
    let field_count = 7 + extra_fields.len() as u32;
    let mut fields = vec![
        (256, size[0] as u32),
        (257, size[1] as u32),
        (258, bits_per_sample),
        (259, 1),
        (262, 1),
        (273, 8 + 2 + 12 * field_count + 4),
        (279, samples.len() as u32),
    ];
    fields.extend(extra_fields);
    fields.sort_unstable();
    let mut file = b"II*\0\x08\0\0\0".to_vec();
    file.extend((field_count as u16).to_le_bytes());
    for (tag, value) in fields {
        file.extend([tag, LONG].map(u16::to_le_bytes).as_flattened());
        file.extend([1, value].map(u32::to_le_bytes).as_flattened());
    }
    [&file[..], &[0; 4], samples].concat()
}

pub fn encode_float_tiff(samples: &[f32], size: [usize; 2]) -> Vec<u8> {
    const SAMPLE_FORMAT: u16 = 339;
    let bytes: Vec<u8> = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    encode_tiff(&bytes, size, 32, &[(SAMPLE_FORMAT, 3)])
}

pub fn encode_16_bit_pgm(samples: &[u16], [width, height]: [usize; 2]) -> Vec<u8> {
    let header = format!("P5\n{width} {height}\n65535\n");
    header.bytes().chain(samples.iter().flat_map(|sample| sample.to_be_bytes())).collect()
}

/// Writes `grey` as RGB in `format`.
pub fn encode_with_image_crate(
    grey: &[u8],
    size: [usize; 2],
    format: image::ImageFormat,
) -> Vec<u8> {
    let rgb: Vec<u8> = grey.iter().flat_map(|&value| [value; 3]).collect();
    let [width, height] = size.map(|side| side as u32);
    let mut file = std::io::Cursor::new(Vec::new());
    image::write_buffer_with_format(&mut file, &rgb, width, height, image::ColorType::Rgb8, format)
        .unwrap();
    file.into_inner()
}
