// Numbers, times and names as a person reads them.

export const whole = new Intl.NumberFormat("en").format;
export const brief = new Intl.NumberFormat("en", { notation: "compact" }).format;

export function real(value, digits = 4) {
  const size = Math.abs(value);
  const notation = size >= 1e9 || (size > 0 && size < 1e-4) ? "scientific" : "standard";
  return value.toLocaleString("en", { maximumSignificantDigits: digits, notation });
}

export function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function fileSize(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${real(bytes / 1000 ** power, 3)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds) {
  return seconds < 120 ? `${real(seconds, 2)} s` : `${whole(Math.round(seconds / 60))} min`;
}

export function moment(timestamp) {
  return new Date(timestamp).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

/** The name of a job or a vocabulary. Ids begin with the time, so their ends tell them apart. */
export function nameOf(record) {
  return record.name?.trim() || `Unnamed ${(record.vocab_id ?? record.id).slice(-6)}`;
}

/** What distances between rows are measured in, given a vocabulary's options. */
export function distanceUnit({ metric }) {
  return { l2: "Euclidean", cosine: "1 − cos", hamming: "bits" }[metric];
}

/** What thresholds and the tree's heights are measured in. Ward's grow with the clusters' sizes. */
export function heightUnit(options) {
  return options.linkage === "ward" ? "Ward's distance" : distanceUnit(options);
}

export function describeInput({ rows, dim, images, format }) {
  const source = images == null ? "" : ` from ${counted(images, "image")}`;
  return `${counted(rows, "row")} of ${counted(dim, "column")}${source} (${format})`;
}
