//! Distinguishes PNM (P1 to P7) from a table of numbers whose first cell or title is such as `P1`.

/// A shorter `head` is the whole file. A longer one may end before the first sample.
const MIN_HEAD_LENGTH: usize = 32;
/// No more of a file is examined.
const MAX_HEAD_LENGTH: usize = 4096;

/// Whether `head` is consistent with a PNM header and raster, and does not have a table's layout.
pub fn is_pnm(head: &[u8]) -> bool {
    let head = &head[..head.len().min(MAX_HEAD_LENGTH)];
    match *head {
        [b'P', b'7', b'\n', ..] => is_pam(head),
        [b'P', kind @ b'1'..=b'6', separator, ..] if separator.is_ascii_whitespace() => {
            has_header_and_raster(head, kind)
        }
        _ => false,
    }
}

fn is_pam(head: &[u8]) -> bool {
    let mut lines = split_lines(head).skip(1).filter(|line| !line.starts_with(b"#"));
    let Some(line) = lines.next() else { return head.len() >= MIN_HEAD_LENGTH };
    match split_tokens(line).collect::<Vec<_>>()[..] {
        [b"WIDTH" | b"HEIGHT" | b"DEPTH" | b"MAXVAL", value] => parse_integer(value).is_some(),
        [b"TUPLTYPE", ..] => true,
        _ => false,
    }
}

fn has_header_and_raster(head: &[u8], kind: u8) -> bool {
    let is_bitmap = matches!(kind, b'1' | b'4');
    let is_binary = kind >= b'4';
    let may_continue = head.len() >= MIN_HEAD_LENGTH;

    // The width, the height and, except in a bitmap, the maximum sample value.
    let mut raster = &head[2..];
    let mut last_value = 0;
    for _ in 0..if is_bitmap { 2 } else { 3 } {
        raster = skip_whitespace_and_comments(raster);
        let Some(length) = raster.iter().position(|byte| !byte.is_ascii_digit()) else {
            return may_continue;
        };
        match parse_integer(&raster[..length]) {
            Some(value @ 1..) if raster[length].is_ascii_whitespace() => last_value = value,
            _ => return false,
        }
        raster = &raster[length..];
    }

    let is_text = raster.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    if !is_text {
        return is_binary;
    }
    let is_sample = |token: &[u8]| match kind {
        b'1' => token.iter().all(|digit| b"01".contains(digit)),
        _ => parse_integer(token).is_some_and(|value| value <= last_value),
    };
    if !is_binary && !split_tokens(raster).all(is_sample) {
        return false;
    }

    // The content is text, so only the line breaks distinguish an image from a table.
    let header = &head[..head.len() - raster.len()];
    let Some(last_header_line) = split_lines(header).skip(1).last() else {
        return may_continue || !raster.trim_ascii().is_empty();
    };
    let column_count = split_tokens(last_header_line).count();
    if !is_bitmap && column_count == 1 && matches!(last_value, 255 | 65535) {
        return true;
    }
    let header_ends_line =
        raster.iter().find(|byte| !b" \t".contains(byte)).is_none_or(|byte| b"\r\n".contains(byte));
    header_ends_line
        && split_lines(raster)
            .next()
            .map_or(may_continue, |line| split_tokens(line).count() != column_count)
}

fn skip_whitespace_and_comments(mut text: &[u8]) -> &[u8] {
    loop {
        text = text.trim_ascii_start();
        if !text.starts_with(b"#") {
            return text;
        }
        let length = text.iter().position(|byte| b"\r\n".contains(byte));
        text = &text[length.unwrap_or(text.len())..];
    }
}

/// Omits blank lines.
fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.trim_ascii().is_empty())
}

fn split_tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty())
}

fn parse_integer(token: &[u8]) -> Option<u32> {
    str::from_utf8(token).ok()?.parse().ok()
}
