"""Jobs with the exact tree, on SIFT, beside fastcluster and faiss k-means."""

import time

import faiss
import fastcluster
import numpy as np
from harness import MIB, NPY, load, npy, scan
from scipy.spatial.distance import pdist

from suite.common import Bench, build, floats, seconds, service, show
from suite.kmeans import faiss_kmeans

FAISS_PASSES = 25


def tree(bench: Bench) -> None:
    rows = bench.rows("sift-100k")[:20_000]
    peer = seconds(lambda: fastcluster.linkage(pdist(rows, "sqeuclidean"), "average"), runs=1)
    ours = build(rows, "threshold=400", runs=3).seconds
    show("pdist + fastcluster, 20,000 rows", peer, "s")
    show("visword, threshold=400", ours, "s")
    bench.at_least("times faster", peer / ours, 60 if bench.avx2 else 100)


def words(bench: Bench) -> None:
    rows = bench.rows("sift-100k")
    ours = build(rows, "words=10000&exact=true", runs=3)
    show("visword, 100,000 rows to 10,000 words", ours.seconds, f"s {ours.stats['seconds']}")
    bench.at_most("its peak memory, MiB", ours.peak_bytes / MIB, 500)
    elapsed, theirs = faiss_kmeans(rows, 10_000)
    show("faiss k-means", elapsed, "s")
    bench.at_least("times faster", elapsed / ours.seconds, 15 if bench.avx2 else 25)
    bench.at_most("test error, against its own", bench.error(ours.words), bench.error(theirs))
    ward = build(rows, "words=10000&exact=true&linkage=ward", runs=2)
    bench.at_most("Ward's time over average linkage's", ward.seconds / ours.seconds, 2)

    with service() as node:
        vocabulary = node.build("words=10000&exact=true", npy(rows))
        recut = seconds(lambda: node.build(f"from={vocabulary}&words=10000&refine=0", None))
        bench.at_most("from= with refine=0, over the first build", recut / ours.seconds, 0.25)
        queries = bench.rows("sift-queries")
        reply = node.expect(200, "POST", f"/vocab/{vocabulary}/nearest", npy(queries), headers=NPY)
        wrong = load(reply)["word"][:, 0] != scan(node.words(vocabulary), queries)
        bench.at_most(f"of {len(queries):,} lookups, those unlike a float64 scan", wrong.sum(), 0)


def million(bench: Bench) -> None:
    rows = bench.million()
    with service() as node:
        started, forecasts = time.perf_counter(), []
        job = node.submit("words=65536&exact=true", npy(rows))
        while job["state"] in ("queued", "running"):
            job = node.get(f"/jobs/{job['id']}?wait=2").json()
            if (job["progress"] or {}).get("eta_seconds"):
                forecasts.append(time.perf_counter() - started + job["progress"]["eta_seconds"])
        ours, peak = time.perf_counter() - started, node.memory("VmHWM")
        show("visword, 1,000,000 rows to 65,536 words", ours, "s")
        show("its test error", bench.error(node.words(job["vocab_id"])))
    bench.at_most("its peak memory, MiB", peak / MIB, 1536)
    for name, share in (("least", 0.0), ("median", 0.5), ("greatest", 1.0)):
        show(f"the {name} total that eta_seconds forecast", np.quantile(forecasts, share), "s")
    # A pass is one search of the words for every row, so a tenth of the rows takes a tenth.
    tenth = seconds(lambda: faiss.knn(floats(rows[:100_000]), floats(rows[-65_536:]), 1), runs=1)
    show("faiss k-means, extrapolated from a tenth of one pass", tenth * 10 * FAISS_PASSES, "s")
    bench.at_least("times faster", tenth * 10 * FAISS_PASSES / ours, 25)
