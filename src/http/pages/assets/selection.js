// Deciding which of the chosen files are sent, by the command line's rules for a directory.

export const PHOTO_FORMATS =
  "JPEG, PNG, WebP, TIFF, BMP, GIF and PNM photos, and HEIC and AVIF if the service has libheif";

/** Hidden entries, desktop metadata, and thumbnail, trash and snapshot directories, in lower case. */
const SYSTEM_PATTERN = /^\.|\.lrdata$/;
const SYSTEM_NAMES = new Set([
  ...["thumbs.db", "desktop.ini", "__macosx", "thmbnl"],
  ...["@eadir", "@tmp", "#recycle", "#snapshot"],
  ...["@__thumb", "@recycle", "@recently-snapshot", "~snapshot"],
  ...["$recycle.bin", "recycler", "system volume information"],
  ...["lost+found", "network trash folder", "temporary items"],
]);
/** Includes formats that the service rejects, so that such a photo is named and not just counted. */
const PHOTO_EXTENSIONS = new Set(
  `jpg jpeg jpe jfif mpo png apng webp tif tiff bmp dib gif pbm pgm ppm pnm pam heic heif hif avif
  jxl 3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf
  srw x3f`.split(/\s+/),
);
/** A camera's thumbnail of a video, which has the content of a JPEG. */
const VIDEO_THUMBNAIL_EXTENSION = "thm";
const DESCRIPTOR_EXTENSION = /\.(np[yz]|h5|hdf5|[fbi]vecs|(f|i|u8|i8)bin|sift|desc|key)(\.gz)?$/i;
const PHOTO_SIGNATURES = [
  /^\xff\xd8\xff/,
  /^\x89PNG\r\n\x1a\n/,
  /^RIFF.{4}WEBP/s,
  /^(II[*+]\0|MM\0[*+])/,
  /^GIF8[79]a/,
  /^BM.{12}[\x0c(48@l|]\0\0\0/s,
  /^P[1-7]\s+(#|\d+\s+\d+\s|WIDTH)/,
  /^.{4}ftyp(avi[fs]|hei[cxms]|hev[cx]|mif1|msf1)/s,
];
const SIGNATURE_BYTES = 32;

/** Returns the first bytes of `file` as a binary string, or null if the browser cannot read it. */
async function readSignature(file) {
  // Reading an empty slice succeeds without opening the file, and a deleted file may have size 0.
  const head = file.size > 0 ? file.slice(0, SIGNATURE_BYTES) : file;
  const buffer = await head.arrayBuffer().catch(() => null);
  return buffer && String.fromCharCode(...new Uint8Array(buffer));
}

/** A browser does not read a file that has changed since it was chosen, and says only "failed". */
export async function isReadable(file) {
  return (await readSignature(file)) != null;
}

export async function isPhoto(file) {
  const extension = file.name.toLowerCase().match(/\.(\w+)$/)?.[1];
  if (PHOTO_EXTENSIONS.has(extension)) return true;
  if (extension === VIDEO_THUMBNAIL_EXTENSION) return false;
  const signature = (await readSignature(file)) ?? "";
  return PHOTO_SIGNATURES.some((pattern) => pattern.test(signature));
}

function isSystemName(name) {
  return SYSTEM_PATTERN.test(name.toLowerCase()) || SYSTEM_NAMES.has(name.toLowerCase());
}

function getStem(path) {
  return path
    .split("/")
    .at(-1)
    .replace(/\.[^.]*$/, "");
}

/** Whether descriptor files outnumber `photos`. Sidecars, such as `a.npy` for `a.jpg`, do not count. */
function hasDescriptorMajority(files, photos) {
  const photoStems = new Set(photos.map(({ name }) => getStem(name)));
  const isSidecar = (name) =>
    photoStems.has(getStem(name)) || photoStems.has(getStem(getStem(name)));
  const descriptorFiles = files.filter(
    ({ name }) => DESCRIPTOR_EXTENSION.test(name) && !isSidecar(name),
  );
  return descriptorFiles.length > photos.length;
}

/**
 * Resolves to the `files` to send, sorted by name, the `skippedNames` of the others, and whether the
 * files `arePhotos`. Each of `chosenFiles` is named by its path.
 */
export async function selectFiles(chosenFiles) {
  // A single chosen file or directory is used whatever its own name is.
  const rootNames = new Set(chosenFiles.map(({ name }) => name.split("/")[0]));
  const firstSegment = rootNames.size === 1 ? 1 : 0;
  const sortedFiles = chosenFiles.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const candidates = sortedFiles.filter(
    ({ name }) => !name.split("/").slice(firstSegment).some(isSystemName),
  );
  if (candidates.length === 0) throw new Error("That holds no photos or descriptor files.");
  const photos = [];
  for (const file of candidates) if (await isPhoto(file)) photos.push(file);
  const arePhotos = photos.length > 0 && !hasDescriptorMajority(candidates, photos);
  const files = arePhotos ? photos : candidates;
  const selectedFiles = new Set(files);
  const skippedNames = sortedFiles
    .filter((file) => !selectedFiles.has(file))
    .map(({ name }) => name);
  return { files, skippedNames, arePhotos };
}
