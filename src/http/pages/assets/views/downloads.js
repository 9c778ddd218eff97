// Taking a vocabulary elsewhere: as files, or through the API.

import { fetchBlob, serviceUrl } from "../api.js";
import { codeBlock, keyInSnippets } from "../code.js";
import { button, card, html, warnOnLeaving } from "../dom.js";
import { errorLine } from "../errors.js";
import { storedKey } from "../key.js";

const ORB_BYTES = 32;

/** Each file's name, its route, and what it is for. */
function filesOf({ dim, has_rows, input, options, stats }, { top }) {
  const hasLabels = stats && (has_rows || !stats.sizes.estimated);
  const isOrb = options.metric === "hamming" && dim === ORB_BYTES;
  return [
    ["vocabulary.visword", "words?format=visword", "All that lookups and encodings need"],
    ["words.npy", "words", "NumPy"],
    ["words.csv", "words?format=csv", "One word a line"],
    ["words.json", "words?format=json", "A list of rows"],
    ["words.fvecs", "words?format=fvecs", "As in ANN benchmarks"],
    ["words.faiss", "words?format=faiss", "A flat faiss index"],
    ["words.yml", "words?format=opencv", "OpenCV FileStorage"],
    isOrb && ["dbow2.txt", "words?format=dbow2", "DBoW2 and ORB-SLAM"],
    stats && input.images != null && ["idf.npy", "idf", "Each word's idf"],
    hasLabels && ["labels.npy", "labels", "Each training row's word"],
    top && ["tree.npy", "tree", "SciPy's linkage matrix"],
  ].filter(Boolean);
}

/** A plain link could not send the key. */
async function save(path, name) {
  const content = await warnOnLeaving(fetchBlob("GET", path)).catch((error) => {
    throw new Error(`The download of ${name} failed: ${error.message}`);
  });
  const href = URL.createObjectURL(content);
  html("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function downloadsCard(vocabulary, overview) {
  const [errors, guard] = errorLine();
  const download = ([name, route, purpose]) =>
    button(
      [html("code", {}, name), html("span", { class: "hint" }, purpose)],
      guard(() => save(`vocab/${vocabulary.id}/${route}`, name)),
    );
  return card(
    "Download",
    html("div", { class: "downloads" }, filesOf(vocabulary, overview).map(download)),
    errors,
  );
}

export function snippetsCard({ id }) {
  const url = `${serviceUrl}/vocab/${id}`;
  const key = keyInSnippets(storedKey() != null);
  const curl = `curl${key.curl} --data-binary @queries.npy \\
  '${url}/nearest?k=3'`;
  const python = `${key.python}
url = "${url}"
with open("queries.npy", "rb") as queries:
    answer = http.post(f"{url}/nearest", params={"k": 3}, data=queries)
answer.raise_for_status()
print(answer.json()["words"][0])`;
  return card("From your code", codeBlock("curl", curl), codeBlock("Python", python));
}
