"""Single lookups over HTTP under wrk, alone and while a build runs."""

import json
import subprocess
import tempfile

from harness import Node, npy

from suite.common import Bench, service, show

SCRIPT = """
local paths, requests, sent = {%s}, {}, 0
function init() for at, path in ipairs(paths) do requests[at] = wrk.format("GET", path) end end
function request() sent = sent + 1; return requests[sent %% #requests + 1] end
function done(summary, latency)
  print(summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3,
        latency:percentile(99) / 1e3, summary.errors.status)
end
"""


def wrk(node: Node, paths: list[str]) -> tuple[float, float, float]:
    """Requests a second, and the median and 99th percentile in milliseconds."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        print(SCRIPT % ",".join(map(json.dumps, paths)), file=script, flush=True)
        said = subprocess.check_output(["wrk", "-t1", "-c16", "-d5s", "-s", script.name, node.url])
    rate, median, tail, failures = map(float, said.splitlines()[-1].split())
    assert failures == 0, said
    return rate, median, tail


def single_queries(bench: Bench) -> None:
    words = bench.sift_words(10_000)
    with service() as node:
        vocabulary = node.import_words(words)
        vectors = (",".join(map(str, query)) for query in bench.rows("sift-queries")[:5000])
        paths = [f"/vocab/{vocabulary}/nearest?vector={vector}" for vector in vectors]
        health = wrk(node, ["/healthz"])[0]
        rate, median, tail = wrk(node, paths)
        show("GET /healthz", health, "a second")
        show("GET /nearest", rate, f"a second; p50 {median} ms, p99 {tail} ms")
        bench.at_least("its share of /healthz's rate", rate / health, 0.4)

        job = node.submit("", npy(bench.rows("sift-1m")))
        rate, median, tail = wrk(node, paths)
        assert node.get(f"/jobs/{job['id']}").json()["state"] == "running"
        show("while a build runs", rate, f"a second; p50 {median} ms")
        bench.at_most("its p99, in ms", tail, 10)
