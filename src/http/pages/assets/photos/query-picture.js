// A query file's picture, in the coordinates in which the service reports its keypoints.

import { isPhoto } from "../selection.js";
import { extractOrientation } from "./exif.js";
import { createObjectUrl } from "./thumbnails.js";

const MAX_SIDE = 1200;
/** For each EXIF orientation, the canvas matrix `[a, b, c, d]` that makes the stored pixels upright. */
const ORIENTATION_MATRICES = {
  1: [1, 0, 0, 1],
  2: [-1, 0, 0, 1],
  3: [-1, 0, 0, -1],
  4: [1, 0, 0, -1],
  5: [0, 1, 1, 0],
  6: [0, 1, -1, 0],
  7: [0, -1, -1, 0],
  8: [0, -1, 1, 0],
};

async function renderUpright(file) {
  const buffer = await file.arrayBuffer();
  const matrix = ORIENTATION_MATRICES[extractOrientation(buffer)] ?? ORIENTATION_MATRICES[1];
  // A bitmap holds the first frame of an animation, which is the one that the service reads.
  const bitmap = await createImageBitmap(new Blob([buffer]));
  const isTransposed = matrix[0] === 0;
  const width = isTransposed ? bitmap.height : bitmap.width;
  const height = isTransposed ? bitmap.width : bitmap.height;
  const scale = Math.min(1, MAX_SIDE / Math.max(width, height));
  const canvas = new OffscreenCanvas(Math.ceil(width * scale), Math.ceil(height * scale));
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.scale(canvas.width / width, canvas.height / height);
  context.transform(...matrix, width / 2, height / 2);
  context.drawImage(bitmap, -bitmap.width / 2, -bitmap.height / 2);
  bitmap.close();
  return { blob: await canvas.convertToBlob(), width, height };
}

/** Resolves to a picture of `file`, as `loadPicture` does for a stored image. */
export async function loadQueryPicture(file, signal) {
  if (!(await isPhoto(file))) return { reason: "it holds descriptors" };
  try {
    const { blob, width, height } = await renderUpright(file);
    return { url: createObjectUrl(blob, signal), width, height };
  } catch {
    return { reason: "this browser cannot decode it" };
  }
}
