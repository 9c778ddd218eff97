//! Reads the image file directories (IFDs) of TIFF, BigTIFF and EXIF, without allocating.
//!
//! Only the requested fields are parsed, so damage in other fields has no effect.

/// A TIFF structure, with its byte order.
#[derive(Clone, Copy)]
struct Tiff<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
    /// Bytes in an offset or a value count: 4, or 8 in BigTIFF.
    offset_size: usize,
}

impl Tiff<'_> {
    fn read_integer(&self, offset: usize, size: usize) -> Option<usize> {
        let bytes = self.bytes.get(offset..)?.get(..size)?.iter();
        let append = |integer: u64, &byte: &u8| integer << 8 | u64::from(byte);
        let integer =
            if self.is_big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) };
        integer.try_into().ok()
    }

    fn encode_integer(&self, offset: usize, size: usize, value: usize) -> Patch {
        let mut bytes = (value as u64).to_le_bytes()[..size].to_vec();
        if self.is_big_endian {
            bytes.reverse();
        }
        Patch { offset, bytes }
    }
}

/// Replacement `bytes` for those at `offset` in a file.
pub struct Patch {
    pub offset: usize,
    pub bytes: Vec<u8>,
}

/// One IFD.
#[derive(Clone, Copy)]
pub struct Directory<'a> {
    tiff: Tiff<'a>,
    offset: usize,
    entries_offset: usize,
    entry_count: usize,
}

impl<'a> Directory<'a> {
    /// Returns the first IFD, or `None` if `bytes` is not TIFF or ends before that IFD.
    pub fn read_first(bytes: &'a [u8]) -> Option<Self> {
        let mut tiff = Tiff { bytes, is_big_endian: bytes.starts_with(b"MM"), offset_size: 4 };
        match tiff.read_integer(2, 2)? {
            42 => {}
            43 => tiff.offset_size = 8,
            _ => return None,
        }
        Self::read(tiff, tiff.read_integer(tiff.offset_size, tiff.offset_size)?)
    }

    fn read(tiff: Tiff<'a>, offset: usize) -> Option<Self> {
        if offset == 0 {
            return None;
        }
        let count_size = if tiff.offset_size == 4 { 2 } else { 8 };
        let entry_count = tiff.read_integer(offset, count_size)?.min(tiff.bytes.len());
        Some(Self { tiff, offset, entries_offset: offset + count_size, entry_count })
    }

    /// Returns the IFD at `offset` in the same file.
    pub fn read_at(&self, offset: usize) -> Option<Self> {
        Self::read(self.tiff, offset)
    }

    /// Returns the next IFD in the chain, which may be cyclic.
    pub fn read_next(&self) -> Option<Self> {
        self.read_at(self.read_next_offset()?)
    }

    /// Whether the file ends within this IFD.
    pub fn is_truncated(&self) -> bool {
        self.read_next_offset().is_none()
    }

    fn read_next_offset(&self) -> Option<usize> {
        self.tiff.read_integer(self.get_entry_offset(self.entry_count), self.tiff.offset_size)
    }

    fn get_entry_offset(&self, index: usize) -> usize {
        self.entries_offset + index * (4 + 2 * self.tiff.offset_size)
    }

    /// Returns the patch that makes this IFD the file's first.
    pub fn patch_as_first(&self) -> Patch {
        self.tiff.encode_integer(self.tiff.offset_size, self.tiff.offset_size, self.offset)
    }

    /// Iterates over the fields in file order, up to the end of the file.
    pub fn iter_fields(self) -> impl Iterator<Item = Field<'a>> {
        (0..self.entry_count)
            .map_while(move |index| Field::read(self.tiff, self.get_entry_offset(index)))
    }

    pub fn find_field(&self, tag: u16) -> Option<Field<'a>> {
        self.iter_fields().find(|field| field.tag == tag)
    }

    /// Returns the first value of the field `tag`.
    pub fn find_value(&self, tag: u16) -> Option<usize> {
        self.find_field(tag)?.get_value(0)
    }
}

/// An IFD entry, whose values are read as unsigned integers.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    tiff: Tiff<'a>,
    pub tag: u16,
    pub value_count: usize,
    value_size: usize,
    /// The file offset of the value, or of the offset of values that do not fit in the entry.
    payload_offset: usize,
}

impl<'a> Field<'a> {
    fn read(tiff: Tiff<'a>, offset: usize) -> Option<Self> {
        let tag = tiff.read_integer(offset, 2)? as u16;
        let value_size = match tiff.read_integer(offset + 2, 2)? {
            1 | 2 | 6 | 7 => 1,
            4 | 9 | 11 | 13 => 4,
            5 | 10 | 12 | 16..=18 => 8,
            _ => 2,
        };
        let value_count = tiff.read_integer(offset + 4, tiff.offset_size)?;
        let payload_offset = offset + 4 + tiff.offset_size;
        Some(Self { tiff, tag, value_count, value_size, payload_offset })
    }

    fn get_value_offset(&self, index: usize) -> Option<usize> {
        let start = if self.value_count.checked_mul(self.value_size)? <= self.tiff.offset_size {
            self.payload_offset
        } else {
            self.tiff.read_integer(self.payload_offset, self.tiff.offset_size)?
        };
        start.checked_add(index.checked_mul(self.value_size)?)
    }

    /// Returns `None` if the value lies beyond the end of the file.
    pub fn get_value(&self, index: usize) -> Option<usize> {
        self.tiff.read_integer(self.get_value_offset(index)?, self.value_size)
    }

    /// Iterates over the values, up to the end of the file.
    pub fn iter_values(self) -> impl Iterator<Item = usize> {
        (0..self.value_count).map_while(move |index| self.get_value(index))
    }

    /// Whether the file ends before the last value.
    pub fn is_truncated(&self) -> bool {
        self.get_value(self.value_count.saturating_sub(1)).is_none()
    }

    /// Returns the patch that sets the first value to `value`.
    pub fn patch_value(&self, value: usize) -> Option<Patch> {
        Some(self.tiff.encode_integer(self.get_value_offset(0)?, self.value_size, value))
    }
}
