use visword_core::descriptors::Descriptors;
use visword_formats::{Collection, Error, Format, faiss};

use crate::support::*;

fn vecs<T: bytemuck::Pod>(dim: usize, values: &[T]) -> Vec<u8> {
    let row = |row| [&(dim as u32).to_le_bytes(), bytemuck::cast_slice::<T, u8>(row)].concat();
    values.chunks(dim).flat_map(row).collect()
}

fn bin<T: bytemuck::Pod>(dim: usize, values: &[T]) -> Vec<u8> {
    let sizes = [(values.len() / dim) as u32, dim as u32];
    [bytemuck::cast_slice::<u32, u8>(&sizes), bytemuck::cast_slice(values)].concat()
}

#[test]
fn files_without_a_signature_are_told_apart() {
    // At widths 2 and 8 a bvecs file is framed like an fvecs file too; 65,279 rows start like UTF-16.
    for (count, dim) in [(1, 128), (43, 128), (3, 1), (100, 2), (99, 8), (65_279, 3), (2, 65_536)] {
        let bytes: Vec<u8> = (0..count * dim).map(|at| (at * 7 % 113 + 3) as u8).collect();
        let floats: Vec<f32> = bytes.iter().map(|&byte| byte.into()).collect();
        for (format, file) in [
            (Format::Bvecs, vecs(dim, &bytes)),
            (Format::Fvecs, vecs(dim, &floats)),
            (Format::U8bin, bin(dim, &bytes)),
            (Format::Fbin, bin(dim, &floats)),
        ] {
            let upload = read(file);
            assert_eq!((upload.format, upload.descriptors.dim()), (format, dim), "{count} rows");
            assert!(upload.descriptors.to_floats() == floats, "{format}, {count} x {dim}");
        }
    }
}

#[test]
fn integers_framed_like_floats_need_their_format() {
    let file = vecs(3, &[1_i32, 0, 300, 4, 5, 6]);
    assert_refused(&file, "format=ivecs");
    assert_eq!(rows(&read_as(Format::Ivecs, None, &file).unwrap()), [[1., 0., 300.], [4., 5., 6.]]);
    assert_eq!(rows(&read(vecs(3, &[0.0_f32; 3]))), [[0.0; 3]]);
}

#[test]
fn signed_and_integer_twins_go_by_extension_or_are_refused() {
    let signed: Vec<i8> = (0..160).map(|at| (at * 37 % 101 - 50) as i8).collect();
    let few_negative: Vec<i8> = (0..160).map(|at| (at % 100 - 2) as i8).collect();
    for values in [signed, few_negative] {
        let (file, floats) = (bin(16, &values), values.iter().map(|&value| f32::from(value)));
        assert_refused(&file, "format=i8bin");
        assert!(
            read_named("x.I8BIN.gz", gzip(&file))
                .unwrap()
                .descriptors
                .to_floats()
                .into_iter()
                .eq(floats)
        );
        assert!(read_named("x.u8bin", &file).unwrap().descriptors.shape().bytes);
    }
    let like_sift: Vec<u8> = (0..160).map(|at| if at % 20 == 0 { 150 } else { at % 60 }).collect();
    assert_eq!(read(bin(16, &like_sift)).format, Format::U8bin);

    for ids in [[1, 0, 300, 4], [-5, -6, 7, -8], [9_000_000, 20_000_000, 900_000_000, 1 << 24]] {
        let expected = ids.map(|id: i32| id as f32);
        for (extension, file) in [("ibin", bin(4, &ids)), ("ivecs", vecs(4, &ids))] {
            assert_refused(&file, &format!("format={extension}"));
            assert_eq!(rows(&read_named(&format!("x.{extension}"), file).unwrap()), [expected]);
        }
    }
    assert_refused(vecs(2, &[f32::NAN, 0.5]), "NaN at row 0");
}

#[test]
fn openmvg_gives_its_width_by_its_length() {
    let file = |values: &[u8]| [&3_u64.to_le_bytes(), values].concat();
    for dim in [64, 128, 144] {
        let bytes: Vec<u8> = (0..3 * dim).map(|at| (at % 251) as u8).collect();
        let upload = read(file(&bytes));
        assert_eq!(upload.format, Format::Openmvg);
        assert_eq!(upload.descriptors, Descriptors::from_bytes(dim, bytes).unwrap());
    }
    assert_eq!(rows(&read(file(bytemuck::cast_slice(&[0.25_f32; 192])))), [[0.25; 64]; 3]);
    assert_eq!(read(0_u64.to_le_bytes()).descriptors.rows(), 0);
    assert!(read_as(Format::Openmvg, None, file(&[1; 383])).is_err());
}

