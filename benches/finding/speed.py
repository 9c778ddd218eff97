"""The time for all pairs, for one query and for one more image, and the memory of an index."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pycolmap
from harness import NPY, Node, Rows, npy
from suite.common import Bench, jittered, seconds, service, show

from finding import colmap
from finding.sets import archive, both_sides, labelled, load, visword

PAIRED_IMAGES = 2000
ROWS_PER_IMAGE = 1000
ROWS_PER_WORD = 80
IMAGES_PER_REQUEST = 2500
QUERIES = 30
# The smallest of the vocabularies that COLMAP publishes.
COLMAP_WORDS = 32_768


def real_images(bench: Bench) -> list[tuple[Rows, Rows]]:
    """The photos of all sets in a random order, with at most 1,000 rows each."""
    files = [file for photos in labelled(bench.folder) for file in both_sides(bench.folder, photos)]
    images = [image for file in files for image in load(file).values() if len(image[0]) > 0]
    random = np.random.default_rng(0)
    kept = [
        (images[at], random.permutation(len(images[at][0]))[:ROWS_PER_IMAGE])
        for at in random.permutation(len(images))
    ]
    return [(rows[chosen], keypoints[chosen]) for (rows, keypoints), chosen in kept]


def pairs(bench: Bench, with_peer: bool) -> None:
    images = {f"{at:04}": image for at, image in enumerate(real_images(bench)[:PAIRED_IMAGES])}
    with tempfile.TemporaryDirectory() as name:
        folder, own_words = Path(name), Path(name, "words.visword")
        database = colmap.write_database(images, folder / "database.db")
        count = sum(len(rows) for rows, _ in images.values()) // ROWS_PER_WORD
        visword("build", database, "--words", count, "--sample", 32 * count, "--out", own_words)
        words = colmap.train(database, count) if with_peer else folder
        show(f"{len(images):,} images; rows", sum(len(rows) for rows, _ in images.values()))
        show("visword pairs, with training", seconds(lambda: visword("pairs", database), 1), "s")
        own = seconds(lambda: visword("pairs", database, "--vocab", own_words), 1)
        show("  without", own, "s")
        for what, count, kept, target in (
            [("without", 21, 0, 3), ("with", 50, 21, 6)] if with_peer else []
        ):
            started = time.perf_counter()
            colmap.ranked_pairs(database, words, count, kept)
            theirs = time.perf_counter() - started
            show(f"COLMAP {what} its verification", theirs, "s")
            bench.at_least("  faster by", theirs / own, target)


def made_up(
    real: list[tuple[Rows, Rows]], numbers: range
) -> Iterator[tuple[str, tuple[Rows, Rows]]]:
    """The real images, and then copies whose cells are in another order, and so show nothing real."""
    for at in numbers:
        (rows, keypoints), copy = real[at % len(real)], at // len(real)
        cells = np.random.default_rng(copy).permutation(16) if copy else np.arange(16)
        yield f"{at:05}", (rows.reshape(-1, 16, 8)[:, cells].reshape(-1, 128), keypoints)


def median_ms(call: Callable[[int], object]) -> float:
    def timed(at: int) -> float:
        started = time.perf_counter()
        call(at)
        return 1000 * (time.perf_counter() - started)

    return median(map(timed, range(QUERIES)))


def measure(node: Node, path: str, queries: list[tuple[Rows, Rows]]) -> tuple[float, float]:
    """The time of a query, and the part of it beyond its lookups, in a process that has just started."""
    bodies = [archive({"query": query}) for query in queries]
    node.kill()
    node.start()
    described = node.get(path).json()
    lookup = f"/vocab/{described['vocab_id']}/nearest?k=7"
    node.expect(200, "POST", lookup, npy(queries[0][0]))
    lookups = median_ms(
        lambda at: node.expect(200, "POST", lookup, npy(queries[at][0]), headers=NPY)
    )
    before = node.memory("VmRSS")
    show(
        f"{described['images']:,} images: the first query",
        seconds(lambda: node.expect(200, "POST", f"{path}/search", bodies[0]), 1),
        "s",
    )
    query = median_ms(lambda at: node.expect(200, "POST", f"{path}/search", bodies[at]))
    show("  a query", query, "ms")
    show("  its lookups", lookups, "ms")
    show(
        "  resident bytes for each row, beyond the words",
        (node.memory("VmRSS") - before) / described["rows"],
    )
    show("  with the words and the whole process", node.memory("VmRSS") / described["rows"])
    show(
        "  adding an image",
        median_ms(lambda at: node.expect(201, "PUT", f"{path}/images/new-{at}", bodies[at])),
        "ms",
    )
    for at in range(QUERIES):
        node.expect(204, "DELETE", f"{path}/images/new-{at}")
    return query, query - lookups


def colmap_query_ms(
    words: Path, images: Iterator[tuple[str, tuple[Rows, Rows]]], queries: list[tuple[Rows, Rows]]
) -> float:
    def features(image: tuple[Rows, Rows]) -> tuple[object, object]:
        keypoints = pycolmap.keypoints_from_matrix(colmap.as_keypoints(image[1]))
        return keypoints, pycolmap.FeatureDescriptors(
            colmap.SIFT, colmap.as_rootsift(image[0])
        ).to_float()

    index = pycolmap.VisualIndex.read(words)
    for at, (_, image) in enumerate(images):
        index.add(
            pycolmap.VisualIndex.IndexOptions(num_threads=colmap.THREADS), at, *features(image)
        )
    index.prepare()
    options = pycolmap.VisualIndex.QueryOptions(
        max_num_images=50, num_images_after_verification=10, num_threads=colmap.THREADS
    )
    asked = [features(query) for query in queries]
    return median_ms(lambda at: index.query(options, *asked[at], []))


def scale(bench: Bench, with_peer: bool) -> None:
    real = real_images(bench)
    queries = [(jittered(rows, 0), keypoints) for rows, keypoints in real[:QUERIES]]
    with service() as node, tempfile.TemporaryDirectory() as folder:
        path = node.expect(201, "POST", "/collections?normalize=rootsift").headers["Location"]
        times = []
        for start, end in [(0, 5000), (5000, 50_000)]:
            adding = 0.0
            for first in range(start, end, IMAGES_PER_REQUEST):
                body = archive(dict(made_up(real, range(first, first + IMAGES_PER_REQUEST))))
                adding += node.expect(200, "POST", f"{path}/images", body).elapsed.total_seconds()
            for job in list(node.items("/jobs")):
                node.ended(job)
            show(f"Adding {end - start:,} images, with any training", adding, "s")
            times.append(measure(node, path, queries))
        bench.at_most(
            "Time beyond the lookups, for ten times the images", times[1][1] / times[0][1], 10
        )
        if with_peer:
            # More images could only slow it, and it would index them for half an hour.
            database = colmap.write_database(dict(made_up(real, range(1000))), Path(folder, "x.db"))
            theirs = colmap_query_ms(
                colmap.train(database, COLMAP_WORDS), made_up(real, range(5000)), queries
            )
            show("COLMAP, 5,000 images: a query, verified", theirs, "ms")
            bench.at_least("  faster by", theirs / times[0][0], 3)
            show("  and with 50,000 images against its 5,000", theirs / times[1][0])
