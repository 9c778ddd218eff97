"""The Python package, beside faiss in the same process and beside the Rust library."""

from functools import partial

import visword

from suite.common import Bench, build_in_library, floats, library, seconds, show
from suite.lookups import faiss_index, single_seconds


def beside_faiss(bench: Bench) -> None:
    queries = floats(bench.rows("sift-queries"))
    for count in (64, 256, 1000, 10_000):
        words = bench.sift_words(count)
        ours, flat = visword.Vocabulary(words), faiss_index("Flat", words)
        single = single_seconds(ours.nearest, queries, 20)
        peer = single_seconds(flat.search, queries, 20)
        show(
            f"{count:,} words, one query: faiss Flat {peer * 1e6:.3g} µs; visword",
            single * 1e6,
            "µs",
        )
        bench.at_least("times faster", peer / single, 2 if count >= 1000 else 1)
        batch, peer = (seconds(partial(it, queries, 1), 20) for it in (ours.nearest, flat.search))
        show(
            f"{len(queries):,} queries: faiss Flat {peer * 1e3:.3g} ms; visword", batch * 1e3, "ms"
        )
        bench.at_least("times faster", peer / batch, 1)


def beside_rust(bench: Bench) -> None:
    rows = bench.million()
    in_rust, words = build_in_library(rows)
    ours = seconds(lambda: visword.Vocabulary.build(rows))
    bench.at_most(f"a million rows: {ours:.3g} s, over Rust's time", ours / in_rust, 1.05)
    queries = bench.rows("sift-queries")
    in_rust = library(words, queries)["batch"] * len(queries)
    ours = seconds(partial(visword.Vocabulary(words).nearest, queries), 5)
    bench.at_most(f"lookups in their words: {ours:.3g} s, over Rust's time", ours / in_rust, 1.05)
