//! faiss's indexes that hold their rows as they are.

use std::io::{self, Write};

use crate::error::{quoted, refuse};
use crate::source::{read_array, read_u32};
use crate::{Element, Matrix, Result, Source};
use visword_core::descriptors::Descriptors;

const FLAT_L2: &[u8; 4] = b"IxF2";
const FLAT_INNER_PRODUCT: &[u8; 4] = b"IxFI";
const INVERTED_FLAT: &[u8; 4] = b"IwFl";
const FLAT_BINARY: &[u8; 4] = b"IBxF";
/// The flag "is trained", then the metric L2 as an int32.
const TRAINED_L2: [u8; 5] = [1, 1, 0, 0, 0];
/// What faiss writes in two fields that it no longer reads.
const UNUSED: u64 = 1 << 20;

/// Whether `head` starts a faiss index of any kind: a four-letter code, then an int32 width.
pub(crate) fn is_index(head: &[u8]) -> bool {
    matches!(head, [b'I', b'x' | b'w' | b'H' | b'B' | b'N', _, _, _, _, _, 0, ..])
}

pub(crate) fn read(source: &Source) -> Result<Matrix> {
    let input = &mut source.open()?;
    let code = read_array(input)?;
    let (element, dim, rows) = match &code {
        FLAT_L2 | FLAT_INNER_PRODUCT => {
            let (dim, rows) = (read_u32(input)?, read_array(input)?);
            let _unused: [u8; 16] = read_array(input)?;
            (Element::F32, dim, rows)
        }
        FLAT_BINARY => {
            let _bits = read_u32(input)?;
            (Element::U8, read_u32(input)?, read_array(input)?)
        }
        code => refuse!(
            "{} is not a flat faiss index; save index.reconstruct_n() with numpy.save",
            quoted(code)
        ),
    };
    let _trained_and_metric: [u8; 5] = read_array(input)?;
    let mut matrix = Matrix::new(source.limit);
    let count = matrix.declare("the index", u64::from_le_bytes(rows), dim)?;
    if u64::from_le_bytes(read_array(input)?) != count as u64 {
        refuse!("the faiss index is damaged: its header's sizes disagree");
    }
    matrix.read_rest(input, element, count)?;
    if &code == FLAT_INNER_PRODUCT {
        matrix.note(
            "the index ranks by inner product, but visword ranks by distance; the two agree only if \
             all words are equally long"
                .into(),
        );
    }
    Ok(matrix)
}

/// Writes an `IndexFlatL2`, for `faiss.read_index`.
pub fn write(rows: &Descriptors, mut out: impl Write) -> io::Result<()> {
    write_header(FLAT_L2, rows, &mut out)?;
    write_count(rows.rows() * rows.dim(), &mut out)?;
    rows.float_rows().try_for_each(|row| out.write_all(bytemuck::cast_slice(&row)))
}

fn write_header(code: &[u8; 4], rows: &Descriptors, mut out: impl Write) -> io::Result<()> {
    out.write_all(code)?;
    out.write_all(&(rows.dim() as u32).to_le_bytes())?;
    out.write_all(bytemuck::cast_slice(&[rows.rows() as u64, UNUSED, UNUSED]))
}

/// Writes an `IndexIVFFlat`, with each row in the list of the centre that its label names.
pub(crate) fn write_inverted(
    rows: &Descriptors,
    centres: &Descriptors,
    labels: &[i32],
    mut out: &mut dyn Write,
) -> io::Result<()> {
    let mut lists = vec![Vec::new(); centres.rows()];
    labels.iter().zip(0_u64..).for_each(|(&label, row)| lists[label as usize].push(row));
    let put = |out: &mut dyn Write, values: &[u64]| out.write_all(bytemuck::cast_slice(values));
    let (count, probed, row_bytes) = (lists.len() as u64, 1, 4 * rows.dim() as u64);
    write_header(INVERTED_FLAT, rows, &mut out)?;
    out.write_all(&TRAINED_L2)?;
    put(out, &[count, probed])?;
    write(centres, &mut out)?;
    // There is no map from ids to places: its kind is 0, and so is its length.
    out.write_all(&[0; 9])?;
    out.write_all(b"ilar")?;
    put(out, &[count, row_bytes])?;
    out.write_all(b"full")?;
    put(out, &[count])?;
    lists.iter().try_for_each(|list| put(out, &[list.len() as u64]))?;
    lists.iter().try_for_each(|list| {
        out.write_all(bytemuck::cast_slice(
            &rows.select(list.iter().map(|&row| row as usize)).to_floats(),
        ))?;
        put(out, list)
    })
}

/// Writes rows of `dim` packed bytes as an `IndexBinaryFlat`, for `faiss.read_index_binary`.
pub fn write_binary(packed: &[u8], dim: usize, mut out: impl Write) -> io::Result<()> {
    out.write_all(FLAT_BINARY)?;
    out.write_all(bytemuck::cast_slice(&[dim as u32 * 8, dim as u32]))?;
    out.write_all(&((packed.len() / dim) as u64).to_le_bytes())?;
    write_count(packed.len(), &mut out)?;
    out.write_all(packed)
}

/// Ends the header of an index that holds `count` values.
fn write_count(count: usize, mut out: impl Write) -> io::Result<()> {
    out.write_all(&TRAINED_L2)?;
    out.write_all(&(count as u64).to_le_bytes())
}
