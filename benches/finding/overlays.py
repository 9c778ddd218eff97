"""False verification under overlays and repeated patterns, and what must stay verified."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from random import Random

import numpy as np
from harness import Json
from suite.common import Bench, show

from finding.composites import EDITS, OVERLAYS, PATTERNS, Picture, change_viewpoint, load_photo
from finding.sets import Features, save, search, unrelated, visword

# The constants were chosen on styles below 100, and on the unrelated photos of even index.
STYLES = range(100, 104)
COLLECTION_SIZES = (30, 3, 1)
STORED_COUNT = max(COLLECTION_SIZES)
UNRELATED_COUNT = 30
RELATED_COUNT = 10


def extract_features(pictures: Iterable[Picture]) -> Features:
    """Returns visword's features of the `pictures` as JPEG files, each named by its index."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name, "pictures")
        directory.mkdir()
        for index, picture in enumerate(pictures):
            picture.save(directory / f"{index:04}", "JPEG", quality=85)
        visword("features", directory, "--out", Path(name, "features.npz"))
        with np.load(Path(name, "features.npz")) as arrays:
            boundaries = np.cumsum(arrays["counts"])[:-1]
            descriptors = np.split(arrays["descriptors"], boundaries)
            keypoints = np.split(arrays["keypoints"], boundaries)
            return dict(zip(arrays["names"], zip(descriptors, keypoints, strict=True), strict=True))


def search_collection(stored: Features, queries: Features) -> list[list[Json]]:
    with tempfile.TemporaryDirectory() as name:
        index = Path(name, "stored.vwindex")
        stored_file = save(stored, Path(name, "stored.npz"))
        visword("index", stored_file, "--normalize", "rootsift", "--out", index)
        return search(index, save(queries, Path(name, "queries.npz")), "-k", 50)


def count_found(results: list[list[Json]]) -> int:
    """Counts the queries whose best match is the stored image of the same index, and verified."""
    return sum(
        bool(matches) and matches[0]["verified"] and int(matches[0]["image"]) == index
        for index, matches in enumerate(results)
    )


def compose_pictures(
    kind: str, style: int, photo_paths: list[Path]
) -> tuple[list[Picture], list[Picture]]:
    """Returns pictures of different scenes, and second views of the first `RELATED_COUNT`."""
    rng = Random(f"{kind} {style}")
    picture_count = STORED_COUNT + UNRELATED_COUNT
    if kind in PATTERNS:
        pictures = [PATTERNS[kind](style, index) for index in range(picture_count)]
        return pictures, [change_viewpoint(page, rng) for page in pictures[:RELATED_COUNT]]
    photos = [load_photo(path) for path in rng.sample(photo_paths, picture_count)]
    views = [change_viewpoint(photo, rng) for photo in photos[:RELATED_COUNT]]
    add_overlay = OVERLAYS[kind]
    return (
        [add_overlay(photo, style, rng) for photo in photos],
        [add_overlay(view, style, rng) for view in views],
    )


def measure_overlays(bench: Bench, with_peer: bool) -> None:
    photo_paths = unrelated(bench.folder)[1::2]
    for kind in [*OVERLAYS, *PATTERNS]:
        false_counts = Counter[int]()
        found_count = 0
        for style in STYLES:
            pictures, views = compose_pictures(kind, style, photo_paths)
            images = list(extract_features(pictures).items())
            for size in COLLECTION_SIZES:
                results = search_collection(dict(images[:size]), dict(images[STORED_COUNT:]))
                false_counts[size] += sum(
                    any(match["verified"] for match in matches) for matches in results
                )
            stored = dict(images[:STORED_COUNT])
            found_count += count_found(search_collection(stored, extract_features(views)))
        query_count = len(STYLES) * UNRELATED_COUNT
        for size in COLLECTION_SIZES:
            label = f"{kind}, {size} stored: % of {query_count} unrelated queries verified"
            bench.at_most(label, 100 * false_counts[size] / query_count, 1)
        view_count = len(STYLES) * RELATED_COUNT
        show(f"  % of {view_count} second views first and verified", 100 * found_count / view_count)


def measure_copies(bench: Bench, with_peer: bool) -> None:
    photos = [load_photo(path) for path in unrelated(bench.folder)[1::20]]
    stored = extract_features(photos)
    for name, edit in EDITS.items():
        rng = Random(name)
        results = search_collection(stored, extract_features(edit(photo, rng) for photo in photos))
        label = f"{name}: % of {len(photos)} copies first and verified"
        bench.at_least(label, 100 * count_found(results) / len(photos), 90)
