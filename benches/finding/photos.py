"""visword's own extractor beside OpenCV's and COLMAP's."""

import json
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pycolmap
from suite.common import Bench, seconds, show

from finding import colmap
from finding.quality import words_of
from finding.sets import best, both_sides, labelled, search, visword

FEATURES = 1000
WORKING_SIZE = (800, 600)


def test_photos(drone: list[Path], folder: Path) -> dict[str, tuple[Path, int]]:
    """Folders of small and large JPEGs, each with the way in which OpenCV reads it fastest."""
    small, large = folder / "small", folder / "large"
    small.mkdir()
    large.mkdir()
    views = [np.asarray(cv2.imread(str(path))) for path in drone[:100]]
    for at, view in enumerate(views):
        cv2.imwrite(
            str(small / f"{at}.jpg"), cv2.resize(view, (640, 480), interpolation=cv2.INTER_AREA)
        )
    for at in range(0, 80, 4):
        # A quarter-size mosaic at twice its size has about as much detail as a phone's photo.
        rows = [np.hstack(views[at + 3 * row :][:3]) for row in range(3)]
        mosaic = cv2.resize(np.vstack(rows), (4000, 3000), interpolation=cv2.INTER_CUBIC)
        cv2.imwrite(str(large / f"{at}.jpg"), mosaic, [cv2.IMWRITE_JPEG_QUALITY, 90])
    return {"0.3": (small, cv2.IMREAD_GRAYSCALE), "12": (large, cv2.IMREAD_REDUCED_GRAYSCALE_4)}


def opencv(folder: Path, mode: int, size: tuple[int, int]) -> None:
    detector = cv2.SIFT.create(FEATURES, contrastThreshold=0.01)
    for path in folder.iterdir():
        grey = cv2.resize(
            np.asarray(cv2.imread(str(path), mode)), size, interpolation=cv2.INTER_AREA
        )
        detector.detectAndCompute(grey, None)


def extraction(bench: Bench, with_peer: bool) -> None:
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as name:
        drone = sorted((bench.folder / "drone").glob("*.jpg"))
        for size, (folder, mode) in test_photos(drone, Path(name)).items():
            each = 1000 / len(list(folder.iterdir()))
            own = seconds(
                partial(visword, "features", folder, "--threads", 1, "--out", f"{name}/x.npz")
            )
            show(f"{size} megapixels, on one thread", own * each, "ms")
            # OpenCV doubles its input, so with half of it, it searches the same scales.
            half = (WORKING_SIZE[0] // 2, WORKING_SIZE[1] // 2)
            for what, given in [
                ("the same pixels", WORKING_SIZE),
                ("the same finest octave", half),
            ]:
                theirs = seconds(partial(opencv, folder, mode, given), 1)
                bench.at_least(
                    f"  OpenCV with {what}, {theirs * each:.0f} ms: faster by", theirs / own, 2
                )


def recall(bench: Bench, with_peer: bool) -> None:
    for photos in labelled(bench.folder):
        with tempfile.TemporaryDirectory() as name:
            stored, queries, index = (
                Path(name, "stored"),
                Path(name, "queries"),
                Path(name, "x.vwindex"),
            )
            for folder, paths in [(stored, photos.stored), (queries, photos.queries)]:
                folder.mkdir()
                for at, path in enumerate(paths):
                    shutil.copy(path, folder / f"{at:04}")
            visword("index", stored, "--out", index)
            own = photos.recall(best(search(index, queries)))
            theirs = both_sides(bench.folder, photos)
            visword("index", theirs[0], "--normalize", "rootsift", "--out", index)
            least = max(
                photos.recall(best(search(index, theirs[1]))),
                72 * photos.name.startswith("gardens"),
            )
            bench.at_least(f"{photos.name}: recall@1 from photos", own, round(least, 1))


def folder_to_pairs(bench: Bench, with_peer: bool) -> None:
    drone = bench.folder / "drone"
    own = seconds(lambda: visword("pairs", drone), 1)
    show("The drone photos to pairs, with training", own, "s")
    if not with_peer:
        return
    with tempfile.TemporaryDirectory() as name:
        folder, database, options = (
            Path(name),
            Path(name, "database.db"),
            pycolmap.FeatureExtractionOptions(),
        )
        options.num_threads, options.sift.max_num_features = colmap.THREADS, FEATURES
        started = time.perf_counter()
        pycolmap.extract_features(database, drone, extraction_options=options)
        extracting = time.perf_counter() - started
        visword("index", database, "--out", folder / "x.vwindex")
        words = colmap.train(database, words_of(folder / "x.vwindex"))
        retrieving = seconds(lambda: colmap.ranked_pairs(database, words, 21), 1)
        show(
            f"COLMAP extracts {json.loads(visword('info', database))['rows']:,} rows",
            extracting,
            "s",
        )
        show("  and pairs them, without training or verification", retrieving, "s")
        bench.at_least("  faster by", (extracting + retrieving) / own, 5)
