"""Builds from datasets of five times the memory limit, and counts the queries that many parts cost."""

import argparse
import json
import os
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from common import MIB, NPY, Node, load, npy, sift_like

HEADROOM = 128 * MIB


def check_five_times_the_limit(limit, make_part, options=""):
    with tempfile.TemporaryDirectory() as folder:
        # The first part is itself larger than the limit, so it is uploaded under a higher one.
        with Node("--data-dir", folder) as node:
            dataset = node.expect(201, "POST", "/datasets").json()["id"]
            small = make_part(0)
            large = np.tile(small, (2 * limit // small.nbytes, 1))
            node.expect(201, "PUT", f"/datasets/{dataset}/parts/large", npy(large))
        with Node("--data-dir", folder, "--memory-limit", limit) as node:
            for seed in range(3 * limit // small.nbytes + 2):
                last = make_part(seed)
                node.expect(201, "PUT", f"/datasets/{dataset}/parts/small-{seed:04}", npy(last))
            stored = node.get(f"/datasets/{dataset}?parts=false").json()
            assert stored["stored_bytes"] > 5 * limit

            vocabulary = node.build(f"dataset={dataset}&{options}", None)
            info = node.get(f"/vocab/{vocabulary}").json()
            assert any("to fit in memory" in note for note in info["input"]["notes"]), info
            labels = load(node.get(f"/vocab/{vocabulary}/labels"))
            route = f"/vocab/{vocabulary}/nearest"
            nearest = load(node.expect(200, "POST", route, npy(last), headers=NPY))["word"][:, 0]
            assert len(labels) == stored["rows"] and (labels[-len(last) :] == nearest).all()
            node.build(f"from={vocabulary}&words=100", None)
            peak = node.memory("VmHWM")
    print(
        f"{stored['rows']:,} x {stored['dim']} in {stored['stored_bytes'] // MIB} MiB under a limit "
        f"of {limit // MIB}: {info['words']:,} words from {info['options']['sample']:,} rows, "
        f"peak {peak // MIB} MiB"
    )
    assert peak < limit + HEADROOM


@contextmanager
def counting(node, costs, step):
    """Counts the statements on parts and their files, and the records that they return or change."""
    with open(node.log.name) as log:
        log.seek(0, os.SEEK_END)
        yield
        lines = log.readlines()
    costs[step] = Counter()
    for line in lines:
        event = json.loads(line)
        statement = event.get("db.statement", "") + event.get("summary", "")
        if any(table in statement for table in ("parts", "holds", "_sizes")):
            # SQLite reports the last change again after a query that only reads.
            changed = 0 if statement.split()[0] == "SELECT" else event["rows_affected"]
            costs[step].update(queries=1, records=max(event["rows_returned"], changed))


def costs_of(parts):
    costs, logging = {}, {"RUST_LOG": "visword=info,sqlx::query=debug"}
    with (
        tempfile.TemporaryDirectory() as folder,
        Node("--data-dir", folder, "--log-format", "json", env=logging) as node,
    ):
        dataset = node.expect(201, "POST", "/datasets").headers["Location"]

        def add(number):
            node.expect(201, "PUT", f"{dataset}/parts/{number}", f"{number}\n")

        with counting(node, {}, "filling"), ThreadPoolExecutor(4) as pool:
            list(pool.map(add, range(1, parts)))
        with counting(node, costs, "adding one"):
            add(0)
        with counting(node, costs, "listing a page"):
            assert len(node.get(f"{dataset}/parts?limit=50&after=2").json()["items"]) == 50
        with counting(node, costs, "building"):
            vocabulary = node.build(f"dataset={dataset.split('/')[-1]}&words=2", None)
        assert node.get(f"/vocab/{vocabulary}").json()["input"]["images"] == parts
        node.kill()
        with counting(node, costs, "sweeping"):
            node.start()
        with counting(node, costs, "deleting"):
            node.expect(204, "DELETE", dataset)
            node.expect(204, "DELETE", f"/vocab/{vocabulary}")
    return costs


def check_many_parts(many):
    few, costs = costs_of(100), costs_of(many)
    for step, cost in costs.items():
        print(
            f"{step}, with 100 and {many:,} parts: {few[step]['queries']} and {cost['queries']} "
            f"queries, {few[step]['records']:,} and {cost['records']:,} records"
        )
        assert cost["queries"] > 0
        if step in ("adding one", "listing a page"):
            assert cost == few[step]
        else:
            assert cost["records"] / many <= few[step]["records"] / 100
            assert cost["queries"] <= few[step]["queries"] + many / 100


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, default=64, help="the memory limit, in MiB")
    parser.add_argument("--parts", type=int, default=3000)
    arguments = parser.parse_args()
    limit = arguments.limit * MIB

    def floats(seed):
        return np.random.default_rng(seed).random((2000, 512), np.float32)

    def bits(seed):
        return np.random.default_rng(seed).integers(0, 256, (100_000, 32), np.uint8)

    check_five_times_the_limit(limit, lambda seed: sift_like(30_000, seed))
    check_five_times_the_limit(limit, floats)
    check_five_times_the_limit(limit, bits, "metric=hamming")
    check_many_parts(arguments.parts)
