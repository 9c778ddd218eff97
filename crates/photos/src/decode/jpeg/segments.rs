//! Reads what the decoder does not report from a JPEG's marker segments.

const BASELINE_FRAME: u8 = 0xc0;
const PROGRESSIVE_FRAME: u8 = 0xc2;
const LOSSLESS_FRAME: u8 = 0xc3;
const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;
/// A run of this many zeros at the end of a file is padding, or the unwritten part of a download.
const MIN_PADDING_LENGTH: usize = 4;

struct Segment<'a> {
    marker: u8,
    payload: &'a [u8],
    /// The file offset after the payload.
    end: usize,
}

impl<'a> Segment<'a> {
    /// Returns the id, the sampling factors and the table of each component, if this is a frame header.
    fn parse_components(&self) -> Option<&'a [[u8; 3]]> {
        if !(BASELINE_FRAME..=PROGRESSIVE_FRAME).contains(&self.marker) {
            return None;
        }
        Some(self.payload.get(6..)?.as_chunks().0)
    }
}

pub fn is_lossless(bytes: &[u8]) -> bool {
    let mut headers = iter_segments(bytes).take_while(|segment| segment.marker != START_OF_SCAN);
    headers.any(|segment| segment.marker == LOSSLESS_FRAME)
}

/// Whether the first component has a lower resolution than another, on either axis.
pub fn is_luma_subsampled(bytes: &[u8]) -> bool {
    let components = iter_segments(bytes).find_map(|segment| segment.parse_components());
    let Some([[_, luma_factors, _], others @ ..]) = components else { return false };
    others
        .iter()
        .any(|[_, factors, _]| factors >> 4 > luma_factors >> 4 || factors & 15 > luma_factors & 15)
}

/// Returns a copy that ends in `filler` and an end-of-image marker, if that marker is missing after
/// the last scan that the frame needs. Only decoding shows whether that scan is complete.
pub fn append_end_marker(bytes: &[u8], filler: &[u8]) -> Option<Vec<u8>> {
    let scan_start = find_last_scan(bytes)?;
    let mut scan_end = find_marker(bytes, scan_start).unwrap_or(bytes.len());
    if bytes.get(scan_end + 1) == Some(&END_OF_IMAGE) {
        return None;
    }
    // Zeros are valid Huffman codes, so they would be decoded in place of missing data.
    let scan = &bytes[scan_start..scan_end];
    let zero_count = scan.iter().rev().take_while(|&&byte| byte == 0).count();
    if zero_count >= MIN_PADDING_LENGTH {
        scan_end -= zero_count;
        // The zero that is stuffed after a data byte of 0xff is not padding.
        scan_end += usize::from(bytes[scan_end - 1] == 0xff);
    }
    // A final 0xff is the first half of a marker, or a data byte without its stuffed zero.
    scan_end -= usize::from(bytes[scan_end - 1] == 0xff);
    Some([&bytes[..scan_end], filler, &[0xff, END_OF_IMAGE]].concat())
}

/// Returns the offset of the coded data of the scan that completes every coefficient.
fn find_last_scan(bytes: &[u8]) -> Option<usize> {
    let mut segments = iter_segments(bytes);
    let (frame_marker, components) =
        segments.find_map(|segment| Some((segment.marker, segment.parse_components()?)))?;
    // For each component, a bit for each coefficient that lacks its least significant bit.
    let mut pending_masks = vec![u64::MAX; components.len()];
    for scan in segments.filter(|segment| segment.marker == START_OF_SCAN) {
        let [_, selectors @ .., first, last, approximation] = scan.payload else { return None };
        let completed_mask = match frame_marker {
            PROGRESSIVE_FRAME if approximation & 15 > 0 => 0,
            PROGRESSIVE_FRAME => (*first..=*last.min(&63)).map(|index| 1_u64 << index).sum(),
            _ => u64::MAX,
        };
        for ([id, ..], pending_mask) in components.iter().zip(&mut pending_masks) {
            if selectors.iter().step_by(2).any(|selector| selector == id) {
                *pending_mask &= !completed_mask;
            }
        }
        if pending_masks.iter().all(|&mask| mask == 0) {
            return Some(scan.end);
        }
    }
    None
}

/// Iterates over the complete segments of the first image, skipping coded data and stray bytes.
fn iter_segments(bytes: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    let read_segment = |offset: usize| {
        let start = find_marker(bytes, offset)?;
        let &[_, marker, high, low] = bytes[start..].first_chunk()?;
        let end = start + 2 + usize::from(u16::from_be_bytes([high, low]));
        let payload = bytes.get(start + 4..end)?;
        (marker != END_OF_IMAGE).then_some(Segment { marker, payload, end })
    };
    std::iter::successors(read_segment(2), move |segment| read_segment(segment.end))
}

/// Returns the offset of the next marker from `offset` on, other than a restart marker.
fn find_marker(bytes: &[u8], offset: usize) -> Option<usize> {
    let is_marker = |pair: &[u8]| pair[0] == 0xff && !matches!(pair[1], 0 | 0xd0..=0xd7 | 0xff);
    Some(offset + bytes.get(offset..)?.windows(2).position(is_marker)?)
}
