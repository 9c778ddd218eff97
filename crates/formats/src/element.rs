//! The binary number types that files store, and their conversion to floats.

use half::f16;
use half::slice::HalfFloatSliceExt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Unsigned,
    Signed,
    Float,
}

/// An integer of 1, 2, 4 or 8 bytes, or a float of 2, 4 or 8.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Element {
    kind: Kind,
    size: usize,
    big_endian: bool,
}

impl Element {
    pub const U8: Self = Self { kind: Kind::Unsigned, size: 1, big_endian: false };
    pub const I8: Self = Self { kind: Kind::Signed, size: 1, big_endian: false };
    pub const I32: Self = Self { kind: Kind::Signed, size: 4, big_endian: false };
    pub const F32: Self = Self { kind: Kind::Float, size: 4, big_endian: false };

    pub fn new(kind: Kind, size: usize, big_endian: bool) -> Option<Self> {
        let known = matches!(size, 2 | 4 | 8) || (size == 1 && kind != Kind::Float);
        known.then_some(Self { kind, size, big_endian: big_endian && size > 1 })
    }

    pub fn size(self) -> usize {
        self.size
    }

    /// Whether `f32` holds every value of this type exactly.
    pub fn fits_f32(self) -> bool {
        self.size <= 2 || (self.kind, self.size) == (Kind::Float, 4)
    }

    /// Appends the values in `bytes` to `out`, for a type that [fits](Self::fits_f32).
    pub fn decode_narrow(self, bytes: &[u8], out: &mut Vec<f32>) {
        match (self.kind, self.size) {
            (Kind::Unsigned, 1) => self.map(bytes, out, |raw| u8::from_le_bytes(raw).into()),
            (Kind::Unsigned, _) => self.map(bytes, out, |raw| u16::from_le_bytes(raw).into()),
            (Kind::Signed, 1) => self.map(bytes, out, |raw| i8::from_le_bytes(raw).into()),
            (Kind::Signed, _) => self.map(bytes, out, |raw| i16::from_le_bytes(raw).into()),
            (Kind::Float, 2) if !self.big_endian => {
                let (halves, start) = (bytemuck::pod_collect_to_vec::<_, f16>(bytes), out.len());
                out.resize(start + halves.len(), 0.0);
                halves.convert_to_f32_slice(&mut out[start..]);
            }
            (Kind::Float, 2) => self.map(bytes, out, |raw| f16::from_le_bytes(raw).into()),
            (Kind::Float, _) => self.map(bytes, out, f32::from_le_bytes),
        }
    }

    /// Appends the values in `bytes` to `out`.
    pub fn decode(self, bytes: &[u8], out: &mut Vec<f64>) {
        match (self.kind, self.size) {
            _ if self.fits_f32() => {
                let mut narrow = Vec::new();
                self.decode_narrow(bytes, &mut narrow);
                out.extend(narrow.into_iter().map(f64::from));
            }
            (Kind::Unsigned, 4) => self.map(bytes, out, |raw| u32::from_le_bytes(raw).into()),
            (Kind::Unsigned, _) => self.map(bytes, out, |raw| u64::from_le_bytes(raw) as f64),
            (Kind::Signed, 4) => self.map(bytes, out, |raw| i32::from_le_bytes(raw).into()),
            (Kind::Signed, _) => self.map(bytes, out, |raw| i64::from_le_bytes(raw) as f64),
            (Kind::Float, _) => self.map(bytes, out, f64::from_le_bytes),
        }
    }

    fn map<const N: usize, T>(
        self,
        bytes: &[u8],
        out: &mut Vec<T>,
        mut from_little_endian: impl FnMut([u8; N]) -> T,
    ) {
        let values = bytes.as_chunks::<N>().0.iter().copied();
        if self.big_endian {
            out.extend(values.map(|mut raw| {
                raw.reverse();
                from_little_endian(raw)
            }));
        } else {
            out.extend(values.map(from_little_endian));
        }
    }
}
