"""The labelled photo sets, and OpenCV's features of them."""

import io
import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from harness import BINARY, Json, Rows

LONGEST_SIDE = 1024
Features = dict[str, tuple[Rows, Rows]]


@dataclass
class Labelled:
    name: str
    stored: list[Path]
    queries: list[Path]
    right: Rows  # Whether each stored photo is a right answer to each query.

    def recall(self, best: Iterable[str | None]) -> float:
        """The percentage of queries whose best image, named by its number, is right."""
        hits = [
            name is not None and row[int(name)] for row, name in zip(self.right, best, strict=True)
        ]
        return 100 * float(np.mean(hits))


def gardens_point(root: Path, *walks: str) -> Labelled:
    def walk(name: str) -> list[Path]:
        return sorted((root / "GardensPointWalking" / name).glob("*.jpg"))

    stored, queries = walk("day_right"), [path for name in walks for path in walk(name)]
    frames = np.arange(len(stored))
    right = abs(np.tile(frames, len(walks))[:, None] - frames) <= 2
    return Labelled(f"gardens-point-{len(walks)}", stored, queries, right)


def london(root: Path) -> Labelled:
    folder = root / "data02"
    lists = [
        json.loads((folder / side / f"{side}_lite.json").read_text())
        for side in ("database", "query")
    ]
    stored, queries = ([folder / path for path in side["im_paths"]] for side in lists)
    there, here = (np.array(side["loc"])[:, :2] for side in lists)
    return Labelled("london", stored, queries, np.linalg.norm(here[:, None] - there, axis=2) <= 25)


def grocery(root: Path) -> Labelled:
    stored, queries = (
        sorted((root / "dataset" / side / "Packages").rglob("*.jpg")) for side in ("train", "test")
    )
    there, here = (np.array([path.parent.name for path in side]) for side in (stored, queries))
    return Labelled("grocery", stored, queries, here[:, None] == there)


def labelled(root: Path) -> list[Labelled]:
    return [gardens_point(root, "day_left", "night_right"), london(root), grocery(root)]


def unrelated(root: Path) -> list[Path]:
    return sorted((root / "unrelated").glob("*.JPEG"))


def describe(path: Path, kind: str) -> tuple[Rows, Rows]:
    grey = np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))
    if (scale := LONGEST_SIDE / max(grey.shape)) < 1:
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    detector = cv2.SIFT.create() if kind == "sift" else cv2.ORB.create(1000)
    points, rows = detector.detectAndCompute(grey, None)
    frames = [(*point.pt, point.size, np.deg2rad(point.angle)) for point in points]
    rows = np.asarray(rows if points else [], np.uint8).reshape(-1, detector.descriptorSize())
    return rows, np.array(frames, np.float32).reshape(-1, 4)


def archive(features: Features) -> bytes:
    out = io.BytesIO()
    arrays: dict[str, Rows] = {}
    for name, (rows, keypoints) in features.items():
        arrays |= {f"{name}/descriptors": rows, f"{name}/keypoints": keypoints}
    np.savez(out, allow_pickle=False, **arrays)
    return out.getvalue()


def save(features: Features, file: Path) -> Path:
    file.write_bytes(archive(features))
    return file


def load(file: Path) -> Features:
    with np.load(file) as arrays:
        names = dict.fromkeys(key.rpartition("/")[0] for key in arrays)
        return {
            name: (arrays[f"{name}/descriptors"], arrays[f"{name}/keypoints"]) for name in names
        }


def features(root: Path, name: str, paths: list[Path], kind: str = "sift") -> Path:
    """An archive of the photos' features, each named by its number."""
    file = root / f"{name}.{kind}.npz"
    if not file.exists():
        save({f"{at:04}": describe(path, kind) for at, path in enumerate(paths)}, file)
    return file


def both_sides(root: Path, photos: Labelled, kind: str = "sift") -> tuple[Path, Path]:
    stored = features(root, f"{photos.name}-stored", photos.stored, kind)
    return stored, features(root, f"{photos.name}-queries", photos.queries, kind)


def visword(*arguments: object) -> bytes:
    return subprocess.check_output([BINARY, *map(str, arguments), "--quiet"])


def search(index: Path, queries: Path, *flags: object) -> list[list[Json]]:
    return [
        query["matches"]
        for query in json.loads(visword("search", index, queries, *flags))["queries"]
    ]


def best(matches: list[list[Json]]) -> list[str | None]:
    return [found[0]["image"] if found else None for found in matches]
