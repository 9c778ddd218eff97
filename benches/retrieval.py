"""Score visword's words beside faiss k-means words at finding views of the same scene.

Each scene is a square of one of scikit-image's photos, seen in four warped and relit views. Words
are trained on RootSIFT rows of the views. The score is the mean number of a view's four nearest
tf-idf vectors, its own included, that show its scene; the error is the mean squared distance
from a row to its word, times 512 squared.
"""

import argparse
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import cv2
import faiss
import numpy as np
import numpy.typing as npt
from harness import Node, npy, rootsift

Floats = npt.NDArray[np.float32]

PHOTOS = [
    "astronaut.png",
    "brick.png",
    "camera.png",
    "chelsea.png",
    "coffee.png",
    "coins.png",
    "grass.png",
    "gravel.png",
    "hubble_deep_field.jpg",
    "ihc.png",
    "motorcycle_left.png",
    "rocket.jpg",
    "text.png",
]
SIDE = 128
ENLARGED = 256
VIEWS = 4
TRAINING_ROWS = 100_000


def scenes() -> Iterator[npt.NDArray[Any]]:
    for name in PHOTOS:
        encoded = np.frombuffer((files("skimage.data") / name).read_bytes(), np.uint8)
        photo = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
        for top in range(0, photo.shape[0] - SIDE + 1, SIDE):
            for left in range(0, photo.shape[1] - SIDE + 1, SIDE):
                square = photo[top : top + SIDE, left : left + SIDE]
                if len(cv2.SIFT.create().detect(square)) >= 20:
                    yield square


def view(scene: npt.NDArray[Any], random: np.random.Generator) -> Floats:
    """Return the RootSIFT rows of the scene from a random place and under a random light."""
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float32)
    angle = random.uniform(-0.6, 0.6)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    moved = (corners + random.uniform(-0.25, 0.25, (4, 2))) @ turn * random.uniform(0.8, 1.2)
    warp = cv2.getPerspectiveTransform(
        (corners + 1) * (SIDE / 2), ((moved + 1) * (ENLARGED / 2)).astype(np.float32)
    )
    size = (ENLARGED, ENLARGED)
    warped = cv2.warpPerspective(scene, warp, size, borderMode=cv2.BORDER_REFLECT) / 255
    ramp = np.linspace(random.uniform(0.6, 1.3), random.uniform(0.6, 1.3), ENLARGED)
    relit = 255 * warped ** random.uniform(0.6, 1.6) * ramp + random.normal(0, 4, size)
    _, rows = cv2.SIFT.create().detectAndCompute(relit.clip(0, 255).astype(np.uint8), None)
    return rootsift(np.asarray([] if rows is None else rows, np.float32).reshape(-1, 128))


def judge(words: Floats, views: list[Floats]) -> tuple[float, float]:
    """Return the score and the error, computed the same way whoever made the words."""
    index = faiss.IndexFlatL2(words.shape[1])
    index.add(words)
    squared, nearest = index.search(np.vstack(views), 1)
    owners = np.repeat(np.arange(len(views)), [len(rows) for rows in views])
    counts = np.zeros((len(views), len(words)))
    np.add.at(counts, (owners, nearest[:, 0]), 1)
    vectors = counts * np.log(len(views) / np.maximum((counts > 0).sum(axis=0), 1))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    best = np.argsort(-vectors @ vectors.T, axis=1)[:, :VIEWS]
    hits = best // VIEWS == np.arange(len(views))[:, None] // VIEWS
    return float(hits.sum(axis=1).mean()), float(squared.mean(dtype=np.float64)) * 512**2


def visword_words(rows: Floats, words: int, options: str) -> Floats:
    with Node("--in-memory") as node:
        return node.words(node.build(f"words={words}&{options}", npy(rows)))


def faiss_words(rows: Floats, words: int, seed: int) -> Floats:
    kmeans = faiss.Kmeans(rows.shape[1], words, niter=25, seed=seed, min_points_per_centroid=1)
    kmeans.train(rows)
    return np.asarray(kmeans.centroids)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--options", nargs="*", default=["exact=true"], help="try these as well")
    parser.add_argument("--draws", type=int, default=3, help="sets of views to average over")
    arguments = parser.parse_args()

    results: dict[tuple[int, str], list[tuple[float, float]]] = {}
    for draw in range(arguments.draws):
        random = np.random.default_rng(draw)
        views = [view(scene, random) for scene in scenes() for _ in range(VIEWS)]
        every_row = np.vstack(views)
        rows = random.permutation(every_row)[:TRAINING_ROWS]
        print(
            f"{len(views)} views, {len(every_row):,} rows, {len(rows):,} for training", flush=True
        )
        for count in arguments.words:
            made = {"faiss k-means": faiss_words(rows, count, draw)}
            for options in ["", *arguments.options]:
                made[f"visword {options}".strip()] = visword_words(rows, count, options)
            for name, words in made.items():
                results.setdefault((count, name), []).append(judge(words, views))

    print("\n| Words | From | Score, of 4 | Range over the draws | Error |\n" + "| --- " * 5 + "|")
    for (count, name), judged in results.items():
        scores, errors = np.array(judged).T
        spread = f"{scores.min():.3f} to {scores.max():.3f}"
        print(f"| {count:,} | {name} | {scores.mean():.3f} | {spread} | {errors.mean():,.0f} |")


if __name__ == "__main__":
    main()
