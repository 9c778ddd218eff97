"""Data, timing and reporting for every section."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import cv2
import faiss
import numpy as np
from harness import BINARY, ROOT, Json, Node, Rows, npy, rootsift
from visword import Vocabulary


@dataclass
class Build:
    seconds: float
    peak_bytes: int
    words: Rows
    stats: Json


class Bench:
    def __init__(self, folder: Path, avx2: bool, baseline: Path | None) -> None:
        self.folder = folder
        self.avx2 = avx2
        self.baseline = baseline
        self.misses = 0
        self.vocabularies: dict[int, Rows] = {}

    def rows(self, name: str) -> Rows:
        return np.asarray(np.load(self.folder / f"{name}.npy"))

    def sift_words(self, count: int) -> Rows:
        if count not in self.vocabularies:
            source = "sift-100k" if count <= 10_000 else "sift-1m"
            self.vocabularies[count] = Vocabulary.build(self.rows(source), words=count).words
        return self.vocabularies[count]

    def million(self) -> Rows:
        """The million rows, with those that are also test rows swapped for jittered earlier ones."""
        rows, count = self.rows("sift-1m"), len(self.rows("sift-test"))
        return np.concatenate([rows[:-count], jittered(rows[:count], 0)])

    def error(self, words: Rows) -> float:
        return held_out_error(words, self.rows("sift-test"))

    def at_least(self, what: str, value: float, target: float) -> None:
        self.judge(what, value, f"at least {target:,g}", value >= target)

    def at_most(self, what: str, value: float, target: float) -> None:
        self.judge(what, value, f"at most {target:,g}", value <= target)

    def judge(self, what: str, value: float, target: str, met: bool) -> None:
        self.misses += not met
        show(what, value, f"({target}){'' if met else '  MISSED'}")


def show(what: str, value: float, unit: str = "") -> None:
    number = f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    print(f"{what:<68}{number:>12} {unit}", flush=True)


def floats(rows: Rows) -> Rows:
    return np.ascontiguousarray(rows, np.float32)


def jittered(rows: Rows, seed: int) -> Rows:
    noise = np.random.default_rng(seed).integers(-12, 13, rows.shape, np.int16)
    return np.asarray(np.clip(rows + noise, 0, 255), np.uint8)


def widened(rows: Rows, dim: int) -> Rows:
    """Random rectified features of SIFT rows: of full rank, with a decaying spectrum."""
    weights = np.random.default_rng(0).standard_normal((rows.shape[1], dim), np.float32)
    return floats(np.maximum(rootsift(rows) @ weights - 0.3, 0))


def held_out_error(words: Rows, rows: Rows) -> float:
    """The mean squared distance from rows to their nearest words."""
    return float(faiss.knn(floats(rows), floats(words), 1)[0].mean())


def seconds(work: Callable[[], object], runs: int = 3) -> float:
    """The best of a few runs."""
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


@contextmanager
def service(*flags: str, binary: Path | str = BINARY) -> Iterator[Node]:
    """The service with its default storage: SQLite and files, on disk."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Node("--data-dir", folder, *flags, binary=binary) as node,
    ):
        yield node


def build(rows: Rows, options: str = "", runs: int = 1, binary: Path | str = BINARY) -> Build:
    """A whole job from POST to `succeeded`, in a fresh process each time; the best of `runs`."""
    body, builds = npy(rows), []
    for _ in range(runs):
        with service(binary=binary) as node:
            started = time.perf_counter()
            vocabulary = node.build(options, body)
            elapsed, peak = time.perf_counter() - started, node.memory("VmHWM")
            stats = node.get(f"/vocab/{vocabulary}").json()["stats"]
            builds.append(Build(elapsed, peak, node.words(vocabulary), stats))
    return min(builds, key=lambda done: done.seconds)


def build_in_library(rows: Rows, options: str = "", threads: int = 2) -> tuple[float, Rows]:
    """The best time and the words of a build, from rows in memory to an indexed vocabulary."""
    with tempfile.TemporaryDirectory() as folder:
        source, words = f"{folder}/rows.npy", f"{folder}/words.npy"
        np.save(source, rows)
        command = [library_program(), source, "--build", options, "--out", words]
        said = subprocess.check_output(
            command, env=os.environ | {"RAYON_NUM_THREADS": str(threads)}
        )
        return float(said), np.load(words)


@cache
def library_program(name: str = "library") -> str:
    command = ["cargo", "bench", "--no-run", "--bench", name, "--message-format", "json"]
    said = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    artifacts = (json.loads(line) for line in said.splitlines())
    return str(
        next(a["executable"] for a in artifacts if a.get("target", {}).get("kind") == ["bench"])
    )


def library(words: Rows, queries: Rows, *flags: str) -> Json:
    """Times and work counts of lookups through the Rust library."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/words.npy", f"{folder}/queries.npy"]
        np.save(paths[0], words)
        np.save(paths[1], queries)
        return dict(json.loads(subprocess.check_output([library_program(), *paths, *flags])))


def photos() -> Iterator[Rows]:
    """scikit-image's bundled photos, in grey."""
    names = "astronaut brick camera chelsea coffee coins grass gravel ihc motorcycle_left text"
    for name in names.split():
        encoded = np.frombuffer((files("skimage.data") / f"{name}.png").read_bytes(), np.uint8)
        yield np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))


@cache
def orb() -> Rows:
    """Some 190,000 real ORB rows, shuffled."""
    detector = cv2.ORB.create(20_000, fastThreshold=5)
    enlarged = (cv2.resize(photo, None, fx=2, fy=2) for photo in photos())
    rows = np.concatenate(
        [detector.compute(photo, detector.detect(photo))[1] for photo in enlarged]
    )
    return np.random.default_rng(0).permutation(rows)


def leading_axes(rows: Rows, count: int) -> Rows:
    centred = rows - rows.mean(axis=0)
    return floats(centred @ np.linalg.eigh(centred.T @ centred)[1][:, : -count - 1 : -1])
