"""Write the benchmarks' inputs, from any folder of photos that yields a million SIFT rows."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from harness import Rows
from suite.common import floats, leading_axes, photos

PATCH = 32


def sift(images: Iterable[Rows], count: int) -> Rows:
    detector = cv2.SIFT.create(contrastThreshold=0.02)
    found = (detector.compute(image, detector.detect(image))[1] for image in images)
    rows = np.concatenate([rows for rows in found if rows is not None]).astype(np.uint8)
    if len(rows) < count:
        raise SystemExit(f"the photos yield {len(rows):,} rows; {count:,} are needed")
    return np.random.default_rng(0).permutation(rows)[:count]


def poses() -> tuple[Rows, Rows]:
    """100 patches at every degree of a turn, and noisy views at random angles, on 35 axes."""
    random, sources = np.random.default_rng(0), list(photos())
    spots = [
        (photo, random.uniform(PATCH, min(photo.shape) - PATCH, 2))
        for photo in (sources * 10)[:100]
    ]

    def view(spot: int, angle: float) -> Rows:
        photo, centre = spots[spot]
        turn = floats(cv2.getRotationMatrix2D(tuple(centre), angle, 1))
        turn[:, 2] += PATCH / 2 - centre
        patch = floats(cv2.warpAffine(photo, turn, (PATCH, PATCH))).ravel()
        return np.asarray(patch / np.linalg.norm(patch))

    words = [view(spot, angle) for spot in range(100) for angle in range(360)]
    queries = [view(int(random.integers(100)), random.uniform(0, 360)) for _ in range(5000)]
    noisy = queries + random.normal(0, 5e-4, np.shape(queries))
    both = leading_axes(np.concatenate([words, noisy]), 35)
    return both[: len(words)], both[len(words) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    paths = (
        path for path in sorted(arguments.photos.rglob("*")) if path.suffix in (".jpg", ".png")
    )
    rows = sift(
        (np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths), 1_000_000
    )
    arrays = {"sift-1m": rows, "sift-100k": rows[:100_000], "sift-test": rows[-10_000:]}
    arrays["sift-queries"] = sift(photos(), 20_000)
    arrays["poses"], arrays["poses-queries"] = poses()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(arguments.out / f"{name}.npy", array)


if __name__ == "__main__":
    main()
