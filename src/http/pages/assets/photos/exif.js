// Separating a photo's EXIF orientation from its pixels. Browsers apply the tag to some formats only,
// while the service applies it to all, so the page removes the tag and applies it itself.

const ORIENTATION_TAG = 0x0112;
const LONG_TYPE = 4;
const EXIF_PREFIX = "Exif\0\0";
const JPEG_APP1 = 0xe1;
const JPEG_START_OF_SCAN = 0xda;

function readText(view, offset, length) {
  return String.fromCharCode(...new Uint8Array(view.buffer.slice(offset, offset + length)));
}

// Each generator yields a file's EXIF blocks, as the `start` and `end` of the block's data and the
// `typeOffset` of a byte that identifies it as EXIF.

function* findJpegBlocks(view) {
  let offset = 2;
  while (offset + 4 <= view.byteLength) {
    const marker = view.getUint8(offset + 1);
    if (view.getUint8(offset) !== 0xff || marker === 0xff) {
      offset += 1;
      continue;
    }
    if (marker === JPEG_START_OF_SCAN) return;
    const start = offset + 4;
    offset += 2 + view.getUint16(offset + 2);
    if (marker === JPEG_APP1 && readText(view, start, EXIF_PREFIX.length) === EXIF_PREFIX)
      yield { start, end: offset, typeOffset: start };
  }
}

function* findPngBlocks(view) {
  for (let offset = 8; offset + 8 <= view.byteLength; offset += 12 + view.getUint32(offset)) {
    const start = offset + 8;
    if (readText(view, offset + 4, 4) === "eXIf")
      yield { start, end: start + view.getUint32(offset), typeOffset: offset + 5 };
  }
}

function* findWebpBlocks(view) {
  let offset = 12;
  while (offset + 8 <= view.byteLength) {
    const size = view.getUint32(offset + 4, true);
    const start = offset + 8;
    if (readText(view, offset, 4) === "EXIF")
      yield { start, end: start + size, typeOffset: offset };
    offset = start + size + (size % 2);
  }
}

function findExifBlocks(view) {
  if (readText(view, 0, 2) === "\xff\xd8") return [...findJpegBlocks(view)];
  if (readText(view, 0, 4) === "\x89PNG") return [...findPngBlocks(view)];
  if (readText(view, 8, 4) === "WEBP") return [...findWebpBlocks(view)];
  return [];
}

/** Returns the tag's value in the block's first directory, or 1 if it is absent or truncated. */
function readOrientation(view, { start, end }) {
  const hasPrefix = readText(view, start, EXIF_PREFIX.length) === EXIF_PREFIX;
  const tiff = new DataView(view.buffer.slice(start + (hasPrefix ? EXIF_PREFIX.length : 0), end));
  const isLittleEndian = readText(tiff, 0, 2) !== "MM";
  const readShort = (offset) => tiff.getUint16(offset, isLittleEndian);
  const readLong = (offset) => tiff.getUint32(offset, isLittleEndian);
  try {
    if (readShort(2) !== 42) return 1;
    const directoryOffset = readLong(4);
    for (let index = 0; index < readShort(directoryOffset); index += 1) {
      const offset = directoryOffset + 2 + 12 * index;
      if (readShort(offset) === ORIENTATION_TAG)
        return readShort(offset + 2) === LONG_TYPE ? readLong(offset + 8) : readShort(offset + 8);
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return 1;
}

/**
 * Returns the EXIF orientation of the JPEG, PNG or WebP in `buffer`, and 1 for any other content.
 * Changes the type of every EXIF block in `buffer` to one that decoders skip.
 */
export function extractOrientation(buffer) {
  const view = new DataView(buffer);
  const blocks = findExifBlocks(view);
  const orientation = blocks.length > 0 ? readOrientation(view, blocks[0]) : 1;
  for (const { typeOffset } of blocks) view.setUint8(typeOffset, "z".charCodeAt(0));
  return orientation;
}
