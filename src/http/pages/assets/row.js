// Reading one descriptor that was typed, or pasted from a file or a notebook.

/** What Python's libraries print around the numbers, in the order in which it is removed. */
const WRAPPING = [
  /^\s*Out\s*\[\d+\]:/, // IPython's prompt
  /^\s*<[\w.]+:|\bnumpy=|>\s*$/g, // <tf.Tensor: … numpy=…>
  /\b[a-z_][\w.]*(?=\()/gi, // array(…), tensor(…), np.float32(…)
  /\b\w+=(\([^)]*\)|<[^>]*>|'[^']*'|[\w.]+)/g, // shape=(128,), device='cuda:0', dtype=uint8
];

function cellsOf(text) {
  return text.match(/[^\s,;[\]()]+/g) ?? [];
}

/** Takes a row as CSV, as JSON, or as Python, NumPy, PyTorch, JAX or TensorFlow prints it. */
export function parseRow(text) {
  const bare = WRAPPING.reduce((rest, wrapping) => rest.replace(wrapping, " "), text);
  if (/\.\.\.|…/.test(bare))
    throw new Error('The printout leaves numbers out at "...". Print row.tolist() instead.');
  const cells = cellsOf(bare);
  const bad = cells.find((cell) => !Number.isFinite(Number(cell)));
  if (bad) throw new Error(`"${bad}" is not a number.`);
  if (cells.length === 0) throw new Error("Type or paste a descriptor first.");
  // Lists of one number each are a column vector, which is still one descriptor.
  const lists = bare.match(/\[[^[\]]*\]/g) ?? [];
  if (lists.length > 1 && cells.length > lists.length)
    throw new Error(`That is ${lists.length} rows. Paste one.`);
  return cells.map(Number);
}
