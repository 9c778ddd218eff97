"""Lookups in the library and in batches over HTTP, beside faiss and pykdtree."""

import json
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

import faiss
import numpy as np
from harness import NPY, Node, Rows, npy
from pykdtree.kdtree import KDTree

from suite.common import Bench, floats, jittered, library, orb, seconds, service, show

SINGLE_QUERIES = 1000


def http_rate(
    node: Node, vocabulary: str, queries: Rows, k: int = 1, as_json: bool = False
) -> float:
    """Through the standard library's client, which adds far less time than requests does."""
    body = json.dumps(queries.tolist()).encode() if as_json else npy(queries)
    connection = HTTPConnection(urlsplit(node.url).netloc)

    def post() -> None:
        connection.request(
            "POST", f"/vocab/{vocabulary}/nearest?k={k}", body, {} if as_json else NPY
        )
        reply = connection.getresponse()
        assert reply.read() and reply.status == 200

    return len(queries) / seconds(post, runs=20 if len(queries) <= 20_000 else 5)


def faiss_index(description: str, words: Rows) -> Any:
    index = faiss.index_factory(words.shape[1], description)
    index.train(floats(words))
    index.add(floats(words))
    return index


def batch_rate(index: Any, queries: Rows) -> float:
    return len(queries) / seconds(lambda: index.search(queries, 1), runs=2)


def single_seconds(search: Callable[[Rows, int], object], queries: Rows, runs: int = 2) -> float:
    """On one thread, which is faster for one query than two are."""
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    rows = list(queries[:SINGLE_QUERIES, None])

    def ask() -> None:
        for row in rows:
            search(row, 1)

    elapsed = seconds(ask, runs)
    faiss.omp_set_num_threads(threads)
    return elapsed / SINGLE_QUERIES


def sift(bench: Bench) -> None:
    queries = bench.rows("sift-queries")
    for count in (10_000, 65_536):
        words = bench.sift_words(count)
        peers = {
            name: faiss_index(name, words) for name in ("Flat", "PCA128,FlatL2Panorama8", "HNSW32")
        }
        peers["HNSW32"].hnsw.efSearch = 32
        rates = [batch_rate(index, floats(queries)) for index in peers.values()]
        singles = [single_seconds(index.search, floats(queries)) for index in peers.values()]
        for name, rate, single in zip(peers, rates, singles, strict=True):
            show(f"{count:,} words: faiss {name}", rate, f"a second; {single * 1e6:.0f} µs alone")
        ours = library(words, queries)
        with service() as node:
            vocabulary = node.import_words(words)
            rate = http_rate(node, vocabulary, queries)
            node.kill()
            node.start()
            first = partial(
                node.get, f"/vocab/{vocabulary}/nearest?vector={','.join(map(str, queries[0]))}"
            )
            cold = seconds(first, runs=1)
        show(
            "visword over HTTP",
            rate,
            f"a second; {ours['single'] * 1e6:.1f} µs alone, in the library",
        )
        bench.at_least("batches, over the faster exact index", rate / max(rates[:2]), 8)
        bench.at_least("batches, over HNSW", rate / rates[2], 3)
        bench.at_least(
            "one query, over the faster exact index", min(singles[:2]) / ours["single"], 3
        )
        bench.at_most("seconds to build the index", ours["build"], 2)
        bench.at_most("seconds to the first answer after a restart", cold, 0.2)


def poses(bench: Bench) -> None:
    words, queries = bench.rows("poses"), bench.rows("poses-queries")
    tree = KDTree(words)
    peer = len(queries) / seconds(lambda: tree.query(queries), runs=20)
    ours = library(words, queries, "--scan")
    with service() as node:
        vocabulary = node.import_words(words)
        rate = http_rate(node, vocabulary, queries)
        long_rate = http_rate(node, vocabulary, np.tile(queries, (20, 1)))
    show("pykdtree", peer, "a second")
    show("visword in the library", 1 / ours["batch"], "a second")
    show("visword over HTTP", rate, f"a second; {long_rate:,.0f} in batches 20 times as long")
    bench.at_least("the library over pykdtree", 1 / ours["batch"] / peer, 2)
    bench.at_least("HTTP over pykdtree", rate / peer, 1.5)
    bench.at_least("a batch over a scalar full search", ours["scan"] / ours["batch"], 1000)
    show("one query, on one thread, over a scalar full search", ours["scan"] / ours["single"])


def others(bench: Bench) -> None:
    words, queries = np.split(
        floats(np.random.default_rng(0).standard_normal((15_000, 256))), [10_000]
    )
    binary = faiss.IndexBinaryFlat(256)
    binary.add(orb()[:10_000])
    with service() as node:
        rate = http_rate(node, node.import_words(words), queries)
        show("10,000 isotropic words of 256 columns, over HTTP", rate, "a second")
        bench.at_least("over faiss Flat", rate / batch_rate(faiss_index("Flat", words), queries), 1)
        rate = http_rate(node, node.import_words(orb()[:10_000], "metric=hamming"), orb()[-20_000:])
        show("10,000 ORB words, over HTTP", rate, "a second")
        bench.at_least("over faiss IndexBinaryFlat", rate / batch_rate(binary, orb()[-20_000:]), 2)


def sizes(bench: Bench) -> None:
    queries, million = bench.rows("sift-queries"), jittered(bench.rows("sift-1m"), 0)
    with service() as node:
        vocabulary = node.import_words(bench.sift_words(10_000))
        for k in (1, 10, 100):
            show(f"10,000 words, k={k}", http_rate(node, vocabulary, queries, k), "a second")
        show("JSON both ways", http_rate(node, vocabulary, queries, as_json=True), "a second")
        for count in (10, 1000):
            show(f"batches of {count:,}", http_rate(node, vocabulary, queries[:count]), "a second")
        for words in (bench.sift_words(64), bench.sift_words(1000), million):
            asked = queries[: 5000 if words is million else None]
            rate, peer = (
                http_rate(node, node.import_words(words), asked),
                faiss_index("Flat", words),
            )
            show(
                f"{len(words):,} words",
                rate,
                f"a second; faiss Flat {batch_rate(peer, floats(asked[:2000])):,.0f}",
            )


def work(bench: Bench) -> None:
    """What a query reads, under each transform."""
    steps = np.random.default_rng(0).standard_normal((41_000, 256)) / np.arange(1, 257) ** 1.5
    waves = floats(steps @ np.cos(np.outer(np.arange(256), np.arange(256) + 0.5) * np.pi / 256))
    data = {
        "poses": (bench.rows("poses"), bench.rows("poses-queries")),
        "autocorrelated": (waves[:36_000], waves[36_000:]),
    }
    print("| Words | Transform | Balls | Coordinates a ball | Coarse | Fine | Distances | µs |")
    for name, (words, queries) in data.items():
        for transform in ("pca", "haar", "none"):
            done = library(words, queries, "--transform", transform)
            counts = [
                done["balls"],
                done["ball_coordinates"] / done["balls"],
                done["coarse_points"],
            ]
            counts += [done["fine_points"], done["distances"], done["single"] * 1e6]
            print(f"| {name} | {transform} | {' | '.join(f'{count:,.1f}' for count in counts)} |")
