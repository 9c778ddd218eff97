//! Numbers in text.

use crate::error::quoted;

/// The number that starts `text`, and its length. Reads through `f64`, as NumPy does.
#[inline]
pub(crate) fn parse_start(text: &[u8]) -> Option<(f64, usize)> {
    // Most descriptors are bytes: read up to three digits without a branch on their count.
    if let Some(&start) = text.first_chunk() {
        let digits = u32::from_le_bytes(start) ^ 0x3030_3030;
        let others = (digits | digits.wrapping_add(0x0606_0606)) & 0xf0f0_f0f0;
        let length = others.trailing_zeros() as usize / 8;
        if (1..=3).contains(&length) && !matches!(text[length], b'.' | b'e' | b'E') {
            let [_, hundreds, tens, ones] = (digits << (32 - 8 * length)).to_le_bytes();
            let value = u32::from(hundreds) * 100 + u32::from(tens) * 10 + u32::from(ones);
            return Some((value.into(), length));
        }
    }
    fast_float2::parse_partial(text).ok()
}

/// The number that is all of `text`; it may be NaN or infinite.
#[inline]
pub(crate) fn parse(text: &[u8]) -> Option<f64> {
    parse_start(text).filter(|&(_, length)| length == text.len()).map(|(value, _)| value)
}

/// The number in `text` if it is finite as an `f32`, or else what is wrong with it.
pub(crate) fn parse_finite(text: &[u8]) -> Result<f64, String> {
    Err(match parse(text) {
        Some(value) if (value as f32).is_finite() => return Ok(value),
        Some(value) if value.is_nan() => "NaN".into(),
        Some(_) if text.iter().any(u8::is_ascii_digit) => {
            format!("{} is outside the float32 range", quoted(text))
        }
        Some(_) => "infinite value".into(),
        None if text.is_empty() => "empty value".into(),
        None => format!("{} is not a number", quoted(text)),
    })
}

/// Appends the finite numbers that start `line`, with `separator` and any spaces between them.
/// Returns the rest, from the first cell that is anything else.
pub(crate) fn parse_run<'a>(mut line: &'a [u8], separator: u8, out: &mut Vec<f64>) -> &'a [u8] {
    loop {
        while let [b' ', rest @ ..] = line {
            line = rest;
        }
        match parse_start(line) {
            Some((value, length))
                if (value as f32).is_finite()
                    && line.get(length).is_none_or(|&next| next == separator) =>
            {
                out.push(value);
                line = line.get(length + 1..).unwrap_or_default();
            }
            _ => return line,
        }
    }
}

/// The pieces of `text` between runs of white space.
pub(crate) fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty())
}

/// `value` as a size, if it is one.
pub(crate) fn as_size(value: f64) -> Option<u64> {
    (value >= 0.0 && value.fract() == 0.0).then_some(value as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_integers_read_as_the_general_parser_reads_them() {
        let endings = [",,,,", " 1 1", ".5,,", "e2,,", "E,,,", ":,,,", "/,,,", "\u{ff}\u{ff}", ""];
        for (number, ending) in (0..1200).flat_map(|number| endings.map(|end| (number, end))) {
            for text in [format!("{number}{ending}"), format!("-{number:03}{ending}")] {
                assert_eq!(parse_start(text.as_bytes()), fast_float2::parse_partial(&text).ok());
            }
        }
    }
}
