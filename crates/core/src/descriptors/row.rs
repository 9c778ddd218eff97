//! One point, in whichever type it is stored, and sets of points.

use std::ops::Range;

#[derive(Debug, Clone, Copy)]
pub enum Row<'a> {
    Bytes(&'a [u8]),
    Floats(&'a [f32]),
    /// The mean of a cluster, or a row that is clustered without being narrowed.
    Doubles(&'a [f64]),
}

/// Evaluates an expression on a row's slice, compiling it once for each element type.
macro_rules! with_values {
    ($row:expr, |$values:ident| $body:expr) => {
        match $row {
            Row::Bytes($values) => $body,
            Row::Floats($values) => $body,
            Row::Doubles($values) => $body,
        }
    };
}
pub(crate) use with_values;

impl<'a> Row<'a> {
    #[inline]
    pub fn len(self) -> usize {
        with_values!(self, |values| values.len())
    }

    #[inline]
    pub fn slice(self, columns: Range<usize>) -> Self {
        match self {
            Self::Bytes(values) => Self::Bytes(&values[columns]),
            Self::Floats(values) => Self::Floats(&values[columns]),
            Self::Doubles(values) => Self::Doubles(&values[columns]),
        }
    }

    #[inline]
    pub fn get(self, column: usize) -> f64 {
        with_values!(self, |values| widen(values[column]))
    }

    /// The first column whose value passes `test`.
    #[inline]
    pub fn position(self, test: impl Fn(f64) -> bool) -> Option<usize> {
        with_values!(self, |values| values.iter().position(|&value| test(widen(value))))
    }

    /// Writes the values to `out`, rounded to `f32`.
    #[inline(always)]
    pub fn copy_to(self, out: &mut [f32]) {
        with_values!(self, |values| {
            for (out, &value) in out.iter_mut().zip(values) {
                *out = widen(value) as f32;
            }
        });
    }

    /// The row as it lies in memory.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        with_values!(self, |values| bytemuck::cast_slice(values))
    }
}

#[inline(always)]
fn widen(value: impl Into<f64>) -> f64 {
    value.into()
}

/// Points that can be looked up by id.
pub trait Points: Sync {
    fn dim(&self) -> usize;
    fn point(&self, id: u32) -> Row<'_>;
    /// The point's weight under the search's [`KeyRule`](crate::key_rule::KeyRule).
    fn weight(&self, _id: u32) -> f64 {
        0.0
    }
}
