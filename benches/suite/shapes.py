"""Jobs on inputs that are not plain SIFT: hard shapes, other widths, and their memory."""

import json
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing

import numpy as np
from harness import MIB, ROOT, Node, Rows, npy, rootsift

from suite.common import Bench, build, floats, jittered, leading_axes, orb, show, widened

EXACT = "exact=true"


def shapes(sift: Rows) -> Iterator[tuple[str, Rows]]:
    count, random = len(sift), np.random.default_rng(0)
    index = np.arange(count)[:, None]
    normal = random.standard_normal((count, 128))
    yield "a quarter of the rows identical", np.where(index % 4 == 0, sift[0], sift)
    yield "Gaussian, 128 columns", normal
    yield "random bits, 128 columns", normal > 0
    yield "a hub in a sphere", normal / np.linalg.norm(normal, axis=1)[:, None] * (index > 0)
    yield "one huge outlier", np.where(index == 0, 1e9, sift)
    yield "a dense core", normal * np.exp(random.standard_normal((count, 1)))
    yield "a sorted, evenly spaced line", index * np.ones(128)
    yield "two tight blobs", normal / 100 + index % 2 * 1000
    yield "a geometric line", np.exp(index * 60 / count) * np.ones(8)
    yield "a common offset of 1,000,000", sift + 1e6
    yield from ((f"Gaussian, {dim} columns", normal[:, :dim]) for dim in (1, 2, 3))
    yield "a grid", np.hstack(np.divmod(index, int(count**0.5)))


def hard_shapes(bench: Bench) -> None:
    for count in (20_000, 100_000):
        sift = bench.rows("sift-100k")[:count]
        base = build(sift, EXACT, runs=2).seconds
        show(f"{count:,} SIFT rows, exactly; below, times as long", base, "s")
        for name, rows in shapes(sift):
            bench.at_most(name, build(floats(rows), EXACT).seconds / base, 5)
    decades = 10 ** np.random.default_rng(0).uniform(-30, 30, (20_000, 1))
    for name, rows in (
        ("1,000 one-hot rows", np.eye(1000)),
        ("one column over 60 decades", decades),
    ):
        ours, plain = (
            build(floats(rows), options, runs=2).seconds
            for options in (EXACT, "algorithm=plain-chain")
        )
        bench.at_most(f"{name}: {ours:.3g} s, over plain-chain's time", ours / plain, 1)


def widths(bench: Bench) -> None:
    sift = bench.rows("sift-100k")
    inputs = [("SIFT", sift, ""), ("RootSIFT floats", rootsift(sift), "")]
    inputs += [
        (f"their {dim} leading axes", leading_axes(rootsift(sift), dim), "") for dim in (36, 64)
    ]
    inputs += [(f"{dim} columns", widened(sift, dim), "") for dim in (256, 768)]
    for name, rows, options in [*inputs, ("ORB", orb()[: len(sift)], "&metric=hamming")]:
        default, exact = (
            build(rows, f"exact={exact}{options}").seconds for exact in ("false", "true")
        )
        show(f"100,000 rows, {name}", default, f"s; {exact:.3g} s with exact=true")
    for count in (100, 1000, 10_000):
        show(f"{count:,} SIFT rows", build(sift[:count], runs=3).seconds, "s")


def near_duplicates(rows: Rows, copies: int) -> Rows:
    """Rows in tight groups, which all merge at once and leave the most means."""
    return jittered(np.repeat(rows[: len(rows) // copies], copies, axis=0), 0)


def named_images(count: int) -> bytes:
    """Images of two short rows each, under long names."""
    rows = np.random.default_rng(0).integers(0, 256, (count, 2, 4)).tolist()
    images = [{"name": f"{at:0>500}", "descriptors": own} for at, own in enumerate(rows)]
    return json.dumps(images).encode()


def memory_cases(bench: Bench) -> Iterator[tuple[str, bytes, str]]:
    sift, million = bench.rows("sift-100k"), bench.rows("sift-1m")
    random = np.random.default_rng(0)
    wide_bytes = random.integers(0, 256, (20_000, 1024), np.uint8)
    for name, rows, options in [
        ("SIFT", sift, ""),
        ("SIFT, exact", sift, EXACT),
        ("SIFT, exact, rootsift, Ward", sift, f"{EXACT}&normalize=rootsift&linkage=ward"),
        ("SIFT, exact, cosine", sift, f"{EXACT}&metric=cosine"),
        ("SIFT, cosine", sift, "metric=cosine"),
        ("SIFT in pairs", near_duplicates(sift, 2), ""),
        ("SIFT, a word for each row", sift, "words=90000"),
        ("768 columns, exact", widened(sift[:40_000], 768), EXACT),
        ("768 columns", widened(sift, 768), ""),
        ("1,024 byte columns in pairs, exact", near_duplicates(wide_bytes, 2), EXACT),
        ("1,024 byte columns in pairs", near_duplicates(wide_bytes, 2), "exact=false"),
        ("600 x 65,536", random.integers(0, 256, (600, 65_536), np.uint8), ""),
        ("2,000 x 8,192", random.integers(0, 256, (2000, 8192), np.uint8), "exact=false"),
        ("3 columns, exact", leading_axes(floats(million[:500_000]), 3), EXACT),
        ("3 columns", leading_axes(floats(million), 3), ""),
        ("64 columns", leading_axes(floats(million[:500_000]), 64), ""),
        ("ORB, exact", orb()[:100_000], f"{EXACT}&metric=hamming"),
        ("ORB", orb(), "metric=hamming"),
        ("every row a word", sift, "threshold=0"),
        ("every row a word, refined", widened(sift[:30_000], 768), "threshold=0&refine=1"),
        ("a threshold on a small sample", million, "threshold=300&sample=10000"),
        ("a million", million, ""),
        ("a million, rootsift", million, "normalize=rootsift"),
        ("a million, sampled", million, "sample=200000&normalize=rootsift"),
    ]:
        yield name, npy(rows), options
    yield "200,000 images with long names", named_images(200_000), "words=100"


def job_memory(body: bytes, options: str) -> tuple[int, int]:
    """What a job on stored rows reserves, and the most that it adds to an idle process."""
    with tempfile.TemporaryDirectory() as folder:
        # The upload goes to an earlier process, since decoding has a reservation of its own.
        with Node("--data-dir", folder) as node:
            dataset = node.expect(201, "POST", "/datasets").json()["id"]
            node.expect(201, "PUT", f"/datasets/{dataset}/parts/all", body)
        with Node("--data-dir", folder) as node:
            # A first job pages in the program's code.
            node.build("exact=false", (ROOT / "samples/photos.npz").read_bytes())
            idle = node.memory("VmRSS")
            job = node.ended(node.submit(f"dataset={dataset}&{options}", None))
            assert job["state"] == "succeeded", job
            peak = node.memory("VmHWM") - idle
        with closing(sqlite3.connect(f"{folder}/visword.db")) as database:
            query = "SELECT memory FROM jobs WHERE id = ?"
            return database.execute(query, [job["id"]]).fetchone()[0], peak


def memory(bench: Bench) -> None:
    """The estimate that admits a job must cover its peak, and not be many times as high."""
    for name, body, options in memory_cases(bench):
        estimate, peak = job_memory(body, options)
        what = f"{name}: {estimate / MIB:.0f} MiB estimated, over {peak / MIB:.0f}"
        bench.judge(what, estimate / peak, "from 1 to 4", 1 <= estimate / peak <= 4)
