"""The exact tree and lookups, beside an earlier binary. The targets are for AVX2, against 0.1.0."""

from harness import BINARY, rootsift

from suite.common import Bench, build, orb, service, show
from suite.lookups import http_rate


def compare(bench: Bench) -> None:
    assert bench.baseline
    binaries = (bench.baseline, BINARY)
    for count, runs in ((20_000, 5), (100_000, 2), (300_000, 1)):
        rows = bench.rows("sift-1m")[:count]
        old, new = (build(rows, "exact=true", runs, binary).seconds for binary in binaries)
        bench.at_least(
            f"exact=true, {count:,} rows: {old:.3g} s to {new:.3g} s",
            old / new,
            1.6 if bench.avx2 else 0.95,
        )

    queries = bench.rows("sift-queries")
    cases = [("10,000 ORB", orb()[:10_000], "metric=hamming", orb()[-20_000:], 1.8)]
    for count in (10_000, 65_536):
        words = build(rootsift(bench.rows("sift-1m")[: count * 10]), f"words={count}").words
        cases.append((f"{count:,} SIFT", bench.sift_words(count), "", queries, 1.7))
        cases.append((f"{count:,} RootSIFT", words, "normalize=rootsift", queries, 1.7))
    with service(binary=binaries[0]) as before, service(binary=binaries[1]) as after:
        for name, words, options, asked, target in cases:
            nodes = [(node, node.import_words(words, options)) for node in (before, after)]
            for k in (1, 5):
                old, new = (http_rate(node, vocabulary, asked, k) for node, vocabulary in nodes)
                show(f"{name} words, k={k}", new, "a second")
                bench.at_least("times as many", new / old, target if bench.avx2 else 0.95)
