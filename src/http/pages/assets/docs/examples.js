// A curl line for every operation, and a first session in curl and in Python.

import { serviceUrl } from "../api.js";
import { keyInSnippets } from "../code.js";

/** What an operation's example adds to its method and path. */
const EXTRAS = {
  create_job: { query: "words=400&wait=60", file: "sift.npy" },
  get_job: { query: "wait=60" },
  list_jobs: { query: "state=succeeded&limit=10" },
  create_dataset: { query: "name=holiday" },
  get_dataset: { query: "parts=false" },
  list_parts: { query: "limit=10" },
  put_part: { file: "sift.npy" },
  import_vocabulary: { query: "name=imported", file: "sift.npy" },
  get_words: { query: "format=faiss", output: "words.faiss" },
  get_idf: { output: "idf.npy" },
  get_labels: { output: "labels.npy" },
  get_tree: { output: "tree.npy" },
  find_nearest: { query: "k=3&vector=$(cat query.csv)" },
  find_nearest_for_rows: {
    query: "k=3",
    file: "sift.npy",
    accept: "application/x-npy",
    output: "matches.npy",
  },
  encode_images: { query: "kind=counts", file: "sift.npy" },
  find_nearest_for_rows_as_npy: { file: "sift.npy", output: "matches.npy" },
  encode_images_as_npy: { file: "sift.npy", output: "vectors.npy" },
  encode_images_as_npz: { file: "sift.npy", output: "vectors.npz" },
  evaluate_on_rows: { file: "sift.npy" },
  create_collection: { query: "name=shelf" },
  put_image: { file: "query.jpg" },
  get_thumbnail: { output: "thumbnail.jpg" },
  get_word: { query: "limit=3" },
  add_images: { query: "dataset=$dataset&wait=60" },
  list_images: { query: "limit=10" },
  search_for_images: { query: "k=3", file: "query.jpg" },
  search_for_stored_image: { query: "image=photo-1&k=3" },
  get_pairs: { query: "k=20", output: "pairs.txt" },
  put_alias: { query: "vocab=$vocab" },
};

/** What stands for a path's parameter, by the segment before it. */
const PLACEHOLDERS = {
  jobs: "$job",
  vocab: "$vocab",
  datasets: "$dataset",
  parts: "part-1",
  aliases: "example",
  collections: "$collection",
  images: "photo-1",
  thumbnails: "photo-1",
  words: "0",
};

/** The value of a `name` in the query, by the path's last segment. */
const NAME_PLACEHOLDERS = {
  part: PLACEHOLDERS.parts,
  alias: PLACEHOLDERS.aliases,
  image: PLACEHOLDERS.images,
  thumbnail: PLACEHOLDERS.thumbnails,
};

export function curlLine({ method, path, operationId, security }, needsKey) {
  // An operation with the name in its query has the example of its twin with the name in its path.
  const {
    query: options,
    file,
    accept,
    output,
  } = EXTRAS[operationId.replace(/_by_query$/, "")] ?? {};
  const name = NAME_PLACEHOLDERS[path.split("/").at(-1)];
  const query = [name && `name=${name}`, options].filter(Boolean).join("&");
  const filled = path.replace(/(\w+)\/\{\w+\}/g, (_, kind) => `${kind}/${PLACEHOLDERS[kind]}`);
  const implied = file ? "POST" : "GET";
  return [
    `curl${keyInSnippets(needsKey && security != null).curl}`,
    method !== implied && `-X ${method}`,
    file && `--data-binary @${file}`,
    accept && `-H 'Accept: ${accept}'`,
    output && `-o ${output}`,
    `"${serviceUrl}${filled}${query ? `?${query}` : ""}"`,
  ]
    .filter(Boolean)
    .join(" ");
}

function formatSampleDownload() {
  const urls = ["sift.npy", "query.csv", "query.jpg"].map(
    (name) => `-O ${serviceUrl}/samples/${name}`,
  );
  return `curl ${urls.join(" ")}`;
}

/** Commands that create every file, variable and name that a `curlLine` refers to. */
export function formatSetup(needsKey) {
  const curl = `curl${keyInSnippets(needsKey).curl}`;
  return `${formatSampleDownload()}
job=$(${curl} -F file=@sift.npy "${serviceUrl}/jobs?words=400&wait=60" | jq -r .id)
vocab=$(${curl} "${serviceUrl}/jobs/$job" | jq -r .vocab_id)
dataset=$(${curl} -X POST "${serviceUrl}/datasets" | jq -r .id)
collection=$(${curl} -X POST "${serviceUrl}/collections" | jq -r .id)
${curl} -T sift.npy "${serviceUrl}/datasets/$dataset/parts/${PLACEHOLDERS.parts}"
${curl} -T query.jpg "${serviceUrl}/collections/$collection/images/${PLACEHOLDERS.images}"
${curl} -X PUT "${serviceUrl}/aliases/${PLACEHOLDERS.aliases}?vocab=$vocab"`;
}

export function firstCurl(needsKey) {
  const curl = `curl${keyInSnippets(needsKey).curl}`;
  return `${formatSampleDownload()}
vocab=$(${curl} --data-binary @sift.npy "${serviceUrl}/jobs?words=400&wait=60" | jq -r .vocab_id)
${curl} "${serviceUrl}/vocab/$vocab/nearest?k=3&vector=$(cat query.csv)"`;
}

export function firstPython(needsKey) {
  return `import io, numpy
${keyInSnippets(needsKey).python}
url = "${serviceUrl}"
rows = http.get(f"{url}/samples/sift.npy").content
job = http.post(f"{url}/jobs", params={"words": 400, "wait": 60}, data=rows).json()
as_array = {"Accept": "application/x-npy"}
answer = http.post(f"{url}/vocab/{job['vocab_id']}/nearest", data=rows, headers=as_array)
print(numpy.load(io.BytesIO(answer.content))["word"][:5])`;
}
