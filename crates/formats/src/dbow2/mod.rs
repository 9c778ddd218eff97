//! DBoW2's vocabularies. The rows are the leaves of the tree, in the order of their word ids.

mod descriptor;
mod storage;

use memchr::memmem;

use crate::error::refuse;
use crate::lines::Lines;
use crate::number::{as_size, parse, tokens};
use crate::{Matrix, Result, Source, opencv};

/// Whether the text that starts with `head` is a vocabulary, as text or as a FileStorage.
pub(super) fn detect(head: &[u8]) -> bool {
    is_storage(head) || is_text(head)
}

fn is_storage(head: &[u8]) -> bool {
    let keys: [&[u8]; 3] = [b"scoringType", b"weightingType", b"nodeId"];
    keys.iter().all(|key| memmem::find(head, key).is_some())
}

/// ORB-SLAM's text starts with the branching, depth, scoring and weighting. A child of the root follows.
fn is_text(head: &[u8]) -> bool {
    let mut lines = head.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
    let mut next = || -> Vec<&[u8]> { tokens(lines.next().unwrap_or_default()).collect() };
    let sizes: Option<Vec<u64>> = next().iter().map(|token| as_size(parse(token)?)).collect();
    matches!(sizes.as_deref(), Some([(2..), 1..=16, 0..=5, 0..=3]))
        && match next()[..] {
            [b"0", b"0" | b"1", ref values @ .., _weight] => {
                values.len() >= 8 || matches!(values, [bits] if descriptor::is_bit_string(bits))
            }
            _ => false,
        }
}

pub(super) fn read(source: &Source) -> Result<Matrix> {
    let mut matrix = match is_text(&source.head()?) {
        true => read_text(source)?,
        false => opencv::walk(source, storage::Vocabulary::new(source.limit))?.into_words()?,
    };
    matrix.note("read the leaves as words, without the tree and the weights".into());
    Ok(matrix)
}

/// Each line is a node: its parent, whether it is a leaf, its descriptor and its weight.
fn read_text(source: &Source) -> Result<Matrix> {
    let mut lines = Lines::new(source)?;
    let mut matrix = Matrix::new(source.limit);
    lines.next()?;
    while let Some(line) = lines.next()? {
        let part = format_args!("line {}", line.number);
        match tokens(line.text).collect::<Vec<_>>()[..] {
            [_parent, b"0", _, .., _weight] => {}
            [_parent, b"1", ref values @ .., _weight] => {
                descriptor::add(values, part, &mut matrix)?
            }
            _ => refuse!("{part} is not a node of a DBoW2 vocabulary; the file may be truncated"),
        }
    }
    if matrix.rows() == 0 {
        refuse!("the DBoW2 vocabulary has no leaves; the file may be truncated");
    }
    Ok(matrix)
}