#[test]
fn visualsfm_keeps_its_frames_apart() {
    let file = |count: usize| {
        let sizes = [count as u32, 5, 128];
        let frames = vec![1.5_f32; count * 5];
        let parts: [&[u8]; 5] = [
            b"SIFTV4.0",
            bytemuck::cast_slice(&sizes),
            bytemuck::cast_slice(&frames),
            &vec![7; count * 128],
            b"\xffEOF",
        ];
        parts.concat()
    };
    assert_eq!(rows(&read(file(2))), [[7.0; 128]; 2]);
    assert_eq!(read(file(0)).descriptors.rows(), 0);
    assert_refused(&file(2)[..200], "truncated");
}

#[test]
fn damaged_rows_are_named() {
    let file = vecs(3, &[0.5_f32; 90]);
    assert_refused(&file[..file.len() - 1], "row 29: the file is truncated");
    assert_refused([file, vecs(2, &[0.5_f32; 2])].concat(), "row 30 has 2 columns, 3 expected");
}

#[test]
fn a_raw_dump_needs_its_width() {
    let dump = [200, 1, 7, 99, 3, 250];
    assert_refused(dump, "format=raw-u8");
    assert_eq!(rows(&read_as(Format::RawU8, Some(3), dump).unwrap())[1], [99., 3., 250.]);
    assert_eq!(rows(&read_as(Format::RawF32, Some(1), 0.5_f32.to_le_bytes()).unwrap()), [[0.5]]);
    assert!(matches!(read_as(Format::RawU8, Some(4), dump), Err(Error::Invalid(_))));
    assert!(matches!(read_as(Format::RawU8, None, dump), Err(Error::InvalidOption(_))));
    assert!(matches!(read_as(Format::RawU8, Some(0), dump), Err(Error::InvalidOption(_))));
    assert!(matches!(read_as(Format::Text, Some(3), "1,2"), Err(Error::Invalid(_))));
}

#[test]
fn a_flat_faiss_index_has_its_published_layout() {
    let mut file = Vec::new();
    faiss::write(&Descriptors::from_floats(2, vec![0.5, 2.0]).unwrap(), &mut file).unwrap();
    assert_eq!(file[..16], *b"IxF2\x02\0\0\0\x01\0\0\0\0\0\0\0");
    assert_eq!(file[32..45], [1, 1, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(rows(&read(&file)), [[0.5, 2.0]]);
    assert!(read(&file).notes.is_empty());
    file[..4].copy_from_slice(b"IxFI");
    assert_noted(&read(&file), "inner product");
    file[..4].copy_from_slice(b"IHNf");
    assert_refused(file, "not a flat faiss index");
}

#[test]
fn photos_that_cannot_be_read_get_the_cause_and_the_cure() {
    assert_refused(b"\xff\xd8\xff\xe0\0\x10JFIF\0", "cut off");
    assert_refused(b"FUJIFILMCCD-RAW 0201", "camera raw files cannot be read; export it as JPEG");
}

#[test]
fn stand_ins_for_a_file_are_named() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n";
    assert!(read_named("x.fvecs", pointer).unwrap_err().to_string().contains("Git LFS pointer"));
    for protocol in 2..=5 {
        assert_refused([0x80, protocol, b']', b'q', 0, b'.'], "a Python pickle");
    }
}

#[test]
fn a_collection_makes_each_file_an_image_unless_it_names_its_own() {
    let mut files = Collection::new();
    let mut add = |name, file| files.add(name, read(file).descriptors);
    add("none", npy::<u8>(&[0, 9], &[])).unwrap();
    add("a", npy(&[1, 2], &[1_u8, 2])).unwrap();
    add("batch", npy(&[2, 1, 2], &[0.5_f32, 4.0, 5.0, 6.0])).unwrap();
    add("b", npy(&[1, 2], &[7_u8, 8])).unwrap();
    let error = add("wide", npy(&[1, 3], &[0_u8; 3])).unwrap_err();
    assert!(error.to_string().contains("wide has 3 columns, 2 expected"));
    let joined = files.finish().unwrap();
    assert_eq!(joined.to_floats(), [1.0, 2.0, 0.5, 4.0, 5.0, 6.0, 7.0, 8.0]);
    let names: Vec<_> = joined.images().unwrap().iter().map(|image| &image.name).collect();
    assert_eq!(names, ["none", "a", "0", "1", "b"]);
    assert_eq!(joined.image_ranges(), [0..0, 0..1, 1..2, 2..3, 3..4]);
}

#[test]
fn a_collection_keeps_the_order_of_a_large_file() {
    let values: Vec<u8> = (0..2_500_000).map(|at| (at % 251) as u8).collect();
    let mut files = Collection::new();
    for part in [&values[..10], &values[10..]] {
        files.add("", Descriptors::from_bytes(10, part.to_vec()).unwrap()).unwrap();
    }
    assert!(files.finish().unwrap().values() == &visword_core::descriptors::Values::Bytes(values));
}
