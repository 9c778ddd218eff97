"""Time every feature through Rust, Python, HTTP and the command line, on one input."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import visword
from harness import BINARY, Rows
from suite.common import library_program, service

ROWS_PER_IMAGE = 500
# The exact tree takes quadratic time.
TREE_ROWS = 30_000

Work = dict[str, Callable[[], object]]


def seconds(work: Callable[[], object]) -> float:
    """As in Rust: the best of the runs that fit in half a second, and of two at least."""
    began = time.perf_counter()
    times: list[float] = []
    while len(times) < 2 or time.perf_counter() - began < 0.5:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def write_inputs(rows: Rows, photos: Path, folder: Path) -> list[Rows]:
    images = np.array_split(rows, len(rows) // ROWS_PER_IMAGE)
    np.save(folder / "rows.npy", rows)
    np.save(folder / "tree.npy", rows[:TREE_ROWS])
    np.save(folder / "row.npy", rows[:1])
    np.savez(folder / "images.npz", *images)
    visword.Vocabulary.build(images).save(folder / "many.visword")
    visword.Vocabulary.build(images, words=64).save(folder / "few.visword")
    (folder / "photos").symlink_to(photos.resolve())
    return images


def through_python(
    rows: Rows, images: list[Rows], folder: Path, client: visword.Client | None
) -> Work:
    """In this process, or with a `client` over HTTP."""
    build: Any = client.build if client else visword.Vocabulary.build
    photo = min((folder / "photos").iterdir())

    def load(name: str) -> Any:
        vocabulary = visword.Vocabulary.load(folder / name)
        return client.upload(vocabulary) if client else vocabulary

    def index() -> Any:
        collection = client.create_collection() if client else visword.Collection()
        collection.add_all(folder / "photos")
        return collection

    many, few, collection = load("many.visword"), load("few.visword"), index()
    tree: Any = partial(client.build, linkage="ward", cut="height") if client else visword.linkage
    return {
        "build": lambda: build(rows),
        "exact tree": lambda: tree(rows[:TREE_ROWS]),
        "load": lambda: load("many.visword"),
        "one lookup": partial(many.nearest, rows[:1]),
        "lookups": lambda: many.nearest(rows),
        "evaluate": lambda: many.evaluate(rows),
        "tf-idf": lambda: many.encode(images, "tfidf"),
        "VLAD": lambda: few.encode(images, "vlad"),
        "index photos": index,
        "search": lambda: collection.search(photo),
        "pairs": collection.pairs,
        "add a photo": lambda: collection.add("new", photo),
    }


def through_commands(folder: Path) -> Work:
    photo = min((folder / "photos").iterdir())
    lines = {
        "build": "build rows.npy --out x.visword",
        "exact tree": "build tree.npy --linkage ward --cut height --out x.visword",
        "load": "info many.visword",
        "one lookup": "nearest many.visword row.npy",
        "lookups": "nearest many.visword rows.npy --out x.npy",
        "evaluate": "evaluate many.visword rows.npy",
        "tf-idf": "encode many.visword images.npz --kind tfidf --out x.npz",
        "VLAD": "encode few.visword images.npz --kind vlad --out x.npy",
        "index photos": "index photos --out x.vwindex",
        "search": "search x.vwindex PHOTO",
        "pairs": "pairs x.vwindex --export json",
        "add a photo": "index PHOTO --from x.vwindex --out y.vwindex",
    }

    def run(line: str) -> None:
        arguments = [photo if word == "PHOTO" else word for word in line.split()]
        subprocess.run([BINARY, *arguments], cwd=folder, check=True, capture_output=True)

    return {feature: partial(run, line) for feature, line in lines.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="a .npy file of at least 1,000 rows")
    parser.add_argument("photos", type=Path, help="a folder of photos, without subfolders")
    arguments = parser.parse_args()
    rows = np.load(arguments.rows)
    with tempfile.TemporaryDirectory() as name, service() as node:
        folder = Path(name)
        images = write_inputs(rows, arguments.photos, folder)
        in_rust = json.loads(subprocess.check_output([library_program("features"), folder]))
        others = [
            through_python(rows, images, folder, None),
            through_python(rows, images, folder, visword.Client(node.url)),
            through_commands(folder),
        ]
        print("| Milliseconds | Rust | Python | HTTP | Command line |")
        for feature in others[0]:
            times = [in_rust[feature], *(seconds(work[feature]) for work in others)]
            print(f"| {feature} |", *(f"{1000 * it:,.4g} |" for it in times), flush=True)


if __name__ == "__main__":
    main()
