use visword_core::descriptors::Values;

use crate::support::*;

#[test]
fn every_number_type_reads_in_either_byte_order() {
    let types: [(&str, &[u8], f32); 12] = [
        ("b1", &[1], 1.0),
        ("u1", &[200], 200.0),
        ("i1", &(-3_i8).to_le_bytes(), -3.0),
        ("u2", &40_000_u16.to_le_bytes(), 40_000.0),
        ("i2", &(-300_i16).to_le_bytes(), -300.0),
        ("u4", &(1_u32 << 31).to_le_bytes(), 2_147_483_648.0),
        ("i4", &(-70_000_i32).to_le_bytes(), -70_000.0),
        ("u8", &(1_u64 << 63).to_le_bytes(), 2_f32.powi(63)),
        ("i8", &(-5_i64).to_le_bytes(), -5.0),
        ("f2", &[0x00, 0xbe], -1.5),
        ("f4", &0.1_f32.to_le_bytes(), 0.1),
        ("f8", &0.1_f64.to_le_bytes(), 0.1),
    ];
    for (code, little, value) in types {
        let big: Vec<u8> = little.iter().rev().copied().collect();
        for (order, bytes) in [('<', little), ('>', &big)] {
            let file = npy_with(&format!("'{order}{code}'"), "False", "(1, 2)", &bytes.repeat(2));
            assert_eq!(rows(&read(file)), [[value, value]], "{order}{code}");
        }
    }
}

#[test]
fn axes_and_layouts() {
    let data = [1, 2, 3, 4, 5, 6, 7, 8];
    let file = |order, shape| read(npy_with("'|u1'", order, shape, &data));
    assert_eq!(rows(&file("False", "(8,)")), [data.map(f32::from)]);
    assert_eq!(rows(&file("True", "(2L, 4L)")), [[1., 3., 5., 7.], [2., 4., 6., 8.]]);
    let batch = file("True", "(2, 2, 2)");
    assert_eq!(rows(&batch), [[1., 5.], [3., 7.], [2., 6.], [4., 8.]]);
    assert_eq!(images(&batch), [("0", 2), ("1", 2)]);
    assert_eq!(read(npy::<f32>(&[0, 128], &[])).descriptors.dim(), 128);
    assert_eq!(read(npy::<f64>(&[0], &[])).descriptors.rows(), 0);
}

#[test]
fn values_stay_bytes_until_one_is_not() {
    let mut values: Vec<f64> = (0..50_000).map(|at| f64::from(at % 256)).collect();
    let bytes = values.iter().map(|&value| value as u8).collect();
    assert_eq!(read(npy(&[500, 100], &values)).descriptors.values(), &Values::Bytes(bytes));
    values[49_000] = 0.5;
    let floats = values.iter().map(|&value| value as f32).collect();
    assert_eq!(read(npy(&[500, 100], &values)).descriptors.values(), &Values::Floats(floats));
}

#[test]
fn faults_are_named() {
    assert_refused(npy(&[3, 1], &[1.0, f32::NAN, 3.0]), "NaN at row 1");
    assert_refused(npy(&[2, 1, 1], &[1.0, f32::INFINITY]), "image \"1\", its row 0");
    assert_refused(npy(&[2, 1], &[1.0, 1e300]), "row 1, column 0 is outside the float32 range");
    assert_refused(npy(&[2, 2], &[1_i32; 3]), "16 data bytes expected, 12 found");
    assert_refused([npy(&[1, 1], &[1_u8]), npy(&[1, 1], &[2_u8])].concat(), "more follows");
    assert_refused(npy(&[1, 1, 1, 1], &[1_u8]), "shape [1, 1, 1, 1]");
    assert_refused(npy(&[], &[1_u8]), "shape []");
    assert_refused(npy::<u8>(&[3, 0], &[]), "0 columns");
    assert_refused(npy_with("'|O'", "False", "(1,)", b"."), "pickled");
    assert_refused(npy_with("'<c8'", "False", "(1,)", &[0; 8]), "dtype \"<c8\"");
    assert_refused(npy_with("[('x', '<f4')]", "False", "(1,)", &[0; 4]), "structured");
    assert_refused(npy_with("'|u1'", "False", "(-1, 2)", &[]), "damaged");
}
