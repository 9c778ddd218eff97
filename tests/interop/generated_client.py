"""Makes a client from openapi.yaml with openapi-python-client, and gets every answer through it."""

import importlib
import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from harness import ROOT, Node, npy

IMAGES = npy(np.load(ROOT / "samples/sift.npy")[:600].reshape(6, 100, 128))


def generate(folder):
    """A warning means that the generator has left something out."""
    Path(folder, "config.json").write_text(json.dumps({"post_hooks": []}))
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--fail-on-warning"]
    command += ["--path", ROOT / "openapi.yaml", "--config", "config.json"]
    subprocess.run([*command, "--meta", "none", "--output-path", "made"], cwd=folder, check=True)
    sys.path.insert(0, folder)
    return importlib.import_module("made")


def check(made, node):
    client = made.Client(node.url, raise_on_unexpected_status=True, httpx_args={"trust_env": False})
    models = importlib.import_module("made.models")

    def call(operation, *path, **options):
        return importlib.import_module(f"made.api.{operation}").sync(
            *path, client=client, **options
        )

    def images():
        return made.types.File(io.BytesIO(IMAGES))

    job = call("jobs.create_job", body=images(), words=20, wait=60)
    assert job.state == "succeeded", job
    vocab = job.vocab_id
    json_rows = models.JsonRows(descriptors=[[1.0], [2.0], [9.0]])
    assert call("jobs.create_job", body=json_rows, words=2, wait=60).state == "succeeded"

    for name in ("words", "idf", "labels", "tree"):
        file = call(f"vocabularies.get_{name}", vocab)
        assert file.payload.read() == node.get(f"/vocab/{vocab}/{name}").content, name
    binary = node.import_words(np.load(ROOT / "samples/sift.npy")[:20, :32], "metric=hamming")
    for kind in models.GetWordsFormat:
        source = binary if kind == "dbow2" else vocab
        file = call("vocabularies.get_words", source, format_=kind)
        assert file.payload.read() == node.get(f"/vocab/{source}/words?format={kind}").content, kind
    assert call("operations.get_openapi").payload.read() == (ROOT / "openapi.yaml").read_bytes()

    labels = np.load(call("vocabularies.get_labels", vocab).payload)
    matches = call("lookups.find_nearest_for_rows", vocab, body=images())
    assert matches.words == labels[:, None].tolist()
    assert len(call("lookups.encode_images", vocab, body=images()).images) == 6
    assert call("lookups.evaluate_on_rows", vocab, body=images()).rows == 600

    def as_file(operation):
        return np.load(call(f"lookups.{operation}", vocab, body=images()).payload)

    assert (as_file("find_nearest_for_rows_as_npy")["word"][:, 0] == labels).all()
    assert as_file("encode_images_as_npy").shape == (6, 20)
    assert as_file("encode_images_as_npz")["vocab_id"] == vocab
    assert call("vocabularies.get_labels", "nothing").code == "vocabulary_not_found"

    def photo(name):
        return made.types.File(io.BytesIO((ROOT / "samples" / name).read_bytes()))

    collection = node.expect(201, "POST", "/collections").json()["id"]
    call("collections.put_image", collection, "a", body=photo("photos/astronaut-3.jpg"))
    found = call("collections.search_for_images", collection, body=photo("query.jpg"))
    assert found.queries[0].matches[0].image == "a"
    thumbnail = call("collections.get_thumbnail", collection, "a").payload.read()
    assert thumbnail == node.get(f"/collections/{collection}/thumbnails/a").content
    call("collections.put_image_by_query", collection, name="/../b", body=photo("query.jpg"))
    assert call("collections.get_image_by_query", collection, name="/../b").name == "/../b"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Node("--in-memory") as service:
        check(generate(scratch), service)
    print("a generated client received every kind of answer")
