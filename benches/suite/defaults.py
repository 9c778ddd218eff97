"""The default build, beside the fastest k-means."""

from collections.abc import Iterator

import numpy as np
from harness import Rows, rootsift
from visword import Vocabulary

from suite.common import (
    Bench,
    build,
    build_in_library,
    floats,
    held_out_error,
    jittered,
    orb,
    show,
    widened,
)
from suite.kmeans import faiss_kmeans, super_kmeans


def many_words(bench: Bench) -> None:
    for rows, count, lower in ((bench.rows("sift-100k"), 10_000, 3), (bench.million(), 65_536, 2)):
        peer, theirs = super_kmeans(rows, count, hierarchical=True)
        ours, words = build_in_library(rows, f"words={count}")
        served = build(rows, f"words={count}", runs=3)
        errors = [bench.error(theirs)]
        if count <= 10_000:
            errors.append(
                bench.error(super_kmeans(rows, count, hierarchical=False, sampling_fraction=1.0)[1])
            )
        show(
            f"{len(rows):,} rows to {count:,} words: hierarchical SuperKMeans",
            peer,
            f"s; errors {errors}",
        )
        show("visword in the library", ours, f"s; error {bench.error(words):,.0f}")
        show("visword over HTTP", served.seconds, f"s {served.stats['seconds']}")
        bench.at_least("times faster in the library", peer / ours, 2)
        bench.at_least("percent less error", 100 * (1 - bench.error(words) / min(errors)), lower)
    bench.at_least("times faster over HTTP", peer / served.seconds, 1.5)


def few_words(bench: Bench) -> None:
    for rows in (bench.rows("sift-100k"), bench.million()):
        for count in (64, 256, 1000):
            peer, theirs = faiss_kmeans(rows, count, runs=3 if count < 1000 else 1)
            ours, words = build_in_library(rows, f"words={count}")
            show(f"{len(rows):,} rows to {count:,} words: faiss {peer:.3g} s; visword", ours, "s")
            bench.at_least("times faster", peer / ours, 1)
            bench.at_least(
                "percent less error", 100 * (1 - bench.error(words) / bench.error(theirs)), 0
            )


def few_words_fastest_peer(bench: Bench) -> None:
    """Hierarchical SuperKMeans gives up some error for speed, and all the more with few words."""
    rows = bench.rows("sift-100k")
    for count in (64, 256, 1000):
        ours, words = build_in_library(rows, f"words={count}")
        for kind in ("flat", "hierarchical"):
            peer, theirs = super_kmeans(rows, count, hierarchical=kind != "flat")
            show(f"{count:,} words: {kind} SuperKMeans {peer:.3g} s; visword", ours, "s")
            show("percent less error", 100 * (1 - bench.error(words) / bench.error(theirs)))


def wide_rows(bench: Bench) -> None:
    rows, held_out = (widened(bench.rows(name), 768) for name in ("sift-100k", "sift-test"))
    peer, theirs = super_kmeans(rows, 10_000, hierarchical=True)
    ours, words = build_in_library(rows)
    show(f"100,000 rows of 768 columns: hierarchical SuperKMeans {peer:.3g} s; visword", ours, "s")
    bench.at_least("times faster", peer / ours, 1.5)
    ratio = held_out_error(words, held_out) / held_out_error(theirs, held_out)
    bench.at_least("percent less error", 100 * (1 - ratio), 0)
    show("100,000 ORB rows", build_in_library(orb()[:100_000], "metric=hamming")[0], "s")


def shapes(sift: Rows) -> Iterator[tuple[str, Rows, int]]:
    """Each has 30,000 rows to train on, and more to test on."""
    random = np.random.default_rng(1)

    def blobs(dim: int, count: int, spacing: float, unevenness: float) -> Rows:
        shares = np.exp(random.standard_normal(count) * unevenness)
        centres = random.standard_normal((count, dim)) * spacing
        chosen = random.choice(count, 50_000, p=shares / shares.sum())
        return np.asarray(centres[chosen] + random.standard_normal((50_000, dim)))

    for count in (300, 3000):
        yield "RootSIFT", rootsift(sift[:50_000]), count
        for dim in (1, 3, 32):
            yield f"Gaussian, {dim} columns", random.standard_normal((80_000, dim)), count
    radii = np.exp(random.standard_normal((80_000, 1)) * 0.7)
    yield "a dense core, 16 columns", random.standard_normal((80_000, 16)) * radii, 1000
    for dim, spacing in ((2, 100), (16, 3), (128, 1)):
        yield f"300 uneven blobs, {dim} columns", blobs(dim, 300, spacing, 1), 300
        yield f"3,000 blobs of ten rows, {dim} columns", blobs(dim, 3000, spacing, 0), 3000


def quality(bench: Bench) -> None:
    """How much more held-out error the default build has than the exact one, in percent."""
    for name, rows, count in shapes(bench.rows("sift-100k")):
        trained, held_out = np.split(floats(rows), [30_000])
        default, exact = (
            held_out_error(Vocabulary.build(trained, words=count, exact=exact).words, held_out)
            for exact in (None, True)
        )
        bench.at_most(f"{name}, {count:,} words", 100 * (default / exact - 1), 1)


def serial_share(bench: Bench) -> None:
    """By Amdahl's law, two threads take (1 + share) / 2 of the time of one."""
    one, two = (build_in_library(bench.million(), threads=threads)[0] for threads in (1, 2))
    show(f"a million rows: {one:.3g} s on one thread, and on two", two, "s")
    bench.at_most("the share that runs on one thread", 2 * two / one - 1, 0.1)


def ten_million(bench: Bench) -> None:
    rows = bench.rows("sift-1m")
    one = build(rows, runs=2)
    rows = np.concatenate([jittered(rows, seed) for seed in range(10)])
    ten = build(rows)
    show("10,000,000 rows over HTTP", ten.seconds, f"s {ten.stats['seconds']}")
    show("over the time of 1,000,000", ten.seconds / one.seconds)
    bench.at_most("peak memory over the upload", ten.peak_bytes / rows.nbytes, 4)
